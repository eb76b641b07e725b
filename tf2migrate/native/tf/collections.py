"""The graph's collections. TF2 has none, so each query becomes the list that it would have returned."""

from __future__ import annotations

import ast
import re
from typing import Any

from tf2migrate.native.record.machine import Machine
from tf2migrate.native.record.trace import Blocked, Late
from tf2migrate.native.record.values import Container, Seq, Symbol, Tensor, Value, Variable, known
from tf2migrate.native.tf.calls import Call, handles


def once_built(m: Machine, variables: list[Variable], node: ast.AST) -> Tensor | None:
    """Keras makes a layer's weights in its first call, so that has to come before they are listed."""
    outputs = list(dict.fromkeys(variable.pending for variable in variables if variable.pending))
    return m.tensor("built", outputs, node, form="static") if outputs else None


def variable_list(m: Machine, variables: list[Variable], node: ast.AST) -> Seq:
    if not all(m.is_certain(variable.region) for variable in variables):
        raise Blocked(node, "this lists variables that are made under a condition, or in a loop of unknown length")
    frame = m.frame
    m.trace.listings[node].append(Late(lambda speller: speller.variables(variables, frame, node)))
    return Seq(list(variables), m.region, after=once_built(m, variables, node))


def simplify_selection(m: Machine, node: Any, result: Container) -> None:
    """`[v for v in variables if "head" in v.name]` becomes the variables that it picks."""
    picks = isinstance(node, ast.ListComp) and isinstance(node.elt, ast.Name) and node.generators[0].ifs
    variables = [item for item in result.items if isinstance(item, Variable)]
    if picks and result.exact and variables and len(variables) == len(result.items):
        result.after = variable_list(m, variables, node).after


def in_scope(call: Call, variables: list[Variable], scope: Any) -> list[Variable]:
    if scope is None:
        return variables
    if any(variable.name is None for variable in variables):
        raise call.blocked("filters by scope, and some variable's name is computed at run time")
    return [variable for variable in variables if re.match(scope, variable.name or "")]


@handles("trainable_variables", "global_variables", "all_variables", "get_collection", "<graph>.get_collection")
def collection(call: Call) -> Value:
    m = call.m
    graph = call.owner or m.graph.default
    if call.name.endswith("get_collection"):
        given = call.given("key scope")
        key = given.value("key")
        name = key.name.rpartition(".")[2].lower() if isinstance(key, Symbol) else known(key)
    else:
        given, name = call.given("scope"), call.name
    scope = given.constant("scope")
    if name == "update_ops" and scope is None:
        m.trace.listings[call.node].append(Late(lambda speller: "[]"))
        return Seq(list(graph.collections[name]), m.region)
    if name == "trainable_variables":
        return variable_list(m, in_scope(call, [v for v in graph.variables if v.trainable], scope), call.node)
    if name not in ("global_variables", "all_variables", "variables"):
        raise call.blocked("reads a collection that TF2 has no equal of")
    if any(optimizer.has_slots for optimizer in graph.optimizers):
        raise call.blocked("lists the optimizer's own variables too, and those differ in TF2")
    return variable_list(m, in_scope(call, graph.variables, scope), call.node)
