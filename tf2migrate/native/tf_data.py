"""`tf.data` pipelines and their iterators."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any

from tf2migrate.native.calls import Call, handles
from tf2migrate.native.tf_ops import literal_dtype
from tf2migrate.native.values import Function, Handle, Seq, Value, is_plain, leaves, tensors_in

_KEEP_ELEMENTS = {"batch", "shuffle", "repeat", "take", "skip", "prefetch", "cache", "filter", "shard"}
_CHANGE_ELEMENTS = {"map", "flat_map", "padded_batch", "interleave", "concatenate", "unbatch"}


@dataclass(eq=False)
class Dataset(Handle):
    kind: str = "dataset"
    # What one element was made from, while that is known.
    example: Value | None = None
    initialized: bool = False

    def attribute(self, m: Any, name: str, node: ast.expr) -> Value | None:
        if (self.kind, name) != ("iterator", "initializer"):
            return None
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


@handles(*(f"data.Dataset.{name}" for name in ("from_tensor_slices", "from_tensors", "range", "zip", "from_generator")))
@handles("data.TFRecordDataset", "data.TextLineDataset", "data.Dataset.list_files")
def source(call: Call) -> Value:
    _check_arguments(call)
    return Dataset(example=call.values[0] if "from_tensor" in call.name else None)


@handles(*(f"<dataset>.{name}" for name in _KEEP_ELEMENTS | _CHANGE_ELEMENTS))
def transformation(call: Call) -> Value:
    _check_arguments(call)
    return Dataset(example=call.owner.example if call.name.rpartition(".")[2] in _KEEP_ELEMENTS else None)


_ITERATORS = ("make_one_shot_iterator", "make_initializable_iterator")


@handles(*(f"{home}.{name}" for home in ("<dataset>", "data") for name in _ITERATORS))
def iterator(call: Call) -> Value:
    given = call.given("" if call.owner else "dataset")
    dataset = call.owner or given.value("dataset")
    if not isinstance(dataset, Dataset):
        raise call.blocked("is given a dataset that isn't followed")
    made = Dataset("iterator", example=dataset.example)
    call.site(made, True, ["iter(", call.receiver if call.owner else given.node("dataset"), ")"], "iterator")
    return made


@handles("<iterator>.get_next")
def get_next(call: Call) -> Value:
    m, example = call.m, call.owner.example
    call.given("")
    element = m.tensor("get_next", [], call.node, writes=[call.owner], form="many")
    if isinstance(example, Seq) and example.kind is tuple and example.exact:
        parts: list[Value] = [m.tensor("item", [element], call.node, dtype=literal_dtype(i)) for i in example.items]
        return Seq(parts, kind=tuple)
    return element
