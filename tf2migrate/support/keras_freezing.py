"""Freezes a Keras model into a GraphDef whose inputs and outputs have the names that TF1 gave them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from .freezing import portable_graph_def

__all__ = ["freeze_model", "graph_inputs", "graph_outputs"]

v1 = tf.compat.v1


def freeze_model(model: Any, output_names: Iterable[str] | None = None) -> Any:
    """A GraphDef of `model` in inference mode, with its weights as constants.

    `output_names` are of the form "layer/Operation", such as "scores/Softmax". The default is the model's outputs.
    """
    names = [tensor.op.name for tensor in graph_outputs(model)] if output_names is None else list(output_names)
    if not v1.executing_eagerly_outside_functions():  # the weights then live in Keras's session
        session = v1.keras.backend.get_session()
        return v1.graph_util.convert_variables_to_constants(session, session.graph.as_graph_def(), names)
    inputs = _input_names(model)
    computed = [name for name in dict.fromkeys(names) if name not in inputs]
    ends = [_layer_output(model, name, position, len(computed)) for position, name in enumerate(computed)]
    traced = _trace(model, ends, lambda tensors: list(map(_within_layer, tensors, computed)))
    frozen = convert_variables_to_constants_v2(traced)
    with tf.Graph().as_default():
        sources = _stand_ins(model.inputs, inputs)
        input_map = {old.name: new for old, new in zip(frozen.inputs, sources, strict=False)}
        results = tf.import_graph_def(
            frozen.graph.as_graph_def(), input_map, [t.name for t in frozen.outputs], "frozen"
        )
        for result, name in zip(results, computed, strict=True):
            tf.identity(result, name=name)
        graph_def = portable_graph_def(names)
    for name in computed:
        _name_the_source(graph_def, name)
    return v1.graph_util.extract_sub_graph(graph_def, names)


def _name_the_source(graph_def: Any, name: str) -> None:
    """Give an Identity's name to the operation behind it, since tools that optimize a graph drop Identity nodes."""
    nodes = {node.name: node for node in graph_def.node}
    source = nodes[name]
    while source.op == "Identity" and source.input[0].startswith("frozen/") and source.input[0] in nodes:
        source = nodes[source.input[0]]
    if source.op == "Identity":
        return
    graph_def.node.remove(nodes[name])
    former = re.compile(rf"(\^?){re.escape(source.name)}(:\d+)?")
    for node in graph_def.node:
        node.input[:] = [f"{m[1]}{name}{m[2] or ''}" if (m := former.fullmatch(text)) else text for text in node.input]
    source.name = name


def graph_inputs(model: Any) -> list[tf.Tensor]:
    """Stand-ins for `model.inputs` that have the names which `freeze_model` gives."""
    if not v1.executing_eagerly_outside_functions():
        return model.inputs
    with tf.Graph().as_default():
        return _stand_ins(model.inputs, _input_names(model))


def graph_outputs(model: Any) -> list[tf.Tensor]:
    """Stand-ins for `model.outputs` that have the names which `freeze_model` gives."""
    if not v1.executing_eagerly_outside_functions():
        return model.outputs
    kinds: list[str] = []
    _trace(model, model.outputs, lambda tensors: kinds.extend(_kind(tensor.op) for tensor in tensors))
    names = [f"{_layer_of(tensor).name}/{kind}" for tensor, kind in zip(model.outputs, kinds, strict=True)]
    with tf.Graph().as_default():
        return _stand_ins(model.outputs, names)


def _stand_ins(tensors: list[Any], names: list[str]) -> list[tf.Tensor]:
    return [tf.raw_ops.Placeholder(dtype=t.dtype, shape=t.shape, name=n) for t, n in zip(tensors, names, strict=True)]


def _layer_of(tensor: Any) -> Any:
    return tensor._keras_history[0]


def _input_names(model: Any) -> list[str]:
    """Keras 3 calls an unnamed input "input_layer", where TF1 said "input_1" or, for `input_shape=`, "dense_input"."""
    names = []
    for tensor in model.inputs:
        name = _layer_of(tensor).name
        if unnamed := re.fullmatch(r"input_layer(?:_(\d+))?", name):
            first = model.layers[0]
            implied = getattr(first, "_input_shape_arg", None) is not None
            name = f"{first.name}_input" if implied else f"input_{int(unnamed[1] or 0) + 1}"
        names.append(name)
    return names


def _layer_output(model: Any, name: str, position: int, count: int) -> Any:
    layer_name = name.split("/")[0]
    for tensor in model.outputs:
        if _layer_of(tensor).name == layer_name:
            return tensor
    for layer in model.layers:
        if layer.name == layer_name:
            return layer.output
    if count == len(model.outputs):  # stand-alone Keras numbered its layers from 1
        return model.outputs[position]
    raise ValueError(f"Cannot freeze {name!r}: the model has no layer {layer_name!r}.")


def _trace(model: Any, ends: list[Any], finish: Any) -> Any:
    base = next(cls for cls in type(model).__mro__ if cls.__name__ == "Model")  # of whichever Keras made the model
    part = base(model.inputs if len(model.inputs) > 1 else model.inputs[0], ends)

    def serve(*inputs: tf.Tensor) -> Any:
        return finish(tf.nest.flatten(part(list(inputs) if len(inputs) > 1 else inputs[0], training=False)))

    return tf.function(serve).get_concrete_function(*[tf.TensorSpec(t.shape, t.dtype) for t in model.inputs])


def _kind(operation: tf.Operation) -> str:
    """The last part of the name that TF1 gave to an operation."""
    name = re.sub(r"_\d+$", "", operation.name.rpartition("/")[2])
    return "BiasAdd" if name == "Add" and operation.inputs[0].op.type == "MatMul" else name


def _within_layer(tensor: tf.Tensor, name: str) -> tf.Tensor:
    """Go back from a layer's output to the operation named: "scores/BiasAdd" comes before "scores/Softmax"."""
    scope, kind = tensor.op.name.rpartition("/")[0], re.sub(r"_\d+$", "", name.rpartition("/")[2])
    while _kind(tensor.op) != kind:
        if not tensor.op.inputs or not tensor.op.inputs[0].op.name.startswith(scope + "/"):
            raise ValueError(f"Cannot freeze {name!r}: that layer has no operation {kind!r} now.")
        tensor = tensor.op.inputs[0]
    return tensor
