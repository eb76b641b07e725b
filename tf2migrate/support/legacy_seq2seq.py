"""`tf.contrib.legacy_seq2seq`: models unrolled over lists of tensors, with TF1's variable names."""

from __future__ import annotations

import copy
import math
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow.compat.v1 as tf

from .legacy_seq2seq_loss import Decoded, Steps, model_with_buckets, sequence_loss, sequence_loss_by_example

__all__ = [
    "attention_decoder",
    "basic_rnn_seq2seq",
    "embedding_attention_decoder",
    "embedding_attention_seq2seq",
    "embedding_rnn_decoder",
    "embedding_rnn_seq2seq",
    "embedding_tied_rnn_seq2seq",
    "model_with_buckets",
    "one2many_rnn_seq2seq",
    "rnn_decoder",
    "sequence_loss",
    "sequence_loss_by_example",
    "tied_rnn_seq2seq",
]

Feedback = Callable[[tf.Tensor, int], tf.Tensor] | None  # the previous output and the step, to the next input
Projection = tuple[tf.Tensor, tf.Tensor] | None

_unbuilt_copies: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def _twin(cell: Any) -> Any:
    """A cell of the same design with weights of its own, even when an earlier bucket has built the original."""
    if cell not in _unbuilt_copies:
        _unbuilt_copies[cell] = copy.deepcopy(cell)
    return copy.deepcopy(_unbuilt_copies[cell])


@contextmanager
def _scope(scope: Any, default: str, dtype: tf.DType | None = None) -> Iterator[tf.DType]:
    with tf.variable_scope(scope or default, dtype=dtype) as entered:
        yield entered.dtype


def _linear(parts: list[tf.Tensor], size: int) -> tf.Tensor:
    joined = tf.concat(parts, 1)
    kernel = tf.get_variable("kernel", [joined.shape[1], size], joined.dtype)
    return tf.matmul(joined, kernel) + tf.get_variable("bias", [size], joined.dtype, tf.zeros_initializer())


class _Projected:
    """A cell whose outputs pass through a linear layer."""

    def __init__(self, cell: Any, output_size: int) -> None:
        self._cell, self.output_size, self.zero_state = cell, output_size, cell.zero_state

    def __call__(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        with tf.variable_scope("output_projection_wrapper"):
            output, state = self._cell(inputs, state)
            return _linear([output], self.output_size), state


def _unroll(step: Callable[..., Any], inputs: Steps, state: Any, loop_function: Feedback = None) -> Decoded:
    """The first step makes the variables, and the others share them."""
    outputs: list[tf.Tensor] = []
    for time, given in enumerate(inputs):
        with tf.variable_scope(tf.get_variable_scope(), reuse=time > 0 or None, auxiliary_name_scope=False):
            if loop_function is not None and outputs:
                with tf.variable_scope("loop_function"):
                    given = loop_function(outputs[-1], time)
            output, state = step(given, state)
        outputs.append(output)
    return outputs, state


def _encode(cell: Any, inputs: Steps, dtype: tf.DType) -> Decoded:
    return _unroll(cell, inputs, cell.zero_state(tf.shape(inputs[0])[0], dtype))


def _embed_and_encode(cell: Any, ids: Steps, num_symbols: int, embedding_size: int, dtype: tf.DType) -> Decoded:
    with tf.variable_scope("rnn/embedding_wrapper") as scope:
        unit_variance = tf.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        with tf.device("/cpu:0"):
            table = tf.get_variable(
                "embedding", [num_symbols, embedding_size], dtype, scope.initializer or unit_variance
            )
        return _encode(cell, [tf.nn.embedding_lookup(table, tf.reshape(step, [-1])) for step in ids], dtype)


def _embed(table: tf.Tensor, ids: Steps) -> list[tf.Tensor]:
    return [tf.nn.embedding_lookup(table, step) for step in ids]


def _extract_argmax_and_embed(
    embedding: tf.Tensor, output_projection: Projection = None, update_embedding: bool = True
) -> Feedback:
    """A loop function that feeds back the most likely symbol. Programs call it by this name."""

    def feed_back(output: tf.Tensor, _: int) -> tf.Tensor:
        logits = output if output_projection is None else tf.nn.xw_plus_b(output, *output_projection)
        embedded = tf.nn.embedding_lookup(embedding, tf.argmax(logits, 1))
        return embedded if update_embedding else tf.stop_gradient(embedded)

    return feed_back


def _either_way(feed_previous: Any, decode: Callable[[bool], Decoded]) -> Decoded:
    """Decode with or without feedback. When a tensor decides, both branches share their variables."""
    if isinstance(feed_previous, bool):
        return decode(feed_previous)

    def branch(feed: bool) -> Decoded:
        with tf.variable_scope(tf.get_variable_scope(), reuse=None if feed else True):
            outputs, state = decode(feed)
        return [tf.convert_to_tensor(output) for output in outputs], state

    return tuple(tf.cond(feed_previous, lambda: branch(True), lambda: branch(False), strict=True))


def rnn_decoder(
    decoder_inputs: Steps, initial_state: Any, cell: Any, loop_function: Feedback = None, scope: Any = None
) -> Decoded:
    """Run a cell over the inputs. With `loop_function`, only the first input is used."""
    with _scope(scope, "rnn_decoder"):
        return _unroll(cell, decoder_inputs, initial_state, loop_function)


def basic_rnn_seq2seq(
    encoder_inputs: Steps, decoder_inputs: Steps, cell: Any, dtype: tf.DType = tf.float32, scope: Any = None
) -> Decoded:
    """Encode with a copy of the cell, then decode from its last state."""
    with _scope(scope, "basic_rnn_seq2seq"):
        with tf.variable_scope("rnn"):
            _, state = _encode(_twin(cell), encoder_inputs, dtype)
        return rnn_decoder(decoder_inputs, state, cell)


def tied_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    loop_function: Feedback = None,
    dtype: tf.DType = tf.float32,
    scope: Any = None,
) -> Decoded:
    """Encode and decode with the same weights."""
    with tf.variable_scope("combined_tied_rnn_seq2seq"), tf.variable_scope(scope or "tied_rnn_seq2seq") as shared:
        _, state = _encode(cell, encoder_inputs, dtype)
        with tf.variable_scope(shared, reuse=True):
            return _unroll(cell, decoder_inputs, state, loop_function)


