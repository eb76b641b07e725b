"""The passes that a file went through, to trace a place in the result back to the user's own text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tf2migrate.source.text import Edit


class Step(NamedTuple):
    start: int
    end: int
    new_length: int
    code: str


# For each pass, its edits by position.
History = list[list[Step]]


def steps(edits: Iterable[tuple[Edit, str]]) -> list[Step]:
    return [Step(edit.start, edit.end, len(edit.text), code) for edit, code in edits]


def trace_back(history: History, start: int, end: int) -> tuple[int, int, list[str]]:
    """Where a span of the last text was in the first, and the rules that edited it on the way."""
    codes: dict[str, None] = {}
    for made in reversed(history):
        growth = 0
        old_start, old_end = start, end
        for step in made:
            new_start = step.start + growth
            new_end = new_start + step.new_length
            if new_start > end:
                break
            growth = new_end - step.end
            if (new_start < end and start < new_end) or start < new_start == new_end <= end:
                codes[step.code] = None
            if new_start <= start:
                old_start = step.start if start < new_end else start - growth
            if new_start < end:
                old_end = step.end if end < new_end else end - growth
        start, end = old_start, max(old_start, old_end)
    return start, end, sorted(filter(None, codes))
