"""`maximum` and `minimum` as on TensorFlow 1, which gave the first operand where the second was NaN."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

__all__ = ["maximum", "minimum"]


def maximum(x: Any, y: Any, name: str | None = None) -> tf.Tensor:
    return tf.maximum(x, tf.where(tf.math.is_nan(y), x, y), name=name)


def minimum(x: Any, y: Any, name: str | None = None) -> tf.Tensor:
    return tf.minimum(x, tf.where(tf.math.is_nan(y), x, y), name=name)
