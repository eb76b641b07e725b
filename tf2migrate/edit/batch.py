"""The fixes of one pass: those that don't collide with an earlier one."""

from __future__ import annotations

from bisect import bisect_left, insort

from tf2migrate.edit.editor import Editor
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE
from tf2migrate.source.text import Edit, in_order


class Batch:
    def __init__(self) -> None:
        self.codes: set[str] = set()
        self._imports: dict[Edit, str] = {}
        self._edits: list[tuple[Edit, str]] = []
        self._made: set[Edit] = set()
        # Sorted and disjoint. Offsets are doubled: a span covers the characters and the gaps inside it, and an
        # insertion only its gap, which other insertions may share.
        self._spans: list[tuple[int, int]] = []
        self._gaps: list[int] = []

    def add(self, editor: Editor, code: str) -> bool:
        """False if the fix has to wait for the next pass. An edit that another fix also makes is made once."""
        new_imports, edits, claims = editor.finish()
        editor.module.source.validate(in_order([*new_imports, *edits]))
        edits = [edit for edit in edits if edit not in self._made]
        new_imports = [edit for edit in new_imports if edit not in self._imports]
        spans = _merged([(e.start, e.end) for e in edits if e.start < e.end] + (claims if edits else []))
        gaps = [2 * edit.start for edit in (*edits, *new_imports) if edit.start == edit.end]
        if any(self._covers(gap, gap) for gap in gaps) or any(self._collides(*span) for span in spans):
            return False
        for span in spans:
            insort(self._spans, span)
        for gap in gaps:
            insort(self._gaps, gap)
        self._imports.update(dict.fromkeys(new_imports, code))
        self._edits += [(edit, code) for edit in edits]
        self._made.update(edits)
        self.codes.add(code)
        return True

    @property
    def edits(self) -> list[tuple[Edit, str]]:
        """Each edit with its rule's code, by position; at one offset, imports come first (ours last)."""
        imports = sorted(self._imports.items(), key=lambda item: SUPPORT_PACKAGE in item[0].text)
        return sorted([*imports, *self._edits], key=lambda item: (item[0].start, item[0].end))

    def _covers(self, first: int, last: int) -> bool:
        index = bisect_left(self._spans, (last + 1,))
        return index > 0 and self._spans[index - 1][1] >= first

    def _collides(self, first: int, last: int) -> bool:
        return self._covers(first, last) or bisect_left(self._gaps, first) != bisect_left(self._gaps, last)


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        first, last = 2 * start + 1, 2 * end - 1
        if merged and first <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged
