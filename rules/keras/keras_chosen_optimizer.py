"""An optimizer's name comes from a parameter or a setting, and may stand for other steps than it did."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_choices import chosen_optimizers
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_optimizers import is_standalone
from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, doubts, rule


@rule("TFM435", "keras-chosen-optimizer")
def check(module: Module) -> Iterator[Finding]:
    if not near_keras(module) or not written_for_keras2(module):
        return
    for node, names, _ in chosen_optimizers(module):
        message = f"this may be the name {names[0] if names else 'of an optimizer'}, whose steps have changed since TF1"
        if dialect_of(module) is not Dialect.TF1:
            yield from doubts(module, node, message) if names else ()
        elif on_keras2(module):
            yield Finding(node, message, Fix("take the old optimizer of that name", partial(_look_up, node)))
        else:
            yield Finding(node, message, why_no_fix="only Keras 2 has the old optimizers; pass one with its settings")


def _look_up(node: ast.expr, edit: Editor) -> None:
    function = "get" if is_standalone(edit.module) else "get_as_tf_keras"
    edit.wrap(node, f"{edit.name(f'tf1_support.keras_optimizers.{function}', node)}(", ")")
