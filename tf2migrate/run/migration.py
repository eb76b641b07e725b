"""Checking a set of files, and planning their migration. Nothing here writes to disk."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tf2migrate.config import Settings
from tf2migrate.edit.history import trace_back
from tf2migrate.facts.era.dialect import verdict_of
from tf2migrate.facts.packaging.support_location import support_folders
from tf2migrate.facts.tf1 import floor
from tf2migrate.rule import Rule, Stage
from tf2migrate.run import engine, native_phase, python2, requirements, support_files
from tf2migrate.run.changes import Change
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.file_fix import FileFix
from tf2migrate.run.packages import packages_used, unknown_packages
from tf2migrate.run.registry import enabled_rules
from tf2migrate.run.workers import Progress, map_files
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE, scan_imports
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.source.discover import discover
from tf2migrate.source.text import SourceError


class Origin(NamedTuple):
    """A place in the user's own file, and the codes of the rules that edited or wrote it."""

    line: int
    cell: int | None
    rules: list[str]


class Checked(NamedTuple):
    files: list[Path]
    diagnostics: list[Diagnostic]
    unknown_packages: list[str]


@dataclass
class Migration:
    settings: Settings
    files: dict[Path, FileFix]
    changes: list[Change]  # in the order to write them, so that a run cut short can be completed by another
    fixed: list[Diagnostic]
    remaining: list[Diagnostic]
    packages: list[str]
    notes: list[str]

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
    rules = enabled_rules(settings)
    files = discover(paths, settings.root, settings.exclude)
    project = Project(settings, files)
    plain = [rule for rule in rules if rule.stage < Stage.NATIVE]
    results = map_files(partial(_check_file, project, plain), files, progress)
    diagnostics = [found for some, _ in results for found in some]
    diagnostics += requirements.findings(project)
    if len(plain) < len(rules):
        diagnostics += native_phase.check(project, _fix_plainly(project, files, rules, progress), rules, progress)
    unknown = sorted({package for _, packages in results for package in packages})
    return Checked(files, sorted(diagnostics, key=lambda diagnostic: diagnostic.order), unknown)


def plan(paths: Sequence[Path], settings: Settings, progress: Progress | None = None) -> Migration:
    rules = enabled_rules(settings)
    files = discover(paths, settings.root, settings.exclude)
    project = Project(settings, files)
    fixes = _fix_plainly(project, files, rules, progress)
    native = [rule for rule in rules if rule.stage is Stage.NATIVE]
    if native:
        fixes = native_phase.convert(project, native, fixes, progress)
    return assemble(project, fixes)


def _check_file(project: Project, rules: Sequence[Rule], path: Path) -> tuple[list[Diagnostic], set[str]]:
    try:
        module = python2.load(project, rules, path)
    except SourceError as error:
        return [engine.unreadable(path, error)], set()
    problems = [engine.unreadable(path, problem) for problem in module.source.problems]
    return problems + engine.check(module, _rules_for(module, rules)), unknown_packages(module)


def _rules_for(module: Module, rules: Sequence[Rule]) -> Sequence[Rule]:
    """A build script may import TensorFlow to look at its version, but must not set it up."""
    is_build_script = module.path.name == "setup.py" and module.references("setuptools", "distutils")
    return [rule for rule in rules if rule.code.startswith("TFM3")] if is_build_script else rules


def _fix_plainly(
    project: Project, files: list[Path], rules: list[Rule], progress: Progress | None
) -> dict[Path, FileFix]:
    plain = [rule for rule in rules if rule.stage < Stage.NATIVE]
    return {fix.path: fix for fix in map_files(partial(_fix_file, project, plain), files, progress)}


def _fix_file(project: Project, rules: Sequence[Rule], path: Path) -> FileFix:
    try:
        module = python2.load(project, rules, path)
    except SourceError as error:
        return FileFix(path, remaining=[engine.unreadable(path, error)])
    before, unknown = module.source.to_bytes(), unknown_packages(module)
    problems = [engine.unreadable(path, problem) for problem in module.source.problems]
    try:
        if held_back := python2.held_back(module, rules):
            return FileFix(path, before, before, remaining=[*problems, held_back])
        converted, fixed = python2.converted(module, rules)
        result = engine.fix(converted, _rules_for(module, rules))
    except engine.RuleCrash as crash:
        return FileFix(path, before, before, remaining=[*problems, crash.diagnostic(path)])
    after = result.module.source
    if result.history:
        result.module.release()
    fixed += [found.diagnostic(module.source) for found in result.applied]
    remaining = problems + [found.diagnostic(after) for found in result.remaining]
    has_own_evidence = not result.history or verdict_of(project, path).witness is None
    return FileFix(path, before, after.to_bytes(), result.history, fixed, remaining, has_own_evidence, unknown)


def assemble(project: Project, fixes: dict[Path, FileFix]) -> Migration:
    settings = project.settings
    changed = sorted((fix for fix in fixes.values() if fix.after != fix.before), key=lambda fix: fix.has_own_evidence)
    sources = {fix.path: fix.source() for fix in changed}
    # The fixes may have changed which folder an import starts from.
    after = Project(settings, project.selected, sources)
    copies: set[tuple[Path, str]] = set()
    packages: set[str] = set()
    for fix in changed:
        packages |= _add_dependencies(project, after, fix, copies)
    changes, notes = _support_changes(copies, settings.root)
    notes += _left_behind(project, changed)
    pins = requirements.updates(project, sources, {folder for folder, _ in copies})
    also_pinned = {change.path for change in pins.changes}
    changes += [Change(fix.path, fix.before, fix.after) for fix in changed if fix.path not in also_pinned]
    fixed = [diagnostic for fix in fixes.values() for diagnostic in fix.fixed]
    remaining = [diagnostic for fix in fixes.values() for diagnostic in fix.remaining]
    fixed = sorted(fixed + pins.fixed, key=lambda diagnostic: diagnostic.order)
    remaining = sorted(remaining + pins.remaining, key=lambda diagnostic: diagnostic.order)
    return Migration(settings, fixes, changes + pins.changes, fixed, remaining, sorted(packages), notes)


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


def _left_behind(project: Project, changed: list[FileFix]) -> list[str]:
    """Warns of files outside this run that need fixing, and whose only sign of TF1 this run removes."""
    others = {other for fix in changed for other in project.program(fix.path)} - project.selected
    return [
        f"{os.path.relpath(path, project.root)} also needs fixing, and only the files fixed here show that it is TF1 "
        "code. Fix it in the same run, or later with --from tf1."
        for path in sorted(others)
        if "tensorflow" in project.text(path)
        and isinstance(verdict_of(project, path).witness, Path)
        and project.fact(path, floor.needs_compat_import)
    ]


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
