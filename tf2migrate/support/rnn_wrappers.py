"""The cell wrappers that only `tf.contrib.rnn` had, with its variable names. They need Keras 2."""

from __future__ import annotations

import math
from typing import Any

import tensorflow.compat.v1 as tf

from .core_rnn_cell import _linear
from .rnn_cells import Activation, RNNCell, SizedCell

# fmt: off
__all__ = [
    "AttentionCellWrapper", "EmbeddingWrapper", "HighwayWrapper", "InputProjectionWrapper", "OutputProjectionWrapper",
]
# fmt: on
UNSUPPORTED = {"AttentionCellWrapper": ("state_is_tuple",)}


class _Wrapper(SizedCell, RNNCell):
    def __init__(self, cell: Any, reuse: Any = None) -> None:
        super().__init__(_reuse=reuse)
        self._cell, self._state_size, self._output_size = cell, cell.state_size, cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return self._cell.zero_state(batch_size, dtype)


class OutputProjectionWrapper(_Wrapper):
    def __init__(self, cell: Any, output_size: int, activation: Activation | None = None, reuse: Any = None) -> None:
        super().__init__(cell, reuse)
        self._output_size, self._activation = output_size, activation or tf.identity

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        output, state = self._cell(inputs, state)
        return self._activation(_linear([output], self._output_size, bias=True)), state


class InputProjectionWrapper(_Wrapper):
    def __init__(
        self,
        cell: Any,
        num_proj: int,
        activation: Activation | None = None,
        input_size: Any = None,  # Had no effect in TF1 either.
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, reuse)
        self._num_proj, self._activation = num_proj, activation or tf.identity

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        return self._cell(self._activation(_linear([inputs], self._num_proj, bias=True)), state)


class EmbeddingWrapper(_Wrapper):
    """Feeds the cell the embeddings of integer inputs."""

    def __init__(
        self, cell: Any, embedding_classes: int, embedding_size: int, initializer: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, reuse)
        self._shape, self._initializer = (embedding_classes, embedding_size), initializer

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        unit_variance = tf.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        initializer = self._initializer or tf.get_variable_scope().initializer or unit_variance
        table = tf.get_variable("embedding", self._shape, tf.nest.flatten(state)[0].dtype, initializer)
        return self._cell(tf.nn.embedding_lookup(table, tf.reshape(inputs, [-1])), state)


class HighwayWrapper(_Wrapper):
    """Mixes the cell's input into its output through learned gates."""

    def __init__(self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0) -> None:
        super().__init__(cell)
        self._coupled, self._carry_bias = couple_carry_transform_gates, carry_bias_init

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        outputs, state = self._cell(inputs, state, scope=scope)
        return tf.nest.map_structure(self._mix, inputs, outputs), state

    def _mix(self, inputs: tf.Tensor, output: tf.Tensor) -> tf.Tensor:
        def gate(name: str, bias: float) -> tf.Tensor:
            size = inputs.shape[1]
            kernel = tf.get_variable(f"{name}_w", [size, size])
            return tf.sigmoid(
                inputs @ kernel + tf.get_variable(f"{name}_b", [size], initializer=tf.constant_initializer(bias))
            )

        carry = gate("carry", self._carry_bias)
        transform = 1 - carry if self._coupled else gate("transform", -self._carry_bias)
        return inputs * carry + output * transform


class AttentionCellWrapper(SizedCell, RNNCell):
    """Attends to its own last outputs. The state is (the cell's, the last context, those outputs in one row)."""

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: int | None = None,
        attn_vec_size: int | None = None,
        input_size: int | None = None,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        if not state_is_tuple:
            raise NotImplementedError("AttentionCellWrapper needs state_is_tuple=True")
        self._cell, self._length, self._input_size = cell, attn_length, input_size
        self._output_size = attn_size or cell.output_size
        self._key_size = attn_vec_size or self._output_size
        self._state_size = (cell.state_size, self._output_size, self._output_size * attn_length)

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        cell_state, context, window = state
        size = self._output_size
        output, cell_state = self._cell(
            _linear([inputs, context], self._input_size or inputs.shape[1], bias=True), cell_state
        )
        with tf.variable_scope("attention"):
            past = tf.reshape(window, [-1, self._length, size])
            keys = tf.tensordot(past, tf.get_variable("attn_w", [1, 1, size, self._key_size])[0, 0], 1)
            direction = tf.get_variable("attn_v", [self._key_size])
            query = _linear(cell_state, self._key_size, bias=True)
            weights = tf.nn.softmax(tf.reduce_sum(direction * tf.tanh(keys + query[:, None]), 2))
            context = tf.reduce_sum(weights[:, :, None] * past, 1)
        with tf.variable_scope("attn_output_projection"):
            output = _linear([output, context], size, bias=True)
        return output, (cell_state, context, tf.concat([window[:, size:], output], 1))
