"""The options that `verify` and `fix --verify` share."""

import argparse
import math
from typing import NamedTuple

from tf2migrate.errors import UsageError

DEFAULT_TIMEOUT = 600.0
DEFAULT_STEPS = 10


class Tolerance(NamedTuple):
    relative: float = 1e-4
    absolute: float = 1e-6
    # Lower, because a whole update may be as small as 1e-5.
    absolute_for_weights: float = 1e-8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("running the program").add_argument
    add("--python", metavar="PY", help="an interpreter with TensorFlow 2 (default: this one)")
    add("--timeout", type=_positive, metavar="S", help=f"seconds for each run (default: {DEFAULT_TIMEOUT:g})")
    add("--link", action="append", metavar="FOLDER", help="link this data, don't copy it; the program can write to it")
    group = parser.add_argument_group("comparing it with the original")
    add = group.add_mutually_exclusive_group().add_argument
    add("--tf1", action="store_true", help="run the original on TensorFlow 1.15, which is built once and cached")
    add("--tf1-python", metavar="PY", help="run it with this interpreter, which has TensorFlow 1.15")
    add = group.add_argument
    add("--tf1-with", action="append", metavar="PACKAGE", help="add to what --tf1 installs, or pin it: gym==0.10.5")
    add("--compare", action="store_true", help="without either, run the original on compat.v1 (weaker evidence)")
    add("--original", metavar="DIR_OR_GIT_REV", help="the code before migration, if this tree is migrated already")
    add("--steps", type=_count, metavar="N", help=f"weight updates to compare (default: {DEFAULT_STEPS})")
    add("--strict", action="store_true", default=None, help="excuse nothing, and require that training is reached")
    add("--rtol", type=_not_negative, metavar="X", help="relative tolerance (default: 1e-4)")
    add("--atol", type=_not_negative, metavar="X", help="absolute tolerance (default: 1e-6; for weights 1e-8)")


def compares(args: argparse.Namespace) -> bool:
    wanted = bool(args.tf1 or args.tf1_python or args.compare)
    if args.tf1_with and not args.tf1:
        raise UsageError("--tf1-with needs --tf1")
    for name in ("original", "steps", "strict", "rtol", "atol"):
        if not wanted and getattr(args, name) is not None:
            raise UsageError(f"--{name} is for a comparison: add --tf1, --tf1-python PY or --compare")
    return wanted


def tolerance(args: argparse.Namespace) -> Tolerance:
    result = Tolerance() if args.rtol is None else Tolerance(args.rtol)
    return result if args.atol is None else result._replace(absolute=args.atol, absolute_for_weights=args.atol)


def _not_negative(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of zero or more")
    return number


def _positive(text: str) -> float:
    if _not_negative(text) == 0:
        raise argparse.ArgumentTypeError("must be more than zero")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of one or more")
    return int(text)
