"""A Keras optimizer rejects weights that were frozen, or left out, when it was built."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tf2migrate.analysis.dialect import runs_in_graph
from tf2migrate.analysis.toggles import problems
from tf2migrate.analysis.values import own_attributes
from tf2migrate.edit import retrace
from tf2migrate.rule import CannotFix, Editor, Finding, Fix, Module, rule

from ._stale_traces import receiver_text

if TYPE_CHECKING:
    from tf2migrate.analysis.toggle_flags import LateWeights


@rule("TFM142", "optimizer-misses-weights")
def check(module: Module) -> Iterator[Finding]:
    found = module.memo(problems)
    for late in found.late_weights.values() if found else ():
        if late.built_at.module is module and not runs_in_graph(module):
            yield Finding(
                late.built_at.node,
                "the optimizer is built for the weights that are trained first, and raises when others are unfrozen",
                Fix("build it over all of the model's weights", partial(build_over_all, late)),
            )


def build_over_all(late: LateWeights, edit: Editor) -> None:
    module, call = late.built_at
    receiver, statement = receiver_text(module, call), module.statement(call)
    build_over = retrace.helper("build_over", call, edit)
    if call.func.attr == "compile":
        edit.insert_after(statement, f"{build_over}({receiver}.optimizer, {receiver})")
        return
    if call.func.attr in ("fit", "train_on_batch"):
        edit.insert_before(statement, f"{build_over}({receiver}.optimizer, {receiver})")
        return

    # Models that can be named beside the call, or else the first place where the optimizer can be named beside them.
    sources = [node for home, node in late.sources if home is module]
    for place in [call, *sources]:
        usable = {late.sources[module, node]: node for node in sources if _means_the_same(module, node, place)}
        if usable.keys() == set(late.sources.values()) and _means_the_same(module, call.func.value, place):
            models = ", ".join(dict.fromkeys(map(module.text, usable.values())))
            edit.insert_before(module.statement(place), f"{build_over}({receiver}, {models})")
            return
    raise CannotFix(
        "the model and the optimizer have no names in common reach; call optimizer.build(model.weights) first"
    )


def _means_the_same(module: Module, value: ast.expr, place: ast.AST) -> bool:
    """Whether the expression could be copied to just before `place`."""
    if isinstance(module.function(place), ast.Lambda):
        return False
    parts = list(ast.walk(value))
    if any(isinstance(part, ast.Call) and getattr(part.func, "attr", "") != "get_layer" for part in parts):
        return False
    here, there = module.function(place), module.function(value)
    scope = module.scope(module.statement(place))
    for name in [part for part in parts if isinstance(part, ast.Name)]:
        owner, other = module.scope(name).owner(name.id), scope.owner(name.id)
        holder = module.parent(name)
        is_self = isinstance(holder, ast.Attribute) and bool(own_attributes(module, holder))
        if is_self and here and there and module.parent(here) is module.parent(there) and other.node is here:
            continue
        bindings = owner.bindings.get(name.id, [])
        is_set_later = owner is scope and all(module.span(each)[0] > module.span(place)[0] for each in bindings)
        is_loop_variable = any(isinstance(module.parent(each), ast.For | ast.comprehension) for each in bindings)
        if owner is not other or is_set_later or is_loop_variable:
            return False
    return True
