"""Where the points and ticks of a line chart go. The template draws them, so they take the page's colours."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

_MOST_TICKS = 6
Series = tuple[str, Sequence[tuple[int, float]]]


class Point(NamedTuple):
    x: float  # from 0 to 1
    y: float
    step: int
    value: float


class Trace(NamedTuple):
    name: str
    stretches: list[list[Point]]  # a NaN or an infinity breaks the line


class Chart(NamedTuple):
    traces: list[Trace]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    has_gaps: bool


def line_chart(series: Sequence[Series], logarithmic: bool = False) -> Chart | None:
    """On a logarithmic scale, zero gets the lowest tick."""
    points = [point for _, some in series for point in some]
    values = [value for _, value in points if math.isfinite(value)]
    if not values:
        return None
    floor = math.floor(math.log10(min((value for value in values if value > 0), default=1e-8))) - 1

    def height(value: float) -> float:
        return value if not logarithmic else math.log10(value) if value > 0 else floor

    across = _ticks([step for step, _ in points], whole=True)
    up = _ticks([*map(height, values), *[floor] * logarithmic], whole=logarithmic)

    def placed(step: int, value: float) -> Point:
        return Point(
            _share(step, across), _share(up[0] if logarithmic and not value else height(value), up), step, value
        )

    def stretches(some: Sequence[tuple[int, float]]) -> list[list[Point]]:
        runs = groupby(some, lambda point: math.isfinite(point[1]))
        return [[placed(*point) for point in run] for is_finite, run in runs if is_finite]

    labels = ["0", *(f"1e{tick:.0f}" for tick in up[1:])] if logarithmic else [f"{tick:.7g}" for tick in up]
    return Chart(
        [Trace(name, stretches(some)) for name, some in series],
        [(_share(tick, across), f"{tick:,.0f}") for tick in across],
        [(_share(tick, up), label) for tick, label in zip(up, labels, strict=True)],
        len(values) < len(points),
    )


def _ticks(values: Sequence[float], whole: bool) -> list[float]:
    """Round numbers, from at or below the least value to at or above the greatest."""
    low, high = min(values), max(values)
    span = max(high - low, abs(high) * 1e-5, 1e-30) if high > low or high else 1
    unit = 10.0 ** math.floor(math.log10(span / _MOST_TICKS))
    stride = next(unit * factor for factor in (1, 2, 5, 10, 20) if span / (unit * factor) <= _MOST_TICKS)
    stride = max(stride, 1) if whole else stride
    first = math.floor(low / stride)
    return [index * stride for index in range(first, max(math.ceil(high / stride), first + 1) + 1)]


def _share(value: float, ticks: list[float]) -> float:
    return (value - ticks[0]) / (ticks[-1] - ticks[0])
