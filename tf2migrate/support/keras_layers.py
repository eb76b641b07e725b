"""Layers as standalone Keras 2.2 computed them.

Each has the name and the weights of today's, so a saved model loads without this module.
"""

from typing import Any

import tensorflow as tf

from . import keras_backend, keras_weights

__all__ = ["ActivityRegularization", "Bidirectional", "UpSampling2D"]


class ActivityRegularization(tf.keras.layers.ActivityRegularization):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.activity_regularizer = keras_weights.summed_over_batch(tf.keras.regularizers.L1L2(self.l1, self.l2))


class Bidirectional(tf.keras.layers.Bidirectional):
    """A masked step repeats the output before it. Today's is zero."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.forward_layer.zero_output_for_mask = self.backward_layer.zero_output_for_mask = False


class UpSampling2D(tf.keras.layers.UpSampling2D):
    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        rows, columns = self.size
        return keras_backend.resize_images(inputs, rows, columns, self.data_format, self.interpolation)
