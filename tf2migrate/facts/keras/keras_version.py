"""Whether a program ends on Keras 3 or on Keras 2, and which line decides it.

The decision rests on the text before any fix, so every module and every pass gets the same answer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tf2migrate.facts.era.dialect import needs_graph_switch, runs_in_graph
from tf2migrate.facts.era.programs import may_run_today
from tf2migrate.facts.keras.keras2_causes import causes, first_cause, needs_graph
from tf2migrate.facts.keras.keras_evidence import keras3_only
from tf2migrate.facts.keras.legacy_variable import LOADS_TENSORFLOW, VARIABLE, sets_variable
from tf2migrate.facts.models.keras_uses import KERAS2, STANDALONE, Cause, Use, near_keras
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import Holders, holders_of, runs, scripts_of

# Without Keras, only TF1's layers and cells can be a cause.
_BUILT_ON_KERAS = ("layers", "rnn", "seq2seq", "import *")


class Line(NamedTuple):
    path: Path
    place: str
    what: str  # a few words: "tf.layers.dense"
    problem: str  # completes a sentence that starts with `what`
    holders: Holders = ()

    def seen_from(self, module: Module) -> str:
        return self.place if self.path == module.path else f"{module.project.shown(self.path)}, {self.place}"


def _program_sets_variable(module: Module) -> bool:
    return program_has(module, sets_variable, VARIABLE) or (
        module.source.is_notebook and bool(module.project.fact(module.path, sets_variable))
    )


def _imports_keras2(module: Module) -> bool:
    return bool(module.references(KERAS2))


def chose_keras2(module: Module) -> bool:
    """Whether the program, as the user has it, is on Keras 2."""
    return _program_sets_variable(module) or program_has(module, _imports_keras2, KERAS2)


def on_keras2(module: Module) -> bool:
    """Whether the program's Keras is Keras 2 once it is fixed."""
    return module.settings.target_version == "2.15" or chose_keras2(module) or moves_to_keras2(module)


def is_keras2(module: Module, use: Use) -> bool:
    """Whether this name is Keras 2's once the program is fixed. A program may import both on purpose."""
    if use.root == KERAS2 or module.settings.target_version == "2.15" or moves_to_keras2(module):
        return True
    return use.root != STANDALONE and _program_sets_variable(module)


def graph_line(module: Module) -> Line | None:
    """The line whose use of Keras needs eager execution off in the programs that run this module."""
    if not near_keras(module) or keras3_line(module):
        return None
    project = module.project
    lines = {script: _line_run_by(project, script, _graph_lines) for script in scripts_of(project, module.path)}
    is_spared = any(line is None and may_run_today(project, script) for script, line in lines.items())
    # A module that holds such a line may build its layers as it is imported, before any script has made the switch.
    is_spared = is_spared and not any(_lines_in(project, [module.path], _graph_lines))
    return None if is_spared else next(filter(None, lines.values()), None)


def leads_to_graph_line(module: Module) -> bool:
    """Whether the module has such a line, or imports one that has."""
    return any(_lines_in(module.project, module.project.graph.used(module.path), _graph_lines))


def in_graph(module: Module) -> bool:
    """Whether the module's Keras code may run with eager execution off, also by way of a module that it imports."""
    if runs_in_graph(module) or graph_line(module):
        return True
    project = module.project
    imported = project.graph.used(module.path)[1:]
    return any(loads_tensorflow(project, path) and project.fact(path, needs_graph_switch) for path in imported)


def moves_to_keras2(module: Module) -> bool:
    return (
        keras2_line(module) is not None and keras3_line(module) is None and not stays_for(module.project, module.path)
    )


def stays_for(project: Project, path: Path) -> Path | None:
    """A script that runs this module and stays on Keras 3, so that the module must serve both."""
    scripts = (script for script in scripts_of(project, path) if script != path and may_run_today(project, script))
    return project.memo(
        (stays_for, path), lambda: next((each for each in scripts if not script_line(project, each)), None)
    )


