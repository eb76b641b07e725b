"""More small models, in rarer styles."""

import numpy as np
import tensorflow as tf
from recording import MODELS, RANDOM, floats, given, ints, main, model, record, scramble, setting, train
from tensorflow.contrib import layers as contrib
from tensorflow.contrib import rnn, slim
from tensorflow.tools.graph_transforms import TransformGraph

L, nn, cells = tf.layers, tf.nn, tf.nn.rnn_cell


def weight(*shape, name=None):
    return tf.Variable(tf.truncated_normal(shape, stddev=0.1), name=name)


def channels_first(folder):
    """TF 1.15 can't run this on a CPU, so the outputs come from its twin with channels last."""
    x, outputs = floats(2, 3, 8, 8), []
    for order in ("channels_last", "channels_first"):
        with tf.Graph().as_default(), tf.Session() as sess:
            is_first = order == "channels_first"
            given_x = tf.placeholder(tf.float32, (None, 3, 8, 8), "input")
            h = L.conv2d(given_x if is_first else tf.transpose(given_x, [0, 2, 3, 1]), 4, 3, 1, "same", order)
            h = L.max_pooling2d(nn.relu(L.batch_normalization(h, 1 if is_first else 3)), 2, 2, data_format=order)
            h = L.conv2d_transpose(L.separable_conv2d(h, 5, 3, data_format=order), 3, 3, 2, "same", order)
            result = tf.identity(L.dense(tf.reduce_mean(h, [2, 3] if is_first else [1, 2]), 2), "output")
            RANDOM.seed(1)
            scramble(sess)
            if is_first:
                frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["output"])
                tf.train.write_graph(frozen, folder, "frozen.pb", as_text=False)
            else:
                outputs = [sess.run(result, {given_x: x})]
    record(folder, [x], outputs, "frozen.pb")


MODELS["channels_first"] = channels_first


@model("bare checkpoint")
def resource_variables():
    with tf.variable_scope("net", use_resource=True):
        training = setting(tf.bool, False, "training")
        h = L.conv1d(nn.embedding_lookup(tf.get_variable("table", [9, 4]), given(ints(9, 3, 6))), 4, 2)
        h = L.dropout(L.batch_normalization(h, training=training), 0.3, training=training)
        return train(L.dense(nn.dynamic_rnn(cells.GRUCell(3), h, dtype=tf.float32)[1], 2))


@model("checkpoint", "--outputs", "output")
def partitioned_embedding():
    table = tf.get_variable("table", [10, 4], partitioner=tf.fixed_size_partitioner(2))
    kernel = tf.get_variable("kernel", [4, 3], partitioner=tf.fixed_size_partitioner(2))
    return tf.matmul(tf.reduce_sum(nn.embedding_lookup(table, given(ints(10, 3, 5))), 1), kernel)


@model("frozen")
def pix2pix():
    x = given(floats(1, 8, 8, 2), shape=[1, 8, 8, 2])
    first = L.conv2d(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), 4, 4, 2)
    h = L.batch_normalization(L.conv2d(0.6 * first + 0.4 * tf.abs(first), 4, 4, 2, "same"), 3, 0.1, 1e-5, training=True)
    h = tf.concat([L.conv2d_transpose(nn.relu(h), 4, 4, 2, "same"), first], 3)
    return tf.tanh(L.conv2d_transpose(h, 2, 4, 2, "same"))


@model("frozen")
def fcn():
    x = given(floats(2, 9, 11, 3), shape=[None, None, None, 3])
    h = nn.avg_pool(
        nn.relu(nn.atrous_conv2d(x, weight(3, 3, 3, 4), 2, "SAME") + weight(4)), [1, 2, 2, 1], [1, 2, 2, 1], "SAME"
    )
    size = tf.shape(x)
    h = nn.conv2d_transpose(h, weight(4, 4, 2, 4), tf.stack([size[0], size[1], size[2], 2]), [1, 2, 2, 1]) + weight(2)
    return h, tf.argmax(h, 3)


