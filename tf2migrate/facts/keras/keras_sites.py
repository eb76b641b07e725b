"""Each place where a file relies on something that the sweep measures, by its name in the sweep's table."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.api import keras_table
from tf2migrate.api.keras_results import RESULTS
from tf2migrate.facts.keras.keras_optimizers import named_optimizers
from tf2migrate.facts.models.keras_models import compile_calls, is_model, receiver
from tf2migrate.facts.models.keras_uses import all_keras_calls, keras_calls, keras_uses
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, constant, value_of

_METHODS = (
    "evaluate", "fit", "get_layer", "get_weights", "predict", "predict_on_batch", "test_on_batch", "train_on_batch",
)  # fmt: skip
# For each parameter, its position and the default that it had until Keras 3.
OLD_DEFAULTS = {
    "layers.AveragePooling1D": {"pool_size": (0, "2")},
    "layers.AveragePooling2D": {"pool_size": (0, "2")},
    "layers.AveragePooling3D": {"pool_size": (0, "2")},
    "regularizers.l1_l2": {"l1": (0, "0.01"), "l2": (1, "0.01")},
}
_TAKE_A_NAME = {"layers.Activation": "activations"} | {
    f"{family}.get": family for family in ("activations", "losses", "metrics")
}
_KEYWORD_FAMILIES = {"activation": "activations", "initializer": "initializers"}


class Site(NamedTuple):
    name: str
    node: ast.expr  # the name, or the string that stands for it
    call: ast.Call | None = None  # of the name
    compiled_by: ast.Call | None = None  # for a string

    @property
    def leaf(self) -> str:
        return self.name.rpartition(".")[2]


def sites(module: Module) -> list[Site]:
    return module.memo(_sites)


def items(module: Module, node: ast.expr | None) -> list[ast.expr]:
    """What a value holds if it is a list, a dictionary or a wrapped loss, at any depth; else the value."""
    match node and value_of(module, node):
        case ast.Call(args=[inner]) as call if (module.called(call) or "").startswith("tf1_support.keras_losses."):
            return items(module, inner)
        case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Dict(values=parts):
            return [item for part in parts for item in items(module, part)]
    return [node] if node else []


def _sites(module: Module) -> list[Site]:
    return [*_names(module), *_strings(module), *_methods(module)]


def _names(module: Module) -> Iterator[Site]:
    for use in keras_uses(module):
        entry = keras_table.lookup(use.name)
        if entry and entry.home and not entry.is_module and not isinstance(use.node, ast.alias):
            name = entry.home.replace("optimizers.legacy.", "optimizers.")
            yield Site(name, use.node, module.call_of(use.node) if use.home == entry.home else None)
    for penalty in _settings(module, "activity_regularizer") if keras_uses(module) else ():
        if constant(module, penalty, ...) is not None:
            yield Site("Layer.activity_regularizer", penalty)


def _settings(module: Module, name: str) -> Iterator[ast.expr]:
    """What is given under this name, as a keyword or in a dictionary for `**`."""
    yield from (keyword.value for keyword in module.nodes(ast.keyword) if keyword.arg == name)
    for key in (text for text in module.strings if text.value == name):
        table = module.parent(key)
        if isinstance(table, ast.Dict) and key in table.keys and _is_unpacked(module, table):
            yield table.values[table.keys.index(key)]


def _is_unpacked(module: Module, table: ast.Dict) -> bool:
    holders = (home.parent(copy) for home, copy in flow.copies(module, table))
    return any(isinstance(holder, ast.keyword) and holder.arg is None for holder in holders)


def naming_arguments(module: Module) -> list[tuple[str, ast.expr, ast.Call | None]]:
    """Where Keras takes a loss, metric, activation or initializer by name: its family, and the `compile` if any."""
    named: list[tuple[str, ast.expr, ast.Call | None]] = []
    for call in compile_calls(module):
        named += [("losses", each, call) for each in items(module, argument(call, "loss", 1))]
        named += [("metrics", each, call) for each in items(module, argument(call, "metrics", 2))]
    for _, call in all_keras_calls(module):
        families = ((_KEYWORD_FAMILIES.get((each.arg or "").rpartition("_")[2]), each) for each in call.keywords)
        named += [(family, keyword.value, None) for family, keyword in families if family]
    for home, family in _TAKE_A_NAME.items():
        named += [(family, each, None) for call in keras_calls(module, home) for each in call.args[:1]]
    return named


def _strings(module: Module) -> Iterator[Site]:
    for family, node, compiled_by in naming_arguments(module):
        word = constant(module, node)
        name = f"{family}.{'accuracy' if word == 'acc' else word}"
        if isinstance(word, str) and RESULTS.get(name := keras_table.home(name)):
            yield Site(name, node, None, compiled_by)
    yield from (Site(f"optimizers.{name}", node) for node, name in named_optimizers(module))


def _methods(module: Module) -> Iterator[Site]:
    yield from (Site("Model.compile", call.func, call) for call in compile_calls(module))
    for name in _METHODS:
        for call in module.method_calls(name, f"{name}_generator"):
            is_shaped_so = argument(call, "epochs") or name == "get_layer" or name.endswith("_batch")
            if is_shaped_so or getattr(call.func, "attr", name) != name or is_model(module, receiver(call)):
                yield Site(f"Model.{name}", call.func, call)
    for call in module.method_calls("pop"):
        layers = receiver(call)
        if isinstance(layers, ast.Attribute) and layers.attr == "layers" and is_model(module, layers.value):
            yield Site("Model.layers", call.func, call)
