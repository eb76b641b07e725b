"""`with` blocks: graphs, sessions, variable scopes, name scopes and control dependencies."""

from __future__ import annotations

import ast
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from tf2migrate.native.record.graph import UNKNOWN_NAME, Graph, Scope, joined
from tf2migrate.native.record.machine import Machine
from tf2migrate.native.record.trace import Blocked
from tf2migrate.native.record.values import NONE, Const, Handle, Symbol, Tensor, Value, known, tensors_in
from tf2migrate.native.tf.calls import Arguments, Call, handles, text_of


@dataclass(eq=False)
class Context(Handle):
    """What a call made for `with` returns."""

    given: Arguments = field(default_factory=Arguments)
    target: Any = None


def _set(stack: ExitStack, owner: Any, name: str, value: Any) -> None:
    stack.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def reuse_flag(call: Call, value: Value) -> bool | str:
    if value == Symbol("tensorflow.AUTO_REUSE"):
        return "auto"
    if not isinstance(value, Const):
        raise call.blocked("has a `reuse` that is only known at run time")
    return bool(value.value)


def open_name_scope(m: Machine, name: str, stack: ExitStack) -> None:
    graph = m.graph.default
    _set(stack, graph, "name_scope", graph.unique(joined(graph.name_scope, name)))


def open_scope(m: Machine, scope: Scope, stack: ExitStack, *, reentered: bool = False) -> Scope:
    graph = m.graph.default
    if reentered:
        stack.callback(setattr, graph, "scopes_opened", graph.scopes_opened.copy())
    else:
        stack.callback(graph.close_scope, scope.name)
    graph.scopes_opened[scope.name] += 1
    _set(stack, graph, "scope", scope)
    if scope.name:
        open_name_scope(m, scope.name.rpartition("/")[2], stack)
    return scope


def enter(m: Machine, value: Handle, item: ast.withitem, stack: ExitStack) -> Value:
    if value.kind == "session":
        m.trace.erased.add(item)
        _set(stack, m.graph, "session", value)
        _set(stack, m.graph, "default", getattr(value, "graph", m.graph.default))
        return value
    if not isinstance(value, Context) or (value.given and value.given.call.node is not item.context_expr):
        raise Blocked(item.context_expr, f"a {value.kind} is entered away from where it is made")
    if value.kind == "variable scope":
        return _enter_variable_scope(m, value.given, item, stack)
    if value.kind == "name scope":
        name = text_of(value.given.value("name" if "name" in value.given else "default_name"), UNKNOWN_NAME)
        open_name_scope(m, name, stack)
        _set(stack, m.graph, "eager_scope", joined(m.graph.eager_scope, name))
        return Scope(name=m.graph.default.name_scope + "/")
    if value.kind == "device":
        return NONE
    m.trace.erased.add(item)
    if value.kind == "control dependency":
        _set(stack, m.graph, "control", [*m.graph.control, *value.target] if value.target is not None else [])
    else:
        _set(stack, m.graph, "default" if isinstance(value.target, Graph) else "session", value.target)
    return value.target if isinstance(value.target, Handle) else NONE


def _enter_variable_scope(m: Machine, given: Arguments, item: ast.withitem, stack: ExitStack) -> Scope:
    graph, target = m.graph.default, given.value("name_or_scope")
    reuse = reuse_flag(given.call, given.value("reuse"))
    defaults = {name: (given[name], m.frame) for name in ("initializer", "regularizer") if name in given}
    if isinstance(target, Scope):
        m.trace.erased.add(item)
        scope = replace(target, reuse=reuse or target.reuse, defaults=target.defaults | defaults)
        return open_scope(m, scope, stack, reentered=True)
    spelled = "name_or_scope" if target != NONE else "default_name"
    written = name = text_of(given.value(spelled), UNKNOWN_NAME)
    if target == NONE:
        name = graph.unique_scope(name)
    scope = Scope(name=joined(graph.scope.name, name), reuse=reuse or graph.scope.reuse)
    scope.defaults = graph.scope.defaults | defaults
    if written:
        _name_scope_item(m, item, given.node(spelled))
    else:
        m.trace.erased.add(item)
    _set(stack, m.graph, "eager_scope", joined(m.graph.eager_scope, written))
    return open_scope(m, scope, stack)


def _name_scope_item(m: Machine, item: ast.withitem, name: ast.expr) -> None:
    m.rewrite(item.context_expr, "{tf}.name_scope(", name, ")")


@handles("variable_scope")
def variable_scope(call: Call) -> Value:
    options = "name_or_scope default_name values initializer regularizer !caching_device !partitioner !custom_getter"
    return Context("variable scope", True, call.given(options + " reuse"))


@handles("name_scope")
def name_scope(call: Call) -> Value:
    given = call.given("name default_name values")
    if isinstance(given.value("name"), Scope) or not given:
        raise call.blocked("re-enters a scope")
    call.rewrite("{tf}.name_scope(", given.node("name" if "name" in given else "default_name"), ")")
    return Context("name scope", True, given)


@handles("device")
def device(call: Call) -> Value:
    given = call.given("device_name_or_function")
    if not isinstance(known(given.value("device_name_or_function")), str):
        raise call.blocked("needs a device name that is known without running the program")
    call.rewrite("{tf}.device(", given.node("device_name_or_function"), ")")
    return Context("device", False, given)


@handles("control_dependencies")
def control_dependencies(call: Call) -> Value:
    given = call.given("control_inputs")
    inputs = given.value("control_inputs")
    if given and not (getattr(inputs, "exact", False) or tensors_in(inputs)):
        raise call.blocked("waits for ops that aren't known")
    first: list[Tensor] = tensors_in(inputs)
    if any(tensor.step is call.m.step and tensor.op not in ("built", "variable") for tensor in first):
        raise call.blocked("makes the ops that it waits for in its own line; give them names first")
    return Context("control dependency", True, given, first if given else None)


@handles("Graph")
def new_graph(call: Call) -> Value:
    call.m.anchor()
    return Graph()


@handles("get_default_graph")
def default_graph(call: Call) -> Value:
    return call.m.graph.default


@handles("reset_default_graph")
def reset_graph(call: Call) -> Value:
    call.m.graph.default = Graph()
    call.m.erase(call.node, "`reset_default_graph`")
    return NONE


@handles("<graph>.as_default", "<session>.as_default")
def as_default(call: Call) -> Value:
    return Context("default", True, target=call.owner)


@handles("get_variable_scope")
def current_scope(call: Call) -> Value:
    return call.m.graph.default.scope


@handles("<scope>.reuse_variables")
def reuse_variables(call: Call) -> Value:
    if len(call.m.region) > len(call.m.frame.region):
        raise call.blocked("is called under a condition that is only known at run time")
    call.owner.reuse = True
    call.m.erase(call.node, "`reuse_variables`")
    return NONE
