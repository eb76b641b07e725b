"""Dense and Embedding, and the bias of any layer."""

import numpy as np

from tf2migrate.convert.matching import match
from tf2migrate.convert.network import Layer, Network, Node, Parameter, Tensor, blank, call, make, redefine
from tf2migrate.convert.patterns.weights import (
    add_weight,
    changed,
    claim,
    is_trained,
    outside_loops,
    parameter,
    per_channel,
)


def embeddings(network: Network) -> None:
    for node in outside_loops(network, "Gather"):
        table, ids, *axis = node.inputs
        weight = parameter(table)
        if weight is None or weight.value.ndim != 2 or any(each.scalar != 0 for each in axis):
            continue
        if ids.op != "Const" and ids.rank and not node.attrs.get("batch_dims"):
            layer = claim(network, Layer("Embedding", weight.value.shape, {}, {"embeddings": weight}))
            if layer:
                call(layer, [ids], node.output)


def dense(network: Network) -> None:
    data = network.computed_from("Placeholder")
    for node in outside_loops(network, "MatMul", "BatchMatMul"):
        x, kernel = node.inputs[0], parameter(node.inputs[1])
        if kernel is None or kernel.value.ndim != 2 or node.attrs.get("transpose_a") or node.attrs.get("adj_x"):
            continue
        if node.attrs.get("transpose_b") or node.attrs.get("adj_y"):
            kernel = changed(kernel, np.transpose)
        if node not in data or not x.shape or x.shape[-1] is None:
            continue
        layer = claim(network, Layer("Dense", kernel.value.shape[1:], {"use_bias": False}, {"kernel": kernel}))
        if layer:
            layer.scope = layer.scope or node.scope or "dense"
            call(layer, [x], node.output)


def on_last_axis(network: Network) -> None:
    """TF1 flattens the leading axes around a matmul, softmax or normalization. Keras needs no such detour."""
    for node in outside_loops(network, "Reshape"):
        chain, x = [], node.inputs[0]
        while _works_on_last_axis(x.node) and network.only_user(x):
            chain.append(x.node)
            x = x.node.inputs[0]
        result = node.output
        if not chain or x.op != "Reshape" or not result.shape or not x.shape:
            continue
        source = x.node.inputs[0]
        if source.dims[:-1] != result.dims[:-1] or source.dims[-1:] != x.dims[-1:]:
            continue
        for step in reversed(chain):
            target = result if step is chain[0] else blank(step.output, (*result.shape[:-1], step.output.shape[-1]))  # type: ignore[index]
            source = redefine(target, step.op, [source], **step.attrs).output


def _works_on_last_axis(node: Node) -> bool:
    layer = node.attrs.get("layer") if node.op == "Layer" else None
    is_on_last = (
        layer and layer.kind in ("Dense", "BatchNormalization", "LayerNormalization") and "axis" not in layer.options
    )
    return bool(is_on_last) or node.op == "Activation"


def biases(network: Network) -> None:
    for node in outside_loops(network, "BiasAdd"):  # TF1 runs some channels-first layers between two transposes
        found = match(node.inputs[0], ("Transpose", "x", "order"))
        if found and found["order"].ints == [0, 3, 1, 2] and node.attrs.get("data_format") == "NCHW":
            added = make("BiasAdd", [found["x"], node.inputs[1]], found["x"].shape)
            redefine(node.output, "Transpose", [added, found["order"]])
    for layer, calls in network.calls().items():
        if layer.options.get("use_bias") is not False:
            continue
        steps = [following_vector(network, node.output, "Add", channel_axis(layer, node.output)) for node in calls]
        if fold_vector(network, layer, calls, "bias", steps):
            del layer.options["use_bias"]
        elif not network.marks_weights:  # one number for all channels is a bias too, though not of Keras's kind
            for user in (user for node in calls for user in node.output.users if user.op == "Add"):
                for tensor in (each for each in user.inputs if each.value is not None and each.rank == 1):
                    tensor.node.attrs["role"] = "weight"


def channel_axis(layer: Layer, result: Tensor) -> int:
    return 1 if layer.options.get("data_format") == "channels_first" else (result.rank or 0) - 1


def following_vector(network: Network, tensor: Tensor, op: str, axis: int) -> tuple[Tensor, Parameter] | None:
    """The result of adding or multiplying one weight for each channel, if nothing else reads the tensor."""
    user = network.only_user(tensor)
    if user is None or not tensor.shape or user.op not in (op, "BiasAdd" if op == "Add" else op):
        return None
    found = per_channel(user.inputs[user.inputs[0] is tensor], tensor.rank)
    if found is None or not is_trained(network, found[0]) or found[0].value.shape != (tensor.shape[axis],):
        return None
    is_first = user.op == "BiasAdd" and user.attrs.get("data_format") == "NCHW"
    return (user.output, found[0]) if (1 if is_first else found[1]) == axis else None


def fold_vector(
    network: Network, layer: Layer, calls: list[Node], name: str, found: list[tuple[Tensor, Parameter] | None]
) -> bool:
    """A shared layer takes the weight only if each of its calls is followed by the same one."""
    steps = [step for step in found if step]
    if len(steps) < len(calls) or any(weight.roots != steps[0][1].roots for _, weight in steps):
        return False
    if "trainable" in layer.options or not add_weight(network, layer, name, steps[0][1]):
        return False
    for node, (result, _) in zip(calls, steps, strict=True):
        redefine(result, "Layer", node.inputs, **node.attrs)
    return True
