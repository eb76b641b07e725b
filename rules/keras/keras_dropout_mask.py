"""A recurrent layer kept one dropout mask for a whole sequence, and Keras 2 now draws one at each step."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_version import in_graph, is_keras2
from tf2migrate.facts.models.keras_arguments import RECURRENT
from tf2migrate.facts.models.keras_uses import all_keras_calls
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant


@rule("TFM436", "keras-dropout-mask")
def check(module: Module) -> Iterator[Finding]:
    for use, call in all_keras_calls(module):
        given = (argument(call, name) for name in ("dropout", "recurrent_dropout") if RECURRENT.match(use.home))
        rate = next((each for each in given if each and constant(module, each, ...)), None)
        if rate and dialect_of(module) is Dialect.TF1 and is_keras2(module, use) and not in_graph(module):
            if not module.references("tf1_support.keras_masks"):
                message = "this mask held for a whole sequence, and Keras 2 now draws one at each step"
                yield Finding(rate, message, Fix("import tf1_support.keras_masks", partial(_import, call)))
            return


def _import(call: ast.Call, edit: Editor) -> None:
    edit.add_import("from tf1_support import keras_masks  # noqa: F401", call)
