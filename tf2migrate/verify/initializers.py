"""Both runs start from the original's values, so each side's own initializer is checked here."""

import math
from typing import Any

from tf2migrate.verify import distance
from tf2migrate.verify.distance import Gap, Sketch
from tf2migrate.verify.options import Tolerance

_ENOUGH_SAMPLES = 30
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
    if len(draws) == len(new_draws) == 1 and draws == new_draws and draws[0][1] is not None:
        # Both shaped the very same random numbers, so even one element shows a change of scale.
        squares, new_squares = (
            math.hypot(side["moments"]["mean"][0], side["moments"]["deviation"][0]) for side in (old, new)
        )
        if not math.isclose(squares, new_squares, rel_tol=_SAME_SCALE):
            return distance.mismatch(detail)
    if old["moments"]["count"] >= _ENOUGH_SAMPLES:
        return distance.NONE if _alike(old["moments"], new["moments"]) else distance.mismatch(detail)
    is_constant = [not side["drawn"] and not side["moments"]["deviation"][0] for side in (old, new)]
    other_kind = (
        len(draws) == len(new_draws) == 1 and draws[0][0] != new_draws[0][0] and draws[0][1] and new_draws[0][1]
    )
    return distance.mismatch(detail) if any(is_constant) or other_kind else None


def _alike(old: dict[str, Any], new: dict[str, Any]) -> bool:
    for name in ("mean", "deviation", "kurtosis"):
        (value, error), (new_value, new_error) = old[name], new[name]
        scale = old["deviation"][0] if name == "mean" else value
        if abs(value - new_value) > _STANDARD_ERRORS * math.hypot(error, new_error) + _SLACK * scale:
            return False
    return True


def _describe(initial: dict[str, Any]) -> str:
    mean, deviation = initial["moments"]["mean"][0], initial["moments"]["deviation"][0]
    kind = initial["drawn"][-1][0] if initial["drawn"] and initial["drawn"][-1][1] is not None else "values"
    if not deviation:
        return f"{mean:.4g}" + (f" (from a {kind} distribution)" if kind != "values" else "")
    return f"{kind} with mean {mean:.2g} and deviation {deviation:.3g}"
