"""`tf.losses`, regularizers and `tf.metrics`."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any

from tf2migrate.native.record.trace import Late, Pieces
from tf2migrate.native.record.values import Handle, Seq, Value, Variable, ancestors, tensors_in
from tf2migrate.native.tf import symbols
from tf2migrate.native.tf.calls import Call, Operand, handles, listed
from tf2migrate.native.tf.collections import once_built
from tf2migrate.native.tf.ops import literal_dtype
from tf2migrate.native.tf.variables import portable

# These stay on compat.v1: they give 0 for an empty batch, where a mean gives NaN.
_LOSSES = (
    "mean_squared_error", "absolute_difference", "softmax_cross_entropy", "sparse_softmax_cross_entropy",
    "sigmoid_cross_entropy", "huber_loss", "log_loss", "hinge_loss",
)  # fmt: skip


@handles(*(f"losses.{name}" for name in _LOSSES))
def loss(call: Call) -> Value:
    made = call.m.tensor("loss", call.values, call.node, dtype="float32")
    if {"loss_collection", "*", "**"} & set(call.keywords) or len(call.args) > 4:
        raise call.blocked("isn't converted with `loss_collection=`")
    call.m.graph.default.collections["losses"].append((made, call.m.region))
    return made


@handles("tf1_support.seq2seq_loss.sequence_loss", "tf1_support.seq2seq.sequence_loss")
def sequence_loss(call: Call) -> Value:
    return call.m.tensor("loss", call.values, call.node)


@handles(*(f"{home}.l{order}_regularizer" for home in symbols.CONTRIB_LAYERS for order in (1, 2)))
def regularizer(call: Call) -> Value:
    given = call.given("scale")
    if tensors_in(given.value("scale")):
        raise call.blocked("has a tensor as its scale")
    scale = ["L2(", *given.operand("scale"), " / 2)"] if "l2_" in call.name else ["L1(", given.node("scale"), ")"]
    call.rewrite("{tf}.keras.regularizers.", *scale)
    return Handle("regularizer")


@handles("<regularizer>.__call__")
def penalty(call: Call) -> Value:
    return call.m.tensor("loss", call.values, call.node)


def _penalties(call: Call) -> tuple[list[Pieces], list[Value]]:
    m, frame = call.m, call.m.frame
    terms: list[Pieces] = []
    entries = m.graph.default.collections["regularization_losses"]
    variables: list[Variable] = [variable for variable, _, _ in entries]
    if not all(m.is_certain(variable.region) for variable in variables):
        raise call.blocked("sums over variables that are made under a condition, or in a loop of unknown length")
    for layer in dict.fromkeys(variable.layer for variable in variables if variable.layer):
        terms.append(["*", Late(lambda speller, layer=layer: speller.path(layer, frame, call.node)), ".losses"])  # type: ignore[misc]
    for variable, argument, home in entries:
        if not variable.layer:
            terms.append([_applied(portable(call, argument, home), variable, call)])
    built = once_built(m, variables, call.node)
    return terms, [*variables, *filter(None, [built])]


def _applied(function: ast.expr, variable: Variable, call: Call) -> Late:
    frame = call.m.frame

    def make(speller: Any) -> str:
        path = speller.path(variable, frame, call.node)
        if not (isinstance(function, ast.Lambda) and len(function.args.args) == 1):
            return f"{speller.pieces(Operand(function).pieces())}({path})"
        uses = [n for n in ast.walk(function.body) if isinstance(n, ast.Name) and n.id == function.args.args[0].arg]
        return str(speller.with_overrides(dict.fromkeys(uses, path), Operand(function.body).pieces()))

    return Late(make)


@handles("losses.get_regularization_loss", "losses.get_regularization_losses", "losses.get_total_loss")
def collected_loss(call: Call) -> Value:
    m = call.m
    call.given("")
    terms, inputs = _penalties(call)
    if call.name.endswith("total_loss"):
        for made, region in reversed(m.graph.default.collections["losses"]):
            if made.binding is None or not m.is_certain(region):
                raise call.blocked("sums a loss that has no name, or that is made under a condition")
            m.note_read(call.node, made.binding, made)
            terms.insert(0, [Late(lambda speller, made=made: speller.local(made.binding))])  # type: ignore[misc]
            inputs.append(made)
    if call.name.endswith("losses"):
        call.rewrite("[", *listed(list(terms)), "]")
        return Seq([m.tensor("loss", inputs, call.node, dtype="float32")] if terms else [], m.region, not terms)
    if len(terms) == 1 and terms[0][0] != "*":
        call.rewrite(*terms[0])
    else:
        call.rewrite(*(["{tf}.add_n([", *listed(list(terms)), "])"] if terms else ["{tf}.constant(0.0)"]))
    return m.tensor("loss", inputs, call.node, dtype="float32")


@dataclass(eq=False)
class Metric(Handle):
    kind: str = "metric"
    initialized: bool = False


@handles("metrics.accuracy", "metrics.mean")
def metric(call: Call) -> Value:
    m, kind = call.m, call.name.removeprefix("metrics.")
    names = ["labels", "predictions"] if kind == "accuracy" else ["values"]
    given = call.given(" ".join([*names, "!weights !metrics_collections !updates_collections name"]))
    if any(literal_dtype(given.value(name)) == "string" for name in names):
        raise call.blocked("compares strings")
    if any(getattr(tensor, "is_ragged", False) for tensor in ancestors(tensors_in(*call.values))):
        raise call.blocked("may get rows of different lengths, which Keras would weigh alike")
    state, parent = Metric(), m.module.parent(call.node)
    m.graph.default.metrics.append(state)
    value = m.tensor("metric", [], call.node, varies=True, dtype="float32")
    update = m.tensor("metric_update", call.values, call.node, writes=[state], dtype="float32")
    arguments = listed(list(map(given.node, names)))
    construct: Pieces = [f"{{tf}}.keras.metrics.{kind.title()}()"]
    if isinstance(parent, ast.Subscript) and isinstance(parent.slice, ast.Constant) and parent.slice.value == 1:
        m.rewrite(parent, call.node)
        m.step.tensors.remove(value)
    elif isinstance(parent, ast.Assign) and isinstance(pair := parent.targets[0], ast.Tuple) and len(pair.elts) == 2:
        m.trace.metric_pairs[parent] = update
    else:
        raise call.blocked("needs its two results unpacked, or indexed with [1]")
    call.site(state, True, construct, f"{kind}_metric", lambda name: [name, "(", *arguments, ")"])
    return Seq([value, update], kind=tuple)
