"""`tf2migrate explain RULE`."""

from __future__ import annotations

import argparse
import re
import sys

from tf2migrate.config import Settings
from tf2migrate.run.registry import find_rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", metavar="RULE", help="a code or a name, as `tf2migrate rules` lists them")


def run(args: argparse.Namespace, settings: Settings) -> int:
    page = find_rule(args.rule).page.read_text(encoding="utf-8")
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        # Rendering drops the word after a fence's language, which says what the example is.
        captioned = re.sub(r"^```(\w+) (\w+).*$", lambda fence: f"*{fence[2]}:*\n```{fence[1]}", page, flags=re.M)
        Console().print(Markdown(captioned))
    else:
        print(page, end="")
    return 0
