"""Puts a comparison in the user's terms: their lines, the rules that edited them, their loss curve."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cache

from tf2migrate.verify.comparison import Check, Comparison
from tf2migrate.verify.recording import Value
from tf2migrate.verify.result import Curve, Difference, Drift
from tf2migrate.verify.tree import Place, Spot, Tree, line_map

_LOSS = re.compile(r"loss|cost|entropy|error|mse", re.IGNORECASE)


def drift(comparison: Comparison) -> list[Drift]:
    series: dict[Hashable, dict[int, Check]] = defaultdict(dict)
    for check in comparison.checks:
        if check.kind == "weights":
            series[check.series][check.step] = check
    return [
        Drift(next(iter(checks.values())).name, [(step, check.gap.relative) for step, check in checks.items()])
        for checks in series.values()
    ]


class Attribution:
    def __init__(self, original: Tree, migrated: Tree, our_fix: Callable[[], Tree]) -> None:
        """`our_fix` names the rules in a tree that was migrated earlier, wherever its line is the one they write."""
        self._original, self._migrated, self._our_fix = original, migrated, our_fix
        self._forward = cache(lambda name: line_map(original.lines(name), migrated.lines(name)))
        self._to_our_fix = cache(lambda name: line_map(migrated.lines(name), our_fix().lines(name)))

    def difference(self, check: Check) -> Difference:
        place = check.new_place or self._moved(check.old_place)
        edited = [self._moved(each) for each in check.old_inputs if self._was_edited(each)]
        others = [each for each in dict.fromkeys(edited) if each not in (place, check.new_update)]
        inputs = tuple(filter(None, map(self.spot, others)))
        update = self.spot(check.new_update) if check.new_update != place else None
        gap = check.gap
        return Difference(
            check.kind, check.name, check.step, gap.detail, gap.relative, self.spot(place), update, inputs
        )

    def spot(self, place: Place | None) -> Spot | None:
        spot = self._migrated.spot(place) if place else None
        if spot is None or place is None or self._migrated.migration:
            return spot
        line, changed = self._to_our_fix(place[0]).get(place[1], (0, True))
        ours = None if changed else self._our_fix().spot((place[0], line))
        return spot._replace(rules=ours.rules) if ours else spot

    def loss(self, comparison: Comparison) -> Curve | None:
        """The scalar that looks most like the loss."""
        series: dict[Hashable, list[tuple[int, Value, Value]]] = defaultdict(list)
        for step, old, new in comparison.values:
            if old.sketch.kind == new.sketch.kind == "float" and old.sketch.size == new.sketch.size == 1:
                series[old.name, old.place, old.position].append((step, old, new))
        if not series or not comparison.steps:
            return None
        points = max(series.values(), key=lambda points: self._likeness_to_loss(points[0][1], len(points)))
        numbers = [(step, old.sketch.numbers[0], new.sketch.numbers[0]) for step, old, new in points]
        return Curve(self._label(points[0][1]), numbers)

    def _likeness_to_loss(self, value: Value, count: int) -> tuple[bool, bool, bool, int]:
        return count > 1, bool(_LOSS.search(self._label(value) + value.name)), value.step.updates, count

    def _label(self, value: Value) -> str:
        spot = self._original.spot(value.place) if value.place and value.step.kind == "session" else None
        assigned = re.match(r"([\w.]+) *[-+*/]?=[^=]", spot.code) if spot else None
        return assigned[1] if assigned else value.name or "value"

    def _moved(self, place: Place | None) -> Place | None:
        found = self._forward(place[0]).get(place[1]) if place else None
        return (place[0], found[0]) if place and found else None

    def _was_edited(self, place: Place) -> bool:
        return self._forward(place[0]).get(place[1], (0, False))[1]
