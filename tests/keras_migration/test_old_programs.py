"""TF1-era Keras programs end on the Keras that they should, and print what TF 1.15 printed."""

import pytest

from tests.projects import assert_same_output

PRELUDE = """import numpy as np
X, Y = np.array([[1.0, 2.0], [0.5, -1.0]], "float32"), np.array([[0.0], [1.0]], "float32")
def show(*values):
    print(*["%.4f" % (round(float(v), 4) + 0.0) for value in values for v in np.ravel(value)])
"""

KERAS1_SPELLINGS = """
from keras.layers import *
from keras.models import *
from keras.optimizers import adagrad
image = Input(shape=(4, 4, 1))
hidden = Flatten()(Convolution2D(1, 2, 2, border_mode="same", init="one")(image))
model = Model(input=image, output=Dense(output_dim=1, init="one")(concatenate([hidden, hidden])))
model.compile(adagrad(clipnorm=1.0), "mse")
model.fit(np.ones((2, 4, 4, 1)), Y, nb_epoch=2, verbose=0)
show(model.predict(np.ones((1, 4, 4, 1)), verbose=0))
"""
CUSTOM_LAYER = """
import keras.backend as K
from keras.engine.topology import Layer
from keras.layers import Dense, Input
from keras.models import Model
from keras.losses import mse

class Gain(Layer):
    def build(self, input_shape):
        self.gain = self.add_weight("{}_gain".format(self.name), (input_shape[-1],), initializer="ones")
    def call(self, x):
        return K.tanh(x) * self.gain

x = Input((2,))
model = Model(x, Dense(1, kernel_initializer="ones")(Gain()(x)))
model.compile("sgd", mse, metrics=["mae"])
show(model.fit(X, Y, epochs=2, verbose=0).history["mean_absolute_error"])
"""
PRIVATE_KERAS = """
from tensorflow.python.keras.layers import Dense, LSTM
from tensorflow.python.keras.models import Sequential
from tensorflow.python.keras import backend as K

def build(width):
    return Sequential([Dense(width, input_dim=2, activation="sigmoid", kernel_initializer="ones")])

for model in (build(1), build(2)):
    model.compile("sgd", "mse")
    K.set_value(model.optimizer.lr, 0.5)
    show(K.get_value(model.optimizer.lr), model.predict_classes(X), model.predict_proba(X))
"""
GAN_CLASS = """
from keras.layers import Dense, Input
from keras.models import Model, Sequential
from keras.optimizers import SGD

class GAN:
    def __init__(self):
        self.critic = self.net(1)
        self.critic.compile(SGD(0.1, 0.5), "mse")
        self.maker = self.net(2)
        self.critic.trainable = False
        z = Input((2,))
        self.combined = Model(z, self.critic(self.maker(z)))
        self.combined.compile(SGD(0.1, 0.5, 0.0, True), "mse")

    def net(self, width):
        return Sequential([Dense(width, input_dim=2, kernel_initializer="ones")])

    def train(self):
        for step in range(3):
            real = self.critic.train_on_batch(X, Y)
            fake = self.critic.train_on_batch(self.maker.predict(X, verbose=0), 1 - Y)
            show(real, fake, self.combined.train_on_batch(X, Y))

GAN().train()
"""
GAN_IN_REVERSE = """
from tensorflow.keras import Sequential, layers

def stack(maker, critic):
    critic.trainable = False
    return Sequential([maker, critic])

d = Sequential([layers.Dense(1, input_dim=2, kernel_initializer="ones")])
both = stack(Sequential([layers.Dense(2, input_dim=2, kernel_initializer="ones")]), d)
both.compile("sgd", "mse")
d.trainable = True
d.compile("sgd", "mse")
for step in range(2):
    show(d.train_on_batch(X, Y))
    show(both.train_on_batch(X, Y))
"""
GAN_BY_LAYERS = """
from tensorflow.keras import Sequential, layers

def make_trainable(net, flag):
    for layer in net.layers:
        layer.trainable = flag

d = Sequential([layers.Dense(1, input_dim=2, kernel_initializer="ones")])
d.compile("sgd", "mse")
make_trainable(d, False)
both = Sequential([layers.Dense(2, input_dim=2, kernel_initializer="ones"), d])
both.compile("sgd", "mse")
for step in range(2):
    show(d.train_on_batch(X, Y), both.train_on_batch(X, Y))
"""
SYMBOLIC = """
import tensorflow as tf
from tensorflow.keras import Input, Model, backend as K, layers

def join(a, b):
    return tf.concat([a, K.square(b) + a], axis=-1)

x = Input((2,))
joined = join(x, layers.Dense(2, kernel_initializer="ones")(x))
model = Model(x, layers.Dense(1, kernel_initializer="ones")(tf.nn.relu(joined)))
model.compile("sgd", "mse")
show(model.train_on_batch(X, Y), model.predict(X, verbose=0))
"""
LOSS_CLOSURE = """
from keras import backend as K
from keras.layers import Dense, Input
from keras.models import Model
from keras.optimizers import SGD

x = Input((2,))
code = Dense(2, kernel_initializer="ones")(x)
model = Model(x, Dense(1, kernel_initializer="ones", trainable=False)(code))

def loss(y_true, y_pred):
    return K.mean(K.square(y_true - y_pred)) + K.mean(K.square(code))

model.compile(SGD(lr=0.01), loss)
show(model.fit(X, Y, epochs=2, verbose=0).history["loss"])
"""
WEIGHT_FILES = """
from tensorflow import keras
def build():
    return keras.Sequential([keras.layers.Dense(1, input_dim=2, kernel_initializer="ones", name="top/fc")])
model = build()
model.compile(keras.optimizers.Adam(lr=0.1), "mse")
model.fit(X, Y, verbose=0)
model.save_weights("weights.h5")
model.save("whole")
other = build()
other.load_weights("weights.h5")
show(other.predict(X, verbose=0), keras.models.load_model("whole").predict(X, verbose=0))
"""
DECAY_WITH_SCHEDULER = """
import keras
model = keras.models.Sequential([keras.layers.Dense(1, input_dim=2, kernel_initializer="ones")])
model.compile(keras.optimizers.SGD(lr=0.1, decay=1e-6), "mse")
run = model.fit(X, Y, epochs=2, verbose=0, callbacks=[keras.callbacks.LearningRateScheduler(lambda epoch: 0.05)])
show(run.history["loss"], run.history["lr"])
"""
FROZEN_BASE = """
import tensorflow as tf
tf.set_random_seed(0)
layers = tf.keras.layers
base = tf.keras.Sequential([layers.BatchNormalization(input_shape=(2,))])
base.trainable = False
model = tf.keras.Sequential([base, layers.Dense(1, kernel_initializer="ones")])
model.compile("sgd", "mse")
show(model.fit(X, Y, epochs=2, verbose=0).history["loss"], base.get_weights())
"""
KERAS_IN_A_SESSION = """
import tensorflow as tf
from keras import backend as K
from keras.layers import LSTM
sess = tf.Session()
K.set_session(sess)
steps = tf.placeholder(tf.float32, [None, 2, 1])
out = LSTM(1, kernel_initializer="ones", recurrent_initializer="ones")(steps)
sess.run(tf.global_variables_initializer())
show(sess.run(out, {steps: X[..., None]}))
"""
EAGER_WITH_TF_TRAIN = """
import tensorflow as tf
tf.enable_eager_execution()
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_dim=2, kernel_initializer="ones")])
with tf.GradientTape() as tape:
    loss = tf.reduce_sum(model(X) ** 2)
tf.train.AdamOptimizer(0.1).apply_gradients(zip(tape.gradient(loss, model.variables), model.variables))
show(model.get_weights()[0])
"""
PROGRAMS = [
    pytest.param(EAGER_WITH_TF_TRAIN, "Keras 2", "0.9000 0.9000", id="eager-with-tf-train"),
    pytest.param(KERAS1_SPELLINGS, "Keras 2", "94.1295", id="keras1-spellings"),
    pytest.param(CUSTOM_LAYER, "graph", "1.5125 1.4652", id="custom-layer"),
    pytest.param(
        PRIVATE_KERAS,
        "Keras 3",
        "0.5000 1.0000 0.0000 0.9526 0.3775 0.5000 0.0000 0.0000 0.9526 0.9526 0.3775 0.3775",
        id="private-keras",
    ),
    pytest.param(
        GAN_CLASS, "Keras 3", "5.6250 2.0723 3.3954 1.7414 4.3007 1.6202 0.0524 0.5938 2.0242", id="gan-class"
    ),
    pytest.param(GAN_IN_REVERSE, "Keras 3", "5.6250 18.1354 5.0081 13.1448", id="gan-in-reverse"),
    pytest.param(GAN_BY_LAYERS, "Keras 2", "5.6250 18.1354 5.0081 13.1448", id="gan-by-layers"),
    pytest.param(SYMBOLIC, "Keras 3", "288.0312 -99.9062 -0.6354", id="symbolic"),
    pytest.param(LOSS_CLOSURE, "graph", "24.6250 17.8610", id="loss-closure"),
    pytest.param(WEIGHT_FILES, "Keras 2", "2.6000 -0.5500 2.6000 -0.5500", id="weight-files"),
    pytest.param(DECAY_WITH_SCHEDULER, "Keras 2", "5.6250 2.9160 0.0500 0.0500", id="decay-with-scheduler"),
    pytest.param(
        FROZEN_BASE,
        "Keras 2",
        "6.4594 5.9666 1.0000 1.0000 0.0000 0.0000 0.0000 0.0000 1.0000 1.0000",
        id="frozen-base",
    ),
    pytest.param(KERAS_IN_A_SESSION, "graph", "0.8735 -0.0265", id="keras-in-a-session"),
]
programs = pytest.mark.parametrize(("source", "destination", "printed"), PROGRAMS)


