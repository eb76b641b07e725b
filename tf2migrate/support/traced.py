"""Runs model code that was written for a TF1 graph as TF2 functions.

A `builder` is the code that makes a model's variables and tensors. Its first call makes the variables, which a `Model`
owns, and returns symbolic tensors, as Keras's functional API does. A `step` is a `tf.function` that calls the builders
again, under a `tf.GradientTape`, and computes the tensors that it names.

Modules that scripts with a Session share keep working: outside a model, each function here is its TF1 equal.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import tensorflow as tf
from tensorflow.python.training import moving_averages

from .traced_files import SummaryWriter, checkpoints, freeze, write_graph
from .traced_functions import needed_ops
from .traced_graphs import Trace
from .traced_libraries import minimize_with_scipy, start_queue_runners
from .traced_model import Model, current_model, reset
from .traced_steps import flat_feed, step

__all__ = [
    "Input",
    "Model",
    "MovingAverage",
    "OptionalInput",
    "SparseInput",
    "SummaryWriter",
    "build",
    "builder",
    "checkpoints",
    "compute_gradients",
    "current_model",
    "freeze",
    "gradients",
    "initialize",
    "initialize_local",
    "iterator",
    "minimize",
    "minimize_with_scipy",
    "name_scope",
    "reset",
    "set_seed",
    "start_queue_runners",
    "step",
    "variable_scope",
    "write_graph",
]

v1 = tf.compat.v1
# Model code reads `shape[0].value`, and keys dictionaries by tensor. Neither needs a graph.
v1.disable_v2_tensorshape()
v1.disable_tensor_equality()
# This is TF2's default, but not if its runtime is started by a trace.
tf.config.set_soft_device_placement(True)
_IN_A_GRADIENT = re.compile(r"(^|/)(gradients|gradient_tape)(_\d+)?/")

# In a trace, an input stands for an argument of the step function.
Input = v1.placeholder
OptionalInput = v1.placeholder_with_default
SparseInput = v1.sparse_placeholder


class MovingAverage(tf.compat.v1.train.ExponentialMovingAverage):
    """It also averages tensors, such as a batch's mean, which TF2's refuses."""

    def apply(self, var_list: Any = None) -> Any:
        items = v1.trainable_variables() if var_list is None else list(var_list)
        if all(isinstance(item, tf.Variable) for item in items) or not v1.executing_eagerly_outside_functions():
            return super().apply(items)
        variables = [item for item in items if isinstance(item, tf.Variable)]
        updates = [super().apply(variables)] if variables else []
        for tensor in (item for item in items if not isinstance(item, tf.Variable)):
            if tensor.ref() not in self._averages:
                with v1.variable_scope(None, f"{tensor.op.name}/{self.name}", auxiliary_name_scope=False):
                    zeros = v1.zeros_initializer()
                    average = v1.get_variable("", tensor.shape, tensor.dtype, zeros, trainable=False)
                self._averages[tensor.ref()] = average
            decay = tf.convert_to_tensor(self._decay, tf.float32)
            if self._num_updates is not None:
                count = tf.cast(self._num_updates, tf.float32)
                decay = tf.minimum(decay, (1.0 + count) / (10.0 + count))
            average = self._averages[tensor.ref()]
            updates.append(moving_averages.assign_moving_average(average, tensor, decay, self._zero_debias))
        return tf.group(*updates, name=self.name)


def builder(function: Callable[..., Any]) -> Callable[..., Any]:
    """Each step traces the function again, with Python's objects as they were at this call, and prints nothing."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return build(function, *args, **kwargs)

    return call


