"""Keras's Adam at the speed of TF1's."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

__all__ = ["FusedAdam"]


class FusedAdam(tf.keras.optimizers.Adam):
    """Updates each variable with the one op that TF1 used. Keras's own takes a dozen passes over the weights."""

    def update_step(self, gradient: Any, variable: Any, *learning_rate: Any) -> None:
        # Keras 2 passes no rate, and keeps its slots differently.
        if not learning_rate or self.amsgrad or isinstance(gradient, tf.IndexedSlices):
            super().update_step(gradient, variable, *learning_rate)
            return
        index = self._get_variable_index(variable)
        settings = (*learning_rate, self.beta_1, self.beta_2, self.epsilon, self.iterations + 1)
        rate, beta_1, beta_2, epsilon, step = (_as_dtype(setting, variable.dtype) for setting in settings)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].handle,
            v=self._velocities[index].handle,
            beta1_power=beta_1**step,
            beta2_power=beta_2**step,
            lr=rate,
            beta1=beta_1,
            beta2=beta_2,
            epsilon=epsilon,
            grad=gradient,
        )


def _as_dtype(value: Any, dtype: Any) -> tf.Tensor:
    """Without the hint, a Python float would lose digits on its way to float64."""
    return tf.cast(tf.convert_to_tensor(value, dtype_hint=dtype), dtype)
