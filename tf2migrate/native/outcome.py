"""What an attempt at a conversion comes to, in either tier."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from tf2migrate.native.record import shapes
from tf2migrate.native.tf.symbols import SUPPORT_WITHOUT_A_GRAPH
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.source.noqa import silenced

GRAPH_MODE = tuple(
    f"tensorflow.{name}"
    for name in (
        "Session", "InteractiveSession", "train.MonitoredTrainingSession", "train.MonitoredSession", "train.Supervisor",
        "placeholder", "placeholder_with_default", "disable_v2_behavior", "disable_eager_execution",
    )
)  # fmt: skip


class Tier(Enum):
    RESPELLED = auto()  # it had no graph, and only its names change
    COMPILED = auto()
    BOUNDARY = auto()


class Obstacle(NamedTuple):
    path: Path
    span: tuple[int, int]
    reason: str
    advice: str
    # The scripts that it keeps from being converted; none if that is the whole program.
    scripts: tuple[Path, ...] = ()


@dataclass
class Outcome:
    """The new text of each module that changes, and what stands in the way of the rest."""

    texts: dict[Path, str] = field(default_factory=dict)
    obstacles: list[Obstacle] = field(default_factory=list)
    tier: Tier | None = None


def obstacle_at(module: Module, node: ast.AST, reason: str, advice: str, scripts: tuple[Path, ...] = ()) -> Obstacle:
    start, end = module.span(node)
    line_end = module.source.text.find("\n", start)
    return Obstacle(module.path, (start, min(end, line_end) if line_end > 0 else end), reason, advice, scripts)


def place(module: Module) -> tuple[int, int]:
    """Where a module's conversion is reported."""
    marks = module.references(*GRAPH_MODE) or module.references("tensorflow")
    sessions = [mark for mark in marks if "Session" in mark.name]
    return module.span((sessions or marks[-1:])[0].node) if marks else (0, 0)


def is_silenced(module: Module) -> bool:
    return any(silenced(module.source, *place(module), code) for code in ("TFM501", "TFM504"))


def involves_tensorflow(project: Project, path: Path) -> bool:
    return project.any_has(
        project.graph.used(path), _uses_tensorflow, "tensorflow", "tf1_support", "run(", "eval(", "sess"
    )


def _uses_tensorflow(module: Module) -> bool:
    runs = filter(shapes.looks_like_a_run, module.method_calls("run", "eval"))
    names = module.nodes(ast.Name)
    uses_support = any(not each.name.startswith(SUPPORT_WITHOUT_A_GRAPH) for each in module.references("tf1_support"))
    return bool(
        module.references("tensorflow") or uses_support or any(runs) or any(map(shapes.is_named_session, names))
    )
