"""Functions of `keras.backend` as standalone Keras 2.2 computed them.

Its cross-entropies clipped the probabilities, so a saturated output had a bounded loss and no gradient. Today's go back
to the logits wherever they can find them.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

__all__ = [
    "_BACKEND",
    "_get_available_gpus",
    "batch_dot",
    "binary_crossentropy",
    "categorical_crossentropy",
    "ctc_decode",
    "function",
    "get_variable_shape",
    "identity",
    "is_tensor",
    "logsumexp",
    "normalize_data_format",
    "resize_images",
    "slice",
    "sparse_categorical_crossentropy",
]

_BACKEND = "tensorflow"
identity = tf.identity
is_tensor = tf.is_tensor
logsumexp = tf.reduce_logsumexp
slice = tf.slice


def _get_available_gpus() -> list[str]:
    return [device.name for device in tf.config.list_logical_devices("GPU")]


def function(inputs: Sequence[Any], outputs: Sequence[Any], *args: Any, **kwargs: Any) -> Callable[..., list[Any]]:
    """Takes one value for each input, where today's flattens lists. It may have no output, and only update."""
    run = tf.keras.backend.function(list(inputs), list(outputs) or [tf.constant(0)], *args, **kwargs)

    def call(values: Sequence[Any]) -> list[Any]:
        fed = [np.asarray(each) if isinstance(each, list | tuple) else each for each in values[: len(inputs)]]
        return list(run(fed)[: len(outputs)])

    return call


def get_variable_shape(x: tf.Tensor) -> tuple[int | None, ...]:
    return tuple(tf.TensorShape(x.shape).as_list())


def normalize_data_format(value: str | None) -> str:
    chosen = (value or tf.keras.backend.image_data_format()).lower()
    if chosen not in ("channels_first", "channels_last"):
        raise ValueError(f'data_format must be "channels_first" or "channels_last", not {value!r}')
    return chosen


def ctc_decode(*args: Any, **kwargs: Any) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Paths are padded to the longest of them. Today's are as long as the input."""
    paths, scores = tf.keras.backend.ctc_decode(*args, **kwargs)
    return [path[:, : tf.reduce_max(tf.math.count_nonzero(path >= 0, axis=1))] for path in paths], scores


def binary_crossentropy(target: tf.Tensor, output: tf.Tensor, from_logits: bool = False) -> tf.Tensor:
    logits = output if from_logits else tf.math.log(_clipped(output) / (1 - _clipped(output)))
    return tf.nn.sigmoid_cross_entropy_with_logits(tf.cast(target, logits.dtype), logits)


def categorical_crossentropy(
    target: tf.Tensor, output: tf.Tensor, from_logits: bool = False, axis: int = -1
) -> tf.Tensor:
    if from_logits:
        return tf.nn.softmax_cross_entropy_with_logits(tf.stop_gradient(target), output)
    logs = tf.math.log(_clipped(output / tf.reduce_sum(output, axis, keepdims=True)))
    return -tf.reduce_sum(tf.cast(target, logs.dtype) * logs, axis)


def sparse_categorical_crossentropy(
    target: tf.Tensor, output: tf.Tensor, from_logits: bool = False, axis: int = -1
) -> tf.Tensor:
    logits = tf.convert_to_tensor(output) if from_logits else tf.math.log(_clipped(output))
    if axis != -1:
        order = list(range(logits.shape.rank))
        logits = tf.transpose(logits, [*order[:axis], *order[axis + 1 :], order[axis]])
    labels = tf.reshape(tf.cast(target, "int64"), tf.shape(logits)[:-1])
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)


def _clipped(probabilities: tf.Tensor) -> tf.Tensor:
    return tf.clip_by_value(probabilities, tf.keras.backend.epsilon(), 1 - tf.keras.backend.epsilon())


def batch_dot(x: tf.Tensor, y: tf.Tensor, axes: int | Sequence[int] | None = None) -> tf.Tensor:
    """A matrix product over the last two axes. Today's also crosses the axes before them, such as attention heads."""
    x, y = tf.convert_to_tensor(x), tf.convert_to_tensor(y)
    ranks = x.shape.rank, y.shape.rank
    of_x, of_y = (axes, axes) if isinstance(axes, int) else axes or (ranks[0] - 1, ranks[1] - 2)
    rank, padding = max(ranks), abs(ranks[0] - ranks[1])
    x, y = (each[(..., *[None] * (rank - each.shape.rank))] for each in (x, y))
    if rank == 2:
        product = tf.reduce_sum((x if of_x == of_y else tf.transpose(x)) * y, of_y)
    else:
        product = tf.matmul(x, y, transpose_a=of_x != rank - 1, transpose_b=of_y == rank - 1)
    if padding:
        first = sum(ranks) - 3 if ranks[0] > ranks[1] else ranks[0] - 1
        product = tf.squeeze(product, list(range(first, first + padding)))
    return product[:, None] if product.shape.rank == 1 else product


def resize_images(
    x: tf.Tensor, height_factor: int, width_factor: int, data_format: str, interpolation: str = "nearest"
) -> tf.Tensor:
    """Bilinear scaling aligned the first pixels. Today's aligns the pixels' centres."""
    resized = tf.keras.backend.resize_images(x, height_factor, width_factor, data_format)
    if interpolation == "nearest":
        return resized
    there, back = ((0, 2, 3, 1), (0, 3, 1, 2)) if data_format == "channels_first" else ((0, 1, 2, 3),) * 2
    images = tf.transpose(x, there)
    images = tf.compat.v1.image.resize_bilinear(images, tf.shape(images)[1:3] * [height_factor, width_factor])
    return tf.ensure_shape(tf.transpose(images, back), resized.shape)
