"""CuDNNLSTM and CuDNNGRU are gone: LSTM and GRU use cuDNN by themselves."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_imports import spell_home
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_names import CUDNN
from tf2migrate.facts.keras.keras_version import is_keras2
from tf2migrate.facts.models.keras_uses import V1_KERAS, Use, keras_uses
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule


@rule("TFM406", "keras-cudnn-layer")
def check(module: Module) -> Iterator[Finding]:
    for use in keras_uses(module):
        if use.home not in CUDNN or isinstance(use.node, ast.alias) or is_guarded(module, use.node):
            continue
        if use.root == V1_KERAS and dialect_of(module) is not Dialect.TF1 and is_keras2(module, use):
            continue
        successor = CUDNN[use.home].removeprefix("layers.")
        yield Finding(
            use.node, f"{use.spelled} is gone", Fix(f"use {successor} with cuDNN's settings", partial(_swap, use))
        )


def _swap(use: Use, edit: Editor) -> None:
    successor = CUDNN[use.home]
    # Spelled out, because TF1's plain layers had other defaults.
    settings = [f"recurrent_activation={edit.string('sigmoid')}", *["reset_after=True"] * successor.endswith("GRU")]
    call = edit.module.call_of(use.node)
    if isinstance(use.node, ast.Attribute) and call:
        edit.rename_attribute(use.node, successor.removeprefix("layers."))
    elif call:
        edit.replace(use.node, spell_home(edit, successor, use.node))
    else:
        layer = spell_home(edit, successor, use.node)
        edit.replace(use.node, f"{edit.name('functools.partial', use.node)}({', '.join([layer, *settings])})")
    for setting in settings if call else ():
        assert call is not None
        edit.add_argument(call, setting)
