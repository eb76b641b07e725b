"""Finds the changes of `.trainable` that a trace or an optimizer misses, by dry runs of the module's programs."""

from __future__ import annotations

import ast
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tf2migrate.facts.era.evidence import traces_functions
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import scripts_of
from tf2migrate.semantic.values import dotted

if TYPE_CHECKING:
    from tf2migrate.facts.toggles.toggle_traces import Problems

_RUNS = 24
_MOST_STEPS = 50_000  # over all runs of one script: under a second
_TRAINING = ("apply_gradients", ".apply(", ".minimize(", ".fit(", "train_on_batch")


def problems(module: Module) -> Problems | None:
    """Use through `module.memo`. Problems may lie in other modules that run with this one."""
    project, found = module.project, None
    for script in (path for path in scripts_of(project, module.path) if _may_have_problem(project, path)):
        # Each script is run once for the whole project, and again only for the modules that its problems touch.
        touched, is_whole = project.memo((_touched, script), partial(_touched, project, script))
        if module.path in touched:
            found, _ = _dry_runs(module, script, found)
        stores = (node for node in module.attributes("trainable") if isinstance(node.ctx, ast.Store))
        if not is_whole and _toggles(module):
            module.reached_limit(next(stores, None), f"{project.shown(script)} is too long to follow to its end")
    return found


def _touched(project: Project, script: Path) -> tuple[set[Path], bool]:
    module = project.module(script)
    found, is_whole = _dry_runs(module, script) if module else (None, True)
    return {place.module.path for place in (found.places() if found else ())}, is_whole


def _dry_runs(home: Module, script: Path, found: Problems | None = None) -> tuple[Problems, bool]:
    """The problems, and whether every run that was made got to the script's end."""
    from tf2migrate.facts.toggles.dry_expressions import TooLong
    from tf2migrate.facts.toggles.toggle_fits import FitRun
    from tf2migrate.facts.toggles.toggle_traces import Problems

    found, steps, is_whole = found or Problems(), 0, True
    for number in range(_RUNS):
        run = FitRun(home, _guesser(number), found)
        try:
            run.run(script)
        except (TooLong, RecursionError):
            is_whole = False
        steps += run.steps
        if not run.has_guessed or steps > _MOST_STEPS:
            break
    return found, is_whole


def _guesser(number: int) -> Callable[[], bool]:
    """Always yes, always no, and then seeded guesses, so that results never vary."""
    rng = random.Random(number)
    return lambda: number == 0 if number < 2 else rng.random() < 0.5


def _may_have_problem(project: Project, script: Path) -> bool:
    """A quick test, which spares nearly all programs the dry run."""

    def decide() -> bool:
        trains = any(project.mentions(path, *_TRAINING) for path in paths)
        if not any(project.mentions(path, "keras", ".function", "import function") for path in paths):
            return False
        if project.any_has(paths, _toggles, ".trainable ", ".trainable=", ".trainable,", 'trainable"', "trainable'"):
            return trains or project.any_has(paths, traces_functions, "function")
        has_variable = any(project.mentions(path, "Variable(", "add_weight(", ".iterations") for path in paths)
        return has_variable and project.any_has(paths, traces_functions, ".function", "import function") and trains

    paths = project.graph.used(script)
    return project.memo((_may_have_problem, script), decide)


def _toggles(module: Module) -> bool:
    """Not counting a constructor that keeps its `trainable` argument."""
    stores = [node for node in module.attributes("trainable") if isinstance(node.ctx, ast.Store)]
    setters = [module.call_of(name) for name in module.index.loads.get("setattr", ())]
    return any(call and "'trainable'" in ast.unparse(call) for call in setters) or any(
        dotted(store) != "self.trainable" or getattr(module.function(store), "name", "") != "__init__"
        for store in stores
    )
