"""Attention from `tf.contrib.seq2seq`, with its variable names. It builds on `rnn_cell`, so it needs Keras 2."""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

__all__ = [
    "AttentionMechanism",
    "AttentionWrapper",
    "AttentionWrapperState",
    "BahdanauAttention",
    "LuongAttention",
    "_BaseAttentionMechanism",
    "_compute_attention",
    "hardmax",
]


def hardmax(logits: Any, name: str | None = None) -> tf.Tensor:
    """A one-hot vector at the largest logit."""
    logits = tf.convert_to_tensor(logits)
    depth = logits.shape.as_list()[-1] or tf.shape(logits)[-1]
    return tf.one_hot(tf.argmax(logits, -1), depth, dtype=logits.dtype, name=name)


class AttentionMechanism:
    """Called with `(query, state)`, a mechanism returns `(alignments, next_state)`."""


class _BaseAttentionMechanism(AttentionMechanism):
    """Attention over a [batch, time, depth] memory. Projects subclass it, so its private names are contrib's."""

    def __init__(
        self,
        query_layer: Any,
        memory: Any,
        probability_fn: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
        memory_sequence_length: Any = None,
        memory_layer: Any = None,
        check_inner_dims_defined: bool = True,
        score_mask_value: Any = None,
        custom_key_value_fn: Callable[..., tuple[tf.Tensor, tf.Tensor]] | None = None,
        name: str | None = None,
    ) -> None:
        self._query_layer, self._memory_layer = query_layer, memory_layer
        self.dtype = memory_layer.dtype if memory_layer else tf.float32
        filler = -math.inf if score_mask_value is None else score_mask_value
        with tf.name_scope(name, "BaseAttentionMechanismInit"):
            self._values, mask = tf.convert_to_tensor(memory), None
            if check_inner_dims_defined:
                self._values.shape[2:].assert_is_fully_defined()
            if memory_sequence_length is not None:
                positive = tf.assert_positive(memory_sequence_length, message="memory_sequence_length")
                with tf.control_dependencies([positive]):
                    mask = tf.sequence_mask(memory_sequence_length, tf.shape(self._values)[1])
                self._values *= tf.cast(mask[..., None], self._values.dtype)
            self._keys = memory_layer(self._values) if memory_layer else self._values
            if custom_key_value_fn is not None:
                self._keys, self._values = custom_key_value_fn(self._keys, self._values)
            known, actual = self._keys.shape.as_list(), tf.shape(self._keys)
            self._batch_size, self._alignments_size = known[0] or actual[0], known[1] or actual[1]

        def within_lengths(scores: tf.Tensor, previous: tf.Tensor) -> tf.Tensor:
            masked = scores if mask is None else tf.where_v2(mask, scores, tf.cast(filler, scores.dtype))
            return probability_fn(masked, previous)

        self._probability_fn = within_lengths

    query_layer = property(attrgetter("_query_layer"))
    memory_layer = property(attrgetter("_memory_layer"))
    keys = property(attrgetter("_keys"))
    values = property(attrgetter("_values"))
    batch_size = property(attrgetter("_batch_size"))
    alignments_size = state_size = property(attrgetter("_alignments_size"))

    def initial_alignments(self, batch_size: Any, dtype: tf.DType) -> tf.Tensor:
        return tf.zeros([batch_size, self.alignments_size], dtype)

    def initial_state(self, batch_size: Any, dtype: tf.DType) -> tf.Tensor:
        return self.initial_alignments(batch_size, dtype)


class _MemoryAttention(_BaseAttentionMechanism):
    """Its subclasses score a query against the keys."""

    _variable_scope: str

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any,
        probability_fn: Callable[[tf.Tensor], tf.Tensor] | None,
        score_mask_value: Any,
        dtype: tf.DType | None,
        custom_key_value_fn: Callable[..., tuple[tf.Tensor, tf.Tensor]] | None,
        name: str,
    ) -> None:
        self._num_units, self._name, self.dtype = num_units, name, dtype or tf.float32
        self._probabilities = probability_fn or tf.nn.softmax
        layer = self._projection("memory_layer")
        options = True, score_mask_value, custom_key_value_fn, name
        super().__init__(None, memory, self._alignments, memory_sequence_length, layer, *options)

    def _projection(self, name: str) -> Any:
        return tf.layers.Dense(self._num_units, use_bias=False, dtype=self.dtype, name=name)

    def __call__(self, query: tf.Tensor, state: Any) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.variable_scope(None, self._variable_scope):
            scores = self._scores(query)
        alignments = self._probability_fn(scores, state)
        return alignments, alignments

    def _scores(self, query: tf.Tensor) -> tf.Tensor:
        raise NotImplementedError

    def _alignments(self, scores: tf.Tensor, previous: tf.Tensor) -> tf.Tensor:
        return self._probabilities(scores)


