"""The command line."""

from tf2migrate.cli.arguments import main

__all__ = ["main"]
