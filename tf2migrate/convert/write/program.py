"""Writes `model.py`: its imports, what it defines for itself, and `build_model`."""

import io
import tokenize
from dataclasses import dataclass, field

import keras

from tf2migrate.convert.job import WEIGHTS_FILE
from tf2migrate.convert.network import Code, Layer, Network
from tf2migrate.convert.write.definitions import DEFINITIONS, REGISTER
from tf2migrate.convert.write.function import Function
from tf2migrate.convert.write.text import Names, harmless, wrapped
from tf2migrate.convert.write.tf_layers import RESERVED

_HEADER = f'''"""A Keras 3 model, converted from a TensorFlow 1 or Keras 2 file.

    model = build_model()
    model.load_weights("{WEIGHTS_FILE}")
"""'''
_IMPORTS = {"np": "import numpy as np", "tf": "import tensorflow as tf"}


@dataclass
class Program:
    source: str = ""
    layer_names: dict[Layer, str] = field(default_factory=dict)  # each within its own model
    wrapped_ops: list[str] = field(default_factory=list)  # the classes around TensorFlow ops


def write(network: Network, free_batch: bool = True) -> Program:
    program = Program()
    reserved = {*RESERVED, *DEFINITIONS, "build_model"}
    names = Names(reserved)
    makers: dict[object, str] = {}
    blocks: list[list[str]] = []

    def add_function(body: Network, name: str) -> None:
        function = Function(body, reserved, maker, free_batch)
        program.layer_names |= function.layer_names
        for layer, layer_name in function.layer_names.items():
            if layer.body:
                layer.body.name = layer_name
        blocks.append(function.lines(name))

    def maker(layer: Layer) -> str:
        key = layer.body or tuple(layer.source)
        if not key:
            return layer.kind if layer.kind in DEFINITIONS else f"layers.{layer.kind}"
        if key not in makers and layer.body:
            makers[key] = names.variable(f"build_{layer.body.name}")
            add_function(layer.body, makers[key])
        elif key not in makers:
            makers[key] = names.new(layer.kind + "Op" * hasattr(keras.layers, layer.kind))
            program.wrapped_ops.append(makers[key])
            blocks.append(_class(makers[key], layer))
        return makers[key]

    for layer in network.calls():
        if "dropout_rate" in _words(layer.source):
            layer.options["dropout_rate"] = Code("dropout_rate")
    network.name = harmless(network.name) or "model"
    add_function(network, "build_model")
    used = _words([line for block in blocks for line in block])
    blocks[:0] = [
        [REGISTER] * (name != "passing_mask") + text.strip().splitlines()
        for name, text in DEFINITIONS.items()
        if name in used
    ]
    used = _words([line for block in blocks for line in block])
    modules = [name for name in ("layers", "ops") if name in used]
    imports = ["import keras", *(line for name, line in _IMPORTS.items() if name in used)]
    imports += [f"from keras import {', '.join(modules)}"] if modules else []
    texts = ["\n".join(each for line in block for each in wrapped(line)) for block in blocks]
    program.source = "\n\n\n".join([_HEADER + "\n\n" + "\n".join(imports), *texts]) + "\n"
    return program


def _class(name: str, layer: Layer) -> list[str]:
    lines = list(layer.source)
    if "dropout_rate" in layer.options:
        start = ["def __init__(self, dropout_rate, **kwargs):", "    super().__init__(**kwargs)"]
        lines = [line.replace("dropout_rate) if training", "self.dropout_rate) if training") for line in lines]
        lines = [*start, "    self.dropout_rate = dropout_rate", "", *lines]
    return [REGISTER, f"class {name}(layers.Layer):", *(line and f"    {line}" for line in lines)]


def _words(lines: list[str]) -> set[str]:
    """The identifiers in some source, which leaves out its strings."""
    tokens = tokenize.generate_tokens(io.StringIO("".join(line.strip() + "\n" for line in lines)).readline)
    return {token.string for token in tokens if token.type == tokenize.NAME}
