"""Losses and metrics as standalone Keras 2.2 computed them, and the ways in which TF1-era Keras averaged a loss.

Each has the name of today's, so a saved model holds only Keras's own names and loads without this module.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from . import keras_backend

__all__ = [
    "acc",
    "accuracy",
    "binary_crossentropy",
    "categorical_crossentropy",
    "get",
    "hinge",
    "over_all_steps",
    "over_nonzero_weights",
    "sparse_categorical_crossentropy",
    "squared_hinge",
]


def binary_crossentropy(y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(keras_backend.binary_crossentropy(_labels(y_true, y_pred), y_pred), axis=-1)


def categorical_crossentropy(y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
    return keras_backend.categorical_crossentropy(y_true, y_pred)


def sparse_categorical_crossentropy(y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
    return keras_backend.sparse_categorical_crossentropy(y_true, y_pred)


def hinge(y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
    """A label of 0 stays 0. Today's turns it into -1."""
    return tf.reduce_mean(tf.nn.relu(1.0 - _labels(y_true, y_pred) * y_pred), axis=-1)


def squared_hinge(y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.nn.relu(1.0 - _labels(y_true, y_pred) * y_pred) ** 2, axis=-1)


def accuracy(y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
    """What "accuracy" meant beside a loss for regression: one unit was rounded, and is now cut at 0.5."""
    if y_pred.shape[-1] != 1:
        return tf.keras.metrics.categorical_accuracy(y_true, y_pred)
    return tf.reduce_mean(tf.cast(tf.equal(_labels(y_true, y_pred), tf.round(y_pred)), y_pred.dtype), axis=-1)


def acc(y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
    return accuracy(y_true, y_pred)


def get(loss: Any) -> Any:
    """For a loss that is chosen at run time: this module's in place of today's, also in a list or a dictionary."""

    def old(each: Any) -> Any:
        is_keras = getattr(each, "__module__", "").startswith(("keras.", "tf_keras."))
        name = getattr(each, "__name__", None) if is_keras else each
        if name in ("cosine", "cosine_proximity"):
            return "cosine_similarity"
        return globals()[name] if isinstance(name, str) and name in __all__ else each

    return tf.nest.map_structure(old, loss)


def over_nonzero_weights(loss: Any) -> Any:
    """Averages the loss over the samples whose weight isn't zero. Today those count too, and shrink it."""
    return tf.nest.map_structure(lambda each: each and _Averaged(each, tf.math.count_nonzero), loss)


def over_all_steps(loss: Any) -> Any:
    """Averages the loss over the masked steps too, as TF1's tf.keras did. Today only the others count."""
    return tf.nest.map_structure(lambda each: each and _Averaged(each, tf.size), loss)


class _Averaged(tf.keras.losses.Loss):
    """The weighted sum of a loss, divided by `count` of the weights."""

    def __init__(self, loss: Any, count: Callable[[tf.Tensor], tf.Tensor]) -> None:
        plain = tf.keras.losses.get(loss)
        self.__name__ = getattr(plain, "__name__", None) or plain.name
        super().__init__(name=self.__name__)
        self.call, self._count = getattr(plain, "call", plain), count
        if not tf.compat.v1.executing_eagerly_outside_functions():
            del self.reduction  # in graph mode, Keras reduces by itself whatever has one

    @property
    def get_config(self) -> Any:
        raise AttributeError("it is saved under the plain loss's name")

    def __call__(self, y_true: tf.Tensor, y_pred: tf.Tensor, sample_weight: tf.Tensor | None = None) -> tf.Tensor:
        losses = self.call(_labels(y_true, y_pred), y_pred)
        if sample_weight is None or losses.shape.rank == 0:
            return tf.reduce_mean(losses)
        weights = tf.cast(sample_weight, losses.dtype)
        if weights.shape.rank > losses.shape.rank:
            weights = weights[..., 0]
        losses = tf.reduce_mean(losses, axis=list(range(weights.shape.rank, losses.shape.rank)))
        return tf.reduce_sum(losses * weights) / tf.cast(self._count(weights), losses.dtype)


def _labels(y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
    labels = tf.cast(y_true, y_pred.dtype)
    return labels[:, None] if labels.shape.rank == 1 and y_pred.shape.rank > 1 else labels
