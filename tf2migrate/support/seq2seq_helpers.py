"""The helpers of `tf.contrib.seq2seq`, which choose a decoder's next input."""

from __future__ import annotations

import abc
from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow.compat.v1 as tf

__all__ = [
    "CustomHelper",
    "GreedyEmbeddingHelper",
    "Helper",
    "InferenceHelper",
    "SampleEmbeddingHelper",
    "ScheduledEmbeddingTrainingHelper",
    "ScheduledOutputTrainingHelper",
    "TrainingHelper",
]

Step = tuple[tf.Tensor, Any, Any]  # which rows have finished, the next inputs, the next state


def embedder(embedding: Any) -> Callable[[tf.Tensor], tf.Tensor]:
    """An embedding is given as a function of ids, or as the matrix to look them up in."""
    return embedding if callable(embedding) else partial(tf.nn.embedding_lookup, embedding)


def checked_tokens(start_tokens: Any, end_token: Any) -> tuple[tf.Tensor, tf.Tensor]:
    start_tokens, end_token = tf.convert_to_tensor(start_tokens, tf.int32), tf.convert_to_tensor(end_token, tf.int32)
    if start_tokens.shape.rank != 1 or end_token.shape.rank != 0:
        raise ValueError("start_tokens must be a vector, and end_token a scalar")
    return start_tokens, end_token


def swap_batch_and_time(tensor: tf.Tensor) -> tf.Tensor:
    rank = tensor.shape.rank
    if rank is not None:
        return tf.transpose(tensor, [1, 0, *range(2, rank)])
    return tf.transpose(tensor, tf.concat([[1, 0], tf.range(2, tf.rank(tensor))], 0))


