"""Small models in the styles that TensorFlow 1 programs were written in."""

import numpy as np
import tensorflow as tf
from recording import fed, floats, given, ints, main, model, setting, train
from tensorflow.contrib import layers as contrib
from tensorflow.contrib import rnn, slim

L, nn, cells = tf.layers, tf.nn, tf.nn.rnn_cell


def weight(*shape, name=None):
    return tf.Variable(tf.truncated_normal(shape, stddev=0.1), name=name)


def lengths(*values):
    return given(np.array(values, "int32"), "lengths")


@model("bare checkpoint")
def mnist_tutorial():
    x, keep = given(floats(3, 64), "x"), setting(tf.float32, 1.0, "keep_prob", None)
    h = nn.relu(nn.conv2d(tf.reshape(x, [-1, 8, 8, 1]), weight(5, 5, 1, 4), [1, 1, 1, 1], "SAME") + weight(4))
    h = nn.lrn(nn.max_pool(h, [1, 2, 2, 1], [1, 2, 2, 1], "SAME"), 2, 1.0, 0.01, 0.75)
    h = nn.dropout(nn.relu(tf.matmul(tf.reshape(h, [-1, 64]), weight(64, 9)) + weight(9)), keep)
    return train(tf.matmul(h, weight(9, 3)) + weight(3))


@model("frozen")
def unet():
    x = given(floats(2, 16, 16, 3), shape=[None, None, None, 3])
    first = L.conv2d(x, 4, 3, padding="same", activation=nn.relu, name="down1")
    second = L.conv2d(L.max_pooling2d(first, 2, 2), 8, 3, padding="same", activation=nn.elu, name="down2")
    up = L.conv2d_transpose(second, 4, 2, 2, name="up1")
    return L.conv2d(tf.concat([first, up], 3), 1, 1, activation=tf.sigmoid, name="mask")


@model("checkpoint", "--outputs", "output")
def dcgan():
    z, training = given(floats(4, 5), "z", [4, 5]), setting(tf.bool, False, "is_training")
    h = tf.reshape(tf.matmul(z, weight(5, 32, name="g_h0/Matrix")) + weight(32, name="g_h0/bias"), [-1, 2, 2, 8])
    h = nn.relu(contrib.batch_norm(h, 0.9, scale=True, updates_collections=None, is_training=training, scope="g_bn0"))
    h = nn.conv2d_transpose(h, weight(5, 5, 4, 8, name="g_h1/w"), [4, 4, 4, 4], [1, 2, 2, 1])
    h = tf.reshape(nn.bias_add(h, weight(4, name="g_h1/biases")), h.get_shape())
    h = nn.conv2d_transpose(tf.maximum(h, 0.2 * h), weight(5, 5, 1, 4, name="g_h2/w"), [4, 7, 7, 1], [1, 2, 2, 1])
    return tf.tanh(h)


@model("frozen")
def style_transfer():
    def instance_norm(x):
        mean, variance = nn.moments(x, [1, 2], keep_dims=True)
        size = x.shape[-1].value
        return weight(size) * ((x - mean) / (variance + 1e-3) ** 0.5) + weight(size)

    x = tf.pad(
        given(floats(2, 8, 8, 3), shape=[None, None, None, 3]) / 255.0, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT"
    )
    h = nn.relu(instance_norm(nn.conv2d(x, weight(3, 3, 3, 4), [1, 2, 2, 1], "VALID")))
    h = h + contrib.instance_norm(slim.conv2d(h, 4, 3, activation_fn=None))
    h = tf.image.resize_nearest_neighbor(h, tf.shape(h)[1:3] * 2)
    return tf.tanh(slim.conv2d(h, 3, 3, activation_fn=None)) * 150 + 255.0 / 2


@model("frozen")
def deeplab():
    x = given(floats(2, 17, 17, 3), shape=[None, None, None, 3])
    with slim.arg_scope([slim.conv2d, slim.separable_conv2d], normalizer_fn=slim.batch_norm, activation_fn=nn.relu6):
        with slim.arg_scope([slim.batch_norm], is_training=False):
            h = slim.separable_conv2d(slim.conv2d(x, 4, 3, 2), None, 3, 1, rate=2)
            pooled = tf.image.resize_bilinear(tf.reduce_mean(h, [1, 2], True), tf.shape(h)[1:3], align_corners=True)
            h = tf.concat([slim.conv2d(h, 4, 3, rate=3), slim.separable_conv2d(h, 5, 3, 2), pooled], 3)
    return tf.image.resize_bilinear(slim.conv2d(h, 2, 1, activation_fn=None), tf.shape(x)[1:3], align_corners=True)


