"""Finding the rules, and choosing among them."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from pathlib import Path

from tf2migrate.config import Settings, load_settings
from tf2migrate.errors import unknown
from tf2migrate.rule import Rule, Stage

_PACKAGE = "tf2migrate.rules"
_FOLDER = Path(import_module(_PACKAGE).__path__[0])


def _always_on(code: str, name: str, summary: str) -> Rule:
    """Listed and explained like a rule, but reported by the engine."""
    return Rule(code, name, summary, _FOLDER / f"{name.replace('-', '_')}.md", Stage.REWRITE, lambda module: ())


UNREADABLE = _always_on("TFM001", "unreadable-file", "A file or a notebook cell can't be read or parsed.")
INTERNAL_ERROR = _always_on("TFM002", "internal-error", "A rule failed on a file, which is a bug in tf2migrate.")
LIMIT = _always_on("TFM003", "analysis-limit", "An analysis stopped short, so a fault may have been missed.")


@cache
def all_rules() -> list[Rule]:
    modules = [import_module(f"{_PACKAGE}.{path.parent.name}.{path.stem}") for path in _FOLDER.glob("*/[!_]*.py")]
    return sorted(
        [UNREADABLE, INTERNAL_ERROR, LIMIT, *(module.check for module in modules)], key=lambda found: found.code
    )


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


def rules_for_later(settings: Settings) -> list[Rule]:
    """Those that the project's settings ask for, and this run's --select or --ignore leaves out."""
    if not (settings.select or settings.ignore):
        return []
    stored, now = load_settings([settings.root], {}), enabled_rules(settings)
    usual = enabled_rules(settings._replace(select=stored.select, ignore=stored.ignore, native=False))
    return [found for found in usual if found not in now]


def _codes(words: tuple[str, ...]) -> set[str]:
    """Each word is a code, the start of one, or a name."""
    codes = set()
    for word in words:
        codes |= {found.code for found in all_rules() if found.code.startswith(word.upper())} or {find_rule(word).code}
    return codes
