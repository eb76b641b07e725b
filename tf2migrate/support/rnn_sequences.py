"""The parts of `tf.contrib.rnn` that take whole sequences. They need Keras 2."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from .rnn_cells import LSTMStateTuple, add_lstm_weights

# fmt: off
__all__ = [
    "FusedRNNCellAdaptor", "LSTMBlockFusedCell", "TimeReversedFusedRNN", "stack_bidirectional_dynamic_rnn",
    "stack_bidirectional_rnn",
]
# fmt: on


class LSTMBlockFusedCell(tf.layers.Layer):
    """An LSTM over [time, batch, depth] as a single op. Returns the outputs and the last state."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        reuse: Any = None,
        dtype: Any = None,
        name: str = "lstm_fused_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self.num_units = num_units
        self._options: dict[str, Any] = {
            "forget_bias": forget_bias,
            "cell_clip": cell_clip or -1,
            "use_peephole": use_peephole,
        }

    def build(self, input_shape: tf.TensorShape) -> None:
        weights = add_lstm_weights(self, input_shape[2], self.num_units, self._options["use_peephole"])
        self._kernel, self._bias, self._peepholes = weights
        self.built = True

    def call(
        self, inputs: tf.Tensor, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None
    ) -> tuple[tf.Tensor, Any]:
        steps, batch = tf.shape(inputs)[0], tf.shape(inputs)[1]
        if initial_state is None:
            initial_state = [tf.zeros([batch, self.num_units], dtype or inputs.dtype)] * 2
        memory, output = initial_state
        lengths = tf.fill([batch], steps) if sequence_length is None else tf.cast(sequence_length, tf.int32)
        admit, keep, show = self._peepholes or [tf.zeros([self.num_units], inputs.dtype)] * 3
        result = tf.raw_ops.BlockLSTM(
            seq_len_max=tf.cast(tf.reduce_max(lengths), tf.int64), x=inputs, cs_prev=memory, h_prev=output,
            w=self._kernel, b=self._bias, wci=admit, wcf=keep, wco=show, **self._options,
        )  # fmt: skip

        def last(first: tf.Tensor, later: tf.Tensor) -> tf.Tensor:
            return tf.gather_nd(tf.concat([[first], later], 0), tf.stack([lengths, tf.range(batch)], 1))

        within = tf.transpose(tf.sequence_mask(lengths, steps, inputs.dtype))[:, :, None]
        return result.h * within, LSTMStateTuple(last(memory, result.cs), last(output, result.h))


class FusedRNNCellAdaptor:
    """Lets an ordinary cell be called as `LSTMBlockFusedCell` is."""

    def __init__(self, cell: Any, use_dynamic_rnn: bool = False) -> None:
        self._cell, self._use_dynamic_rnn = cell, use_dynamic_rnn

    def __call__(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
    ) -> tuple[Any, Any]:
        options = {"initial_state": initial_state, "dtype": dtype, "sequence_length": sequence_length, "scope": scope}
        is_list = isinstance(inputs, list)
        if self._use_dynamic_rnn:
            outputs, state = tf.nn.dynamic_rnn(self._cell, tf.stack(inputs), time_major=True, **options)
            return tf.unstack(outputs) if is_list else outputs, state
        outputs, state = tf.nn.static_rnn(self._cell, inputs if is_list else tf.unstack(inputs), **options)
        return outputs if is_list else tf.stack(outputs), state


class TimeReversedFusedRNN:
    """Runs a fused cell from each sequence's end to its start."""

    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def __call__(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
    ) -> tuple[Any, Any]:
        def reverse(steps: Any) -> Any:
            if isinstance(steps, list):
                return steps[::-1]
            if sequence_length is None:
                return tf.reverse(steps, [0])
            return tf.reverse_sequence(steps, sequence_length, seq_axis=0, batch_axis=1)

        outputs, state = self._cell(
            reverse(inputs), initial_state=initial_state, dtype=dtype, sequence_length=sequence_length, scope=scope
        )
        return reverse(outputs), state


def stack_bidirectional_dynamic_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: tf.Tensor,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[tf.Tensor, tuple, tuple]:
    """Layers that each read both directions of the one below. Returns outputs, forward states and backward states."""
    options = {"parallel_iterations": parallel_iterations, "time_major": time_major, "swap_memory": swap_memory}
    last_states = []
    with tf.variable_scope(scope or "stack_bidirectional_rnn"):
        for name, cells, states in _levels(cells_fw, cells_bw, initial_states_fw, initial_states_bw):
            with tf.variable_scope(name):
                outputs, last = tf.nn.bidirectional_dynamic_rnn(
                    *cells, inputs, sequence_length, *states, dtype, **options
                )
            inputs = tf.concat(outputs, 2)
            last_states.append(last)
    return inputs, tuple(last[0] for last in last_states), tuple(last[1] for last in last_states)


def stack_bidirectional_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: Sequence[tf.Tensor],
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[Sequence[tf.Tensor], tuple, tuple]:
    """`stack_bidirectional_dynamic_rnn` for a list of time steps."""
    last_states = []
    with tf.variable_scope(scope or "stack_bidirectional_rnn"):
        for name, cells, states in _levels(cells_fw, cells_bw, initial_states_fw, initial_states_bw):
            inputs, *last = tf.nn.static_bidirectional_rnn(*cells, inputs, *states, dtype, sequence_length, name)
            last_states.append(last)
    return inputs, tuple(last[0] for last in last_states), tuple(last[1] for last in last_states)


def _levels(forward: Any, backward: Any, forward_states: Any, backward_states: Any) -> Iterator[tuple[str, list, list]]:
    if not forward or len(forward) != len(backward):
        raise ValueError("Give the same number of forward and backward cells, and at least one.")
    for level in range(len(forward)):
        states = [given[level] if given else None for given in (forward_states, backward_states)]
        yield f"cell_{level}", [forward[level], backward[level]], states