@model("frozen")
def wavenet():
    h = L.conv1d(given(floats(2, 20, 2), shape=[None, None, 2]), 4, 1)
    for rate in (1, 2, 4):
        padded = tf.pad(h, [[0, 0], [rate, 0], [0, 0]])
        h += tf.tanh(L.conv1d(padded, 4, 2, dilation_rate=rate)) * tf.sigmoid(
            L.conv1d(padded, 4, 2, dilation_rate=rate)
        )
    return L.dense(L.average_pooling1d(h, 2, 2), 3, nn.softmax)


@model("SavedModel")
def volumes():
    h = L.conv3d(given(floats(2, 6, 6, 6, 1)), 3, 3, padding="same", activation=nn.leaky_relu)
    h = L.batch_normalization(L.max_pooling3d(h, 2, 2))
    return L.conv3d_transpose(h, 2, 3, 2, "same")


@model("bare checkpoint")
def handwritten_batch_norm():
    x, phase = given(floats(4, 6, 6, 2)), setting(tf.bool, False, "phase", None)
    h = nn.conv2d(x, weight(3, 3, 2, 4), [1, 1, 1, 1], "SAME")
    mean, variance = nn.moments(h, [0, 1, 2])
    average = tf.train.ExponentialMovingAverage(0.5)

    def updated():
        with tf.control_dependencies([average.apply([mean, variance])]):
            return tf.identity(mean), tf.identity(variance)

    moments = tf.cond(phase, updated, lambda: (average.average(mean), average.average(variance)))
    h = nn.relu(nn.batch_normalization(h, *moments, weight(4, name="beta"), weight(4, name="gamma"), 1e-3))
    return train(contrib.fully_connected(tf.reduce_mean(h, [1, 2]), 3, None))


@model("frozen")
def switched_and_frozen():
    x, training = given(floats(3, 8, 8, 2)), setting(tf.bool, False, "phase_train", None)
    with slim.arg_scope([slim.batch_norm, slim.dropout], is_training=training):
        h = slim.conv2d(x, 4, 3, normalizer_fn=slim.batch_norm, normalizer_params={"updates_collections": None})
        h = slim.dropout(slim.flatten(slim.avg_pool2d(h, 3, padding="SAME")), 0.8)
        h = slim.fully_connected(h, 5, None, normalizer_fn=slim.batch_norm)
    return nn.l2_normalize(h, 1, 1e-10)


@model("checkpoint", "--outputs", "output")
def bert():
    ids, mask, types = (
        given(ints(30, 2, 6), "ids"),
        given(ints(2, 2, 6) | np.eye(1, 6, dtype="int32"), "mask"),
        given(ints(2, 2, 6), "types"),
    )
    batch = tf.shape(ids)[0]

    def heads(x):
        return tf.transpose(tf.reshape(x, [batch, 6, 2, 4]), [0, 2, 1, 3])

    table = tf.get_variable("word_embeddings", [30, 8])
    h = tf.reshape(tf.gather(table, tf.reshape(tf.expand_dims(ids, -1), [-1])), [batch, 6, 8])
    h += tf.reshape(
        tf.matmul(tf.one_hot(tf.reshape(types, [-1]), 2), tf.get_variable("type_embeddings", [2, 8])), [batch, 6, 8]
    )
    h += tf.reshape(tf.slice(tf.get_variable("position_embeddings", [20, 8]), [0, 0], [6, -1]), [1, 6, 8])
    h = tf.reshape(contrib.layer_norm(h, begin_norm_axis=-1), [-1, 8])
    allowed = tf.ones([batch, 6, 1]) * tf.cast(tf.reshape(mask, [batch, 1, 6]), tf.float32)
    for layer in range(2):
        with tf.variable_scope("layer_%d" % layer):
            q, k, v = (heads(L.dense(h, 8, name=name)) for name in ("query", "key", "value"))
            scores = tf.matmul(q, k, transpose_b=True) * 0.5 + (1.0 - tf.expand_dims(allowed, 1)) * -10000.0
            context = tf.reshape(tf.transpose(tf.matmul(nn.softmax(scores), v), [0, 2, 1, 3]), [batch * 6, 8])
            h = contrib.layer_norm(L.dense(context, 8) + h, begin_norm_axis=-1)
            wide = L.dense(h, 16)
            wide *= 0.5 * (1.0 + tf.tanh(np.sqrt(2 / np.pi) * (wide + 0.044715 * tf.pow(wide, 3))))
            h = contrib.layer_norm(L.dense(wide, 8) + h, begin_norm_axis=-1)
    return L.dense(tf.squeeze(tf.reshape(h, [batch, 6, 8])[:, 0:1, :], 1), 8, tf.tanh, name="pooler")


