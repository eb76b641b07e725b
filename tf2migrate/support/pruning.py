"""Calls an imported, frozen graph as a function, with no Session."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.eager.context import eager_mode

__all__ = ["frozen_function"]

_PRUNED: weakref.WeakKeyDictionary[tf.Graph, dict[tuple[Any, ...], Any]] = weakref.WeakKeyDictionary()


def frozen_function(graph: tf.Graph, inputs: Iterable[Any], outputs: Any) -> Callable[..., Any]:
    """The part of `graph` from `inputs` to `outputs`, as a function from NumPy values to NumPy values.

    Give tensors or their names; `outputs` may be nested in lists and dicts. Asking again for the same part is cheap.
    """
    sources = tuple(_name(graph, tensor) for tensor in inputs)
    sinks = tuple(_name(graph, tensor) for tensor in tf.nest.flatten(outputs))
    dtypes = [graph.get_tensor_by_name(name).dtype.as_numpy_dtype for name in sources]
    known = _PRUNED.setdefault(graph, {})
    if (sources, sinks) not in known:
        known[sources, sinks] = _prune(graph.as_graph_def(), sources, sinks)
    pruned = known[sources, sinks]

    def call(*values: Any) -> Any:
        with eager_mode():  # the rest of the program may be building graphs
            arguments = [tf.constant(np.asarray(value, dtype)) for value, dtype in zip(values, dtypes, strict=True)]
            return tf.nest.pack_sequence_as(outputs, [result.numpy() for result in pruned(*arguments)])

    return call


def _name(graph: tf.Graph, tensor: Any) -> str:
    return graph.as_graph_element(tensor, allow_operation=False).name


def _prune(graph_def: Any, sources: tuple[str, ...], sinks: tuple[str, ...]) -> Any:
    _replace_early_batch_norm(graph_def)
    with eager_mode():
        # Unlike tf.function, wrap_function can hold TF1's while loops.
        whole = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph_def, name=""), [])
        feeds = [whole.graph.get_tensor_by_name(name) for name in sources]
        fetches = [whole.graph.get_tensor_by_name(name) for name in sinks]
        return whole.prune(feeds, fetches, input_signature=(tuple(map(tf.TensorSpec.from_tensor, feeds)), {}))


def _replace_early_batch_norm(graph_def: Any) -> None:
    """The Inception graphs of 2015 have an operation that a Session still runs and a function doesn't."""
    for node in [node for node in graph_def.node if node.op == "BatchNormWithGlobalNormalization"]:
        x, mean, variance, offset, scale = node.input[:5]
        if not node.attr["scale_after_normalization"].b:
            scale = graph_def.node.add(name=f"{node.name}/no_scale", op="OnesLike", input=[scale]).name
            graph_def.node[-1].attr["T"].CopyFrom(node.attr["T"])
        node.op, node.input[:5] = "FusedBatchNorm", [x, scale, offset, mean, variance]
        node.attr["epsilon"].f, node.attr["is_training"].b = node.attr["variance_epsilon"].f, False
        del node.attr["variance_epsilon"], node.attr["scale_after_normalization"]
