"""`# noqa: TFM102` comments: which findings they silence, and adding them.

A bare `# noqa` silences nothing. Old code is full of them, written for flake8, often on an import that has to move.
"""

import io
import re
import tokenize
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

from tf2migrate.source.text import Edit, Lines, Source

_NOQA = re.compile(r"#\s*noqa\s*:\s*([A-Z]+\d*\b(?:\s*,\s*[A-Z]+\d*\b|\s+[A-Z]+\d+\b)*)", re.IGNORECASE)
_OUR_CODE = re.compile(r"\bTFM\d*\b", re.IGNORECASE)


class _Layout:
    """Where a text's comments are and could be."""

    def __init__(self, text: str) -> None:
        lines = Lines(text)
        self.line_ends: list[int] = []  # Leaves out those in a string or after a backslash.
        self.ends_statement: list[bool] = []
        self.comments: list[str] = []
        comment = ""
        for token in tokenize.generate_tokens(io.StringIO(text.removesuffix("\n") + "\n").readline):
            if token.type == tokenize.COMMENT:
                comment = token.string
            elif token.type in (tokenize.NL, tokenize.NEWLINE) and token.string:
                number = token.start[0]
                self.line_ends.append(lines.starts[number - 1] + len(lines.line(number)))
                self.ends_statement.append(token.type == tokenize.NEWLINE)
                self.comments.append(comment)
                comment = ""

    def first_line(self, offset: int) -> int:
        return min(bisect_left(self.line_ends, offset), len(self.line_ends) - 1)


@lru_cache(maxsize=8)
def _layout(text: str) -> _Layout:
    return _Layout(text)


@lru_cache(maxsize=8)
def _mentions_a_code(text: str) -> bool:
    return any(_OUR_CODE.search(match[1]) for match in _NOQA.finditer(text))


def silenced(source: Source, start: int, end: int, code: str) -> bool:
    """Whether a comment names the code on one of the finding's lines. Of a block, only the header counts."""
    if _is_magic(source, start) and names_code(source.line_at(start), code):
        return True
    if not _mentions_a_code(source.text):
        return False
    layout = _layout(source.text)
    for index in range(layout.first_line(start), len(layout.line_ends)):
        if names_code(layout.comments[index], code):
            return True
        if layout.ends_statement[index] or layout.line_ends[index] >= end:
            break
    return False


def with_noqa(source: Source, findings: Iterable[tuple[int, str]]) -> Source:
    """Silences each (offset, code), extending a line's `# noqa:` list if it has one."""
    layout = _layout(source.text)
    codes_by_line: dict[int, set[str]] = {}
    for offset, code in findings:
        codes_by_line.setdefault(layout.first_line(offset), set()).add(code)
    edits = []
    for index, codes in codes_by_line.items():
        end = layout.line_ends[index]
        listed = ", ".join(sorted(codes))
        comment = layout.comments[index]
        if existing := _NOQA.search(comment):
            at = end - len(comment) + existing.end()
            edits.append(Edit(at, at, f", {listed}"))
        elif _is_magic(source, end - 1):
            edits.append(Edit(end - 1, end, f"{source.line_at(end)[-1]}  # noqa: {listed}"))
        else:
            edits.append(Edit(end, end, f"  # noqa: {listed}"))
    return source.edited(edits)


def _is_magic(source: Source, offset: int) -> bool:
    """A magic's comment is masked with it, so it is read from the user's own line."""
    return any(magic.start <= offset < magic.end for magic in source.magics())


def names_code(comment: str, code: str) -> bool:
    return any(
        code.startswith(named.upper()) for listed in _NOQA.findall(comment) for named in _OUR_CODE.findall(listed)
    )
