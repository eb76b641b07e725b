"""Layers that join branches."""

from tf2migrate.convert.network import Layer, Network, Tensor, as_list, call
from tf2migrate.convert.patterns.weights import outside_loops

_KINDS = {"Add": "Add", "AddN": "Add", "Sub": "Subtract", "Mul": "Multiply", "Maximum": "Maximum", "Minimum": "Minimum"}


def merges(network: Network) -> None:
    data = {tensor for node in network.computed_from("Placeholder") for tensor in node.outputs}
    for node in outside_loops(network, *_KINDS, "ConcatV2"):
        parts, result = node.inputs[:-1] if node.op == "ConcatV2" else node.inputs, node.output
        if not (result.is_float and (result.rank or 0) > 1 and len(parts) > 1 and all(t in data for t in parts)):
            continue
        if node.op != "ConcatV2":
            if all(_broadcasts(part, result) for part in parts):
                call(Layer(_KINDS[node.op]), parts, result, as_list)
        elif axis := (node.inputs[-1].scalar or 0) % (result.rank or 1):
            options = {} if axis + 1 == result.rank else {"axis": axis}
            call(Layer("Concatenate", (), options), parts, result, as_list)


def _broadcasts(part: Tensor, result: Tensor) -> bool:
    """Keras's layers want equal ranks and batches."""
    pairs = list(zip(part.dims, result.dims, strict=False))
    return part.rank == result.rank and pairs[0][0] == pairs[0][1] and all(a in (1, b) for a, b in pairs)
