"""Checking a set of files, and planning their migration. Nothing here writes to disk."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tf2migrate.config import Settings
from tf2migrate.edit.history import trace_back
from tf2migrate.facts.packaging.support_location import support_folders
from tf2migrate.rule import Rule, Stage
from tf2migrate.run import native_phase, requirements, support_files
from tf2migrate.run.changes import Change
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.eras import with_doubts_merged
from tf2migrate.run.file_fix import FileFix
from tf2migrate.run.file_jobs import check_file, fix_file
from tf2migrate.run.packages import packages_used
from tf2migrate.run.registry import enabled_rules
from tf2migrate.run.selection import Selection
from tf2migrate.run.workers import Progress, map_files
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE, scan_imports
from tf2migrate.semantic.project import Project


class Origin(NamedTuple):
    """A place in the user's own file, and the codes of the rules that edited or wrote it."""

    line: int
    cell: int | None
    rules: list[str]


class Checked(NamedTuple):
    files: list[Path]
    diagnostics: list[Diagnostic]
    unknown_packages: list[str]
    project: Project


@dataclass
class Migration:
    selection: Selection
    files: dict[Path, FileFix]
    changes: list[Change]  # in the order to write them: what others import first, and the requirements last
    fixed: list[Diagnostic]
    remaining: list[Diagnostic]
    packages: list[str]
    notes: list[str]

    @property
    def settings(self) -> Settings:
        return self.selection.settings

    @property
    def result_changing_codes(self) -> list[str]:
        return sorted({diagnostic.code for diagnostic in self.fixed if diagnostic.changes_results})

    @property
    def unknown_packages(self) -> list[str]:
        return sorted({package for fix in self.files.values() for package in fix.unknown_packages})

    def origin(self, path: Path, line: int, cell: int | None = None) -> Origin:
        """Where a line of a migrated file came from."""
        fix = self.files.get(path)
        if fix is None or fix.after == fix.before:
            return Origin(line, cell, [])
        after = fix.source()
        starts = [start for start in after.lines.starts if after.locate(start).cell == cell]
        start = next((start for start in starts if after.locate(start).line == line), None)
        if start is None:
            return Origin(line, cell, [])
        end = after.text.find("\n", start)
        start, _, codes = trace_back(fix.history, start, len(after.text) if end < 0 else end)
        place = fix.original().locate(start)
        return Origin(place.line, place.cell, codes)


def check(paths: Sequence[Path], settings: Settings, progress: Progress | None = None) -> Checked:
    rules, selection = enabled_rules(settings), Selection(paths, settings)
    project, plain = selection.project, _plain(rules)
    results = map_files(partial(check_file, selection.load, plain), selection.worth_analysing(progress), progress)
    diagnostics = with_doubts_merged(project, [found for some, _ in results for found in some])
    diagnostics += requirements.findings(project)
    if len(plain) < len(rules):
        diagnostics += native_phase.check(project, _fix_plainly(selection, rules, progress), rules, progress)
    unknown = sorted({package for _, packages in results for package in packages})
    return Checked(selection.files, sorted(diagnostics, key=lambda diagnostic: diagnostic.order), unknown, project)


def plan(paths: Sequence[Path], settings: Settings, progress: Progress | None = None) -> Migration:
    rules, selection = enabled_rules(settings), Selection(paths, settings)
    fixes = _fix_plainly(selection, rules, progress)
    native = [rule for rule in rules if rule.stage is Stage.NATIVE]
    if native:
        fixes = native_phase.convert(selection.project, native, fixes, progress)
    return assemble(selection, fixes)


def _plain(rules: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.stage < Stage.NATIVE]


def _fix_plainly(selection: Selection, rules: list[Rule], progress: Progress | None) -> dict[Path, FileFix]:
    fixes = map_files(partial(fix_file, selection.load, _plain(rules)), selection.worth_analysing(progress), progress)
    made = {fix.path: fix for fix in fixes}
    return {path: made.get(path) or FileFix(path, content := path.read_bytes(), content) for path in selection.files}


def assemble(selection: Selection, fixes: dict[Path, FileFix]) -> Migration:
    project, settings = selection.project, selection.settings
    changed = [fix for fix in fixes.values() if fix.after != fix.before]
    sources = {fix.path: fix.source() for fix in changed}
    # The fixes may have changed which folder an import starts from.
    after = Project(settings, project.selected, sources)
    copies: set[tuple[Path, str]] = set()
    packages: set[str] = set()
    for fix in changed:
        packages |= _add_dependencies(project, after, fix, copies)
    changes, notes = _support_changes(copies, settings.root)
    pins = requirements.updates(project, selection.fixed_earlier() | sources, {folder for folder, _ in copies})
    also_pinned = {change.path for change in pins.changes}
    changes += [Change(fix.path, fix.before, fix.after) for fix in changed if fix.path not in also_pinned]
    fixed = [diagnostic for fix in fixes.values() for diagnostic in fix.fixed]
    remaining = [diagnostic for fix in fixes.values() for diagnostic in fix.remaining]
    fixed = sorted(fixed + pins.fixed, key=lambda diagnostic: diagnostic.order)
    remaining = sorted(with_doubts_merged(project, remaining) + pins.remaining, key=lambda diagnostic: diagnostic.order)
    return Migration(selection, fixes, changes + pins.changes, fixed, remaining, sorted(packages), notes)


def _add_dependencies(project: Project, after: Project, fix: FileFix, copies: set[tuple[Path, str]]) -> set[str]:
    """Notes the support modules that the fixed file imports, or puts them in a notebook. Returns its packages."""
    source = after.source(fix.path)
    embedded: dict[str, str] = {}
    texts = [source.text]
    for statement in scan_imports(source.text) if SUPPORT_PACKAGE in source.text else ():
        names = support_files.with_their_imports(support_files.imported_modules(statement))
        texts += map(support_files.module_text, names)
        for name in ["__init__", *names] if names else ():
            if source.is_notebook:
                embedded[f"{SUPPORT_PACKAGE}/{name}.py"] = support_files.stamped(name)
            else:
                copies.update((folder, name) for folder in support_folders(after, fix.path, statement))
    packages = packages_used("\n".join(texts), project.settings.target_version)
    # The user already has what their own code imported.
    packages -= packages_used(project.text(fix.path), "2.15") & {"scipy", "pillow"}
    fix.after = source.with_dependencies(embedded, sorted(packages)).to_bytes()
    return packages


def _support_changes(copies: set[tuple[Path, str]], root: Path) -> tuple[list[Change], list[str]]:
    changes, notes = [], []
    for folder, name in sorted(copies):
        path, wanted = folder / f"{name}.py", support_files.stamped(name).encode()
        present = path.read_bytes() if path.is_file() else None
        if present is not None and not support_files.is_untouched(present):
            notes.append(f"{path.relative_to(root)} has been edited, so it is kept as it is.")
        elif present is None or present.replace(b"\r\n", b"\n") != wanted:
            changes.append(Change(path, present, wanted))
    return changes, notes
