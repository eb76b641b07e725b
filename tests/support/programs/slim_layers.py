"""Every layer, regularizer and initializer of contrib.layers: outputs, gradients, variables and collections."""

import numpy as np
from recording import describe_variables, digest, fill_variables, graph_mode, numbers, old, record, tf

graph_mode()
slim = old("tensorflow.contrib.slim", "slim")
layers = old("tensorflow.contrib.layers", "layers")
ROWS, SEQUENCES, IMAGES, VOLUMES = (3, 4), (2, 5, 4), (2, 6, 6, 4), (2, 4, 4, 4, 2)
IDS = [[1, 3, 1], [0, 2, 3]]


def sparse_lookup(x):
    return layers.safe_embedding_lookup_sparse(
        [x], tf.SparseTensor([[0, 0], [0, 1], [2, 0]], np.int64([1, 2, -1]), [3, 2])
    )


def embed_twice(x):
    first = layers.embed_sequence(IDS, 4, 2, regularizer=layers.l2_regularizer(0.1), scope="words")
    return first + layers.embed_sequence(IDS[::-1], unique=True, scope="words", reuse=True)


def scoped(x):
    penalty = slim.l2_regularizer(0.01)
    with slim.arg_scope([slim.conv2d], normalizer_fn=slim.batch_norm, weights_regularizer=penalty):  # noqa: SIM117
        with slim.arg_scope([layers.batch_norm], scale=True, epsilon=0.1):
            return slim.stack(slim.repeat(x, 2, slim.conv2d, 2, 3), slim.conv2d, [(3, 1), (2, 3)], scope="top")


def halves(x):
    def branch(half):
        return layers.fully_connected(half, 2, activation_fn=tf.tanh)

    with tf.variable_scope("reversible", use_resource=True):
        return tf.concat(layers.rev_block(x[:, :2], x[:, 2:], branch, branch, num_layers=2), 1)


def recomputed(x):
    with tf.variable_scope("again", use_resource=True):
        return layers.recompute_grad(lambda y: layers.fully_connected(y, 2))(x)


