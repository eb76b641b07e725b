"""Refuses a layout that would run code, before Keras sees it."""

import re
from collections.abc import Container, Iterator
from typing import Any

import tensorflow as tf
import tf_keras
from google.protobuf import json_format

from tf2migrate.convert.job import Refusal
from tf2migrate.convert.tf_ops import obstacle

MODELS = ("Sequential", "Model", "Functional")
_OP_LAYERS = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")
_PLAIN_DATA = ("__tuple__", "__ellipsis__", "TensorShape")
_ARITHMETIC = re.compile(
    r"(compat\.v1\.)?((math|nn|linalg|__operators__)\.\w+|image\.resize\w*|cast|concat|stack|unstack|split|reshape|shape"
    r"|squeeze|expand_dims|transpose|tile|pad|gather|where|clip_by_value|one_hot|identity|stop_gradient|einsum|reverse"
    r"|(zeros|ones)(_like)?|convert_to_tensor|repeat|range|slice|broadcast_to|tensordot)"
)
_BUILT_INS = (tf_keras.layers, tf_keras.initializers, tf_keras.regularizers, tf_keras.constraints)
_READ_FILES = ("TextVectorization", "StringLookup", "IntegerLookup")  # a vocabulary may be a path


def screen(layout: dict[str, Any], trusted: bool, custom: Container[str]) -> None:
    """`custom` are the names that the user has defined."""
    problems = [(each, why) for each in objects(layout) if (why := _problem(each, trusted, custom))]
    if not problems:
        return
    lines = [f"  {_name(each)} ({each['class_name']}) {why}" for each, why in problems]
    if before := _last_before(layout, [each for each, _ in problems]):
        lines.append(f"To cut the model before {'it' if len(problems) == 1 else 'them'}: --outputs {before}")
    raise Refusal(f"{len(problems)} layer{'s' if len(problems) > 1 else ''} can't be converted:", *lines)


def objects(value: Any) -> Iterator[dict[str, Any]]:
    """All that Keras would look up by a class's name."""
    if isinstance(value, dict) and "class_name" in value:
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(each)


def layers_of(model: dict[str, Any]) -> list[dict[str, Any]]:
    return model["config"] if isinstance(model["config"], list) else model["config"]["layers"]


def _problem(item: dict[str, Any], trusted: bool, custom: Container[str]) -> str | None:
    kind, config = item["class_name"], item.get("config")
    # With these, Keras would import a module that the file names.
    item.pop("module", None)
    item.pop("registered_name", None)
    if kind in custom:
        return None
    if kind == "Lambda":
        return None if trusted or _name(item) in custom else "holds Python code, which runs only with --trust"
    if kind == "TensorFlowOpLayer":
        node = json_format.ParseDict(config["node_def"], tf.compat.v1.NodeDef())  # type: ignore[index]
        return obstacle(node, trusted)
    if kind in _OP_LAYERS:
        return None if trusted or _ARITHMETIC.fullmatch(config["function"]) else "calls a function, which needs --trust"  # type: ignore[index]
    if kind in _READ_FILES:
        return "looks up a vocabulary"
    if kind in (*MODELS, *_PLAIN_DATA) or any(isinstance(getattr(home, kind, None), type) for home in _BUILT_INS):
        return None
    return "is a custom class, whose code is not in the file; see --custom"


def _name(item: dict[str, Any]) -> str:
    config = item.get("config")
    return str(config.get("name", "")) if isinstance(config, dict) else ""


def _last_before(layout: dict[str, Any], refused: list[dict[str, Any]]) -> str | None:
    layers = layers_of(layout) if layout["class_name"] in MODELS else []
    clean = next((i for i, layer in enumerate(layers) if any(each in refused for each in objects(layer))), 0)
    return _name(layers[clean - 1]) if clean and layers[clean - 1]["class_name"] != "InputLayer" else None