def destination_of(text):
    return "graph" if "disable_v2_behavior" in text else "Keras 2" if "TF_USE_LEGACY_KERAS" in text else "Keras 3"


@programs
def test_migrated_program_prints_what_tf1_did(project, source, destination, printed):
    program = project(PRELUDE + source)
    program.fix(from_version="tf1" if source is GAN_CLASS else None)
    assert destination_of(program.read()) == destination, program.read()
    assert_same_output(program.run(), printed)
    assert program.check() == []


@pytest.mark.tf1
@programs
def test_the_recorded_output_is_tf1s(project, source, destination, printed):
    assert_same_output(project(PRELUDE + source).run(tf1=True), printed)


@pytest.mark.tf1
def test_weights_that_tf1_saved_still_load_on_keras_3(project):
    build = """
from keras.layers.recurrent import GRU, LSTM
from keras.models import Sequential
model = Sequential([LSTM(3, input_shape=(2, 1), return_sequences=True), GRU(2)])
"""
    predict = "show(100 * model.predict(X[..., None], verbose=0))\n"
    saver = project(PRELUDE + build + 'model.save_weights("old.h5")\n' + predict)
    printed = saver.run(tf1=True)
    loader = project(PRELUDE + build + 'model.load_weights("old.h5")\n' + predict)
    loader.write("old.h5", (saver.root / "old.h5").read_bytes())
    loader.fix()
    assert destination_of(loader.read()) == "Keras 3"
    assert_same_output(loader.run(), printed)
