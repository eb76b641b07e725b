"""Wrong migrations must be caught and placed, and the right ones that they are made from must pass."""

import os

import pytest

from tests.verify.samples import line_of, lines_named, on_compat, replaced, sample, why

pytestmark = pytest.mark.slow

# What is right, what replaces it, and the first difference: its kind, its variable if it is one, and its step.
GRAPH = {
    "keep probability read as rate": ("tanh(hidden), 0.8)", "tanh(hidden), rate=0.8)", "value", None, 1),
    "dropout lost": ("tf.nn.dropout(tf.tanh(hidden), 0.8)", "tf.tanh(hidden)", "value", None, 1),
    "regularizer lost": ("0.01 * tf.nn.l2_loss(w)", "0.0", "value", None, 1),
    "regularizer not halved": ("tf.nn.l2_loss(w)", "tf.reduce_sum(w * w)", "value", None, 1),
    "resize centres": ("tf.image.resize_images(", "tf.compat.v2.image.resize(", "value", None, 1),
    "sum for mean": ("loss = tf.reduce_mean(", "loss = tf.reduce_sum(", "value", None, 1),
    "probabilities for logits": ("logits=logits", "logits=tf.nn.softmax(logits)", "value", None, 1),
    "batch-norm epsilon": ("None, 1e-3)", "None, 1e-5)", "value", None, 1),
    "argmax axis": ("tf.argmax(logits, 1)", "tf.argmax(logits)", "value", None, 4),
    "Adam's epsilon": ("AdamOptimizer(0.01)", "AdamOptimizer(0.01, epsilon=1e-7)", "weights", "faint", 1),
    "Adagrad's accumulator": ("AdagradOptimizer(0.1)", "AdagradOptimizer(0.1, 1e-6)", "weights", "tower/kernel", 1),
    "Nesterov momentum": ("(rate, 0.9)", "(rate, 0.9, use_nesterov=True)", "weights", "w", 1),
    "gradient stopped": ("(slopes[2], gain)", "(0 * slopes[2], gain)", "weights", "gain", 1),
    "step not counted": ("[(slopes[0], w)], step)", "[(slopes[0], w)])", "weights", "step", 1),
    "batch-norm updates not run": (", *tf.get_collection(tf.GraphKeys.UPDATE_OPS)", "", "weights", "moving_mean", 1),
    "batch-norm momentum": ("0.1 * (moving_mean", "0.01 * (moving_mean", "weights", "moving_mean", 1),
    "staircase lost": (", staircase=True", "", "weights", "w", 2),
    "initializer scale": ("stddev=0.3", "stddev=0.33", "initializer", "tower/kernel", 0),
    "initializer of one number": ("random_uniform([], 1, 2)", "random_uniform([], 1, 3)", "initializer", "gain", 0),
    "initializer's kind": ("tf.random_uniform([], 1, 2)", "tf.random_normal([], 1, 2)", "initializer", "gain", 0),
    "constant initializer": ("tf.constant(0.1, shape=[3])", "tf.zeros([3])", "initializer", "b", 0),
    "sharing lost": ('"tower", reuse=reuse', 'None, "tower"', "variable", "tower_1/kernel", 0),
    "variable renamed": ('name="w"', 'name="weights"', "variable", "w", 0),
    "counter trainable": ("0, trainable=False", "0", "variable", "step", 0),
    "counter's dtype": ("0, trainable=False", "0, dtype=tf.int64, trainable=False", "variable", "step", 0),
    "a step fewer": ("range(4)", "range(3)", "steps", None, 4),
}
# Where the edit itself is not among the lines that made or updated the value.
PLACED_ELSEWHERE = {
    "sharing lost",
    "step not counted",
    "batch-norm updates not run",
    "batch-norm momentum",
    "staircase lost",
    "a step fewer",
}

