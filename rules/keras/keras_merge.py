"""Keras 1's `merge` is gone."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_imports import spell_home
from tf2migrate.facts.models.keras_uses import all_keras_calls
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant

_SUCCESSORS = {"ave": "average", "concat": "concatenate", "max": "maximum", "mul": "multiply", "sum": "add"}


@rule("TFM416", "keras-merge")
def check(module: Module) -> Iterator[Finding]:
    for use, call in all_keras_calls(module):
        if use.name != "layers.merge":
            continue
        mode = argument(call, "mode", 1)
        successor = _SUCCESSORS.get(str(constant(module, mode) if mode else "sum"))
        is_plain = len(call.args) < 3 and all(
            each.arg in ("inputs", "mode", "concat_axis", "name") for each in call.keywords
        )
        if successor and is_plain:
            yield Finding(call, "merge is gone", Fix(f"call {successor}", partial(_call_successor, call, successor)))
        else:
            yield Finding(call, "merge is gone", Fix("use a stand-in", partial(_call_stand_in, call)))


def _call_stand_in(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("tf1_support.keras_merge.merge", call))


def _call_successor(call: ast.Call, successor: str, edit: Editor) -> None:
    edit.replace(call.func, spell_home(edit, f"layers.{successor}", call))
    if mode := argument(call, "mode", 1):
        edit.remove_argument(call, mode)
    if (axis := argument(call, "concat_axis")) and successor != "concatenate":
        edit.remove_argument(call, axis)
    elif axis:
        edit.rename_keyword(call, "concat_axis", "axis")
