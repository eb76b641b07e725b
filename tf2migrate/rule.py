"""What a rule imports."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from tf2migrate.edit.editor import Editor
from tf2migrate.errors import CannotFix
from tf2migrate.facts.era.dialect import Dialect
from tf2migrate.run.diagnostics import Finding, Fix
from tf2migrate.semantic.module import Module

__all__ = ["CannotFix", "Dialect", "Editor", "Finding", "Fix", "Module", "Rule", "Stage", "rule"]

Check = Callable[[Module], Iterable[Finding]]


class Stage(IntEnum):
    """A pass of `fix` applies the earliest stage that has something to fix."""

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


def rule(code: str, name: str, stage: Stage = Stage.REWRITE) -> Callable[[Check], Rule]:
    """Makes a rule of a module's `check` function. The first line of the module's docstring is its summary."""

    def define(check: Check) -> Rule:
        home = sys.modules[check.__module__]
        summary = (home.__doc__ or "").strip().partition("\n")[0]
        return Rule(code, name, summary, Path(home.__file__ or "").with_suffix(".md"), stage, check)

    return define
