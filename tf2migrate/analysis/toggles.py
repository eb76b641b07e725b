"""Finds the changes of `.trainable` that a trace or an optimizer misses, by dry runs of the module's programs."""

from __future__ import annotations

import contextlib
import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tf2migrate.analysis.import_graph import reachable
from tf2migrate.analysis.module import Module

if TYPE_CHECKING:
    from tf2migrate.analysis.toggle_traces import Problems

_RUNS = 16
_MOST_SCRIPTS = 12
_TOGGLE = re.compile(r"""\.trainable\s*(?:,[^=\n]*)?=(?!=)|["']trainable["']\s*,""")
_TRAINS = re.compile(r"apply_gradients|\.apply\(|\.minimize\(")
_FITS = re.compile(r"\.fit\(|train_on_batch")
_FLAG_VARIABLE = re.compile(r"Variable\(|add_weight\(|\.iterations\b")
_TRACES = re.compile(r"[@.]function\b|import .*\bfunction\b")


def problems(module: Module) -> Problems | None:
    """Use through `module.memo`. Problems may lie in other modules that run with this one."""
    text = module.source.text
    if not ("trainable" in text or _TRACES.search(text) or _TRAINS.search(text) or _FITS.search(text)):
        return None
    project = module.project
    scripts = [path for path in reachable([module.path], project.graph.importers) if not project.graph.importers(path)]
    scripts = [path for path in scripts or [module.path] if _may_have_problem(module, path)][:_MOST_SCRIPTS]
    if not scripts:
        return None

    from tf2migrate.analysis.dry_expressions import TooLong
    from tf2migrate.analysis.toggle_traces import Problems, TraceRun

    found = Problems()
    for script in scripts:
        for number in range(_RUNS):
            run = TraceRun(module, _guesser(number), found)
            with contextlib.suppress(TooLong, RecursionError):
                run.run(script)
            if not run.has_guessed:
                break
    return found


def _guesser(number: int) -> Callable[[], bool]:
    """Always yes, always no, and then seeded guesses, so that results never vary."""
    rng = random.Random(number)
    return lambda: number == 0 if number < 2 else rng.random() < 0.5


def _may_have_problem(module: Module, script: Path) -> bool:
    project = module.project

    def mentions(pattern: re.Pattern[str]) -> bool:
        def search(path: Path) -> bool:
            return project.memo((pattern, path), lambda: bool(pattern.search(project.text(path))))

        return any(map(search, paths))

    paths = project.memo((_may_have_problem, script), lambda: reachable([script], project.graph.imports))
    if mentions(_TOGGLE):
        return mentions(_TRACES) or mentions(_FITS) or mentions(re.compile("GradientTape"))
    return mentions(_TRACES) and mentions(_FLAG_VARIABLE) and mentions(_TRAINS)
