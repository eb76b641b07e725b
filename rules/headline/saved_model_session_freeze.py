"""A loaded SavedModel is frozen through a Session, whose graph doesn't hold it."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.graphs.freezes import FREEZES, Recipe, freezes_empty_graph, function_recipes, tf2_loads
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, Stage, rule

from ._freeze_recipe import call_freezer, without_session

_MESSAGE = "what TF2 loads or traces is in no Session's graph, so this freeze fails: the outputs are 'not in graph'"


@rule("TFM132", "saved-model-session-freeze", Stage.RECIPES)
def check(module: Module) -> Iterator[Finding]:
    recipes = module.memo(function_recipes)
    for recipe in recipes:
        rewrite = partial(without_session, recipe, partial(_freeze_function, recipe))
        yield Finding(recipe.call, _MESSAGE, Fix(f"freeze {recipe.subject} itself, keeping its names", rewrite))
    for call in module.calls(*FREEZES):
        if freezes_empty_graph(module, call) and all(call is not recipe.call for recipe in recipes):
            why = (
                "the Session has other uses, the code runs in a graph, or it isn't clear which signature is meant; "
                "pass the signature to convert_variables_to_constants_v2, eagerly"
            )
            yield Finding(call, _MESSAGE, why_no_fix=why)


def _freeze_function(recipe: Recipe, edit: Editor) -> None:
    module = edit.module
    call_freezer(recipe, "tf1_support.freezing.freeze_function", edit)
    # The file is about to import compat.v1, where `load` is another function.
    for load in tf2_loads(module) if dialect_of(module) is Dialect.TF1 else ():
        if isinstance(load.func, ast.Attribute) and load.func.attr == "load":
            edit.rename_attribute(load.func, "load_v2")
