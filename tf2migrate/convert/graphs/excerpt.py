"""The part of a stored graph between inputs and outputs, as a graph with no state: weights are fed like inputs."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow as tf

from tf2migrate.convert.graphs.files import Stored
from tf2migrate.convert.network import Shape
from tf2migrate.convert.tf_ops import (
    VARIABLES,
    NodeDef,
    data_inputs,
    ends_pipeline,
    obstacle,
    output_types,
    split_name,
)

v1 = tf.compat.v1
End = tuple[str, int]  # a node's name, and one of its outputs
_READS = {"ReadVariableOp": "Identity", "Print": "Identity", "ResourceGather": "Gather", "VariableShape": "Shape"}
_PASSES_ON = ("Identity", "Switch", "Enter")


def needed(
    stored: Stored, outputs: Iterable[End], cuts: Iterable[End] = (), whole: bool = False
) -> tuple[list[NodeDef], list[End]]:
    """The nodes that the outputs need, in the file's order, and the tensors at which the search stopped.

    It stops at the end of an input pipeline too, unless the `whole` is wanted.
    """
    given, reached, names = set(cuts), set(), set()
    stack = list(outputs)
    while stack:
        end = stack.pop()
        node = stored.nodes[end[0]]
        if end in given or (ends_pipeline(node.op) and not whole):
            reached.add(end)
        elif node.name not in names:
            names.add(node.name)
            stack += map(split_name, _inputs(stored, node))
    position = {name: index for index, name in enumerate(stored.nodes)}
    nodes = [node for name, node in stored.nodes.items() if name in names]
    return nodes, sorted(reached, key=lambda end: (position[end[0]], end[1]))


def dropped_updates(stored: Stored, nodes: list[NodeDef]) -> list[str]:
    """The variables that are assigned on the way, but for batch norm's, which Keras updates too."""
    controls = [stored.nodes[name[1:]] for node in nodes for name in node.input if name.startswith("^")]
    controls += [stored.nodes[name.lstrip("^")] for node in controls if node.op == "NoOp" for name in node.input]
    updates = [node for node in controls if node.op.startswith("Assign") and node.input]
    names = [split_name(node.input[0])[0] for node in updates if "moving" not in (node.name + node.input[0]).lower()]
    return [name for name in dict.fromkeys(names) if stored.nodes[name].op in VARIABLES]


def fed_name(stored: Stored, end: End) -> str:
    """The name of the placeholder that stands for a tensor."""
    return end[0] if len(output_types(stored.nodes[end[0]])) == 1 else f"{end[0]}_output_{end[1]}"


def graph_def(stored: Stored, nodes: list[NodeDef], cuts: Mapping[End, Shape | None]) -> Any:
    graph = v1.GraphDef()
    graph.versions.producer = stored.producer
    for end, shape in cuts.items():
        types = output_types(stored.nodes[end[0]]) or [tf.float32.as_datatype_enum] * (end[1] + 1)
        graph.node.append(_placeholder(fed_name(stored, end), types[end[1]], shape))
    for node in nodes:
        if node.op in VARIABLES or node.name in stored.values:
            shape = stored.values[node.name].shape if node.name in stored.values else declared_shape(node)
            graph.node.append(_placeholder(node.name, node.attr["dtype"].type, shape))
            continue
        inputs = [fed_name(stored, split_name(n)) if split_name(n) in cuts else n for n in _inputs(stored, node)]
        attrs = {key: value for key, value in node.attr.items() if not key.startswith("_")}
        copy = graph.node.add(name=node.name, op=node.op.removeprefix("Ref"), input=inputs, attr=attrs)
        _read_by_value(copy, _variable_behind(stored, node))
    return graph


def measure_batch(graph: Any) -> list[str]:
    """A placeholder for the batch size becomes the length of the first input. Returns the names of such."""
    placeholders = [node for node in graph.node if node.op in ("Placeholder", "PlaceholderWithDefault")]
    sizes = [node for node in placeholders if re.search("batch_?size", node.name, re.I) and not declared_shape(node)]
    sizes = [node for node in sizes if node.attr["dtype"].type == tf.int32.as_datatype_enum]
    first = next((node for node in placeholders if (declared_shape(node) or (0,))[0] is None), None)
    if first is None:
        return []
    for node in sizes:
        shape = graph.node.add(name=f"{node.name}/shape", op="Shape", input=[first.name])
        shape.attr["T"].type = first.attr["dtype"].type
        zero = graph.node.add(name=f"{node.name}/zero", op="Const")
        zero.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(0))
        node.op, node.input[:] = "Gather", [shape.name, zero.name]
        node.attr.clear()
        zero.attr["dtype"].type = node.attr["Tparams"].type = node.attr["Tindices"].type = tf.int32.as_datatype_enum
    return [node.name for node in sizes]


