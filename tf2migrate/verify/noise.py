"""Which differences are rounding's doing: the original shows them against itself, or they don't happen again."""

import math
from collections import defaultdict
from collections.abc import Hashable

from tf2migrate.verify.comparison import Check, Comparison

# Each rerun starts from weights nudged by this much: about ten roundings, then a hundred. An exact rerun would hide how
# training magnifies rounding, which another TensorFlow does differently.
JITTERS = (1e-6, 1e-5)
# Both programs are then nudged by this much, which is more than a long sum loses: a wholly other start for rounding,
# and the same one for a fault.
SHIFT = 1e-3
SMALL = 0.05
UNSTABLE = "the original differs as much from itself"
NOT_REPEATED = "not seen again from nudged weights"
_MARGIN = 5
_MANY_NUMBERS = 8


class Noise:
    def __init__(self) -> None:
        self.reruns = 0
        self._seen: dict[Hashable, list[Check]] = defaultdict(list)
        self._repeats: dict[tuple[Hashable, int], Check] = {}

    def add(self, rerun: Comparison) -> None:
        self.reruns += 1
        for check in rerun.checks:
            self._seen[check.series].append(check)

    def add_repeat(self, repeat: Comparison) -> None:
        """Both programs again, from nudged weights. A ReLU that rounding happened to flip won't flip there again."""
        self.reruns += 1
        self._repeats = {(check.series, check.step): check for check in repeat.checks}

    def excuse(self, check: Check) -> str | None:
        if self._is_unstable(check):
            return UNSTABLE
        repeat = self._repeats.get((check.series, check.step))
        if repeat is None or not math.isfinite(check.gap.absolute):
            return None
        return None if repeat.gap.too_large and _point_one_way(check, repeat) else NOT_REPEATED

    def _is_unstable(self, check: Check) -> bool:
        # A few numbers may agree by luck at one step, so the next one counts too.
        last = check.step + (check.size < _MANY_NUMBERS)
        nearby = [other.gap.absolute for other in self._seen[check.series] if other.step <= last]
        return 0 < check.gap.absolute <= _MARGIN * max(nearby, default=0.0)

    def real(self, comparison: Comparison) -> list[Check]:
        """A gradient that may be only rounding's residue is not named beside a plain difference."""
        found = [check for check in comparison.differences if not self.excuse(check)]
        return [check for check in found if not check.is_residue] or found


def _point_one_way(check: Check, repeat: Check) -> bool:
    """A large network has flipped ReLUs from any start, but other ones. A fault moves a gradient the same way again."""
    if not check.gap.errors or len(check.gap.errors) != len(repeat.gap.errors):
        return True
    share = 0.2 if check.size < _MANY_NUMBERS else 0.7
    return math.dist(check.gap.errors, repeat.gap.errors) <= share * check.gap.absolute


def drowns(comparison: Comparison) -> bool:
    """Whether so much was far apart from the first, or anything so far, that excusing it proves nothing."""
    if not all(math.isfinite(check.gap.absolute) for check in comparison.differences):
        return True
    first: dict[Hashable, Check] = {}
    for check in comparison.checks:
        if check.kind == "value" or (check.kind == "weights" and check.size):
            first.setdefault(check.series, check)
    for kind in (("weights", False), ("weights", True), ("value", False)):
        checks = [check for check in first.values() if (check.kind, check.is_gradient) == kind]
        unstable = [check for check in checks if check.gap.too_large and check.gap.relative > SMALL]
        if unstable and 2 * sum(check.size or 1 for check in unstable) >= sum(check.size or 1 for check in checks):
            return True
    return False