class LuongAttention(_MemoryAttention):
    """Multiplicative attention (Luong et al. 2015), with a learned scale on request."""

    _variable_scope = "luong_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Callable[[tf.Tensor], tf.Tensor] | None = None,
        score_mask_value: Any = None,
        dtype: tf.DType | None = None,
        custom_key_value_fn: Callable[..., tuple[tf.Tensor, tf.Tensor]] | None = None,
        name: str = "LuongAttention",
    ) -> None:
        super().__init__(
            num_units,
            memory,
            memory_sequence_length,
            probability_fn,
            score_mask_value,
            dtype,
            custom_key_value_fn,
            name,
        )
        self._scale = scale

    def _scores(self, query: tf.Tensor) -> tf.Tensor:
        scores = tf.linalg.matvec(self.keys, query)
        if self._scale:
            scores *= tf.get_variable("attention_g", [], query.dtype, tf.ones_initializer())
        return scores


class BahdanauAttention(_MemoryAttention):
    """Additive attention (Bahdanau et al. 2015), with weight normalization on request."""

    _variable_scope = "bahdanau_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Callable[[tf.Tensor], tf.Tensor] | None = None,
        score_mask_value: Any = None,
        dtype: tf.DType | None = None,
        custom_key_value_fn: Callable[..., tuple[tf.Tensor, tf.Tensor]] | None = None,
        name: str = "BahdanauAttention",
    ) -> None:
        super().__init__(
            num_units,
            memory,
            memory_sequence_length,
            probability_fn,
            score_mask_value,
            dtype,
            custom_key_value_fn,
            name,
        )
        self._normalize = normalize
        self._query_layer = self._projection("query_layer")

    def _scores(self, query: tf.Tensor) -> tf.Tensor:
        units, dtype = self._num_units, query.dtype
        hidden = self.keys + self.query_layer(query)[:, None]
        direction = tf.get_variable("attention_v", [units], dtype)
        if self._normalize:
            length = tf.get_variable("attention_g", [], dtype, tf.constant_initializer(units**-0.5))
            direction = direction * (length / tf.norm(direction))
            hidden += tf.get_variable("attention_b", [units], dtype, tf.zeros_initializer())
        return tf.reduce_sum(tf.tanh(hidden) * direction, -1)


class AttentionWrapperState(NamedTuple):
    cell_state: Any
    attention: Any
    time: Any
    alignments: Any
    alignment_history: Any
    attention_state: Any

    def clone(self, **kwargs: Any) -> AttentionWrapperState:
        """Replace some fields. The new tensors take on what is known of the old ones' shapes."""

        def shaped_like(old: Any, new: Any) -> Any:
            return tf.ensure_shape(new, old.shape) if isinstance(old, tf.Tensor) and tf.is_tensor(new) else new

        return tf.nest.map_structure(shaped_like, self, self._replace(**kwargs))


def _compute_attention(
    attention_mechanism: Any, cell_output: tf.Tensor, attention_state: Any, attention_layer: Any
) -> tuple[tf.Tensor, tf.Tensor, Any]:
    alignments, state = attention_mechanism(cell_output, state=attention_state)
    context = tf.linalg.matvec(attention_mechanism.values, alignments, transpose_a=True)
    attention = context if attention_layer is None else attention_layer(tf.concat([cell_output, context], 1))
    return attention, alignments, state


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


