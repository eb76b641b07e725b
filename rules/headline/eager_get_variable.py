"""Outside a TF1 graph, get_variable makes a new variable on every call, and no object owns it."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.with_blocks import put_under
from tf2migrate.facts.variables.eager_variables import Unkept, unkept_variables
from tf2migrate.facts.variables.owners import Owner
from tf2migrate.rule import Editor, Finding, Fix, Module, rule


@rule("TFM112", "eager-get-variable")
def check(module: Module) -> Iterator[Finding]:
    for unkept in unkept_variables(module):
        keeper = unkept.keeper.rpartition(".")[2]
        holder = unkept.holder
        title = f"put @{keeper} on {holder.name}" if isinstance(holder, ast.FunctionDef) else f"run it under {keeper}()"
        yield Finding(unkept.call, _problem(unkept), Fix(title, partial(_keep, unkept), changes_results=True))


def _problem(unkept: Unkept) -> str:
    if unkept.owner is Owner.KERAS3:
        return (
            "Keras 3 doesn't see a variable made by name, so it is never trained, and each eager call makes a new one"
        )
    if unkept.owner:
        return f"this {unkept.owner.value} doesn't keep a variable made by name, and each eager call makes a new one"
    if unkept.is_traced:
        return "a variable made by name under tf.function belongs to that trace: eager code and new traces fail on it"
    return "eagerly, each call makes a new variable, whatever `reuse` says, so nothing is shared or trained"


def _keep(unkept: Unkept, edit: Editor) -> None:
    keeper = edit.name(unkept.keeper, unkept.holder)
    if isinstance(unkept.holder, ast.FunctionDef):
        options = ", ".join(f"{option}=True" for option in unkept.options)
        edit.add_decorator(unkept.holder, f"{keeper}({options})" if options else keeper)
    else:
        put_under(edit, unkept.holder, f"{keeper}()")
