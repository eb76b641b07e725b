"""The second phase of a run with --native, which reads the project as the plain fix left it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tf2migrate.rule import Rule, Stage
from tf2migrate.run import engine
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.file_fix import FileFix
from tf2migrate.run.registry import UNREADABLE
from tf2migrate.run.workers import Progress, map_files
from tf2migrate.semantic.project import Project


def check(
    project: Project, fixes: dict[Path, FileFix], rules: list[Rule], progress: Progress | None
) -> list[Diagnostic]:
    """The native rules read the result of the plain fix, and their findings point into the user's text."""
    after_plain = project_after(project, fixes)

    def check_file(path: Path) -> list[Diagnostic]:
        module = after_plain.module(path)
        if module is None:
            return []
        try:
            found = [item for rule in rules if rule.stage is Stage.NATIVE for item in engine.find(module, rule)]
        except engine.RuleCrash as crash:
            return [crash.diagnostic(path)]
        original = fixes[path].original()
        return [item.moved_back(fixes[path].history).diagnostic(original) for item in found]

    return [found for some in map_files(check_file, list(fixes), progress) for found in some]


def convert(
    project: Project, rules: list[Rule], plain: dict[Path, FileFix], progress: Progress | None
) -> dict[Path, FileFix]:
    """A program is converted whole or not at all, so a file whose conversion fails takes the others back with it."""
    after_plain = project_after(project, plain)
    attempts = map_files(lambda path: _convert_file(after_plain, rules, plain[path]), list(plain), progress)
    undone = {path for fix, failed in attempts if failed for path in after_plain.program(fix.path)}
    return {
        fix.path: plain[fix.path] if fix.path in undone and fix.after != plain[fix.path].after else fix
        for fix, _ in attempts
    }


def _convert_file(project: Project, rules: Sequence[Rule], plain: FileFix) -> tuple[FileFix, bool]:
    """The file with its native fix, and whether one that was planned could not be made."""
    module = project.module(plain.path)
    if module is None:
        return plain, False
    try:
        result = engine.fix(module, rules, once=True)
    except engine.RuleCrash as crash:
        return replace(plain, remaining=[*plain.remaining, crash.diagnostic(plain.path)]), True
    remaining = [found.diagnostic(result.module.source) for found in result.remaining]
    if not result.history:
        return replace(plain, remaining=plain.remaining + remaining), any(
            found.was_declined for found in result.remaining
        )
    original = plain.original()
    converted = replace(
        plain,
        after=result.module.source.to_bytes(),
        history=plain.history + result.history,
        fixed=plain.fixed + [found.moved_back(plain.history).diagnostic(original) for found in result.applied],
        # What the plain rules said was about code that is gone.
        remaining=[diagnostic for diagnostic in plain.remaining if diagnostic.code == UNREADABLE.code] + remaining,
    )
    return converted, False


def project_after(project: Project, fixes: dict[Path, FileFix]) -> Project:
    overlay = {path: fix.source() for path, fix in fixes.items() if fix.after != fix.before}
    return Project(project.settings, project.selected, overlay)
