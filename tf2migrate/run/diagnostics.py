"""What a rule yields, and the plain form in which reports get it."""

from __future__ import annotations

import ast
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tf2migrate.source.text import Location

if TYPE_CHECKING:
    from tf2migrate.edit.editor import Editor


class Fix(NamedTuple):
    """`apply` runs only under `fix`. Its edits are made together or not at all; it may raise CannotFix."""

    title: str
    apply: Callable[[Editor], object]
    changes_results: bool = False


class Finding(NamedTuple):
    """`at` is a node or a span of offsets. A note is shown, but asks for nothing and leaves the exit code 0."""

    at: ast.AST | tuple[int, int]
    message: str
    fix: Fix | None = None
    why_no_fix: str | None = None
    note: bool = False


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

    @property
    def needs_person(self) -> bool:
        return self.fix is None and not self.note

    @property
    def order(self) -> tuple[Path, int, int, int, str]:
        start = self.start or Location(0, 0)
        return self.path, start.cell or 0, start.line, start.column, self.code
