"""Small parts of TF1-era Keras that current Keras lacks."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import tensorflow as tf

__all__ = [
    "PeriodicCheckpoint",
    "as_function",
    "hard_sigmoid",
    "pop_layer",
    "predicted_classes",
    "saved_in_any_case",
    "use_only_gpus",
]


# Under a name of its own, or a saved model would come back with Keras 3's function.
@tf.keras.utils.register_keras_serializable("tf1_support")
def hard_sigmoid(x: tf.Tensor) -> tf.Tensor:
    """Keras 2's hard sigmoid. Keras 3's has the slope 1/6."""
    return tf.clip_by_value(0.2 * x + 0.5, 0.0, 1.0)


def as_function(method: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(method)(lambda y_true, y_pred: method(y_true, y_pred))


def pop_layer(model: Any, index: int = -1) -> Any:
    """Takes a layer out of a functional model's `layers` and `weights`, on Keras 2. What it computes stays."""
    layer, tracked = model.layers[index], model._self_tracked_trackables
    tracked[:] = [each for each in tracked if each is not layer]
    return layer


def saved_in_any_case(layer_class: Any) -> Any:
    """Saves a layer without its arguments where Keras 2 can't write them, as standalone Keras always did."""
    inherited = layer_class.get_config

    def get_config(layer: Any) -> dict[str, Any]:
        # Keras writes the arguments, or raises, only for a method that is marked as the default.
        get_config._is_default = getattr(layer, "_auto_get_config", False)  # type: ignore[attr-defined]
        return inherited(layer)

    layer_class.get_config = get_config
    return layer_class


def predicted_classes(probabilities: np.ndarray) -> np.ndarray:
    """What `predict_classes` made of `predict`'s result: a threshold for one unit, else the likeliest class."""
    if probabilities.shape[-1] > 1:
        return probabilities.argmax(axis=-1)
    return (probabilities > 0.5).astype("int32")


class PeriodicCheckpoint(tf.keras.callbacks.ModelCheckpoint):
    """A ModelCheckpoint that acts on every `period`th epoch."""

    def __init__(self, *args: Any, period: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._every = period
        self._epochs_seen = 0

    def on_epoch_end(self, epoch: int, logs: dict[str, float] | None = None) -> None:
        self._epochs_seen += 1
        if self._epochs_seen % self._every == 0:
            super().on_epoch_end(epoch, logs)


def use_only_gpus(visible_device_list: str) -> None:
    """ConfigProto's `visible_device_list`, such as "0,2". An empty list leaves every GPU visible."""
    gpus = tf.config.list_physical_devices("GPU")
    if gpus and visible_device_list:
        tf.config.set_visible_devices([gpus[int(index)] for index in visible_device_list.split(",")], "GPU")