NATIVE = {
    "RMSProp's accumulator": ("Adam(0.01, epsilon=1e-8)", "RMSprop(0.01, epsilon=1e-10)", "weights"),
    "batch norm in inference mode": ("stddev=0.1)), training=training)", "stddev=0.1)), training=False)", "value"),
    "batch-norm momentum": ("BatchNormalization()", "BatchNormalization(momentum=0.9)", "weights"),
    "a layer left out of the update": (", *second.trainable_weights", "", "weights"),
    "dropout while predicting": ("drop(hidden, training=training)", "drop(hidden, training=True)", "value"),
    "two draws for one": ("    return loss\n", "    return tf.reduce_mean(tf.square(predict(x, True) - y))\n", "value"),
    "another initializer": (
        'second = tf.keras.layers.Dense(6, "tanh"',
        'second = tf.keras.layers.Dense(6, "tanh", True, "he_normal"',
        "initializer",
    ),
    "a bias lost": (
        'first = tf.keras.layers.Dense(6, "tanh"',
        'first = tf.keras.layers.Dense(6, "tanh", False',
        "variable",
    ),
    "the wrong value printed": ("b.numpy()", "w[0].numpy()", "value"),
}
KERAS = {
    "learning rate ignored": ("SGD(0.05)", "SGD()", "weights"),
    "regularizer doubled": ("l2(0.01)", "l2(0.02)", "value"),
    "dropout rate": ("Dropout(0.25)", "Dropout(0.75)", "value"),
    "shuffling lost": ("epochs=2", "epochs=2, shuffle=False", "order"),
    "layer frozen": ("Dense(1)", "Dense(1, trainable=False)", "weights"),
}


def tf1():
    return ["--tf1-python", os.environ["TF2MIGRATE_TF1_PYTHON"]]


def test_the_right_graph_migration_is_the_same(compare, reference):
    result = compare(sample("graph"), on_compat(sample("graph")), *reference)
    assert result["verdict"] == "same", why(result)
    assert result["compared"] == {
        "steps": 4,
        "variables": 7,
        "initializers": 7,
        "values": 5,
        "finished": True,
        "reruns": 0,
    }
    assert result["loss"]["original"] == pytest.approx(result["loss"]["migrated"], rel=1e-5)
    assert len(set(result["loss"]["original"])) == 4


@pytest.mark.parametrize("fault", GRAPH)
def test_a_wrong_graph_migration_is_caught_and_placed(compare, reference, fault):
    right, wrong, kind, name, step = GRAPH[fault]
    migrated = on_compat(sample("graph"))
    result = compare(sample("graph"), replaced(migrated, right, wrong), *reference)
    assert result["verdict"] == "differs", why(result)
    first = result["differences"][0]
    assert (first["kind"], first["step"]) == (kind, step), first
    assert name in (None, first["name"]), first
    assert fault in PLACED_ELSEWHERE or line_of(migrated, right) in lines_named(first), first
    assert result["intended_by"] == []


@pytest.mark.parametrize("traced", [True, False])
def test_the_right_native_rewrite_is_the_same(compare, reference, traced):
    migrated = sample("native") if traced else sample("native").replace("@tf.function\n", "")
    result = compare(sample("session"), migrated, *reference, "--steps", 4)
    assert result["verdict"] == "same", why(result)
    assert result["compared"] == {
        "steps": 4,
        "variables": 10,
        "initializers": 10,
        "values": 8,
        "finished": False,
        "reruns": 0,
    }


@pytest.mark.tf1
@pytest.mark.parametrize("fault", NATIVE)
def test_a_wrong_native_rewrite_is_caught(compare, fault):
    right, wrong, kind = NATIVE[fault]
    original = sample("session").replace("AdamOptimizer", "RMSPropOptimizer" if "RMSProp" in fault else "AdamOptimizer")
    result = compare(original, replaced(sample("native"), right, wrong), *tf1(), "--steps", 3)
    assert result["verdict"] == "differs", why(result)
    assert result["differences"][0]["kind"] == kind, result["differences"][0]


@pytest.mark.tf1
@pytest.mark.parametrize(
    "old",
    [
        "from tensorflow import keras",
        "import tensorflow as tf; tf.enable_eager_execution(); keras = tf.keras",
        "import keras",
    ],
)
@pytest.mark.parametrize("new", ["import keras", "import tf_keras as keras"])
def test_every_keras_is_the_same(compare, old, new):
    original, migrated = (replaced(sample("keras_model"), "from tensorflow import keras", line) for line in (old, new))
    result = compare(original, migrated, *tf1())
    if old == "import keras" and "No module named 'keras'" in str(result["failure"]):
        pytest.skip("the TF1 interpreter has no standalone Keras")
    assert result["verdict"] == "same", why(result)
    assert (result["compared"]["steps"], result["compared"]["values"]) == (6, 10)


@pytest.mark.tf1
@pytest.mark.parametrize("fault", KERAS)
def test_a_wrong_keras_migration_is_caught(compare, fault):
    right, wrong, kind = KERAS[fault]
    result = compare(sample("keras_model"), replaced(sample("keras_model"), right, wrong), *tf1(), "--steps", 2)
    assert result["verdict"] == "differs", why(result)
    assert result["differences"][0]["kind"] == kind, result["differences"][0]
