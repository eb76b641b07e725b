"""The first tier converts a program whole or not at all: analysis, then a plan, then new text for each module."""

from __future__ import annotations

import ast
from pathlib import Path

from tf2migrate.native.interpret.interpreter import Interpreter
from tf2migrate.native.interpret.uncalled import follow_uncalled
from tf2migrate.native.outcome import GRAPH_MODE, Outcome, Tier, involves_tensorflow, is_silenced, obstacle_at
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
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project


def convert(project: Project, modules: dict[Path, Module], unreadable: list[Path]) -> Outcome:
    marks = [(module, found.node) for module in modules.values() for found in module.references(*GRAPH_MODE)]
    uses_v1 = [m for m in modules.values() if any(found.via_v1 for found in m.references("tensorflow"))]
    if not uses_v1:
        return Outcome()
    first = marks[0][1] if marks else uses_v1[0].references("tensorflow")[0].node
    try:
        if unreadable:
            raise Blocked(first, f"{unreadable[0].name} is part of it, and can't be parsed")
        texts = _compile(modules, first) if marks else _respell(modules)
        for path, text in texts.items():
            if path not in project.selected:
                raise Blocked(first, f"{path.name} would have to change too, and it isn't among the files given")
            module = modules[path]
            if not involves_tensorflow(project, path):
                raise Blocked(first, f"{path.name} would have to change too, and other programs may use it")
            if len(texts) > 1 and is_silenced(module):
                raise Blocked(first, f"{path.name} would have to change too, and it has a noqa comment")
            _check_syntax(text, first)
        return Outcome(texts, tier=Tier.COMPILED if marks else Tier.RESPELLED)
    except RecursionError:
        problem = Blocked(first, "its code is nested too deeply to follow")
    except Blocked as blocked:
        problem = blocked
    node = problem.node if hasattr(problem.node, "lineno") else first
    home = next((module for module in modules.values() if node in module.index.parents), None)
    if home is None:
        node, home = first, marks[0][0] if marks else uses_v1[0]
    return Outcome(obstacles=[obstacle_at(home, node, problem.reason, "change this line")])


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
