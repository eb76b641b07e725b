"""Makes traced code follow `.trainable`, as eager code does.

A trace fixes which weights are trained and which mode batch norm is in. These helpers keep one trace for each
combination of flags, so going back to an earlier combination costs nothing.
"""

from __future__ import annotations

import copy
import functools
import gc
import sys
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

__all__ = ["build_over", "follow_toggles", "on_toggle", "once_built", "watch"]

Toggled = frozenset[int]
Guard = tuple[Callable[[], Any], Any]  # a `watch`ed expression, and its value when it was traced

_plain_python = tf.autograph.experimental.do_not_convert


class _Flags:
    """The `.trainable` flags of every Keras layer and weight, as differences from when each was first seen."""

    def __init__(self) -> None:
        self._first_seen: dict[int, tuple[weakref.ref[Any], bool]] = {}

    def discover(self) -> None:
        """Keras keeps no list of layers, so ask the garbage collector. This runs only around a trace."""
        bases = tuple(sys.modules[name].layers.Layer for name in ("keras", "tf_keras") if name in sys.modules)
        objects = gc.get_objects()
        kinds = {kind for kind in set(map(type, objects)) if issubclass(kind, bases)}
        self._first_seen = {key: entry for key, entry in self._first_seen.items() if entry[0]() is not None}
        for layer in [item for item in objects if type(item) in kinds]:
            # A layer whose __init__ is still running, or failed, has no flag.
            if hasattr(layer, "_trainable"):
                weights = vars(layer).get("_trainable_variables", ())  # only Keras 3 gives weights their own flags
                for item in [layer, *weights]:
                    self._first_seen.setdefault(id(item), (weakref.ref(item), item.trainable))
                for variable in [weight._value for weight in weights if weight._value is not None]:
                    variable._trainable = True  # or no tape would ever watch a weight that was made while frozen

    def toggled(self) -> Toggled:
        entries = self._first_seen.items()
        return frozenset(key for key, (item, first) in entries if getattr(item(), "trainable", first) != first)

    def restore(self, toggled: Toggled) -> None:
        for key in toggled ^ self.toggled():
            reference, first = self._first_seen.get(key, (lambda: None, True))
            if (item := reference()) is not None:
                item._trainable = first != (key in toggled)  # the public setter would also change sublayers


class _Running(threading.local):
    def __init__(self) -> None:
        self.guard_lists: list[list[Guard]] = []


_flags, _running = _Flags(), _Running()


def _python_value(read: Callable[[], Any]) -> Any:
    with tf.init_scope():
        value = read()
        return value.numpy().tolist() if hasattr(value, "numpy") else value


@_plain_python
def watch(read: Callable[[], Any]) -> Any:
    """Return `read()` as a Python value. Inside `on_toggle`, a change of that value picks another trace."""
    value = _python_value(read)
    for guards in _running.guard_lists:
        guards.append((read, copy.copy(value) if isinstance(value, (list, set, dict)) else value))
    return value


@dataclass
class _Trace:
    function: Any
    guards: list[Guard] = field(default_factory=list)
    was_called: bool = False
    leaves: Toggled | None = None  # the flags afterwards, if the function changes them