@model("frozen")
def shufflenet():
    h = slim.conv2d(given(floats(2, 6, 6, 3)), 8, 3)
    h = tf.concat([slim.conv2d(part, 4, 1) for part in tf.split(h, 2, 3)], 3)
    h = tf.reshape(tf.transpose(tf.reshape(h, [-1, 6, 6, 2, 4]), [0, 1, 2, 4, 3]), [-1, 6, 6, 8])
    h = contrib.group_norm(nn.depthwise_conv2d(h, weight(3, 3, 8, 2), [1, 2, 2, 1], "SAME"), 4)
    h = h * nn.relu6(h + 3) / 6 + tf.pad(h[..., :8], [[0, 0], [0, 0], [0, 0], [4, 4]])
    return slim.softmax(tf.squeeze(slim.conv2d(h[:, 1:, 1:], 3, 2, padding="VALID"), [1, 2]))


@model("frozen")
def handwritten_lstm():
    x = given(floats(3, 4, 2))
    matrices = [(weight(2, 5), weight(5, 5), weight(5)) for _ in range(4)]

    def step(state, given_x):
        h, c = tf.unstack(state)
        i, f, o, g = (tf.matmul(given_x, w) + tf.matmul(h, u) + b for w, u, b in matrices)
        c = tf.sigmoid(f) * c + tf.sigmoid(i) * tf.tanh(g)
        return tf.stack([tf.sigmoid(o) * tf.tanh(c), c])

    states = tf.scan(step, tf.transpose(x, [1, 0, 2]), tf.zeros([2, tf.shape(x)[0], 5]))
    return L.dense(states[-1, 0], 2)


@model("frozen")
def time_major():
    x, sizes = given(floats(5, 3, 2), shape=[None, None, 2]), given(np.array([5, 2, 3], "int32"), "lengths")
    cell = cells.MultiRNNCell([cells.BasicRNNCell(2), cells.ResidualWrapper(cells.GRUCell(2))])
    return L.dense(nn.dynamic_rnn(cell, x, sizes, dtype=tf.float32, time_major=True)[0], 3)


@model("frozen")
def fused_lstm():
    outputs, _ = rnn.LSTMBlockFusedCell(4)(tf.transpose(given(floats(3, 5, 2)), [1, 0, 2]), dtype=tf.float32)
    return L.dense(outputs[-1], 2)


@model("frozen")
def static_with_lengths():
    steps, sizes = tf.unstack(given(floats(3, 3, 2)), axis=1), given(np.array([3, 1, 2], "int32"), "lengths")
    return L.dense(nn.static_rnn(cells.GRUCell(4), steps, dtype=tf.float32, sequence_length=sizes)[1], 2)


@model("frozen")
def last_relevant():
    x = given(floats(3, 5, 2) * (np.arange(5) < 4).astype("float32")[:, None])
    sizes = tf.cast(tf.reduce_sum(tf.sign(tf.reduce_max(tf.abs(x), 2)), 1), tf.int32)
    outputs, _ = nn.dynamic_rnn(cells.LSTMCell(4), x, sizes, dtype=tf.float32)
    return L.dense(tf.gather(tf.reshape(outputs, [-1, 4]), tf.range(tf.shape(x)[0]) * 5 + sizes - 1), 2)


@model("frozen")
def siamese_lstm():
    forward, backward = cells.LSTMCell(3), cells.LSTMCell(3)

    def encode(name):
        states = nn.bidirectional_dynamic_rnn(forward, backward, given(floats(2, 4, 2), name), dtype=tf.float32)[1]
        return tf.concat([states[0].h, states[1].h], 1)

    return tf.exp(-tf.reduce_sum(tf.abs(encode("left") - encode("right")), 1))


@model("frozen")
def greedy_decoder():
    h = L.dense(given(floats(3, 2)), 4)
    cell, project, state, outputs = cells.LSTMCell(4), L.Dense(4), cells.LSTMStateTuple(h, h), []
    for _ in range(3):
        h, state = cell(h, state)
        h = project(h)
        outputs.append(h)
    return tf.stack(outputs, 1)


