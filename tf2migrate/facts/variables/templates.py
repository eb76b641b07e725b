"""Which replacement for a `make_template` keeps its variables' names, their sharing and its numbers."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.facts.graphs.mode import TRACERS
from tf2migrate.facts.graphs.variable_code import (
    KERAS_TEMPLATE,
    TEMPLATE_LAYER,
    TEMPLATE_MODULE,
    TEMPLATES,
    VARIABLE,
    VARIABLE_SCOPE,
    reads_regularizers,
    reads_variable_collections,
    reuses,
    scope_name,
    scopes_around,
    template_calls,
)
from tf2migrate.facts.keras import keras_version
from tf2migrate.facts.variables.owners import Owner, keras_kind, owner_kind
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Site
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import others_have, program_has, program_uses
from tf2migrate.semantic.values import argument, call_receiving, constant, targets, value_of

_KERAS_ATTRIBUTES = {
    "name", "variable_scope", "variables", "trainable_variables", "non_trainable_variables", "weights",
    "trainable_weights", "non_trainable_weights",
}  # fmt: skip
_ATTRIBUTES = _KERAS_ATTRIBUTES | {"func", "global_variables", "local_variables", "variable_scope_name"}


class Choice(NamedTuple):
    """The class to use in place of `make_template`, or None to keep it, and why."""

    replacement: str | None
    reason: str = ""
    owner: Owner | None = None


def choose(module: Module, template: ast.Call) -> Choice:
    reached = flow.sinks(module, template)
    sites = reached.sites
    in_graph = keras_version.in_graph(module)
    owner = next(filter(None, (_owner(each.module, each.node) for each in reached.values)), None)
    if in_graph and owner is not Owner.KERAS2:  # the graph's collections are what counts
        owner = None
    known = _KERAS_ATTRIBUTES if owner is Owner.KERAS3 else _ATTRIBUTES
    unknown = sorted(set(_attributes_used(sites)) - known)
    if unknown:
        return Choice(None, f"the program uses its `.{unknown[0]}`, which a replacement would not have", owner)
    if unshared_variables(module, template):
        return Choice(None, "its function makes a trainable tf.Variable, which nothing can share", owner)
    if owner is Owner.KERAS3:
        return Choice(KERAS_TEMPLATE, "", owner)
    if in_graph or not (owner or program_has(module, _traces, "function", "defun")):
        if reads_regularizers(module):
            return Choice(None, "the program reads regularizers from their collection, which a layer doesn't fill")
        if _is_reentered(module, template, sites):
            return Choice(None, "its scope may be entered again with `reuse`, which can't see a layer's variables")
    reason = next(_against_layer(module, template, sites, in_graph, owner), "")
    return Choice(TEMPLATE_MODULE if reason else TEMPLATE_LAYER, reason, owner)


def unshared_variables(module: Module, template: ast.Call) -> list[Site]:
    """The trainable `tf.Variable`s that each call of the template makes anew."""
    found = []
    for home, call in module.memo(template_calls)[template]:
        if isinstance(call, ast.Call) and home.called(call) in VARIABLE:
            trainable = argument(call, "trainable", 1)
            condition = home.enclosing(call, ast.If, ast.IfExp, ast.Try, ast.FunctionDef)
            is_made_once = isinstance(condition, ast.If | ast.IfExp | ast.Try) and any(
                not isinstance(target, ast.Name) or target.id in home.scope(target).declared
                for target in targets(home, call)
            )
            if (trainable is None or constant(home, trainable) is True) and not is_made_once:
                found.append(Site(home, call))
    return found


def _attributes_used(sites: list[Site]) -> Iterator[str]:
    return (holder.attr for home, node in sites if isinstance(holder := home.parent(node), ast.Attribute))


def _asks_for_reuse(module: Module) -> bool:
    given = (keyword.value for keyword in module.nodes(ast.keyword) if keyword.arg == "reuse")
    return any(constant(module, value, True) for value in given) or bool(module.method_calls("reuse_variables"))


def _traces(module: Module) -> bool:
    return bool(module.references(*TRACERS))


def _owner(module: Module, value: ast.expr) -> Owner | None:
    """The kind of object that is given this value to hold."""
    for target in targets(module, value):
        if isinstance(target, ast.Attribute):
            if definition := flow.class_of(module, target.value):
                return owner_kind(*definition)
            made = [(home, each) for home, each in flow.origins(module, target.value) if isinstance(each, ast.Call)]
            return next(filter(None, (_kind_made(*each) for each in made)), None)
    call = call_receiving(module, value)
    return _kind_made(module, call) if call and module.keras_symbol(call.func) == "layers.Lambda" else None


def _kind_made(module: Module, call: ast.Call) -> Owner | None:
    symbol = module.called(call) or ""
    if module.keras_symbol(call.func):
        return keras_kind(module, symbol)
    return Owner.MODULE if symbol == "tensorflow.Module" else None


def _calls(sites: list[Site]) -> list[Site]:
    return [Site(home, call) for home, node in sites if (call := home.call_of(node))]


def _is_reentered(module: Module, template: ast.Call, sites: list[Site]) -> bool:
    if not program_has(module, _asks_for_reuse, "reuse"):
        return False
    name = constant(module, argument(template, "unique_name_", 3) or argument(template, "name_", 0))
    if not isinstance(name, str) or {"variable_scope", "variable_scope_name"} & set(_attributes_used(sites)):
        return True
    reusing = [call for call in module.memo(reuses) if module.called(call) in VARIABLE_SCOPE]
    reused_names = [constant(module, scope_name(call)) for call in reusing]
    if any(isinstance(other, str) and name in other.split("/") for other in reused_names):
        return True
    reused_scopes = {module.text(given) for call in reusing if (given := scope_name(call))}
    reused_scopes |= {module.text(call.func.value) for call in module.method_calls("reuse_variables")}  # type: ignore[attr-defined]
    places = [template, *(call for home, call in _calls(sites) if home is module)]
    around = [scope for place in places for scope in scopes_around(module, place)]
    return any(scope in reusing or reused_scopes & _spellings(module, scope) for scope in around)


def _spellings(module: Module, scope: ast.Call) -> set[str]:
    """How other code would name this scope: by the same argument, or by what `as` binds."""
    names = (scope_name(scope), getattr(module.parent(scope), "optional_vars", None))
    return {module.text(name) for name in names if name}


def _against_layer(
    module: Module, template: ast.Call, sites: list[Site], in_graph: bool, owner: Owner | None
) -> Iterator[str]:
    """What `track_tf1_style_variables` would get wrong here."""
    places = [(home, call) for home, call in _calls(sites)]
    if argument(template, "create_scope_now_", 2):
        places.append((module, template))
    if len({tuple(scopes_around(home, place)) for home, place in places}) > 1:
        yield "it is used under a second outer scope"
    inside = {call for _, call in module.memo(template_calls)[template]}
    outside = [c for c in module.memo(reuses) if c not in inside or _enters_scope_object(module, c)]
    if outside or others_have(module, _asks_for_reuse, "reuse"):
        yield "the program also shares variables with `reuse`"
    if reads_regularizers(module) or ((owner or in_graph) and program_uses(module, "regularizer", in_part=True)):
        yield "a layer would move its regularizers from the collection to `.losses`"
    if program_uses(module, "partitioner"):
        yield "the program partitions variables"
    if program_has(module, _saves_objects, "Checkpoint", "_weights", "saved_model", "export"):
        yield "checkpoints of objects must find its variables where they were"
    if not in_graph and reads_variable_collections(module):
        yield "the program reads variables from their collection"
    if not in_graph and (_is_nested(module, template, sites) or program_uses(module, "EagerVariableStore")):
        yield "its variables also belong to an enclosing template or store"


def _saves_objects(module: Module) -> bool:
    savers = module.references("tensorflow.saved_model.save") or module.method_calls(
        "save_weights", "load_weights", "export"
    )
    return bool(savers) or "Checkpoint" in module.vocabulary


def _enters_scope_object(module: Module, call: ast.Call) -> bool:
    return module.called(call) in VARIABLE_SCOPE and not isinstance(constant(module, scope_name(call)), str)


def _is_nested(module: Module, template: ast.Call, sites: list[Site]) -> bool:
    reached = module.memo(template_calls)
    own = {template, *(call for _, call in _calls(sites))}
    if any(call in own for calls in reached.values() for _, call in calls):
        return True
    made = (
        home.called(value_of(home, getattr(call, "func", call))) or home.called(call)
        for home, call in reached[template]
    )
    return any(symbol in TEMPLATES for symbol in made)
