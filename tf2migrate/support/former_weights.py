"""Tells the constants of a frozen graph that were trained weights from those that never were."""

from __future__ import annotations

import re
from typing import Any

import tensorflow as tf

__all__ = ["is_former_weight"]

# Freezing leaves in place the operation that read the variable.
_READ = re.compile(r"/read(_\d+)?$|ReadVariableOp(_\d+)?$")
_STATISTIC = re.compile(r"(^|/)(moving_[^/]*|global_step)$")


def is_former_weight(constant: Any, graph_def: Any = None) -> bool:
    """Whether a `tf.Operation`, or a node of `graph_def`, is a float constant that was a variable before freezing.

    Shapes, epsilons, scale factors and batch norm's moving statistics are not.
    """
    node = constant.node_def if isinstance(constant, tf.Operation) else constant
    if node.op != "Const" or not tf.as_dtype(node.attr["dtype"].type).is_floating or _STATISTIC.search(node.name):
        return False
    if isinstance(constant, tf.Operation):
        readers = [op.node_def for op in constant.outputs[0].consumers()]
    else:
        readers = [other for other in graph_def.node if node.name in other.input or f"{node.name}:0" in other.input]
    return any(reader.op == "Identity" and _READ.search(reader.name) for reader in readers)
