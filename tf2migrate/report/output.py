"""What `check` and `fix` share: the choice of format, the command to suggest next, and the exit code."""

import argparse
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from tf2migrate.report import readable
from tf2migrate.report.terminal import Line, counted, show, shown_path
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.registry import INTERNAL_ERROR

if TYPE_CHECKING:
    from tf2migrate.run.save import Outcome

FOR_PEOPLE = ("full", "concise")
_FOR_PROGRAMS = ("json", "github", "sarif")
_MOST_PATHS_REPEATED = 5
_MOST_PACKAGES_NAMED = 6


def add_format_argument(parser: argparse.ArgumentParser) -> None:
    choices = (*FOR_PEOPLE, *_FOR_PROGRAMS)
    parser.add_argument(
        "--output-format", choices=choices, default="full", help="how findings are printed (default: full)"
    )


def add_report_argument(parser: argparse.ArgumentParser, content: str) -> None:
    parser.add_argument("--report", type=_report_file, metavar="FILE.html", help=f"also write a page with {content}")


def _report_file(text: str) -> Path:
    """Checked before the work, and by its suffix, so that `--report train.py` can't overwrite a program."""
    path = Path(text)
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} should be a file whose name ends in .html")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {str(path.parent)!r}")
    return path


def print_findings(diagnostics: Sequence[Diagnostic], output_format: str, stream: TextIO) -> None:
    if output_format in FOR_PEOPLE:
        show((readable.full if output_format == "full" else readable.concise)(diagnostics), stream)
        return
    from tf2migrate.report import machine

    render = {"json": machine.as_json, "github": machine.as_github, "sarif": machine.as_sarif}[output_format]
    sys.stdout.buffer.write(render(diagnostics).encode())


def command_line(args: argparse.Namespace, *words: str) -> str:
    """A command with this run's paths and options."""
    command = ["tf2migrate", *words]
    for option in ("select", "ignore", "exclude"):
        if values := getattr(args, option):
            command += [f"--{option}", ",".join(values)]
    for option, value in {"--from": args.from_version, "--target-version": args.target_version}.items():
        if value:
            command += [option, value]
    command += [word for pattern, era in args.era or () for word in ("--era", f"{pattern}={era}")]
    if args.native:
        command.append("--native")
    if len(args.paths) > _MOST_PATHS_REPEATED:
        return shlex.join(command) + " PATH..."
    paths = [str(path) for path in args.paths] if args.paths != [Path()] else []
    return shlex.join(command + [f"./{path}" if path.startswith("-") else path for path in paths])


def next_step(purpose: str, command: str) -> Line:
    return [f"Next, {purpose}: ", (command, "bold cyan")]


def not_checked(packages: Sequence[str]) -> str:
    """The end of a sentence about what a reading of the source can't show."""
    if not packages:
        return "."
    others = len(packages) - _MOST_PACKAGES_NAMED
    names = ", ".join(packages[:_MOST_PACKAGES_NAMED]) + (f" and {others:,} more" if others > 0 else "")
    return f", and the use of {names} was not checked."


def exit_code(diagnostics: Sequence[Diagnostic]) -> int:
    if any(diagnostic.code == INTERNAL_ERROR.code for diagnostic in diagnostics):
        return 2
    return int(any(not diagnostic.note for diagnostic in diagnostics))


def failed_save(outcome: "Outcome") -> Iterator[Line]:
    total = len(outcome.written) + len(outcome.not_written)
    cause = "interrupted" if outcome.interrupted else "error"
    yield [(f"{cause}: ", "bold red"), f"wrote {len(outcome.written):,} of {counted(total, 'file')}."]
    for path in outcome.written:
        yield ["  written: ", shown_path(path)]
    for path, reason in sorted(outcome.not_written.items(), key=lambda item: bool(item[1])):
        yield ["  not written: ", (shown_path(path), "bold" if reason else ""), f" ({reason})" if reason else ""]
    yield ["No file is half-written. Run the same command again, once the cause is gone, to finish the job."]


def saving_exit_code(outcome: "Outcome") -> int:
    return 130 if outcome.interrupted else 2
