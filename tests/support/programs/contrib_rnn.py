"""The cells that only contrib.rnn had: outputs, states, gradients and variables. Needs Keras 2."""

import numpy as np
from recording import describe_variables, digest, fill_variables, graph_mode, numbers, old, record, tf

graph_mode()
rnn = old("tensorflow.contrib.rnn", "rnn")
core = old("tensorflow.contrib.rnn.python.ops.core_rnn_cell", "core_rnn_cell")
LENGTHS = [3, 2]


def unrolled(cell, x):
    return rnn.static_rnn(cell, tf.unstack(x, axis=1), dtype=tf.float32)


def looped(cell, x):
    return tf.nn.dynamic_rnn(cell, x, LENGTHS, dtype=tf.float32)


def on_images(cell, x):
    return unrolled(cell, tf.reshape(tf.tile(x, [1, 1, 2]), [2, 3, 2, 2, 2]))


def fused(cell, x, **options):
    return cell(tf.transpose(x, [1, 0, 2]), dtype=tf.float32, **options)


def twice(make_cell, x):
    with tf.variable_scope("shared"):
        first = unrolled(make_cell(), x)
    with tf.variable_scope("shared", reuse=True):
        return first, unrolled(make_cell(), -x)


def called_twice(cell, x):
    with tf.variable_scope("first"):
        first = unrolled(cell, x)
    with tf.variable_scope("second"):
        return first, unrolled(cell, -x)


def pair():
    return [rnn.GRUCell(2), rnn.GRUCell(3)]


CASES = {
    "layer norm": lambda x: looped(rnn.LayerNormBasicLSTMCell(3, norm_gain=0.5, norm_shift=0.1), x),
    "layer norm off": lambda x: unrolled(
        rnn.LayerNormBasicLSTMCell(3, 0.5, activation=tf.nn.relu, layer_norm=False), x
    ),
    "layer norm, dropout": lambda x: unrolled(
        rnn.LayerNormBasicLSTMCell(3, dropout_keep_prob=0.6, dropout_prob_seed=1), x
    ),
    "layer norm, stacked": lambda x: unrolled(rnn.MultiRNNCell([rnn.LayerNormBasicLSTMCell(3) for _ in "ab"]), x),
    "layer norm, shared": lambda x: twice(lambda: rnn.LayerNormBasicLSTMCell(3), x),
    "layer norm, in two scopes": lambda x: called_twice(rnn.LayerNormBasicLSTMCell(3), x),
    "output projection, in two scopes": lambda x: called_twice(rnn.OutputProjectionWrapper(rnn.LSTMBlockCell(3), 2), x),
    "NAS": lambda x: looped(rnn.NASCell(3), x),
    "NAS, projected": lambda x: unrolled(rnn.NASCell(3, 2, use_bias=True), x),
    "LSTM block": lambda x: looped(rnn.LSTMBlockCell(3), x),
    "LSTM block, options": lambda x: unrolled(rnn.LSTMBlockCell(3, 0.5, 0.2, True, name="named"), x),
    "LSTM block, shared": lambda x: twice(lambda: rnn.LSTMBlockCell(3), x),
    "fused": lambda x: fused(rnn.LSTMBlockFusedCell(3), x),
    "fused, options": lambda x: fused(rnn.LSTMBlockFusedCell(3, 0.5, 0.2, True), x, sequence_length=[2, 0]),
    "fused, from a state": lambda x: fused(rnn.LSTMBlockFusedCell(4), x, initial_state=(x[:, 0], x[:, 1]), scope="own"),
    "fused, reversed": lambda x: fused(rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(3)), x, sequence_length=LENGTHS),
    "adapted": lambda x: fused(rnn.FusedRNNCellAdaptor(rnn.GRUCell(3)), x, sequence_length=LENGTHS),
    "adapted, reversed": lambda x: fused(rnn.TimeReversedFusedRNN(rnn.FusedRNNCellAdaptor(rnn.GRUCell(3), True)), x),
    "GRU block": lambda x: unrolled(rnn.GRUBlockCell(3), x),
    "GRU block V2": lambda x: unrolled(rnn.GRUBlockCellV2(3), x),
    "UGRNN": lambda x: unrolled(rnn.UGRNNCell(3), x),
    "IndRNN": lambda x: unrolled(rnn.IndRNNCell(3), x),
    "SRU": lambda x: unrolled(rnn.SRUCell(4), x),
    "convolutional": lambda x: on_images(rnn.ConvLSTMCell(2, [2, 2, 2], 3, [2, 2]), x),
    "convolutional 2D": lambda x: on_images(
        rnn.Conv2DLSTMCell(
            input_shape=[2, 2, 2], output_channels=3, kernel_shape=[1, 2], use_bias=False, forget_bias=0.5
        ),
        x,
    ),
    "convolutional 1D": lambda x: unrolled(
        rnn.Conv1DLSTMCell(input_shape=[4, 1], output_channels=2, kernel_shape=[3]), x[..., None]
    ),
    "convolutional 3D": lambda x: unrolled(
        rnn.Conv3DLSTMCell(input_shape=[4, 1, 1, 1], output_channels=2, kernel_shape=[3, 1, 1]),
        x[..., None, None, None],
    ),
    "linear": lambda x: core._linear([x[:, 0], x[:, 1]], 2, True, tf.ones_initializer()),
    "linear, as a class": lambda x: core._Linear(x[:, 0], 2, False)(x[:, 1]),
    "output projection": lambda x: looped(rnn.OutputProjectionWrapper(rnn.BasicLSTMCell(3), 2, tf.tanh), x),
    "input projection": lambda x: unrolled(rnn.InputProjectionWrapper(rnn.GRUCell(3), 2), x),
    "embedding": lambda x: unrolled(rnn.EmbeddingWrapper(rnn.GRUCell(3), 2, 5), tf.cast(x[..., :1] > 0, tf.int32)),
    "highway": lambda x: unrolled(rnn.HighwayWrapper(rnn.GRUCell(4)), x),
    "highway, two gates": lambda x: unrolled(rnn.HighwayWrapper(rnn.GRUCell(4), False, 2.0), x),
    "attention": lambda x: looped(rnn.AttentionCellWrapper(rnn.BasicLSTMCell(3), 2), x),
    "attention, sizes": lambda x: unrolled(rnn.AttentionCellWrapper(rnn.GRUCell(3), 3, 2, 5, 6), x),
    "stacked bidirectional": lambda x: rnn.stack_bidirectional_dynamic_rnn(
        pair(), pair(), x, dtype=tf.float32, sequence_length=LENGTHS
    ),
    "stacked bidirectional, unrolled": lambda x: rnn.stack_bidirectional_rnn(
        pair(), pair(), tf.unstack(x, axis=1), dtype=tf.float32
    ),
}

for label, build in CASES.items():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder_with_default(numbers(2, 3, 4), [None, 3, 4])
        results = tf.nest.flatten(build(x))
        gradient = tf.gradients(tf.sin(results[0]), tf.trainable_variables()[0])[0]
        session.run(tf.global_variables_initializer())
        starts = [float(v.flat[0]) if np.ptp(v) == 0 else "random" for v in session.run(tf.trainable_variables())]
        fill_variables(session, scale=1)
        record(label + ": variables", [describe_variables(), starts])
        record(label, [digest(value) for value in session.run([*results, tf.convert_to_tensor(gradient)])])
