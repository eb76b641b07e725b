"""Tells the constants of a frozen graph that were trained weights from those that never were."""

from __future__ import annotations

import re
import weakref
from typing import Any

import tensorflow as tf

__all__ = ["is_former_weight"]

# Freezing leaves in place the operation that read the variable.
_READ = re.compile(r"/read(_\d+)?$|ReadVariableOp(_\d+)?$")
_STATISTIC = re.compile(r"(^|/)(moving_[^/]*|global_step)$")
_AS_FIRST_SEEN: weakref.WeakKeyDictionary[tf.Graph, tuple[set[str], set[str]]] = weakref.WeakKeyDictionary()


def is_former_weight(constant: Any, graph_def: Any = None) -> bool:
    """Whether a `tf.Operation`, or a node of `graph_def`, is a float constant that was a variable before freezing.

    Shapes, epsilons, scale factors and batch norm's moving statistics are not. In a graph that shows no trace of
    any variable, every float constant but a scalar counts.
    """
    is_operation = isinstance(constant, tf.Operation)
    node = constant.node_def if is_operation else constant
    if node.op != "Const" or not tf.as_dtype(node.attr["dtype"].type).is_floating or _STATISTIC.search(node.name):
        return False
    if is_operation and constant.graph not in _AS_FIRST_SEEN:  # rewiring changes who reads what
        _AS_FIRST_SEEN[constant.graph] = _read_constants(constant.graph.as_graph_def())
    names, were_variables = _AS_FIRST_SEEN[constant.graph] if is_operation else _read_constants(graph_def)
    if were_variables:
        return node.name in were_variables
    return node.name in names and bool(node.attr["value"].tensor.tensor_shape.dim)


def _read_constants(graph_def: Any) -> tuple[set[str], set[str]]:
    """The names of all constants, and of those that are read as variables."""
    constants = {node.name for node in graph_def.node if node.op == "Const"}
    reads = (node for node in graph_def.node if node.op == "Identity" and _READ.search(node.name))
    return constants, constants & {read.input[0].partition(":")[0] for read in reads}
