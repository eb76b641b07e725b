"""A file in Python 2's syntax, read as the Python 3 that it becomes."""

import ast
from collections.abc import Iterable, Sequence
from itertools import accumulate

from tf2migrate.source.text import Edit, Location, Magic, Source, SourceError


class Converted(Source):
    """`text` is Python 3, so that every rule can read it. Places and bytes are still those of the user's file."""

    def __init__(self, original: Source, converted: Source, error: SourceError) -> None:
        super().__init__(original.path, converted.text, converted.problems)
        self.original, self.converted, self.error = original, converted, error
        self.is_notebook = original.is_notebook
        self._line_maps: dict[int | None, list[tuple[int, str]]] = {}

    def parse(self) -> ast.Module:
        return self.converted.parse()

    def locate(self, offset: int) -> Location:
        place = self.converted.locate(offset)
        line, old = self._old_lines(place.cell)[place.line - 1]
        new = self.converted.line_at(offset)
        blocks = _differences(old, new) if old != new else []
        index = place.column - 1
        for old_start, old_end, new_start, _ in blocks:
            if new_start < place.column:
                index = min(old_start + place.column - 1 - new_start, old_end)
        return Location(line, index + 1, place.cell)

    def line_at(self, offset: int) -> str:
        place = self.converted.locate(offset)
        return self._old_lines(place.cell)[place.line - 1][1]

    def changed_offsets(self) -> list[int]:
        """The start of each line of `text` that the conversion wrote."""
        return [start for start in self.lines.starts if self.line_at(start) != self.converted.line_at(start)]

    def code(self, cell: int | None) -> str:
        return self.converted.code(cell)

    def magics(self) -> list[Magic]:
        return self.converted.magics()

    def edited(self, edits: Iterable[Edit]) -> Source:
        raise self.error

    def validate(self, edits: Iterable[Edit]) -> None:
        raise self.error

    def to_bytes(self) -> bytes:
        return self.original.to_bytes()

    def _old_lines(self, cell: int | None) -> list[tuple[int, str]]:
        """The user's line, and its number, for each converted line."""
        if cell not in self._line_maps:
            old, new = (source.code(cell).split("\n") for source in (self.original, self.converted))
            numbers = [
                min(old_start + step + 1, max(old_end, 1))
                for old_start, old_end, new_start, new_end in _line_blocks(old, new)
                for step in range(new_end - new_start)
            ]
            self._line_maps[cell] = [(number, old[number - 1]) for number in numbers]
        return self._line_maps[cell]


def as_python3(source: Source) -> Source:
    """The source itself, unless Python 2's syntax is what keeps it, or one of its cells, from being parsed."""
    error = source.syntax_error()
    converted = source.with_python3_syntax() if error else source
    return Converted(source, converted, error) if error and converted is not source else source


def conversion(text: str) -> list[Edit]:
    """The edits that give text that Python 3 can't parse its syntax. Empty if the text is not Python 2 either."""
    from tf2migrate.source.python2_syntax import converted_text

    old, new = text.split("\n"), (converted_text(text) or text).split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in old)]
    edits = []
    for old_start, old_end, new_start, new_end in _line_blocks(old, new):
        if old_end - old_start == new_end - new_start:
            pairs = zip(range(old_start, old_end), new[new_start:new_end], strict=True)
            edits += [Edit(starts[at], starts[at + 1] - 1, line) for at, line in pairs if line != old[at]]
        else:
            end = min(starts[old_end], len(text))
            ending = "\n" if end == starts[old_end] and new_end > new_start else ""
            edits.append(Edit(starts[old_start], end, "\n".join(new[new_start:new_end]) + ending))
    return edits


def _line_blocks(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    """The ranges of lines that correspond. Nearly every conversion keeps each line in its place."""
    return [(0, len(old), 0, len(new))] if len(old) == len(new) else _differences(old, new)


def _differences(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int, int]]:
    from difflib import SequenceMatcher

    return [block[1:] for block in SequenceMatcher(None, old, new).get_opcodes()]