def embedding_rnn_decoder(
    decoder_inputs: Steps,
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Projection = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Decoded:
    """`rnn_decoder` over symbol ids. `feed_previous` makes it a greedy decoder."""
    with _scope(scope, "embedding_rnn_decoder"):
        table = tf.get_variable("embedding", [num_symbols, embedding_size])
        greedy = _extract_argmax_and_embed(table, output_projection, update_embedding_for_previous)
        return rnn_decoder(_embed(table, decoder_inputs), initial_state, cell, greedy if feed_previous else None)


def _decode_symbols(
    ids: Steps, state: Any, cell: Any, num_symbols: int, embedding_size: int, projection: Projection, feed_previous: Any
) -> Decoded:
    cell = _Projected(cell, num_symbols) if projection is None else cell
    return _either_way(
        feed_previous,
        lambda feed: embedding_rnn_decoder(
            ids, state, cell, num_symbols, embedding_size, projection, feed, isinstance(feed_previous, bool)
        ),
    )


def embedding_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Projection = None,
    feed_previous: Any = False,
    dtype: tf.DType | None = None,
    scope: Any = None,
) -> Decoded:
    """`basic_rnn_seq2seq` over symbol ids. Without `output_projection`, the outputs are logits."""
    with _scope(scope, "embedding_rnn_seq2seq", dtype) as dtype:
        _, state = _embed_and_encode(_twin(cell), encoder_inputs, num_encoder_symbols, embedding_size, dtype)
        return _decode_symbols(
            decoder_inputs, state, cell, num_decoder_symbols, embedding_size, output_projection, feed_previous
        )


def one2many_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs_dict: dict[str, Steps],
    enc_cell: Any,
    dec_cells_dict: dict[str, Any],
    num_encoder_symbols: int,
    num_decoder_symbols_dict: dict[str, int],
    embedding_size: int,
    feed_previous: Any = False,
    dtype: tf.DType | None = None,
    scope: Any = None,
) -> tuple[dict[str, Steps], dict[str, Any]]:
    """One encoder and several named decoders."""
    outputs: dict[str, Steps] = {}
    states = {}
    with _scope(scope, "one2many_rnn_seq2seq", dtype) as dtype:
        _, state = _embed_and_encode(enc_cell, encoder_inputs, num_encoder_symbols, embedding_size, dtype)
        for name, ids in decoder_inputs_dict.items():
            with tf.variable_scope(f"one2many_decoder_{name}"):
                outputs[name], states[name] = _decode_symbols(
                    ids,
                    state,
                    dec_cells_dict[name],
                    num_decoder_symbols_dict[name],
                    embedding_size,
                    None,
                    feed_previous,
                )
    return outputs, states


