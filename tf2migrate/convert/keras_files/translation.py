"""A Keras 2 model as a network of the Keras 3 layers that do the same."""

import inspect
from dataclasses import replace
from typing import Any

import keras
import tensorflow as tf
import tf_keras

from tf2migrate.convert.network import Code, Layer, Network, Node, Parameter, Tensor, call
from tf2migrate.convert.write.text import called, literal

_RENAMED = {("LeakyReLU", "alpha"): "negative_slope"}
_ACTIVATIONS = {"hard_sigmoid": Code("hard_sigmoid"), "swish": "silu"}
# Without effect on a trained model's results.
_IGNORED = (
    "name",
    "trainable",
    "dtype",
    "batch_input_shape",
    "implementation",
    "input_length",
    "unit_forget_bias",
    "seed",
)
_SETTINGS = {"regularizers": ("L1", "L2", "L1L2"), "constraints": ("MaxNorm", "MinMaxNorm", "NonNeg", "UnitNorm")}
_LEADING = {"pool_size", "size", "padding", "cropping", "negative_slope"}


class NoEquivalent(Exception):
    """Keras 3 has no such layer, or no such argument."""


def translate(model: Any, known: dict[str, Any]) -> Network:
    """Fills `known` with the Keras 2 tensor behind each name."""
    tensors: dict[int, Tensor] = {}
    layers: dict[Any, Layer] = {}

    def fresh(old: Any, position: int = 0) -> Tensor:
        node = Node("Placeholder", [], name=old._keras_history.layer.name, position=position)
        tensor = tensors[id(old)] = Tensor(node, old.dtype.name, tuple(old.shape.as_list()), f"tensor {len(known)}")
        node.outputs, known[tensor.name or ""] = [tensor], old
        return tensor

    def translated(old: Any) -> Tensor:
        if id(old) not in tensors:
            layer, index, _ = old._keras_history
            node = layer._inbound_nodes[index]
            inputs = [translated(each) for each in node.keras_inputs]
            if layer not in layers:
                layers[layer] = _layer(layer)
            results = [fresh(each, model.layers.index(layer)) for each in tf.nest.flatten(node.outputs)]
            call(layers[layer], inputs, results, _arguments(node))
        return tensors[id(old)]

    inputs = [fresh(each) for each in model.inputs]
    network = Network(inputs, [translated(each) for each in model.outputs], model.name)
    network.output_names = list(model.output_names)
    return network


def _arguments(node: Any) -> Any:
    args, options = list(node.call_args), {key: value for key, value in node.call_kwargs.items() if value is not None}
    if options.get("training") is not None and not isinstance(node.layer, tf_keras.Model):
        raise NoEquivalent(f"{node.layer.name} is called with a fixed `training`")
    options.pop("training", None)
    if set(options) - {"mask", "initial_state"}:
        raise NoEquivalent(f"{node.layer.name} is called with unusual arguments")
    if isinstance(args[0], list) and isinstance(node.layer, tf_keras.layers.RNN | tf_keras.layers.Bidirectional):
        args, options = [args[0][0]], options | ({"initial_state": args[0][1:]} if args[0][1:] else {})
    places = {id(tensor): place for place, tensor in enumerate(node.keras_inputs)}

    def write(names: list[str]) -> str:
        named = tf.nest.map_structure(lambda v: Code(names[places[id(v)]]) if id(v) in places else v, (args, options))
        return called("", *named[0], **named[1])[1:-1]

    return write


