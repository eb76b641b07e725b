"""Makes a `tf.function` of the traced ops that some results need. The trace's other effects never happen."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import auto_control_deps_utils

__all__ = ["Function", "needed_ops"]


_KEEP_THEIR_INPUT = ("AssignVariableOp", "MakeIterator", "QueueEnqueue")


def needed_ops(results: Iterable[Any], given: Collection[Any] = ()) -> list[tf.Operation]:
    """What has to run for these tensors and ops, in the order in which it was traced."""
    pending = [getattr(result, "op", result) for result in results if result not in given]
    found = set(pending)
    for op in pending:
        sources = [tensor.op for tensor in op.inputs if tensor not in given]
        sources += [other for other in op.control_inputs if not (other.outputs and other.outputs[0] in given)]
        for source in sources:
            if source not in found:
                found.add(source)
                pending.append(source)
    return sorted(found, key=lambda op: op._id)


class Function:
    """Computes `results` from `inputs`. `resource` gives the lasting handle for an op such as an iterator."""

    def __init__(
        self,
        graph: Any,
        results: Sequence[Any],
        inputs: Sequence[Any] = (),
        resource: Callable[[tf.Operation], Any] = lambda op: None,
        name: str = "evaluate",
    ) -> None:
        self._graph = graph  # it keeps the Python functions of its ops alive
        self._inputs = [(tensor.name, tensor.shape, tensor.dtype.as_numpy_dtype) for tensor in inputs]
        traced = [result for result in results if not isinstance(result, tf.Variable)]
        ops = needed_ops(traced, {tensor for tensor in inputs if not isinstance(tensor, tf.Variable)})
        # A tensor may share its array's memory, which the program is free to change afterwards.
        self._keeps_values = any(op.type.startswith(_KEEP_THEIR_INPUT) for op in ops)
        self.is_random = any({"seed2", "body", "then_branch"} & set(op.node_def.attr) for op in ops)

        def function(*arguments: Any) -> list[Any]:
            copies = _copy(graph, _reads_first(ops), dict(zip(inputs, arguments, strict=True)), resource)
            # Variables come last, so that they show the step's updates.
            tensors = [result for result in results if not isinstance(result, tf.Operation)]
            return [copies[tensor] if tensor in copies else tensor.read_value() for tensor in tensors]

        function.__name__ = name
        signature = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in inputs]
        self._function = tf.function(function, input_signature=signature, autograph=False).get_concrete_function()

    def __call__(self, values: Iterable[Any] = ()) -> list[Any]:
        """Takes anything that NumPy can convert. Returns a tensor for each result that isn't an op."""
        arguments = []
        for (name, shape, dtype), value in zip(self._inputs, values, strict=True):
            array = np.array(value, dtype) if self._keeps_values else np.asarray(value, dtype)
            if not _fits(array.shape, shape._dims):
                raise ValueError(f"Cannot feed value of shape {array.shape} for {name!r}, which has shape {shape}")
            arguments.append(tf.__internal__.EagerTensor(array, ""))
        return self._function._call_flat(arguments, self._function.captured_inputs)


def _fits(sizes: tuple[int, ...], wanted: tuple[int | None, ...] | None) -> bool:
    if wanted is None:
        return True
    return len(sizes) == len(wanted) and all(want in (None, size) for size, want in zip(sizes, wanted, strict=True))


def _reads_first(ops: list[tf.Operation]) -> list[tf.Operation]:
    """A `tf.function` keeps the order of its ops. In TF1, a read that waited for no update saw the old value."""
    late: set[tf.Operation] = set()
    reads = []
    for op in ops:
        read, written = auto_control_deps_utils.get_read_write_resource_inputs(op)
        updates = any(handle.op.type == "Placeholder" for handle in written)
        if updates or not late.isdisjoint([*(tensor.op for tensor in op.inputs), *op.control_inputs]):
            late.add(op)
        elif read:
            reads.append(op)
    early = set(needed_ops(reads))
    return sorted(ops, key=lambda op: op not in early)


def _copy(
    source: Any, ops: list[tf.Operation], given: Mapping[Any, Any], resource: Callable[[tf.Operation], Any]
) -> dict[Any, Any]:
    graph = tf.compat.v1.get_default_graph()
    for function in source._functions.values():
        graph._add_function_recursive(function)
    captured = {inner: outer for outer, inner in source.captures}
    fed_variables = {id(key.handle): value for key, value in given.items() if isinstance(key, tf.Variable)}
    copies = dict(given)
    pending = list(reversed(ops))
    started = set()
    while pending:
        op = pending.pop()
        if op in copies:
            continue
        # A gradient adds inputs to a loop, and those were traced after it.
        waiting = [tensor.op for tensor in op.inputs if tensor not in copies]
        if waiting and op not in started:
            started.add(op)
            pending += [op, *waiting]
            continue
        handles = [id(captured.get(tensor)) for tensor in op.inputs]
        outer = resource(op)
        outer = captured.get(op.outputs[0]) if outer is None and op.type == "Placeholder" else outer
        if outer is not None:
            outputs = [graph.capture(outer)]
        elif op.type == "Placeholder":
            raise ValueError(f"This step needs a value for the input {op.outputs[0]}")
        elif not fed_variables.keys().isdisjoint(handles):
            if op.type != "ReadVariableOp":
                raise ValueError(f"A variable is fed, and {op.name} does more than read it")
            outputs = [fed_variables[handles[0]]]
        else:
            outputs = None
        copies[op] = outputs[0].op if outputs else _copy_op(graph, op, copies)
        for tensor, copy in zip(op.outputs, outputs or copies[op].outputs, strict=True):
            copies.setdefault(tensor, copy)
    return copies


def _copy_op(graph: Any, op: tf.Operation, copies: Mapping[Any, Any]) -> tf.Operation:
    attributes = {name: value for name, value in op.node_def.attr.items() if name != "_class"}
    with graph.control_dependencies([copies[c] for c in op.control_inputs if c in copies]), graph.device(op.device):
        inputs, dtypes = [copies[tensor] for tensor in op.inputs], [tensor.dtype for tensor in op.outputs]
        copy = graph._create_op_internal(op.type, inputs, dtypes, name=op.name, attrs=attributes)
    for tensor, new in zip(op.outputs, copy.outputs, strict=True):
        new.set_shape(tensor.shape)
    return copy
