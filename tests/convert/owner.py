"""Runs beside TensorFlow 2, in a model's folder: converts the model, and tries the result as its owner would.

`make.py`, if the folder has one, writes the model first, with the helpers here. `args.json` holds convert's arguments,
and `sample.npz` any inputs `x0`… with the outputs `y0`… that they should give. The findings are printed as JSON.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow.compat.v1 as tf

from tf2migrate.cli.commands.convert import add_arguments
from tf2migrate.convert import conversion
from tf2migrate.convert.job import Job

RANDOM = np.random.RandomState(0)


def weight(name, *shape, **options):
    low = 0.5 if "variance" in name else -0.5
    return tf.Variable(RANDOM.uniform(low, low + 1, shape).astype("float32"), name=name, **options)


def given(*shape, dtype=tf.float32, name="input"):
    return tf.placeholder(dtype, shape, name)


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def freeze(*outputs, path="frozen.pb"):
    session = started()
    frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, [y.op.name for y in outputs])
    tf.io.write_graph(frozen, ".", path, as_text=path.endswith("txt"))


def make():
    tf.disable_control_flow_v2()
    tf.disable_resource_variables()
    with tf.Graph().as_default():
        exec(Path("make.py").read_text(), globals())


def tried(inputs, outputs):
    module = {"__name__": "model"}
    exec(Path("converted/model.py").read_text(), module)
    model = module["build_model"]()
    model.load_weights("converted/model.weights.h5")
    found = {
        "layers": [type(layer).__name__ for layer in model.layers if not isinstance(layer, keras.layers.InputLayer)],
        "trainable": sum(int(np.prod(each.shape)) for each in model.trainable_weights),
    }
    if inputs:
        x = inputs[0] if len(inputs) == 1 else inputs
        results = keras.tree.flatten(model.predict_on_batch(x))
        pairs = zip(results, outputs, strict=True) if outputs else ()
        found["difference"] = max((float(np.abs(a - b).max() / max(1, np.abs(b).max())) for a, b in pairs), default=0)
        with tf.GradientTape() as tape:
            results = keras.tree.flatten(model(keras.tree.map_structure(tf.constant, x), training=True))
            loss = sum(tf.reduce_sum(y * RANDOM.rand(*y.shape)) for y in results if y.dtype.is_floating)
        found["without_gradient"] = sum(each is None for each in tape.gradient(loss, model.trainable_weights))
    return found


def main():
    sys.setrecursionlimit(20_000)
    if os.path.exists("make.py"):
        make()
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    args = parser.parse_args(["--to", "converted", *json.loads(Path("args.json").read_text())])
    args.to.mkdir(exist_ok=True)
    job = Job(args.model, "converted", args.inputs, args.outputs, args.weights, args.sample, args.trust, args.custom)
    outcome = conversion.convert(job)
    found = {"status": outcome.status, "text": "\n".join(outcome.lines)}
    if outcome.status == 0:
        sample = np.load("sample.npz") if os.path.exists("sample.npz") else {}
        found |= tried(*([sample[key] for key in sorted(sample) if key[0] == side] for side in "xy"))
        found["source"] = Path("converted/model.py").read_text()
    print(json.dumps(found))


if __name__ == "__main__":
    main()
