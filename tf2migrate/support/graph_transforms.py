"""`tensorflow.tools.graph_transforms`: tidying a frozen graph."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from graphlib import TopologicalSorter

import numpy as np
import tensorflow.compat.v1 as tf

__all__ = ["TransformGraph"]

Options = dict[str, list[str]]
# They change how fast a graph runs, not what it computes, and TensorFlow now does the like when it loads one.
_ONLY_FOR_SPEED = re.compile(r"fold_(old_)?batch_norms|fuse_\w+|flatten_atrous_conv|merge_duplicate_nodes")
_STEP = re.compile(r"\s*(\w+)\s*(?:\(([^()]*)\))?")
_OPTION = re.compile(r'(\w+)\s*=\s*(?:"([^"]*)"|([^\s,]*))')
_CONTROL_FLOW = ("Enter", "Exit", "LoopCond", "Merge", "NextIteration", "Switch")


def TransformGraph(
    input_graph_def: tf.GraphDef, inputs: Sequence[str], outputs: Sequence[str], transforms: Sequence[str]
) -> tf.GraphDef:
    graph = tf.GraphDef()
    graph.CopyFrom(input_graph_def)
    ends = (
        [_node_name(tf.compat.as_str(name)) for name in inputs],
        [_node_name(tf.compat.as_str(name)) for name in outputs],
    )
    for name, listed in _STEP.findall(" ".join(transforms)):
        options: Options = defaultdict(list)
        for key, quoted, bare in _OPTION.findall(listed):
            options[key].append(quoted or bare)
        if name in _TRANSFORMS:
            graph = _TRANSFORMS[name](graph, *ends, options)
        elif _ONLY_FOR_SPEED.fullmatch(name):
            tf.logging.warning("TransformGraph leaves out %s, which doesn't change the graph's results.", name)
        else:
            raise NotImplementedError(f"the transform {name} is not supported; these are: {', '.join(_TRANSFORMS)}")
    return graph


def _node_name(reference: str) -> str:
    return reference.lstrip("^").partition(":")[0]


def _strip_unused_nodes(graph: tf.GraphDef, inputs: list[str], outputs: list[str], options: Options) -> tf.GraphDef:
    for node in (node for node in graph.node if node.name in inputs and node.op != "Placeholder"):
        if node.name in options["name"]:
            at = options["name"].index(node.name)
            dtype, shape = options["type_for_name"][at : at + 1], options["shape_for_name"][at : at + 1]
        else:
            dtype, shape = options["type"], options["shape"]
        word = dtype[0] if dtype else "float"
        _become(node, "Placeholder", tf.as_dtype({"float": "float32", "double": "float64"}.get(word, word)))
        if shape:
            sizes = [None if int(size) < 0 else int(size) for size in shape[0].split(",")]
            node.attr["shape"].shape.CopyFrom(tf.TensorShape(sizes).as_proto())
    return tf.graph_util.extract_sub_graph(graph, outputs)


def _remove_nodes(graph: tf.GraphDef, inputs: list[str], outputs: list[str], options: Options) -> tf.GraphDef:
    """Only nodes with one input go, and their readers take that input."""
    waited_for = {name[1:] for node in graph.node for name in node.input if name.startswith("^")}
    kept = {*inputs, *outputs, *waited_for}
    passed = {
        n.name: n.input[0] for n in graph.node if n.op in options["op"] and len(n.input) == 1 and n.name not in kept
    }
    for node in graph.node:
        for index, name in enumerate(node.input):
            while _node_name(name) in passed:
                name = passed[_node_name(name)]
            node.input[index] = name
        if "_class" in node.attr:  # it may name a node that goes
            del node.attr["_class"]
    return _with_nodes(graph, [node for node in graph.node if node.name not in passed])


def _fold_constants(graph: tf.GraphDef, inputs: list[str], outputs: list[str], options: Options) -> tf.GraphDef:
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(graph, name="")
    constant: set[str] = set()
    for node in _sort_by_execution_order(graph, inputs, outputs, options).node:
        operation = imported.get_operation_by_name(node.name)
        is_pure = not (operation.op_def.is_stateful or node.op.startswith("Placeholder") or node.op in _CONTROL_FLOW)
        if is_pure and node.name not in inputs and all(_node_name(name) in constant for name in node.input):
            constant.add(node.name)
    read = {*outputs, *(_node_name(name) for node in graph.node if node.name not in constant for name in node.input)}
    folded = [node for node in graph.node if node.name in constant & read and node.op != "Const"]
    folded = [node for node in folded if len(imported.get_operation_by_name(node.name).outputs) == 1]
    with tf.Session(graph=imported) as session:
        values = session.run([f"{node.name}:0" for node in folded])
    for node, value in zip(folded, values, strict=True):
        _become_constant(node, value, imported.get_tensor_by_name(f"{node.name}:0").dtype)
    return tf.graph_util.extract_sub_graph(graph, outputs)


def _quantize_weights(graph: tf.GraphDef, inputs: list[str], outputs: list[str], options: Options) -> tf.GraphDef:
    """Each large float constant is stored in eight bits, and widened again when the graph runs."""
    smallest = int(options["minimum_size"][0]) if options["minimum_size"] else 1024
    nodes = []
    for node in graph.node:
        is_float = node.op == "Const" and node.attr["dtype"].type == tf.float32.as_datatype_enum
        value = tf.make_ndarray(node.attr["value"].tensor) if is_float else None
        if value is not None and value.size >= smallest:
            low, high = min(float(value.min()), 0.0), max(float(value.max()), 0.0)
            high = high if high > low else 1.0
            scale = 255 / (high - low)
            levels = np.clip(np.round(value * scale) - round(low * scale), 0, 255).astype(np.uint8)
            parts = {"const": (levels, tf.quint8), "min": (low, tf.float32), "max": (high, tf.float32)}
            node.op = "Dequantize"
            node.ClearField("attr")
            node.attr["T"].type, node.attr["mode"].s = tf.quint8.as_datatype_enum, b"MIN_FIRST"
            node.input[:0] = [f"{node.name}_quantized_{part}" for part in parts]
            for name, (content, dtype) in zip(node.input, parts.values(), strict=False):
                nodes.append(tf.NodeDef(name=name))
                _become_constant(nodes[-1], content, dtype)
        nodes.append(node)
    return _with_nodes(graph, nodes)


def _sort_by_execution_order(
    graph: tf.GraphDef, inputs: list[str], outputs: list[str], options: Options
) -> tf.GraphDef:
    nodes = {node.name: node for node in graph.node}
    before = {
        name: [other for other in map(_node_name, node.input) if nodes[other].op != "NextIteration"]
        for name, node in nodes.items()
    }
    return _with_nodes(graph, [nodes[name] for name in TopologicalSorter(before).static_order()])


def _remove_device(graph: tf.GraphDef, inputs: list[str], outputs: list[str], options: Options) -> tf.GraphDef:
    for node in graph.node:
        node.device = ""
    return graph


def _remove_attribute(graph: tf.GraphDef, inputs: list[str], outputs: list[str], options: Options) -> tf.GraphDef:
    for node in (node for node in graph.node if node.op in (options["op_name"] or [node.op])):
        for name in set(options["attribute_name"]) & set(node.attr):
            del node.attr[name]
    return graph


def _add_default_attributes(graph: tf.GraphDef, inputs: list[str], outputs: list[str], options: Options) -> tf.GraphDef:
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(graph, name="")
    return imported.as_graph_def()


def _become(node: tf.NodeDef, op: str, dtype: tf.DType) -> None:
    node.op = op
    node.ClearField("input")
    node.ClearField("attr")
    node.attr["dtype"].type = dtype.as_datatype_enum


def _become_constant(node: tf.NodeDef, value: object, dtype: tf.DType) -> None:
    _become(node, "Const", dtype)
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, dtype))


def _with_nodes(graph: tf.GraphDef, nodes: list[tf.NodeDef]) -> tf.GraphDef:
    return tf.GraphDef(node=nodes, library=graph.library, versions=graph.versions)


_TRANSFORMS: dict[str, Callable[[tf.GraphDef, list[str], list[str], Options], tf.GraphDef]] = {
    "add_default_attributes": _add_default_attributes,
    "fold_constants": _fold_constants,
    "quantize_weights": _quantize_weights,
    "remove_attribute": _remove_attribute,
    "remove_device": _remove_device,
    "remove_nodes": _remove_nodes,
    "sort_by_execution_order": _sort_by_execution_order,
    "strip_unused_nodes": _strip_unused_nodes,
}
