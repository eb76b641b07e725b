"""A result, as the HTML report shows it. The words are those of the terminal."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tf2migrate.report.html.chart import Chart, line_chart
from tf2migrate.report.html.page import render
from tf2migrate.source.read import read_source
from tf2migrate.source.text import SourceError
from tf2migrate.verify import report
from tf2migrate.verify.result import Result
from tf2migrate.verify.tree import Spot

_LINES_AROUND = 2
_MOST_EXCERPTS = 6


class View(NamedTuple):
    result: Result
    headline: str  # what follows the verdict
    summary: list[list[tuple[str, bool]]]  # lines, of pieces that may be bold
    excerpts: list[tuple[str, Spot, list[tuple[int, str]]]]
    loss: Chart | None
    drift: Chart | None
    variables: list[tuple[str, tuple[int, float], float]]  # the name, the largest drift with its step, and the last


def verdict_page(result: Result) -> str:
    return render("verdict.html", view=view_of(result))


def view_of(result: Result) -> View:
    points = result.loss.points if result.loss else []
    losses = [("original", [(step, old) for step, old, _ in points]), ("migrated", [(s, new) for s, _, new in points])]
    drift = sorted((each for each in result.drift if each.points), key=lambda each: -max(map(_size, each.points)))
    return View(
        result,
        report.headline(result),
        _summary(result),
        [(relation, spot, _lines_around(spot)) for relation, spot in _spots(result) if spot][:_MOST_EXCERPTS],
        line_chart(losses),
        line_chart(drift, logarithmic=True),
        [(name, max(gaps, key=_size), gaps[-1][1]) for name, gaps in drift],
    )


def _size(point: tuple[int, float]) -> float:
    return math.inf if math.isnan(point[1]) else point[1]


def _summary(result: Result) -> list[list[tuple[str, bool]]]:
    """Without what the page has a better form for."""
    failure = result.failure and result.failure._replace(spots=[])
    differences = [each._replace(spot=None, update=None, edited_inputs=()) for each in result.differences]
    _, *lines = report.as_lines(replace(result, failure=failure, differences=differences, loss=None, notes=[]))
    return [
        [(each, False) if isinstance(each, str) else (each[0], each[1] != "dim") for each in line] for line in lines
    ]


def _spots(result: Result) -> Iterator[tuple[str, Spot | None]]:
    for index, spot in enumerate(result.failure.spots if result.failure else ()):
        yield "Called from" if index else "Raised at", spot
    for first in result.differences[:1]:
        yield "The first to differ was made at", first.spot
        yield "Updated at", first.update
        yield from (("Computed from the changed line", spot) for spot in first.edited_inputs)


def _lines_around(spot: Spot) -> list[tuple[int, str]]:
    try:
        lines = read_source(spot.path).code(spot.cell).rstrip().split("\n")
    except SourceError:  # it was in a copy of a git revision
        return []
    return list(enumerate(lines, 1))[max(spot.line - 1 - _LINES_AROUND, 0) : spot.line + _LINES_AROUND]