class AttentionWrapper(tf.nn.rnn_cell.RNNCell):
    """Gives a cell the last step's attention as extra input, and attends with the cell's output."""

    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Callable[[tf.Tensor, tf.Tensor], tf.Tensor] | None = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: str | None = None,
        attention_layer: Any = None,
        attention_fn: Callable[..., tuple[tf.Tensor, tf.Tensor, Any]] | None = None,
        dtype: tf.DType | None = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        if attention_layer_size is not None and attention_layer is not None:
            raise ValueError("pass attention_layer_size or attention_layer, not both")
        mechanisms = _as_list(attention_mechanism)
        if attention_layer_size is not None:
            layers = [
                tf.layers.Dense(size, use_bias=False, dtype=mechanisms[0].dtype, name="attention_layer")
                for size in _as_list(attention_layer_size)
            ]
        else:
            layers = [None] * len(mechanisms) if attention_layer is None else _as_list(attention_layer)
        if len(layers) != len(mechanisms):
            raise ValueError(f"{len(mechanisms)} attention mechanisms need as many layers, not {len(layers)}")

        def size(mechanism: Any, layer: Any) -> int:
            depth = int(mechanism.values.shape[-1])
            return depth if layer is None else int(layer.compute_output_shape([None, cell.output_size + depth])[-1])

        self._attention_layer_size = sum(map(size, mechanisms, layers))
        self._cell, self._attention_mechanisms, self._attention_layers = cell, mechanisms, layers
        self._is_multi = isinstance(attention_mechanism, (list, tuple))
        self._alignment_history, self._output_attention = alignment_history, output_attention
        self._cell_input_fn = cell_input_fn or (lambda inputs, attention: tf.concat([inputs, attention], -1))
        self._attention_fn = attention_fn or _compute_attention
        # In a closure, because a layer would wrap the state's tuples in its own tracking types.
        self._given_cell_state = lambda: initial_cell_state

    def _item_or_tuple(self, values: Any) -> Any:
        """One value for each mechanism: a tuple, if the mechanisms were given as a list."""
        return tuple(values) if self._is_multi else next(iter(values))

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        mechanisms = self._attention_mechanisms
        return AttentionWrapperState(
            cell_state=self._cell.state_size,
            attention=self._attention_layer_size,
            time=tf.TensorShape([]),
            alignments=self._item_or_tuple(each.alignments_size for each in mechanisms),
            alignment_history=self._item_or_tuple(
                each.alignments_size if self._alignment_history else () for each in mechanisms
            ),
            attention_state=self._item_or_tuple(each.state_size for each in mechanisms),
        )

    def zero_state(self, batch_size: Any, dtype: tf.DType) -> AttentionWrapperState:
        mechanisms, cell_state = self._attention_mechanisms, self._given_cell_state()
        if cell_state is None:
            cell_state = self._cell.zero_state(batch_size, dtype)
        message = "The batch size differs from the memory's. For beam search, repeat the memory with tile_batch."
        checks = [tf.assert_equal(batch_size, each.batch_size, message=message) for each in mechanisms]
        with tf.control_dependencies(checks):
            attention = tf.identity(tf.zeros([batch_size, self._attention_layer_size], dtype))
        alignments = [each.initial_alignments(batch_size, dtype) for each in mechanisms]
        histories = [
            tf.TensorArray(dtype, size=0, dynamic_size=True, element_shape=each.shape)
            if self._alignment_history
            else ()
            for each in alignments
        ]
        return AttentionWrapperState(
            cell_state=cell_state,
            attention=attention,
            time=tf.constant(0),
            alignments=self._item_or_tuple(alignments),
            alignment_history=self._item_or_tuple(histories),
            attention_state=self._item_or_tuple(each.initial_state(batch_size, dtype) for each in mechanisms),
        )

    def call(self, inputs: Any, state: AttentionWrapperState) -> tuple[tf.Tensor, AttentionWrapperState]:
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(f"expected an AttentionWrapperState, such as zero_state(...).clone(...), not {type(state)}")
        output, cell_state = self._cell(self._cell_input_fn(inputs, state.attention), state.cell_state)
        previous, histories = (
            field if self._is_multi else [field] for field in (state.attention_state, state.alignment_history)
        )
        attentions, alignments, attention_states = zip(
            *[
                self._attention_fn(mechanism, output, attention_state, layer)
                for mechanism, attention_state, layer in zip(
                    self._attention_mechanisms, previous, self._attention_layers, strict=True
                )
            ],
            strict=True,
        )
        if self._alignment_history:
            histories = [steps.write(state.time, each) for steps, each in zip(histories, alignments, strict=True)]
        attention = tf.concat(attentions, 1)
        return attention if self._output_attention else output, AttentionWrapperState(
            cell_state=cell_state,
            attention=attention,
            time=state.time + 1,
            alignments=self._item_or_tuple(alignments),
            alignment_history=self._item_or_tuple(histories),
            attention_state=self._item_or_tuple(attention_states),
        )
