"""`tf.contrib.cudnn_rnn`, from ordinary ops, so that it runs on a CPU too. It needs Keras 2.

The variables have the names and the layout that TF1 wrote to checkpoints, in place of one opaque buffer.
"""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from .rnn_cells import LSTMBlockCell, LSTMStateTuple

__all__ = [
    "CudnnCompatibleGRUCell",
    "CudnnCompatibleLSTMCell",
    "CudnnGRU",
    "CudnnLSTM",
    "CudnnRNNRelu",
    "CudnnRNNTanh",
]


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    def __init__(self, num_units: int, reuse: Any = None) -> None:
        super().__init__(num_units, forget_bias=0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(tf.nn.rnn_cell.GRUCell):
    """The reset gate applies after the state's projection, not before it."""

    def __init__(self, num_units: int, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def build(self, input_shape: Any) -> None:
        units, depth = self._num_units, int(input_shape[-1])
        shapes = {
            "gates": (depth + units, 2 * units, 1.0),
            "candidate/input_projection": (depth, units, 0.0),
            "candidate/hidden_projection": (units, units, 0.0),
        }
        self._projections = [
            (
                self.add_weight(f"{name}/kernel", [rows, columns], initializer=self._kernel_initializer),
                self.add_weight(f"{name}/bias", [columns], initializer=tf.constant_initializer(bias)),
            )
            for name, (rows, columns, bias) in shapes.items()
        ]
        self.built = True

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        parts = tf.concat([inputs, state], 1), inputs, state
        gates, from_input, from_state = (x @ w + b for x, (w, b) in zip(parts, self._projections, strict=True))
        reset, keep = tf.split(tf.sigmoid(gates), 2, 1)
        state = keep * state + (1 - keep) * tf.tanh(from_input + reset * from_state)
        return state, state


class _CudnnRNN(tf.layers.Layer):
    _states = 1

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
        dropout: Any = 0.0,
        seed: int | None = None,
        dtype: Any = tf.float32,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
    ) -> None:
        if input_mode != "linear_input":
            raise NotImplementedError(f"input_mode {input_mode!r} is not supported; only 'linear_input' is")
        if direction not in ("unidirectional", "bidirectional"):
            raise ValueError(f"the direction is unidirectional or bidirectional, not {direction!r}")
        super().__init__(dtype=dtype, name=name)
        self.num_layers, self.num_units, self.direction = num_layers, num_units, direction
        self.num_dirs = 2 if direction == "bidirectional" else 1
        self._dropout, self._seed = dropout, seed
        self._kernel_start = kernel_initializer or tf.glorot_uniform_initializer(seed, dtype)
        self._bias_start = bias_initializer or tf.zeros_initializer(dtype)
        self._cells = [self._new_cell() for _ in range(num_layers * self.num_dirs)]

    def _new_cell(self) -> Any:
        raise NotImplementedError

    def state_shape(self, batch_size: Any) -> tuple[list[Any], ...]:
        return ([self.num_layers * self.num_dirs, batch_size, self.num_units],) * self._states

    def build(self, input_shape: Any) -> None:
        self.input_size = int(tf.TensorShape(input_shape)[-1])
        self.built = True

    def call(
        self,
        inputs: tf.Tensor,
        initial_state: Any = None,
        sequence_lengths: Any = None,
        time_major: bool = True,
        training: bool = True,
    ) -> tuple[tf.Tensor, tuple[tf.Tensor, ...]]:
        finals: list[Any] = []
        with tf.variable_scope(
            tf.get_variable_scope(), custom_getter=self._with_initializer, auxiliary_name_scope=False
        ):
            for layer in range(self.num_layers):
                if layer and training and (tf.is_tensor(self._dropout) or self._dropout):
                    inputs = tf.nn.dropout(inputs, rate=self._dropout, seed=self._seed)
                places = range(layer * self.num_dirs, (layer + 1) * self.num_dirs)
                cells = [self._cells[place] for place in places]
                starts = [self._start(initial_state, place, time_major) for place in places]
                options = {"dtype": inputs.dtype, "time_major": time_major}
                if self.num_dirs == 1:
                    scope = f"rnn/multi_rnn_cell/cell_{layer}"
                    inputs, final = tf.nn.dynamic_rnn(*cells, inputs, sequence_lengths, *starts, scope=scope, **options)
                    finals.append(final)
                else:
                    scope = f"stack_bidirectional_rnn/cell_{layer}/bidirectional_rnn"
                    both, last = tf.nn.bidirectional_dynamic_rnn(
                        *cells, inputs, sequence_lengths, *starts, scope=scope, **options
                    )
                    inputs = tf.concat(both, -1)
                    finals += last
        parts = zip(*((final.h, final.c) if self._states == 2 else (final,) for final in finals), strict=True)
        return inputs, tuple(tf.stack(part, 0 if time_major else 1) for part in parts)

    def _start(self, state: Any, place: int, time_major: bool) -> Any:
        if state is None:
            return None
        parts = [part[place] if time_major else part[:, place] for part in state]
        return LSTMStateTuple(c=parts[1], h=parts[0]) if self._states == 2 else parts[0]

    def _with_initializer(self, getter: Any, name: str, *arguments: Any, **options: Any) -> Any:
        """cuDNN drew each gate's two matrices separately, and had two biases for what is one here."""
        units = self.num_units

        def start(shape: Any, dtype: Any = None, partition_info: Any = None) -> tf.Tensor:
            *rows, columns = map(int, shape)
            is_joined = "_projection" not in name
            gates = range(columns // units)
            if not rows:
                halves = [tf.concat([self._bias_start([units]) for _ in gates], 0) for _ in range(1 + is_joined)]
                return tf.cast(tf.reduce_sum(halves, 0), self.dtype)
            heights = [rows[0] - units, units] if is_joined else rows
            blocks = [tf.concat([self._kernel_start([units, height]) for _ in gates], 0) for height in heights]
            return tf.cast(tf.transpose(tf.concat(blocks, 1)), self.dtype)

        return getter(name, *arguments, **{**options, "initializer": start})


class CudnnLSTM(_CudnnRNN):
    """Its state is `(h, c)`."""

    _states = 2

    def _new_cell(self) -> Any:
        return CudnnCompatibleLSTMCell(self.num_units)


class CudnnGRU(_CudnnRNN):
    def _new_cell(self) -> Any:
        return CudnnCompatibleGRUCell(self.num_units)


class CudnnRNNTanh(_CudnnRNN):
    def _new_cell(self) -> Any:
        return tf.nn.rnn_cell.BasicRNNCell(self.num_units)


class CudnnRNNRelu(_CudnnRNN):
    def _new_cell(self) -> Any:
        return tf.nn.rnn_cell.BasicRNNCell(self.num_units, tf.nn.relu)
