"""Keras 1's `Merge` layer and `merge` function, made of today's layers."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from . import keras_backend
from .keras_source import private

__all__ = ["Merge", "merge"]

_LAYERS = {"ave": "Average", "max": "Maximum", "mul": "Multiply", "sum": "Add"}


def Merge(
    layers: Sequence[Any] | None = None,
    mode: str | Callable[..., Any] = "sum",
    concat_axis: int = -1,
    dot_axes: int | Sequence[int] = -1,
    output_shape: Any = None,
    output_mask: Any = None,
    arguments: dict[str, Any] | None = None,
    name: str | None = None,
) -> Any:
    """Given `layers`, it is joined to their outputs, and can start a Sequential model on Keras 2."""
    if callable(mode):
        layer = tf.keras.layers.Lambda(mode, output_shape, mask=output_mask, arguments=arguments, name=name)
    elif mode == "concat":
        layer = tf.keras.layers.Concatenate(concat_axis, name=name)
    elif mode in ("cos", "dot"):
        layer = _Product(mode, dot_axes, name=name)
    else:
        layer = getattr(tf.keras.layers, _LAYERS[mode])(name=name)
    if layers:
        layer([branch.output for branch in layers])
        layer.starts_model = True
    return layer


def merge(inputs: Sequence[Any], *args: Any, **kwargs: Any) -> Any:
    return Merge(None, *args, **kwargs)(list(inputs))


@tf.keras.utils.register_keras_serializable("tf1_support")
class _Product(tf.keras.layers.Layer):
    def __init__(self, mode: str, axes: int | Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mode, self.axes = mode, axes

    def call(self, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        left, right = inputs
        axes = [self.axes % each.shape.rank for each in inputs] if isinstance(self.axes, int) else list(self.axes)
        product = keras_backend.batch_dot(left, right, axes)
        if self.mode == "dot":
            return product
        lengths = tf.sqrt(keras_backend.batch_dot(left, left, axes) * keras_backend.batch_dot(right, right, axes))
        return (product / tf.maximum(lengths, tf.keras.backend.epsilon()))[:, None]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "mode": self.mode, "axes": self.axes}


def _let_merges_start_models() -> None:
    """Today's Sequential has one input. So one that starts with a merge turns into a functional model that can grow."""
    sequential = private("engine.sequential").Sequential
    add_layer = sequential.add

    class Functional(sequential.__base__):  # type: ignore[name-defined]
        def add(self, layer: Any) -> None:
            self._init_graph_network(self.inputs, layer(self.outputs[0]))

    def add(model: Any, layer: Any) -> None:
        if model.layers or not getattr(layer, "starts_model", False):
            return add_layer(model, layer)
        model.__class__ = Functional
        return model._init_graph_network(tf.keras.utils.get_source_inputs(layer.output), layer.output)

    sequential.add = add


if not hasattr(tf.keras, "ops"):  # Keras 2
    _let_merges_start_models()
