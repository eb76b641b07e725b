"""An optimizer of the program's own is written for a base class that today's optimizers no longer have."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.api import support_modules
from tf2migrate.edit.keras_imports import use_legacy_optimizer
from tf2migrate.facts.keras.keras_optimizers import is_legacy, own_optimizers
from tf2migrate.facts.keras.keras_version import in_graph, is_keras2
from tf2migrate.facts.models.keras_graph import keras1_update_calls
from tf2migrate.rule import Editor, Finding, Fix, Module, rule


@rule("TFM415", "keras-own-optimizer")
def check(module: Module) -> Iterator[Finding]:
    for base, writes_updates in own_optimizers(module):
        leaf = base.home.rpartition(".")[2]
        stand_in = f"tf1_support.keras_updates.{leaf}"
        if not is_keras2(module, base):
            continue  # TFM401 says why
        if writes_updates and in_graph(module) and support_modules.offers(stand_in):
            fix = Fix(f"derive from {stand_in}", partial(_rebase, base.node, stand_in))
            yield Finding(base.node, f"today's {leaf} never calls get_updates", fix)
        elif not is_legacy(base):
            fix = Fix(f"derive from optimizers.legacy.{leaf}", partial(use_legacy_optimizer, base, leaf))
            yield Finding(base.node, f"today's {leaf} has no hyperparameters and slots", fix)
    for call in keras1_update_calls(module):
        fix = Fix("pass the loss and then the weights", partial(_reorder, call))
        yield Finding(call, "get_updates no longer takes Keras 1's weights, constraints and loss", fix)


def _rebase(base: ast.AST, name: str, edit: Editor) -> None:
    edit.claim(base)
    edit.replace(base, edit.name(name, base))


def _reorder(call: ast.Call, edit: Editor) -> None:
    weights, _, loss = call.args
    start, end = edit.module.span(weights)[0], edit.module.span(loss)[1]
    edit.claim(call)
    edit.replace_range(start, end, f"{edit.module.text(loss)}, {edit.module.text(weights)}")
