"""The part of `tf.contrib.graph_editor` that rewires a graph, for example to put variables in place of constants."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow as tf

__all__ = [
    "Graph",
    "SubGraphView",
    "connect",
    "graph_replace",
    "make_view",
    "reroute_inputs",
    "reroute_outputs",
    "reroute_ts",
    "sgv",
    "swap_inputs",
    "swap_outputs",
    "swap_ts",
]


class Graph:
    """A `tf.Graph`'s operations by name. contrib never had this, but a popular un-freezing recipe calls it."""

    def __init__(self, graph: tf.Graph) -> None:
        if not isinstance(graph, tf.Graph):
            raise TypeError("Pass the tf.Graph itself: rewiring a GraphDef's copy would lose the variables.")
        self._graph = graph

    @property
    def nodes(self) -> list[tf.Operation]:
        return self._graph.get_operations()

    def get_node_by_name(self, name: str) -> tf.Operation:
        return self._graph.get_operation_by_name(name)

    __getitem__ = get_node_by_name

    def to_tf_graph(self) -> tf.Graph:
        return self._graph

    def to_graph_def(self) -> Any:
        return self._graph.as_graph_def()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._graph, name)


@dataclasses.dataclass(frozen=True, eq=False)
class SubGraphView:
    """Some operations, with the tensors that enter and leave them."""

    ops: list[tf.Operation]
    inputs: list[tf.Tensor]
    outputs: list[tf.Tensor]

    def remap_inputs(self, new_input_indices: Iterable[int]) -> SubGraphView:
        return dataclasses.replace(self, inputs=[self.inputs[index] for index in new_input_indices])

    def remap_outputs(self, new_output_indices: Iterable[int]) -> SubGraphView:
        return dataclasses.replace(self, outputs=[self.outputs[index] for index in new_output_indices])


def make_view(*parts: Any) -> SubGraphView:
    """A view of operations. A tensor among them passes through: it is both an input and an output."""
    if len(parts) == 1 and isinstance(parts[0], SubGraphView):
        return parts[0]
    members = tf.nest.flatten(parts)
    if strangers := [member for member in members if not isinstance(member, tf.Operation | tf.Tensor)]:
        raise TypeError(f"Expected operations and tensors, but got {strangers[0]!r}.")
    ops = [member for member in members if isinstance(member, tf.Operation)]
    passing = [member for member in members if isinstance(member, tf.Tensor) and member.op not in ops]
    entering = {tensor.name: tensor for op in ops for tensor in op.inputs if tensor.op not in ops}
    passing = [tensor for tensor in passing if tensor.name not in entering]
    return SubGraphView(ops, [*entering.values(), *passing], [t for op in ops for t in op.outputs] + passing)


sgv = make_view


def reroute_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    """Whatever reads a tensor of `ts1` reads its partner in `ts0` instead. Returns the number of inputs changed."""
    return _rewire(list(zip(_tensors(ts1), _tensors(ts0), strict=True)), can_modify, cannot_modify)


def swap_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    """Like `reroute_ts`, in both directions."""
    pairs = list(zip(_tensors(ts1), _tensors(ts0), strict=True))
    return _rewire(pairs + [(new, old) for old, new in pairs], can_modify, cannot_modify)


def reroute_outputs(sgv0: Any, sgv1: Any) -> tuple[SubGraphView, SubGraphView]:
    first, second = sgv(sgv0), sgv(sgv1)
    reroute_ts(first.outputs, second.outputs, cannot_modify=first.ops + second.ops)
    return first, second


def swap_outputs(sgv0: Any, sgv1: Any) -> tuple[SubGraphView, SubGraphView]:
    first, second = sgv(sgv0), sgv(sgv1)
    swap_ts(first.outputs, second.outputs, cannot_modify=first.ops + second.ops)
    return first, second


def reroute_inputs(sgv0: Any, sgv1: Any) -> tuple[SubGraphView, SubGraphView]:
    first, second = sgv(sgv0), sgv(sgv1)
    reroute_ts(first.inputs, second.inputs, can_modify=_readers(first) + _readers(second))
    return first, dataclasses.replace(second, inputs=first.inputs)


