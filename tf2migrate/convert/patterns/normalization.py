"""Batch, layer and instance normalization, fused or spelled out."""

from typing import Any

import numpy as np

from tf2migrate.convert.matching import Found, axes_of, beneath, is_filled_with, match, matches
from tf2migrate.convert.network import Layer, Network, Node, Parameter, Tensor, call
from tf2migrate.convert.patterns.dense import fold_vector, following_vector
from tf2migrate.convert.patterns.weights import changed, claim, is_trained, outside_loops, parameter, per_channel

_SPREAD = ("Add", "variance", "epsilon")
_RSQRT = [("Rsqrt", _SPREAD), ("RealDiv", 1, ("Sqrt", _SPREAD)), ("Reciprocal", ("Sqrt", _SPREAD))]
_SQRT = [("Sqrt", _SPREAD), ("Pow", _SPREAD, 0.5)]
_FACTOR = [("factor=Mul", _RSQRT, "gamma"), ("factor=Rsqrt", _SPREAD)]
_CENTRED = ("Sub", "x", "mean")
_SHIFT = [("Sub", "beta", ("Mul", "mean", "factor")), ("Mul", ("Neg", "mean"), "factor")]
_FORMS = [
    ("Add", ("Mul", "x", _FACTOR), _SHIFT),
    ("Mul", _CENTRED, _RSQRT),
    ("RealDiv", [_CENTRED, ("Mul", "gamma", _CENTRED)], _SQRT),
]
_CONTRIB_GROUPS = ("Add", ("Mul", "x", _FACTOR), ("Add", ("Mul", ("Mul", ("Neg", "mean"), _RSQRT), "gamma"), "beta"))
_DEVIATION = [("SquaredDifference", "x", "mean"), ("Square", _CENTRED), ("Pow", _CENTRED, 2)]
_RESHAPES = ("Squeeze", "Reshape", "StopGradient")
_KERAS_EPSILON, _KERAS_MOMENTUM = 1e-3, 0.99


def fused(network: Network) -> None:
    for node in outside_loops(network, "Reshape"):  # Keras 2's layer normalization takes each row for a channel
        found = match(
            node.output, ("Reshape", ("norm=FusedBatchNorm", ("rows=Reshape", "x", "_"), "one", "zero", "_", "_"), "_")
        )
        if found and is_filled_with(found["one"], 1) and is_filled_with(found["zero"], 0):
            attrs, x, rows = found["norm"].node.attrs, found["x"], found["rows"].dims
            is_by_row = attrs["is_training"] and attrs["data_format"] == "NCHW" and x.dims == node.output.dims
            if is_by_row and rows[:1] + rows[2:] == [1, x.dims[-1], 1]:
                _call(network, node, x, "Layer", -1, attrs["epsilon"], None, None)
    for node in outside_loops(network, "FusedBatchNorm"):
        x, *vectors = node.inputs
        gamma, beta, mean, variance = map(parameter, vectors)
        axis = 1 if node.attrs["data_format"].startswith("NC") else -1
        if gamma is None or beta is None:
            continue
        if node.attrs["is_training"]:
            _batch_statistics(network, node, x, axis, node.attrs["epsilon"], gamma, beta)
        elif mean and variance:
            _call(network, node, x, "Batch", axis, node.attrs["epsilon"], gamma, beta, mean, variance)
    for node in outside_loops(network, "BatchNormWithGlobalNormalization"):
        mean, variance, beta, gamma = map(parameter, node.inputs[1:])
        gamma = gamma if node.attrs["scale_after_normalization"] else None
        if mean and variance and beta:
            _call(
                network, node, node.inputs[0], "Batch", -1, node.attrs["variance_epsilon"], gamma, beta, mean, variance
            )


def spelled_out(network: Network) -> None:
    for node in outside_loops(network, "Add", "Mul", "RealDiv"):
        for found in matches(node.output, _FORMS):
            if found["epsilon"].scalar is not None and found["x"].shape and _spelled_out(network, node, found):
                break


def grouped(network: Network) -> None:
    """The channels are reshaped into groups, normalized, and reshaped back."""
    for node in outside_loops(network, "Reshape"):
        for found in matches(node.inputs[0], [*_FORMS, _CONTRIB_GROUPS]):
            split, rank = found["x"], node.output.rank or 0
            x = split.node.inputs[0] if split.op == "Reshape" and split.rank == rank + 1 else split
            if x.dims != node.output.dims or x.dims[:-1] != split.dims[:-2] or found["epsilon"].scalar is None:
                continue
            weights = [parameter(found[name]) for name in ("gamma", "beta") if name in found]
            vectors = [changed(w, np.ravel) for w in weights if w and w.value.size == x.dims[-1]]
            if _axes_of_moments(found) == [*range(1, rank - 1), rank] and len(vectors) == len(weights) != 1:
                _call(network, node, x, "Group", -1, found["epsilon"].scalar, *vectors, groups=split.dims[-2])
                break


