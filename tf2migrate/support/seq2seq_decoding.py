"""`dynamic_decode` and `BasicDecoder` from `tf.contrib.seq2seq`."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from .seq2seq_helpers import Helper, swap_batch_and_time

__all__ = ["BasicDecoder", "BasicDecoderOutput", "Decoder", "dynamic_decode"]


class Decoder(abc.ABC):
    """What `dynamic_decode` runs. Subclasses also provide `batch_size`, `output_size` and `output_dtype`."""

    batch_size: Any
    output_size: Any
    output_dtype: Any

    @property
    def tracks_own_finished(self) -> bool:
        """Whether a finished row may come back to life, as happens when beams are reordered."""
        return False

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any, Any]:
        """Return `(finished, inputs, state)`."""

    @abc.abstractmethod
    def step(self, time: tf.Tensor, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, Any, Any, Any]:
        """Return `(outputs, next_state, next_inputs, finished)`."""

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: tf.Tensor) -> tuple[Any, Any]:
        """Return the final outputs and state, given the time-major outputs of every step."""
        return outputs, final_state


class BasicDecoderOutput(NamedTuple):
    rnn_output: Any
    sample_id: Any


class BasicDecoder(Decoder):
    """Runs a cell on the inputs that a helper chooses."""

    def __init__(self, cell: Any, helper: Helper, initial_state: Any, output_layer: Any = None) -> None:
        self._cell, self._helper, self._initial_state, self._output_layer = cell, helper, initial_state, output_layer

    @property
    def batch_size(self) -> tf.Tensor:
        return self._helper.batch_size

    @property
    def output_size(self) -> BasicDecoderOutput:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> BasicDecoderOutput:
        dtype = tf.nest.flatten(self._initial_state)[0].dtype
        dtypes = tf.nest.map_structure(lambda _: dtype, self._rnn_output_size())
        return BasicDecoderOutput(dtypes, self._helper.sample_ids_dtype)

    def _rnn_output_size(self) -> Any:
        sizes = self._cell.output_size
        if self._output_layer is None:
            return sizes
        batched = tf.nest.map_structure(lambda size: tf.TensorShape([None]).concatenate(size), sizes)
        return tf.nest.map_structure(lambda shape: shape[1:], self._output_layer.compute_output_shape(batched))

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any, Any]:
        finished, inputs = self._helper.initialize()
        return finished, inputs, self._initial_state

    def step(self, time: tf.Tensor, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, Any, Any, Any]:
        with tf.name_scope(name, "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            if self._output_layer is not None:
                outputs = self._output_layer(outputs)
            ids = self._helper.sample(time=time, outputs=outputs, state=state)
            finished, inputs, state = self._helper.next_inputs(time=time, outputs=outputs, state=state, sample_ids=ids)
        return BasicDecoderOutput(outputs, ids), state, inputs, finished


class _Progress(NamedTuple):
    time: tf.Tensor
    finished: tf.Tensor
    lengths: tf.Tensor
    inputs: Any
    state: Any
    history: Any


def _advance(decoder: Decoder, impute_finished: bool) -> Callable[[_Progress], list[_Progress]]:
    def advance(now: _Progress) -> list[_Progress]:
        def hold(old: Any, new: Any) -> Any:
            has_rows = not isinstance(new, tf.TensorArray) and new.shape.rank != 0
            return tf.where(now.finished, old, new) if has_rows else new

        outputs, state, inputs, finished = decoder.step(now.time, now.inputs, now.state)
        if impute_finished:
            outputs = tf.nest.map_structure(lambda output: hold(tf.zeros_like(output), output), outputs)
            state = tf.nest.map_structure(hold, now.state, state)
        if not decoder.tracks_own_finished:
            finished = tf.logical_or(now.finished, finished)
        lengths = tf.where_v2(now.finished, now.lengths, now.time + 1)
        history = tf.nest.map_structure(lambda steps, output: steps.write(now.time, output), now.history, outputs)
        return [_Progress(now.time + 1, finished, lengths, inputs, state, history)]

    return advance


def dynamic_decode(
    decoder: Decoder,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, tf.Tensor]:
    """Step the decoder until every row has finished. Return `(outputs, final_state, sequence_lengths)`."""
    if not isinstance(decoder, Decoder):
        raise TypeError(f"expected a Decoder, not {decoder!r}")

    with tf.variable_scope(scope, "decoder"):
        finished, inputs, state = decoder.initialize()
        rows = tf.get_static_value(tf.convert_to_tensor(decoder.batch_size))

        def empty_history(size: Any, dtype: tf.DType) -> tf.TensorArray:
            shape = None if tf.is_tensor(size) else tf.TensorShape([rows]).concatenate(size)
            return tf.TensorArray(dtype, size=0, dynamic_size=True, element_shape=shape)

        history = tf.nest.map_structure(empty_history, decoder.output_size, decoder.output_dtype)
        finished = tf.convert_to_tensor(finished)
        [end] = tf.while_loop(
            lambda now: ~tf.reduce_all(now.finished),
            _advance(decoder, impute_finished),
            [_Progress(tf.constant(0), finished, tf.zeros_like(finished, tf.int32), inputs, state, history)],
            parallel_iterations=parallel_iterations,
            swap_memory=swap_memory,
            maximum_iterations=maximum_iterations,
            return_same_structure=True,
        )
        outputs = tf.nest.map_structure(lambda steps: steps.stack(), end.history)
        outputs, state = decoder.finalize(outputs, end.state, end.lengths)
        if not output_time_major:
            outputs = tf.nest.map_structure(swap_batch_and_time, outputs)
    return outputs, state, end.lengths
