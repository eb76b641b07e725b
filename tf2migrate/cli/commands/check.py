"""`tf2migrate check`."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.report import output
from tf2migrate.report.terminal import Line, counted, progress, show, shown_path
from tf2migrate.run import migration
from tf2migrate.run.changes import Change
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.engine import unreadable
from tf2migrate.run.eras import decisions
from tf2migrate.run.migration import Checked
from tf2migrate.run.registry import INTERNAL_ERROR, UNREADABLE
from tf2migrate.source.noqa import with_noqa
from tf2migrate.source.python2 import as_python3
from tf2migrate.source.read import read_source
from tf2migrate.source.text import SourceError

_ABOUT_THE_FILE = (UNREADABLE.code, INTERNAL_ERROR.code)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output.add_format_argument(parser)
    output.add_report_argument(parser, "the plan for the project, and its diffs")
    parser.add_argument("--verbose", action="store_true", help="say what was decided about each program, and why")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--statistics", action="store_true", help="size the migration instead of listing each finding")
    instead("--add-noqa", action="store_true", help="silence today's findings with `# noqa:` comments")


def run(args: argparse.Namespace, settings: Settings) -> int:
    if args.statistics and args.output_format not in (*output.FOR_PEOPLE, "json"):
        raise UsageError(f"--statistics prints tables or JSON, not {args.output_format}")
    with progress("Checking") as advance:
        checked = migration.check(args.paths, settings, advance)
    if args.verbose:
        show(_decisions(checked), sys.stdout if args.output_format in output.FOR_PEOPLE else sys.stderr)
    if args.report:
        _write_report(args, settings)
    if args.statistics:
        return _print_statistics(checked, args, settings)
    if args.add_noqa:
        return _add_noqa(checked, args, settings)
    output.print_findings(checked.diagnostics, args.output_format, sys.stdout)
    if args.output_format in output.FOR_PEOPLE:
        show(_summary(checked, args), sys.stdout)
    return output.exit_code(checked.diagnostics)


def _write_report(args: argparse.Namespace, settings: Settings) -> None:
    from tf2migrate.report.html import page
    from tf2migrate.report.html.plan import PlanPage

    with progress("Trying the fixes") as advance:
        planned = migration.plan(args.paths, settings, advance)
    page.save(PlanPage(planned).html(), args.report)


def _decisions(checked: Checked) -> Iterator[Line]:
    for each in decisions(checked.project, checked.files):
        results = [each.about_era, *["runs in graph mode"] * each.in_graph]
        results += [f"ends on {each.keras}"] if each.keras else []
        yield [(shown_path(each.script), "bold"), ": " + "; ".join(results)]
    yield []


def _summary(checked: Checked, args: argparse.Namespace) -> Iterator[Line]:
    findings = [each for each in checked.diagnostics if not each.note]
    if not checked.files:
        yield [("Found no Python file or notebook to check.", "yellow")]
        return
    limits = "Only the source was read: nothing was run" + output.not_checked(checked.unknown_packages)
    if not findings:
        yield [(f"No findings in {counted(len(checked.files), 'file')}. ", "green"), limits]
        return
    by_hand = [each for each in findings if each.needs_person]
    repairs = sum(each.changes_results for each in findings)
    affected = {each.path for each in findings}
    total = len(affected.union(checked.files))  # Findings in requirements files come on top.
    files = ("" if len(affected) == total else f"{len(affected):,} of ") + counted(total, "file")
    automatic = f"{len(findings) - len(by_hand):,} can be fixed automatically"
    yield [
        (f"{counted(len(findings), 'finding')} in {files}: ", "bold"),
        automatic + (f" ({repairs:,} will change results)" if repairs else ""),
        f", {len(by_hand):,} {'needs' if len(by_hand) == 1 else 'need'} a person.",
    ]
    yield [limits]
    if len(by_hand) < len(findings):
        yield output.next_step(
            "save the fixes (or leave out --write to see them)", output.command_line(args, "fix", "--write")
        )
    elif codes := Counter(each.code for each in by_hand if each.code not in _ABOUT_THE_FILE):
        yield output.next_step("read what to do", f"tf2migrate explain {codes.most_common(1)[0][0]}")
    else:
        yield output.next_step("correct or --exclude those files, and check again", output.command_line(args, "check"))


def _print_statistics(checked: Checked, args: argparse.Namespace, settings: Settings) -> int:
    import json

    from tf2migrate.report.statistics import as_tables, statistics

    with progress("Trying the fixes") as advance:
        planned = migration.plan(args.paths, settings, advance)
    figures = statistics(checked, planned)
    if args.output_format == "json":
        print(json.dumps(figures, indent=2))
    else:
        show(as_tables(figures), sys.stdout)
    return output.exit_code([*checked.diagnostics, *planned.remaining])


def _add_noqa(checked: Checked, args: argparse.Namespace, settings: Settings) -> int:
    from tf2migrate.run.save import save

    changes = []
    left: list[Diagnostic] = []
    silenced = 0
    code_files = set(checked.files)
    for path, diagnostics in groupby(checked.diagnostics, key=lambda each: each.path):
        places = []
        for each in diagnostics:
            if path not in code_files or each.start is None or each.code in _ABOUT_THE_FILE:
                left.append(each)
            elif not each.note:
                places.append((each.offset, each.code))
        if not places:
            continue
        try:
            source = as_python3(read_source(path))
            changes.append(Change(path, source.to_bytes(), with_noqa(source, places).to_bytes()))
            silenced += len(places)
        except SourceError as error:
            left.append(unreadable(path, error))
    outcome = save(changes, settings.root)
    output.print_findings(left, args.output_format, sys.stdout)
    if outcome.not_written:
        show(output.failed_save(outcome), sys.stderr)
        return output.saving_exit_code(outcome)
    summary = f"Silenced {counted(silenced, 'finding')} in {counted(len(changes), 'file')}."
    if left:
        remedies = {"exclude those files" if each.code in _ABOUT_THE_FILE else f"ignore {each.code}" for each in left}
        summary += (
            f" A comment can't silence the {len(left):,} listed: {' and '.join(sorted(remedies))} in the settings."
        )
    show([[summary]], sys.stdout if args.output_format in output.FOR_PEOPLE else sys.stderr)
    return output.exit_code(left)
