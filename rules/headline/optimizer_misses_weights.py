"""A Keras optimizer rejects weights that were frozen, or left out, when it was built."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tf2migrate.edit import retrace
from tf2migrate.facts.era.dialect import runs_in_graph
from tf2migrate.facts.toggles.toggles import problems
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import dotted

from ._stale_traces import KERAS_TRAINING

if TYPE_CHECKING:
    from tf2migrate.facts.toggles.toggle_flags import LateWeights
    from tf2migrate.semantic.dry.values import Place

_SIMPLE = (ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return)


@rule("TFM142", "optimizer-misses-weights")
def check(module: Module) -> Iterator[Finding]:
    found = module.memo(problems)
    for late in found.late_weights.values() if found else ():
        place, arguments = _where_to_fix(late)
        is_fixed_with_fit = found and place.node in found.stale_fits
        if place.module is not module or is_fixed_with_fit or runs_in_graph(module):
            continue
        message = "the optimizer is built for the weights that are trained first, and raises when others are added"
        if arguments:
            fix = Fix("build it over all of the model's weights", partial(build_over_all, place.node, arguments))
            yield Finding(place.node, message, fix)
        else:
            advice = "no statement can name both it and the model; call optimizer.build(model.weights) before training"
            yield Finding(place.node, message, why_no_fix=advice)


def _where_to_fix(late: LateWeights) -> tuple[Place, list[str]]:
    """The place nearest to the optimizer's first use where it and the models have names, and those names."""
    from tf2migrate.facts.toggles.toggle_flags import is_inside, is_layer

    call = late.built_at.node
    if getattr(call.func, "attr", "") in KERAS_TRAINING:
        model = dotted(call.func.value)
        return late.built_at, [f"{model}.optimizer", model] if model else []
    for place, names in late.names:
        home, node = place
        if not isinstance(home.statement(node), _SIMPLE) or isinstance(home.function(node), ast.Lambda):
            continue
        wholes = [value for value in names if is_layer(value)]
        models = [
            model if model in names else next((whole for whole in wholes if is_inside(model, whole)), None)
            for model in late.models
        ]
        if late.optimizer in names and None not in models:
            return place, list(dict.fromkeys(names[value] for value in [late.optimizer, *models] if value))
    return late.built_at, []


def build_over_all(call: ast.Call, arguments: list[str], edit: Editor) -> None:
    from tf2migrate.edit import trees

    insert = edit.insert_after if getattr(call.func, "attr", "") == "compile" else edit.insert_before
    insert(edit.module.statement(call), trees.call(retrace.helper("build_over", call, edit), *arguments))