def imported(graph: Any) -> Any:
    with tf.Graph().as_default() as result:
        tf.import_graph_def(graph, name="")
    return result


def shape_of(stored: Stored, end: End) -> Shape | None:
    """As the file states it, or as far as TensorFlow can infer it."""
    node = stored.nodes[end[0]]
    for key in ("_output_shapes", "output_shapes"):
        if key in node.attr and end[1] < len(node.attr[key].list.shape):
            return _shape(node.attr[key].list.shape[end[1]])
    if node.op.startswith("QueueDequeue"):
        shapes = stored.nodes[split_name(node.input[0])[0]].attr["shapes"].list.shape
        element = _shape(shapes[end[1]]) if end[1] < len(shapes) else None
        return (None, *element) if element is not None and ("Many" in node.op or "UpTo" in node.op) else element
    if node.op.startswith("Decode"):
        return (None, None, node.attr["channels"].i or 3)
    if node.op == "Placeholder":
        shape = declared_shape(node)
        return None if shape == () and stored.producer <= 21 else shape  # old graphs wrote "unknown" as a scalar
    nodes, cuts = needed(stored, [end], whole=ends_pipeline(node.op))
    if any(obstacle(each) for each in nodes):
        return None
    try:
        graph = imported(graph_def(stored, nodes, {cut: shape_of(stored, cut) for cut in cuts}))
        return _shape(graph.get_tensor_by_name(f"{end[0]}:{end[1]}").shape.as_proto())
    except (ValueError, KeyError, tf.errors.OpError):
        return None


def declared_shape(node: NodeDef) -> Shape | None:
    return _shape(node.attr["shape"].shape) if "shape" in node.attr else None


def _shape(proto: Any) -> Shape | None:
    return None if proto.unknown_rank else tuple(None if dim.size < 0 else dim.size for dim in proto.dim)


def _inputs(stored: Stored, node: NodeDef) -> list[str]:
    """Of control inputs, only those count that place a node in a branch or loop. The rest are updates and checks."""
    data = data_inputs(node)
    pivots = [name for name in node.input[len(data) :] if _is_pivot(stored, stored.nodes[name.lstrip("^")])]
    return (data[:1] if node.op == "Print" else data) + pivots


def _is_pivot(stored: Stored, node: NodeDef) -> bool:
    makers = [stored.nodes[split_name(name)[0]] for name in data_inputs(node)]
    if node.op == "Merge":
        return any(maker.op == "Enter" for maker in makers)
    return node.op == "Identity" and [maker.op for maker in makers] == ["Switch"]


def _placeholder(name: str, dtype: int, shape: Shape | None) -> NodeDef:
    node = v1.NodeDef(name=name, op="Placeholder")
    node.attr["dtype"].type = tf.as_dtype(dtype).base_dtype.as_datatype_enum
    node.attr["shape"].shape.CopyFrom(tf.TensorShape(shape).as_proto())
    return node


def _variable_behind(stored: Stored, node: NodeDef) -> NodeDef | None:
    for _ in stored.nodes:
        if not data_inputs(node):
            break
        node = stored.nodes[split_name(node.input[0])[0]]
        if node.op not in _PASSES_ON:
            break
    return node if node.op == "VarHandleOp" else None


def _read_by_value(node: NodeDef, variable: NodeDef | None) -> None:
    if node.op in _READS and not (node.op == "ResourceGather" and node.attr.get("batch_dims", v1.AttrValue()).i):
        dtype = variable.attr["dtype"].type if variable else node.attr["T" if "T" in node.attr else "dtype"].type
        node.op = _READS[node.op]
        for key in set(node.attr) - {"Tindices", "out_type"}:
            del node.attr[key]
        node.attr["Tparams" if node.op == "Gather" else "T"].type = dtype
    elif variable and node.op in _PASSES_ON:
        node.attr["T"].type = variable.attr["dtype"].type