def embedding_tied_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_decoder_symbols: int | None = None,
    output_projection: Projection = None,
    feed_previous: Any = False,
    dtype: tf.DType | None = None,
    scope: Any = None,
) -> Decoded:
    """`tied_rnn_seq2seq` over symbol ids, with one embedding for both sides."""
    with _scope(scope, "embedding_tied_rnn_seq2seq", dtype) as dtype:
        table = tf.get_variable("embedding", [num_symbols, embedding_size])
        sources, targets = _embed(table, encoder_inputs), _embed(table, decoder_inputs)
        if output_projection is None:
            cell = _Projected(cell, num_decoder_symbols or num_symbols)
        greedy = _extract_argmax_and_embed(table, output_projection, isinstance(feed_previous, bool))
        return _either_way(
            feed_previous, lambda feed: tied_rnn_seq2seq(sources, targets, cell, greedy if feed else None, dtype)
        )


def attention_decoder(
    decoder_inputs: Steps,
    initial_state: Any,
    attention_states: tf.Tensor,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: Feedback = None,
    dtype: tf.DType | None = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """A decoder that reads [batch, time, depth] `attention_states` (Vinyals et al. 2014, arXiv:1412.7449)."""
    depth = attention_states.shape.as_list()[2]
    if not decoder_inputs or num_heads < 1 or depth is None:
        raise ValueError("attention_decoder needs an input, a head, and attention_states of known depth")

    with _scope(scope, "attention_decoder", dtype):
        heads = []
        for head in range(num_heads):
            kernel = tf.get_variable(f"AttnW_{head}", [1, 1, depth, depth])
            heads.append((tf.tensordot(attention_states, kernel[0, 0], 1), tf.get_variable(f"AttnV_{head}", [depth])))

        def read(state: Any, reuse: bool | None) -> list[tf.Tensor]:
            contexts = []
            for head, (keys, direction) in enumerate(heads):
                with tf.variable_scope(f"Attention_{head}", reuse=reuse):
                    query = _linear(tf.nest.flatten(state), depth)
                alignments = tf.nn.softmax(tf.reduce_sum(direction * tf.tanh(keys + query[:, None]), 2))
                contexts.append(tf.reduce_sum(alignments[..., None] * attention_states, 1))
            return contexts

        def step(given: tf.Tensor, carried: tuple[Any, list[tf.Tensor]]) -> tuple[tf.Tensor, Any]:
            state, contexts = carried
            output, state = cell(_linear([given, *contexts], given.shape[1]), state)
            contexts = read(state, reuse=initial_state_attention or None)
            with tf.variable_scope("AttnOutputProjection"):
                return _linear([output, *contexts], output_size or cell.output_size), (state, contexts)

        if initial_state_attention:
            contexts = read(initial_state, reuse=None)
        else:
            contexts = [tf.zeros([tf.shape(decoder_inputs[0])[0], depth], attention_states.dtype)] * num_heads
        outputs, (state, _) = _unroll(step, decoder_inputs, (initial_state, contexts), loop_function)
    return outputs, state


def embedding_attention_decoder(
    decoder_inputs: Steps,
    initial_state: Any,
    attention_states: tf.Tensor,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Projection = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: tf.DType | None = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`attention_decoder` over symbol ids."""
    with _scope(scope, "embedding_attention_decoder", dtype):
        table = tf.get_variable("embedding", [num_symbols, embedding_size])
        greedy = _extract_argmax_and_embed(table, output_projection, update_embedding_for_previous)
        return attention_decoder(
            _embed(table, decoder_inputs),
            initial_state,
            attention_states,
            cell,
            output_size,
            num_heads,
            greedy if feed_previous else None,
            initial_state_attention=initial_state_attention,
        )


def embedding_attention_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Projection = None,
    feed_previous: Any = False,
    dtype: tf.DType | None = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`embedding_rnn_seq2seq` whose decoder attends to the encoder's outputs."""
    with _scope(scope, "embedding_attention_seq2seq", dtype) as dtype:
        encoded, state = _embed_and_encode(_twin(cell), encoder_inputs, num_encoder_symbols, embedding_size, dtype)
        memory = tf.stack(encoded, 1)
        if output_projection is None:
            cell = _Projected(cell, num_decoder_symbols)
        return _either_way(
            feed_previous,
            lambda feed: embedding_attention_decoder(
                decoder_inputs,
                state,
                memory,
                cell,
                num_decoder_symbols,
                embedding_size,
                num_heads,
                output_projection=output_projection,
                feed_previous=feed,
                update_embedding_for_previous=isinstance(feed_previous, bool),
                initial_state_attention=initial_state_attention,
            ),
        )
