"""Monotonic attention from `tf.contrib.seq2seq` (Raffel et al. 2017, arXiv:1704.00784)."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from .seq2seq_attention import BahdanauAttention, LuongAttention

__all__ = ["BahdanauMonotonicAttention", "LuongMonotonicAttention", "monotonic_attention", "safe_cumprod"]


def safe_cumprod(x: Any, *args: Any, **kwargs: Any) -> tf.Tensor:
    """`cumprod` of probabilities, computed in log space so that its gradient is finite at zero."""
    x = tf.convert_to_tensor(x)
    smallest = np.finfo(x.dtype.as_numpy_dtype).tiny
    return tf.exp(tf.cumsum(tf.log(tf.clip_by_value(x, smallest, 1)), *args, **kwargs))


def monotonic_attention(p_choose_i: Any, previous_attention: Any, mode: str) -> tf.Tensor:
    """The chance of stopping at each position, when moving right from where attention last stopped."""
    stop, start = tf.convert_to_tensor(p_choose_i), tf.convert_to_tensor(previous_attention)
    if mode == "parallel":
        passed = safe_cumprod(1 - stop, axis=1, exclusive=True)
        return stop * passed * tf.cumsum(start / tf.clip_by_value(passed, 1e-10, 1), axis=1)
    if mode == "recursive":
        moved_on = tf.pad(1 - stop[:, :-1], [[0, 0], [1, 0]])
        steps = tf.transpose(moved_on), tf.transpose(start)
        reached = tf.scan(lambda before, step: before * step[0] + step[1], steps, tf.zeros_like(stop[:, 0]))
        return stop * tf.transpose(reached)
    if mode == "hard":
        stop *= tf.cumsum(start, axis=1)
        return stop * tf.cumprod(1 - stop, axis=1, exclusive=True)
    raise ValueError(f"mode must be 'parallel', 'recursive' or 'hard', not {mode!r}")


class _Monotonic:
    """Turns a mechanism's scores into chances of stopping."""

    alignments_size: Any
    _noise: float
    _noise_seed: int | None
    _score_bias_init: float
    _mode: str

    def initial_alignments(self, batch_size: Any, dtype: tf.DType) -> tf.Tensor:
        return tf.one_hot(tf.zeros([batch_size], tf.int32), self.alignments_size, dtype=dtype)

    def _biased(self, scores: tf.Tensor) -> tf.Tensor:
        return scores + tf.get_variable("attention_score_bias", dtype=scores.dtype, initializer=self._score_bias_init)

    def _alignments(self, scores: tf.Tensor, previous: tf.Tensor) -> tf.Tensor:
        if self._noise > 0:
            scores += self._noise * tf.random.normal(tf.shape(scores), dtype=scores.dtype, seed=self._noise_seed)
        stop = tf.cast(scores > 0, scores.dtype) if self._mode == "hard" else tf.sigmoid(scores)
        return monotonic_attention(stop, previous, self._mode)


class BahdanauMonotonicAttention(_Monotonic, BahdanauAttention):
    _variable_scope = "bahdanau_monotonic_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: tf.DType | None = None,
        name: str = "BahdanauMonotonicAttention",
    ) -> None:
        super().__init__(num_units, memory, memory_sequence_length, normalize, None, score_mask_value, dtype, name=name)
        self._noise, self._noise_seed = sigmoid_noise, sigmoid_noise_seed
        self._score_bias_init, self._mode = score_bias_init, mode

    def _scores(self, query: tf.Tensor) -> tf.Tensor:
        return self._biased(super()._scores(query))


class LuongMonotonicAttention(_Monotonic, LuongAttention):
    _variable_scope = "luong_monotonic_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: tf.DType | None = None,
        name: str = "LuongMonotonicAttention",
    ) -> None:
        super().__init__(num_units, memory, memory_sequence_length, scale, None, score_mask_value, dtype, name=name)
        self._noise, self._noise_seed = sigmoid_noise, sigmoid_noise_seed
        self._score_bias_init, self._mode = score_bias_init, mode

    def _scores(self, query: tf.Tensor) -> tf.Tensor:
        return self._biased(super()._scores(query))
