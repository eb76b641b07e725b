"""Keras 2's `track_tf1_style_variables`, without making all of `tf.keras` Keras 2."""

import tensorflow as tf

__all__ = ["Layer", "track_tf1_style_variables"]

if tf.__version__.startswith("2.15."):
    Layer = tf.keras.layers.Layer
    track_tf1_style_variables = tf.compat.v1.keras.utils.track_tf1_style_variables
else:
    import tf_keras
    from tf_keras.api._v1.keras import utils

    Layer = tf_keras.layers.Layer
    track_tf1_style_variables = utils.track_tf1_style_variables
