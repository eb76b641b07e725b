"""Runs the graph as the file has it."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tf2migrate.convert.graphs import excerpt
from tf2migrate.convert.graphs.ops import RANDOM, split_name
from tf2migrate.convert.graphs.switches import Inference
from tf2migrate.convert.samples import FIXED_DRAW, Failed

v1 = tf.compat.v1


class OriginalGraph:
    def __init__(
        self, graph: Any, weights: Mapping[str, Any], inference: Inference, inputs: list[str], outputs: list[str]
    ) -> None:
        nodes = {node.name: node for node in graph.node}
        for name, (scaled, index) in inference.bypasses.items():
            _rewire(nodes[name], "Identity", [nodes[scaled].input[index]], nodes[name].attr["T"].type)
        for node in [node for node in graph.node if node.op in RANDOM]:
            dtype, shape_type = node.attr["dtype"].type, node.attr["T"].type
            # The control input puts the constant in the same branch or loop.
            draw = graph.node.add(
                name=f"{node.name}/fixed_draw", op="Const", input=["^" + split_name(node.input[0])[0]]
            )
            draw.attr["dtype"].type = dtype
            draw.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(FIXED_DRAW, dtype))
            _rewire(node, "Fill", [node.input[0], draw.name, *node.input[1:]], dtype)
            node.attr["index_type"].type = shape_type
        self._graph = excerpt.imported(graph)
        self._inputs, self._outputs = inputs, outputs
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
                return list(session.run(list(fetches), self._feeds | dict(zip(self._inputs, sample, strict=True))))
        except (tf.errors.OpError, ValueError) as error:
            raise Failed(error) from None

    def shapes(self, sample: Sequence[Any], names: Sequence[str]) -> list[tuple[int, ...]]:
        with self._graph.as_default():
            for name in names:
                if name not in self._shape_of:
                    self._shape_of[name] = tf.raw_ops.Shape(input=self._graph.get_tensor_by_name(name))
        found = self.values(sample, [*(self._shape_of[name] for name in names), *self._outputs])
        return [tuple(shape.tolist()) for shape in found[: len(names)]]


def _rewire(node: Any, op: str, inputs: list[str], dtype: int) -> None:
    node.op, node.input[:] = op, inputs
    node.attr.clear()
    node.attr["T"].type = dtype
