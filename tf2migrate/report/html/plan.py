"""The page of `check` and `fix`: what the migration means for each entry script, and its diffs."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tf2migrate.report.diff import unified_diff
from tf2migrate.report.html.page import render
from tf2migrate.run.changes import Change
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.eras import Decision, decisions
from tf2migrate.run.migration import Migration
from tf2migrate.run.prospects import Prospect, native_prospects
from tf2migrate.source.read import source_from_bytes
from tf2migrate.source.text import Location, SourceError

_LONGEST_LINE = 400


class Work(NamedTuple):
    """What the fix does and leaves in some files."""

    fixed: list[Diagnostic]
    by_rule: list[tuple[tuple[str, str], int]]
    changes_results: list[Diagnostic]
    needs_person: list[Diagnostic]
    notes: list[Diagnostic]


class Script(NamedTuple):
    decision: Decision
    modules: int
    work: Work
    native: Prospect


class Diff(NamedTuple):
    path: Path
    is_new: bool
    lines: list[str]
    added: int
    removed: int


class PlanPage:
    def __init__(self, migration: Migration, verdicts: Sequence[object] = ()) -> None:
        """The files on disk must still be as they were. `verdicts` are for the template's `verdict` macro."""
        project = migration.selection.project
        decided = decisions(project, migration.files)
        prospects = native_prospects(migration, [each.script for each in decided])
        left = [_before_the_fix(migration, each) for each in migration.remaining]
        self.migration, self.verdicts, self.work = migration, verdicts, _work(migration.fixed, left)
        self.scripts = [
            Script(each, len(used), _work(migration.fixed, left, used), prospects[each.script])
            for each in decided
            for used in [set(project.graph.used(each.script))]
        ]
        self.diffs = sorted(map(_diff, migration.changes), key=lambda diff: (diff.is_new, diff.path))

    def html(self, files_written: int = 0) -> str:
        return render("plan.html", files_written=files_written, **vars(self))


def _work(fixed: list[Diagnostic], left: list[Diagnostic], paths: set[Path] | None = None) -> Work:
    fixed, left = ([each for each in some if paths is None or each.path in paths] for some in (fixed, left))
    return Work(
        fixed,
        Counter((each.code, each.name) for each in fixed).most_common(),
        [each for each in fixed if each.changes_results],
        [each for each in left if not each.note],
        [each for each in left if each.note],
    )


def _before_the_fix(migration: Migration, left: Diagnostic) -> Diagnostic:
    """So that every line number on the page counts in the same text."""
    if left.start is None:
        return left
    line, cell, _ = migration.origin(left.path, left.start.line, left.start.cell)
    return left._replace(start=Location(line, left.start.column, cell))


def _diff(change: Change) -> Diff:
    before, after = (_in_utf8(change.path, content) for content in (change.before or b"", change.after))
    texts = [line.rstrip(b"\r\n").decode(errors="backslashreplace") for line in unified_diff("", before, after)][2:]
    lines = [text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "..." for text in texts]
    marks = Counter(line[:1] for line in lines)
    return Diff(change.path, change.before is None, lines, marks["+"], marks["-"])


def _in_utf8(path: Path, content: bytes) -> bytes:
    """A script may declare another encoding."""
    with suppress(SourceError):
        if path.suffix == ".py":
            return source_from_bytes(path, content).text.encode(errors="backslashreplace")
    return content
