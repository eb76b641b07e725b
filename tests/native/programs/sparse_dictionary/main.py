"""Sparse placeholders in a dictionary, a feed that a helper builds, and a variable that starts from a fed value."""
import numpy as np
import tensorflow as tf

_COUNTS = {}


def layer(inputs):
    _COUNTS["layer"] = _COUNTS.get("layer", 0) + 1
    with tf.variable_scope("layer_%d" % _COUNTS["layer"]):
        return inputs * tf.get_variable("gain", initializer=np.float32(np.random.rand())) * scale


def make_feed(inputs, rate=None):
    feed = {inputs["graph"]: ([[0, 0], [1, 0], [1, 1]], [1, 2, 3], [2, 2])}
    if rate:
        feed.update({inputs["rate"]: rate})
    return feed


def main():
    global scale
    np.random.seed(1)
    scale = 2.0
    inputs = {"graph": tf.sparse_placeholder(tf.float32), "rate": tf.placeholder_with_default(0.01, ())}
    start = tf.placeholder(tf.float32, [2, 1])
    features = tf.Variable(start, name="features")
    hidden = layer(layer(tf.sparse_tensor_dense_matmul(inputs["graph"], features)))
    scale = 100.0  # the model has taken it already
    print("between", np.random.randint(100))
    with open("log.txt", "a") as log:
        log.write("built\n")
    loss = tf.reduce_sum(tf.square(hidden - 1))
    second = tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, "layer_2")
    train = tf.train.GradientDescentOptimizer(inputs["rate"]).minimize(loss, var_list=second + [features])
    sess = tf.InteractiveSession()
    for rate in (None, 0.002):
        sess.run(tf.global_variables_initializer(), {start: [[1], [2]]})
        for step in range(2):
            train.run(make_feed(inputs, rate))
        print("%.4f" % loss.eval(make_feed(inputs)), np.random.randint(100))
    print(*["%.4f" % v for v in sess.run(inputs["graph"] * 2.0, make_feed(inputs)).values], open("log.txt").read())


if __name__ == "__main__":
    main()
