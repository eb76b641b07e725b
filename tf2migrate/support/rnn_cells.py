"""The cells that only `tf.contrib.rnn` had, with its variable names. They need Keras 2."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from .core_rnn_cell import _linear

# fmt: off
__all__ = [
    "Conv1DLSTMCell", "Conv2DLSTMCell", "Conv3DLSTMCell", "ConvLSTMCell", "GRUBlockCell", "GRUBlockCellV2",
    "IndRNNCell", "LSTMBlockCell", "LayerNormBasicLSTMCell", "LayerRNNCell", "NASCell", "SRUCell", "UGRNNCell",
]
# fmt: on

RNNCell: Any = tf.nn.rnn_cell.RNNCell
LSTMStateTuple = tf.nn.rnn_cell.LSTMStateTuple
LayerRNNCell: Any = tf.nn.rnn_cell.LSTMCell.__base__  # A cell that makes its variables in `build`.
Activation = Callable[[tf.Tensor], tf.Tensor]


def add_lstm_weights(layer: Any, depth: int, units: int, peepholes: bool) -> tuple[Any, Any, list[Any]]:
    kernel = layer.add_weight("kernel", [depth + units, 4 * units])
    bias = layer.add_weight("bias", [4 * units], initializer=tf.zeros_initializer())
    return kernel, bias, [layer.add_weight(f"w_{gate}_diag", [units]) for gate in "ifo" if peepholes]


class SizedCell:
    """Answers the two questions that every cell is asked."""

    _state_size: Any
    _output_size: Any

    @property
    def state_size(self) -> Any:
        return self._state_size

    @property
    def output_size(self) -> Any:
        return self._output_size


class LayerNormBasicLSTMCell(SizedCell, RNNCell):
    """An LSTM with layer normalization, and dropout on the candidate values."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: Any = None,  # Had no effect in TF1 either.
        activation: Activation = tf.tanh,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._state_size, self._output_size = LSTMStateTuple(num_units, num_units), num_units
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        memory, output = state
        joined = tf.concat([inputs, output], 1)
        gates = joined @ tf.get_variable("kernel", [joined.shape[1], 4 * self._num_units], joined.dtype)
        if not self._layer_norm:
            gates += tf.get_variable("bias", [4 * self._num_units], joined.dtype)
        names = ["input", "transform", "forget", "output"]
        admit, candidate, keep, show = map(self._normalize, tf.split(gates, 4, axis=1), names)
        candidate = self._activation(candidate)
        if tf.is_tensor(self._keep_prob) or self._keep_prob < 1:
            candidate = tf.nn.dropout(candidate, rate=1 - self._keep_prob, seed=self._seed)
        memory = memory * tf.sigmoid(keep + self._forget_bias) + tf.sigmoid(admit) * candidate
        memory = self._normalize(memory, "state")
        output = self._activation(memory) * tf.sigmoid(show)
        return output, LSTMStateTuple(memory, output)

    def _normalize(self, values: tf.Tensor, name: str) -> tf.Tensor:
        if not self._layer_norm:
            return values
        with tf.variable_scope(name):
            gain = tf.get_variable("gamma", [self._num_units], values.dtype, tf.constant_initializer(self._norm_gain))
            shift = tf.get_variable("beta", [self._num_units], values.dtype, tf.constant_initializer(self._norm_shift))
        mean, variance = tf.nn.moments(values, [1], keepdims=True)
        return tf.nn.batch_normalization(values, mean, variance, shift, gain, 1e-12)


