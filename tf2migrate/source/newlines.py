"""Edits are written with "\\n"; files keep whichever line endings they have, line by line."""

import re
from bisect import bisect_left

from tf2migrate.source.text import Edit, SourceError, splice

_ENDING = re.compile(r"\r\n|\r|\n")


def normalized(stored: str) -> str:
    return stored.replace("\r\n", "\n").replace("\r", "\n") if "\r" in stored else stored


def splice_keeping_endings(stored: str, ordered: list[Edit]) -> str:
    """Applies edits whose offsets count in `normalized(stored)`."""
    if "\r" not in stored:
        return splice(stored, ordered)
    pairs = [match.start() - count for count, match in enumerate(re.finditer("\r\n", stored))]
    last_ending = _ENDING.findall(stored)[-1]
    moved = []
    for edit in ordered:
        start, end = (offset + bisect_left(pairs, offset) for offset in (edit.start, edit.end))
        *whole_lines, rest = edit.text.split("\n")
        if whole_lines:
            nearest = _ENDING.search(stored, start)
            default = nearest[0] if nearest else last_ending
            # A long replacement repeats most of the lines that it replaces.
            known = dict(zip(_ENDING.split(stored[start:end]), _ENDING.findall(stored, start, end), strict=False))
            rest = "".join(line + known.get(line, default) for line in whole_lines) + rest
        moved.append(Edit(start, end, rest))
    result = splice(stored, moved)
    if normalized(result) != normalized(splice(normalized(stored), ordered)):
        raise SourceError("the fix would join a CR line ending to an LF one; give the file one kind of line ending")
    return result
