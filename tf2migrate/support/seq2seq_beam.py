"""Beam search from `tf.contrib.seq2seq`. Penalties follow Wu et al. 2016 (arXiv:1609.08144, section 7)."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from .seq2seq_decoding import Decoder
from .seq2seq_helpers import checked_tokens, embedder

__all__ = [
    "BeamSearchDecoder",
    "BeamSearchDecoderOutput",
    "BeamSearchDecoderState",
    "FinalBeamSearchDecoderOutput",
    "gather_tree",
    "tile_batch",
]


class BeamSearchDecoderState(NamedTuple):
    cell_state: Any
    log_probs: Any
    finished: Any
    lengths: Any
    accumulated_attention_probs: Any


class BeamSearchDecoderOutput(NamedTuple):
    scores: Any
    predicted_ids: Any
    parent_ids: Any


class FinalBeamSearchDecoderOutput(NamedTuple):
    predicted_ids: Any
    beam_search_decoder_output: Any


def tile_batch(t: Any, multiplier: int, name: str | None = None) -> Any:
    """Repeat each row `multiplier` times, in every tensor of a structure."""

    def repeat(tensor: Any) -> tf.Tensor:
        tensor = tf.convert_to_tensor(tensor)
        if not tensor.shape.rank:
            raise ValueError("tile_batch needs tensors whose rank is known and at least 1")
        copies = tf.tile(tensor[:, None], [1, multiplier] + [1] * (tensor.shape.rank - 1))
        return _merge_beams(copies)

    with tf.name_scope(name, "tile_batch"):
        return tf.nest.map_structure(repeat, t)


def _merge_beams(tensor: tf.Tensor) -> tf.Tensor:
    """[batch, beam, ...] to [batch * beam, ...]."""
    shape = tf.shape(tensor)
    merged = tf.reshape(tensor, tf.concat([[shape[0] * shape[1]], shape[2:]], 0))
    merged.set_shape([tensor.shape[:2].num_elements(), *tensor.shape[2:].as_list()])
    return merged


def _split_beams(tensor: tf.Tensor, width: int) -> tf.Tensor:
    """[batch * beam, ...] to [batch, beam, ...]."""
    shape = tf.shape(tensor)
    split = tf.reshape(tensor, tf.concat([[shape[0] // width, width], shape[1:]], 0))
    rows, *rest = tensor.shape.as_list()
    split.set_shape([rows and rows // width, width, *rest])
    return split


def _map_rows(function: Any, state: Any) -> Any:
    """Apply a function to the parts of a state that have a row for each beam."""
    return tf.nest.map_structure(
        lambda part: part if isinstance(part, tf.TensorArray) or part.shape.rank == 0 else function(part), state
    )


def _ancestors(parent_ids: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """Which beam each final beam was at each time, as [time, batch, beam]. `lengths` is [batch]."""
    times = tf.range(tf.shape(parent_ids)[0])
    last = tf.broadcast_to(tf.range(tf.shape(parent_ids)[2]), tf.shape(parent_ids)[1:])
    last.set_shape(parent_ids.shape[1:])

    def go_back(later: tuple[tf.Tensor, tf.Tensor], step: tuple[tf.Tensor, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        beams, (time, parents) = later[1], step
        return beams, tf.where(time < lengths, tf.gather(parents, beams, batch_dims=1), beams)

    return tf.scan(go_back, (times, parent_ids), (last, last), reverse=True)[0]


def gather_tree(
    step_ids: Any, parent_ids: Any, max_sequence_lengths: Any, end_token: Any, name: str | None = None
) -> tf.Tensor:
    """Follow [time, batch, beam] parents back to whole sequences, padded with `end_token`."""
    with tf.name_scope(name, "GatherTree"):
        step_ids, parent_ids, lengths = (
            tf.convert_to_tensor(ids, tf.int32) for ids in (step_ids, parent_ids, max_sequence_lengths)
        )
        ids = tf.gather(step_ids, _ancestors(parent_ids, lengths), batch_dims=2)
        ended = tf.cumsum(tf.cast(tf.equal(ids, end_token), tf.int32)) > 0
        too_late = tf.range(tf.shape(ids)[0])[:, None, None] >= lengths[:, None]
        return tf.ensure_shape(tf.where_v2(ended | too_late, end_token, ids), step_ids.shape)


def _alignments(state: Any) -> list[tf.Tensor]:
    """The alignments of every attention mechanism in a cell's state."""
    if hasattr(state, "alignments"):
        return tf.nest.flatten(state.alignments)
    return [found for part in state for found in _alignments(part)] if isinstance(state, tuple) else []


