"""Step functions: each is a `tf.function` that calls the model's builders and computes what its body returns."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import indexed_slices

from .traced_functions import Function, needed_ops
from .traced_graphs import Trace, WrongModel
from .traced_model import Call, Model, current_model

__all__ = ["flat_feed", "step"]

v1 = tf.compat.v1
_tracing = threading.RLock()


def step(body: Callable[..., Any]) -> Callable[..., Any]:
    """The result takes the body's arguments, then a dictionary of inputs and their values. It returns NumPy values.

    It runs only what the body's results need, so an evaluation moves no statistics and needs no labels.
    """
    count = body.__code__.co_argcount
    makes_ops = True

    @functools.wraps(body)
    def call(*arguments: Any) -> Any:
        nonlocal makes_ops
        arguments, feed = arguments[:count], flat_feed(*arguments[count:])
        leaves: list[Any] = []
        if makes_ops:
            model, pack, makes_ops = _outline(current_model(), body, arguments, leaves)
        else:
            model, pack = current_model(), _flatten(body(*arguments), leaves)
        model = next((leaf.graph.model for leaf in leaves if not isinstance(leaf, tf.Variable)), model)
        key = (*(_identity(model.first_trace, leaf) for leaf in leaves), *map(id, feed))
        if key not in model.functions:
            with _tracing:
                model.functions[key] = _compile(model, Call(model, body, arguments, {}), leaves, feed, body.__name__)
        return pack(iter(model.functions[key](feed)))

    return call


def flat_feed(feed: Mapping[Any, Any] | None = None) -> dict[Any, Any]:
    """With a key for each tensor of a sparse input or of a recurrent state."""
    flat = {}
    for key, value in (feed or {}).items():
        if isinstance(key, (tf.Tensor, tf.Variable)):
            flat[key] = value
        elif isinstance(key, tf.SparseTensor):
            flat.update(zip((key.indices, key.values, key.dense_shape), value, strict=True))
        elif isinstance(key, tuple):
            flat.update(flat_feed(dict(zip(key, value, strict=True))))
        else:
            raise TypeError(f"{key!r} is fed, and isn't a tensor of the model")
    return flat


def _outline(model: Model, body: Callable[..., Any], arguments: Any, leaves: list[Any]) -> tuple[Model, Any, bool]:
    """Calls the body on the tensors of the first trace, to learn what it asks for and whether it makes ops."""
    count = model.first_trace.num_operations()
    try:
        with _tracing, model.first_trace.recording(lasting=False):
            pack = _flatten(body(*arguments), leaves)
    except WrongModel as wrong:
        if wrong.model is model or wrong.__context__:
            raise
        return _outline(wrong.model, body, arguments, leaves)
    return model, pack, model.first_trace.num_operations() > count


def _identity(trace: Trace, leaf: Any) -> Any:
    if isinstance(leaf, tf.Variable):
        return leaf.name, id(leaf)
    return trace.identities.get(getattr(leaf, "op", leaf)), getattr(leaf, "value_index", None)


def _compile(
    model: Model, call: Call, leaves: list[Any], feed: Mapping[Any, Any], name: str
) -> Callable[[Mapping[Any, Any]], list[Any]]:
    first = model.first_trace
    ops = needed_ops([leaf for leaf in leaves if not isinstance(leaf, tf.Variable)], feed)
    initialized = [op.initializes for op in ops if hasattr(op, "initializes")]
    used = {*leaves, *(tensor for op in ops for tensor in op.inputs)}
    inputs = [key for key in feed if key in used or isinstance(key, tf.Variable)]
    works = [op for op in ops if op.type != "NoOp" and not hasattr(op, "initializes")]
    if any(not isinstance(key, tf.Variable) and not first.is_feedable(key) for key in inputs):
        raise ValueError("A tensor is fed whose value was built into the model")
    # A pipeline isn't part of the model, and its generators have to be the program's own.
    starts_iterators = all(getattr(leaf, "type", None) == "MakeIterator" for leaf in leaves)
    if not starts_iterators and any(
        first.identities[op] in first.ops_by_identity for op in works if op.type != "Placeholder"
    ):
        trace = model.trace(set(ops))
        results = call.repeat(trace, False, _leaves_of)
        if [_identity(trace, result) for result in results] != [_identity(first, leaf) for leaf in leaves]:
            new = next((op.name for op, what in trace.identities.items() if what not in first.ops_by_identity), name)
            raise RuntimeError(
                f"The model's builders computed something else when they were traced for {name}, from {new} on. "
                "They must not depend on what can't be put back, such as a file, a clock or a generator."
            )
        function = Function(trace, results, [trace.counterpart(key) for key in inputs], model.resource, name)
        model.random_steps += function.is_random
    else:
        function = Function(first, leaves, inputs, model.resource, name)
    only_initializes = not works and all(isinstance(leaf, tf.Operation) for leaf in leaves)

    def run(values: Mapping[Any, Any]) -> list[Any]:
        if initialized:
            model.initialize(initialized, values)
        if only_initializes:
            return []
        model.note_change()
        return function([values[key] for key in inputs])

    return run


def _leaves_of(results: Any) -> list[Any]:
    leaves: list[Any] = []
    _flatten(results, leaves)
    return leaves


def _flatten(value: Any, leaves: list[Any]) -> Callable[[Iterator[Any]], Any]:
    """Adds the tensors and ops to `leaves`. Returns a function that puts their values in their places."""
    if isinstance(value, tf.Operation):
        leaves.append(value)
        return lambda values: None
    if isinstance(value, tf.__internal__.EagerTensor):
        return lambda values: value.numpy()
    if isinstance(value, (tf.Tensor, tf.Variable)):
        leaves.append(value)
        return lambda values: next(values).numpy()
    if isinstance(value, tf.SparseTensor):
        value = v1.SparseTensorValue(value.indices, value.values, value.dense_shape)
    elif isinstance(value, tf.IndexedSlices):
        shape = tf.constant([], tf.int32) if value.dense_shape is None else value.dense_shape
        value = indexed_slices.IndexedSlicesValue(value.values, value.indices, shape)
    if isinstance(value, Mapping):
        entries = {key: _flatten(item, leaves) for key, item in value.items()}
        return lambda values: {key: pack(values) for key, pack in entries.items()}
    if isinstance(value, (list, tuple)):
        packs = [_flatten(item, leaves) for item in value]
        kind = getattr(value, "_make", list if isinstance(value, list) else tuple)
        return lambda values: kind([pack(values) for pack in packs])
    if value is None or isinstance(value, (str, int, float, np.ndarray, np.generic)):
        raise TypeError(f"A step returns {value!r}, which isn't a tensor or an op of the model")
    return _flatten(tf.convert_to_tensor(value), leaves)
