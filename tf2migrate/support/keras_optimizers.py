"""TF1-era optimizers, for a program that chooses one, or its settings, at run time. Needs Keras 2."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf

from . import keras_weights

__all__ = ["get", "get_as_tf_keras"]

_STANDALONE_RATES = {"adadelta": 1.0, "adagrad": 0.01, "adamax": 0.002, "nadam": 0.002}


def get(optimizer: Any) -> Any:
    """As standalone Keras had it. A name gives an optimizer, a class gives a function to call, and the rest stays."""
    return _standalone(optimizer) if isinstance(optimizer, str) else _made_by(_standalone, optimizer)


def get_as_tf_keras(optimizer: Any) -> Any:
    """The same for TF1's tf.keras."""
    if not isinstance(optimizer, str):
        return _made_by(_legacy, optimizer)
    return _legacy(optimizer, **{"initial_accumulator_value": 0.0} if optimizer.lower() == "adagrad" else {})


def _made_by(make: Callable[..., Any], optimizer: Any) -> Any:
    is_keras_class = isinstance(optimizer, type) and optimizer.__module__.startswith(("keras.", "tf_keras."))
    return partial(make, optimizer.__name__) if is_keras_class else optimizer


def _standalone(kind: str, *args: Any, **settings: Any) -> Any:
    if kind.lower() in _STANDALONE_RATES and not args and "lr" not in settings:
        settings.setdefault("learning_rate", _STANDALONE_RATES[kind.lower()])
    if kind.lower() == "adagrad":
        settings.setdefault("initial_accumulator_value", 0.0)
    if "clipnorm" in settings:
        settings["global_clipnorm"] = settings.pop("clipnorm")
    return keras_weights.with_dense_gradients(_legacy(kind, *args, **settings))


def _legacy(kind: str, *args: Any, **settings: Any) -> Any:
    classes = {name.lower(): each for name, each in vars(tf.keras.optimizers.legacy).items()}
    if kind.lower() not in classes:
        raise ValueError(f"there is no optimizer named {kind!r}")
    return classes[kind.lower()](*args, **{key: value for key, value in settings.items() if value is not None})
