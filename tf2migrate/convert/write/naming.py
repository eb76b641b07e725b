"""Names layers after their scopes in the original."""

import re
from collections import Counter
from collections.abc import Sequence

from tf2migrate.convert.network import Layer, Network
from tf2migrate.convert.write.text import Names, harmless, snake_case

_LONGEST_VARIABLE = 28


def layer_names(network: Network, layers: Sequence[Layer], names: Names) -> dict[Layer, str]:
    """Layers with weights choose first. Another takes its scope's name if it is alone there: `pool1/MaxPool`."""
    scopes = [layer.scope.split("/") for layer in layers]
    crowd = Counter("/".join(parts[:end]) for parts in scopes for end in range(1, len(parts) + 1))
    ends = zip(network.outputs, network.output_names, strict=False)
    last = {tensor.node.attrs.get("layer"): name for tensor, name in ends}
    found = {}
    for layer in sorted(layers, key=lambda each: not each.weights):
        scope, _, op = layer.scope.rpartition("/")
        wanted = layer.scope
        if not layer.weights and not layer.is_named:
            is_alone = scope and crowd[scope] == 1 and (op[:1].isupper() or op.startswith(("add", "concat", "mul")))
            wanted = last.get(layer) or (scope if is_alone else f"{scope}/{snake_case(op)}")
        found[layer] = names.new(harmless(wanted) or snake_case(layer.kind))
    return found


def variable_for(name: str) -> str:
    """The end of a long name, from a word that starts with a letter."""
    words = harmless(snake_case(name)).split("_")
    endings = (
        "_".join(words[start:]) for start in range(len(words)) if re.match("[a-z]{2}", words[start]) or not start
    )
    return next((ending for ending in endings if len(ending) <= _LONGEST_VARIABLE), "tensor")