@model("frozen")
def gpt():
    def norm(x):
        mean = tf.reduce_mean(x, -1, keepdims=True)
        spread = tf.reduce_mean(tf.square(x - mean), -1, keepdims=True)
        return (x - mean) * tf.rsqrt(spread + 1e-5) * weight(8, name="g") + weight(8, name="b")

    def project(x, size):
        flat = tf.matmul(tf.reshape(x, [-1, 8]), tf.reshape(weight(1, 8, size), [-1, size])) + weight(size)
        return tf.reshape(flat, [batch, steps, size])

    tokens = given(ints(20, 2, 5), shape=[None, None])
    batch, steps = tf.shape(tokens)[0], tf.shape(tokens)[1]
    words = tf.get_variable("wte", [20, 8])
    h = tf.gather(words, tokens) + tf.gather(
        tf.get_variable("wpe", [16, 8]), tf.tile(tf.range(steps)[None], [batch, 1])
    )
    q, k, v = tf.split(project(norm(h), 24), 3, 2)
    causal = tf.cast(tf.range(steps)[:, None] >= tf.range(steps), tf.float32)
    h += project(tf.matmul(nn.softmax(tf.matmul(q, k, transpose_b=True) * causal - 1e10 * (1 - causal)), v), 8)
    return tf.reshape(tf.matmul(tf.reshape(norm(h), [batch * steps, 8]), words, transpose_b=True), [batch, steps, 20])


@model("bare checkpoint")
def text_cnn():
    x, keep = given(ints(25, 3, 9), "input_x"), setting(tf.float32, 1.0, "dropout_keep_prob", None)
    words, pooled = tf.expand_dims(nn.embedding_lookup(weight(25, 4, name="embedding/W"), x), -1), []
    for size in (2, 3):
        with tf.name_scope("conv-maxpool-%d" % size):
            h = nn.bias_add(nn.conv2d(words, weight(size, 4, 1, 5, name="W"), [1] * 4, "VALID"), weight(5, name="b"))
            pooled.append(nn.max_pool(nn.relu(h), [1, 10 - size, 1, 1], [1] * 4, "VALID"))
    h = nn.dropout(tf.reshape(tf.concat(pooled, 3), [-1, 10]), keep)
    return train(nn.xw_plus_b(h, weight(10, 2), weight(2), name="scores"))


@model("frozen")
def static_lstm():
    outputs, _ = nn.static_rnn(cells.BasicLSTMCell(5), tf.unstack(given(floats(3, 4, 2)), 4, 1), dtype=tf.float32)
    return tf.matmul(outputs[-1], weight(5, 3)) + weight(3)


@model("frozen")
def static_bidirectional():
    steps = tf.unstack(given(floats(3, 4, 2)), 4, 1)
    outputs = nn.static_bidirectional_rnn(cells.GRUCell(5), cells.GRUCell(5), steps, dtype=tf.float32)[0]
    return L.dense(tf.stack(outputs, 1), 3)


