"""`tf.contrib.crf`: a linear-chain conditional random field.

Scores are [batch, time, tags], and `transition_params[i, j]` scores a step from tag i to tag j.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

# fmt: off
__all__ = [
    "crf_binary_score", "crf_decode", "crf_log_likelihood", "crf_log_norm", "crf_multitag_sequence_score",
    "crf_sequence_score", "crf_unary_score", "viterbi_decode",
]
# fmt: on


def crf_log_likelihood(
    inputs: tf.Tensor, tag_indices: tf.Tensor, sequence_lengths: tf.Tensor, transition_params: Any = None
) -> tuple[tf.Tensor, Any]:
    """Each sequence's log likelihood, and the transitions: a new variable unless they are given."""
    if transition_params is None:
        tags = int(inputs.shape[2])
        transition_params = tf.get_variable("transitions", [tags, tags])
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_sequence_score(
    inputs: tf.Tensor, tag_indices: tf.Tensor, sequence_lengths: tf.Tensor, transition_params: Any
) -> tf.Tensor:
    unary = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return unary + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def crf_unary_score(tag_indices: tf.Tensor, sequence_lengths: tf.Tensor, inputs: tf.Tensor) -> tf.Tensor:
    return _sum_within(tf.gather(inputs, tag_indices, axis=2, batch_dims=2), sequence_lengths)


def crf_binary_score(tag_indices: tf.Tensor, sequence_lengths: tf.Tensor, transition_params: Any) -> tf.Tensor:
    steps = tf.stack([tag_indices[:, :-1], tag_indices[:, 1:]], axis=2)
    return _sum_within(tf.gather_nd(transition_params, steps), tf.subtract(sequence_lengths, 1))


def crf_log_norm(inputs: tf.Tensor, sequence_lengths: tf.Tensor, transition_params: Any) -> tf.Tensor:
    """The log of the summed weight of all tag sequences; 0 for an empty sequence."""
    total = tf.reduce_logsumexp(_path_scores(inputs, sequence_lengths, transition_params, tf.reduce_logsumexp)[-1], 1)
    return tf.where_v2(tf.greater(sequence_lengths, 0), total, tf.zeros_like(total))


def crf_multitag_sequence_score(
    inputs: tf.Tensor, tag_bitmap: tf.Tensor, sequence_lengths: tf.Tensor, transition_params: Any
) -> tf.Tensor:
    """`crf_log_norm` over the tag sequences that `tag_bitmap` allows."""
    allowed = tf.where_v2(tag_bitmap, inputs, -np.inf)
    return crf_log_norm(allowed, sequence_lengths, transition_params)


def crf_decode(
    potentials: tf.Tensor, transition_params: Any, sequence_length: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The best tags as int32 [batch, time], 0 past each sequence's end, and their scores."""
    potentials, lengths = tf.convert_to_tensor(potentials), tf.cast(sequence_length, tf.int32)
    best = _path_scores(potentials, lengths, transition_params, tf.reduce_max)
    arriving_at = tf.transpose(transition_params)

    def earlier_tag(next_tag: tf.Tensor, step: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        time, scores = step
        choice = tf.argmax(scores + tf.gather(arriving_at, next_tag), 1, output_type=tf.int32)
        return tf.where_v2(time + 1 < lengths, choice, next_tag)

    times = tf.range(tf.shape(potentials)[1])
    last_tag = tf.argmax(best[-1], 1, output_type=tf.int32)
    tags = tf.transpose(tf.scan(earlier_tag, (times, best), last_tag, reverse=True))
    tags = tf.where_v2(times < tf.maximum(lengths, 1)[:, None], tags, 0)
    return tf.ensure_shape(tags, potentials.shape[:2]), tf.reduce_max(best[-1], 1)


def viterbi_decode(score: np.ndarray, transition_params: np.ndarray) -> tuple[list[int], float]:
    """The best tags for one NumPy sequence [time, tags], and their score."""
    best = [score[0]]
    for row in score[1:]:
        best.append((row + np.max(best[-1][:, None] + transition_params, axis=0)).astype(score.dtype))
    tags = [int(np.argmax(best[-1]))]
    for row in reversed(best[:-1]):
        tags.append(int(np.argmax(row + transition_params[:, tags[-1]])))
    return tags[::-1], np.max(best[-1])


def _sum_within(values: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(values * tf.sequence_mask(lengths, tf.shape(values)[1], values.dtype), 1)


def _path_scores(inputs: tf.Tensor, lengths: tf.Tensor, transitions: Any, combine: Any) -> tf.Tensor:
    """For each [time, batch, tag], the combined score of paths that end there. It stays put past a sequence's end."""
    by_time = tf.transpose(inputs, [1, 0, 2])
    transitions = tf.convert_to_tensor(transitions, by_time.dtype)
    lengths = tf.cast(lengths, tf.int32)[:, None]

    def advance(scores: tf.Tensor, step: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        time, unary = step
        moved = unary + combine(scores[:, :, None] + transitions, 1)
        return tf.where_v2((time > 0) & (time < lengths), moved, scores)

    return tf.scan(advance, (tf.range(tf.shape(by_time)[0]), by_time), by_time[0])
