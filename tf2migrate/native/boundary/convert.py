"""Decides for each script whether it is converted, and writes the modules that the converted ones use."""

from __future__ import annotations

import ast
import warnings
from collections import defaultdict
from pathlib import Path

import libcst

from tf2migrate.edit.editor import Editor
from tf2migrate.errors import CannotFix
from tf2migrate.native.boundary import markers, rewrites
from tf2migrate.native.boundary.builders import plan_builders
from tf2migrate.native.boundary.effects import Effect, Effects
from tf2migrate.native.boundary.plan import TRACED, Change, Plan, Problem
from tf2migrate.native.boundary.project_code import Code, Unit
from tf2migrate.native.boundary.sessions import Sessions, sessions_made
from tf2migrate.native.boundary.steps import Steps, find_runs
from tf2migrate.native.boundary.switches import keep_working, remove_switches
from tf2migrate.native.boundary.tensors import Tensors
from tf2migrate.native.outcome import Obstacle, Outcome, Tier, involves_tensorflow, is_silenced, obstacle_at
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.source.text import in_order, splice


def convert(project: Project, modules: dict[Path, Module]) -> Outcome | None:
    """None if no script opens a Session."""
    conversion = _Conversion(Code(project, modules))
    if not conversion.sessions:
        return None
    try:
        return conversion.outcome()
    except RecursionError:
        reason, advice = "its tensors are computed in too long a chain to follow", "split the code into functions"
        return Outcome(obstacles=[obstacle_at(*site, reason, advice) for site in set(conversion.sessions.values())])


class _Conversion:
    def __init__(self, code: Code) -> None:
        self._code, self._tensors = code, Tensors(code)
        opened = [site for module in code.modules.values() for site in sessions_made(module)]
        # Each script that opens a Session, and one place where it does.
        self.sessions = {
            script: site
            for script in code.scripts
            for site in reversed(opened)
            if code.unit(*site) in code.live(script)
        }
        self._problems: defaultdict[Path, list[Problem]] = defaultdict(list)

    def outcome(self) -> Outcome:
        """Each round leaves out the scripts that the one before has declined."""
        texts: dict[Path, str] = {}
        while chosen := [script for script in self.sessions if not self._problems[script]]:
            plan = self._plan(chosen)
            texts = self._write(plan) if not self._note_problems(plan, chosen) else {}
            if not self._note_problems(plan, chosen):
                break
            texts = {}
        scripts: defaultdict[tuple[Module, ast.AST, str, str], list[Path]] = defaultdict(list)
        for script, problems in self._problems.items():
            for unit, node, reason, advice in dict.fromkeys(problems):
                scripts[unit.module, node, reason, advice].append(script)
        obstacles: list[Obstacle] = [obstacle_at(*key, tuple(blocked)) for key, blocked in scripts.items()]
        return Outcome(texts, obstacles, Tier.BOUNDARY)

    def _plan(self, chosen: list[Path]) -> Plan:
        code = self._code
        used = {path for script in chosen for path in code.used(script)}
        needed = {unit for script in chosen for unit in code.live(script)}
        others = {script: code.live(script) for script in code.scripts if script not in chosen}
        kept = {unit for live in others.values() for unit in live} - needed
        plan = Plan(code, {unit for unit in code.units if unit.module.path in used and unit not in kept})
        sessions = Sessions(plan)
        steps = Steps(plan, find_runs(plan, sessions, self._tensors), self._tensors, sessions.has_graphs)
        rewrites.plan_files(plan, sessions)
        rewrites.plan_libraries(plan)
        sessions.plan()
        rewrites.plan_model_code(plan)
        rewrites.check_names(plan)
        effects = Effects(plan, self._tensors)
        plan_builders(plan, effects)
        steps.plan()
        switches = remove_switches(plan)
        for script, live in others.items():
            is_converted = code.modules[script].references(TRACED) and script not in self.sessions
            if (
                not is_converted
                and used.intersection(code.used(script))
                and any(Effect.BUILDS in effects.of_unit(unit) for unit in live)
            ):
                keep_working(plan, code.modules[script], switches)
        return plan

    def _note_problems(self, plan: Plan, chosen: list[Path]) -> bool:
        changed = {change.unit.module.path for change in plan.changes}
        for script in chosen:
            live, (module, session) = self._code.live(script), self.sessions[script]
            used = dict.fromkeys([*self._code.used(script), *self._code.project.graph.used(script)])
            whole = filter(None, (self._file_problem(path, path in changed) for path in used))
            self._problems[script] = [
                *(problem for problem in plan.problems if problem.unit in live),
                *(Problem(self._code.unit(module, session), session, *problem) for problem in whole),
            ]
        return any(self._problems[script] for script in chosen)

    def _file_problem(self, path: Path, changes: bool) -> tuple[str, str] | None:
        project, module = self._code.project, self._code.modules.get(path)
        if module is None:
            return f"{path.name} is part of it, and can't be parsed", "mend its syntax"
        # The project keeps only so many trees, and values can't be followed into one that was parsed again.
        if project.module(path) is not module:
            return "it is too large to follow", "convert it in parts"
        if changes and path.suffix != ".py":
            return "statements would have to move between a notebook's cells", "export it as a script"
        if changes and path not in project.selected:
            return f"{path.name} would have to change too, and it isn't among the files given", "name the whole folder"
        if changes and not involves_tensorflow(project, path):
            return f"{path.name} would have to change, and other programs may use it", "import tensorflow in it"
        if changes and is_silenced(module):
            return f"{path.name} would have to change, and it has a noqa comment", "remove the comment"
        return None

    def _write(self, plan: Plan) -> dict[Path, str]:
        """A function that nothing calls is converted too, unless something in it stands in the way."""
        texts, left = {}, {problem.unit for problem in plan.problems}
        for module in dict.fromkeys(change.unit.module for change in plan.changes):
            changes = [change for change in plan.changes if change.unit.module is module and change.unit not in left]
            try:
                texts[module.path] = _edited(module, changes)
            except (CannotFix, ValueError, SyntaxError, RecursionError, libcst.ParserSyntaxError) as error:
                reason = f"this file can't be rewritten: {str(error).splitlines()[0]}"
                plan.problems.append(Problem(Unit(module, module.tree), changes[0].node, reason, "please report this"))
        return {path: text for path, text in texts.items() if text != plan.code.modules[path].source.text}


def _edited(module: Module, changes: list[Change]) -> str:
    edit = Editor(module)
    for change in changes:
        change.apply(edit)
    imports, edits, _ = edit.finish()
    imports.sort(key=lambda each: (SUPPORT_PACKAGE in each.text, each.text))
    text = markers.resolve(splice(module.source.text, in_order([*imports, *edits])))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compile(text, "<converted>", "exec", dont_inherit=True)
    return text
