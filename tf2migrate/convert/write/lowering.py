"""Leaves a network with only what `build_model` can hold: inputs, calls of layers, `keras.ops` and small constants."""

import sys

import numpy as np

from tf2migrate.convert.evaluation import is_pure
from tf2migrate.convert.graphs.control_flow import inside_loops
from tf2migrate.convert.network import SHAPE_OPS, Code, Layer, Network, Node, Parameter, Tensor, ancestors, call
from tf2migrate.convert.tf_ops import RANDOM
from tf2migrate.convert.write import keras_ops, tf_layers

_LARGEST_LITERAL = 16


def tangled_weights(network: Network) -> set[str]:
    """The weights of layers that are also used in a way that can't be read from the layer."""
    layers = [node.attrs["layer"] for node in network.each("Recurrence")]  # one layer would have to run two ways
    layers += [
        owner for node in network.each("Const") if (owner := network.owners.get(node)) and not _borrowed(owner, node)
    ]
    return {root.name for root, owner in network.owners.items() if owner in layers}


def lower(network: Network) -> dict[str, str]:
    """Returns why, for each node that can't be written."""
    problems, inside = {}, inside_loops(network)
    for node in network.nodes():
        is_in_loop = any(condition is None for condition, _ in node.attrs.get("context", ()))
        if node.op not in ("Layer", "Placeholder") and not tf_layers.can_write(node):
            problems[node.name] = "is control flow of a form that has no equivalent"
        elif node.op in RANDOM and is_in_loop and node not in inside:
            problems[node.name] = "draws random numbers in each turn of a loop"
    if not problems:
        _hold_constants(network)
        _wrap_ops(network)
    return problems


def _hold_constants(network: Network) -> None:
    """Weights that no layer took, and constants too large for the source, go into the weights file."""
    trained = set(ancestors(network.outputs, lambda node: node.op == "StopGradient"))
    for node in network.each("Const"):
        tensor, value = node.output, node.attrs["value"]
        needs_tensor = tensor in network.outputs or any(user.op == "Layer" for user in tensor.users)
        is_small = value.size <= _LARGEST_LITERAL or tensor.dtype == "string"
        if node in network.owners:
            layer = _borrowed(network.owners[node], node)
            assert layer is not None
        elif node.attrs["role"] == "weight" and node in trained:
            layer = Layer("Weight", (value.shape,), {}, {"value": Parameter(value)})
        elif is_small and not needs_tensor and node.attrs["role"] == "constant":
            continue
        else:
            typed = () if tensor.dtype == "float32" else (tensor.dtype,)
            layer = Layer("Constant", (value.shape, *typed), {}, {"value": Parameter(value)})
        call(layer, network.inputs[:1], tensor).position = sys.maxsize  # written just before its use


def _borrowed(owner: Layer, node: Node) -> Layer | None:
    value = node.attrs["value"]
    for name, weight in owner.weights.items():
        if weight.roots == (node,) and owner.kind != "Bidirectional":
            if np.array_equal(weight.value.ravel(), value.ravel()):
                return Layer("WeightOf", (owner, name, value.shape))
            if np.array_equal(weight.value.T, value):
                return Layer("WeightOf", (owner, name, value.shape), {"transpose": True})
    return None


def _wrap_ops(network: Network) -> None:
    data, hidden = network.computed_from("Placeholder"), _hidden(network)
    for node in network.nodes():
        if node in hidden or node.op in ("Layer", "Placeholder", "Const", "ArrayStack"):
            continue
        node.attrs["is_data"] = node in data
        # A reshape to a known shape doesn't read the tensor that computed it.
        read = node.inputs[:1] if node.op == "Reshape" else node.inputs
        is_open = all(t.node not in hidden for t in read) and any(t.op != "Const" for t in read)
        if is_open and keras_ops.expression(node, [Code("x")] * len(node.inputs)):
            node.inputs = list(read)
        else:
            _wrap(network, node, hidden)


def _hidden(network: Network) -> set[Node]:
    """What is written inside the layer that needs it: loop bodies, arrays, and all that is computed from shapes."""
    hidden = inside_loops(network)
    sized: set[Node] = set()
    for node in network.nodes():
        makers = {tensor.node for tensor in node.inputs if tensor.op != "Const"}
        is_needed = any(t in network.outputs or any(u.op == "Layer" for u in t.users) for t in node.outputs)
        if not is_needed and (node.op in SHAPE_OPS or (is_pure(node) and makers and makers <= sized)):
            sized.add(node)
        elif node.op == "Array" or (node.output.dtype == "variant" and node.op != "While"):
            hidden.add(node)
    return hidden | sized


def _wrap(network: Network, root: Node, hidden: set[Node]) -> None:
    outputs: list[Tensor] = []
    for tensor in root.outputs:
        stacks = [user.output for user in tensor.users if user.op == "ArrayStack"]
        outputs += stacks or [tensor] * (tensor.node is root and network.is_used(tensor))
    own = {root, *(tensor.node for tensor in outputs)}
    nodes = ancestors(outputs, lambda node: node not in hidden and node not in own)
    inputs = list(dict.fromkeys(t for n in nodes for t in n.inputs if t.node not in nodes and t.op != "Const"))
    inputs.sort(key=lambda tensor: tensor not in root.inputs)
    users = [tensor.users for tensor in outputs]
    for tensor in outputs:
        tensor.users = []
    layer = Layer("Loop" if root.op == "While" else root.op, source=tf_layers.method(inputs, outputs))
    layer.scope = root.scope if root.op == "While" else ""
    if any(tensor.is_float and tensor.dtype != "float32" for tensor in inputs):
        layer.options["autocast"] = False
    for tensor, former in zip(outputs, users, strict=True):
        tensor.users = former
    call(layer, inputs or network.inputs[:1], outputs)
