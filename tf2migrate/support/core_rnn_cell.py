"""The private dense layer of `tensorflow.contrib.rnn.python.ops.core_rnn_cell`, on which many cells were built."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

__all__ = ["_Linear", "_like_rnncell", "_linear"]


class _Linear:
    """A dense layer over one or more joined inputs, with `kernel` and `bias` in the current variable scope."""

    def __init__(
        self,
        args: Any,
        output_size: int,
        build_bias: bool,
        bias_initializer: Any = None,
        kernel_initializer: Any = None,
    ) -> None:
        parts = tf.nest.flatten(args)
        depth, dtype = sum(int(part.shape[1]) for part in parts), parts[0].dtype
        self._weights = tf.get_variable("kernel", [depth, output_size], dtype, kernel_initializer)
        self._biases = None
        if build_bias:
            with tf.variable_scope(tf.get_variable_scope(), auxiliary_name_scope=False) as scope:
                scope.set_partitioner(None)
                self._biases = tf.get_variable("bias", [output_size], dtype, bias_initializer or tf.zeros_initializer())

    def __call__(self, args: Any) -> tf.Tensor:
        product = tf.matmul(tf.concat(tf.nest.flatten(args), 1), self._weights)
        return product if self._biases is None else tf.nn.bias_add(product, self._biases)


def _linear(
    args: Any, output_size: int, bias: bool, bias_initializer: Any = None, kernel_initializer: Any = None
) -> tf.Tensor:
    return _Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)


def _like_rnncell(cell: Any) -> bool:
    return callable(cell) and all(hasattr(cell, name) for name in ("output_size", "state_size", "zero_state"))
