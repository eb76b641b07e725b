"""How far apart two recorded arrays are, and whether that is too far."""

import base64
import math
import statistics
from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from tf2migrate.verify.options import Tolerance

_ROUNDINGS = 4
_CANCELLED = 10


class Sketch:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.shape: list[int] = fields["shape"]
        self.kind: str = fields["kind"]
        self.size = math.prod(self.shape)
        self.is_folded: bool = fields.get("folded", False)
        self.rounding: float = _ROUNDINGS * fields.get("epsilon", 0.0)

    @cached_property
    def numbers(self) -> Sequence[float]:
        return array("d", base64.b64decode(self.fields.get("numbers", "")))

    @cached_property
    def typical(self) -> float:
        """A median, so that one huge entry, such as a mask of -1e9, doesn't excuse errors in the others."""
        return statistics.median([abs(number) for number in self.numbers if math.isfinite(number)] or [0.0])


class Gap(NamedTuple):
    too_large: bool
    absolute: float = 0.0
    relative: float = 0.0
    detail: str = ""
    errors: Sequence[float] = ()  # of a gradient that is too far off


NONE = Gap(False)


def mismatch(detail: str) -> Gap:
    """A difference in kind, which no tolerance covers."""
    return Gap(True, math.inf, math.inf, detail)


def between_values(old: Sketch, new: Sketch, tolerance: Tolerance) -> Gap:
    if (gap := _evident(old, new)) is not None:
        return gap
    exact = "float" not in (old.kind, new.kind)
    relative = max(tolerance.relative, old.rounding, new.rounding)
    absolute = tolerance.absolute * math.sqrt(old.size / len(old.numbers))
    worst, worst_excess, worst_relative = 0, -1.0, 0.0
    differences = [abs(_minus(a, b)) for a, b in zip(old.numbers, new.numbers, strict=True)]
    for index, difference in enumerate(differences):
        number = old.numbers[index]
        scale = max(abs(number) if math.isfinite(number) else 0.0, old.typical)
        excess = _ratio(difference, absolute + relative * scale)
        if excess > worst_excess:
            worst, worst_excess = index, excess
            worst_relative = _ratio(difference, max(scale, _ratio(absolute, relative) if relative else 0.0))
    if old.is_folded:
        detail = (
            f"its {old.size:,} numbers differ by about {_ratio(norm(differences), norm(old.numbers)):.2g} of their size"
        )
        return Gap(exact or worst_excess > 1, max(differences), worst_relative, detail)
    detail = f"{_element(old, worst)}{old.numbers[worst]:.7g} became {new.numbers[worst]:.7g}"
    return Gap(exact or worst_excess > 1, max(differences), worst_relative, detail)


def between_updates(old: tuple[Sketch, Sketch], new: tuple[Sketch, Sketch], steps: int, tolerance: Tolerance) -> Gap:
    """Compares how a variable moved, from (start, now) on each side: an update is far smaller than the weights."""
    if "float" not in (old[1].kind, new[1].kind) or len({len(sketch.numbers) for sketch in (*old, *new)}) > 1:
        return between_values(old[1], new[1], tolerance)
    if (gap := _evident(old[1], new[1])) is not None:
        return gap
    moved, new_moved = ([_minus(b, a) for a, b in zip(x.numbers, y.numbers, strict=True)] for x, y in (old, new))
    differences = [abs(_minus(a, b)) for a, b in zip(moved, new_moved, strict=True)]
    distance, travelled = math.hypot(*differences), norm(moved)
    rounding = old[1].rounding * math.sqrt(max(steps, 1)) * norm(old[1].numbers)
    floor = rounding + tolerance.absolute_for_weights * math.sqrt(old[1].size)
    detail = (
        f"it moved by {travelled:.4g} in the original and {math.hypot(*new_moved):.4g} now, ending {distance:.3g} apart"
    )
    if not old[1].is_folded:
        worst = differences.index(max(differences))
        detail = f"{_element(old[1], worst)}{old[1].numbers[worst]:.7g} became {new[1].numbers[worst]:.7g}; {detail}"
    relative = _ratio(distance, max(travelled, norm(new_moved), _ratio(floor, Tolerance().relative)))
    return Gap(distance > tolerance.relative * travelled + floor, distance, relative, detail)


def between_gradients(old: Sketch, new: Sketch, scale: float, tolerance: Tolerance) -> Gap:
    """A gradient that should be zero, such as that of a bias before batch norm, is what rounding left of larger ones.

    So its relative size is taken against `scale` as well. Whether it is too large is not: a faint one may be real.
    """
    if (gap := _evident(old, new)) is not None:
        return gap
    errors = array("d", (_minus(a, b) for a, b in zip(old.numbers, new.numbers, strict=True)))
    distance, length, new_length = math.hypot(*errors), norm(old.numbers), norm(new.numbers)
    residue = _CANCELLED * old.rounding * scale * math.sqrt(old.size)
    detail = f"its gradient had length {length:.4g} in the original and {new_length:.4g} now, {distance:.3g} apart"
    relative = _ratio(distance, max(length, new_length, residue / Tolerance().relative))
    too_large = distance > max(tolerance.relative, old.rounding) * length
    return Gap(too_large, distance, relative, detail, errors if too_large else ())


def norm(numbers: Sequence[float]) -> float:
    return math.hypot(*filter(math.isfinite, numbers))


def _evident(old: Sketch, new: Sketch) -> Gap | None:
    if old.shape != new.shape:
        return mismatch(f"its shape {tuple(old.shape)} became {tuple(new.shape)}")
    if old.fields == new.fields or not old.size:
        return NONE
    if "text" in (old.kind, new.kind) or len(old.numbers) != len(new.numbers):
        return mismatch("its text changed" if old.kind == new.kind else f"it was {old.kind}, and is {new.kind} now")
    return None


def _minus(one: float, other: float) -> float:
    if one == other or (math.isnan(one) and math.isnan(other)):
        return 0.0
    return one - other if math.isfinite(one) and math.isfinite(other) else math.inf


def _ratio(size: float, scale: float) -> float:
    return 0.0 if not size else size / scale if scale and math.isfinite(size) else math.inf


def _element(sketch: Sketch, index: int) -> str:
    if sketch.size == 1 or len(sketch.numbers) != sketch.size:
        return ""
    position = []
    for length in reversed(sketch.shape):
        index, within = divmod(index, length)
        position.append(within)
    return f"at {position[::-1]}, "
