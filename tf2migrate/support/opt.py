"""`tf.contrib.opt`: the SciPy interface and the common variants of Adam and momentum."""

from __future__ import annotations

import warnings
from typing import Any

import tensorflow.compat.v1 as tf

from .scipy_optimizer import ScipyOptimizerInterface

# fmt: off
__all__ = [
    "AdamWOptimizer", "DecoupledWeightDecayExtension", "LazyAdamOptimizer", "MomentumWOptimizer", "NadamOptimizer",
    "ScipyOptimizerInterface", "extend_with_decoupled_weight_decay",
]
# fmt: on


class DecoupledWeightDecayExtension(tf.train.Optimizer):
    """Shrinks each variable by `weight_decay` just before its update. List it first among a class's bases."""

    def __init__(self, weight_decay: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._weight_decay = weight_decay

    def minimize(self, *args: Any, decay_var_list: Any = None, **kwargs: Any) -> tf.Operation:
        if decay_var_list:
            warnings.warn(
                "As on TF 1.15, minimize() decays every variable. Pass decay_var_list to apply_gradients() to choose.",
                stacklevel=2,
            )
        return super().minimize(*args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: str | None = None, decay_var_list: Any = None
    ) -> tf.Operation:
        grads_and_vars = list(grads_and_vars)
        chosen = {id(variable) for variable in decay_var_list or []}
        rate = self._weight_decay() if callable(self._weight_decay) else self._weight_decay
        gradients = [g for g, _ in grads_and_vars if g is not None]
        with tf.control_dependencies(gradients):
            decays = [
                _shrink(variable, gradient, tf.cast(rate, variable.dtype.base_dtype))
                for gradient, variable in grads_and_vars
                if gradient is not None and (not chosen or id(variable) in chosen)
            ]
        with tf.control_dependencies(decays):
            return super().apply_gradients(grads_and_vars, global_step, name)


def _shrink(variable: tf.Variable, gradient: Any, rate: tf.Tensor) -> tf.Tensor:
    if isinstance(gradient, tf.IndexedSlices):
        rows = tf.unique(gradient.indices)[0]
        return tf.scatter_sub(variable, rows, rate * tf.gather(variable, rows))
    return tf.assign_sub(variable, rate * variable)


def extend_with_decoupled_weight_decay(base_optimizer: type) -> type:
    return type("OptimizerWithDecoupledWeightDecay", (DecoupledWeightDecayExtension, base_optimizer), {})


class AdamWOptimizer(DecoupledWeightDecayExtension, tf.train.AdamOptimizer):
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        super().__init__(weight_decay, learning_rate, beta1, beta2, epsilon, use_locking, name)


class MomentumWOptimizer(DecoupledWeightDecayExtension, tf.train.MomentumOptimizer):
    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(weight_decay, learning_rate, momentum, use_locking, name, use_nesterov)


class _AdamVariant(tf.train.AdamOptimizer):
    def _settings(self, variable: tf.Variable) -> list[tf.Tensor]:
        """The powers of both betas, the rate, both betas and epsilon, in the order that Adam's kernels take."""
        values = [*self._get_beta_accumulators(), self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t]
        return [tf.cast(value, variable.dtype.base_dtype) for value in values]

    def _resource_apply_sparse(self, grad: tf.Tensor, var: tf.Variable, indices: tf.Tensor) -> tf.Operation:
        return self._apply_sparse(tf.IndexedSlices(grad, indices), var)


class LazyAdamOptimizer(_AdamVariant):
    """Adam that, for a sparse gradient, leaves the other rows and their moments alone."""

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> tf.Operation:
        power1, power2, rate, beta1, beta2, epsilon = self._settings(var)
        m, v, rows = self.get_slot(var, "m"), self.get_slot(var, "v"), grad.indices
        mean = beta1 * tf.gather(m, rows) + (1 - beta1) * grad.values
        square = beta2 * tf.gather(v, rows) + (1 - beta2) * tf.square(grad.values)
        step = rate * tf.sqrt(1 - power2) / (1 - power1) * mean / (tf.sqrt(square) + epsilon)
        return tf.group(
            tf.scatter_update(m, rows, mean), tf.scatter_update(v, rows, square), tf.scatter_sub(var, rows, step)
        )


class NadamOptimizer(_AdamVariant):
    """Adam with Nesterov momentum."""

    def _apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> tf.Operation:
        power1, power2, rate, beta1, beta2, epsilon = self._settings(var)
        m, v = self.get_slot(var, "m"), self.get_slot(var, "v")
        mean, square = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * tf.square(grad)
        ahead = beta1 * mean + (1 - beta1) * grad
        step = rate * tf.sqrt(1 - power2) / (1 - power1) * ahead / (tf.sqrt(square) + epsilon)
        return tf.group(tf.assign(m, mean), tf.assign(v, square), tf.assign_sub(var, step))

    def _resource_apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> tf.Operation:
        return self._apply_dense(grad, var)

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> tf.Operation:
        """All moments decay, but only the gradient's rows move."""
        power1, power2, rate, beta1, beta2, epsilon = self._settings(var)
        m, v, rows = self.get_slot(var, "m"), self.get_slot(var, "v"), grad.indices
        mean = tf.tensor_scatter_nd_add(beta1 * m, rows[:, None], (1 - beta1) * grad.values)
        square = tf.tensor_scatter_nd_add(beta2 * v, rows[:, None], (1 - beta2) * tf.square(grad.values))
        ahead = beta1 * tf.gather(mean, rows) + (1 - beta1) * grad.values
        step = rate * tf.sqrt(1 - power2) / (1 - power1) * ahead / (tf.sqrt(tf.gather(square, rows)) + epsilon)
        return tf.group(tf.assign(m, mean), tf.assign(v, square), tf.scatter_sub(var, rows, step))