def unit_length(network: Network) -> None:
    """Keras guards against zero with its own epsilon, which matters only for a vector that is nearly zero."""
    data = network.computed_from("Placeholder")
    for node in outside_loops(network, "Mul"):
        found = match(node.output, ("Mul", "x", ("Rsqrt", ("Maximum", ("sum=Sum", ("Square", "x"), "axes"), "least"))))
        axes = found and axes_of(found["axes"], found["x"])
        if not (found and axes and len(axes) == 1 and axes[0] and found["sum"].node.attrs["keep_dims"]):
            continue
        if (found["least"].scalar or 1) < 1e-9 and node in data:
            options = {} if axes[0] + 1 == found["x"].rank else {"axis": axes[0]}
            call(Layer("UnitNormalization", (), options), [found["x"]], node.output)


def scales_and_offsets(network: Network) -> None:
    """Handwritten normalizations apply these afterwards."""
    for op, name, option in (("Mul", "gamma", "scale"), ("Add", "beta", "center")):
        for layer, calls in network.calls().items():
            if layer.options.get(option) is False and layer.options.get("center") is False:
                axis = layer.options.get("axis", -1)
                if isinstance(axis, int):
                    found = [following_vector(network, n.output, op, axis % (n.output.rank or 1)) for n in calls]
                    if fold_vector(network, layer, calls, name, found):
                        del layer.options[option]
                        layer.weights = dict(sorted(layer.weights.items(), key=lambda item: _ORDER.index(item[0])))


_ORDER = ["gamma", "beta", "moving_mean", "moving_variance"]


def _spelled_out(network: Network, node: Node, found: Found) -> bool:
    x, epsilon = found["x"], found["epsilon"].scalar
    rank = x.rank or 0
    vectors = {name: per_channel(found[name], rank) for name in ("gamma", "beta", "mean", "variance") if name in found}
    weights = {name: vector[0] for name, vector in vectors.items() if vector}
    axes = {vector[1] for vector in vectors.values() if vector}
    if len(axes) > 1 or any(name in found and name not in weights for name in ("gamma", "beta")):
        return False
    channel = axes.pop() if axes else rank - 1
    if any(weight.value.shape != (x.shape[channel],) for weight in weights.values()):  # type: ignore[index]
        return False
    axis, gamma, beta = -1 if channel == rank - 1 else channel, weights.get("gamma"), weights.get("beta")
    if "mean" in weights and "variance" in weights:
        return _call(network, node, x, "Batch", axis, epsilon, gamma, beta, weights["mean"], weights["variance"])
    over = _axes_of_moments(found)
    others = [each for each in range(rank) if each != channel]
    if over == [channel] and channel:
        return _call(network, node, x, "Layer", axis, epsilon, gamma, beta)
    if over == others:
        return _batch_statistics(network, node, x, axis, epsilon, gamma, beta)
    if over and over in (others[1:], list(range(1, rank))):
        return _call(network, node, x, "Group", axis, epsilon, gamma, beta, groups=1 if channel in over else -1)
    return False


def _axes_of_moments(found: Found) -> list[int] | None:
    x, mean = found["x"], beneath(found["mean"], *_RESHAPES)
    first = match(mean, ("Mean", "x", "axes"))
    if not first or first["x"] is not x:
        return None
    axes = axes_of(first["axes"], x)
    for second in matches(beneath(found["variance"], *_RESHAPES), ("Mean", _DEVIATION, "axes")):
        if second["x"] is x and beneath(second["mean"], *_RESHAPES) is mean and axes_of(second["axes"], x) == axes:
            return axes
    return None


def _batch_statistics(
    network: Network, node: Node, x: Tensor, axis: int, epsilon: float, gamma: Parameter | None, beta: Parameter | None
) -> bool:
    size = (x.shape or (None,) * 2)[axis]
    if size is None:
        return False
    mean, variance = (Parameter(np.full(size, value, x.dtype)) for value in (0, 1))
    network.note("The graph normalizes by each batch's own statistics even when it predicts, and so does the model.")
    return _call(network, node, x, "BatchStatistics", axis, epsilon, gamma, beta, mean, variance)


def _call(
    network: Network,
    node: Node,
    x: Tensor,
    kind: str,
    axis: int,
    epsilon: float,
    *vectors: Parameter | None,
    **more: Any,
) -> bool:
    weights = {name: vector for name, vector in zip(_ORDER, vectors, strict=False) if vector}
    options = more | ({"axis": axis} if axis != -1 else {})
    momentum = next((root.attrs.get("momentum") for v in vectors[2:] if v for root in v.roots), None)
    options |= {"momentum": momentum} if momentum not in (None, _KERAS_MOMENTUM) else {}
    options |= {} if np.isclose(epsilon, _KERAS_EPSILON, rtol=1e-6, atol=0) else {"epsilon": epsilon}
    for name, option, idle in (("beta", "center", 0), ("gamma", "scale", 1)):
        weight = weights.get(name)
        is_named = weight and any(root.attrs["role"] != "constant" for root in weight.roots)
        if weight is None or (not is_named and (weight.value == idle).all()):
            weights.pop(name, None)
            options[option] = False
    is_trainable = any(is_trained(network, weight) for weight in weights.values())
    layer = claim(network, Layer(f"{kind}Normalization", (), options, weights))
    if layer is None:
        return False
    if kind == "BatchStatistics" and not is_trainable:
        layer.options.pop("trainable", None)  # a frozen one would use moving statistics
    layer.scope = layer.scope or node.scope.removesuffix("/batchnorm") or "normalization"
    call(layer, [x], node.output)
    return True
