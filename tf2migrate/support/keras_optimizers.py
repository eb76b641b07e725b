"""The optimizer that a name stood for in TF1-era Keras, for a name that is only known at run time. Needs Keras 2."""

from typing import Any

import tensorflow as tf

from . import keras_weights

__all__ = ["get", "get_as_tf_keras"]

_STANDALONE_RATES = {"adadelta": 1.0, "adagrad": 0.01, "adamax": 0.002, "nadam": 0.002}


def get(optimizer: Any) -> Any:
    """With the defaults of standalone Keras. Anything but a name is returned as it is."""
    if not isinstance(optimizer, str):
        return optimizer
    rate = _STANDALONE_RATES.get(optimizer.lower())
    return keras_weights.with_dense_gradients(_legacy(optimizer, {"learning_rate": rate} if rate else {}))


def get_as_tf_keras(optimizer: Any) -> Any:
    """With the defaults of TF1's tf.keras."""
    return _legacy(optimizer, {}) if isinstance(optimizer, str) else optimizer


def _legacy(name: str, settings: dict[str, float]) -> Any:
    if name.lower() == "adagrad":
        settings["initial_accumulator_value"] = 0.0
    return tf.keras.optimizers.deserialize({"class_name": name, "config": settings}, use_legacy_optimizer=True)
