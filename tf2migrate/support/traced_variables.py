"""Eager variables that keep their TF1 names, and can be initialized again."""

from __future__ import annotations

import types
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import func_graph, ops
from tensorflow.python.ops import resource_variable_ops

from .traced_functions import Function, needed_ops

__all__ = ["InitialValue", "ModelVariable"]

v1 = tf.compat.v1


class InitialValue:
    """What a variable starts from: data, a traced tensor, or a function that makes either."""

    def __init__(self, value: Any, dtype: Any) -> None:
        self._graph = getattr(value, "graph", None) if tf.is_symbolic_tensor(value) else None
        self._functions: dict[tuple[Any, ...], Function] = {}
        if self._graph is None:
            # Apart from the model's trace, because a later trace finds the variable made.
            self._graph = func_graph.FuncGraph("initial_value")
            with self._graph.as_default():
                value = value() if callable(value) else value
                if tf.is_symbolic_tensor(value) or isinstance(value, tf.Variable):
                    value = tf.convert_to_tensor(value, dtype)
        if tf.is_symbolic_tensor(value) and value.graph is not self._graph:
            self._graph = value.graph
        value = value.copy() if isinstance(value, np.ndarray) else value  # a tensor may share its memory
        with tf.init_scope():
            self.tensor = value if tf.is_symbolic_tensor(value) else tf.convert_to_tensor(value, dtype)
        if dtype is not None and self.tensor.dtype != tf.as_dtype(dtype):
            raise ValueError(f"A variable of dtype {tf.as_dtype(dtype).name} can't start from {self.tensor}")
        needed = needed_ops([self.tensor]) if tf.is_symbolic_tensor(self.tensor) else []
        self._draws = [op.outputs[0] for op in needed if "seed2" in op.node_def.attr]
        captured = {inner: outer for outer, inner in self._graph.captures}
        outside = [captured[op.outputs[0]] for op in needed if op.type == "Placeholder" and op.outputs[0] in captured]
        # The names of the variables that it reads.
        self.sources = {handle._name for handle in outside if handle.dtype == tf.resource}
        self.is_fed = any(op.type == "Placeholder" and op.outputs[0] not in captured for op in needed)

    def compute(self, known: dict[Any, Any]) -> Any:
        """`known` has what is fed. Random draws are added to it, since variables may start from the same one."""
        if not tf.is_symbolic_tensor(self.tensor):
            return self.tensor
        constant = None if self.is_fed else tf.get_static_value(self.tensor)
        if constant is not None:
            return tf.convert_to_tensor(constant, self.tensor.dtype)
        sources = {tensor for op in needed_ops([self.tensor]) for tensor in op.outputs}
        inputs = tuple(tensor for tensor in known if tensor in sources)
        draws = [tensor for tensor in self._draws if tensor not in known]
        if inputs not in self._functions:
            self._functions[inputs] = Function(self._graph, [self.tensor, *draws], inputs)
        value, *drawn = self._functions[inputs](known[tensor] for tensor in inputs)
        known.update(zip(draws, drawn, strict=True))
        return value


class ModelVariable(resource_variable_ops.ResourceVariable):
    """It has the members of a TF1 variable that model code uses."""

    def __init__(self, name: str, start: InitialValue, draws: dict[Any, Any], settings: Mapping[str, Any]) -> None:
        self.number = ops.uid()
        self._start = start
        self._awaits_its_value = start.is_fed
        is_fixed = settings.get("validate_shape", True) is not False
        with tf.init_scope(), ops.name_scope(None, skip_on_eager=False):
            super().__init__(
                lambda: tf.zeros(start.tensor.shape, start.tensor.dtype) if start.is_fed else start.compute(draws),
                name=name + "/",
                shape=settings.get("shape") if is_fixed else tf.TensorShape(None),
                **{key: settings.get(key) for key in ("trainable", "constraint", "synchronization", "aggregation")},
            )

    def initialize(self, known: dict[Any, Any]) -> None:
        self.assign(self._start.compute(known))
        self._awaits_its_value = False

    def is_initialized(self, name: str | None = None) -> Any:
        return tf.constant(not self._awaits_its_value, name=name)

    def initialized_value(self) -> Any:
        return self.read_value()

    @property
    def initializer(self) -> tf.Operation:
        """An op that does nothing. A step that needs it initializes the variable first."""
        marker = tf.constant(self.name, name="initialize").op
        marker.initializes = self
        return marker

    @property
    def op(self) -> Any:
        return types.SimpleNamespace(name=self.name[:-2], type="VarHandleOp", device=self.device, graph=None)

    def _not_in_place(self, other: Any) -> Any:
        """In TF1, `variable += x` gave the name to a new tensor."""
        return NotImplemented

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _not_in_place

    def _lazy_read(self, op: Any) -> Any:
        """As in TF1, an assignment's result is a tensor."""
        if tf.executing_eagerly():
            return super()._lazy_read(op)
        with tf.control_dependencies([op]):
            return self._read_variable_op()
