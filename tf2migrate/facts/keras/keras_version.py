"""Whether a program ends on Keras 3 or on Keras 2, and which line decides it.

The decision rests on the text before any fix, so every module and every pass gets the same answer.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tf2migrate.facts.era.dialect import runs_in_graph
from tf2migrate.facts.keras.keras2_causes import first_cause, needs_graph
from tf2migrate.facts.keras.keras_evidence import keras3_only
from tf2migrate.facts.models.keras_uses import IMPORTS_KERAS2, KERAS2, STANDALONE, Use, near_keras, program_has
from tf2migrate.semantic.import_graph import reachable
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project

VARIABLE = "TF_USE_LEGACY_KERAS"
SETS_VARIABLE = re.compile(rf"""{VARIABLE}(?:['"]\s*(?:\]\s*=|,)\s*['"]|=)(?:1|[Tt]rue)""")
LOADS_TENSORFLOW = re.compile(r"tensorflow|keras|^tf|^sonnet|^graph_nets|^edward")
_MAY_HOLD_CAUSE = re.compile(
    r"keras|layers|rnn|seq2seq|save|load_|_generator|import \*|trainable|\bK\.|compile\(|train|\.fit\("
)


class Line(NamedTuple):
    path: Path
    place: str
    what: str  # a few words: "tf.layers.dense"
    problem: str  # completes a sentence that starts with `what`

    def seen_from(self, module: Module) -> str:
        root = module.project.root
        file = self.path.relative_to(root) if self.path.is_relative_to(root) else self.path
        return self.place if self.path == module.path else f"{file.as_posix()}, {self.place}"


def on_keras2(module: Module) -> bool:
    """Whether the program's Keras is Keras 2 once it is fixed."""
    return (
        module.settings.target_version == "2.15"
        or program_has(module, SETS_VARIABLE)
        or program_has(module, IMPORTS_KERAS2)
        or moves_to_keras2(module)
    )


def is_keras2(module: Module, use: Use) -> bool:
    """Whether this name is Keras 2's once the program is fixed. A program may import both on purpose."""
    if use.root == KERAS2 or module.settings.target_version == "2.15" or moves_to_keras2(module):
        return True
    return use.root != STANDALONE and program_has(module, SETS_VARIABLE)


def graph_line(module: Module) -> Line | None:
    """The line whose use of Keras needs eager execution off in this program."""
    if not near_keras(module) or keras3_line(module):
        return None
    project = module.project
    return project.memo((graph_line, module.path), lambda: _nearest(project, project.program(module.path), _graph_line))


def leads_to_graph_line(module: Module) -> bool:
    """Whether the module has such a line, or imports one that has."""
    imported = reachable([module.path], module.project.graph.imports)
    return _nearest(module.project, imported, _graph_line) is not None


def in_graph(module: Module) -> bool:
    """Whether the module's Keras code may run with eager execution off, also by way of a module that it imports."""
    if runs_in_graph(module) or graph_line(module):
        return True
    project = module.project
    imported = reachable([module.path], project.graph.imports)[1:]
    return any(loads_tensorflow(project, path) and project.fact(path, runs_in_graph) for path in imported)


def moves_to_keras2(module: Module) -> bool:
    return keras3_line(module) is None and keras2_line(module) is not None


def keras2_line(module: Module) -> Line | None:
    """The line that makes this module's program need Keras 2, nearest first."""
    if module.settings.target_version == "2.15":
        return None
    project, path = module.project, module.path
    own = _line_in(project, path, _keras2_line)
    if own is None and keras3_line(module) is None and (shared := _shared_keras2_line(project, path)):
        return _nearest(project, project.program(path), _keras2_line) or shared
    # Another rule's fix may have brought in a support module.
    return own or (module.memo(_keras2_line) if "tf1_support" in module.source.text else None)


def keras3_line(module: Module) -> Line | None:
    """A line of the program that only Keras 3 runs."""
    return _keras3_in_program(module.project, module.path)


def loads_tensorflow(project: Project, path: Path) -> bool:
    return any(
        LOADS_TENSORFLOW.search(module) or "tf1_support" in names for _, module, names in project.graph.statements(path)
    )


def _keras3_in_program(project: Project, path: Path) -> Line | None:
    return project.memo((_keras3_in_program, path), lambda: _nearest(project, project.program(path), _keras3_line))


def _shared_keras2_line(project: Project, path: Path) -> Line | None:
    """A module that chooses Keras 2 does so for every script that imports it, so the choice spreads through them."""
    known: dict[Path, Line | None] = project.memo(_shared_keras2_line, dict)
    if path not in known:
        graph = project.graph
        members: list[Path] = []
        choosers = [path]
        while choosers != members:
            members = choosers
            together = reachable(reachable(members, graph.importers), graph.imports)
            fresh = [other for other in together if other not in members and loads_tensorflow(project, other)]
            choosers = members + fresh
        line = _nearest(project, together, _keras2_line)
        if line and _nearest(project, together, _keras3_line):
            # Scripts for both share this code: each program answers for itself.
            return _nearest(project, project.program(path), _keras2_line)
        known.update(dict.fromkeys(members if loads_tensorflow(project, path) else [path], line))
    return known[path]


def _nearest(project: Project, paths: list[Path], find: Callable[[Module], Line | None]) -> Line | None:
    return next(filter(None, (_line_in(project, path, find) for path in paths)), None)


def _line_in(project: Project, path: Path, find: Callable[[Module], Line | None]) -> Line | None:
    def look() -> Line | None:
        return project.fact(path, find) if _WORTH_PARSING[find].search(project.text(path)) else None

    return project.memo((_line_in, find, path), look)


def _keras2_line(module: Module) -> Line | None:
    cause = module.memo(first_cause)
    return cause and Line(module.path, module.place(cause.node), cause.what, cause.problem)


def _graph_line(module: Module) -> Line | None:
    cause = needs_graph(module)
    return cause and Line(module.path, module.place(cause.node), cause.what, cause.problem)


def _keras3_line(module: Module) -> Line | None:
    use = module.memo(keras3_only)
    return use and Line(module.path, module.place(use.node), use.spelled, "exists only in Keras 3")


_WORTH_PARSING: dict[object, re.Pattern[str]] = {
    _keras2_line: _MAY_HOLD_CAUSE,
    _graph_line: _MAY_HOLD_CAUSE,
    _keras3_line: re.compile("keras"),
}
