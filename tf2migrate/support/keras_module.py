"""A `tf.Module` whose variable lists include the weights of the Keras 3 layers that it holds."""

from collections.abc import Iterable

import tensorflow as tf

__all__ = ["Module"]


class Module(tf.Module):
    @property
    def variables(self) -> tuple[tf.Variable, ...]:
        return self._with_weights(super().variables, "weights")

    @property
    def trainable_variables(self) -> tuple[tf.Variable, ...]:
        return self._with_weights(super().trainable_variables, "trainable_weights")

    @property
    def non_trainable_variables(self) -> tuple[tf.Variable, ...]:
        return self._with_weights(super().non_trainable_variables, "non_trainable_weights")

    def _with_weights(self, own: Iterable[tf.Variable], which: str) -> tuple[tf.Variable, ...]:
        layers = self._flatten(predicate=lambda value: isinstance(value, tf.keras.layers.Layer))
        weights = [weight for layer in layers for weight in getattr(layer, which)]
        # A Keras 3 weight wraps a tf.Variable, which tapes and every optimizer take.
        found = [*own, *(weight if isinstance(weight, tf.Variable) else weight.value for weight in weights)]
        return tuple({id(variable): variable for variable in found}.values())
