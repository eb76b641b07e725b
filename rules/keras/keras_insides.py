"""The program relies on insides of standalone Keras 2.2 that Keras 2 has lost."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.imports import last_of_imports
from tf2migrate.facts.keras.keras_insides import inside_use, inside_use_in_graph, layers_without_config
from tf2migrate.facts.keras.keras_version import in_graph, moves_to_keras2, on_keras2
from tf2migrate.facts.models.keras_uses import keras_uses
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import constant

_RESTORE = "tf1_support.keras_insides.restore"
_SAVED = "tf1_support.keras_compat.saved_in_any_case"


@rule("TFM414", "keras-insides")
def check(module: Module) -> Iterator[Finding]:
    in_graph_only = inside_use_in_graph(module)
    cause = inside_use(module) or (in_graph_only if in_graph_only and on_keras2(module) and in_graph(module) else None)
    if cause is None:
        yield from _unsaved_layers(module)
    if cause is None or module.calls(_RESTORE):
        return
    message = f"{cause.what} {cause.problem}"
    if on_keras2(module) and in_graph(module):
        yield Finding(
            cause.node, message, Fix("restore them after the imports", partial(_restore, cause.node, cause.what))
        )
    else:
        yield Finding(cause.node, message, why_no_fix="they can be restored only on Keras 2 in graph mode")


def _unsaved_layers(module: Module) -> Iterator[Finding]:
    for layer in layers_without_config(module):
        is_marked = _SAVED in map(module.symbol, layer.decorator_list)
        if not is_marked and moves_to_keras2(module) and _is_given_objects(module, layer):
            fix = Fix("save it without them then", partial(_mark, layer))
            yield Finding(layer.bases[0], "without get_config, saving now raises if an argument is an object", fix)


def _mark(layer: ast.ClassDef, edit: Editor) -> None:
    edit.add_decorator(layer, edit.name(_SAVED, layer))


def _is_given_objects(module: Module, layer: ast.ClassDef) -> bool:
    calls = ((home, call) for home, use in flow.copies(module, layer) if (call := home.call_of(use)))
    given = ((home, each) for home, call in calls for each in (*call.args, *(word.value for word in call.keywords)))
    return any(constant(home, each, ...) is ... for home, each in given)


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
