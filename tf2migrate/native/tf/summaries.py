"""Summaries. TF2 writes them inside the step, so the writer and the step number go to the run that fetched them."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from typing import Any

from tf2migrate.native.record.graph import UNKNOWN_NAME, joined
from tf2migrate.native.record.trace import Blocked
from tf2migrate.native.record.values import NONE, Handle, Unknown, Value, tensors_in
from tf2migrate.native.tf import symbols
from tf2migrate.native.tf.calls import Call, handles, listed


@dataclass(eq=False)
class Fetched(Handle):
    """The serialized summaries that a run returns."""

    kind: str = "summary"
    erased: bool = True
    run: Any = None


@handles("summary.scalar", "summary.histogram", "summary.image")
def summary(call: Call) -> Value:
    m, graph, kind = call.m, call.m.graph.default, call.name.removeprefix("summary.")
    data = "values" if kind == "histogram" else "tensor"
    given = call.given(f"name {data}" + " max_outputs" * (kind == "image"))
    name = given.constant("name")
    tag = graph.unique(joined(graph.name_scope, re.sub(r"[^-/\w.]", "_", name).lstrip("/")))
    in_a_helper = m.frame.caller is not None and any(
        isinstance(s.node, ast.With) and s.frame is m.frame for s in m.step.outwards()
    )
    if UNKNOWN_NAME in tag or (in_a_helper and not any(step.node in m.trace.anchored for step in m.frame.walk())):
        raise call.blocked("has a tag that depends on a scope that is only known at run time")
    spelled = given.node("name") if tag == name else symbols.quoted(tag)
    call.rewrite(f"{{tf}}.summary.{kind}(", *listed([spelled, given.node(data), *given.keywords("max_outputs")]), ")")
    made = m.tensor("summary", call.values, call.node, form="op", writes=[Unknown()])
    graph.collections["summaries"].append(made)
    return made


@handles("summary.merge_all", "summary.merge")
def merge(call: Call) -> Value:
    given = call.given("" if call.name.endswith("all") else "inputs")
    members = tensors_in(given.value("inputs")) if given else list(call.m.graph.default.collections["summaries"])
    if not members or any(member.step is call.m.step for member in members):
        raise call.blocked("has nothing to merge, or makes its summaries in its own line")
    call.rewrite("None")
    return call.m.tensor("group", members, call.node, form="op", varies=True)


def _note_lost_graph(call: Call) -> None:
    call.m.trace.remarks[call.node] = [["# To see a step's graph in TensorBoard, pass it to tf.summary.graph."]]


@handles("summary.FileWriter")
def file_writer(call: Call) -> Value:
    given = call.given("logdir graph max_queue" if len(call.args) < 3 else "")
    if "graph" in given:
        _note_lost_graph(call)
    call.rewrite("{tf}.summary.create_file_writer(", *listed([given.node("logdir"), *given.keywords("max_queue")]), ")")
    return Handle("writer")


@handles("<writer>.add_graph")
def add_graph(call: Call) -> Value:
    call.m.erase(call.node, "`add_graph`")
    _note_lost_graph(call)
    return NONE


@handles("<writer>.close", "<writer>.flush")
def unchanged(call: Call) -> Value:
    return NONE


@handles("<writer>.add_summary")
def add_summary(call: Call) -> Value:
    m, given = call.m, call.given("summary global_step")
    fetched, statement = given.value("summary"), m.step.node
    if not isinstance(fetched, Fetched) or fetched.run.summary:
        raise call.blocked("is given something other than the summaries that a run has just returned")
    run, block = fetched.run, m.module.block(statement)
    number = given.node("global_step") if "global_step" in given else None
    if run.step is m.step:
        if run.node is not given.node("summary"):
            raise call.blocked("picks its summaries out of a run's results in its own line")
        m.rewrite(call.node, run.node)
    elif run.step.node is block[max(block.index(statement) - 1, 0)]:
        m.erase(call.node, "`add_summary`")
    else:
        raise call.blocked("doesn't come straight after the run that fetches its summaries")
    results = {binding.name for binding in run.step.writes}
    for node in ast.walk(number) if number else ():
        if isinstance(node, ast.Call) or getattr(node, "id", None) in results or tensors_in(given.value("global_step")):
            raise Blocked(node, "the step number of these summaries isn't known before the run that fetches them")
    run.summary = (call.owner, number)
    return NONE
