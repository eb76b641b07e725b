"""`fix --verify`. Every `fix` loads this, so the work itself is imported only when it is wanted."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from tf2migrate.errors import UsageError
from tf2migrate.verify import options
from tf2migrate.verify.runs import Runs

if TYPE_CHECKING:
    from tf2migrate.config import Settings
    from tf2migrate.run.migration import Migration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--verify", action="store_true", help="run the fixed code in a scratch copy, and write nothing if it fails")
    add("--run", action="append", metavar="COMMAND", help="what --verify runs (default: each changed file)")
    options.add_arguments(parser)


def wanted(args: argparse.Namespace) -> bool:
    if not args.verify and (options.compares(args) or args.run or args.python or args.timeout or args.link):
        raise UsageError("options that run the program need --verify")
    return bool(args.verify)


def run(migration: Migration, args: argparse.Namespace, settings: Settings) -> Runs:
    """Reports on standard error, so that standard output stays a diff."""
    from tf2migrate.verify.gate_runs import run_and_mend

    return run_and_mend(migration, args, settings)
