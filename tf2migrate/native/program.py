"""Converts one program, whole or not at all: analysis, then a plan, then new text for each module."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tf2migrate.native.interpret.interpreter import Interpreter
from tf2migrate.native.interpret.uncalled import follow_uncalled
from tf2migrate.native.plan import helpers, staging
from tf2migrate.native.plan.decisions import Plan
from tf2migrate.native.plan.functions import plan_functions
from tf2migrate.native.plan.slices import Slicer
from tf2migrate.native.record import shapes
from tf2migrate.native.record.trace import Blocked, Trace
from tf2migrate.native.tf import sessions
from tf2migrate.native.write.reach import Paths
from tf2migrate.native.write.speller import Speller
from tf2migrate.native.write.steps import ModuleWriter
from tf2migrate.semantic.import_graph import reachable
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


class Obstacle(NamedTuple):
    path: Path
    span: tuple[int, int]
    reason: str


@dataclass
class Outcome:
    """Either the new text of each module that changes, or what stands in the way."""

    texts: dict[Path, str] = field(default_factory=dict)
    obstacle: Obstacle | None = None
    has_graph: bool = True


def outcome(project: Project, path: Path) -> Outcome:
    """For the modules that are joined to this one by imports, in either direction."""
    graph = project.graph

    def neighbours(module: Path) -> list[Path]:
        # A module that has nothing to do with TensorFlow doesn't tie its importers together.
        shared = graph.importers(module) if _involves_tensorflow(project, module) else []
        return [*graph.imports(module), *shared]

    paths = tuple(sorted(reachable([path], neighbours)))
    return project.memo(("native", paths), lambda: convert(project, paths))


def _involves_tensorflow(project: Project, path: Path) -> bool:
    return project.any_has(project.graph.used(path), _uses_tensorflow, "tensorflow", "tf1_support", "run(", "eval(")


def _uses_tensorflow(module: Module) -> bool:
    runs = filter(shapes.looks_like_a_run, module.method_calls("run", "eval"))
    return bool(module.references("tensorflow", "tf1_support") or any(runs))


def convert(project: Project, paths: tuple[Path, ...]) -> Outcome:
    modules = {path: module for path in paths if (module := project.module(path))}
    marks = [(module, found.node) for module in modules.values() for found in module.references(*GRAPH_MODE)]
    uses_v1 = [m for m in modules.values() if any(found.via_v1 for found in m.references("tensorflow"))]
    if not uses_v1:
        return Outcome(has_graph=False)
    first = marks[0][1] if marks else uses_v1[0].references("tensorflow")[0].node
    try:
        if unreadable := [path.name for path in paths if path not in modules]:
            raise Blocked(first, f"{unreadable[0]} is part of it, and can't be parsed")
        texts = _compile(modules, first) if marks else _respell(modules)
        for path, text in texts.items():
            if path not in project.selected:
                raise Blocked(first, f"{path.name} would have to change too, and it isn't among the files given")
            module = modules[path]
            if not _involves_tensorflow(project, path):
                raise Blocked(first, f"{path.name} would have to change too, and other programs may use it")
            if len(texts) > 1 and silenced(module.source, *place(module), "TFM501"):
                raise Blocked(first, f"{path.name} would have to change too, and it has a noqa comment")
            _check_syntax(text, first)
        return Outcome(texts, has_graph=bool(marks))
    except RecursionError:
        problem = Blocked(first, "its code is nested too deeply to follow")
    except Blocked as blocked:
        problem = blocked
    node = problem.node if hasattr(problem.node, "lineno") else first
    home = next((module for module in modules.values() if node in module.index.parents), None)
    if home is None:
        node, home = first, marks[0][0] if marks else uses_v1[0]
    start, end = home.span(node)
    line_end = home.source.text.find("\n", start)
    return Outcome(
        {}, Obstacle(home.path, (start, min(end, line_end) if line_end > 0 else end), problem.reason), bool(marks)
    )


def place(module: Module) -> tuple[int, int]:
    """Where a module's conversion is reported."""
    marks = module.references(*GRAPH_MODE) or module.references("tensorflow")
    sessions = [mark for mark in marks if "Session" in mark.name]
    return module.span((sessions or marks[-1:])[0].node) if marks else (0, 0)


def _check_syntax(text: str, at: ast.AST) -> None:
    try:
        compile(text, "<converted>", "exec", flags=ast.PyCF_ONLY_AST, dont_inherit=True)
    except SyntaxError as error:
        raise Blocked(at, f"the converted code wouldn't parse, at `{(error.text or '').strip()}`") from error


def _compile(modules: dict[Path, Module], first: ast.AST) -> dict[Path, str]:
    trace = Trace()
    for path, module in modules.items():
        if path.suffix != ".py":
            raise Blocked(first, "statements would have to move between a notebook's cells")
        is_imported = any(importer in modules for importer in module.project.graph.importers(path))
        if not is_imported or any(map(shapes.is_main_guard, module.nodes(ast.If))):
            _follow(trace, modules, path)
    followed = {frame.module for frame in trace.frames}
    for path in (path for path, module in modules.items() if module not in followed):
        _follow(trace, modules, path)
    for check in trace.checks:
        check()
    plan = Plan(trace, list(modules.values()))
    staging.stage(plan)
    helpers.separate(plan)
    staging.pull_in_starting_values(plan)
    staging.check_what_stays(plan)
    slicer = Slicer(plan)
    plan_functions(plan, slicer)
    return _write(plan, Paths(plan, slicer), has_graph=True)


def _follow(trace: Trace, modules: dict[Path, Module], path: Path) -> None:
    interpreter = Interpreter(trace, modules)
    interpreter.start(path)
    follow_uncalled(interpreter)
    sessions.finish(interpreter)
    for decide in interpreter.graph.decisions:
        decide()


def _respell(modules: dict[Path, Module]) -> dict[Path, str]:
    """A program with no graph only needs its names changed."""
    plan = Plan(Trace(), list(modules.values()))
    return _write(plan, Paths(plan, Slicer(plan)), has_graph=False)


def _write(plan: Plan, paths: Paths, *, has_graph: bool) -> dict[Path, str]:
    spellers = [Speller(plan, paths, module, has_graph=has_graph) for module in plan.modules]
    # Writing a call can show that a function has to be handed over by code that is written already.
    for _ in range(2):
        texts = {speller.module: ModuleWriter(speller).write() for speller in spellers}
    return {module.path: text for module, text in texts.items() if text != module.source.text}
