"""One code cell: the Python text that stands for it, and the way back from edits of that text."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

from tf2migrate.source.magics import Kind, Span, find_magics, is_python, mask
from tf2migrate.source.newlines import normalized, splice_keeping_endings
from tf2migrate.source.python2 import conversion
from tf2migrate.source.syntax import parse_python
from tf2migrate.source.text import Edit, Lines, Location, Magic, SourceError, splice


class Cell:
    """`code` is what the user wrote and `text` is its Python; unless empty, both have a newline added at the end."""

    def __init__(self, number: int, stored: str) -> None:
        self.number = number
        self.stored = stored
        self.code = self.text = normalized(stored) + "\n" if stored else ""
        self.spans: list[Span] = []
        self.problem: SourceError | None = None
        self._indent = ""
        if is_python(self.code):
            return
        self.spans, self._indent = find_magics(self.code)
        self.text = self._masked(self.spans)
        try:
            # A backslash at the end of a cell must not join it to the next one.
            parse_python(self.text + "\n", number)
        except SourceError as error:
            location = self._relocated(error.location)
            self.problem = SourceError(error.message, location, self._lines.line(location.line))
            self.text = ""
            self.spans = []

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.code)

    def with_python3_syntax(self) -> str | None:
        """What the notebook should store, if this cell is Python 2. A line that has a magic must not need to change."""
        spans = find_magics(self.code)[0]
        # A `%%time` line is masked too, rather than left out, so that offsets stay those of `code`.
        headers = [Span(span.start, span.end - 1, Kind.OPAQUE) for span in spans if self.code[span.end - 1] == "\n"]
        edits = conversion(self._masked(headers + [span for span in spans if span.kind is Kind.OPAQUE]))
        stored = self._spliced(edits)
        touches_magic = any(span.start < edit.end and edit.start < span.end for span in spans for edit in edits)
        return None if touches_magic or read_cell(self.number, stored).problem else stored

    def _masked(self, spans: list[Span]) -> str:
        return splice(self.code, [Edit(span.start, span.end, self._stand_in(span)) for span in spans])

    def _spliced(self, edits: list[Edit]) -> str:
        """Applies edits of `code` to `stored`."""
        # The added newline is of the cell's own kind, so that it can't pair with a final CR.
        ending = "\r\n" if "\r\n" in self.stored else "\r" if "\r" in self.stored else "\n"
        padded = splice_keeping_endings(self.stored + ending if self.stored else "", edits)
        return padded.removesuffix("\n").removesuffix("\r")

    def _stand_in(self, span: Span) -> str:
        return mask(self.code[span.start : span.end]) if span.kind is Kind.OPAQUE else ""

    def _relocated(self, location: Location | None) -> Location:
        if location is None:
            return Location(1, 1, self.number)
        starts = Lines(self.text).starts
        offset = starts[min(location.line, len(starts)) - 1] + location.column - 1
        return self.locate(min(offset, len(self.text) - 1))

    def code_offset(self, offset: int, *, before_prefix: bool = False) -> int:
        for span in self.spans:
            if span.start > offset or (span.start == offset and before_prefix and span.kind is Kind.PREFIX):
                break
            if span.kind is not Kind.OPAQUE:
                offset += span.end - span.start
        return offset

    def locate(self, offset: int) -> Location:
        return self._lines.locate(max(0, min(self.code_offset(offset), len(self.code) - 1)), self.number)

    def line_at(self, offset: int) -> str:
        return self._lines.line(self.locate(offset).line)

    def magics(self, start: int) -> Iterator[Magic]:
        """`start` is the cell's offset in the notebook's text."""
        cell_magic = ""
        for span in self.spans:
            words = self.code[span.start : span.end]
            if span.kind is not Kind.OPAQUE:
                start -= len(words)
                continue
            if not cell_magic and words.lstrip().startswith("%%"):
                cell_magic = words.split()[0].removeprefix("%%")
            yield Magic(start + span.start, words, self.number, cell_magic)

    def validate(self, ordered: list[Edit]) -> None:
        """Reading the cell again is slow, and only an edit on a magic's line can fail that way."""
        for edit in map(self._moved, ordered):
            first, last = self.code.rfind("\n", 0, edit.start), self.code.find("\n", edit.end)
            if any(first < span.end and span.start <= last for span in self.spans):
                self.edited(ordered)
                return

    def edited(self, ordered: list[Edit]) -> str:
        """Applies edits of `text`, and returns what the notebook should store."""
        moved = [self._moved(edit) for edit in ordered]
        stored = self._spliced(moved)
        result = read_cell(self.number, stored)
        rewrites_magic = any(self._opaque_spans(edit) for edit in moved)
        if result.problem or not (rewrites_magic or result.text.rstrip() == splice(self.text, ordered).rstrip()):
            message = "the fix doesn't fit beside a magic; move the code to a line or cell of its own"
            if not self.spans:
                message = "the fix would leave a cell that doesn't parse alone"
            raise SourceError(message, self.locate(ordered[0].start))
        return stored

    def _moved(self, edit: Edit) -> Edit:
        whole_lines = not edit.text or (edit.start == edit.end and edit.text.rstrip(" \t").endswith("\n"))
        start = self.code_offset(edit.start, before_prefix=whole_lines)
        end = start if edit.start == edit.end else self.code_offset(edit.end, before_prefix=True)
        text = edit.text.replace("\n", "\n" + self._indent)
        if self._indent and edit.start == len(self.text):
            text = self._indent + text.removesuffix(self._indent)
        moved = Edit(start, end, text)
        covered = self.code[start:end].strip()
        crosses = any(
            not (span.start <= start and end <= span.end) and covered != self.code[span.start : span.end].strip()
            for span in self._opaque_spans(moved)
        )
        drops_prefix = any(span.kind is Kind.PREFIX and start <= span.start < end for span in self.spans)
        if crosses or (drops_prefix and edit.text):
            raise SourceError(
                "the fix would rewrite a magic or shell line; move that line out of this code", self.locate(edit.start)
            )
        return moved

    def _opaque_spans(self, edit: Edit) -> list[Span]:
        return [
            span for span in self.spans if span.kind is Kind.OPAQUE and span.start < edit.end and edit.start < span.end
        ]


@lru_cache(maxsize=4096)
def read_cell(number: int, stored: str) -> Cell:
    """Cached, because each pass of a fix changes few of a notebook's cells."""
    return Cell(number, stored)
