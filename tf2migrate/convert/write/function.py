"""Writes a lowered network as the function that builds it."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from tf2migrate.convert.network import Code, Layer, Network, Node, Tensor
from tf2migrate.convert.write import keras_ops
from tf2migrate.convert.write.naming import is_chosen, layer_names, op_names, variable_for
from tf2migrate.convert.write.text import Names, called, harmless, literal

_DEEPEST_NESTING = 3
_LONGEST_UNBROKEN = 30
_HOLDERS = ("Weight", "Constant", "WeightOf")


class Function:
    def __init__(self, network: Network, reserved: set[str], maker: Callable[[Layer], str], free_batch: bool) -> None:
        """`maker` gives what is called to make a layer."""
        self._network, self._maker, self._free_batch = network, maker, free_batch
        self._variables = Names({*reserved, "x"})
        self._calls = network.calls()
        names = Names()
        ops, wanted = op_names(network), [harmless(tensor.node.name) or "input" for tensor in network.inputs]
        self.input_names = [names.new(name + "_input" * (name.rstrip("_0123456789") in ops)) for name in wanted]
        self.layer_names = layer_names(network, list(self._calls), names)
        self._made: dict[Layer, Code] = {}
        self._values: dict[Tensor, Code] = {}
        self._lines: list[str] = []

    def lines(self, name: str) -> list[str]:
        network = self._network
        for tensor, input_name in zip(network.inputs, self.input_names, strict=True):
            wanted = "inputs" if input_name in ("x", "input") or input_name.startswith("Placeholder") else input_name
            self._values[tensor] = self._variables.variable(variable_for(wanted))
            self._lines.append(f"{self._values[tensor]} = {self._input(tensor, input_name)}")
        self._statements()
        ends = [[self._values[tensor] for tensor in side] for side in (network.inputs, network.outputs)]
        model = called("keras.Model", *(side[0] if len(side) == 1 else side for side in ends), name=network.name)
        return [
            f"def {called(name, **network.parameters)}:",
            *(line and f"    {line}" for line in self._lines),
            f"    return {model}",
        ]

    def _input(self, tensor: Tensor, name: str) -> str:
        shape = tensor.shape or ()
        options: dict[str, Any] = {"shape": shape[1:]} if shape else {"batch_shape": ()}
        options |= {"batch_size": shape[0]} if shape and shape[0] and not self._free_batch else {}
        options |= {"dtype": tensor.dtype} if tensor.dtype != "float32" else {}
        return called("keras.Input", **options, name=name)

    def _statements(self) -> None:
        nodes = [node for node in self._network.nodes() if node.op not in ("Placeholder", "Const")]
        depth: dict[Node, int] = {}
        for node in nodes:  # an op that only feeds another is written inside it
            user = self._network.only_user(node.output) if len(node.outputs) == 1 else None
            level = 1 + sum(depth.get(tensor.node, 0) for tensor in node.inputs)
            if node.op != "Layer" and user and user.op != "Layer" and level < _DEEPEST_NESTING and len(user.inputs) < 4:
                depth[node] = level
        statements = [node for node in nodes if node not in depth]
        steps = [node for node in statements if node.op != "Layer" or node.attrs["layer"].kind not in _HOLDERS]
        following = dict(pairwise(steps))

        def reader(node: Node) -> Node:
            return reader(node.output.users[0]) if node in depth else node

        for node in statements:
            text = self._expression(node)
            is_chained = len(node.outputs) == 1 and node.output not in self._network.outputs
            if is_chained and {reader(user) for user in node.output.users} == {following.get(node)}:
                targets = [Code("x")]
            else:
                targets = [self._target(node, tensor) for tensor in node.outputs]
            self._values |= {t: target for t, target in zip(node.outputs, targets, strict=True) if t.node is node}
            self._lines.append(f"{node.attrs.get('targets', ', '.join)(targets)} = {text}")
            if len(statements) > _LONGEST_UNBROKEN and len(node.output.users) > 1:
                self._lines.append("")  # a block ends where the next one's branches start

    def _target(self, node: Node, tensor: Tensor) -> Code:
        network = self._network
        if tensor in network.outputs:
            name = (network.output_names or ["outputs"] * len(network.outputs))[network.outputs.index(tensor)]
            return self._variables.variable(variable_for(name.rpartition("/")[2]) if is_chosen(name) else "outputs")
        if not tensor.users:
            return Code("_")
        name = self.layer_names[node.attrs["layer"]] if node.op == "Layer" else node.name or node.op
        is_shared = node.op == "Layer" and node.attrs["layer"] in self._made
        return self._variables.variable(variable_for(name) + "_out" * is_shared)

    def _expression(self, node: Node) -> Code:
        operands = [self._operand(tensor) for tensor in node.inputs]
        if node.op == "Layer":
            return Code(f"{self._layer(node.attrs['layer'])}({node.attrs['arguments'](operands)})")
        text = keras_ops.expression(node, operands)
        assert text is not None
        return text

    def _operand(self, tensor: Tensor) -> Code:
        if tensor in self._values:
            return self._values[tensor]
        if tensor.op != "Const":
            return self._expression(tensor.node)
        value = tensor.node.attrs["value"]
        return called("np.array", value, tensor.dtype) if value.ndim else Code(literal(value))

    def _layer(self, layer: Layer) -> Code:
        if layer not in self._calls:
            return self._construction(layer)
        if layer not in self._made:
            text = self._construction(layer)
            is_lent = any(layer is argument for other in self._calls for argument in other.args[:1])
            if len(self._calls[layer]) == 1 and not is_lent:
                return text
            self._made[layer] = self._variables.variable(variable_for(self.layer_names[layer]))
            self._lines.append(f"{self._made[layer]} = {text}")
        return self._made[layer]

    def _construction(self, layer: Layer) -> Code:
        if layer.body:
            return called(self._maker(layer))
        options = {key: self._argument(value) for key, value in layer.options.items()}
        if layer in self._calls:
            result = self._calls[layer][0].output
            if result.is_float and result.dtype != "float32" and not layer.source:
                options["dtype"] = result.dtype
            options["name"] = self.layer_names[layer]
        made = called(self._maker(layer), *map(self._argument, layer.args), **options)
        return called("passing_mask", made) if layer.passes_mask else made

    def _argument(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._argument(each) for each in value]
        return self._layer(value) if isinstance(value, Layer) else value
