"""One more fix on top of a migration, at the line where its program failed."""

from __future__ import annotations

from dataclasses import replace

from tf2migrate.facts.libraries.run_error import RunError, record
from tf2migrate.run import engine
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.migration import Migration, assemble
from tf2migrate.run.registry import UNREADABLE, enabled_rules
from tf2migrate.semantic.project import Project

CODE = "TFM320"


def mended(migration: Migration, error: RunError) -> tuple[Migration, list[Diagnostic]] | None:
    """A new migration and what it fixes in addition, or None if no rule knows the error."""
    settings, files, fix = migration.settings, migration.files, migration.files.get(error.path)
    rules = [rule for rule in enabled_rules(settings) if rule.code == CODE]
    as_run = Project(settings, files, {path: each.source() for path, each in files.items() if each.after})
    record(as_run, error)
    module = as_run.module(error.path)
    if fix is None or module is None:
        return None
    try:
        result = engine.fix(module, rules, once=True)
    except engine.RuleCrash:
        return None
    if not result.history:
        return None
    made = [found.moved_back(fix.history).diagnostic(fix.original()) for found in result.applied]
    after = result.module.source
    # What was left to a person is found again, because it may have moved or been mended.
    left_codes = {each.code for each in fix.remaining}
    left = engine.check(result.module, [rule for rule in enabled_rules(settings) if rule.code in left_codes])
    fix = replace(
        fix,
        after=after.to_bytes(),
        history=fix.history + result.history,
        fixed=fix.fixed + made,
        remaining=[each for each in fix.remaining if each.code == UNREADABLE.code]
        + [each for each in left if not each.fix],
    )
    return assemble(migration.selection, {**files, error.path: fix}), made
