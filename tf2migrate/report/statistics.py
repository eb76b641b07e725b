"""The size of a migration: what `fix` does by itself, what it leaves to a person, and what the result needs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from tf2migrate.report.terminal import Line, counted, printable, shown_path, width
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.migration import Checked, Migration


def statistics(checked: Checked, migration: Migration) -> dict[str, Any]:
    """What needs a person is what a trial fix leaves, since a fix can be declined or lay bare another finding."""
    left = [each for each in migration.remaining if not each.note]
    found_by_rule, left_by_rule = _by_rule([each for each in checked.diagnostics if not each.note]), _by_rule(left)
    rules = [
        {"code": code, "name": name, "findings": count, "automatic": count - by_hand, "needs_person": by_hand}
        for (code, name), count in sorted((found_by_rule | left_by_rule).items(), key=lambda item: (-item[1], item[0]))
        for by_hand in [left_by_rule[code, name]]
    ]
    codes_by_file: dict[str, Counter[str]] = {}
    for each in left:
        codes_by_file.setdefault(shown_path(each.path), Counter())[each.code] += 1
    return {
        "files_checked": len(checked.files),
        "files_changed": sum(fix.after != fix.before for fix in migration.files.values()),
        "rules": rules,
        "fixes_that_change_results": sum(each.changes_results for each in migration.fixed),
        "needs_person": dict(sorted(codes_by_file.items(), key=lambda item: -item[1].total())),
        "packages": migration.packages,
    }


def as_tables(figures: dict[str, Any]) -> Iterator[Line]:
    columns = ("findings", "automatic", "needs_person")
    totals = [sum(rule[column] for rule in figures["rules"]) for column in columns]
    if figures["rules"]:
        rows = [[f"{rule['code']} {rule['name']}", *(rule[column] for column in columns)] for rule in figures["rules"]]
        yield from _table(["Rule", "Findings", "Fixed automatically", "Need a person"], [*rows, ["Total", *totals]])
    if figures["needs_person"]:
        rows = [[path, codes.total(), " ".join(sorted(codes))] for path, codes in figures["needs_person"].items()]
        yield from _table(["File", "Need a person", "Rules"], rows)
    yield [f"Checked {counted(figures['files_checked'], 'file')}; `fix` would change {figures['files_changed']:,}."]
    if repairs := figures["fixes_that_change_results"]:
        yield [(f"Results will change at {counted(repairs, 'place')} where a fix repairs a bug.", "yellow")]
    yield ["Packages that the result needs beside TensorFlow: ", (" ".join(figures["packages"]) or "none", "bold")]


def _by_rule(diagnostics: Sequence[Diagnostic]) -> Counter[tuple[str, str]]:
    return Counter((each.code, each.name) for each in diagnostics)


def _table(headings: list[str], rows: list[list[Any]]) -> Iterator[Line]:
    is_number = [isinstance(value, int) for value in rows[0]]
    cells = [
        headings,
        *([f"{value:,}" if isinstance(value, int) else printable(value) for value in row] for row in rows),
    ]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [
            " " * (room - width(text)) + text if right else text + " " * (room - width(text))
            for text, room, right in zip(row, widths, is_number, strict=True)
        ]
        yield [("  ".join(padded).rstrip(), "bold" if row is headings else "")]
    yield []
