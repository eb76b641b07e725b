"""Telling the user what was decided about each program's era, and where nothing could be."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tf2migrate.facts.era.marks import Dialect, work_in
from tf2migrate.facts.era.programs import era_of
from tf2migrate.facts.keras import keras_version
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import scripts_of


class Decision(NamedTuple):
    script: Path
    dialect: Dialect
    reason: str  # completes "because of"; empty if there is no evidence at all
    keras: str  # what it ends on, and why; empty if it needs none
    in_graph: bool

    @property
    def era(self) -> str:
        return {Dialect.UNKNOWN: "era unknown", Dialect.COMPAT: "already on compat.v1"}.get(
            self.dialect, self.dialect.name
        )

    @property
    def about_era(self) -> str:
        if self.dialect is not Dialect.UNKNOWN:
            return f"{self.era}, because of {self.reason}"
        return f"{self.era}, {f'in spite of {self.reason}' if self.reason else 'with no evidence either way'}"


def decisions(project: Project, files: Iterable[Path]) -> list[Decision]:
    """For each program that runs one of the files and uses TensorFlow or Keras."""
    found = []
    for script in sorted({script for path in files for script in scripts_of(project, path)}):
        module, era = project.module(script), era_of(project, script)
        if module and (era.witness or any(work_in(project, path) for path in project.graph.used(script))):
            if keras_version.moves_to_keras2(module) and (line := keras_version.keras2_line(module)):
                keras = f"Keras 2, for {line.what} ({project.shown(line.path)}, {line.place})"
            else:
                keras = f"Keras {2 if keras_version.on_keras2(module) else 3}" if near_keras(module) else ""
            found.append(Decision(script, era.dialect, era.reason, keras, keras_version.in_graph(module)))
    return found


def with_doubts_merged(project: Project, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """One answer settles all of a program's lines that depend on its era, so they are one finding."""
    by_program = defaultdict(list)
    for each in sorted((each for each in diagnostics if each.is_doubt), key=lambda each: each.order):
        by_program[scripts_of(project, each.path)[0], each.why_no_fix].append(each)
    merged = [each for each in diagnostics if not each.is_doubt]
    for first, *rest in by_program.values():
        places = defaultdict(list)
        for each in rest:
            cell = f"cell {each.start.cell}:" if each.start and each.start.cell else ""
            places[each.message].append(f"{project.shown(each.path)}:{cell}{each.start.line if each.start else 1}")
        same = places.pop(first.message, None)
        others = [f". So at {', '.join(same)}"] if same else []
        others += [f". At {', '.join(where)}: {message}" for message, where in places.items()]
        merged.append(
            first._replace(message=first.message + "".join(others), note=all(each.note for each in (first, *rest)))
        )
    return merged
