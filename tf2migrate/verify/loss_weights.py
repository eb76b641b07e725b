"""Finds the terms of a loss that have the value they had, and another weight."""

import math
from collections.abc import Iterator

from tf2migrate.verify.distance import Gap
from tf2migrate.verify.options import Tolerance
from tf2migrate.verify.recording import Term

# Weights are float32 constants, multiplied together.
_ROUNDING = 1e-6


def reweighted(old: list[Term], new: list[Term], tolerance: Tolerance) -> Iterator[tuple[Term, Term, Gap]]:
    """A term whose value has no match was written another way, with the weight inside it, say, and proves nothing."""

    def agree(one: float, other: float) -> bool:
        return math.isclose(one, other, rel_tol=max(tolerance.relative, _ROUNDING))

    matches = [(term, [other for other in new if agree(term.value, other.value)]) for term in old if term.value]
    changed = []
    for term, others in matches:
        twins = [other for other in old if agree(term.value, other.value)]
        is_kept = any(agree(term.weight, other.weight) for other in others)
        if others and not is_kept and not agree(_total(twins), _total(others)):
            changed.append((term, others[0]))
    # A loss that is scaled as a whole shows in its gradients, unless the learning rate makes up for it.
    if len(changed) < sum(bool(others) for _, others in matches):
        for term, now in changed:
            apart = abs(now.weight - term.weight)
            detail = f"its weight in the loss was {term.weight:.6g}, and is {now.weight:.6g} now"
            yield term, now, Gap(True, apart, apart / max(abs(term.weight), abs(now.weight)), detail)


def _total(terms: list[Term]) -> float:
    return sum(term.weight for term in terms)
