"""`tf.contrib.seq2seq.sequence_loss`."""

from __future__ import annotations

from collections.abc import Callable

import tensorflow as tf

__all__ = ["sequence_loss"]


def sequence_loss(
    logits: tf.Tensor,
    targets: tf.Tensor,
    weights: tf.Tensor,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Callable[..., tf.Tensor] | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Weighted cross-entropy of `[batch, time, classes]` logits.

    `average_across_*` divides by the total weight, and `sum_over_*` by the number of non-zero weights.
    As in TF 1.15, `sum_over_*` counts only when both averages are off.
    """
    averaged = [axis for axis, wanted in enumerate([average_across_batch, average_across_timesteps]) if wanted]
    summed = [axis for axis, wanted in enumerate([sum_over_batch, sum_over_timesteps]) if wanted]
    if set(averaged) & set(summed):
        raise ValueError("an axis cannot be both averaged and summed over; both averages are on by default")

    with tf.name_scope(name or "sequence_loss"):
        logits, targets = tf.convert_to_tensor(logits), tf.convert_to_tensor(targets)
        weights = tf.convert_to_tensor(weights, logits.dtype)
        for tensor, rank in (logits, 3), (targets, 2), (weights, 2):
            tensor.shape.assert_has_rank(rank)

        cross_entropy = softmax_loss_function or tf.nn.sparse_softmax_cross_entropy_with_logits
        losses = cross_entropy(labels=tf.reshape(targets, [-1]), logits=tf.reshape(logits, [-1, tf.shape(logits)[2]]))
        losses = tf.reshape(losses, tf.shape(logits)[:2]) * weights
        axes = averaged or summed
        if not axes:
            return losses
        shares = weights if averaged else tf.cast(tf.not_equal(weights, 0), losses.dtype)
        return tf.math.divide_no_nan(tf.reduce_sum(losses, axes), tf.reduce_sum(shares, axes))
