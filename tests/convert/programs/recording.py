"""Saves a TF1 model in one of the old formats, with inputs `x0`…, its outputs `y0`…, and convert's arguments."""

import json
import os
import sys

import numpy as np
import tensorflow as tf

RANDOM = np.random.RandomState(0)
MODELS = {}


def floats(*shape):
    return RANDOM.randn(*shape).astype("float32")


def ints(limit, *shape):
    return RANDOM.randint(limit, size=shape).astype("int32")


def given(value, name="input", shape=None):
    """A placeholder that is fed this value."""
    shape = (None, *value.shape[1:]) if shape is None else shape
    return fed(tf.placeholder(value.dtype, None if shape == "unknown" else shape, name), value)


def fed(tensor, value, is_input=True):
    tf.add_to_collection("inputs" if is_input else "settings", (tensor, value))
    return tensor


def setting(dtype, value, name, shape=()):
    return fed(tf.placeholder(dtype, shape, name), value, is_input=False)


def train(logits):
    labels = tf.placeholder(tf.int32, [None], "labels")
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
    tf.summary.scalar("loss", loss)
    tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1, output_type=tf.int32), labels), tf.float32), name="accuracy")
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        tf.train.AdamOptimizer().minimize(loss, tf.train.get_or_create_global_step())
    return logits


def scramble(sess, gain=1.0):
    """Initial values hide faults: zero biases, unit variances, outputs that fade away."""
    sess.run(tf.global_variables_initializer())
    values = {}
    for variable in tf.global_variables():
        shape, name = variable.shape.as_list(), variable.name.lower()
        if not variable.dtype.base_dtype.is_floating or not shape:
            continue
        if "var" in name.replace("variable", "") or "gamma" in name or "squeeze_1" in name:
            value = RANDOM.uniform(0.5, 1.5, shape)
        elif len(shape) == 1:
            value = RANDOM.uniform(-0.2, 0.2, shape)
        else:
            value = RANDOM.randn(*shape) * np.sqrt(gain / np.prod(shape[: -2 if "depthwise" in name else -1]))
        values[variable] = value
    sess.run([each.initializer for each in values], {each.initializer.inputs[1]: values[each] for each in values})


def model(form, *args, gain=1.0, after=None):
    """Registers a function that builds a graph and returns its outputs. `after` reworks a frozen graph."""

    def register(build):
        def make(folder):
            with tf.Graph().as_default() as graph, tf.Session() as sess:
                results = build()
                results = list(results) if isinstance(results, (list, tuple)) else [results]
                names = ["output"] if len(results) == 1 else ["output_%d" % i for i in range(len(results))]
                if form != "bare checkpoint":
                    results = [tf.identity(result, name) for result, name in zip(results, names)]
                inputs, settings = tf.get_collection("inputs"), tf.get_collection("settings")
                graph.clear_collection("inputs")
                graph.clear_collection("settings")
                scramble(sess, gain)
                path = _save(sess, form, folder, [tensor for tensor, _ in inputs], results, after)
                outputs = sess.run(results, dict(inputs + settings))
                record(folder, [value for _, value in inputs], outputs, path, *args)

        MODELS[build.__name__] = make
        return build

    return register


def _save(sess, form, folder, inputs, results, after):
    if form.endswith("checkpoint"):
        tf.train.Saver().save(sess, os.path.join(folder, "model.ckpt"))
        return "model.ckpt"
    if form == "SavedModel":
        ends = ({tensor.op.name: tensor for tensor in side} for side in (inputs, results))
        tf.saved_model.simple_save(sess, os.path.join(folder, "export"), *ends)
        return "export"
    frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, [each.op.name for each in results])
    name = "frozen.pbtxt" if form == "text" else "frozen.pb"
    tf.train.write_graph(after(frozen) if after else frozen, folder, name, as_text=form == "text")
    return name


def keras_model(*args, layout=False):
    """Registers a function that returns a Keras model and its inputs."""

    def register(build):
        def make(folder):
            with tf.Graph().as_default(), tf.Session().as_default():
                made, inputs = build()
                positive = lambda name: "variance" in name or "gamma" in name  # noqa: E731
                values = [RANDOM.uniform(-0.5, 0.5, w.shape.as_list()) + positive(w.name) for w in made.weights]
                tf.get_default_session().run([tf.assign(w, value) for w, value in zip(made.weights, values)])
                for weight in made.weights:
                    weight._keras_initialized = True
                (made.save_weights if layout else made.save)(os.path.join(folder, "model.h5"))
                if layout:
                    with open(os.path.join(folder, "model.json"), "w") as file:
                        file.write(made.to_json())
                outputs = made.predict(inputs)
                outputs = outputs if isinstance(outputs, list) else [outputs]
                record(folder, inputs, outputs, "model.json" if layout else "model.h5", *args)

        MODELS[build.__name__] = make
        return build

    return register


def record(folder, inputs, outputs, *args):
    arrays = {"%s%d" % (key, i): a for key, side in (("x", inputs), ("y", outputs)) for i, a in enumerate(side)}
    np.savez(os.path.join(folder, "sample.npz"), **arrays)
    with open(os.path.join(folder, "args.json"), "w") as file:
        json.dump(args, file)


def main():
    """`PROGRAM FOLDER [MODEL...]`"""
    tf.logging.set_verbosity(tf.logging.ERROR)
    for name in sys.argv[2:] or MODELS:
        os.makedirs(os.path.join(sys.argv[1], name), exist_ok=True)
        MODELS[name](os.path.join(sys.argv[1], name))
