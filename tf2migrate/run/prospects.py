"""How far `--native` would take each script, without converting any."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tf2migrate.native.outcome import Obstacle, Tier
from tf2migrate.native.program import outcome
from tf2migrate.run.migration import Migration, plan
from tf2migrate.run.native_phase import project_after
from tf2migrate.semantic.project import Project


class Prospect(NamedTuple):
    reach: str
    meaning: str
    obstacles: tuple[tuple[str, str], ...] = ()  # a place in the user's file, and what stands in the way there


_BY_TIER = {
    Tier.RESPELLED: Prospect("TF2 names", "it needs no graph, so only its names change"),
    Tier.COMPILED: Prospect("plain TF2", "it is rewritten with tf.function, and has no Session"),
    Tier.BOUNDARY: Prospect("no Session", "it runs as tf.function steps, and the model keeps its compat.v1 code"),
}


def native_prospects(migration: Migration, scripts: Sequence[Path]) -> dict[Path, Prospect]:
    if migration.settings.native:
        migration = plan(list(migration.files), migration.settings._replace(native=False))
    project = project_after(migration.selection.project, migration.files)
    return {script: _prospect(migration, project, script) for script in scripts}


def _prospect(plain: Migration, project: Project, script: Path) -> Prospect:
    result = outcome(project, script)
    if obstacles := [each for each in result.obstacles if not each.scripts or script in each.scripts]:
        obstacles.sort(key=lambda each: (each.path, each.span))
        places = tuple((_place(plain, project, each), f"{each.reason}; {each.advice}") for each in obstacles)
        return Prospect("declined", "it keeps the plain fix", places)
    if result.tier and not result.texts.keys().isdisjoint(project.graph.used(script)):
        return _BY_TIER[result.tier]
    return Prospect("no change", "it has nothing more to convert")


def _place(plain: Migration, project: Project, obstacle: Obstacle) -> str:
    start = project.source(obstacle.path).locate(obstacle.span[0])
    line, cell, _ = plain.origin(obstacle.path, start.line, start.cell)
    return f"{project.shown(obstacle.path)}:{f'cell {cell}:' if cell else ''}{line}"
