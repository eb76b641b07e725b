"""Keras 3 refuses a layer's `training` flag when it is passed by position."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_calls import name_arguments
from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.facts.models.keras_models import MODELS, base_homes, classes_of, makes_layer
from tf2migrate.facts.models.keras_uses import called_home, near_keras
from tf2migrate.rule import CannotFix, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import constant, dotted

# Keras's own layers and models whose `call` has the flag second.
_FLAG_SECOND = ("Dropout", "Noise", "BatchNormalization", "Model", "Sequential")


@rule("TFM417", "keras-training-flag")
def check(module: Module) -> Iterator[Finding]:
    if not near_keras(module):
        return
    for call in module.nodes(ast.Call):
        flags = [each for each in call.args[1:] if _is_flag(module, each)]
        signatures = _call_parameters(module, call) if flags else set()
        if signatures and not on_keras2(module):
            fix = Fix("pass it by keyword", partial(_by_keyword, call, signatures, call.args.index(flags[0])))
            yield Finding(flags[0], "Keras 3 takes only tensors by position in a layer's call", fix)


def _is_flag(module: Module, node: ast.expr) -> bool:
    is_literal = isinstance(node, ast.Constant) and isinstance(constant(module, node), bool)
    return is_literal or (dotted(node) or "").endswith("training")


def _call_parameters(module: Module, call: ast.Call) -> set[tuple[str, ...]]:
    """The parameters of `call`, for each kind of layer that is being called."""
    homes = () if module.qualname(call.func) else classes_of(module, call.func)
    if not any(makes_layer(home) or home in MODELS for home in homes):
        return set()
    found = set()
    for home, made in flow.origins(module, call.func):
        owner = flow.class_of(home, made)
        if (
            owner
            and base_homes(*owner)
            and not flow.method(*owner, "__call__")
            and (own := flow.method(*owner, "call"))
        ):
            found.add(tuple(parameter.arg for parameter in own.function.args.args[1:]))
        elif not owner and called_home(home, made).endswith(_FLAG_SECOND):
            found.add(("inputs", "training", "mask"))
    return found


def _by_keyword(call: ast.Call, signatures: set[tuple[str, ...]], first: int, edit: Editor) -> None:
    names = {signature[first : len(call.args)] for signature in signatures}
    if len(names) > 1:
        raise CannotFix("the layers that it may call name their parameters differently; pass them by keyword")
    name_arguments(call, min(signatures), first, edit)