class NASCell(SizedCell, LayerRNNCell):
    """The cell found by Zoph and Le, "Neural Architecture Search with Reinforcement Learning"."""

    def __init__(
        self, num_units: int, num_proj: int | None = None, use_bias: bool = False, reuse: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(_reuse=reuse, **kwargs)
        self._num_units, self._num_proj, self._use_bias = num_units, num_proj, use_bias
        self._output_size = num_proj or num_units
        self._state_size = LSTMStateTuple(num_units, self._output_size)

    def build(self, inputs_shape: tf.TensorShape) -> None:
        width = 8 * self._num_units
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [self._output_size, width])
        self.kernel = self.add_weight("kernel", [inputs_shape[1], width])
        self.bias = self.add_weight("bias", [width], initializer=tf.zeros_initializer()) if self._use_bias else 0
        if self._num_proj:
            self.projection_weights = self.add_weight("projection_weights", [self._num_units, self._num_proj])
        self.built = True

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        memory, output = state
        x = tf.split(tf.matmul(inputs, self.kernel), 8, axis=1)
        h = tf.split(tf.matmul(output, self.recurrent_kernel) + self.bias, 8, axis=1)
        sigmoid, tanh, relu = tf.sigmoid, tf.tanh, tf.nn.relu
        # The four branches of the paper's tree, each joining two of its eight leaves.
        first = tanh(sigmoid(x[0] + h[0]) * relu(x[1] + h[1]))
        second = tanh(sigmoid(x[2] + h[2]) + relu(x[3] * h[3]))
        third = tanh(tanh(x[4] + h[4]) * sigmoid(x[5] + h[5]))
        fourth = sigmoid(tanh(x[6] + h[6]) + sigmoid(x[7] + h[7]))
        memory = tanh(first + memory) * second
        output = tanh(memory * tanh(third + fourth))
        if self._num_proj:
            output = tf.matmul(output, self.projection_weights)
        return output, LSTMStateTuple(memory, output)


class LSTMBlockCell(SizedCell, LayerRNNCell):
    """An LSTM whose checkpoints also fit `tf.nn.rnn_cell.LSTMCell`."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: str = "lstm_cell",
    ) -> None:
        """`cell_clip` limits the memory's values, but not its gradient."""
        super().__init__(_reuse=reuse, dtype=dtype, name=name)
        self._state_size, self._output_size = LSTMStateTuple(num_units, num_units), num_units
        self._num_units, self._forget_bias = num_units, forget_bias
        self._cell_clip, self._use_peephole = cell_clip or -1, use_peephole

    def build(self, inputs_shape: tf.TensorShape) -> None:
        weights = add_lstm_weights(self, inputs_shape[1], self._num_units, self._use_peephole)
        self._kernel, self._bias, self._peepholes = weights
        self.built = True

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        memory, output = state
        gates = tf.matmul(tf.concat([inputs, output], 1), self._kernel) + self._bias
        admit, candidate, keep, show = tf.split(gates, 4, axis=1)
        if self._use_peephole:
            admit, keep = admit + memory * self._peepholes[0], keep + memory * self._peepholes[1]
        memory = memory * tf.sigmoid(keep + self._forget_bias) + tf.sigmoid(admit) * tf.tanh(candidate)
        if self._cell_clip > 0:
            memory += tf.stop_gradient(tf.clip_by_value(memory, -self._cell_clip, self._cell_clip) - memory)
        if self._use_peephole:
            show += memory * self._peepholes[2]
        output = tf.tanh(memory) * tf.sigmoid(show)
        return output, LSTMStateTuple(memory, output)


class GRUBlockCellV2(tf.nn.rnn_cell.GRUCell):
    def __init__(
        self, num_units: int | None = None, cell_size: int | None = None, reuse: Any = None, name: str = "gru_cell"
    ) -> None:
        if (num_units is None) == (cell_size is None):
            raise ValueError("Give exactly one of num_units and cell_size")
        super().__init__(num_units or cell_size, reuse=reuse, name=name)


class GRUBlockCell(GRUBlockCellV2):
    """A `GRUCell` with other variable names."""

    def add_weight(self, name: str, *args: Any, **kwargs: Any) -> tf.Variable:
        names = {"gates/kernel": "w_ru", "gates/bias": "b_ru", "candidate/kernel": "w_c", "candidate/bias": "b_c"}
        return super().add_weight(names[name], *args, **kwargs)


