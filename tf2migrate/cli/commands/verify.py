"""`tf2migrate verify`."""

import argparse
import sys
from pathlib import Path

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.report.output import add_report_argument
from tf2migrate.report.terminal import counted, progress, show
from tf2migrate.run import migration
from tf2migrate.verify import options, report
from tf2migrate.verify.equivalence import Equivalence
from tf2migrate.verify.execution import execute
from tf2migrate.verify.interpreter import NotRun, find_tf2
from tf2migrate.verify.program import Program, file_program, module_program
from tf2migrate.verify.result import Result
from tf2migrate.verify.tree import Tree
from tf2migrate.verify.workspace import workspace

_FINDINGS_SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] (SCRIPT | -m MODULE) [ARG ...]"
    options.add_arguments(parser)
    parser.add_argument("--output-format", choices=("full", "json"), default="full", help="(default: full)")
    add_report_argument(parser, "the verdict, the loss curves and the first difference")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run MODULE, as python -m does")
    parser.add_argument(
        "script", nargs=argparse.REMAINDER, metavar="SCRIPT", help="a script or notebook, and its arguments"
    )


def paths(args: argparse.Namespace) -> list[Path]:
    """What locates the project."""
    words = _words(args)
    return [Path() if args.module is not None else Path(words[0])]


def run(args: argparse.Namespace, settings: Settings) -> int:
    name, *arguments = _words(args)
    if args.module is not None:
        program = module_program(name, arguments, settings.root, Path.cwd())
    else:
        program = file_program(Path(name), arguments, settings.root, Path.cwd())
    try:
        result = _verify(program, args, settings)
    except NotRun as error:
        result = Result("not run", str(program), reason=str(error))
    if args.output_format == "json":
        print(report.as_json(result))
    else:
        show(report.as_lines(result), sys.stdout)
    if args.report:
        from tf2migrate.report.html.page import save
        from tf2migrate.verify.page import verdict_page

        save(verdict_page(result), args.report)
    return result.exit_code


def _words(args: argparse.Namespace) -> list[str]:
    words: list[str] = args.script if args.module is None else args.module + args.script
    words = words[1:] if words[:1] == ["--"] else words
    if not words:
        raise UsageError("name the program to run: a SCRIPT, a notebook, or -m MODULE")
    return words


def _verify(program: Program, args: argparse.Namespace, settings: Settings) -> Result:
    compares = options.compares(args)
    python = find_tf2(args.python or settings.python)
    planned = None
    if not args.original:
        script = [settings.root / program.target] if program.kind != "module" else []
        with progress("Fixing") as advance:
            planned = migration.plan([settings.root, *script], settings, advance)
    tree = Tree(settings.root, planned)
    with workspace(args, settings) as space:
        if compares:
            result = Equivalence(tree, space, python, args, settings).verify(program)
        else:
            space.load(tree)
            result = execute(program, tree, space, python, echo=args.output_format == "full")
    if result.verdict == "failed" and python.tensorflow.startswith("2.15.") != (settings.target_version == "2.15"):
        result.notes.append(f"The fixes are for TensorFlow {settings.target_version}: see --target-version.")
    if result.verdict == "passed":
        result.notes.append("No result was compared with the original's. --tf1 does that.")
    if planned and planned.changes:
        fixes = counted(len(planned.fixed), "finding")
        result.notes.append(f"This was a scratch copy with {fixes} fixed. `tf2migrate fix --write` saves the fixes.")
    if planned and result.verdict in ("failed", "differs") and not result.intended_by:
        result.notes += _open_findings(planned, result)
    return result


def _open_findings(planned: migration.Migration, result: Result) -> list[str]:
    """What the fix left in the files concerned is the likeliest cause."""
    spots = result.failure.spots if result.failure else [difference.spot for difference in result.differences]
    paths = {spot.path for spot in spots if spot}
    found = [diagnostic for diagnostic in planned.remaining if diagnostic.path in paths]
    found.sort(key=lambda diagnostic: diagnostic.note)
    return [f"Not fixed in {each.path.name}: {each.code} {each.message}" for each in found[:_FINDINGS_SHOWN]]