@model("frozen")
def attention_decoder():
    seq2seq = tf.contrib.seq2seq
    source, target = given(floats(2, 4, 3), "source"), given(floats(2, 5, 3), "target")
    memory, _ = nn.dynamic_rnn(cells.GRUCell(4), source, dtype=tf.float32)
    cell = seq2seq.AttentionWrapper(cells.GRUCell(4), seq2seq.BahdanauAttention(4, memory), 4)
    batch = tf.shape(source)[0]
    decoder = seq2seq.BasicDecoder(
        cell, seq2seq.TrainingHelper(target, tf.fill([batch], 5)), cell.zero_state(batch, tf.float32)
    )
    return seq2seq.dynamic_decode(decoder)[0].rnn_output


@model("frozen")
def transformer():
    ids = given(ints(11, 2, 5) + 1, shape=[None, None])
    table = tf.concat([tf.zeros([1, 8]), tf.get_variable("table", [12, 8])[1:]], 0)
    positions = tf.tile(tf.range(tf.shape(ids)[1])[None], [tf.shape(ids)[0], 1])
    h = nn.embedding_lookup(table, ids) * 8**0.5 + nn.embedding_lookup(tf.constant(floats(70, 8)), positions)
    q, k, v = (tf.concat(tf.split(L.dense(h, 8), 2, 2), 0) for _ in range(3))
    scores = tf.matmul(q, tf.transpose(k, [0, 2, 1])) / 2
    allowed = tf.linalg.LinearOperatorLowerTriangular(tf.ones_like(scores[0])).to_dense()
    allowed = tf.tile(allowed[None], [tf.shape(scores)[0], 1, 1])
    scores = nn.softmax(tf.where(tf.equal(allowed, 0), tf.ones_like(scores) * -(2.0**32), scores))
    h += tf.concat(tf.split(tf.matmul(scores, v), 2, 0), 2)
    mean, variance = nn.moments(h, [-1], keep_dims=True)
    h = weight(8, name="gamma") * ((h - mean) / (variance + 1e-8) ** 0.5) + weight(8, name="beta")
    return tf.einsum("ntd,dk->ntk", h, tf.transpose(table))


@model("bare checkpoint")
def factorization():
    users, items = given(ints(7, 4), "users"), given(ints(9, 4), "items")
    score = tf.reduce_sum(nn.embedding_lookup(weight(7, 3), users) * nn.embedding_lookup(weight(9, 3), items), 1)
    score += nn.embedding_lookup(weight(7), users) + nn.embedding_lookup(weight(9), items) + tf.Variable(0.3)
    tf.train.AdagradOptimizer(0.1).minimize(nn.l2_loss(score - tf.placeholder(tf.float32, [None], "ratings")))
    return score


@model("bare checkpoint")
def autoencoder():
    x = given(floats(3, 6))
    result = tf.sigmoid(tf.matmul(tf.sigmoid(tf.matmul(x, weight(6, 3)) + weight(3)), weight(3, 6)) + weight(6))
    tf.train.RMSPropOptimizer(0.1).minimize(tf.reduce_mean(tf.pow(x - result, 2)))
    return result


@model("frozen")
def double_precision():
    h = L.dense(given(floats(3, 4).astype("float64")), 5, tf.tanh)
    return L.dense(tf.sin(h) * 2 + h, 2)


@model("frozen")
def detector():
    h = slim.conv2d(given(floats(1, 8, 8, 3), shape=[1, 8, 8, 3]), 4, 3, 2)
    boxes = tf.reshape(slim.conv2d(h, 4, 1, activation_fn=None), [-1, 4]) + tf.constant(np.sort(floats(16, 4)))
    scores = tf.reshape(slim.conv2d(h, 1, 1, activation_fn=tf.sigmoid), [-1])
    kept = tf.image.non_max_suppression(boxes, scores, 5)
    return tf.gather(boxes, kept)[None], tf.gather(scores, kept)[None]