def keras2_line(module: Module) -> Line | None:
    """The line that makes a program of this module need Keras 2: the module's own, or else the nearest script's."""
    if module.settings.target_version == "2.15":
        return None
    project, path = module.project, module.path

    def find() -> Line | None:
        scripts = [each for each in scripts_of(project, path) if not _keras3_line_among(project, each)]
        if not scripts:  # then a line of its own is a conflict to report
            return next(_lines_in(project, [path], _first_keras2_line), None)
        line = next(filter(None, (script_line(project, script) for script in scripts)), None)
        return line and next(_lines_in(project, [path], _first_keras2_line), line)

    # Another rule's fix may have brought in a support module.
    return project.memo((keras2_line, path), find) or next(
        iter(module.memo(_first_keras2_line) if module.references(SUPPORT_PACKAGE) else ()), None
    )


def keras3_line(module: Module) -> Line | None:
    """A line of the program that only Keras 3 runs."""
    return _keras3_line_among(module.project, module.path)


def loads_tensorflow(project: Project, path: Path) -> bool:
    def look() -> bool:
        statements = project.graph.statements(path)
        return any(LOADS_TENSORFLOW.search(module) or SUPPORT_PACKAGE in names for _, module, names in statements)

    return project.memo((loads_tensorflow, path), look)


def script_line(project: Project, script: Path) -> Line | None:
    """Scripts that share TensorFlow code move together, so that it can choose for them. One that runs today stays."""
    known: dict[Path, Line | None] = project.memo(script_line, dict)
    if script not in known:
        own = None if _keras3_line_among(project, script) else _own_line(project, script)
        followers = [script] if not own and _may_follow(project, script) else []
        shared = None
        looked_at: set[Path] = set()
        for follower in followers:
            modules = [path for path in project.graph.used(follower) if path not in looked_at]
            looked_at.update(modules)
            others = dict.fromkeys(
                each for path in modules if loads_tensorflow(project, path) for each in scripts_of(project, path)
            )
            lines = (_own_line(project, other) for other in others if not _keras3_line_among(project, other))
            if shared := next(filter(None, lines), None):
                break
            followers += [other for other in others if other not in followers and _may_follow(project, other)]
        known[script] = own or shared
        if not shared:
            known.update(dict.fromkeys(followers))
    return known[script]


def _may_follow(project: Project, script: Path) -> bool:
    return not may_run_today(project, script) and not _keras3_line_among(project, script)


def _own_line(project: Project, script: Path) -> Line | None:
    return _line_run_by(project, script, _keras2_lines if may_run_today(project, script) else _first_keras2_line)


def _line_run_by(project: Project, script: Path, find: Callable[[Module], list[Line]]) -> Line | None:
    """In a program that may run today, code that it never calls is no reason to change anything."""

    def look() -> Line | None:
        lines = _lines_in(project, project.graph.used(script), find)
        is_strict = may_run_today(project, script)
        return next((line for line in lines if not is_strict or runs(project, script, line.path, line.holders)), None)

    return project.memo((_line_run_by, script, find), look)


def _keras3_line_among(project: Project, path: Path) -> Line | None:
    def look() -> Line | None:
        lines = (project.fact(each, _keras3_line) for each in project.mentioning(program, "keras"))
        return next(filter(None, lines), None)

    program = project.graph.circle(path)
    own = project.fact(path, _keras3_line) if project.mentions(path, "keras") else None
    return own or project.memo((_keras3_line_among, id(program)), look)


def _lines_in(project: Project, paths: Iterable[Path], find: Callable[[Module], list[Line]]) -> Iterator[Line]:
    for path in paths:
        if _may_meet_keras(project, path) or (find is not _graph_lines and project.mentions(path, *_BUILT_ON_KERAS)):
            yield from project.fact(path, find) or ()


def _may_meet_keras(project: Project, path: Path) -> bool:
    return bool(project.mentioning(project.graph.circle(path), "keras"))


def _as_lines(module: Module, found: Iterable[Cause | None]) -> list[Line]:
    return [
        Line(module.path, module.place(each.node), each.what, each.problem, holders_of(module, each.node))
        for each in found
        if each
    ]


def _first_keras2_line(module: Module) -> list[Line]:
    return _as_lines(module, [module.memo(first_cause)])


def _keras2_lines(module: Module) -> list[Line]:
    return _as_lines(module, causes(module))


def _graph_lines(module: Module) -> list[Line]:
    return _as_lines(module, [needs_graph(module)])


def _keras3_line(module: Module) -> Line | None:
    use = module.memo(keras3_only)
    return use and Line(module.path, module.place(use.node), use.spelled, "exists only in Keras 3")
