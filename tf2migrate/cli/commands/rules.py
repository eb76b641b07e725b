"""`tf2migrate rules`."""

from __future__ import annotations

import argparse

from tf2migrate.config import Settings
from tf2migrate.run.registry import all_rules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "For a rule's page: tf2migrate explain RULE"


def run(args: argparse.Namespace, settings: Settings) -> int:
    width = max(len(rule.name) for rule in all_rules())
    for rule in all_rules():
        print(f"{rule.code}  {rule.name:{width}}  {rule.summary}")
    return 0
