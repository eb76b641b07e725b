"""Optimizers, losses, metrics and activations whose name reaches Keras through a parameter or a setting."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.api import keras_results, keras_table
from tf2migrate.api.keras_results import Origin, Target, Verdict
from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.keras.keras_optimizers import STANDALONE_DEFAULTS, optimizer_arguments
from tf2migrate.facts.keras.keras_sites import naming_arguments
from tf2migrate.facts.models.keras_uses import Cause, near_keras
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import constant

_TAKE_OTHER_STEPS = frozenset(name.lower() for name in (*STANDALONE_DEFAULTS, "RMSprop"))


class Choice(NamedTuple):
    node: ast.expr
    names: list[str]  # those that the code shows
    is_open: bool  # it may also come from the command line, a file or a caller that can't be seen


def choice_at(module: Module, node: ast.expr) -> Choice:
    if constant(module, node, ...) is not ... or module.called(node) or module.symbol(node):
        return Choice(node, [], is_open=False)
    found = flow.sources(module, node)
    words = (made.value for _, made in found.sites if isinstance(made, ast.Constant))
    return Choice(node, sorted({word for word in words if isinstance(word, str)}), not found.complete)


def chosen_optimizers(module: Module) -> Iterator[Choice]:
    """Those that may name an optimizer whose steps have changed since TF1."""
    for node in optimizer_arguments(module) if near_keras(module) else ():
        choice = choice_at(module, node)
        names = [name for name in choice.names if name.lower() in _TAKE_OTHER_STEPS]
        if names or choice.is_open:
            yield choice._replace(names=names)


def choice_causes(module: Module, origin: Origin) -> Iterator[Cause]:
    for choice in chosen_optimizers(module) if dialect_of(module) is Dialect.TF1 else ():
        yield Cause(choice.node, "an optimizer chosen by name", "may take other steps on Keras 3")
    for family, node, _ in naming_arguments(module):
        _, names, is_open = choice_at(module, node)
        if is_open and family == "activations" and dialect_of(module) is Dialect.TF1:
            yield Cause(node, "an activation chosen by name", "may be hard_sigmoid, which is another one on Keras 3")
        for word in names:
            verdicts = keras_results.verdicts(keras_table.home(f"{family}.{word}"), origin, Target.KERAS3)
            if verdicts.get("by name", Verdict.EQUAL) is not Verdict.EQUAL:
                yield Cause(node, f"the name {word}", "means something else, or nothing, on Keras 3")
