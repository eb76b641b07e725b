"""Finds a piece of a network from its description.

`("Add", ("Mul", "x", "scale"), 1)` is an op with its inputs. A string binds a tensor, which must be the same wherever
the string recurs. A number is a constant of that value, and a list holds alternatives. `"name=Op"` binds its result.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from tf2migrate.convert.network import Tensor

Found = dict[str, Tensor]
_COMMUTATIVE = {"Add", "Mul", "Maximum", "Minimum", "SquaredDifference"}


def match(tensor: Tensor, pattern: Any) -> Found | None:
    return next(matches(tensor, pattern), None)


def matches(tensor: Tensor, pattern: Any, found: Found | None = None) -> Iterator[Found]:
    found = found or {}
    if isinstance(pattern, str):
        if pattern == "_":
            yield found
        elif found.get(pattern, tensor) is tensor:
            yield {**found, pattern: tensor}
    elif isinstance(pattern, list):
        for alternative in pattern:
            yield from matches(tensor, alternative, found)
    elif isinstance(pattern, tuple):
        name, _, op = pattern[0].rpartition("=")
        inputs = tensor.node.inputs
        if tensor.op == op and len(inputs) == len(pattern) - 1 and found.get(name, tensor) is tensor:
            for order in (inputs, inputs[::-1]) if op in _COMMUTATIVE else (inputs,):
                yield from _all(order, pattern[1:], {**found, name: tensor} if name else found)
    elif isinstance(tensor.scalar, int | float) and math.isclose(tensor.scalar, pattern, rel_tol=1e-6):
        yield found


def _all(tensors: Sequence[Tensor], patterns: Sequence[Any], found: Found) -> Iterator[Found]:
    if not tensors:
        yield found
        return
    for first in matches(tensors[0], patterns[0], found):
        yield from _all(tensors[1:], patterns[1:], first)


def beneath(tensor: Tensor, *ops: str) -> Tensor:
    """The tensor before any run of these ops."""
    while tensor.op in ops:
        tensor = tensor.node.inputs[0]
    return tensor


def is_filled_with(tensor: Tensor, number: int) -> bool:
    tensor = beneath(tensor, "Tile", "ExpandDims", "Reshape", "Squeeze", "StridedSlice", "Slice", "Unpack", "Cast")
    if number == 0 and tensor.op in ("Sum", "MatMul"):
        return is_filled_with(tensor.node.inputs[0], 0)
    if tensor.op == "Fill":
        return bool(tensor.node.inputs[1].scalar == number)
    if tensor.op == "ConcatV2":
        return all(is_filled_with(part, number) for part in tensor.node.inputs[:-1])
    if tensor.value is not None:
        return bool((tensor.value == number).all())
    return tensor.op == ("OnesLike" if number else "ZerosLike")


def axes_of(axes: Tensor, tensor: Tensor) -> list[int] | None:
    """A constant's axes of `tensor`, counted from the front."""
    if axes.ints is None or not tensor.rank:
        return None
    return sorted(axis % tensor.rank for axis in axes.ints)
