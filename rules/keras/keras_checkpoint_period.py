"""Keras 3's ModelCheckpoint has no `period`."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_calls import drop
from tf2migrate.facts.keras.keras_version import is_keras2
from tf2migrate.facts.models.keras_uses import all_keras_calls
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant


@rule("TFM411", "keras-checkpoint-period")
def check(module: Module) -> Iterator[Finding]:
    for use, call in all_keras_calls(module):
        period = argument(call, "period") if use.home == "callbacks.ModelCheckpoint" else None
        if period is None or is_keras2(module, use):
            continue
        if constant(module, period) == 1:
            fix = Fix("leave it out", partial(drop, call, period))
        else:
            fix = Fix("use a checkpoint that counts epochs", partial(_count_epochs, call))
        yield Finding(period, "Keras 3 refuses period=, and its save_freq= counts batches", fix)


def _count_epochs(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("tf1_support.keras_compat.PeriodicCheckpoint", call))
