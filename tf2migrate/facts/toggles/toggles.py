"""Finds the changes of `.trainable` that a trace or an optimizer misses, by dry runs of the module's programs."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import Holders, holders_of, runs, scripts_of
from tf2migrate.semantic.values import dotted

if TYPE_CHECKING:
    from tf2migrate.facts.toggles.toggle_traces import Problems

_MOST_SCRIPTS = 6
_TRAINING = ("apply_gradients", "apply", "minimize", "fit", "train_on_batch")


def problems(module: Module) -> Problems | None:
    """Use through `module.memo`. Problems may lie in other modules that run with this one."""
    project, found = module.project, None
    scripts = [path for path in scripts_of(project, module.path) if _may_have_problem(project, path)]
    scripts.sort(key=lambda path: (path != module.path, not project.mentions(path, "trainable")))
    toggles = toggles_in(module) if scripts else []
    if toggles and scripts[_MOST_SCRIPTS:]:
        module.reached_limit(
            toggles[0], f"only {_MOST_SCRIPTS} of the {len(scripts)} scripts that use this were followed"
        )
    for script in scripts[:_MOST_SCRIPTS]:
        # Each script is run once for the whole project, and again only for the modules that its problems touch.
        touched, is_whole = project.memo((_touched, script), partial(_touched, project, script))
        if module.path in touched:
            found, _ = _dry_runs(module, script, found)
        if toggles and not is_whole:
            module.reached_limit(toggles[0], f"{project.shown(script)} is too long to follow to its end")
    return found


def _touched(project: Project, script: Path) -> tuple[set[Path], bool]:
    module = project.module(script)
    found, is_whole = _dry_runs(module, script) if module else (None, True)
    return {place.module.path for place in (found.places() if found else ())}, is_whole


def _dry_runs(home: Module, script: Path, found: Problems | None = None) -> tuple[Problems, bool]:
    """The problems, and whether every run that was made got to the script's end."""
    from tf2migrate.facts.toggles.toggle_fits import FitRun
    from tf2migrate.facts.toggles.toggle_traces import Problems
    from tf2migrate.semantic.dry.run import explore

    found = found or Problems()
    return found, explore(script, partial(FitRun, home, problems=found))[1]


def _may_have_problem(project: Project, script: Path) -> bool:
    """A quick test of what the script may run, which spares nearly all programs the dry run."""

    def may_run(find: Callable[[Module], Sequence[ast.AST]], *words: str) -> bool:
        for path in project.mentioning(project.graph.used(script), *words):
            parts = project.memo((_may_have_problem, find, path), partial(_parts, project, path, find))
            if any(runs(project, script, path, part) for part in parts):
                return True
        return False

    def decide() -> bool:
        if not project.mentioning(project.graph.used(script), "keras", "function"):
            return False
        if may_run(toggles_in, ".trainable ", ".trainable=", ".trainable,", 'trainable"', "trainable'"):
            return may_run(_training, *_TRAINING) or may_run(_traces, "function")
        return may_run(_traces, ".function", "import function") and may_run(_picks_weights, "apply", "minimize")

    return project.memo((_may_have_problem, script), decide)


def _parts(project: Project, path: Path, find: Callable[[Module], Sequence[ast.AST]]) -> set[Holders]:
    module = project.module(path)
    return {holders_of(module, node) for node in find(module)} if module else set()


def _training(module: Module) -> list[ast.Call]:
    return module.method_calls(*_TRAINING)


def _traces(module: Module) -> list[ast.AST]:
    return [reference.node for reference in module.references("tensorflow.function")]


def _picks_weights(module: Module) -> list[ast.Call]:
    """Updates by an optimizer, whose list of weights a variable may have chosen."""
    applied = [call for call in module.method_calls("apply") if len(call.args) + len(call.keywords) > 1]
    return [call for call in (*module.method_calls("apply_gradients", "minimize"), *applied) if not module.called(call)]


def toggles_in(module: Module) -> list[ast.AST]:
    """Not counting a constructor that keeps its `trainable` argument."""
    stores = [node for node in module.attributes("trainable") if isinstance(node.ctx, ast.Store)]
    setters = filter(None, map(module.call_of, module.index.loads.get("setattr", ())))
    return [
        *(call for call in setters if "'trainable'" in ast.unparse(call)),
        *(
            store
            for store in stores
            if getattr(module.function(store), "name", "") != "__init__" or dotted(store) != "self.trainable"
        ),
    ]