def build(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a function, or a model's class, as a `builder`."""
    if not tf.executing_eagerly():
        return function(*args, **kwargs)
    return current_model().build(function, *args, **kwargs)


def initialize(feed: Mapping[Any, Any] | None = None) -> None:
    """Gives the variables their initial values, and the optimizers a fresh state."""
    current_model().initialize(v1.global_variables(), flat_feed(feed))


def initialize_local() -> None:
    """Starts the local variables again, such as a metric's totals."""
    current_model().initialize(v1.local_variables(), {})


def iterator(dataset: Any) -> Any:
    """It goes through the dataset once, and needs no initializer."""
    if not v1.executing_eagerly_outside_functions():
        return v1.data.make_one_shot_iterator(dataset)
    made = v1.data.make_initializable_iterator(dataset)
    made.initializer.inputs[1].op.started_by = [made.initializer]
    return made


def name_scope(name: str | None, default_name: str | None = None, values: Any = None) -> Any:
    """For a block that holds both builders and steps. Eagerly, TensorFlow's own does nothing."""
    if not tf.executing_eagerly():
        return v1.name_scope(name, default_name, values)
    outer = tf.get_current_name_scope()
    whole = f"{outer}/{name or default_name}" if outer else name or default_name
    return tf.name_scope(current_model().first_trace.unique_name(whole) + "/")


@contextlib.contextmanager
def variable_scope(*args: Any, **kwargs: Any) -> Iterator[Any]:
    """For a block that holds both builders and steps. Eagerly, TensorFlow's own always says that it reuses."""
    if tf.executing_eagerly():
        current_model()  # its scopes are the default ones from here on
    given = dict(zip(inspect.signature(v1.variable_scope).parameters, args, strict=False)) | kwargs
    outer = given.get("name_or_scope")
    reuse = given.get("reuse") or (outer if isinstance(outer, v1.VariableScope) else v1.get_variable_scope()).reuse
    with v1.variable_scope(*args, **kwargs) as scope:
        if tf.executing_eagerly():
            scope._reuse = reuse
        yield scope


def set_seed(seed: int | None) -> None:
    """Makes the model's initial values and its noise repeatable."""
    if not tf.executing_eagerly():
        v1.get_default_graph().seed = seed
        return
    current_model().first_trace.seed = seed
    if not current_model().functions:  # this would start the noise of every step again
        tf.random.set_seed(seed)


def gradients(ys: Any, xs: Any) -> list[Any]:
    """From the step's tape, where that has recorded all that they depend on. It watches only trainable variables."""
    trace, sources = v1.get_default_graph(), list(xs) if isinstance(xs, (list, tuple)) else [xs]
    if not (isinstance(trace, Trace) and tf.is_symbolic_tensor(ys)):
        return tf.gradients(ys, sources)

    def compute() -> list[Any]:
        is_watched = all(isinstance(source, tf.Variable) and source.trainable for source in sources)
        if not is_watched or any(map(_is_hidden_from_the_tape, needed_ops([ys]))):
            return tf.gradients(ys, sources)
        with trace.tape.stop_recording():
            return trace.tape.gradient(ys, sources)

    return trace.gradients(ys, sources, compute)


def compute_gradients(optimizer: Any, loss: Any, var_list: Any = None) -> list[tuple[Any, Any]]:
    """Pairs of a gradient and its variable."""
    if not _is_plain(optimizer) or callable(loss):
        return optimizer.compute_gradients(loss, var_list)
    variables = v1.trainable_variables() if var_list is None else tf.nest.flatten(var_list)
    return list(zip(gradients(loss, variables), variables, strict=True))


def minimize(optimizer: Any, loss: Any, global_step: Any = None, var_list: Any = None) -> Any:
    """An op that a step returns in order to train."""
    if not _is_plain(optimizer):
        return optimizer.minimize(loss, global_step=global_step, var_list=var_list)
    return optimizer.apply_gradients(compute_gradients(optimizer, loss, var_list), global_step)


def _is_hidden_from_the_tape(op: tf.Operation) -> bool:
    """A gradient gives its branches and loops more outputs, which the tape hasn't recorded."""
    is_extended = any(value.func.name.endswith("_rewritten") for value in op.node_def.attr.values())
    return is_extended or bool(_IN_A_GRADIENT.search(op.name))


def _is_plain(optimizer: Any) -> bool:
    """Whether it leaves the gradients to TensorFlow's base class."""
    names = ("minimize", "compute_gradients")
    return all(getattr(type(optimizer), name, None) is getattr(v1.train.Optimizer, name) for name in names)


# A package and its scripts may each have a copy of this module. They have to share one current model.
sys.modules[__name__] = sys.modules.setdefault("_tf1_support_traced", sys.modules[__name__])
