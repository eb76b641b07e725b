"""Both runs start from the original's values, so each side's own initializer is checked here."""

import math
from typing import Any

from tf2migrate.verify import distance
from tf2migrate.verify.distance import Gap, Sketch
from tf2migrate.verify.options import Tolerance

_ENOUGH_SAMPLES = 30
_SHOWS_ITS_KIND = 4000
_STANDARD_ERRORS = 6
_SLACK = 0.01
_SAME_SCALE = 1e-3


def between_initializers(old: dict[str, Any], new: dict[str, Any], tolerance: Tolerance) -> Gap | None:
    """None if the variable is too small to tell."""
    own, new_own = Sketch(old["own"]), Sketch(new["own"])
    direct = distance.between_values(own, new_own, tolerance._replace(absolute=tolerance.absolute_for_weights))
    if not direct.too_large:
        return distance.NONE
    draws, new_draws = old["drawn"], new["drawn"]
    if not (draws or new_draws) or not (old["moments"] and new["moments"]):
        return distance.mismatch(direct.detail)
    detail = f"{_describe(old)} became {_describe(new)}"
    if _kind(old) and draws == new_draws:
        # Both shaped the very same random numbers, so even one element shows a change of scale.
        squares, new_squares = (
            math.hypot(side["moments"]["mean"][0], side["moments"]["deviation"][0]) for side in (old, new)
        )
        if not math.isclose(squares, new_squares, rel_tol=_SAME_SCALE):
            return distance.mismatch(detail)
    count = old["moments"]["count"]
    # A distribution can be made from another, so where the numbers themselves can tell, they do.
    if count < _SHOWS_ITS_KIND and None not in (kinds := (_kind(old), _kind(new))) and kinds[0] != kinds[1]:
        return distance.mismatch(detail)
    if count >= _ENOUGH_SAMPLES:
        return distance.NONE if _alike(old["moments"], new["moments"]) else distance.mismatch(detail)
    is_constant = any(not side["drawn"] and not side["moments"]["deviation"][0] for side in (old, new))
    return distance.mismatch(detail) if is_constant else None


def _kind(initial: dict[str, Any]) -> str | None:
    """The distribution of the one TensorFlow op that the value came from."""
    match initial["drawn"]:
        case [[str(distribution), int()]]:
            return distribution
    return None


def _alike(old: dict[str, Any], new: dict[str, Any]) -> bool:
    for name in ("mean", "deviation", "kurtosis"):
        (value, error), (new_value, new_error) = old[name], new[name]
        scale = old["deviation"][0] if name == "mean" else value
        if abs(value - new_value) > _STANDARD_ERRORS * math.hypot(error, new_error) + _SLACK * scale:
            return False
    return True


def _describe(initial: dict[str, Any]) -> str:
    mean, deviation, kind = initial["moments"]["mean"][0], initial["moments"]["deviation"][0], _kind(initial)
    if not deviation:
        return f"{mean:.4g}" + (f" (from a {kind} distribution)" if kind else "")
    return f"{kind or 'values'} with mean {mean:.2g} and deviation {deviation:.3g}"
