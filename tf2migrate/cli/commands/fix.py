"""`tf2migrate fix`."""

import argparse
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.report import output
from tf2migrate.report.readable import place
from tf2migrate.report.terminal import Line, counted, progress, show, shown_path
from tf2migrate.run.changes import Change
from tf2migrate.run.migration import Migration, plan
from tf2migrate.run.originals import RECORD
from tf2migrate.run.writing import left_waiting, write
from tf2migrate.verify import gate
from tf2migrate.verify.runs import Runs

_DIFF_STYLES = {b"+": "green", b"-": "red", b"@": "cyan"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--write", action="store_true", help="save the fixes instead of printing them")
    output.add_format_argument(parser)
    output.add_report_argument(parser, "what is fixed and left, and the diffs")
    gate.add_arguments(parser)


def run(args: argparse.Namespace, settings: Settings) -> int:
    if not (args.output_format in output.FOR_PEOPLE or args.write):
        raise UsageError(f"--output-format {args.output_format} needs --write, because the diff takes standard output")
    verifies = gate.wanted(args)
    with progress("Fixing") as advance:
        migration = plan(args.paths, settings, advance)
    runs = gate.run(migration, args, settings) if verifies else None
    migration = runs.migration if runs else migration
    if not args.report:
        return _finish(migration, runs, args)[0]

    from tf2migrate.report.html import page
    from tf2migrate.report.html.plan import PlanPage
    from tf2migrate.verify.page import view_of

    # It reads the files, which are about to change.
    report = PlanPage(migration, [view_of(result) for result in runs.results] if runs else [])
    status, written = _finish(migration, runs, args)
    page.save(report.html(written), args.report)
    return status


def _finish(migration: Migration, runs: Runs | None, args: argparse.Namespace) -> tuple[int, int]:
    """Prints or saves the fixes. Returns the exit code, and how many files were written."""
    stream = sys.stdout if args.write and args.output_format in output.FOR_PEOPLE else sys.stderr
    if not args.write:
        _print_diff(migration.changes)
    if runs and not runs.passed:
        output.print_findings(migration.remaining, args.output_format, sys.stderr)
        show([[("The fixed code did not pass, so nothing was written.", "bold red")]], sys.stderr)
        return 1, 0
    waiting = left_waiting(migration)
    if waiting and migration.changes:
        migration.notes.append(_about_waiting(waiting, args.write))
    outcome = write(migration, waiting) if args.write else None
    output.print_findings(migration.remaining, args.output_format, stream)
    if outcome and outcome.not_written:
        if outcome.written:
            show(_consequences(migration), stream)
        show(output.failed_save(outcome), sys.stderr)
        return output.saving_exit_code(outcome), len(outcome.written)
    show([*_consequences(migration), *_summary(migration, args), *_evidence(migration, runs, args)], stream)
    status = max(output.exit_code(migration.remaining), int(bool(migration.changes) and not args.write))
    return status, len(migration.changes) if args.write else 0


def _about_waiting(waiting: Path, is_written: bool) -> str:
    problem = f"A fix of {shown_path(waiting)} that is not in this run may depend on what the fixed files were."
    if is_written:
        return f"{problem} {RECORD} keeps that: commit it. The run that fixes the rest removes it."
    return f"{problem} Include it, or use --write, which keeps a record of them."


def _diff_folder(changes: list[Change]) -> Path:
    """Where the diff applies: here, unless a file lies outside, since git takes no `..` in a name."""
    if all(change.path.is_relative_to(Path.cwd()) for change in changes):
        return Path.cwd()
    return Path(os.path.commonpath([change.path.parent for change in changes]))


def _print_diff(changes: list[Change]) -> None:
    from tf2migrate.report.diff import unified_diff

    folder = _diff_folder(changes)
    # The user's own files come first, and the new ones after them.
    for path, before, after in sorted(changes, key=lambda change: (change.before is None, change.path)):
        lines = list(unified_diff(path.relative_to(folder).as_posix(), before, after))
        if sys.stdout.isatty():
            styles = ["bold", "bold", *(_DIFF_STYLES.get(line[:1], "") for line in lines[2:])]
            texts = [line.rstrip(b"\r\n").decode(errors="backslashreplace") for line in lines]
            show(([piece] for piece in zip(texts, styles, strict=True)), sys.stdout)
        else:
            sys.stdout.buffer.writelines(lines)
    sys.stdout.flush()
    if changes and sys.stdout.isatty():
        show([[]], sys.stdout)


def _consequences(migration: Migration) -> Iterator[Line]:
    for each in migration.fixed:
        if each.changes_results:
            yield [("Results will change: ", "yellow"), (place(each), "bold"), f": {each.code} {each.message}"]
    for note in migration.notes:
        yield [("Note: ", "cyan"), note]
    if migration.packages:
        yield ["The result needs more packages: ", (shlex.join(["pip", "install", *migration.packages]), "bold cyan")]


def _summary(migration: Migration, args: argparse.Namespace) -> Iterator[Line]:
    edited = [change for change in migration.changes if change.before is not None]
    added = [change for change in migration.changes if change.before is None]
    by_hand = [each for each in migration.remaining if not each.note]
    if not migration.files:
        yield [("Found no Python file or notebook to fix.", "yellow")]
    elif not migration.changes:
        yield [(f"Nothing to fix automatically in {counted(len(migration.files), 'file')}.", "bold")]
    else:
        fixed, add = ("Fixed", "added") if args.write else ("Would fix", "add")
        words = f"{fixed} {counted(len(migration.fixed), 'finding')} in {counted(len(edited), 'file')}"
        if added:
            folders = ", ".join(sorted({shown_path(change.path.parent) + "/" for change in added}))
            words += f", and {add} {counted(len(added), 'support file')} in {folders}"
        yield [(words + ".", "bold")]
    if by_hand:
        lines = " (lines count in the fixed files)" if edited and not args.write else ""
        yield [
            (
                f"{counted(len(by_hand), 'finding')} {'needs' if len(by_hand) == 1 else 'need'} a person{lines}.",
                "magenta",
            )
        ]


def _evidence(migration: Migration, runs: Runs | None, args: argparse.Namespace) -> Iterator[Line]:
    """What was and what was not shown to work, and the next step."""
    if not migration.files:
        return
    if runs and runs.programs:
        compared = "" if runs.compared else ", and no result was compared with TF1's"
        yield [
            f"Ran {counted(runs.programs, 'program')} on TensorFlow 2. Code that no run reached is untested{compared}."
        ]
    else:
        yield ["Nothing was run, so the code may still fail" + output.not_checked(migration.unknown_packages)]
    if migration.changes and not args.write:
        if (folder := _diff_folder(migration.changes)) != Path.cwd():
            yield [f"The diff's file names start from {folder}."]
        yield output.next_step("save it", output.command_line(args, "fix", "--write"))
    elif migration.changes and not runs:
        command = output.command_line(args, "fix", "--write", "--verify", "--run", "python SCRIPT")
        yield output.next_step("run it, and fix what only a run shows", command)
