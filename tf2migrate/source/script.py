"""A Python file, in the encoding and with the line endings that it was saved in."""

import ast
import codecs
import tokenize
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tf2migrate.source.newlines import normalized, splice_keeping_endings
from tf2migrate.source.python2 import conversion
from tf2migrate.source.syntax import parse_python
from tf2migrate.source.text import Edit, Location, Source, SourceError, in_order


class Script(Source):
    def __init__(self, path: Path, data: bytes) -> None:
        self._data = data
        self._stored, self._encoding = _decode(data)
        self._unclaimed_tree: ast.Module | None = None
        super().__init__(path, normalized(self._stored))

    def parse(self) -> ast.Module:
        tree, self._unclaimed_tree = self._unclaimed_tree, None
        return tree or parse_python(self.text)

    def syntax_error(self) -> SourceError | None:
        try:
            self._unclaimed_tree = self.parse()  # `parse` is asked next, and needn't do the work again
        except SourceError as error:
            return error
        return None

    def with_python3_syntax(self) -> "Script":
        return self.edited(conversion(self.text))

    def locate(self, offset: int) -> Location:
        return self.lines.locate(offset)

    def line_at(self, offset: int) -> str:
        return self.lines.line(self.locate(offset).line)

    def edited(self, edits: Iterable[Edit]) -> "Script":
        ordered = in_order(edits)
        if not ordered:
            return self
        self.validate(ordered)
        stored = splice_keeping_endings(self._stored, ordered)
        data = stored.encode(self._encoding)
        with suppress(SourceError):
            result = Script(self.path, data)
            if result._stored == stored:
                return result
        raise SourceError("the fix would move the file's coding line, which Python reads only on line 1 or 2")

    def validate(self, edits: Iterable[Edit]) -> None:
        if not self._saves_as_read:
            raise SourceError(f"saving it as {self._encoding} would change bytes outside the fix; save it as UTF-8")
        try:
            "".join(edit.text for edit in edits).encode(self._encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise SourceError(f"the fix needs {character!a}, which {self._encoding} can't store") from None

    @cached_property
    def _saves_as_read(self) -> bool:
        """A few codecs, such as cp932, have two byte sequences for one character."""
        return self._stored.encode(self._encoding, "replace") == self._data

    def to_bytes(self) -> bytes:
        return self._data


def _decode(data: bytes) -> tuple[str, str]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        raise SourceError("is saved as UTF-16 or UTF-32, which Python can't run; save it as UTF-8")
    encoding = "utf-8"
    try:
        try:
            encoding, _ = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)
        except SyntaxError as error:
            # Undecodable bytes on the first two lines end up here too, and deserve the better message below.
            if "invalid or missing" in error.msg:
                data.decode(encoding)
            raise
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise SourceError(
            f"is not valid {encoding} (byte 0x{error.object[error.start]:02x}); "
            "save it as UTF-8, or name its encoding on line 1, as in `# coding: gbk`",
            Location(line, 1),
        ) from None
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise SourceError(f"has a coding line that Python can't use: {error}", Location(1, 1)) from None
