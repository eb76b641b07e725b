"""`tf.estimator.inputs`: input functions over arrays in memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

__all__ = ["numpy_input_fn", "pandas_input_fn"]


def numpy_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
) -> Callable[[], Any]:
    """Batches of `x`, or of `(x, y)`; each is an array or a dict of arrays.

    As in TF1, a batch may span two epochs, and the data is served `num_epochs` times for each of `num_threads`.
    """
    if not isinstance(shuffle, bool):
        raise ValueError("pass shuffle=True or shuffle=False")

    def as_arrays(part: Any) -> Any:
        return {key: np.asarray(value) for key, value in part.items()} if isinstance(part, dict) else np.asarray(part)

    def input_fn() -> Any:
        data = as_arrays(x) if y is None else (as_arrays(x), as_arrays(y))
        arrays = tf.nest.flatten(data)
        lengths = {len(array) for array in arrays}
        if len(lengths) != 1:
            raise ValueError(f"the arrays have different numbers of rows: {sorted(lengths)}")
        rows = tf.data.Dataset.range(len(arrays[0]))
        if shuffle:
            rows = rows.shuffle(len(arrays[0]))
        rows = rows.repeat(num_epochs and num_epochs * num_threads).batch(batch_size, drop_remainder=num_epochs is None)
        chosen = tf.data.make_one_shot_iterator(rows.prefetch(queue_capacity // batch_size)).get_next()
        # Looked up in Python, so that the data stays out of the graph, which is limited to 2 GB and saved to disk.
        batches = tf.numpy_function(
            lambda chosen: [array[chosen] for array in arrays], [chosen], [tf.as_dtype(array.dtype) for array in arrays]
        )
        for batch, array in zip(tf.nest.flatten(batches), arrays, strict=True):
            batch.set_shape(chosen.shape.concatenate(array.shape[1:]))
        return tf.nest.pack_sequence_as(data, tf.nest.flatten(batches))

    return input_fn


def pandas_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int | None = 1000,
    num_threads: int = 1,
    target_column: str = "target",
) -> Callable[[], Any]:
    """`numpy_input_fn` over the columns of a DataFrame. `y` is a Series or a DataFrame."""
    if y is not None:
        if target_column in x:
            raise ValueError(f"the target can't be called {target_column!r}, since one of the features is")
        if not x.index.equals(y.index):
            raise ValueError("the rows of y are labelled differently from those of x")
        y = dict(y.items()) if y.ndim == 2 else y
    return numpy_input_fn(dict(x.items()), y, batch_size, num_epochs, shuffle, queue_capacity or len(x), num_threads)
