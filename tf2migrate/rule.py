"""What a rule imports."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from tf2migrate.edit.editor import Editor
from tf2migrate.errors import CannotFix
from tf2migrate.facts.era.dialect import Dialect, verdict_at
from tf2migrate.semantic.module import Module

__all__ = ["CannotFix", "Dialect", "Editor", "Finding", "Fix", "Module", "Rule", "Stage", "doubts", "rule"]


class Fix(NamedTuple):
    """`apply` runs only under `fix`. Its edits are made together or not at all; it may raise CannotFix."""

    title: str
    apply: Callable[[Editor], object]
    changes_results: bool = False


class Finding(NamedTuple):
    """`at` is a node or a span of offsets. A note is shown, but asks for nothing and leaves the exit code 0."""

    at: ast.AST | tuple[int, int]
    message: str
    fix: Fix | None = None
    why_no_fix: str | None = None
    note: bool = False
    is_doubt: bool = False  # see `doubts`


def doubts(module: Module, at: ast.AST, difference: str) -> Iterator[Finding]:
    """For code whose result depends on the era: a finding if that is unknown. A program's doubts are shown as one."""
    dialect, reason, _, is_mixed = verdict_at(module, at)
    if dialect is Dialect.UNKNOWN:
        evidence = (
            f"the evidence is mixed: {reason}" if is_mixed else "nothing that runs shows which it was written for"
        )
        option = f"--era {module.project.shown(module.path)}=" if is_mixed else "--from "
        advice = f"{evidence}. Pass {option}tf1 to get TF1's results, or {option}tf2 to keep today's"
        yield Finding(at, difference, why_no_fix=advice, note=not is_mixed, is_doubt=True)


Check = Callable[[Module], Iterable[Finding]]


class Stage(IntEnum):
    """A pass of `fix` applies the earliest stage that has something to fix."""

    PYTHON2 = -1  # first, so that the other rules read code that means what it says
    RECIPES = 0  # fixes that can take away a program's last Session, and with it the need for graph mode
    FLOOR = 1
    REWRITE = 2
    NATIVE = 3


class Rule(NamedTuple):
    code: str
    name: str
    summary: str
    page: Path
    stage: Stage
    check: Check
    first_look_settles: bool = False  # no other fix gives it a finding, so `fix` needn't ask again after each pass


def rule(
    code: str, name: str, stage: Stage = Stage.REWRITE, *, first_look_settles: bool = False
) -> Callable[[Check], Rule]:
    """Makes a rule of a module's `check` function. The first line of the module's docstring is its summary."""

    def define(check: Check) -> Rule:
        home = sys.modules[check.__module__]
        summary = (home.__doc__ or "").strip().partition("\n")[0]
        return Rule(
            code,
            name,
            summary,
            Path(home.__file__ or "").with_suffix(".md"),
            stage,
            check,
            first_look_settles or stage is Stage.PYTHON2,
        )

    return define