@model("bare checkpoint")
def stacked_lstm():
    words, sizes, keep = (
        given(ints(20, 3, 6), "words", [None, None]),
        lengths(6, 2, 4),
        setting(tf.float32, 1.0, "keep"),
    )
    cell = cells.MultiRNNCell([cells.DropoutWrapper(cells.LSTMCell(size), output_keep_prob=keep) for size in (5, 4)])
    _, state = nn.dynamic_rnn(cell, contrib.embed_sequence(words, 20, 3), sizes, dtype=tf.float32)
    return train(L.dense(state[-1].h, 3))


@model("SavedModel")
def tagger():
    x, sizes = given(floats(3, 6, 4), shape=[None, None, 4]), lengths(6, 2, 4)
    outputs, _ = nn.bidirectional_dynamic_rnn(cells.LSTMCell(5), cells.LSTMCell(5), x, sizes, dtype=tf.float32)
    flat = L.dense(tf.reshape(tf.concat(outputs, -1), [-1, 10]), 3)
    return tf.reshape(flat, [-1, tf.shape(x)[1], 3])


@model("frozen")
def attention_gru():
    outputs, _ = nn.bidirectional_dynamic_rnn(
        cells.GRUCell(4), cells.GRUCell(4), given(floats(3, 5, 2)), dtype=tf.float32
    )
    h = tf.concat(outputs, 2)
    scores = tf.tensordot(tf.tanh(tf.tensordot(h, weight(8, 3), 1) + weight(3)), weight(3), 1)
    return L.dense(tf.reduce_sum(h * tf.expand_dims(nn.softmax(scores), -1), 1), 2)


@model("checkpoint", "--outputs", "output")
def char_rnn():
    x = given(ints(12, 4, 5), shape=[4, 5])
    steps = [tf.squeeze(each, [1]) for each in tf.split(nn.embedding_lookup(weight(12, 6), x), 5, 1)]
    cell = cells.MultiRNNCell([rnn.LSTMBlockCell(6), cells.BasicRNNCell(6)])
    outputs, _ = tf.contrib.legacy_seq2seq.rnn_decoder(steps, cell.zero_state(4, tf.float32), cell)
    return nn.softmax(
        tf.reshape(tf.matmul(tf.reshape(tf.concat(outputs, 1), [-1, 6]), weight(6, 12)) + weight(12), [4, 5, 12])
    )


@model("frozen")
def peephole_lstm():
    cell = cells.LSTMCell(5, use_peepholes=True, num_proj=3)
    outputs, _ = nn.dynamic_rnn(cell, given(floats(3, 4, 2)), lengths(4, 2, 3), dtype=tf.float32)
    return L.dense(outputs, 2)


@model("frozen")
def encoder_decoder():
    source, target = given(floats(3, 4, 2), "source"), given(floats(3, 5, 2), "target")
    _, state = nn.dynamic_rnn(cells.BasicLSTMCell(4), source, dtype=tf.float32, scope="encoder")
    outputs, _ = nn.dynamic_rnn(cells.BasicLSTMCell(4), target, initial_state=state, scope="decoder")
    return L.dense(outputs[:, -1], 2)


@model("frozen")
def siamese():
    def tower(x):
        with tf.variable_scope("tower", reuse=tf.AUTO_REUSE):
            h = L.batch_normalization(L.conv2d(x, 3, 3, activation=nn.relu, name="conv"), name="norm")
            return L.dense(L.flatten(h), 4, name="code")

    left, right = tower(given(floats(3, 5, 5, 1), "left")), tower(given(floats(3, 5, 5, 1), "right"))
    return tf.sqrt(tf.reduce_sum(tf.square(left - right), 1, keepdims=True)), left


@model("text")
def tied_autoencoder():
    kernel = weight(6, 3, name="W")
    code = tf.sigmoid(tf.matmul(given(floats(3, 6)), kernel) + weight(3, name="b_hidden"))
    return tf.matmul(code, tf.transpose(kernel)) + weight(6, name="b_visible")


@model("bare checkpoint")
def queue_input():
    _, record = tf.TFRecordReader().read(tf.train.string_input_producer(["train.tfrecords"]))
    features = tf.parse_single_example(
        record, {"x": tf.FixedLenFeature([6], tf.float32), "y": tf.FixedLenFeature([], tf.int64)}
    )
    x, labels = tf.train.shuffle_batch([features["x"], features["y"]], 4, 100, 10)
    logits = slim.fully_connected(slim.fully_connected(fed(x, floats(4, 6)), 5), 3, None)
    tf.train.GradientDescentOptimizer(0.1).minimize(tf.losses.sparse_softmax_cross_entropy(labels, logits))
    return logits


