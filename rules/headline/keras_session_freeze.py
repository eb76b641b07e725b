"""A Keras model is frozen through backend.get_session(), and TF2's Keras has no Session."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.graphs.freezes import Recipe, keras_recipes, named_tensors
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic.values import constant

from ._freeze_recipe import call_freezer, without_session

_SUPPORT = "tf1_support.keras_freezing."


@rule("TFM131", "keras-session-freeze", Stage.RECIPES)
def check(module: Module) -> Iterator[Finding]:
    for recipe in module.memo(keras_recipes):
        message = (
            "this freezes a Keras model through a Session, but on TF2 the model's weights are in no Session's graph"
        )
        title = "freeze a concrete function of the model, with the same input and output names"
        yield Finding(
            recipe.call, message, Fix(title, partial(without_session, recipe, partial(_freeze_model, recipe)))
        )


def _freeze_model(recipe: Recipe, edit: Editor) -> None:
    from tf2migrate.edit import trees

    module, model = edit.module, recipe.subject
    written = ast.unparse(recipe.names)
    names_all = re.fullmatch(rf"\[(\w+)\.op\.name for \1 in {model}\.outputs\]|\[{model}\.output\.op\.name\]", written)
    call_freezer(recipe, _SUPPORT + "freeze_model", edit, pass_names=not names_all)
    for node in named_tensors(module, model):
        if not (names_all and module.contains(recipe.call, node)):
            tensors = trees.call(edit.name(f"{_SUPPORT}graph_{node.attr.removesuffix('s')}s", node), model)
            edit.replace(node, tensors if node.attr.endswith("s") else trees.item(tensors, 0))
    if not module.method_calls("fit", "fit_generator", "train_on_batch"):
        for statement in module.nodes(ast.Expr):
            if _sets_inference_phase(module, statement.value):
                edit.remove(statement)


def _sets_inference_phase(module: Module, call: ast.expr) -> bool:
    """The frozen function is always traced for inference."""
    if not (isinstance(call, ast.Call) and module.keras_symbol(call.func) == "backend.set_learning_phase"):
        return False
    return len(call.args) == 1 and constant(module, call.args[0]) in (0, False)