class _Retracing:
    """Stands in for a `tf.function`, and passes each call to a copy of it that suits the present flags."""

    def __init__(self, make: Callable[[], Any], layer: Any = None) -> None:
        self._make, self._layer = make, layer
        self._traces: dict[tuple[Toggled, bool], list[_Trace]] = {}
        self._methods: dict[int, _Retracing] = {}

    def _current(self) -> _Trace:
        # Keras 3 builds a layer by running `call` on stand-in weights, and that trace must not be used again.
        traces = self._traces.setdefault((_flags.toggled(), getattr(self._layer, "built", True)), [])
        for trace in traces:
            if all(_python_value(read) == value for read, value in trace.guards):
                return trace
        traces.append(_Trace(self._make()))
        return traces[-1]

    @_plain_python
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        trace = self._current()
        is_first = not trace.was_called
        if is_first:
            # A new copy, in case `get_concrete_function` traced this one with nobody noting what it watches.
            trace.function, trace.was_called = self._make(), True
            _flags.discover()
        count, before = _tracing_count(trace.function), _flags.toggled()
        for guards in _running.guard_lists:
            guards += trace.guards
        _running.guard_lists.append(trace.guards)
        try:
            result = trace.function(*args, **kwargs)
        finally:
            _running.guard_lists.pop()
        if is_first or _tracing_count(trace.function) != count:
            _flags.discover()
            trace.leaves = None if _flags.toggled() == before else _flags.toggled()
        elif trace.leaves is not None:
            _flags.restore(trace.leaves)
        return result

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        if id(instance) not in self._methods:
            weak, is_call = weakref.ref(instance), self.__name__ == "call"
            layer = weakref.proxy(instance) if is_call else None
            self._methods[id(instance)] = _Retracing(lambda: self._make().__get__(weak(), owner), layer)
            weakref.finalize(instance, self._methods.pop, id(instance))
        return self._methods[id(instance)]

    def experimental_get_tracing_count(self) -> int:
        return sum(_tracing_count(trace.function) for traces in self._traces.values() for trace in traces)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._current().function, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`tf.saved_model.save` exports only what passes for a `tf.function`."""
        return type(self._current().function)


def _tracing_count(function: Any) -> int:
    """Keras 3 hides its training step in a plain function, for which this is 0."""
    return getattr(function, "experimental_get_tracing_count", int)()


def on_toggle(function: Any) -> Any:
    """Wrap a `tf.function`, so that it is traced once for each combination of `.trainable` flags."""
    body = function.python_function
    return _Retracing(lambda: functools.update_wrapper(function._clone(body), body, updated=()))  # with every option


def once_built(call: Any) -> Any:
    """Wrap the `tf.function` on a layer's `call`, so that it is traced again once the sublayers have weights."""
    return on_toggle(call)


@_plain_python
def build_over(optimizer: Any, *models: Any) -> None:
    """Have the optimizer, when it is built, make room for the models' frozen weights too.

    A Keras optimizer rejects any weight that it was not built with. Older optimizers need nothing.
    """
    if not hasattr(optimizer, "build") or getattr(optimizer, "built", False) or getattr(optimizer, "_built", False):
        return
    build = optimizer.build

    def build_all(variables: Any) -> None:
        vars(optimizer).pop("build", None)
        weights = [weight for model in models for weight in _weights_when_unfrozen(model)]
        build(list({id(weight): weight for weight in [*weights, *variables]}.values()))

    vars(optimizer)["build"] = build_all


def _weights_when_unfrozen(model: Any) -> list[Any]:
    if not hasattr(model, "trainable_weights"):  # a tf.Module, or one variable
        return list(getattr(model, "trainable_variables", [model]))
    _flags.discover()
    before = _flags.toggled()
    model.trainable = False  # Keras 3 ignores setting the flag to the value that it has
    model.trainable = True
    weights = model.trainable_weights
    _flags.restore(before)
    return weights


def follow_toggles(model: Any) -> None:
    """Have `fit` and `train_on_batch` follow `.trainable` until the next `compile`, keeping the optimizer's state."""
    if getattr(model.train_function, "follows_toggles", False):
        return

    def make() -> Any:
        model.make_train_function(force=True)
        made, model.train_function = model.train_function, train_function
        return made

    retracing = _Retracing(make)

    def train_function(*args: Any) -> Any:
        return retracing(*args)

    vars(train_function)["follows_toggles"] = True
    model.train_function = train_function
    if hasattr(model, "_compiled_trainable_state"):
        model._compiled_trainable_state.clear()  # or Keras 2 would put back the flags that `compile` saw
    build_over(model.optimizer, model)
