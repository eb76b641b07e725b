"""Batch normalization as standalone Keras 2.2 trained it, on Keras 2."""

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

__all__ = ["BatchNormalization"]


class BatchNormalization(tf.keras.layers.BatchNormalization):
    """Its moving statistics are averages of the batches so far, with nothing of their starting values left in them.

    Today's start from 0 and 1 and take hundreds of steps to arrive. The weights are the same, so files are too.
    """

    momentum: Any

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        with tf.init_scope(), tf.variable_creator_scope(_as_counter):
            counters = [tf.keras.backend.variable(0.0, "float32", name="steps") for _ in range(2)]
        self._steps = lambda variable: counters[variable is self.moving_variance]  # hidden from `weights`

    def call(self, inputs: tf.Tensor, training: Any = None) -> tf.Tensor:
        self._samples = tf.cast(tf.size(inputs) // tf.size(self.moving_mean), "float32")
        # With a Python number for the momentum, the fused operation would move the statistics by itself.
        momentum, self.momentum = self.momentum, np.float32(self.momentum)
        try:
            return super().call(inputs, training=training)
        finally:
            self.momentum = momentum

    def _assign_moving_average(self, variable: tf.Variable, value: tf.Tensor, momentum: Any, size: Any) -> Any:
        if variable is self.moving_variance:
            value *= self._samples / (self._samples - 1 - self.epsilon)
        momentum = tf.cast(momentum, "float32")  # 1 while the layer only predicts
        steps = self._steps(variable).assign_add(tf.cast(momentum < 1, "float32"))
        share = tf.div_no_nan(1 - momentum, 1 - momentum**steps)
        return super()._assign_moving_average(variable, value, 1 - share, size)


def _as_counter(make: Any, **options: Any) -> tf.Variable:
    return make(**{**options, "trainable": False})
