"""Writes calls of a graph's own functions, such as TF1's swish, out as the ops that they hold."""

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tf2migrate.convert.job import Refusal
from tf2migrate.convert.tf_ops import NodeDef, argument_types, data_inputs, definition

_DEEPEST = 30


def inline_calls(graph: Any) -> Iterator[NodeDef]:
    library = {function.signature.name: function for function in graph.library.function}
    for node in graph.node:
        yield from _inlined(node, library, 0)


def _inlined(node: NodeDef, library: dict[str, Any], depth: int) -> Iterator[NodeDef]:
    is_call = node.op in ("PartitionedCall", "StatefulPartitionedCall")
    function = library.get(node.attr["f"].func.name if is_call else node.op)
    if function is None or not all(definition(each.op) or each.op in library for each in function.node_def):
        yield node
        return
    if depth > _DEEPEST:
        raise Refusal(f"the graph's functions call each other more than {_DEEPEST} deep, at {node.name}")
    names = dict(zip((each.name for each in function.signature.input_arg), data_inputs(node), strict=False))
    for inner in function.node_def:
        index = 0
        for argument in (definition(inner.op) or library[inner.op].signature).output_arg:
            for offset in range(len(argument_types(inner, argument))):
                names[f"{inner.name}:{argument.name}:{offset}"] = f"{node.name}/{inner.name}:{index}"
                index += 1
    for inner in function.node_def:
        inputs = [names.get(name, name) for name in data_inputs(inner)]
        copy = tf.compat.v1.NodeDef(name=f"{node.name}/{inner.name}", op=inner.op, input=inputs, attr=inner.attr)
        yield from _inlined(copy, library, depth + 1)
    results = function.signature.output_arg
    returned = [names.get(function.ret[each.name], "") for each in results]
    result = tf.compat.v1.NodeDef(name=node.name, op="IdentityN", input=returned)
    result.attr["T"].list.type.extend(each.type for each in results)
    yield result
