"""Freezing a Session's variables into constants is not part of TF2's API."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.graphs.freezes import (
    FREEZES,
    PUBLIC_FREEZE,
    freezes_empty_graph,
    function_recipes,
    keras_recipes,
)
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.names import V1
from tf2migrate.semantic.values import argument

_TOOL = "tensorflow.python.tools.freeze_graph."
_OLDER_RUNTIMES = "TF 1.15 may refuse the result unless default attributes are stripped from it"


@rule("TFM103", "session-freeze")
def check(module: Module) -> Iterator[Finding]:
    references = [reference for reference in module.references(*FREEZES) if isinstance(reference.node, ast.expr)]
    recipes = [*module.memo(keras_recipes), *module.memo(function_recipes)] if references else []
    replaced = [part for recipe in recipes for part in (recipe.call, *recipe.leftovers)]
    for node, name, qualname, _ in references:
        call = module.call_of(node)
        if is_guarded(module, node) or any(module.contains(part, node) for part in replaced):
            continue
        if name != PUBLIC_FREEZE or qualname == name:
            message = (
                "convert_variables_to_constants is no longer at this path; it needs a Session, so it is in compat.v1"
            )
            yield Finding(node, message, Fix("call compat.v1.graph_util's", partial(_respell, node)))
        elif call and not freezes_empty_graph(module, call):
            message = f"this freezes a Session, which only compat.v1 can do; {_OLDER_RUNTIMES}"
            yield Finding(node, message, why_no_fix="it stays, because the variables live in that Session", note=True)
    for call in module.calls(_TOOL + "freeze_graph", _TOOL + "freeze_graph_with_def_protos"):
        if argument(call, "variable_names_blacklist"):
            message = "the freeze_graph tool no longer takes variable_names_blacklist"
            yield Finding(call.func, message, Fix("pass it as variable_names_denylist", partial(_rename, call)))
        else:
            message = f"the freeze_graph tool is private, and reads only TF1 graphs and checkpoints; {_OLDER_RUNTIMES}"
            yield Finding(call.func, message, why_no_fix="it stays, because it still works on those", note=True)


def _respell(node: ast.AST, edit: Editor) -> None:
    from tf2migrate.edit import trees

    edit.replace(node, trees.parsed(edit.name(V1 + PUBLIC_FREEZE.removeprefix("tensorflow"), node)))


def _rename(call: ast.Call, edit: Editor) -> None:
    edit.rename_keyword(call, "variable_names_blacklist", "variable_names_denylist")
