"""`tf.contrib.layers`: tf_slim's layers, repaired, and the embedding helpers that tf_slim left out."""

# ruff: noqa: F403, F405
from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf_slim import model_variable
from tf_slim.layers import *

from . import slim_repairs  # noqa: F401

# fmt: off
__all__ = [
    "OPTIMIZER_CLS_NAMES", "OPTIMIZER_SUMMARIES", "RevBlock", "apply_regularization", "avg_pool2d",
    "avg_pool3d", "batch_norm", "bias_add", "conv1d", "conv2d", "conv2d_in_plane", "conv2d_transpose", "conv3d",
    "conv3d_transpose", "convolution", "convolution1d", "convolution2d", "convolution2d_in_plane",
    "convolution2d_transpose", "convolution3d", "convolution3d_transpose", "dense_to_sparse", "dropout", "elu",
    "embed_sequence", "embedding_lookup_unique", "flatten", "fully_connected", "group_norm",
    "images_to_sequence", "initializers", "instance_norm", "l1_l2_regularizer", "l1_regularizer", "l2_regularizer",
    "layer_norm", "legacy_fully_connected", "legacy_linear", "legacy_relu", "linear", "max_pool2d", "max_pool3d",
    "maxout", "one_hot_encoding", "optimize_loss", "recompute_grad", "regularizers", "relu", "relu6", "repeat",
    "rev_block", "safe_embedding_lookup_sparse", "scale_gradient", "separable_conv2d", "separable_convolution2d",
    "sequence_to_images", "softmax", "spatial_softmax", "stack", "sum_regularizer", "summaries",
    "summarize_activation", "summarize_activations", "summarize_collection", "summarize_tensor", "summarize_tensors",
    "unit_norm", "utils", "variance_scaling_initializer", "xavier_initializer", "xavier_initializer_conv2d",
]
# fmt: on


def embed_sequence(
    ids: tf.Tensor,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> tf.Tensor:
    """Look ids up in a variable named `embeddings`. The sizes may be left out when it is reused."""
    has_size = bool(vocab_size and embed_dim)
    if not (has_size or reuse):
        raise ValueError(f"embed_sequence needs vocab_size and embed_dim, got {vocab_size} and {embed_dim}")
    with tf.variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        shape = [vocab_size, embed_dim] if has_size else None
        table = model_variable(
            "embeddings", shape, initializer=initializer, regularizer=regularizer, trainable=trainable
        )
        return embedding_lookup_unique(table, ids) if unique else tf.nn.embedding_lookup(table, ids)


def embedding_lookup_unique(
    params: Any, ids: tf.Tensor, partition_strategy: str = "mod", name: str | None = None
) -> tf.Tensor:
    """`tf.nn.embedding_lookup` that fetches each distinct id once."""
    with tf.name_scope(name, "EmbeddingLookupUnique"):
        ids = tf.convert_to_tensor(ids)
        distinct, positions = tf.unique(tf.reshape(ids, [-1]))
        rows = tf.nn.embedding_lookup(params, distinct, partition_strategy)
        return tf.gather(rows, tf.reshape(positions, tf.shape(ids)))


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: tf.SparseTensor,
    sparse_weights: tf.SparseTensor | None = None,
    combiner: str | None = None,
    default_id: int | None = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: float | None = None,
) -> tf.Tensor:
    return tf.nn.safe_embedding_lookup_sparse(
        embedding_weights,
        sparse_ids,
        sparse_weights,
        combiner or "mean",
        default_id,
        name,
        partition_strategy,
        max_norm,
    )