@model("bare checkpoint")
def dataset_input():
    data = tf.data.Dataset.from_tensor_slices((floats(8, 6), floats(8, 1))).map(lambda x, y: (x * 2, y)).batch(4)
    x, y = data.make_one_shot_iterator().get_next()
    guess = L.dense(L.dense(fed(x, floats(3, 6)), 5, nn.selu), 1)
    tf.train.RMSPropOptimizer(0.1).minimize(tf.losses.mean_squared_error(y, guess))
    return guess


@model("frozen")
def keras_graph():
    k = tf.keras.layers
    h = k.Embedding(15, 4, mask_zero=True)(given(ints(15, 3, 6) * (np.arange(6) < 4).astype("int32")))
    h = k.Bidirectional(k.LSTM(3, return_sequences=True, dropout=0.2))(k.SpatialDropout1D(0.3)(h))
    return k.Dense(2)(k.PReLU()(k.BatchNormalization()(k.GRU(4, reset_after=True)(h))))


@model("frozen")
def standalone_keras_graph():
    import keras

    k = keras.layers
    h = k.Conv1D(4, 3, padding="causal", activation="relu")(keras.Input(tensor=given(floats(3, 8, 2))))
    h = k.LSTM(3, return_sequences=True)(k.Dropout(0.25)(k.MaxPooling1D()(k.BatchNormalization()(h))))
    return k.Dense(2, activation="softmax")(k.GRU(3)(k.TimeDistributed(k.Dense(3))(h)))


def optimized(frozen):
    from tensorflow.python.tools.optimize_for_inference_lib import optimize_for_inference

    return optimize_for_inference(frozen, ["input"], ["output"], tf.float32.as_datatype_enum)


@model("frozen", after=optimized)
def optimized_for_inference():
    h = given(floats(2, 8, 8, 3)) - tf.constant([0.4, 0.5, 0.6])
    h = nn.relu(L.batch_normalization(L.conv2d(h, 4, 3, use_bias=False)))
    return L.dense(tf.reduce_mean(L.separable_conv2d(h, 5, 3), [1, 2]), 3)


@model("frozen")
def squeeze_excite():
    h = nn.swish(L.conv2d(tf.cast(given(ints(255, 2, 8, 8, 3).astype("uint8")), tf.float32) / 127.5 - 1, 8, 3))
    h *= tf.sigmoid(L.conv2d(nn.swish(L.conv2d(tf.reduce_mean(h, [1, 2], True), 2, 1)), 8, 1))
    alpha = tf.get_variable("alpha", [8])
    return tf.depth_to_space(nn.relu(h) + alpha * (h - abs(h)) * 0.5, 2)


@model("checkpoint", "--outputs", "output_0", "output_1")
def actor_critic():
    h = contrib.fully_connected(given(floats(3, 4), "state"), 6, tf.tanh, normalizer_fn=contrib.layer_norm)
    mean, log_std = L.dense(h, 2, name="pi"), tf.get_variable("log_std", [1, 2])
    return tf.concat([mean, mean * 0.0 + log_std], 1), L.dense(h, 1, name="value")[:, 0]


@model("frozen")
def spectral_norm():
    kernel, u = tf.get_variable("kernel", [3, 3, 2, 4]), tf.get_variable("u", [1, 4], trainable=False)
    matrix = tf.reshape(kernel, [-1, 4])
    v = tf.stop_gradient(nn.l2_normalize(tf.matmul(u, matrix, transpose_b=True)))
    sigma = tf.norm(tf.matmul(v, matrix))
    h = nn.conv2d(given(floats(2, 5, 5, 2)), kernel / sigma, [1] * 4, "SAME") + weight(4)
    return L.dense(L.flatten(h), 1)


@model("frozen")
def mapped():
    kernel = weight(3, 2)
    return L.dense(tf.map_fn(lambda row: tf.tanh(tf.matmul(row, kernel)), given(floats(2, 4, 3))), 2)


if __name__ == "__main__":
    main()
