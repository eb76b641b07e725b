"""Sessions, runs, initializer ops and the switches that turn graph mode on."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any

from tf2migrate.native.record.graph import Graph
from tf2migrate.native.record.machine import Argument, Machine
from tf2migrate.native.record.trace import Blocked, Late, Run
from tf2migrate.native.record.values import (
    NONE,
    Const,
    Container,
    Either,
    Handle,
    Map,
    Placeholder,
    Seq,
    Tensor,
    Unknown,
    Value,
    Variable,
    ancestors,
    is_deferred,
    is_initializer,
    leaves,
    tensors_in,
)
from tf2migrate.native.tf.calls import Arguments, Call, handles, listed
from tf2migrate.native.tf.data import Iterator, restart
from tf2migrate.native.tf.summaries import Fetched


@dataclass(eq=False)
class Session(Handle):
    kind: str = "session"
    erased: bool = True
    graph: Graph = field(default_factory=Graph)

    def attribute(self, m: Any, name: str, node: ast.expr) -> Value | None:
        return self.graph if name == "graph" else None


def feed_key(placeholder: Placeholder) -> Late:
    return Late(lambda speller: speller.quoted(speller.parameter(placeholder)))


@handles("disable_v2_behavior", "disable_eager_execution", "disable_resource_variables", "<session>.close")
@handles("disable_control_flow_v2", "disable_v2_tensorshape", "disable_tensor_equality", "<graph>.finalize")
def nothing_in_tf2(call: Call) -> Value:
    call.m.erase(call.node, f"`{call.name.rpartition('.')[2]}`")
    return NONE


@handles("ConfigProto")
def config(call: Call) -> Value:
    call.given("allow_soft_placement log_device_placement" if not call.args else "")
    return Handle("session configuration", erased=True)


@handles("Session", "InteractiveSession")
def session(call: Call) -> Value:
    given = call.given("!target graph config")
    graph = given.value("graph") if "graph" in given else call.m.graph.default
    if not isinstance(graph, Graph) or ("config" in given and not isinstance(given.value("config"), Handle)):
        raise call.blocked("is given a graph or a configuration that isn't followed")
    call.m.anchor()
    made = Session(graph=graph)
    if call.name == "InteractiveSession":
        call.m.graph.session, call.m.graph.default = made, graph
    return made


@handles("get_default_session")
def default_session(call: Call) -> Value:
    if call.m.graph.session is None:
        raise call.blocked("finds no session")
    return call.m.graph.session


@handles("set_random_seed", "random.set_random_seed")
def set_seed(call: Call) -> Value:
    seed = call.bind("seed").node("seed")
    if any(tensor.seed is not None for tensor in call.m.trace.tensors) and (
        call.m.graph.default.variables or call.m.trace.runs or call.m.region
    ):
        raise call.blocked("comes after random ops were made; TF1 left those alone, and TF2 would restart them")
    call.m.trace.is_seeded = True
    call.m.graph.seeded_at.append((call.m.step, seed))
    call.rewrite("{tf}.random.set_seed(", seed, ")")
    return NONE


@handles(
    "global_variables_initializer", "initialize_all_variables", "local_variables_initializer", "tables_initializer"
)
def initializer(call: Call) -> Value:
    graph = call.m.graph.default
    state = graph.metrics if "local" in call.name else [] if "tables" in call.name else graph.variables
    return call.m.tensor("initialize", [], call.node, form="op", writes=list(state), record=False)


def run_main(m: Machine, main: Value | None, node: ast.AST) -> Value:
    binding = m.space_of("main").bindings.get("main")
    if main is None and binding is None:
        raise Blocked(node, "`tf.app.run` finds no `main`")
    m.call(main or binding.value, [Argument(Unknown())], {}, node)  # type: ignore[union-attr]
    return NONE


@handles("app.run")
def app_run(call: Call) -> Value:
    given = call.given("main argv")
    return run_main(call.m, given.value("main") if "main" in given else None, call.node)


@handles("<session>.run")
def session_run(call: Call) -> Value:
    given = call.given("fetches feed_dict")
    return _run(call, given.node("fetches"), given.value("fetches"), given)


@handles("<tensor>.eval", "<tensor>.run")
def tensor_run(call: Call) -> Value:
    is_variable = isinstance(call.owner, Variable)
    return _run(call, call.receiver, call.owner, call.given("session" if is_variable else "feed_dict session"))


def _run(call: Call, fetch: ast.expr, fetched: Value, given: Arguments) -> Value:
    m = call.m
    m.anchor()
    tensors = tensors_in(fetched)
    session = (
        call.owner
        if isinstance(call.owner, Session)
        else given.value("session")
        if "session" in given
        else m.graph.session
    )
    if any(isinstance(leaf, Const) and isinstance(leaf.value, str) for leaf in leaves(fetched)):
        raise Blocked(call.node, "a tensor is fetched by name")
    if len(tensors) < len(list(leaves(fetched))) or not tensors:
        raise Blocked(call.node, "what this run fetches can't be traced back to the graph")
    if any(t.op == "either" and any(map(is_initializer, t.inputs)) for t in ancestors(tensors)):
        raise Blocked(call.node, "which initializer this runs is only known at run time")
    if any(map(is_initializer, tensors)):
        is_fixed = all(map(is_initializer, fetched.items)) and fetched.exact if isinstance(fetched, Seq) else False
        starts_iterator = any(isinstance(item, Iterator) for tensor in tensors for item in tensor.writes)
        if starts_iterator and not (is_fixed or is_initializer(fetched)):
            raise Blocked(call.node, "which initializer this runs is only known at run time")
        if not all(map(is_initializer, tensors)) or "feed_dict" in given:
            raise Blocked(call.node, "an initializer is fed, or run together with other ops")
        state = [item for tensor in tensors for item in tensor.writes]
        m.graph.held_by.update(dict.fromkeys(state, session))
        _initialize(call, state)
        return NONE
    _check_session(call, session, tensors)
    feed = given.value("feed_dict") if "feed_dict" in given else Map([])
    if not (isinstance(feed, Map) and feed.exact and all(isinstance(key, Placeholder) for key in feed.keys)):
        by_name = isinstance(feed, Map) and any(isinstance(key, Const) for key in feed.keys)
        raise Blocked(
            call.node, "a tensor is fed by name" if by_name else "which placeholders this run feeds isn't fixed"
        )
    fed: dict[Any, Value] = dict(zip(feed.keys, feed.items, strict=True))
    m.trace.checks.append(lambda: _check_fed_text(call, fed))
    values = {node: m.values[node] for node in ast.walk(fetch) if node in m.values}
    feed_node = given.node("feed_dict") if "feed_dict" in given else None
    run = Run(call.node, m.step, m.now(), fetch, values, feed_node, fed)
    m.trace.runs.append(run)
    for tensor in (tensor for tensor in ancestors(tensors) if is_deferred(tensor) and tensor.step is not m.step):
        for source in (source for source in tensor.inputs if isinstance(source, Variable) and source.pending):
            for weight in getattr(source.layer, "weights", [source]):
                weight.pending = None
    if unmade := [tensor for tensor in ancestors(tensors) if isinstance(tensor, Variable) and tensor.pending]:
        raise Blocked(
            call.node, f"this fetches {unmade[0].name} before the first step, which is when TF2 would make it"
        )
    return _fetched(m, run, fetched)


def _check_fed_text(call: Call, fed: dict[Placeholder, Value]) -> None:
    """A Session parsed the strings that were fed as numbers, and a `tf.function` refuses them."""
    for leaf in (leaf for key, value in fed.items() if key.dtype != "string" for leaf in leaves(value)):
        may_be_text = isinstance(leaf, Unknown) and leaf.dtype is None and call.m.trace.splits_text
        if may_be_text or isinstance(getattr(leaf, "value", None), str):
            raise Blocked(call.node, "this may feed strings as numbers; convert them with np.asarray(..., dtype=)")


def _check_session(call: Call, session: Value | None, fetched: list[Tensor]) -> None:
    """Each session has state of its own, and the converted program has only one."""
    graph = call.m.graph
    for tensor in ancestors(fetched):
        is_seeded = tensor.seed is not None and (tensor.seed != NONE or bool(graph.seeded_at))
        for state in [tensor] if isinstance(tensor, Variable) or is_seeded else tensor.writes:
            if not isinstance(state, Unknown) and graph.held_by.setdefault(state, session) is not session:
                raise Blocked(call.node, "two sessions each keep their own state for this part of the graph")


def _fetched(m: Machine, run: Run, value: Value) -> Value:
    if isinstance(value, Tensor) and any(tensor.op == "summary" for tensor in ancestors([value])):
        m.trace.checks.append(lambda: _check_written(run))
        return Fetched(run=run)
    if isinstance(value, Seq):
        return Seq([_fetched(m, run, item) for item in value.items], m.region, value.exact, kind=value.kind)
    if isinstance(value, Map):
        return Map([_fetched(m, run, item) for item in value.items], m.region, value.exact, keys=list(value.keys))
    return Unknown(None if isinstance(value, Container | Either) else getattr(value, "dtype", None))


def _check_written(run: Run) -> None:
    if run.summary is None:
        raise Blocked(run.node, "the summaries that this fetches aren't passed straight to a writer")
    for reading in run.step.frame.module.references("tensorflow.train.summary_iterator"):
        raise Blocked(reading.node, "this reads events back, and TF2 stores summaries in another field of them")


def _initialize(call: Call, state: list[Any]) -> None:
    """TF2 variables start out initialized, so only a second initialization has anything left to do."""
    m, frame = call.m, call.m.frame
    if not (isinstance(m.step.node, ast.Expr) and m.step.node.value is call.node):
        raise Blocked(call.node, "the result of an initializer is used")
    if any(getattr(item, "copied_after", None) not in (None, len(m.trace.runs)) for item in state):
        raise Blocked(call.node, "a variable is initialized from another one, which may have changed by now")
    again = [item for item in state if item.initialized]
    for item in state:
        item.initialized = True
    variables = [item for item in again if isinstance(item, Variable)]
    if variables:
        m.graph.reinitialized.append((call.node, variables, (len(m.trace.runs), m.region)))

    def reset(item: Handle) -> Late:
        if isinstance(item, Iterator):
            return restart(call, item)
        return Late(lambda speller: speller.path(item, frame, call.node) + ".reset_state()")

    resets = [reset(item) for item in again if isinstance(item, Handle)]
    m.graph.initializations.setdefault(m.step.node, []).append(listed(list(resets), "; "))
    handles_here = {item for item in state if isinstance(item, Handle)}
    earlier = m.graph.resets.setdefault(m.step.node, handles_here)
    if earlier != handles_here and any(m.graph.initializations[m.step.node]):
        raise Blocked(call.node, "this initializes different iterators or metrics at different times")


def finish(m: Machine) -> None:
    for node, _, _ in m.graph.reinitialized:
        raise Blocked(node, "variables are initialized a second time, and TF2 variables don't keep their initializers")
    for statement, resets in m.graph.initializations.items():
        if any(resets):
            m.rewrite(statement.value, *max(resets, key=len))  # type: ignore[attr-defined]
        else:
            m.trace.erased.add(statement)
