"""`tf.data` pipelines and their iterators."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tf2migrate.facts.graphs.pipelines import ON_DEMAND
from tf2migrate.native.record.trace import Blocked, Frame, Late, Step
from tf2migrate.native.record.values import Function, Handle, Seq, Value, is_plain, leaves, tensors_in
from tf2migrate.native.tf.calls import Call, handles
from tf2migrate.native.tf.ops import literal_dtype

_KEEP_ELEMENTS = {"batch", "shuffle", "repeat", "take", "skip", "prefetch", "cache", "filter", "shard"}
_CHANGE_ELEMENTS = {"map", "flat_map", "padded_batch", "interleave", "concatenate", "unbatch"}
_MAY_BE_RANDOM = {"shuffle", "list_files", "map", "flat_map", "interleave", "filter"}


@dataclass(eq=False)
class Dataset(Handle):
    kind: str = "dataset"
    # What one element was made from, while that is known.
    example: Value | None = None
    # The sources and transformations that it went through.
    stages: frozenset[str] = frozenset()


@dataclass(eq=False)
class Iterator(Handle):
    kind: str = "iterator"
    dataset: Dataset = field(default_factory=Dataset)
    home: Frame | None = None
    initialized: bool = False
    # It is made anew for each pass, so that a step has to take it as a parameter.
    restarts: bool = False
    # What `get_next` is called on, and where.
    receivers: dict[ast.expr, Frame] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return next((node.id for node in self.receivers if isinstance(node, ast.Name)), "")

    def attribute(self, m: Any, name: str, node: ast.expr) -> Value | None:
        if name != "initializer":
            return None
        m.trace.objections[node] = "an iterator's initializer is kept somewhere; run it where it is named"
        return m.tensor("initialize", [], node, form="op", writes=[self], record=False)


def _check_arguments(call: Call) -> None:
    if any(tensor.varies for tensor in tensors_in(*call.values)):
        raise call.blocked("builds a dataset from a placeholder or another tensor that needs a run")
    if not all(
        is_plain(leaf) or isinstance(leaf, Function | Dataset) or tensors_in(leaf)
        for v in call.values
        for leaf in leaves(v)
    ):
        raise call.blocked("is given something that isn't followed")


def _stages(call: Call) -> frozenset[str]:
    name = call.name.rpartition(".")[2]
    sources = [leaf for value in (call.owner, *call.values) for leaf in leaves(value) if isinstance(leaf, Dataset)]
    has_seed = name in ("shuffle", "list_files") and len(call.args) > 1
    return frozenset([name, *["seed"] * has_seed]).union(*(dataset.stages for dataset in sources))


@handles(*(f"data.Dataset.{name}" for name in ("from_tensor_slices", "from_tensors", "range", "zip", "from_generator")))
@handles("data.TFRecordDataset", "data.TextLineDataset", "data.Dataset.list_files")
def source(call: Call) -> Value:
    _check_arguments(call)
    return Dataset(example=call.values[0] if "from_tensor" in call.name else None, stages=_stages(call))


@handles(*(f"<dataset>.{name}" for name in _KEEP_ELEMENTS | _CHANGE_ELEMENTS))
def transformation(call: Call) -> Value:
    _check_arguments(call)
    keeps_elements = call.name.rpartition(".")[2] in _KEEP_ELEMENTS
    return Dataset(example=call.owner.example if keeps_elements else None, stages=_stages(call))


@handles(ON_DEMAND)
def on_demand(call: Call) -> Value:
    dataset = call.given("dataset").value("dataset")
    if not isinstance(dataset, Dataset):
        raise call.blocked("is given a dataset that isn't followed")
    return Dataset(example=dataset.example, stages=dataset.stages)


_ITERATORS = ("make_one_shot_iterator", "make_initializable_iterator")


@handles(*(f"{home}.{name}" for home in ("<dataset>", "data") for name in _ITERATORS))
def iterator(call: Call) -> Value:
    given = call.given("" if call.owner else "dataset")
    dataset = call.owner or given.value("dataset")
    if not isinstance(dataset, Dataset):
        raise call.blocked("is given a dataset that isn't followed")
    made = Iterator(dataset=dataset, home=call.m.frame)
    call.site(made, True, ["iter(", call.receiver if call.owner else given.node("dataset"), ")"], "iterator")
    return made


@handles("<iterator>.get_next")
def get_next(call: Call) -> Value:
    m, example = call.m, call.owner.dataset.example
    call.given("")
    call.owner.receivers[getattr(call.node.func, "value", call.node)] = m.frame
    element = m.tensor("get_next", [], call.node, writes=[call.owner], form="many")
    if isinstance(example, Seq) and example.kind is tuple and example.exact:
        parts: list[Value] = [m.tensor("item", [element], call.node, dtype=literal_dtype(i)) for i in example.items]
        return Seq(parts, kind=tuple)
    return element


def restart(call: Call, made: Iterator) -> Late:
    """The statement that stands for running an iterator's initializer again."""
    m, frame, stages = call.m, call.m.frame, made.dataset.stages
    made.restarts = True

    def check() -> None:
        is_local = (isinstance(n, ast.Name) and n.id == made.name and f is frame for n, f in made.receivers.items())
        if frame is not made.home or not made.name or not all(is_local):
            raise Blocked(call.node, "an iterator is initialized again, and isn't a plain name of this one function")
        keywords = (keyword.arg for other in m.trace.frames for keyword in other.module.nodes(ast.keyword))
        is_seeded = "seed" in stages or m.graph.seeded_at or {"seed", "reshuffle_each_iteration"} & set(keywords)
        if stages & _MAY_BE_RANDOM and (is_seeded or "cache" in stages):
            raise Blocked(
                call.node, "a seeded or cached pipeline is initialized again, and TF2 repeats its draws differently"
            )

    def statement(speller: Any) -> str:
        if speller.path(made, frame, call.node) != made.name:
            raise Blocked(call.node, "an iterator is initialized again, and has more than one name")
        return f"{made.name} = iter({speller.path(made.dataset, frame, call.node)})"

    m.trace.checks.append(check)
    return Late(statement)


def restarted_iterators(units: Iterable[Step]) -> list[Iterator]:
    """Those that these statements read from."""
    written = (state for unit in units for step in unit.walk() for tensor in step.tensors for state in tensor.writes)
    return list(dict.fromkeys(state for state in written if isinstance(state, Iterator) and state.restarts))