def swap_inputs(sgv0: Any, sgv1: Any) -> tuple[SubGraphView, SubGraphView]:
    first, second = sgv(sgv0), sgv(sgv1)
    swap_ts(first.inputs, second.inputs, can_modify=_readers(first) + _readers(second))
    return dataclasses.replace(first, inputs=second.inputs), dataclasses.replace(second, inputs=first.inputs)


def connect(sgv0: Any, sgv1: Any) -> tuple[SubGraphView, SubGraphView]:
    """The outputs of the first view become the inputs of the second."""
    first, second = sgv(sgv0), sgv(sgv1)
    reroute_ts(first.outputs, second.inputs, can_modify=_readers(second))
    return first, dataclasses.replace(second, inputs=first.outputs)


def graph_replace(target_ts: Any, replacement_ts: Mapping[Any, Any]) -> Any:
    """The targets, computed by a copy of the operations that lie between the replaced tensors and them."""
    copies = {_tensors(old)[0].name: _tensors(new)[0] for old, new in replacement_ts.items()}
    replaced = set(copies)
    targets = tf.nest.flatten(target_ts)
    needed, pending = set(), [target for target in targets if target.name not in replaced]
    while pending:
        op = pending.pop().op
        if op not in needed:
            needed.add(op)
            pending += [tensor for tensor in op.inputs if tensor.name not in replaced]
    graph = targets[0].graph
    for op in _inputs_first(needed, replaced, graph):
        if any(tensor.name in copies for tensor in op.inputs):
            if op.type in ("Enter", "Switch"):
                raise NotImplementedError(f"graph_replace cannot copy the TF1 loop or condition at {op.name}.")
            inputs = [copies.get(tensor.name, tensor) for tensor in op.inputs]
            with graph.control_dependencies(op.control_inputs), graph.name_scope(None), graph.device(op.device):
                copy = graph.create_op(op.type, inputs, name=op.name, attrs=dict(op.node_def.attr))
            for old, new in zip(op.outputs, copy.outputs, strict=True):
                copies.setdefault(old.name, new)
    if not any(target.name in copies for target in targets):
        raise ValueError("No target is computed from a tensor that is to be replaced.")
    return tf.nest.map_structure(lambda target: copies.get(target.name, target), target_ts)


def _inputs_first(ops: set[tf.Operation], cut: set[str], graph: tf.Graph) -> list[tf.Operation]:
    """The order of creation won't do: rewiring can make an operation read a later one."""
    ordered, seen = [], set()
    pending = [(op, False) for op in reversed(graph.get_operations()) if op in ops]
    while pending:
        op, ready = pending.pop()
        if ready:
            ordered.append(op)
        elif op not in seen:
            seen.add(op)
            pending += [(op, True), *((tensor.op, False) for tensor in op.inputs if tensor.name not in cut)]
    return ordered


def _tensors(values: Any) -> list[tf.Tensor]:
    values = values if isinstance(values, list | tuple) else [values]
    groups = (value.outputs if isinstance(value, tf.Operation) else [tf.convert_to_tensor(value)] for value in values)
    return [tensor for group in groups for tensor in group]


def _readers(view: SubGraphView) -> list[tf.Operation]:
    passing = [tensor for tensor in view.inputs if any(tensor is output for output in view.outputs)]
    return view.ops + [op for tensor in passing for op in tensor.consumers()]


def _rewire(pairs: list[tuple[tf.Tensor, tf.Tensor]], can_modify: Any, cannot_modify: Any) -> int:
    allowed = None if can_modify is None else set(tf.nest.flatten(can_modify))
    forbidden = set(tf.nest.flatten(cannot_modify))
    for old, new in pairs:
        if not (old.dtype.is_compatible_with(new.dtype) and old.shape.is_compatible_with(new.shape)):
            raise ValueError(f"{new} cannot take the place of {old}.")
    changes = [
        (op, index, new)
        for old, new in pairs
        for op in dict.fromkeys(old.consumers())
        if op not in forbidden and (allowed is None or op in allowed)
        for index, tensor in enumerate(op.inputs)
        if tensor is old
    ]
    for op, index, new in changes:
        op._update_input(index, new)
    return len(changes)
