"""The losses of `tf.contrib.legacy_seq2seq`, over lists with one tensor for each time step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

__all__ = ["model_with_buckets", "sequence_loss", "sequence_loss_by_example"]

Steps = Sequence[tf.Tensor]  # one tensor for each time step
Decoded = tuple[list[tf.Tensor], Any]  # the outputs and the last state


def sequence_loss_by_example(
    logits: Steps,
    targets: Steps,
    weights: Steps,
    average_across_timesteps: bool = True,
    softmax_loss_function: Callable[..., tf.Tensor] | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """The weighted cross-entropy of each sequence in the batch."""

    def cross_entropy(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=tf.reshape(labels, [-1]), logits=logits)

    loss_of = softmax_loss_function or cross_entropy
    with tf.name_scope(name, "sequence_loss_by_example"):
        steps = zip(logits, targets, weights, strict=True)
        total = tf.add_n([loss_of(labels=target, logits=logit) * weight for logit, target, weight in steps])
        return total / (tf.add_n(list(weights)) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Steps,
    targets: Steps,
    weights: Steps,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Callable[..., tf.Tensor] | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """`sequence_loss_by_example`, averaged or summed over the batch."""
    with tf.name_scope(name, "sequence_loss"):
        total = tf.reduce_sum(
            sequence_loss_by_example(logits, targets, weights, average_across_timesteps, softmax_loss_function)
        )
        return total / tf.cast(tf.shape(targets[0])[0], total.dtype) if average_across_batch else total


def model_with_buckets(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    targets: Steps,
    weights: Steps,
    buckets: Sequence[tuple[int, int]],
    seq2seq: Callable[[Steps, Steps], Decoded],
    softmax_loss_function: Callable[..., tf.Tensor] | None = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Steps], list[tf.Tensor]]:
    """Build `seq2seq` for each pair of lengths, on shared variables. Return each bucket's outputs and loss."""
    longest_input, longest_output = buckets[-1]
    if len(encoder_inputs) < longest_input or min(len(targets), len(weights)) < longest_output:
        raise ValueError(f"the inputs, targets and weights must be as long as the last bucket, {buckets[-1]}")
    loss_of = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs: list[Steps] = []
    losses = []
    with tf.name_scope(name, "model_with_buckets"):
        for inputs, steps in buckets:
            with tf.variable_scope(tf.get_variable_scope(), reuse=bool(outputs) or None):
                logits, _ = seq2seq(encoder_inputs[:inputs], decoder_inputs[:steps])
                losses.append(
                    loss_of(logits, targets[:steps], weights[:steps], softmax_loss_function=softmax_loss_function)
                )
            outputs.append(logits)
    return outputs, losses
