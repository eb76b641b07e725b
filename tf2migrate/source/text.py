"""A user's file as the rest of the tool sees it: Python text, offsets into it, and edits to it."""

import ast
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class Edit:
    """Replaces `Source.text[start:end]` with `text`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Location:
    """Counted from 1, columns in characters. In a notebook, cells of every kind count and lines restart in each."""

    line: int
    column: int
    cell: int | None = None


@dataclass(frozen=True)
class Magic:
    """A magic, a shell line, or one line of a cell that isn't Python. `Source.text` holds a mask in its place."""

    start: int
    words: str
    cell: int
    cell_magic: str  # such as "bash" in a `%%bash` cell; empty in a Python cell

    @property
    def end(self) -> int:
        return self.start + len(self.words)


class SourceError(Exception):
    """A file can't be read, parsed or edited. The message names the cause, not the file."""

    def __init__(self, message: str, location: Location | None = None, line: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.location = location
        self.line = line  # the user's line at `location`, where showing it helps


class Lines:
    """Finds lines in a text whose newlines are all "\\n". Form feeds and U+2028 don't end a line of Python."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def locate(self, offset: int, cell: int | None = None) -> Location:
        line = bisect_right(self.starts, offset)
        return Location(line, offset - self.starts[line - 1] + 1, cell)

    def line(self, number: int) -> str:
        end = self.starts[number] - 1 if number < len(self.starts) else len(self.text)
        return self.text[self.starts[number - 1] : end]


class Source(ABC):
    """An immutable script or notebook. `text` is what `ast` parses; its newlines are always "\\n"."""

    is_notebook = False

    def __init__(self, path: Path, text: str, problems: Iterable[SourceError] = ()) -> None:
        self.path = path
        self.text = text
        self.problems = tuple(problems)
        self._is_ascii = text.isascii()

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    def offset(self, lineno: int, utf8_col: int) -> int:
        """Converts one of `ast`'s positions to an offset into `text`."""
        start = self.lines.starts[lineno - 1]
        if self._is_ascii:
            return start + utf8_col
        head = self.text[start : start + utf8_col]
        return start + (utf8_col if head.isascii() else len(head.encode()[:utf8_col].decode()))

    @abstractmethod
    def parse(self) -> ast.Module:
        """Parses `text`, or raises a SourceError that names the cause."""

    @abstractmethod
    def locate(self, offset: int) -> Location:
        """Where the user sees an offset."""

    @abstractmethod
    def line_at(self, offset: int) -> str:
        """The line that holds an offset, as the user wrote it, without its ending."""

    @abstractmethod
    def edited(self, edits: Iterable[Edit]) -> "Source":
        """Applies edits that don't overlap, or raises SourceError if the file can't store one of them."""

    @abstractmethod
    def validate(self, edits: Iterable[Edit]) -> None:
        """A quick test of one fix, so that it can be declined alone: raises SourceError if it would fail `edited`."""

    @abstractmethod
    def to_bytes(self) -> bytes:
        """The file's content. Whatever no edit touched has the bytes that it was read with."""

    def code(self, cell: int | None) -> str:
        """What the user wrote in this cell, or in the whole of a script."""
        return self.text

    def syntax_error(self) -> SourceError | None:
        """The first reason why some of the code can't be parsed."""
        return next(iter(self.problems), None)

    def with_python3_syntax(self) -> "Source":
        """This very source, if it has no Python 2 syntax that can be converted."""
        return self

    def magics(self) -> list[Magic]:
        return []

    def with_dependencies(self, files: dict[str, str], packages: list[str]) -> "Source":
        """Gives a notebook the support files (by relative path) and packages that it needs to run alone."""
        return self


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    """Sorts edits by position. Insertions at one offset keep their order, ahead of a replacement that starts there."""
    ordered = sorted(edits, key=lambda edit: (edit.start, edit.end))
    position = 0
    for edit in ordered:
        if not position <= edit.start <= edit.end:
            raise ValueError(f"edits overlap at offset {edit.start}")
        position = edit.end
    return ordered


def splice(text: str, ordered: Iterable[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for edit in ordered:
        pieces += (text[position : edit.start], edit.text)
        position = edit.end
    return "".join(pieces) + text[position:]
