"""A loaded SavedModel is frozen through a Session, whose graph doesn't hold it."""

from collections.abc import Iterator
from functools import partial

from tf2migrate.analysis.freezes import FREEZES, freezes_empty_graph, function_recipes
from tf2migrate.rule import Finding, Fix, Module, Stage, rule

from ._freeze_recipe import call_freezer, without_session

_MESSAGE = "what TF2 loads or traces is in no Session's graph, so this freeze fails: the outputs are 'not in graph'"


@rule("TFM132", "saved-model-session-freeze", Stage.RECIPES)
def check(module: Module) -> Iterator[Finding]:
    recipes = module.memo(function_recipes)
    for recipe in recipes:
        rewrite = partial(
            without_session, recipe, partial(call_freezer, recipe, "tf1_support.freezing.freeze_function")
        )
        yield Finding(recipe.call, _MESSAGE, Fix(f"freeze {recipe.subject} itself, keeping its names", rewrite))
    for call in module.calls(*FREEZES):
        if freezes_empty_graph(module, call) and all(call is not recipe.call for recipe in recipes):
            why = (
                "the Session has other uses, or it isn't clear which signature is meant; "
                "pass that signature to convert_variables_to_constants_v2"
            )
            yield Finding(call, _MESSAGE, why_no_fix=why)
