"""Layers that join branches."""

from tf2migrate.convert.network import Layer, Network, as_list, call
from tf2migrate.convert.patterns.weights import outside_loops

_KINDS = {"Add": "Add", "AddN": "Add", "Sub": "Subtract", "Mul": "Multiply", "Maximum": "Maximum", "Minimum": "Minimum"}


def merges(network: Network) -> None:
    data = network.computed_from("Placeholder")
    for node in outside_loops(network, *_KINDS, "ConcatV2"):
        parts, result = node.inputs[:-1] if node.op == "ConcatV2" else node.inputs, node.output
        if not (result.is_float and (result.rank or 0) > 1 and len(parts) > 1 and all(t.node in data for t in parts)):
            continue
        if node.op != "ConcatV2":
            if all(part.dims == result.dims for part in parts):
                call(Layer(_KINDS[node.op]), parts, result, as_list)
        elif axis := (node.inputs[-1].scalar or 0) % (result.rank or 1):
            options = {} if axis + 1 == result.rank else {"axis": axis}
            call(Layer("Concatenate", (), options), parts, result, as_list)
