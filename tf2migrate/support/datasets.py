"""`tf.data` pipelines that compute an element when it is asked for, as they did on TensorFlow 1."""

from __future__ import annotations

import tensorflow as tf

__all__ = ["on_demand"]


def on_demand(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """TensorFlow adds no read-ahead of its own to a pipeline that has this in it. `prefetch` still works."""
    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    options.experimental_optimization.map_parallelization = False
    return dataset.with_options(options)
