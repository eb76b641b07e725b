"""Finding the rules, and choosing among them."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from pathlib import Path

from tf2migrate.config import Settings
from tf2migrate.errors import unknown
from tf2migrate.rule import Rule, Stage

_PACKAGE = "tf2migrate.rules"


@cache
def all_rules() -> list[Rule]:
    folder = Path(import_module(_PACKAGE).__path__[0])
    modules = [import_module(f"{_PACKAGE}.{path.stem}") for path in folder.glob("[!_]*.py")]
    return sorted((module.check for module in modules), key=lambda found: found.code)


def find_rule(word: str) -> Rule:
    """By code or name."""
    known = {spelling: found for found in all_rules() for spelling in (found.code, found.name)}
    found = known.get(word) or known.get(word.upper())
    if found is None:
        raise unknown("rule", word, known)
    return found


def enabled_rules(settings: Settings) -> list[Rule]:
    selected = _codes(settings.select) if settings.select else {found.code for found in all_rules()}
    codes = selected - _codes(settings.ignore)
    return [found for found in all_rules() if found.code in codes and (settings.native or found.stage < Stage.NATIVE)]


def _codes(words: tuple[str, ...]) -> set[str]:
    """Each word is a code, the start of one, or a name."""
    codes = set()
    for word in words:
        codes |= {found.code for found in all_rules() if found.code.startswith(word.upper())} or {find_rule(word).code}
    return codes
