"""Runs the graph as the file has it."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tf2migrate.convert.graphs import excerpt
from tf2migrate.convert.graphs.switches import Inference
from tf2migrate.convert.samples import FIXED_DRAW, Failed
from tf2migrate.convert.tf_ops import RANDOM, split_name

v1 = tf.compat.v1
_CHANNELS_LAST_ONLY: tuple[str, ...] = (
    "Conv2D",
    "Conv3D",
    "DepthwiseConv2dNative",
    "Conv2DBackpropInput",
    "Conv3DBackpropInputV2",
)
_CHANNELS_LAST_ONLY += ("MaxPool", "AvgPool", "MaxPool3D", "AvgPool3D")


class OriginalGraph:
    def __init__(
        self, graph: Any, weights: Mapping[str, Any], inference: Inference, inputs: list[str], outputs: list[str]
    ) -> None:
        nodes = {node.name: node for node in graph.node}
        for name, (scaled, index) in inference.bypasses.items():
            _rewire(nodes[name], "Identity", [nodes[scaled].input[index]], nodes[name].attr["T"].type)
        for node in nodes.values():
            if node.op in RANDOM:
                _fix_draw(graph, node)
            elif (
                node.op in _CHANNELS_LAST_ONLY
                and "data_format" in node.attr
                and node.attr["data_format"].s[:2] == b"NC"
            ):
                _move_channels(graph, node)
        self._graph = excerpt.imported(graph)
        self.inputs, self._outputs = inputs, outputs
        self._feeds = {f"{name}:0": value for name, value in weights.items() if name in nodes}
        self._feeds |= {tensor.name or "": value for tensor, value in inference.feeds.items()}
        self._shape_of: dict[str, Any] = {}

    def predict(self, sample: Sequence[Any]) -> list[Any]:
        return self.values(sample, self._outputs)

    def values(self, sample: Sequence[Any], fetches: Sequence[Any]) -> list[Any]:
        # Optimizing the graph would copy its weights several times over, for a few runs.
        config = v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        try:
            with v1.Session(graph=self._graph, config=config) as session:
                return list(session.run(list(fetches), self._feeds | dict(zip(self.inputs, sample, strict=True))))
        except (tf.errors.OpError, ValueError) as error:
            raise Failed(error) from None

    def shapes(self, sample: Sequence[Any], names: Sequence[str]) -> list[tuple[int, ...]]:
        with self._graph.as_default():
            for name in names:
                if name not in self._shape_of:
                    self._shape_of[name] = tf.raw_ops.Shape(input=self._graph.get_tensor_by_name(name))
        found = self.values(sample, [*(self._shape_of[name] for name in names), *self._outputs])
        return [tuple(shape.tolist()) for shape in found[: len(names)]]


def _fix_draw(graph: Any, node: Any) -> None:
    dtype, shape_type = node.attr["dtype"].type, node.attr["T"].type
    _rewire(node, "Fill", [node.input[0], _constant(graph, node, FIXED_DRAW, dtype), *node.input[1:]], dtype)
    node.attr["index_type"].type = shape_type


def _move_channels(graph: Any, node: Any) -> None:
    """On a CPU, these ops take channels last. So the op runs between two transposes."""
    rank, dtype = len(node.attr["data_format"].s), node.attr["T"].type
    to_last, place = [0, *range(2, rank), 1], 2 if "Backprop" in node.op else 0
    order = _constant(graph, node, to_last, tf.int32)
    inner = graph.node.add(name=f"{node.name}/channels_last", op=node.op, input=node.input, attr=node.attr)
    inner.attr["data_format"].s = b"NHWC" if rank == 4 else b"NDHWC"
    for key in {"strides", "ksize", "dilations"} & set(inner.attr):
        inner.attr[key].list.i[:] = [node.attr[key].list.i[axis] for axis in to_last]
    moved = graph.node.add(name=f"{inner.name}/input")
    _rewire(moved, "Transpose", [node.input[place], order], dtype)
    inner.input[place] = moved.name
    if place:
        sizes = graph.node.add(name=f"{inner.name}/sizes", op="Gather", input=[node.input[0], order])
        sizes.attr["Tparams"].type = sizes.attr["Tindices"].type = tf.int32.as_datatype_enum
        inner.input[0] = sizes.name
    _rewire(
        node, "Transpose", [inner.name, _constant(graph, node, [0, rank - 1, *range(1, rank - 1)], tf.int32)], dtype
    )


def _constant(graph: Any, beside: Any, value: Any, dtype: Any) -> str:
    # The control input puts it in the same branch or loop.
    control = "^" + split_name(beside.input[0])[0]
    node = graph.node.add(name=f"{beside.name}/constant_{len(graph.node)}", op="Const", input=[control])
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, dtype))
    node.attr["dtype"].type = node.attr["value"].tensor.dtype
    return str(node.name)


def _rewire(node: Any, op: str, inputs: list[str], dtype: int) -> None:
    node.op, node.input[:] = op, inputs
    node.attr.clear()
    node.attr["T"].type = dtype
