"""The step before the fix loop: a file in Python 2's syntax becomes Python 3."""

from __future__ import annotations

from collections.abc import Sequence

from tf2migrate.rule import Rule
from tf2migrate.run import engine
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.semantic.module import Module
from tf2migrate.source.python2 import Converted

CODE, NAME = "TFM313", "python2-syntax"


def allowed(module: Module, rules: Sequence[Rule]) -> Module:
    """Raises SourceError if the file parses only after a conversion that is switched off."""
    if isinstance(module.source, Converted) and not any(rule.code == CODE for rule in rules):
        raise module.source.error
    return module


def converted(module: Module, rules: Sequence[Rule]) -> tuple[Module, list[Diagnostic]]:
    """The module to fix, and the finding that it fixes already. Its text and offsets are the same."""
    if not isinstance(module.source, Converted):
        return module, []
    found = [each for rule in rules if rule.code == CODE for each in engine.find(module, rule)]
    if not found:  # silenced
        return module, []
    return Module(module.source.converted, module.project), [found[0].diagnostic(module.source)]
