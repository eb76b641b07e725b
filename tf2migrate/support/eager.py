"""`tf.contrib.eager`, usually known as `tfe`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.eager.backprop import gradients_function
from tensorflow.python.eager.backprop import implicit_grad as implicit_gradients
from tensorflow.python.eager.backprop import implicit_val_and_grad as implicit_value_and_gradients
from tensorflow.python.eager.backprop import val_and_grad_function as value_and_gradients_function
from tensorflow.python.eager.context import DEVICE_PLACEMENT_EXPLICIT, DEVICE_PLACEMENT_SILENT, DEVICE_PLACEMENT_WARN
from tensorflow.python.ops.variable_scope import EagerVariableStore

# fmt: off
__all__ = [
    "DEVICE_PLACEMENT_EXPLICIT", "DEVICE_PLACEMENT_SILENT", "DEVICE_PLACEMENT_WARN", "Checkpoint",
    "EagerVariableStore", "GradientTape", "Iterator", "Network", "Saver", "TensorSpec", "Variable", "custom_gradient",
    "defun", "enable_eager_execution", "executing_eagerly", "function", "get_optimizer_variables",
    "gradients_function", "implicit_gradients", "implicit_value_and_gradients", "in_eager_mode", "num_gpus", "py_func",
    "value_and_gradients_function",
]
# fmt: on

Checkpoint = tf.train.Checkpoint
GradientTape = tf.GradientTape
TensorSpec = tf.TensorSpec
Variable = tf.compat.v2.Variable
custom_gradient = tf.custom_gradient
enable_eager_execution = tf.enable_eager_execution
executing_eagerly = in_eager_mode = tf.executing_eagerly
function = tf.function
py_func = tf.py_function


def defun(func: Callable | None = None, input_signature: Any = None, autograph: bool = True) -> Any:
    return tf.function(func, input_signature, autograph)


def num_gpus() -> int:
    return len(tf.config.list_logical_devices("GPU"))


def get_optimizer_variables(optimizer: tf.train.Optimizer) -> list[tf.Variable]:
    return optimizer.variables()


class Iterator:
    """Goes through a dataset once; `next()` then raises StopIteration, and `get_next()` OutOfRangeError."""

    def __init__(self, dataset: tf.data.Dataset) -> None:
        self._elements = iter(dataset)

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        return next(self._elements)

    next = __next__

    def get_next(self) -> Any:
        return self._elements.get_next()


class Saver:
    """Saves and restores variables by name, with no session."""

    def __init__(self, var_list: Any) -> None:
        self._saver = tf.train.Saver(var_list)

    def save(self, file_prefix: str, global_step: Any = None) -> str:
        return self._saver.save(None, file_prefix, global_step, write_meta_graph=False)

    def restore(self, file_prefix: str) -> None:
        self._saver.restore(None, file_prefix)


class Network(tf.Module):
    """Holds the layers given to `track_layer`, and runs `call` when it is called."""

    def __init__(self, name: str | None = None) -> None:
        class_name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", type(self).__name__).lower()
        super().__init__(name or class_name)
        self.layers: list[Any] = []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with tf.variable_scope(self.name):
            return self.call(*args, **kwargs)

    def track_layer(self, layer: Any) -> Any:
        if not any(layer is known for known in self.layers):
            self.layers.append(layer)
        return layer

    @property
    def variables(self) -> list[tf.Variable]:
        return self._gather("variables")

    @property
    def trainable_variables(self) -> list[tf.Variable]:
        return self._gather("trainable_variables")

    @property
    def losses(self) -> list[tf.Tensor]:
        return self._gather("losses")

    weights, trainable_weights = variables, trainable_variables

    def _gather(self, attribute: str) -> list[Any]:
        return list({id(item): item for layer in self.layers for item in getattr(layer, attribute)}.values())
