"""Styled text for a terminal, plain text for anything else. rich is imported only for a terminal."""

import os
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TextIO

# Pieces of text, each alone or with its rich style. Nothing in them is read as markup.
Line = list[str | tuple[str, str]]

_SECONDS_BEFORE_PROGRESS = 0.7


def is_styled(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def printable(text: str) -> str:
    """Spells out whatever could move the cursor, restyle the terminal or reorder the line."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or unicodedata.category(char) == "Zs" else ascii(char)[1:-1]
        for char in text.replace("\t", "    ")
    )


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char))


@lru_cache(maxsize=4096)
def _shown_path(path: Path, here: str) -> str:
    name = (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
    # GitHub Actions obeys a line that starts with `::`.
    return "./" + name if name.lstrip().startswith("::") else name


def shown_path(path: Path) -> str:
    return _shown_path(path, os.getcwd())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def byte_size(number: int) -> str:
    return f"{number / 1e9:,.1f} GB" if number >= 1e9 else f"{number / 1e6:,.0f} MB"


def show(lines: Iterable[Line], stream: TextIO) -> None:
    def storable(text: str) -> str:
        text = printable(text)
        encoding = stream.encoding or "utf-8"
        return text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)

    pieces = ([(piece, "") if isinstance(piece, str) else piece for piece in line] for line in lines)
    if not is_styled(stream):
        stream.write("".join("".join(storable(text) for text, _ in line) + "\n" for line in pieces))
        stream.flush()
        return

    from rich.console import Console
    from rich.segment import Segment, SegmentLines
    from rich.style import Style

    segments = [[Segment(storable(text), Style.parse(style)) for text, style in line] for line in pieces]
    Console(file=stream).print(SegmentLines(segments, new_lines=True), crop=False)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a callback that takes (done, total). On a terminal, a bar appears once the run proves long."""
    if not is_styled(sys.stderr):
        yield lambda done, total: None
        return
    due = time.monotonic() + _SECONDS_BEFORE_PROGRESS
    bar = None

    def advance(done: int, total: int) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        due = time.monotonic() + 0.1
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            # No refresh thread: the run may still fork workers.
            bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
            bar.add_task(label)
            bar.start()
        bar.update(bar.task_ids[0], completed=done, total=total, refresh=True)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()


@contextmanager
def activity(label: str) -> Iterator[Callable[[str], None]]:
    """For work of unknown length. Yields a callback that takes its latest news, which only a terminal shows."""
    show([[label]], sys.stderr)
    if not is_styled(sys.stderr):
        yield lambda news: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", style="dim", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("")
        yield lambda news: bar.update(task, description=printable(news)[: bar.console.width - 12])
