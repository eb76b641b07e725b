"""Activations, as TF1 code spells them. Each becomes part of the layer before it, or a layer of its own."""

import math
from typing import Any

from tf2migrate.convert.matching import axes_of, match, matches
from tf2migrate.convert.network import Code, Layer, Network, Tensor, call, redefine
from tf2migrate.convert.patterns.weights import changed, claim, is_trained, outside_loops, parameter

_OPS = {
    "Relu": "relu",
    "Relu6": "relu6",
    "Sigmoid": "sigmoid",
    "Tanh": "tanh",
    "Softmax": "softmax",
    "LogSoftmax": "log_softmax",
    "Elu": "elu",
    "Selu": "selu",
    "Softplus": "softplus",
    "Softsign": "softsign",
    "HardSigmoid": Code("hard_sigmoid"),
}
_RELU = [("Relu", "x"), ("Maximum", "x", 0)]
_NEGATIVE = ("Relu", [("Neg", "x"), ("Mul", "x", -1)])
_CUBE = [("Pow", "x", 3), ("Mul", ("Mul", "x", "x"), "x")]
_TANH = ("Add", 1, ("Tanh", ("Mul", math.sqrt(2 / math.pi), ("Add", "x", ("Mul", 0.044715, _CUBE)))))
_ERF = ("Add", 1, ("Erf", [("RealDiv", "x", math.sqrt(2)), ("Mul", "x", math.sqrt(0.5))]))
_RAMP = ("Relu6", ("Add", "x", 3))
_EXP = ("exp=Exp", ("Sub", "x", ("Max", "x", "axis")))


def _product(factor: Any, number: float) -> list[Any]:
    """x * factor * number, in any order."""
    orders = ((factor, "x", number), ("x", factor, number), (number, "x", factor))
    return [("Mul", a, ("Mul", b, c)) for a, b, c in orders] + [("RealDiv", ("Mul", "x", factor), 1 / number)]


_SPELLED_OUT = {
    "relu": ("Maximum", "x", 0),
    "relu6": [("Maximum", ("Minimum", _RELU, 6), 0), ("Minimum", _RELU, 6), ("ClipByValue", ("Relu", "x"), 0, 6)],
    "silu": ("Mul", "x", ("Sigmoid", "x")),
    "mish": ("Mul", "x", ("Tanh", ("Softplus", "x"))),
    "gelu": _product(_ERF, 0.5),
    Code("approximate_gelu"): _product(_TANH, 0.5),
    "hard_silu": _product(_RAMP, 1 / 6),
    "softmax": ("RealDiv", _EXP, ("Sum", "exp", "axis")),
}
_LEAKY = [
    ("Sub", _RELU, ("Mul", "slope", _NEGATIVE)),
    ("Add", _RELU, ("Mul", ("Neg", "slope"), _NEGATIVE)),
    ("Add", _RELU, ("Mul", "slope", ("Minimum", "x", 0))),
    ("Add", _RELU, ("Mul", ("Mul", "slope", ("Sub", "x", ("Abs", "x"))), 0.5)),
    ("Add", _RELU, ("Mul", "slope", ("Neg", _NEGATIVE))),
]
_LINE = ("Add", ("Mul", "x", 0.2), 0.5)
_HARD_SIGMOID = [("Maximum", ("Minimum", _LINE, 1), 0), ("ClipByValue", _LINE, 0, 1)]
_TAKE_ACTIVATION = ("Dense", "Conv", "DepthwiseConv", "SeparableConv")


def applied(tensor: Tensor) -> tuple[str, Tensor] | None:
    """The Keras name of the activation op that makes the tensor, and its input."""
    return (_OPS[tensor.op], tensor.node.inputs[0]) if tensor.op in _OPS else None


def hard_sigmoids(network: Network) -> None:
    for node in network.each("Maximum", "ClipByValue"):
        if found := match(node.output, _HARD_SIGMOID):
            redefine(node.output, "HardSigmoid", [found["x"]])


def prelu(network: Network) -> None:
    for node in outside_loops(network, "Add", "Sub"):
        found = match(node.output, _LEAKY)
        slope = found and parameter(found["slope"])
        if not (found and slope and is_trained(network, slope) and slope.value.ndim <= (found["x"].rank or 0)):
            continue
        rank = found["x"].rank or 0
        first, *shape = (1,) * (rank - slope.value.ndim) + slope.value.shape
        shared = [axis for axis, size in enumerate(shape, 1) if size == 1]
        if first == 1:
            weights = {"alpha": changed(slope, lambda value, shape=shape: value.reshape(shape))}  # type: ignore[misc]
            if layer := claim(network, Layer("PReLU", (), {"shared_axes": shared} if shared else {}, weights)):
                layer.scope = layer.scope or "prelu"
                call(layer, [found["x"]], node.output)


def functions(network: Network) -> None:
    # Last first, so that relu6 is seen before the relu in it.
    for node in reversed(list(outside_loops(network, *_OPS, "LeakyRelu", "Maximum", "Minimum", *_ARITHMETIC))):
        tensor = node.output
        if not tensor.is_float or not tensor.rank:
            continue
        if found := _spelled_out(tensor) or applied(tensor):
            redefine(tensor, "Activation", [found[1]], name=found[0])
        elif leak := _leak(tensor):
            call(Layer("LeakyReLU", (leak[0],)), [leak[1]], tensor)


def layers(network: Network) -> None:
    for layer, calls in network.calls().items():
        users = [network.only_user(node.output) for node in calls]
        names = {user.attrs["name"] if user and user.op == "Activation" else None for user in users}
        if layer.kind.startswith(_TAKE_ACTIVATION) and len(names) == 1 and None not in names:
            layer.options["activation"] = names.pop()
            for node in calls:
                redefine(node.output.users[0].output, "Layer", node.inputs, **node.attrs)
    for node in network.each("Activation"):
        name = node.attrs["name"]
        layer = Layer("ReLU", (6.0,) * (name == "relu6")) if name.startswith("relu") else Layer("Activation", (name,))
        call(layer, node.inputs, node.output)


_ARITHMETIC = ("Add", "Sub", "Mul", "RealDiv", "ClipByValue")


def _spelled_out(tensor: Tensor) -> tuple[str, Tensor] | None:
    for name, pattern in reversed(_SPELLED_OUT.items()):
        for found in matches(tensor, pattern):
            if "axis" not in found or axes_of(found["axis"], tensor) == [(tensor.rank or 0) - 1]:
                return name, found["x"]
    return None


def _leak(tensor: Tensor) -> tuple[float, Tensor] | None:
    if tensor.op == "LeakyRelu":
        return tensor.node.attrs["alpha"], tensor.node.inputs[0]
    for found in matches(tensor, [*_LEAKY, ("Maximum", "x", ("Mul", "slope", "x"))]):
        if 0 < (found["slope"].scalar or 0) < 1:
            return found["slope"].scalar, found["x"]
    for found in matches(tensor, ("Add", ("Mul", "mean", "x"), ("Mul", "half_gap", ("Abs", "x")))):
        mean, gap = found["mean"].scalar, found["half_gap"].scalar
        if mean and gap and math.isclose(mean + gap, 1, rel_tol=1e-6) and mean > gap:
            return round(mean - gap, 6), found["x"]
    return None
