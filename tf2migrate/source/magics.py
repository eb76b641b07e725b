"""Finds the parts of a notebook cell that are IPython's syntax rather than Python's.

IPython's own transformer turns magics into calls on strings, which loses their positions and the code under `%time`.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from tf2migrate.source.syntax import parse_python
from tf2migrate.source.text import SourceError


class Kind(Enum):
    OPAQUE = auto()  # `!ls`: stands in the Python text as a name of the same length
    PREFIX = auto()  # `%time ` before code on the same line: left out of the Python text
    FRAME = auto()  # a `%%time` line, or the indent of a cell that is indented as a whole: left out too


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    kind: Kind


_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*(%%(\S*).*\n)")
_PYTHON_CELL_MAGICS = ("capture", "debug", "prun", "time", "timeit")
_TARGETS = r"[\w.,()\[\]'\"* \t]+="
_MAGIC = re.compile(
    rf"""[ \t]*(?:
        (?:{_TARGETS}[ \t]*(?=[!%]))?((?:[!%?]|(?<![^\n])[,;/])(?:.*\\\n)*.*)
        |([\w.*\[\]]+(?:\(.*\))?[ \t]*\?\??)[ \t]*(?:\#.*)?$
    )""",
    re.VERBOSE | re.MULTILINE,
)
_TIMER = re.compile(r"%(?:time|timeit|prun)[ \t]+(?:-[nrplsTD][ \t]*\w+[ \t]+|-[qotc][ \t]+)*")
_AUTOMAGIC = re.compile(
    r"(?:[ \t]*(?:#.*)?\n)*[ \t]*"
    r"((?:cat|cd|conda|cp|env|history|less|ll|load|load_ext|ls|man|matplotlib|mkdir|more|mv|pip|pwd|pylab|reset|rm"
    r"|rmdir|run|tensorboard|tensorflow_version|time|timeit|who|whos)[ \t]+[^=(\s].*)\n\s*\Z"
)
_TOKEN = re.compile(
    r"""\#.*|\\\n|[()\[\]{}\n]"""
    r"""|'''(?:[^\\']|\\[\s\S]|'(?!''))*'''|'(?:[^\\'\n]|\\[\s\S])*'"""
    r'''|"""(?:[^\\"]|\\[\s\S]|"(?!""))*"""|"(?:[^\\"\n]|\\[\s\S])*"'''
)
_INDENT = re.compile(r"(?:[ \t]*(?:#.*)?\n)*([ \t]*)")


def find_magics(code: str) -> tuple[list[Span], str]:
    """Returns the spans in order, and the indent that all lines share. `code` ends with a newline."""
    spans: list[Span] = []
    position = 0
    while header := _CELL_MAGIC.match(code, position):
        if header[2] not in _PYTHON_CELL_MAGICS:
            lines = re.compile(r".*\S.*").finditer(code, position)
            return [*spans, *(Span(*line.span(), Kind.OPAQUE) for line in lines)], ""
        spans.append(Span(position, header.end(), Kind.FRAME))
        position = header.end()
    if automagic := _AUTOMAGIC.match(code, position):
        return [*spans, Span(position, automagic.end(1), Kind.OPAQUE)], ""

    leading = _INDENT.match(code, position)
    indent = leading[1] if leading else ""
    magics = _line_magics(code, position)
    if indent:
        for line in re.compile("^" + indent, re.MULTILINE).finditer(code, position):
            if not any(magic.start <= line.start() < magic.end for magic in magics):
                spans.append(Span(*line.span(), Kind.FRAME))
    return sorted(spans + magics, key=lambda span: span.start), indent


def mask(magic: str) -> str:
    """A Python expression that means nothing, with the same length and lines."""
    first, *others = magic.split("\n")
    if not others or not first.endswith("\\"):
        return "_" * len(magic)
    *middle, last = (line.removesuffix("\\") for line in others)
    tails = [".".ljust(len(line), "_") if len(line) > 1 else " " * len(line) for line in middle]
    tails.append(".".ljust(len(others[-1]), "_") if len(last) > 1 else " " * len(others[-1]))
    return "\\\n".join(["_" * (len(first) - 1), *tails])


def is_python(code: str) -> bool:
    try:
        parse_python(code)
    except SourceError:
        return False
    return True


def _line_magics(code: str, position: int) -> list[Span]:
    """A magic can only start a logical line, so `%` inside brackets or a string is Python's."""
    spans = []
    while position < len(code):
        magic = _MAGIC.match(code, position)
        if magic is None:
            position = _end_of_logical_line(code, position)
            continue
        start, end = magic.span(1) if magic[1] else magic.span(2)
        timer = _TIMER.match(code, start)
        if timer and timer.end() < end and is_python(code[timer.end() : end] + "\n"):
            spans.append(Span(start, timer.end(), Kind.PREFIX))
        else:
            spans.append(Span(start, end, Kind.OPAQUE))
        position = magic.end() + 1
    return spans


def _end_of_logical_line(code: str, position: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(code, position):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0][0] in "([{") - (token[0][0] in ")]}")
    return len(code)
