"""What a recorded program imports. The same program runs on TF 1.15 (Python 3.7) and on TF2.

A program whose docstring says "Needs Keras 2" runs with TF_USE_LEGACY_KERAS=1.
"""

import importlib
import json
import sys
import types
import zlib
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf

ON_TF1 = tf.__version__.startswith("1.")
HERE = Path(__file__).resolve().parent

if not ON_TF1:
    # Under the name that it has in a migrated project.
    sys.modules["tf1_support"] = types.ModuleType("tf1_support")
    sys.modules["tf1_support"].__path__ = [str(HERE.parents[2] / "tf2migrate" / "support")]


def graph_mode():
    """Do what a migrated graph program does first."""
    if not ON_TF1:
        tf.disable_v2_behavior()


def resolve(dotted):
    first, *rest = dotted.split(".")
    found = importlib.import_module(first)
    for name in rest:
        found = getattr(found, name) if hasattr(found, name) else importlib.import_module(found.__name__ + "." + name)
    return found


def either(on_tf1, on_tf2):
    return resolve(on_tf1 if ON_TF1 else on_tf2)


def old(tf1_name, support_name):
    """TF 1.15's own object there, and the support module's on TF2."""
    return either(tf1_name, "tf1_support." + support_name)


def saved_files(name):
    """A folder for files that TF 1.15 writes while recording and TF2 reads, such as checkpoints."""
    folder = HERE.parent / "recorded" / name
    if ON_TF1:
        folder.mkdir(exist_ok=True)
    return folder


def plain(value):
    if hasattr(value, "numpy"):
        value = value.numpy()
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode()
    return float(format(value, ".7g")) if isinstance(value, float) else value


def record(label, value):
    print("RECORD", json.dumps([label, plain(value)]))


def record_outcome(label, function, *args, **kwargs):
    """Record what a call returns, or the class of its error."""
    try:
        value = function(*args, **kwargs)
    except Exception as error:
        value = "raises " + type(error).__name__
    record(label, value)


def numbers(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype("float32")


def digest(array):
    """A few numbers that depend on every element and on its position."""
    array = np.asarray(array)
    flat = array.astype("float64").ravel()
    return [list(array.shape), np.abs(flat).mean(), flat @ numbers(flat.size, seed=7) / np.sqrt(flat.size)]


def describe_variables():
    """The graph's variables in order, which are also the keys of its checkpoint."""
    trainable = {v.op.name for v in tf.trainable_variables()}
    return [
        "{} {}{}".format(v.op.name, v.shape.as_list(), "" if v.op.name in trainable else " frozen")
        for v in tf.global_variables()
    ]


def fill_variables(session, scale=0.5):
    """Initialize, then give each trainable variable values that follow from its name; seeds differ between versions."""
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    variables = [v for v in tf.trainable_variables() if v.dtype.is_floating]
    values = [scale * numbers(*v.shape.as_list(), seed=zlib.crc32(v.op.name.encode())) for v in variables]
    feed = {variables[i].initializer.inputs[1]: values[i] for i in range(len(values))}
    session.run([v.initializer for v in variables], feed)
