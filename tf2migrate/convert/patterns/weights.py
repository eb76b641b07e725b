"""What the patterns share: finding a layer's weights, and keeping shared weights shared."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tf2migrate.convert.evaluation import Unknown, evaluate
from tf2migrate.convert.graphs.control_flow import inside_loops
from tf2migrate.convert.network import Layer, Network, Node, Parameter, Tensor, ancestors

_VIEWS = ("Reshape", "ExpandDims", "Squeeze", "Transpose", "StridedSlice", "Slice", "Split", "Unpack", "ConcatV2")
_GENERIC = {"variable", "const", "kernel", "weight", "weights", "w", "filter", "filters", "gamma", "beta", "matrix"}
_GENERIC |= {"depthwise", "moving", "mean", "embeddings", "alpha", "scale", "offset"}


def outside_loops(network: Network, *ops: str) -> Iterator[Node]:
    """Keras builds no layer inside a loop."""
    inside = inside_loops(network)
    return (node for node in network.each(*ops) if node not in inside)


def parameter(tensor: Tensor) -> Parameter | None:
    """The tensor as a weight, if it only rearranges constants."""
    others: list[Node] = []

    def is_other(node: Node) -> bool:
        others.extend([node] * (node.op != "Const" and node.op not in (*_VIEWS, "Cast")))
        return bool(others)

    nodes = ancestors([tensor], is_other)
    if others or not tensor.is_float:
        return None
    try:
        return Parameter(evaluate(tensor), tuple(n for n in nodes if n.op == "Const" and n.output.is_float))
    except Unknown:
        return None


def is_trained(network: Network, weight: Parameter) -> bool:
    """Where the file doesn't tell, whatever stands in a weight's place is one."""
    if any(root.attrs["role"] != "constant" for root in weight.roots):
        return True
    return not network.marks_weights and any(root.attrs["value"].ndim for root in weight.roots)


def per_channel(tensor: Tensor, rank: int | None) -> tuple[Parameter, int] | None:
    """A weight that broadcasts along one axis of a tensor, as a vector, and that axis."""
    weight = parameter(tensor)
    if weight is None or not rank or not 0 < weight.value.ndim <= rank:
        return None
    axes = [axis + rank - weight.value.ndim for axis, size in enumerate(weight.value.shape) if size > 1]
    if len(axes) > 1:
        return None
    return changed(weight, np.ravel), axes[0] if axes else rank - 1


def changed(weight: Parameter, change: Callable[[Any], Any]) -> Parameter:
    return Parameter(change(weight.value), weight.roots)


def claim(network: Network, layer: Layer) -> Layer | None:
    """The layer that has these weights: this one, or an equal one. None if a different layer has some of them."""
    if layer.weights and not any(is_trained(network, weight) for weight in layer.weights.values()):
        layer.options["trainable"] = False
    roots = [root for weight in layer.weights.values() for root in _own_roots(network, weight)]
    if any(root.name in network.loose for root in roots):
        return None
    owners = {network.owners.get(root) for root in roots}
    if owners - {None}:
        owner = owners.pop()
        return owner if not owners and owner and _is_same(owner, layer) else None
    network.owners |= dict.fromkeys(roots, layer)
    layer.scope = layer.scope or (scope_of(roots[0]) if roots else "")
    return layer


def add_weight(network: Network, layer: Layer, name: str, weight: Parameter) -> bool:
    roots = _own_roots(network, weight)
    if any(root in network.owners or root.name in network.loose for root in roots):
        return False
    layer.weights[name] = weight
    network.owners |= dict.fromkeys(roots, layer)
    return True


def scope_of(weight: Node) -> str:
    """`conv1/kernel` belongs to `conv1`, as does `conv1_w`. A bare `Variable_3` says nothing."""
    scope, _, name = weight.name.partition("/read")[0].partition("/part_")[0].rpartition("/")
    words = [word for word in name.split("_") if word.lower() not in _GENERIC]
    words += ["embeddings"] * (bool(words) and name.endswith("_embeddings"))
    is_telling = any(not word.isdecimal() for word in words) and not (scope and len("".join(words)) < 3)
    return "/".join(filter(None, [scope, "_".join(words) if is_telling else ""]))


def _own_roots(network: Network, weight: Parameter) -> list[Node]:
    return [root for root in weight.roots if is_trained(network, Parameter(None, (root,)))]


def _is_same(first: Layer, second: Layer) -> bool:
    if (first.kind, first.args, first.options, list(first.weights)) != (
        second.kind,
        second.args,
        second.options,
        list(second.weights),
    ):
        return False
    pairs = zip(first.weights.values(), second.weights.values(), strict=True)
    return all(a.value is b.value or np.array_equal(a.value, b.value, equal_nan=True) for a, b in pairs)
