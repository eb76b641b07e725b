"""Checking one file, and fixing it until nothing changes."""

from __future__ import annotations

import ast
import os
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tf2migrate.edit import history
from tf2migrate.edit.batch import Batch
from tf2migrate.edit.editor import Editor
from tf2migrate.edit.unused import remove_orphaned_imports
from tf2migrate.errors import DEBUG_VARIABLE, CannotFix
from tf2migrate.rule import Finding, Rule, Stage
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.registry import INTERNAL_ERROR, LIMIT, UNREADABLE
from tf2migrate.semantic.module import Module
from tf2migrate.source.noqa import silenced
from tf2migrate.source.text import Source, SourceError

_MOST_PASSES = 25


class Found(NamedTuple):
    rule: Rule
    finding: Finding
    start: int
    end: int
    was_declined: bool = False  # it had a fix, which could not be made

    def diagnostic(self, source: Source) -> Diagnostic:
        _, message, fix, why_no_fix, note, is_doubt = self.finding
        where = source.locate(self.start), source.locate(self.end), source.line_at(self.start)
        title, changes_results = (fix.title, fix.changes_results) if fix else (None, False)
        rule = self.rule
        return Diagnostic(
            source.path,
            rule.code,
            rule.name,
            message,
            *where,
            title,
            why_no_fix,
            changes_results,
            note,
            self.start,
            is_doubt,
        )

    def moved_back(self, passes: history.History) -> Found:
        start, end, _ = history.trace_back(passes, self.start, self.end)
        return self._replace(start=start, end=end)


class Fixed(NamedTuple):
    module: Module
    history: history.History
    applied: list[Found]  # placed in the text before the fix
    remaining: list[Found]  # placed in the text after it


class RuleCrash(Exception):
    """A bug of ours. The file that showed it is left as it was."""

    def __init__(self, culprit: str, error: Exception) -> None:
        if os.environ.get(DEBUG_VARIABLE):
            raise error
        frames = traceback.extract_tb(error.__traceback__)
        where = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
        super().__init__(f"{culprit} failed with {type(error).__name__}{where}: {error}")

    def diagnostic(self, path: Path) -> Diagnostic:
        advice = "this is a bug in tf2migrate, not in your code; please report it. The file was left as it is"
        return Diagnostic(path, INTERNAL_ERROR.code, INTERNAL_ERROR.name, str(self), why_no_fix=advice)


def unreadable(path: Path, error: SourceError) -> Diagnostic:
    advice = "only code that Python 3 can parse is checked and fixed; correct this and run again"
    return Diagnostic(
        path,
        UNREADABLE.code,
        UNREADABLE.name,
        error.message,
        error.location,
        error.location,
        error.line,
        why_no_fix=advice,
    )


def find(module: Module, rule: Rule) -> Iterator[Found]:
    try:
        for finding in rule.check(module):
            start, end = module.span(finding.at) if isinstance(finding.at, ast.AST) else finding.at
            if not silenced(module.source, start, end, rule.code):
                yield Found(rule, finding, start, end)
    except Exception as error:
        raise RuleCrash(f"rule {rule.code}", error) from error


def check(module: Module, rules: Sequence[Rule]) -> list[Diagnostic]:
    diagnostics = []
    for rule in rules:
        try:
            diagnostics += [found.diagnostic(module.source) for found in find(module, rule)]
        except RuleCrash as crash:
            diagnostics.append(crash.diagnostic(module.path))
    return diagnostics + [found.diagnostic(module.source) for found in _limits(module)]


def _limits(module: Module) -> Iterator[Found]:
    for what, (start, end) in module.limits.items():
        if not silenced(module.source, start, end, LIMIT.code):
            finding = Finding((start, end), f"{what}, so a fault here may be missed", note=True)
            yield Found(LIMIT, finding, start, end)


def fix(module: Module, rules: Sequence[Rule], *, once: bool = False) -> Fixed:
    """Raises RuleCrash if a rule fails, writes code that doesn't parse, or never settles."""
    rules = [rule for rule in rules if not rule.first_look_settles or any(find(module, rule))]
    passes: history.History = []
    applied: list[Found] = []
    names_once_read: set[str] = set()
    while True:
        batch = Batch()
        made, remaining = _one_pass(module, [] if once and passes else rules, batch)
        if passes and not batch.edits:
            editor = Editor(module)
            remove_orphaned_imports(editor, names_once_read)
            batch.add(editor, "")
        edits = batch.edits
        if not edits:
            return Fixed(module, passes, applied, [*remaining, *_limits(module)])
        culprit = "the fix of " + ", ".join(sorted({code for _, code in edits}))
        if len(passes) == _MOST_PASSES:
            raise RuleCrash(culprit, RuntimeError("it keeps changing the file"))
        try:
            edited = Module(module.source.edited(edit for edit, _ in edits), module.project)
        except SourceError as error:
            raise RuleCrash(culprit, error) from error
        applied += [found.moved_back(passes) for found in made]
        names_once_read.update(module.index.loads)
        passes.append(history.steps(edits))
        module.release()
        module = edited


def _one_pass(module: Module, rules: Sequence[Rule], batch: Batch) -> tuple[list[Found], list[Found]]:
    """Fills the batch from the earliest stage that has a fix. Returns the findings fixed, and those with no fix."""
    made: list[Found] = []
    remaining: list[Found] = []
    for stage in Stage:
        findings = [found for rule in rules if rule.stage is stage for found in find(module, rule)]
        # Outer code first; what it displaces is found again in the next pass.
        for found in sorted(findings, key=lambda found: (found.start, -found.end)):
            if found.finding.fix is None:
                remaining.append(found)
                continue
            try:
                editor = Editor(module, batch.codes)
                found.finding.fix.apply(editor)
                if batch.add(editor, found.rule.code):
                    made.append(found)
            except (CannotFix, SourceError) as refusal:
                declined = found.finding._replace(fix=None, why_no_fix=str(refusal))
                remaining.append(found._replace(finding=declined, was_declined=True))
            except Exception as error:
                raise RuleCrash(f"the fix of {found.rule.code}", error) from error
        if batch.edits:
            break
    return made, remaining
