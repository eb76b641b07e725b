"""An optimizer or its settings are chosen at run time, and may stand for other steps than they did."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_choices import TAKE_OTHER_STEPS, choice_at, chosen_optimizers, is_inspected
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_optimizers import is_standalone, optimizer_arguments
from tf2migrate.facts.keras.keras_version import in_graph, on_keras2
from tf2migrate.facts.models.keras_models import is_model, receiver
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, doubts, rule

_CHANGED_NAMES = TAKE_OTHER_STEPS | {
    *("hinge", "squared_hinge", "cosine", "cosine_proximity", "accuracy"),
    *(f"{kind}_crossentropy" for kind in ("binary", "categorical", "sparse_categorical")),
}


@rule("TFM435", "keras-chosen-optimizer")
def check(module: Module) -> Iterator[Finding]:
    if not near_keras(module) or not written_for_keras2(module):
        return
    is_tf1 = dialect_of(module) is Dialect.TF1
    for node, names, _ in chosen_optimizers(module, is_tf1 and in_graph(module)):
        message = f"this may be {names[0] if names else 'an optimizer'}, which has changed since TF1"
        if not is_tf1:
            yield from doubts(module, node, message) if names else ()
        elif node not in optimizer_arguments(module) and is_inspected(module, node):
            why = "the program also asks which class this is; pass its old settings where it is called"
            yield Finding(node, message, why_no_fix=why)
        elif on_keras2(module):
            yield Finding(node, message, Fix("take the old optimizer", partial(_look_up, node)))
        else:
            yield Finding(node, message, why_no_fix="only Keras 2 has the old optimizers; pass one with its settings")
    for call in module.method_calls("compile") if is_tf1 else ():
        for options in (keyword.value for keyword in call.keywords if keyword.arg is None):
            if is_model(module, receiver(call)) and choice_at(module, options).may_be(_CHANGED_NAMES):
                message = "this may name an optimizer, a loss or a metric that has changed since TF1"
                yield Finding(options, message, why_no_fix="pass them by keyword, and run fix with --from tf1")


def _look_up(node: ast.expr, edit: Editor) -> None:
    function = "get" if is_standalone(edit.module) else "get_as_tf_keras"
    edit.wrap(node, f"{edit.name(f'tf1_support.keras_optimizers.{function}', node)}(", ")")
