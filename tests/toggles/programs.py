"""The start of every toggle program: a model of two parts, with fixed weights and data."""

from textwrap import dedent

SETUP = """\
import numpy as np
import tensorflow as tf
from tensorflow import keras

rng = np.random.RandomState(0)
X, Y = rng.randn(8, 3).astype("float32"), rng.randn(8, 1).astype("float32")
traces = []


def dense(units, **options):
    return keras.layers.Dense(units, kernel_initializer=keras.initializers.GlorotUniform(units), **options)


def show(model):
    print(*["%.4f" % weight.sum() for weight in model.get_weights()])


base, head = dense(4, activation="tanh", name="base"), dense(1)
model = keras.Sequential([keras.Input((3,)), base, head])
optimizer = keras.optimizers.Adam(0.05)


def train(x, y):
    traces.append(1)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(model(x, training=True) - y))
    optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_weights), model.trainable_weights))
    return loss

"""


def program(body):
    """Files for a project. A dict is several modules, which get the set-up from common.py."""
    if isinstance(body, str):
        return {"main.py": SETUP + dedent(body)}
    return {"common.py": SETUP, **{name: dedent(text) for name, text in body.items()}}
