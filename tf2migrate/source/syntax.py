"""Parses Python, and names the cause when it can't."""

import ast
import re
import symtable
import sys
import warnings
from contextlib import suppress

from tf2migrate.source.text import Lines, Location, SourceError

MAX_CODE_CHARACTERS = 10_000_000
_TOO_SHORT_TO_OVERFLOW = 20_000

_CONFLICT = re.compile(r"^<{7}(?: .*)?$", re.MULTILINE)
_PYTHON_2 = re.compile(
    r"""(?:^|[:;])\s*(?:print|exec)\s+[\w"'{]"""
    r"""|(?:^|[:;])\s*print["']"""
    r"|^\s*except\s+(?:[\w.]+|\(.*\))\s*,\s*\w+\s*:"
    r"|^\s*raise\s+[\w.]+\s*,"
    r"""|<>|\b\d+L\b|\bur["']|\blambda\s*\("""
)
_RESERVED_SINCE_3_7 = re.compile(r"\b(async|await)\s*[=,):]|\.(async|await)\b")


def parse_python(text: str, cell: int | None = None) -> ast.Module:
    if len(text) > MAX_CODE_CHARACTERS:
        raise SourceError(f"is too large: {len(text):,} characters of code, and the limit is {MAX_CODE_CHARACTERS:,}")
    if "\0" in text:
        raise SourceError(
            "holds a NUL character, so it is not Python source", Lines(text).locate(text.find("\0"), cell)
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if sys.version_info < (3, 11) and len(text) > _TOO_SHORT_TO_OVERFLOW:
                # Python 3.10's ast.parse crashes on extreme nesting, where its symbol table raises RecursionError.
                with suppress(SyntaxError):
                    symtable.symtable(text, "<source>", "exec")
            return ast.parse(text)
    except SyntaxError as error:
        raise _explained(error, text, cell) from None
    except UnicodeEncodeError as error:
        raise SourceError("holds half of a surrogate pair", Lines(text).locate(error.start, cell)) from None
    except (RecursionError, MemoryError):
        message = "is nested too deeply for Python's parser; split the longest expression or elif chain"
        raise SourceError(message, Location(1, 1, cell)) from None


def is_valid(text: str) -> bool:
    """A quick test that builds no tree. `parse_python` has the last word on what fails it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            symtable.symtable(text, "<source>", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def merge_conflict(text: str, cell: int | None = None) -> SourceError | None:
    marker = _CONFLICT.search(text)
    if marker is None:
        return None
    return SourceError("has an unresolved merge conflict", Lines(text).locate(marker.start(), cell))


def _explained(error: SyntaxError, text: str, cell: int | None) -> SourceError:
    if conflict := merge_conflict(text, cell):
        return conflict
    lines = Lines(text)
    location = Location(min(error.lineno or 1, len(lines.starts)), max(error.offset or 1, 1), cell)
    line = lines.line(location.line)[:1000]
    if isinstance(error, TabError):
        message = "mixes tabs and spaces in its indentation, which only Python 2 allows"
    elif error.msg.startswith("too many"):
        message = f"is nested too deeply for Python's parser: {error.msg}"
    elif reserved := _RESERVED_SINCE_3_7.search(line):
        message = f"uses `{reserved[1] or reserved[2]}` as a name, which Python has not allowed since 3.7; rename it"
    elif _PYTHON_2.search(line) or "leading zeros" in error.msg:
        message = f"looks like Python 2 ({error.msg})"
    else:
        message = f"is not valid Python {sys.version_info.major}.{sys.version_info.minor}: {error.msg}"
    return SourceError(message, location, lines.line(location.line))
