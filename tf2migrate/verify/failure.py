"""Reads a failed run: the error, the user's own lines that led to it, and what is known about it."""

import re
import signal
from pathlib import Path
from typing import NamedTuple

from tf2migrate.verify.known_errors import explain
from tf2migrate.verify.process import Finished
from tf2migrate.verify.tree import Place, Spot, Tree

_TRACEBACK = "Traceback (most recent call last):"
_FRAME = re.compile(r'^\s*File "(.+?)", line (\d+)', re.MULTILINE)
_PYTEST_FRAME = re.compile(r"^(\S+\.py):(\d+): ", re.MULTILINE)
_PYTEST_ERROR = re.compile(r"^E +(\S.*)", re.MULTILINE)
_EXCEPTION = re.compile(r"^[A-Za-z_][\w.]*(: |:?$)", re.MULTILINE)
_ANSI = re.compile(r"\x1b\[[0-9;]*m")
_MESSAGE_LINES = 12
_OUTPUT_LINES = 15


class Failure(NamedTuple):
    error: str
    spots: list[Spot]  # the innermost first
    explanation: str | None
    output: list[str]  # the end of what it printed, where there is no traceback
    places: tuple[Place, ...] = ()  # of `spots`, in the text that ran


def read_failure(finished: Finished, tree: Tree, copy: Path, cwd: Path, timeout: float) -> Failure:
    errors, output = (_ANSI.sub("", text) for text in (finished.errors, finished.output))
    last_words = (output + errors).replace(str(copy), str(tree.root)).strip().splitlines()[-_OUTPUT_LINES:]
    if finished.status is None:
        advice = "Raise --timeout, or give the program arguments that make it shorter."
        return Failure(f"timed out after {timeout:g} s", [], advice, last_words)
    if finished.status < 0:
        return Failure(f"ended by {signal.strsignal(-finished.status) or 'a signal'}", [], None, last_words)
    error, frames = _traceback(errors) or _traceback(output) or _pytest_failure(output) or ("", [])
    places = [place for filename, line in frames if (place := _in_project(filename, int(line), copy, cwd))]
    spots = list(filter(None, map(tree.spot, dict.fromkeys(reversed(places)))))
    explanation = explain(error or errors)
    if not error:
        return Failure(f"exited with status {finished.status}", spots, explanation, last_words)
    lines = [line for line in error.replace(str(copy), str(tree.root)).splitlines() if line.strip()]
    if len(lines) > _MESSAGE_LINES:
        lines[2 : 3 - _MESSAGE_LINES] = ["..."]
    return Failure("\n".join(lines), spots, explanation, [], tuple(dict.fromkeys(reversed(places))))


def _traceback(text: str) -> tuple[str, list[tuple[str, str]]] | None:
    """The last exception printed. Frames quoted in its message (AutoGraph's, a graph op's) lie deeper than its own."""
    starts = [match.start() for match in re.finditer(f"^{re.escape(_TRACEBACK)}", text, re.MULTILINE)]
    first_frame = _FRAME.search(text)
    if not starts and not (first_frame and re.search(r"^\w*(Syntax|Indentation|Tab)Error", text, re.MULTILINE)):
        return None
    text = text[starts[-1] + len(_TRACEBACK) :] if starts else text[first_frame.start() :]  # type: ignore[union-attr]
    exception = _EXCEPTION.search(text)
    if exception is None:
        return None
    message = re.split(r"\n(?:-{70}|={70})\n", text[exception.start() :])[0]  # unittest's summary follows
    frames = _FRAME.findall(text[: exception.start()]) + _FRAME.findall(message)
    message = re.split(r"\nOriginal stack trace for", message)[0]
    return re.sub(r'^\s*File ".+", line \d+.*\n(?: {4,}\S.*\n)*', "", message, flags=re.MULTILINE).strip(), frames


def _pytest_failure(text: str) -> tuple[str, list[tuple[str, str]]] | None:
    sections = re.split(r"^_{3,} .+ _{3,}$", text, flags=re.MULTILINE)
    errors = _PYTEST_ERROR.findall(sections[1]) if len(sections) > 1 else []
    return ("\n".join(errors), _PYTEST_FRAME.findall(sections[1])) if errors else None


def _in_project(filename: str, line: int, copy: Path, cwd: Path) -> Place | None:
    path = (cwd / filename).resolve()
    if filename.startswith("<") or not path.is_relative_to(copy) or "tf1_support" in path.relative_to(copy).parts:
        return None
    return path.relative_to(copy).as_posix(), line
