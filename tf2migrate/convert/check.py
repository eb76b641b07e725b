"""Builds the model from the files that were written, and runs it beside the original."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from unittest import mock

import keras
import numpy as np
import tensorflow as tf

from tf2migrate.convert.job import SOURCE_FILE, WEIGHTS_FILE
from tf2migrate.convert.network import Layer, Network, Node
from tf2migrate.convert.samples import FIXED_DRAW, Sample
from tf2migrate.convert.write.program import Program
from tf2migrate.convert.write.tf_layers import DRAWS

TOLERANCE = 1e-4  # of a tensor's largest value
_INNER_TOLERANCE = 1e-3
_ROUNDING = 1e-6
_LAYERS_SAMPLED = 6
_LAYERS_AT_ONCE = 40


class Original(Protocol):
    def predict(self, sample: Sample) -> list[Any]: ...
    def values(self, sample: Sample, fetches: Sequence[str]) -> list[Any]: ...


@dataclass(order=True)
class Gap:
    is_too_wide: bool
    difference: float
    largest: float  # of the original's values
    where: str


def save_and_load(network: Network, program: Program, folder: Path) -> Any:
    """The model as its owner will get it."""
    (folder / SOURCE_FILE).write_text(program.source, encoding="utf-8")
    module: dict[str, Any] = {"__name__": "model"}
    exec(compile(program.source, SOURCE_FILE, "exec"), module)
    model = module["build_model"]()
    _assign(model, network, program)
    model.save_weights(folder / WEIGHTS_FILE)
    for weight in model.weights:
        weight.assign(tf.zeros(weight.shape, weight.dtype))
    model.load_weights(folder / WEIGHTS_FILE)
    return model


def _assign(model: Any, network: Network, program: Program) -> None:
    for layer in network.calls():
        made = model.get_layer(program.layer_names[layer])
        inner = next((each for each in layer.args if isinstance(each, Layer) and each.body), None)
        if layer.body or inner:
            _assign(made.layer if inner else made, (inner or layer).body, program)  # type: ignore[arg-type]
        elif layer.weights:
            made.set_weights([weight.value for weight in layer.weights.values()])


def predict(model: Any, sample: Sample) -> list[Any]:
    for layer in model._flatten_layers():
        if getattr(layer, "stateful", False):
            layer.reset_state()
    with _fixed_draws():
        inputs = [tf.constant(array) for array in sample[: len(model.inputs)]]
        return keras.tree.flatten(model.predict_on_batch(inputs[0] if len(inputs) == 1 else inputs))


def widest_gap(
    names: Sequence[str], expected: Sequence[Any], found: Sequence[Any], tolerance: float = TOLERANCE
) -> Gap:
    return max(_gap(*each, tolerance) for each in zip(names, expected, found, strict=True))


def inner_gap(model: Any, network: Network, program: Program, original: Original, sample: Sample) -> Gap | None:
    """An output that saturates, as a softmax does, can hide a fault. So some layers before it are compared too."""
    nodes = [calls for calls in _comparable(network) if calls[0].output not in network.outputs]
    chosen = nodes[:: -max(1, len(nodes) // _LAYERS_SAMPLED)]
    return next((gap for gap in _layer_gaps(model, chosen, program, original, sample, _INNER_TOLERANCE)), None)


def first_gap(model: Any, network: Network, program: Program, original: Original, sample: Sample) -> Gap | None:
    return next(_layer_gaps(model, _comparable(network), program, original, sample, TOLERANCE), None)


def _comparable(network: Network) -> list[list[Node]]:
    """The calls of each layer whose first result the original computes too."""
    results = [(calls, calls[0].output, layer.is_named) for layer, calls in network.calls().items()]
    return [
        calls for calls, tensor, is_keras in results if tensor.name and tensor.is_float and (tensor.sizes or is_keras)
    ]


def _layer_gaps(
    model: Any, nodes: list[list[Node]], program: Program, original: Original, sample: Sample, tolerance: float
) -> Iterator[Gap]:
    for start in range(0, len(nodes), _LAYERS_AT_ONCE):
        some = nodes[start : start + _LAYERS_AT_ONCE]
        names = [program.layer_names[calls[0].attrs["layer"]] for calls in some]
        # The model's own outputs keep every input connected.
        results = [
            model.get_layer(name)._inbound_nodes[-len(calls)].outputs[0]
            for name, calls in zip(names, some, strict=True)
        ] + model.outputs
        found = predict(keras.Model(model.input, results), sample)
        expected = original.values(sample, [calls[0].output.name or "" for calls in some])
        gaps = (_gap(*each, tolerance) for each in zip(names, expected, found, strict=False))
        yield from (gap for gap in gaps if gap.is_too_wide)


def _gap(where: str, expected: Any, found: Any, tolerance: float) -> Gap:
    expected, found = np.asarray(expected), np.asarray(found)
    if expected.shape != found.shape:
        return Gap(True, math.inf, 0.0, f"{where}, whose shape is {found.shape} and not {expected.shape}")
    if expected.dtype.kind not in "fciub":
        is_equal = np.array_equal(expected, found)
        return Gap(not is_equal, 0.0 if is_equal else math.inf, 0.0, where)
    is_exact = expected.dtype.kind in "iub"
    tolerance = max(tolerance, 1e-2) if expected.dtype == np.float16 else tolerance
    with np.errstate(invalid="ignore"):
        differences = np.abs(expected.astype(np.result_type(expected, np.float32)) - found)
    differences = np.where((expected == found) | (np.isnan(expected) & np.isnan(found)), 0, differences)
    difference = float(np.nan_to_num(differences, nan=math.inf, posinf=math.inf).max(initial=0))
    largest = float(np.abs(np.where(np.isfinite(expected), expected, 0)).max(initial=0))
    return Gap(difference > (0 if is_exact else tolerance * largest + _ROUNDING), difference, largest, where)


@contextlib.contextmanager
def _fixed_draws() -> Iterator[None]:
    def draw(shape: Any, dtype: str = "float32") -> Any:
        return tf.fill(shape, tf.constant(FIXED_DRAW, dtype))

    with contextlib.ExitStack() as patches:
        for name in DRAWS.values():
            patches.enter_context(mock.patch.object(tf.random, name, draw))
        yield
