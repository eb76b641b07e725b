"""Findings for a person: the `full` and `concise` formats."""

from collections.abc import Iterable, Iterator

from tf2migrate.report.terminal import Line, printable, shown_path, width
from tf2migrate.run.diagnostics import Diagnostic

_EXCERPT_CHARACTERS = 160


def place(diagnostic: Diagnostic) -> str:
    path, start = shown_path(diagnostic.path), diagnostic.start
    if start is None:
        return path
    return f"{path}:{f'cell {start.cell}:' if start.cell else ''}{start.line}:{start.column}"


def remedy(diagnostic: Diagnostic) -> tuple[str, str]:
    """A label, and the fix or the reason that there is none."""
    if diagnostic.fix is not None:
        return ("fix (results will change)" if diagnostic.changes_results else "fix"), diagnostic.fix
    return ("note" if diagnostic.note else "needs a person"), diagnostic.why_no_fix or ""


def concise(diagnostics: Iterable[Diagnostic]) -> Iterator[Line]:
    for diagnostic in diagnostics:
        yield [*_heading(diagnostic), " ", (f"[{remedy(diagnostic)[0]}]", _colour(diagnostic))]


def full(diagnostics: Iterable[Diagnostic]) -> Iterator[Line]:
    for diagnostic in diagnostics:
        yield _heading(diagnostic)
        number = str(diagnostic.start.line if diagnostic.start else "").rjust(4)
        margin = " " * len(number)
        if diagnostic.line.strip():
            before, marked, after = _excerpt(diagnostic)
            yield [(f"{number} | ", "blue"), before, (marked, "bold"), after]
            yield [(f"{margin} | ", "blue"), " " * width(before), ("^" * max(width(marked), 1), "red")]
        label, words = remedy(diagnostic)
        yield [(f"{margin} = ", "blue"), (label, f"bold {_colour(diagnostic)}"), f": {words}" if words else ""]
        yield []


def _heading(diagnostic: Diagnostic) -> Line:
    code = diagnostic.code, "bold cyan" if diagnostic.note else "bold red"
    return [(place(diagnostic), "bold"), ": ", code, " ", diagnostic.message]


def _colour(diagnostic: Diagnostic) -> str:
    if diagnostic.note:
        return "cyan"
    return "magenta" if diagnostic.needs_person else "yellow" if diagnostic.changes_results else "green"


def _excerpt(diagnostic: Diagnostic) -> tuple[str, str, str]:
    """The finding's first line: before, in and after the finding. A long line is cut around it."""
    line, start, end = diagnostic.line.rstrip(), diagnostic.start, diagnostic.end
    first = start.column - 1 if start else 0
    last = end.column - 1 if start and end and (end.cell, end.line) == (start.cell, start.line) else len(line)
    left = 0 if len(line) <= _EXCERPT_CHARACTERS else max(0, first - _EXCERPT_CHARACTERS // 3)
    right = left + _EXCERPT_CHARACTERS
    before = ("..." if left else "") + line[left:first]
    after = line[last:right] + ("..." if right < len(line) else "")
    return printable(before), printable(line[first : min(last, right)]), printable(after)
