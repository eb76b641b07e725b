"""Computes the parts of a network that depend on no input."""

import inspect
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf

from tf2migrate.convert.network import Node, Tensor
from tf2migrate.convert.tf_ops import RANDOM, definition


class Unknown(Exception):
    """The value depends on an input, or can't be computed."""


def evaluate(tensor: Tensor, given: Mapping[Tensor, Any] | None = None) -> Any:
    node = tensor.node
    if given and tensor in given:
        return np.asarray(given[tensor], tensor.dtype)
    if node.op == "Const":
        return node.attrs["value"]
    if node.op == "If":
        return evaluate(node.inputs[1 if evaluate(node.inputs[0], given) else 2], given)
    if not is_pure(node):
        raise Unknown
    return run(node, [evaluate(each, given) for each in node.inputs])[tensor.index]


def is_pure(node: Node) -> bool:
    known = definition(node.tf_op or node.op)
    is_op = known is not None and node.op not in ("Placeholder", "If", "While", "Merge", "ReadFile", "MatchingFiles")
    return is_op and not known.is_stateful and node.op not in RANDOM and not node.op.startswith("TensorList")


def run(node: Node, values: Sequence[Any]) -> list[Any]:
    try:
        result = getattr(tf.raw_ops, node.tf_op or node.op)(**op_arguments(node, list(map(tf.constant, values))))
    except (tf.errors.OpError, AttributeError, TypeError, ValueError):
        raise Unknown from None
    return [np.asarray(each.numpy(), each.dtype.as_numpy_dtype) for each in tf.nest.flatten(result)]


def op_arguments(node: Node, inputs: Sequence[Any]) -> dict[str, Any]:
    """The keyword arguments of the node's function in `tf.raw_ops`, which infers the attributes of its inputs."""
    known = definition(node.tf_op or node.op)
    arguments, implied, rest = {}, set(), list(inputs)
    for place, argument in enumerate(known.input_arg):
        implied |= {argument.type_attr, argument.number_attr, argument.type_list_attr}
        if argument.number_attr or argument.type_list_attr:
            count = node.attrs.get(argument.number_attr) or len(node.attrs.get(argument.type_list_attr, ()))
            count = count or len(rest) - (len(known.input_arg) - place - 1)
            arguments[argument.name], rest = rest[:count], rest[count:]
        else:
            arguments[argument.name] = rest.pop(0)
    attrs = sorted((a for a in known.attr if a.name not in implied), key=lambda a: a.HasField("default_value"))
    names = [*arguments, *(attr.name for attr in attrs)]
    stated = [
        attr.name for attr in attrs if attr.name in node.attrs and attr.name not in node.attrs.get("defaults", ())
    ]
    arguments |= {name: node.attrs[name] for name in stated}
    # Python renames some of them, and keeps their order.
    renamed = dict(zip(names, _parameters(known.name), strict=False))
    return {renamed.get(name, name): value for name, value in arguments.items()}


@cache
def _parameters(op: str) -> list[str]:
    return list(inspect.signature(getattr(tf.raw_ops, op)).parameters)