CASES = {
    "fully_connected": (ROWS, lambda x: layers.fully_connected(x, 2, biases_regularizer=layers.l1_regularizer(0.5))),
    "fully_connected on sequences": (SEQUENCES, lambda x: layers.fully_connected(x, 2, None, biases_initializer=None)),
    "linear": (ROWS, lambda x: layers.linear(x, 2) + layers.relu(x, 2) + layers.relu6(x, 2) + layers.elu(x, 2)),
    "legacy": (
        ROWS,
        lambda x: layers.legacy_linear(x, 2) + layers.legacy_relu(x, 2) + layers.legacy_fully_connected(x, 2),
    ),
    "conv1d": (SEQUENCES, lambda x: layers.conv1d(x, 2, 3)),
    "conv2d": (IMAGES, lambda x: layers.conv2d(x, 2, 3, stride=2, padding="VALID")),
    "dilated conv2d": (IMAGES, lambda x: layers.convolution(x, 2, 3, rate=2)),
    "conv3d": (VOLUMES, lambda x: layers.conv3d(x, 2, 2)),
    "conv2d_transpose": (IMAGES, lambda x: layers.conv2d_transpose(x, 2, 3, 2)),
    "conv3d_transpose": (VOLUMES, lambda x: layers.conv3d_transpose(x, 2, 2, 2)),
    "conv2d_in_plane": (IMAGES, lambda x: layers.conv2d_in_plane(x, 3)),
    "separable_conv2d": (IMAGES, lambda x: layers.separable_conv2d(x, 2, 3, 2)),
    "depthwise": (IMAGES, lambda x: layers.separable_conv2d(x, None, 3, 1, normalizer_fn=layers.batch_norm)),
    "pool2d": (IMAGES, lambda x: layers.max_pool2d(x, 2) + layers.avg_pool2d(x, 2) + slim.pool(x, 2, "MAX", stride=2)),
    "pool3d": (VOLUMES, lambda x: layers.max_pool3d(x, 2) + layers.avg_pool3d(x, 2)),
    "bias_add": (ROWS, layers.bias_add),
    "flatten": (IMAGES, layers.flatten),
    "dropout": (ROWS, lambda x: layers.dropout(x, 0.7, seed=3)),
    "dropout off": (ROWS, lambda x: layers.dropout(x, 0.7, is_training=tf.placeholder_with_default(False, []))),
    "layer_norm": (SEQUENCES, layers.layer_norm),
    "layer_norm on the last axis": (SEQUENCES, lambda x: layers.layer_norm(x, begin_norm_axis=-1)),
    "instance_norm": (IMAGES, layers.instance_norm),
    "group_norm": (IMAGES, lambda x: layers.group_norm(x, groups=2)),
    "unit_norm": (ROWS, lambda x: layers.unit_norm(x, 1)),
    "softmax": (SEQUENCES, layers.softmax),
    "spatial_softmax": (IMAGES, layers.spatial_softmax),
    "maxout": (ROWS, lambda x: layers.maxout(x, 2)),
    "scale_gradient": (ROWS, lambda x: layers.scale_gradient(x, 3.0)),
    "sequences": (IMAGES, lambda x: layers.sequence_to_images(layers.images_to_sequence(x), 6)),
    "one_hot_encoding": (ROWS, lambda x: x * layers.one_hot_encoding([0, 3, 1], 4)),
    "dense_to_sparse": (ROWS, lambda x: tf.cast(layers.dense_to_sparse(IDS).indices, tf.float32)),
    "bucketize": (ROWS, lambda x: tf.cast(slim.bucketize(x, [0.0, 0.5]), tf.float32)),
    "embed_sequence": (ROWS, embed_twice),
    "embedding_lookup_unique": (ROWS, lambda x: layers.embedding_lookup_unique(x, [[2, 0], [2, 2]])),
    "safe_embedding_lookup_sparse": (ROWS, sparse_lookup),
    "l1_l2_regularizer": (ROWS, lambda x: layers.apply_regularization(layers.l1_l2_regularizer(0.1, 0.2), [x])),
    "sum_regularizer": (ROWS, layers.sum_regularizer([layers.l1_regularizer(0.1), layers.l2_regularizer(0.3)])),
    "xavier": (ROWS, lambda x: x * layers.xavier_initializer(seed=1)(ROWS)),
    "normal xavier": (IMAGES, lambda x: x * layers.xavier_initializer_conv2d(uniform=False, seed=1)(IMAGES)),
    "variance_scaling": (ROWS, lambda x: x * layers.variance_scaling_initializer(seed=1)(ROWS)),
    "arg_scope, repeat and stack": (IMAGES, scoped),
    "rev_block": (ROWS, halves),
    "recompute_grad": (ROWS, recomputed),
}

for label, (shape, build) in CASES.items():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder_with_default(numbers(*shape), shape)
        y = build(x)
        gradients = [g for g in tf.gradients(tf.reduce_sum(tf.sin(y)), [x, *tf.trainable_variables()]) if g is not None]
        fill_variables(session)
        values = session.run([y, tf.losses.get_regularization_loss(), *map(tf.convert_to_tensor, gradients)])
        record(label, [y.shape.as_list(), *map(digest, values)])
        record(label + ": variables", [describe_variables(), [v.op.name for v in slim.get_model_variables()]])

with tf.Graph().as_default():
    with slim.arg_scope([slim.conv2d, slim.fully_connected, slim.max_pool2d], outputs_collections="ends"):
        net = slim.max_pool2d(slim.conv2d(tf.zeros(IMAGES), 2, 3, normalizer_fn=slim.batch_norm, scope="a"), 2)
        slim.fully_connected(slim.flatten(net), 2, activation_fn=None, scope="b")
    record("end points", {key: end.name for key, end in slim.utils.convert_collection_to_dict("ends").items()})
    layers.summarize_activations()
    layers.summarize_activation(net)
    layers.summarize_tensors(
        [net],
    )
    layers.summarize_collection(tf.GraphKeys.TRAINABLE_VARIABLES)
    record("summaries", [op.name for op in tf.get_collection(tf.GraphKeys.SUMMARIES)])
