"""A unified diff of bytes, which `git apply` and `patch -p1` accept whatever the encoding or line endings."""

import io
import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

_CONTEXT = 3
_MAX_PAIRS_COMPARED = 4_000_000

# Lines old[a:b] become new[c:d].
_Replacement = tuple[int, int, int, int]


def unified_diff(name: str, before: bytes | None, after: bytes) -> Iterator[bytes]:
    """There is no `diff --git` line, because with one git takes names from the repository's top, not from `.`."""
    old, new = io.BytesIO(before or b"").readlines(), io.BytesIO(after).readlines()
    yield b"--- %s\n" % (b"/dev/null" if before is None else _quoted("a/" + name))
    yield b"+++ %s\n" % _quoted("b/" + name)
    for hunk in _hunks(_replacements(old, new)):
        lead, trail = min(_CONTEXT, hunk[0][0]), min(_CONTEXT, len(old) - hunk[-1][1])
        position = hunk[0][0] - lead
        yield b"@@ -%s +%s @@\n" % (
            _range(position, hunk[-1][1] + trail),
            _range(hunk[0][2] - lead, hunk[-1][3] + trail),
        )
        for a, b, c, d in hunk:
            yield from _marked(b" ", old[position:a])
            yield from _marked(b"-", old[a:b])
            yield from _marked(b"+", new[c:d])
            position = b
        yield from _marked(b" ", old[position : position + trail])


def _quoted(name: str) -> bytes:
    raw = os.fsencode(name)
    escaped = re.sub(rb'["\\\x00-\x1f\x7f]', lambda match: b"\\%03o" % match[0][0], raw)
    if escaped != raw:
        return b'"%s"' % escaped
    return raw + b"\t" if b" " in raw else raw


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        if line.endswith(b"\n"):
            yield mark + line
        else:
            yield from (mark + line + b"\n", b"\\ No newline at end of file\n")


def _hunks(replacements: Iterator[_Replacement]) -> list[list[_Replacement]]:
    hunks: list[list[_Replacement]] = []
    for replacement in replacements:
        if hunks and replacement[0] - hunks[-1][-1][1] <= 2 * _CONTEXT:
            hunks[-1].append(replacement)
        else:
            hunks.append([replacement])
    return hunks


def _replacements(old: list[bytes], new: list[bytes]) -> Iterator[_Replacement]:
    """difflib is quadratic on a long file with many changes, so it only gets what lies between unique lines."""
    a = c = 0
    for b, d in [*_anchors(old, new), (len(old), len(new))]:
        if old[a:b] == new[c:d]:
            pass
        elif (b - a) * (d - c) > _MAX_PAIRS_COMPARED:
            yield a, b, c, d
        else:
            for tag, i, j, k, m in SequenceMatcher(None, old[a:b], new[c:d]).get_opcodes():
                if tag != "equal":
                    yield a + i, a + j, c + k, c + m
        a, c = b + 1, d + 1


def _anchors(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """The longest run of lines that occur once on each side, in the same order, as in a patience diff."""
    old_counts, new_counts = Counter(old), Counter(new)
    new_index = {line: index for index, line in enumerate(new) if new_counts[line] == 1 == old_counts[line]}
    tails: list[int] = []
    old_index: dict[int, int] = {}
    previous: dict[int, int | None] = {}
    for index, line in enumerate(old):
        if (match := new_index.get(line)) is not None:
            length = bisect_left(tails, match)
            previous[match] = tails[length - 1] if length else None
            old_index[match] = index
            tails[length : length + 1] = [match]
    anchors = []
    last = tails[-1] if tails else None
    while last is not None:
        anchors.append((old_index[last], last))
        last = previous[last]
    return anchors[::-1]
