"""Initializers, regularizers and optimizers that treat weights as TF1-era Keras did.

What each function returns is saved as the plain Keras object, so a saved model loads without this module.
"""

import copy
from collections.abc import Callable, Iterable
from typing import Any

import tensorflow as tf

__all__ = ["drawn_afresh", "summed_over_batch", "with_dense_gradients"]


def drawn_afresh(initializer: Any) -> Any:
    """New random values for each weight. Today one initializer gives the same values to all weights of a shape."""
    if not hasattr(initializer, "get_config"):
        return initializer
    return _called_as(initializer, lambda *args, **kwargs: _remade(initializer)(*args, **kwargs))


def summed_over_batch(regularizer: Any) -> Any:
    """An activity penalty that is summed over the samples. Today's Keras divides it by their number."""
    plain = tf.keras.regularizers.get(regularizer)
    return plain and _called_as(plain, lambda outputs: plain(outputs) * tf.cast(tf.shape(outputs)[0], outputs.dtype))


def with_dense_gradients(optimizer: Any) -> Any:
    """Updates all rows of an embedding at each step, with the gradients of an id that repeats added up first."""
    apply = optimizer.apply_gradients

    def apply_dense(grads_and_vars: Iterable[tuple[Any, Any]], *args: Any, **kwargs: Any) -> Any:
        pairs = [(None if each is None else tf.convert_to_tensor(each), weight) for each, weight in grads_and_vars]
        return apply(pairs, *args, **kwargs)

    optimizer.apply_gradients = apply_dense
    return optimizer


def _remade(original: Any) -> Any:
    return type(original).from_config(original.get_config())


def _called_as(original: Any, call: Callable[..., Any]) -> Any:
    if not hasattr(original, "get_config"):
        return call
    kind, changed = type(original), copy.copy(original)
    members = {"__call__": staticmethod(call), "__module__": kind.__module__}
    changed.__class__ = type(kind.__name__, (kind,), members)
    return changed
