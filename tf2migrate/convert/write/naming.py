"""Names layers after their scopes in the original."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from tf2migrate.convert.network import Code, Layer, Network
from tf2migrate.convert.tf_ops import definition
from tf2migrate.convert.write import keras_ops
from tf2migrate.convert.write.text import Names, harmless, snake_case

_LONGEST_VARIABLE = 28
_OPERATORS = {
    "Sub": "subtract",
    "Mul": "multiply",
    "RealDiv": "true_divide divide",
    "BiasAdd": "add",
    "Neg": "negative",
}
_OPERATORS |= {"FloorDiv": "floor_divide", "FloorMod": "mod", "Abs": "absolute"}
_OPERATORS |= dict.fromkeys(("StridedSlice", "Slice", "Item"), "get_item")


def layer_names(network: Network, layers: Sequence[Layer], names: Names) -> dict[Layer, str]:
    """Layers with weights choose first. Another takes its scope's name if it is alone there: `pool1/MaxPool`."""
    # slim enters a scope again for each part of a network: `Inception/Inception/Conv/Relu`.
    scopes = {layer: [part for part, _ in groupby(layer.scope.split("/"))] for layer in layers}
    crowd = Counter("/".join(parts[:end]) for parts in scopes.values() for end in range(1, len(parts) + 1))
    ends = zip(network.outputs, network.output_names, strict=False)
    last = {tensor.node.attrs.get("layer"): name for tensor, name in ends if is_chosen(name)}
    found, ops = {}, op_names(network)
    for layer in sorted(layers, key=lambda each: not each.weights):
        scope, _, op = "/".join(scopes[layer]).rpartition("/")
        wanted = layer.scope
        if not layer.weights and not layer.is_named:
            is_alone = scope and crowd[scope] == 1 and (op[:1].isupper() or op.startswith(("add", "concat", "mul")))
            wanted = last.get(layer) or (scope if is_alone else f"{scope}/{snake_case(op)}")
        wanted = harmless(wanted) or snake_case(layer.kind)
        found[layer] = names.new(wanted + "_layer" * (re.sub(r"_\d+$", "", wanted) in ops))
    return found


def is_chosen(name: str) -> bool:
    """Whether a person named this node, and not TensorFlow after its op."""
    op = name.rpartition("/")[2].rstrip("_:0123456789")
    return definition(op) is None and op not in ("add", "mul", "concat", "truediv", "transpose", "strided_slice")


def op_names(network: Network) -> set[str]:
    """Keras names each op after its kind and a running number, and no layer of the model may have that name."""
    nodes = [node for node in network.nodes() if node.op not in ("Layer", "Placeholder", "Const")]
    texts = [keras_ops.expression(node, [Code("x")] * len(node.inputs)) or "" for node in nodes]
    named = {name for text in texts for name in re.findall(r"ops\.(\w+)", text)}
    return named | {name for node in nodes for name in _OPERATORS.get(node.op, snake_case(node.op)).split()}


def variable_for(name: str) -> str:
    """The end of a long name, from a word that starts with a letter."""
    words = harmless(snake_case(name)).split("_")
    endings = (
        "_".join(words[start:]) for start in range(len(words)) if re.match("[a-z]{2}", words[start]) or not start
    )
    return next((ending for ending in endings if len(ending) <= _LONGEST_VARIABLE), "tensor")
