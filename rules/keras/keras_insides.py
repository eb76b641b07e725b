"""The program relies on insides of standalone Keras 2.2 that Keras 2 has lost."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.imports import last_of_imports
from tf2migrate.facts.keras.keras_insides import inside_use, inside_use_in_graph
from tf2migrate.facts.keras.keras_version import in_graph, on_keras2
from tf2migrate.facts.models.keras_uses import keras_uses
from tf2migrate.rule import Editor, Finding, Fix, Module, rule

_RESTORE = "tf1_support.keras_insides.restore"


@rule("TFM414", "keras-insides")
def check(module: Module) -> Iterator[Finding]:
    in_graph_only = inside_use_in_graph(module)
    cause = inside_use(module) or (in_graph_only if in_graph_only and on_keras2(module) and in_graph(module) else None)
    if cause is None or module.calls(_RESTORE):
        return
    message = f"{cause.what} {cause.problem}"
    if on_keras2(module) and in_graph(module):
        yield Finding(
            cause.node, message, Fix("restore them after the imports", partial(_restore, cause.node, cause.what))
        )
    else:
        yield Finding(cause.node, message, why_no_fix="they can be restored only on Keras 2 in graph mode")


def _restore(cause: ast.AST, reason: str, edit: Editor) -> None:
    module = edit.module
    loading = {module.statement(use.node) for use in keras_uses(module) if isinstance(use.node, ast.alias)}
    body = module.tree.body
    own = next(index for index, statement in enumerate(body) if module.contains(statement, cause))
    first = next((statement for statement in body[:own] if statement in loading), None)
    if first:
        last = last_of_imports(module, first)
        edit.insert_after(last, f"\n{edit.name(_RESTORE, body[body.index(last) + 1])}()  # for {reason}")
    else:
        edit.insert_before(body[own], f"{edit.name(_RESTORE, body[own])}()  # for {reason}")