def _layer(old: Any) -> Layer:
    if isinstance(old, tf_keras.Model):
        return Layer("Model", scope=old.name, body=translate(old, {}), is_named=True)
    kind = type(old).__name__
    if kind == "TimeDistributed" and type(old.layer) is tf_keras.layers.Dense:  # which acts on the last axis anyway
        return replace(_layer(old.layer), scope=old.name)
    new = getattr(keras.layers, kind, None)
    is_custom = kind != "Bidirectional" and type(old) is not getattr(tf_keras.layers, kind, None)
    if (
        new is None
        or (is_custom and not type(old).__module__.startswith("tf_keras."))
        or kind in ("Lambda", "Normalization", "MultiHeadAttention")
        or kind.startswith("Random")
    ):
        raise NoEquivalent(f"Keras 3 has no layer like {old.name} ({kind})")
    takes = {name: each for home in reversed(new.__mro__) for name, each in _parameters(home).items()}
    took = {name: each for home in reversed(type(old).__mro__) for name, each in _parameters(home).items()}
    args: list[tuple[int, Any]] = []
    options = {}
    for key, value in old.get_config().items():
        name = _RENAMED.get((kind, key), key)
        if key in _IGNORED or key.endswith("_initializer") or (key == "backward_layer" and _is_mirror(old)):
            continue
        if name not in takes:
            if value and not (key in took and value == took[key].default):
                raise NoEquivalent(f"Keras 3's {kind} has no argument {key}")
        elif takes[name].default is inspect.Parameter.empty or (
            name in _LEADING and not args and "Conv" not in kind and (name != "padding" or "Zero" in kind)
        ):
            args.append((list(_parameters(new)).index(name), _value(old, key, value)))
        elif not _is_default(old, key, _value(old, key, value), takes[name].default):
            options[name] = _value(old, key, value)
    is_masked = any(
        getattr(x, "_keras_mask", None) is not None for node in old._inbound_nodes for x in node.keras_inputs
    )
    if kind == "Bidirectional" and is_masked and old.return_sequences and not old.forward_layer.zero_output_for_mask:
        kind = "RepeatingBidirectional"
    weights = {str(place): Parameter(value) for place, value in enumerate(_weights(old))}
    layer = Layer(kind, tuple(value for _, value in sorted(args)), options, weights, old.name, is_named=True)
    layer.passes_mask = is_masked and getattr(old, "return_sequences", kind == "TimeDistributed")
    return layer


def _parameters(kind: type) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(kind.__init__).parameters) if "__init__" in vars(kind) else {}  # type: ignore[misc]


def _is_mirror(bidirectional: Any) -> bool:
    ahead, behind = (half.get_config() for half in (bidirectional.forward_layer, bidirectional.backward_layer))
    return {key for key in ahead if ahead[key] != behind.get(key)} <= {"name", "go_backwards"}


def _weights(old: Any) -> list[Any]:
    """In the order of their making, whichever of them were frozen."""
    if isinstance(old, tf_keras.layers.Bidirectional):
        return old.forward_layer.get_weights() + old.backward_layer.get_weights()
    return list(old.get_weights())


def _value(old: Any, key: str, value: Any) -> Any:
    if key in ("layer", "backward_layer", "cell", "cells"):
        inner = getattr(old, key)
        return [_layer(each) for each in inner] if key == "cells" else _layer(inner)
    if key.endswith("activation"):
        if not isinstance(value, str) or not (value in _ACTIVATIONS or hasattr(keras.activations, value)):
            raise NoEquivalent(f"Keras 3 has no activation like that of {old.name}")
        return _ACTIVATIONS.get(value, value)
    if isinstance(value, dict):
        home = next((home for home, kinds in _SETTINGS.items() if value.get("class_name") in kinds), None)
        if home is None:
            raise NoEquivalent(f"Keras 3 has nothing like the {key} of {old.name}")
        return called(
            f"keras.{home}.{value['class_name']}", **{k: v for k, v in value["config"].items() if v != 0 or k == "axis"}
        )
    value = value.tolist() if hasattr(value, "tolist") else value
    if key == "axis" and isinstance(value, list) and len(value) == 1:
        value = value[0]
    if key == "axis" and value == len(old.get_output_shape_at(0)) - 1:
        return -1
    is_uniform = isinstance(value, tuple | list) and len({literal(each) for each in value}) == 1
    if is_uniform and key in ("kernel_size", "strides", "dilation_rate", "pool_size", "size", "padding", "cropping"):
        return _value(old, key, value[0]) if isinstance(value[0], int) or len(set(value[0])) == 1 else value
    return tuple(value) if isinstance(value, list) and key != "shared_axes" else value


def _is_default(old: Any, key: str, value: Any, default: Any) -> bool:
    if key == "strides" and "Pooling" in type(old).__name__:
        return tuple(old.strides) == tuple(old.pool_size)
    default = default[0] if isinstance(default, tuple) and len(set(default)) == 1 else default
    usual = {"data_format": "channels_last", "activation": "linear"}.get(key) if default is None else default
    return literal(value) == literal(usual) if isinstance(value, str) else bool(value == usual)
