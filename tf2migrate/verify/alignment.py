"""Pairs the values of two runs between the same two updates. A rewrite may regroup, reorder or add reads."""

from collections.abc import Iterator, Sequence

from tf2migrate.verify import distance
from tf2migrate.verify.options import Tolerance
from tf2migrate.verify.recording import Stage, Step, Value

Pair = tuple[Value, Value | None]
_IN_FIXED_ORDER = ("session", "keras", "scipy")


def pair_values(old: Stage, new: Stage, spare: list[Value], tolerance: Tolerance) -> tuple[list[Pair], list[Value]]:
    """Also returns the new values left over. `spare` are the last stage's: eager code may read its loss early."""
    direct, new_direct = ([step for step in stage.steps if step.direct] for stage in (old, new))
    if old.has_gap:
        new_direct = new_direct[: len(direct)]
    pairs: list[Pair] = []
    steps, new_steps = old.steps, new.steps
    if _outline(direct) == _outline(new_direct) and all(step.kind in _IN_FIXED_ORDER for step in direct):
        pairs += zip(_values(direct), _values(new_direct), strict=True)
        steps, new_steps = ([step for step in stage.steps if not step.direct] for stage in (old, new))
    free = _values(new_steps)
    pairs += _by_likeness(_values(steps), free, list(spare), tolerance)
    return pairs, free


def _outline(steps: list[Step]) -> list[tuple[str, int]]:
    return [(step.kind, len(step.values)) for step in steps]


def _values(steps: list[Step]) -> list[Value]:
    return [value for step in steps for value in step.values]


def _by_likeness(values: list[Value], free: list[Value], spare: list[Value], tolerance: Tolerance) -> Iterator[Pair]:
    """Equal values pair first. What is left pairs by shape and order, and will show as a difference."""

    def are_equal(value: Value, other: Value) -> bool:
        a, b = value.sketch, other.sketch
        if a.shape != b.shape or (a.kind == "float" and len(a.numbers) > 1 and _far_apart(a.numbers, b.numbers)):
            return False
        return not distance.between_values(a, b, tolerance).too_large

    everything = list(free)
    partners: dict[int, Value] = {}
    for is_partner in (are_equal, _have_one_name, _have_one_shape):
        for index, value in enumerate(values):
            for pool in (free, spare) if value.step.updates and is_partner is are_equal else (free,):
                if index not in partners:
                    found = next((at for at, other in enumerate(pool) if is_partner(value, other)), None)
                    if found is not None:
                        partners[index] = pool.pop(found)
    for index, value in enumerate(values):
        # What was fetched twice may be read once now. Failing that, a result of another shape is the likely partner.
        partner = partners.get(index) or next((other for other in everything if are_equal(value, other)), None)
        if partner is None and value.step.direct:
            found = next((at for at, other in enumerate(free) if _have_one_role(value, other)), None)
            partner = None if found is None else free.pop(found)
        yield value, partner


def _far_apart(numbers: Sequence[float], others: Sequence[float]) -> bool:
    """A quick test that spares most pairs the full one."""
    return any(abs(a - b) > 1 + abs(a) for a, b in zip(numbers[:8], others[:8], strict=False))


def _have_one_name(value: Value, other: Value) -> bool:
    return bool(value.name) and value.name == other.name and _have_one_shape(value, other)


def _have_one_shape(value: Value, other: Value) -> bool:
    comparable = value.step.direct or value.sketch.kind == "float"
    return comparable and (value.sketch.shape, value.sketch.kind) == (other.sketch.shape, other.sketch.kind)


def _have_one_role(value: Value, other: Value) -> bool:
    return other.step.direct and value.sketch.kind == other.sketch.kind
