"""The command line. Exit 0: clean. 1: findings, a pending diff or a failed run. 2: the tool could not do its job."""

from __future__ import annotations

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from tf2migrate import __version__
from tf2migrate.config import SOURCE_VERSIONS, TARGET_VERSIONS, Settings, load_settings
from tf2migrate.errors import DEBUG_VARIABLE, UsageError

_COMMANDS = {
    "check": "report what breaks or changes on TensorFlow 2",
    "fix": "print the fixes as a diff, or save them with --write",
    "verify": "run a program on TensorFlow 2, fixed, in a scratch copy",
    "cache": "list or remove the TensorFlow 1.15 environments that --tf1 has built",
    "convert": "turn a frozen graph, checkpoint or old Keras file into a Keras 3 model",
    "rules": "list the rules",
    "explain": "show a rule's page",
}
_TAKE_PATHS = ("check", "fix")
_TAKE_SETTINGS = (*_TAKE_PATHS, "verify")
_SHARED_OPTIONS = ("select", "ignore", "exclude", "from_version", "era", "target_version", "native")
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Syntax trees are many small objects with no cycles, which the collector would scan again and again.
    gc.set_threshold(1_000_000, 10, 10)
    atexit.register(gc.freeze)  # freeing them at exit took a tenth of a run
    try:
        args = _parser(argv[0] if argv else None).parse_args(argv)
        status: int = import_module(f"tf2migrate.cli.commands.{args.command}").run(args, _settings(args))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (UsageError, OSError) as error:
        print(f"tf2migrate: error: {error}", file=sys.stderr)
        return 2
    except Exception as error:
        if os.environ.get(DEBUG_VARIABLE):
            raise
        advice = f"This is a bug in tf2migrate; please report it with the output of a run under {DEBUG_VARIABLE}=1."
        print(f"tf2migrate: internal error: {type(error).__name__}: {error}\n{advice}", file=sys.stderr)
        return 2


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen command is loaded, because a hook pays for every import."""
    parser = argparse.ArgumentParser(
        prog="tf2migrate",
        description="Move TensorFlow 1 code to current TensorFlow 2, and show that it still works.",
        epilog="Start with: tf2migrate check",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"tf2migrate {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name != chosen:
            continue
        if name in _TAKE_PATHS:
            help_text = "files and folders (default: this folder)"
            command.add_argument("paths", nargs="*", type=Path, default=[Path()], metavar="PATH", help=help_text)
        if name in _TAKE_SETTINGS:
            _add_shared_options(command)
        import_module(f"tf2migrate.cli.commands.{name}").add_arguments(command)
    return parser


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to migrate").add_argument
    add("--select", action="extend", type=_words, metavar="RULES", help="only these codes, code prefixes or names")
    add("--ignore", action="extend", type=_words, metavar="RULES", help="all but these")
    add("--exclude", action="extend", type=_words, metavar="PATTERNS", help="skip these paths (.gitignore syntax)")
    add("--from", dest="from_version", choices=SOURCE_VERSIONS, help="what code is written for, where it doesn't show")
    add("--era", action="append", type=_era, metavar="PATH=tf1|tf2", help="what these files are, whatever they show")
    add("--target-version", choices=TARGET_VERSIONS, help="the TensorFlow to migrate to (default: 2.22)")
    add("--native", action="store_true", default=None, help="also turn Session programs into native TF2")


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _era(text: str) -> tuple[str, str]:
    pattern, _, era = text.rpartition("=")
    if not pattern or era not in SOURCE_VERSIONS:
        raise argparse.ArgumentTypeError(f"{text!r} should be a path from the project's root, then =tf1 or =tf2")
    return pattern, era


def _settings(args: argparse.Namespace) -> Settings:
    if args.command not in _TAKE_SETTINGS:
        return Settings(Path.cwd())
    given = {name: getattr(args, name) for name in _SHARED_OPTIONS if getattr(args, name) is not None}
    overrides = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    paths = args.paths if args.command in _TAKE_PATHS else import_module("tf2migrate.cli.commands.verify").paths(args)
    return load_settings(paths, overrides)
