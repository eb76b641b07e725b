"""What `fix --verify` came to."""

from typing import NamedTuple

from tf2migrate.run.migration import Migration


class Runs(NamedTuple):
    migration: Migration  # with the fixes that got a program further
    passed: bool
    programs: int
    compared: bool