class Helper(abc.ABC):
    """What `BasicDecoder` needs. Unless a subclass says otherwise, a sample is one int32 for each row."""

    @property
    def batch_size(self) -> tf.Tensor:
        return self._batch_size

    @property
    def sample_ids_shape(self) -> tf.TensorShape:
        return tf.TensorShape(self._sample_ids_shape)

    @property
    def sample_ids_dtype(self) -> tf.DType:
        return self._sample_ids_dtype

    _batch_size: tf.Tensor
    _sample_ids_shape: Any = ()
    _sample_ids_dtype = tf.int32

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        """Return which rows are finished from the start, and the first inputs."""

    @abc.abstractmethod
    def sample(self, time: tf.Tensor, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        """Return the sample ids for this step's outputs."""

    @abc.abstractmethod
    def next_inputs(self, time: tf.Tensor, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Step:
        """Return which rows have finished, the next inputs and the next state."""


class CustomHelper(Helper):
    """A helper made of three functions."""

    def __init__(
        self,
        initialize_fn: Callable[[], tuple[tf.Tensor, Any]],
        sample_fn: Callable[..., tf.Tensor],
        next_inputs_fn: Callable[..., Step],
        sample_ids_shape: Any = None,
        sample_ids_dtype: tf.DType | None = None,
    ) -> None:
        self._initialize_fn, self._sample_fn, self._next_inputs_fn = initialize_fn, sample_fn, next_inputs_fn
        self._sample_ids_shape = sample_ids_shape or ()
        self._sample_ids_dtype = sample_ids_dtype or tf.int32

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        finished, inputs = self._initialize_fn()
        self._batch_size = tf.size(finished)
        return finished, inputs

    def sample(self, time: tf.Tensor, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(self, time: tf.Tensor, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Step:
        return self._next_inputs_fn(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


class TrainingHelper(Helper):
    """Feeds the given inputs, whatever the decoder predicts."""

    def __init__(self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None) -> None:
        with tf.name_scope(name, "TrainingHelper"):
            self.inputs = tf.nest.map_structure(tf.convert_to_tensor, _unless_list(inputs))
            self.sequence_length = self._sequence_length = tf.convert_to_tensor(sequence_length)
            self.sequence_length.shape.assert_has_rank(1)
            self._batch_size = tf.size(self.sequence_length)
            self._read = _step_reader(self.inputs, time_major)

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        return self._inputs_at(0)

    def sample(self, time: tf.Tensor, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        return tf.argmax(outputs, -1, output_type=tf.int32, name=name)

    def next_inputs(
        self, time: tf.Tensor, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> Step:
        return *self._inputs_at(time + 1), state

    def _inputs_at(self, time: Any) -> tuple[tf.Tensor, Any]:
        finished = time >= self.sequence_length
        return finished, self._read(time, tf.reduce_all(finished))


def _unless_list(inputs: Any) -> Any:
    """A list is one tensor, written out; other containers hold several."""
    return tf.convert_to_tensor(inputs) if isinstance(inputs, list) else inputs


def _step_reader(inputs: Any, time_major: bool) -> Callable[[Any, tf.Tensor], Any]:
    """Return `read(time, ended)`, which gives that step of the inputs, or zeros once every row has ended."""

    def reader(tensor: tf.Tensor) -> Callable[[Any, tf.Tensor], tf.Tensor]:
        tensor = tensor if time_major else swap_batch_and_time(tensor)
        steps = tf.TensorArray(tensor.dtype, tf.shape(tensor)[0], element_shape=tensor.shape[1:]).unstack(tensor)
        zeros = tf.ensure_shape(tf.zeros(tf.shape(tensor)[1:], tensor.dtype), tensor.shape[1:])
        return lambda time, ended: tf.cond(ended, lambda: zeros, lambda: steps.read(time))

    readers = tf.nest.map_structure(reader, inputs)
    return lambda time, ended: tf.nest.map_structure(lambda read: read(time, ended), readers)


def _draw(logits: tf.Tensor, seed: int | None) -> tf.Tensor:
    return tf.random.categorical(logits, 1, dtype=tf.int32, seed=seed)[:, 0]


def _replace_rows(inputs: tf.Tensor, chosen: tf.Tensor, source: tf.Tensor, convert: Callable[..., Any]) -> tf.Tensor:
    """Put `convert(source)` in the chosen rows. `convert` never sees the other rows."""
    rows = tf.where(chosen)
    return tf.tensor_scatter_nd_update(inputs, rows, convert(tf.gather_nd(source, rows)))


class ScheduledEmbeddingTrainingHelper(TrainingHelper):
    """Scheduled sampling of ids. The sample id is -1 where the given input is kept."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, time_major, name)
        self._embedding_fn = embedder(embedding)
        self._sampling_probability = tf.convert_to_tensor(sampling_probability)
        self._seed, self._scheduling_seed = seed, scheduling_seed

    def sample(self, time: tf.Tensor, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        chosen = tf.random.uniform([self.batch_size], seed=self._scheduling_seed) < self._sampling_probability
        return tf.where_v2(chosen, _draw(outputs, self._seed), -1, name)

    def next_inputs(
        self, time: tf.Tensor, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> Step:
        finished, given = self._inputs_at(time + 1)
        return finished, _replace_rows(given, sample_ids >= 0, sample_ids, self._embedding_fn), state


class ScheduledOutputTrainingHelper(TrainingHelper):
    """Scheduled sampling of outputs. The sample id is 1 where the output is fed back, and 0 elsewhere."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        next_inputs_fn: Callable[[tf.Tensor], tf.Tensor] | None = None,
        auxiliary_inputs: Any = None,
        name: str | None = None,
    ) -> None:
        self._width = tf.shape(inputs)[-1]
        if auxiliary_inputs is not None:
            inputs = tf.concat([inputs, auxiliary_inputs], -1)
        super().__init__(inputs, sequence_length, time_major, name)
        self._sampling_probability = tf.convert_to_tensor(sampling_probability)
        self._seed, self._next_inputs_fn = seed, next_inputs_fn or tf.identity

    def sample(self, time: tf.Tensor, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        chosen = tf.random.uniform([self.batch_size], seed=self._seed) < self._sampling_probability
        return tf.cast(chosen, tf.int32, name)

    def next_inputs(
        self, time: tf.Tensor, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> Step:
        finished, given = self._inputs_at(time + 1)
        main, auxiliary = given[..., : self._width], given[..., self._width :]
        main = _replace_rows(main, tf.cast(sample_ids, tf.bool), outputs, self._next_inputs_fn)
        return finished, tf.ensure_shape(tf.concat([main, auxiliary], -1), given.shape), state


class GreedyEmbeddingHelper(Helper):
    """Feeds back the embedding of the most likely id."""

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = embedder(embedding)
        self._start_tokens, self._end_token = checked_tokens(start_tokens, end_token)
        self._batch_size = tf.size(self._start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        return tf.fill([self.batch_size], False), self._start_inputs

    def sample(self, time: tf.Tensor, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        return tf.argmax(outputs, -1, output_type=tf.int32, name=name)

    def next_inputs(self, time: tf.Tensor, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Step:
        finished = tf.equal(sample_ids, self._end_token)
        # The end token need not have an embedding if it ends every row at once.
        inputs = tf.cond(tf.reduce_all(finished), lambda: self._start_inputs, lambda: self._embedding_fn(sample_ids))
        return finished, inputs, state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Feeds back the embedding of an id drawn from the outputs, taken as logits."""

    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def sample(self, time: tf.Tensor, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        temperature = self._softmax_temperature
        return _draw(outputs if temperature is None else outputs / temperature, self._seed)


class InferenceHelper(Helper):
    """Feeds back whatever `sample_fn` makes of the outputs, until `end_fn` says so."""

    def __init__(
        self,
        sample_fn: Callable[[Any], tf.Tensor],
        sample_shape: Any,
        sample_dtype: tf.DType,
        start_inputs: Any,
        end_fn: Callable[[tf.Tensor], tf.Tensor],
        next_inputs_fn: Callable[[tf.Tensor], Any] | None = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn or tf.identity
        self._sample_ids_shape, self._sample_ids_dtype = sample_shape, sample_dtype
        self._start_inputs = tf.convert_to_tensor(start_inputs)
        self._batch_size = tf.shape(self._start_inputs)[0]

    def initialize(self, name: str | None = None) -> tuple[tf.Tensor, Any]:
        return tf.fill([self.batch_size], False), self._start_inputs

    def sample(self, time: tf.Tensor, outputs: Any, state: Any, name: str | None = None) -> tf.Tensor:
        return self._sample_fn(outputs)

    def next_inputs(self, time: tf.Tensor, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Step:
        return self._end_fn(sample_ids), self._next_inputs_fn(sample_ids), state