class BeamSearchDecoder(Decoder):
    """Keeps the `beam_width` best sequences. The initial state must come from `tile_batch`."""

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: int,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: Any = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        self._cell, self._output_layer, self._embedding_fn = cell, output_layer, embedder(embedding)
        self._beam_width, self._reorder_tensor_arrays = beam_width, reorder_tensor_arrays
        self._length_penalty_weight, self._coverage_penalty_weight = length_penalty_weight, coverage_penalty_weight
        start_tokens, self._end_token = checked_tokens(start_tokens, end_token)
        self._batch_size = tf.size(start_tokens)
        self._start_tokens = tf.tile(start_tokens[:, None], [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)
        self._initial_cell_state = _map_rows(self._split, initial_state)
        self._dtype = tf.nest.flatten(initial_state)[0].dtype

    @property
    def batch_size(self) -> tf.Tensor:
        return self._batch_size

    @property
    def tracks_own_finished(self) -> bool:
        return True

    @property
    def output_size(self) -> BeamSearchDecoderOutput:
        return BeamSearchDecoderOutput(*[tf.TensorShape([self._beam_width])] * 3)

    @property
    def output_dtype(self) -> BeamSearchDecoderOutput:
        return BeamSearchDecoderOutput(self._dtype, tf.int32, tf.int32)

    def _split(self, tensor: tf.Tensor) -> tf.Tensor:
        split = _split_beams(tensor, self._beam_width)
        split.set_shape(self._start_tokens.shape.concatenate(split.shape[2:]))
        return split

    def _attention(self, cell_state: Any) -> tf.Tensor:
        alignments = _alignments(cell_state)
        if not alignments:
            raise ValueError("coverage_penalty_weight needs a cell with attention")
        return tf.add_n(alignments) / len(alignments)

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any, Any]:
        # The beams start out identical, so all but the first are ruled out.
        zeros = tf.zeros_like(self._start_tokens)
        ruled_out = zeros + tf.range(self._beam_width) > 0
        log_probs = tf.where_v2(ruled_out, tf.constant(-math.inf, self._dtype), 0)
        penalized = tf.get_static_value(tf.convert_to_tensor(self._coverage_penalty_weight)) != 0
        coverage = tf.zeros_like(self._attention(self._initial_cell_state)) if penalized else ()
        state = BeamSearchDecoderState(
            self._initial_cell_state, log_probs, ruled_out, tf.cast(zeros, tf.int64), coverage
        )
        return ruled_out, self._start_inputs, state

    def step(self, time: tf.Tensor, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, Any, Any, Any]:
        with tf.name_scope(name, "BeamSearchDecoderStep"):
            outputs, cell_state = self._cell(*_map_rows(_merge_beams, (inputs, state.cell_state)))
            logits, cell_state = _map_rows(self._split, (outputs, cell_state))
            if self._output_layer is not None:
                logits = self._output_layer(logits)
            output, state = self._extend(state._replace(cell_state=cell_state), logits)
            inputs = tf.cond(
                tf.reduce_all(state.finished),
                lambda: self._start_inputs,
                lambda: self._embedding_fn(output.predicted_ids),
            )
        return output, state, inputs, state.finished

    def _extend(
        self, state: BeamSearchDecoderState, logits: tf.Tensor
    ) -> tuple[BeamSearchDecoderOutput, BeamSearchDecoderState]:
        """Try every word after every beam, and keep the best."""
        words = tf.shape(logits)[-1]
        is_end = tf.equal(tf.range(words), self._end_token)
        finished = state.finished[..., None]
        only_end = tf.where_v2(is_end, tf.zeros([], self._dtype), self._dtype.min)
        log_probs = state.log_probs[..., None] + tf.where_v2(finished, only_end, tf.nn.log_softmax(logits))

        lengths = state.lengths[..., None] + tf.cast(~finished & ~is_end, tf.int64)
        scores = log_probs / ((5 + tf.cast(lengths, self._dtype)) / 6) ** self._length_penalty_weight
        coverage = state.accumulated_attention_probs
        if tf.is_tensor(coverage):
            coverage += tf.where_v2(finished, tf.zeros([], self._dtype), self._attention(state.cell_state))
            # Padding gets no attention at all, and is not penalized.
            missed = tf.log(tf.where_v2(coverage > 0, tf.minimum(coverage, 1), 1))
            penalty = self._coverage_penalty_weight * tf.reduce_sum(missed, -1, keepdims=True)
            scores += tf.where_v2(finished, penalty, 0)

        def flatten(tensor: tf.Tensor) -> tf.Tensor:
            return tf.reshape(tensor, [self._batch_size, -1])

        scores, best = tf.math.top_k(flatten(scores), self._beam_width)
        scores.set_shape(state.log_probs.shape)
        best.set_shape(state.log_probs.shape)
        ids, parents = best % words, best // words
        kept = _map_rows(
            lambda part: tf.ensure_shape(tf.gather(part, parents, batch_dims=1), part.shape),
            state._replace(accumulated_attention_probs=coverage),
        )
        return BeamSearchDecoderOutput(scores, ids, parents), kept._replace(
            log_probs=tf.gather(flatten(log_probs), best, batch_dims=1),
            finished=kept.finished | tf.equal(ids, self._end_token),
            lengths=kept.lengths + tf.cast(~kept.finished, tf.int64),
        )

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: tf.Tensor) -> tuple[Any, Any]:
        lengths = tf.cast(final_state.lengths, tf.int32)
        longest = tf.reduce_max(lengths, 1)
        ids = gather_tree(outputs.predicted_ids, outputs.parent_ids, longest, self._end_token)

        def in_beam_order(part: Any) -> Any:
            if not isinstance(part, tf.TensorArray):
                return part
            steps = part.stack()
            # TF 1.15 leaves the array alone when these sizes are static, and its programs then call stack().
            if self._start_tokens.shape.is_fully_defined() and steps.shape[1:3].is_fully_defined():
                return part
            in_sequence = tf.range(tf.shape(steps)[0])[:, None, None] < lengths
            beams = tf.where_v2(in_sequence, _ancestors(outputs.parent_ids, longest), tf.range(self._beam_width))
            by_beam = tf.reshape(steps, tf.concat([tf.shape(beams), [-1]], 0))
            return tf.reshape(tf.gather(by_beam, beams, batch_dims=2), tf.shape(steps))

        if self._reorder_tensor_arrays:
            final_state = final_state._replace(cell_state=tf.nest.map_structure(in_beam_order, final_state.cell_state))
        return FinalBeamSearchDecoderOutput(ids, outputs), final_state
