"""What `fix --verify` came to."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tf2migrate.run.migration import Migration

if TYPE_CHECKING:
    from tf2migrate.verify.result import Result


class Runs(NamedTuple):
    migration: Migration  # with the fixes that got a program further
    passed: bool
    programs: int
    compared: bool
    results: list[Result]  # as they were printed
