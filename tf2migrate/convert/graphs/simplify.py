"""Removes what only obscures the layers: constant arithmetic, repeated ops, and moves that cancel out."""

import math
from typing import Any

import numpy as np

from tf2migrate.convert.evaluation import Unknown, is_pure, run
from tf2migrate.convert.matching import match
from tf2migrate.convert.network import SHAPE_OPS, Network, Node, Tensor, constant, redefine

_LARGEST_FOLDED = 2**24
_LARGEST_SHAPE = 16
# Lengths that stand in for an open axis. What comes out the same for all of them doesn't depend on it.
_STAND_INS = (lambda axis: 1, lambda axis: 41 + 2 * axis, lambda axis: 1201 - 6 * axis)


def fold_constants(network: Network) -> None:
    guesses: dict[Tensor, list[Any]] = {}
    for node in network.nodes():
        if node.op == "If" and node.inputs[0].scalar is not None:
            network.replace(node.output, node.inputs[1 if node.inputs[0].scalar else 2])
        elif node.op != "Const" and is_pure(node):
            try:
                _fold(node, guesses)
            except Unknown:
                continue


def _fold(node: Node, guesses: dict[Tensor, list[Any]]) -> None:
    sizes = [math.prod(t.shape) if t.shape is not None and None not in t.shape else math.inf for t in node.outputs]  # type: ignore[arg-type]
    if all(tensor.value is not None for tensor in node.inputs):
        if any(_LARGEST_FOLDED < size < math.inf for size in sizes):
            return
        runs = [run(node, [tensor.value for tensor in node.inputs])]
    elif node.op in SHAPE_OPS and all(tensor.shape is not None for tensor in node.inputs):
        runs = [[_measured(node, tensor, stand_in) for tensor in node.inputs] for stand_in in _STAND_INS]
    elif all(tensor in guesses or tensor.value is not None for tensor in node.inputs) and max(sizes) <= _LARGEST_SHAPE:
        columns = [guesses.get(tensor) or [tensor.value] * len(_STAND_INS) for tensor in node.inputs]
        runs = [run(node, values) for values in zip(*columns, strict=True)]
    else:
        return
    for tensor, values in zip(node.outputs, zip(*runs, strict=True), strict=True):
        if all(np.array_equal(values[0], other) for other in values[1:]):
            redefine(tensor, "Const", [], value=values[0], role="weight" if node.op == "Dequantize" else "constant")
            tensor.shape = values[0].shape
        else:
            guesses[tensor] = list(values)


def _measured(node: Node, tensor: Tensor, stand_in: Any) -> Any:
    shape = [stand_in(axis) if dim is None else dim for axis, dim in enumerate(tensor.shape or ())]
    value = {"Size": math.prod(shape), "Rank": len(shape)}.get(node.op, shape)
    return np.asarray(value).astype(node.output.dtype)


def merge_duplicates(network: Network) -> None:
    seen: dict[Any, Node] = {}
    for node in network.nodes():
        value = node.output.value
        if value is not None and value.size <= _LARGEST_SHAPE and not (node.output.is_float and value.ndim):
            key: Any = (node.output.dtype, value.shape, repr(value.tolist()))
        elif node.op != "Const" and is_pure(node):
            key = (node.op, *node.inputs, repr([each for each in node.attrs.items() if each[0] != "context"]))
        else:
            continue
        first = seen.setdefault(key, node)
        for old, new in zip(node.outputs, first.outputs, strict=True) if first is not node else ():
            if old.node is node and new.node is first:
                new.sizes, new.shape = (new.sizes, new.shape) if new.sizes or not old.sizes else (old.sizes, old.shape)
                network.replace(old, new)


def remove_idle_moves(network: Network) -> None:
    for node in network.nodes():
        tensor = node.output
        if found := match(tensor, ("Transpose", ("Transpose", "x", "first"), "second")):
            if found["first"].ints and found["second"].ints:
                order = [found["first"].ints[axis] for axis in found["second"].ints]
                node = redefine(tensor, "Transpose", [found["x"], constant(order)])
        elif node.op == "Reshape" and node.inputs[0].op == "Reshape":
            node = redefine(tensor, "Reshape", [node.inputs[0].node.inputs[0], node.inputs[1]])
        if tensor.node is node and _is_idle(node):
            network.replace(tensor, node.inputs[0])
        elif (found := match(tensor, [("Mul", "x", 1), ("RealDiv", "x", 1)])) and found["x"].rank:
            network.replace(tensor, found["x"])


def _is_idle(node: Node) -> bool:
    if node.op == "Transpose":
        return node.inputs[1].ints == list(range(len(node.inputs[1].ints or [None])))
    if node.op == "Reshape":
        return bool(node.output.shape) and node.output.dims == node.inputs[0].dims
    if node.op == "Cast":
        return node.output.dtype == node.inputs[0].dtype
    if node.op == "Pad":
        return node.inputs[1].value is not None and not node.inputs[1].value.any()
    if node.op == "ConcatV2":
        return len(node.inputs) == 2
    return node.op == "Dropout" and node.attrs["rate"] == 0