class UGRNNCell(SizedCell, RNNCell):
    """A plain RNN with one update gate."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        forget_bias: float = 1.0,
        activation: Activation = tf.tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._state_size = self._output_size = num_units
        self._initializer, self._forget_bias, self._activation = initializer, forget_bias, activation

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.variable_scope(tf.get_variable_scope(), initializer=self._initializer):
            gate, candidate = tf.split(_linear([inputs, state], 2 * self._output_size, bias=True), 2, axis=1)
        keep = tf.sigmoid(gate + self._forget_bias)
        output = keep * state + (1 - keep) * self._activation(candidate)
        return output, output


class IndRNNCell(SizedCell, LayerRNNCell):
    """An RNN in which each unit sees only its own past."""

    def __init__(
        self,
        num_units: int,
        activation: Activation | None = None,
        reuse: Any = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._state_size = self._output_size = num_units
        self._activation = activation or tf.tanh

    def build(self, inputs_shape: tf.TensorShape) -> None:
        units = self._output_size
        self._kernel_w = self.add_weight("kernel_w", [inputs_shape[1], units])
        self._kernel_u = self.add_weight("kernel_u", [1, units], initializer=tf.random_uniform_initializer(-1, 1))
        self._bias = self.add_weight("bias", [units], initializer=tf.zeros_initializer())
        self.built = True

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        output = self._activation(tf.matmul(inputs, self._kernel_w) + state * self._kernel_u + self._bias)
        return output, output


class SRUCell(SizedCell, LayerRNNCell):
    """The simple recurrent unit, whose gates see only the input."""

    def __init__(
        self,
        num_units: int,
        activation: Activation | None = None,
        reuse: Any = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, **kwargs)
        self._state_size = self._output_size = num_units
        self._activation = activation or tf.tanh

    def build(self, inputs_shape: tf.TensorShape) -> None:
        self._kernel = self.add_weight("kernel", [inputs_shape[1], 4 * self._output_size])
        self._bias = self.add_weight("bias", [2 * self._output_size], initializer=tf.zeros_initializer())
        self.built = True

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        candidate, *gates, shortcut = tf.split(tf.matmul(inputs, self._kernel), 4, axis=1)
        keep, show = tf.split(tf.sigmoid(tf.concat(gates, 1) + self._bias), 2, axis=1)
        memory = keep * state + (1 - keep) * candidate
        return show * self._activation(memory) + (1 - show) * shortcut, memory


class ConvLSTMCell(SizedCell, RNNCell):
    """An LSTM whose gates are convolutions."""

    def __init__(
        self,
        conv_ndims: int,
        input_shape: Sequence[int],
        output_channels: int,
        kernel_shape: Sequence[int],
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: float = 1.0,
        initializers: Any = None,  # Had no effect in TF1 either.
        name: str = "conv_lstm_cell",
    ) -> None:
        super().__init__(name=name)
        if conv_ndims != len(input_shape) - 1:
            raise ValueError(f"Invalid input_shape {input_shape} for conv_ndims={conv_ndims}.")
        self._kernel_shape, self._channels = list(kernel_shape), output_channels
        self._use_bias, self._skip_connection, self._forget_bias = use_bias, skip_connection, forget_bias
        *space, depth = input_shape
        self._state_size = LSTMStateTuple(*[tf.TensorShape([*space, output_channels])] * 2)
        self._output_size = tf.TensorShape([*space, output_channels + (depth if skip_connection else 0)])

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        memory, output = state
        joined, width = tf.concat([inputs, output], -1), 4 * self._channels
        kernel = tf.get_variable("kernel", [*self._kernel_shape, joined.shape[-1], width], joined.dtype)
        gates = tf.nn.convolution(joined, kernel, "SAME")
        if self._use_bias:
            gates += tf.get_variable("biases", [width], joined.dtype, tf.zeros_initializer())
        admit, candidate, keep, show = tf.split(gates, 4, axis=-1)
        memory = memory * tf.sigmoid(keep + self._forget_bias) + tf.sigmoid(admit) * tf.tanh(candidate)
        output = tf.tanh(memory) * tf.sigmoid(show)
        if self._skip_connection:
            output = tf.concat([output, inputs], -1)
        return output, LSTMStateTuple(memory, output)


class Conv1DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(3, name=name, **kwargs)