@model("frozen")
def branching():
    h = L.dense(tf.reshape(given(floats(3, 4), shape="unknown") @ weight(4, 4), [-1, 4]), 4)
    return tf.cond(tf.reduce_mean(h) > -9, lambda: L.dense(h, 2, name="high"), lambda: nn.relu(h[:, :2]))


@model("bare checkpoint")
def variable_switch():
    """As tflearn has it: the switch is a variable."""
    training = tf.get_variable("is_training", [], tf.bool, tf.constant_initializer(False), trainable=False)
    h = nn.relu(
        tf.matmul(given(floats(3, 4)), weight(4, 5, name="FullyConnected/W")) + weight(5, name="FullyConnected/b")
    )
    h = tf.cond(training, lambda: nn.dropout(h, 0.8), lambda: h)
    result = nn.softmax(tf.matmul(h, weight(5, 2, name="FullyConnected_1/W")))
    clipped = tf.clip_by_value(result / tf.reduce_sum(result, 1, True), 1e-10, 1.0)
    loss = -tf.reduce_mean(tf.placeholder(tf.float32, [None, 2], "Y") * tf.log(clipped))
    tf.train.AdamOptimizer().minimize(loss)
    return result


@model("bare checkpoint")
def fed_batch_size():
    x, size = given(floats(3, 4, 2)), setting(tf.int32, 3, "batch_size")
    cell = cells.BasicLSTMCell(4)
    outputs, _ = nn.dynamic_rnn(cell, x, initial_state=cell.zero_state(size, tf.float32))
    return train(L.dense(tf.unstack(tf.transpose(outputs, [1, 0, 2]))[-1], 2))


@model("frozen")
def state_of_a_fixed_batch():
    h = tf.reshape(L.dense(tf.reshape(given(floats(5, 4, 2)), [-1, 2]), 3), [-1, 4, 3])
    cell = cells.BasicLSTMCell(4)
    return L.dense(nn.dynamic_rnn(cell, h, initial_state=cell.zero_state(5, tf.float32))[1][1], 2)


def transformed(*steps):
    return lambda frozen: TransformGraph(frozen, ["input"], ["output"], list(steps))


def small_convnet():
    h = nn.relu(L.batch_normalization(L.conv2d(given(floats(2, 8, 8, 3)), 16, 3, use_bias=False), fused=False))
    return L.dense(L.flatten(L.batch_normalization(L.conv2d(h, 8, 3))), 3)


@model(
    "frozen",
    after=transformed("remove_nodes(op=Identity)", "fold_constants", "fold_batch_norms", "fold_old_batch_norms"),
)
def folded():
    return small_convnet()


@model("frozen", after=transformed("fold_constants", "obfuscate_names"))
def obfuscated():
    return small_convnet()


@model("frozen")
def quantization_aware():
    result = slim.fully_connected(slim.flatten(slim.conv2d(given(floats(2, 5, 5, 1)), 3, 3)), 2, None)
    return tf.quantization.fake_quant_with_min_max_args(result) + result


def estimator(folder):
    def model_fn(features, labels, mode):
        h = L.dropout(L.dense(features["x"], 5, nn.relu), training=mode == "train")
        logits = L.dense(h, 3)
        if mode == "infer":
            return tf.estimator.EstimatorSpec(mode, {"probabilities": nn.softmax(logits)})
        loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
        step = tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.get_global_step())
        return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=step)

    x = floats(4, 6)
    made = tf.estimator.Estimator(model_fn, folder + "/run")
    made.train(lambda: ({"x": tf.constant(x)}, tf.constant([0, 1, 2, 0])), steps=3)
    made.export_saved_model(
        folder + "/export",
        tf.estimator.export.build_parsing_serving_input_receiver_fn({"x": tf.FixedLenFeature([6], tf.float32)}),
    )
    found = next(made.predict(lambda: {"x": tf.constant(x)}, yield_single_examples=False))
    record(folder, [x], [found["probabilities"]], "export")


MODELS["estimator"] = estimator

if __name__ == "__main__":
    main()
