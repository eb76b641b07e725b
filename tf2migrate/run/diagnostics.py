"""A finding, in the plain form in which reports get it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from tf2migrate.source.text import Location


class Diagnostic(NamedTuple):
    path: Path
    code: str
    name: str
    message: str
    start: Location | None = None  # None: the file as a whole
    end: Location | None = None
    line: str = ""  # the user's line that `start` is on
    fix: str | None = None
    why_no_fix: str | None = None
    changes_results: bool = False
    note: bool = False
    offset: int = 0  # of `start` in Source.text
    is_doubt: bool = False

    @property
    def needs_person(self) -> bool:
        return self.fix is None and not self.note

    @property
    def order(self) -> tuple[Path, int, int, int, str]:
        start = self.start or Location(0, 0)
        return self.path, start.cell or 0, start.line, start.column, self.code
