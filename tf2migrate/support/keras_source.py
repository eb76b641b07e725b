"""Keras 2's own source, which is in `tf_keras` on current TensorFlow and in `keras` on 2.15."""

import importlib
from typing import Any

import tensorflow as tf

__all__: list[str] = []


def private(name: str) -> Any:
    return importlib.import_module(f"{tf.keras.layers.Layer.__module__.partition('.')[0]}.src.{name}")
