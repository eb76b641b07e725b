"""Fused batch norm raised an epsilon of 1e-5 or less to 1.001e-5, and no longer does."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import ran_on_tf1
from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, constant

_LEAST = 1.001e-5
_KERAS = "tensorflow.keras.layers.BatchNormalization"
_POSITIONS = {
    "tensorflow.nn.fused_batch_norm": 5,
    "tensorflow.layers.batch_normalization": 3,
    "tensorflow.layers.BatchNormalization": 2,
    _KERAS: 2,
}


@rule("TFM223", "fused-epsilon")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls(*_POSITIONS):
        name = module.called(call) or ""
        epsilon = argument(call, "epsilon", _POSITIONS[name])
        if epsilon is None or constant(module, argument(call, "fused")) is False:
            continue
        if module.references("tf1_support.fused_epsilon") or not ran_on_tf1(module):
            return
        if _may_be_small(module, epsilon) and (name != _KERAS or on_keras2(module)):
            message = "on images, TF1 raised an epsilon of 1e-5 or less to 1.001e-5, and TF2 doesn't"
            yield Finding(epsilon, message, Fix("import tf1_support.fused_epsilon", partial(_import, call)))
            return


def _may_be_small(module: Module, epsilon: ast.expr) -> bool:
    found = flow.sources(module, epsilon)
    numbers = [constant(home, node) if isinstance(node, ast.expr) else None for home, node in found.sites]
    return not found.complete or not all(isinstance(each, int | float) and each >= _LEAST for each in numbers)


def _import(call: ast.Call, edit: Editor) -> None:
    edit.add_import("from tf1_support import fused_epsilon  # noqa: F401", call)
