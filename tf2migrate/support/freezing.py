"""Freezes a concrete function, such as a SavedModel's signature, into a GraphDef."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

__all__ = ["freeze_function"]

v1 = tf.compat.v1


def freeze_function(function: Any, output_names: Iterable[str] | None = None) -> Any:
    """A GraphDef of `function`, with its variables as constants. Inputs and outputs keep their names.

    `output_names` picks among the operations of `function.graph` and the keys of the dict that it returns.
    """
    frozen = convert_variables_to_constants_v2(function)
    wanted = [tensor.op.name for tensor in function.outputs] if output_names is None else list(output_names)
    results = function.structured_outputs
    graph_def = frozen.graph.as_graph_def()
    present = {node.name for node in graph_def.node}
    with tf.Graph().as_default():
        tensors = tf.import_graph_def(graph_def, return_elements=[t.name for t in frozen.outputs], name="")
        if isinstance(results, Mapping):
            for key, tensor in zip(sorted(results), tensors, strict=True):
                if key in wanted and key not in present:
                    tf.identity(tensor, name=key)
        return portable_graph_def(wanted)


def portable_graph_def(output_names: list[str]) -> Any:
    """What the outputs need of the default graph, without the default attributes that older runtimes reject."""
    graph_def = v1.train.export_meta_graph(strip_default_attrs=True).graph_def
    return v1.graph_util.extract_sub_graph(graph_def, output_names)
