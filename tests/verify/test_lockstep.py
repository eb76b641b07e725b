"""Rounding that training magnifies is no difference, and hides none."""

import os
from textwrap import dedent

import pytest

from tests.verify.samples import on_compat, replaced, sample, why

pytestmark = [pytest.mark.usefixtures("warm"), pytest.mark.slow]

# The gradient of `shift` is zero but for rounding, of which Adam makes whole steps.
GRAPH = """\
import numpy as np
import tensorflow as tf
x = tf.placeholder(tf.float32, [32, 4])
table = tf.Variable(tf.random_normal([9, 16]), name="table")
w = tf.Variable(tf.random_normal([4, 16]), name="w")
shift = tf.Variable(tf.random_normal([16]), name="shift")
hidden = (tf.matmul(x, w) + tf.gather(table, np.arange(32) % 5)) + shift
hidden -= tf.reduce_mean(hidden, 0)
loss = 100 * tf.reduce_mean(tf.square(tf.tanh(hidden) - x[:, :1])) + 0.05 * tf.nn.l2_loss(w)
train = tf.train.AdamOptimizer(0.01).minimize(loss)
sess = tf.Session()
sess.run(tf.global_variables_initializer())
for _ in range(3):
    sess.run(train, {x: np.random.randn(32, 4)})
"""
SUMMED_OTHERWISE = on_compat(replaced(GRAPH, "tf.reduce_mean(hidden, 0)", "tf.reduce_sum(hidden * 3, 0) / 96"))
EAGER = """\
import numpy as np
import tensorflow as tf
table = tf.Variable(tf.random.normal([9, 16]), name="table")
w = tf.Variable(tf.random.normal([4, 16]), name="w")
shift = tf.Variable(tf.random.normal([16]), name="shift")
optimizer = tf.compat.v1.train.AdamOptimizer(0.01)
@tf.function
def step(x):
    with tf.GradientTape() as tape:
        hidden = (tf.matmul(x, w) + tf.gather(table, np.arange(32) % 5)) + shift
        hidden -= tf.reduce_sum(hidden * 3, 0) / 96
        loss = 100 * tf.reduce_mean(tf.square(tf.tanh(hidden) - x[:, :1])) + 0.05 * tf.nn.l2_loss(w)
    optimizer.apply_gradients(zip(tape.gradient(loss, [table, w, shift]), [table, w, shift]))
for _ in range(3):
    step(tf.constant(np.random.randn(32, 4), tf.float32))
"""
# Stands for a kink that isn't known: rounding flips it on one side, and from one start only.
STILL = "import tensorflow as tf\nw = tf.Variable([2.0, 3.0], name='w')\nloss = tf.reduce_sum(tf.square(w))\n"
STILL += "train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)\nsess = tf.Session()\n"
STILL += "sess.run(tf.global_variables_initializer())\nsess.run(train)\n"
FLIPPED = on_compat(replaced(STILL, "square(w)", "square(w - 0.02 * tf.cast(tf.equal(w, 2.0), tf.float32))"))


def tf1():
    return "--tf1-python", os.environ["TF2MIGRATE_TF1_PYTHON"]


@pytest.mark.parametrize(
    "migrated", [SUMMED_OTHERWISE, EAGER, EAGER.replace("@tf.function\n", "")], ids=["graph", "traced", "eager"]
)
def test_magnified_rounding_needs_no_excuse(compare, reference, migrated):
    result = compare(GRAPH, migrated, *reference, "--strict")
    assert (result["verdict"], result["lockstep"], result["excused"]) == ("same", True, []), why(result)
    drift = {each["name"]: each for each in result["drift"]}
    assert drift["shift"]["steps"] == [1, 2, 3]
    assert drift["shift"]["relative"][0] > 0.1 > 1e-4 > drift["w"]["relative"][0]


@pytest.mark.tf1
@pytest.mark.parametrize(
    ("migrated", "right", "wrong", "detail"),
    [
        (SUMMED_OTHERWISE, "(0.01)", "(0.0101)", "it moved by"),
        (SUMMED_OTHERWISE, "0.05 *", "0.0505 *", "its weight in the loss"),
        (EAGER, "0.05 *", "0.0505 *", "its gradient"),
        (EAGER, "100 *", "101 *", "its gradient"),
    ],
    ids=["rate", "weight in a graph", "small weight", "large weight"],
)
def test_an_error_of_one_percent_is_caught_beside_it(compare, migrated, right, wrong, detail):
    result = compare(GRAPH, replaced(migrated, right, wrong), *tf1())
    assert result["verdict"] == "differs", why(result)
    assert detail in result["differences"][0]["detail"]
    assert result["differences"][0]["step"] == 1


@pytest.mark.tf1
@pytest.mark.parametrize(
    "kink",
    [
        "tf.nn.relu(h)",
        "tf.nn.leaky_relu(h)",
        "tf.abs(h)",
        "tf.maximum(h, 0.2 * h)",
        "tf.minimum(0.0, h)",
        "tf.nn.max_pool(1 + tf.reshape(tf.stack([h, 0 * h], 1), [1, 1, -1, 1]), [1, 1, 2, 1], [1, 1, 2, 1], 'VALID')",
    ],
)
def test_an_activation_on_a_kink_needs_no_excuse(compare, kink):
    program = replaced(STILL, "[2.0, 3.0]", "[0.0] + [1.0, -1.0] * 200")
    program = replaced(program, "loss = tf.reduce_sum(tf.square(w))", f"h = w + 1e-6\nloss = tf.reduce_sum({kink})")
    result = compare(program, on_compat(replaced(program, "+ 1e-6", "- 1e-6")), *tf1(), "--strict")
    assert (result["verdict"], result["lockstep"]) == ("same", True), why(result)


@pytest.mark.tf1
def test_a_small_error_is_caught_among_flipped_relus(compare):
    program = replaced(STILL, "[2.0, 3.0]", "[0.0] * 2 + [1.0] * 998")
    loss = "h = w + 1e-6\nloss = 1.0 * tf.reduce_sum(tf.nn.relu(h))"
    program = replaced(program, "loss = tf.reduce_sum(tf.square(w))", loss)
    migrated = replaced(replaced(program, "+ 1e-6", "- 1e-6"), "= 1.0 *", "= 1.01 *")
    result = compare(program, on_compat(migrated), *tf1())
    assert (result["verdict"], result["differences"][0]["relative"]) == ("differs", pytest.approx(0.01, 0.02))


@pytest.mark.parametrize(
    ("term", "detail"),
    [
        ("1.01e-7 * tf.nn.l2_loss(w)", "its weight in the loss was 1e-07, and is 1.01e-07 now"),
        ("[1.01e-7] * tf.nn.l2_loss(w)", "its weight in the loss was 1e-07, and is 1.01e-07 now"),
        ("tf.nn.l2_loss(w) / 5e6", "its weight in the loss was 1e-07, and is 2e-07 now"),
        ("(tf.nn.l2_loss(w) + tf.nn.l2_loss(w)) * 5e-8", None),
        ("tf.reduce_sum(5e-8 * tf.square(w))", None),
    ],
)
def test_the_weight_of_a_faint_term_is_compared(compare, term, detail):
    program = replaced(STILL, "tf.square(w))", "tf.square(w)) + 1e-7 * tf.nn.l2_loss(w)")
    result = compare(program, on_compat(replaced(program, "1e-7 * tf.nn.l2_loss(w)", term)), "--compare")
    assert result["verdict"] == ("differs" if detail else "same"), why(result)
    assert [each["detail"] for each in result["differences"]] == [detail] * bool(detail)


@pytest.mark.tf1
@pytest.mark.parametrize("old", ["from tensorflow import keras", "import keras"])
def test_keras_is_kept_in_step(compare, old):
    program = replaced(sample("keras_model"), "SGD(0.05)", "SGD(0.05, 0.5)")
    wrong = replaced(program, "SGD(0.05, 0.5)", "SGD(0.05, 0.51)")
    result = compare(
        replaced(program, "from tensorflow import keras", old),
        wrong,
        *tf1(),
    )
    assert (result["lockstep"], result["differences"][0]["step"]) == (True, 2), why(result)
    assert not any("gradient" in each["detail"] or each["kind"] == "value" for each in result["differences"])


def test_an_excuse_is_in_the_first_line_and_strict_refuses_it(project, command, compare):
    options = "--compare", "--original", project(STILL).root, "main.py"
    status, output, _ = command(project(FLIPPED), "verify", *options)
    assert status == 0
    assert output.splitlines()[0].endswith("excused 1 difference of up to 0.0055 (not seen again from nudged weights)")
    result = compare(STILL, FLIPPED, "--compare", "--strict")
    assert (result["verdict"], result["differences"][0]["name"], result["excused"]) == ("differs", "w", [])


def test_the_first_line_says_that_training_was_never_reached(project, command, compare):
    program = replaced(STILL, "run(train)", "run(loss)")
    status, output, _ = command(project(program), "verify", "--compare", "main.py")
    assert (status, output.splitlines()[0].endswith("; training was never reached")) == (0, True)
    result = compare(program, on_compat(program), "--compare", "--strict")
    assert (result["verdict"], result["training"]) == ("not compared", "not reached")


def test_a_difference_in_kind_is_never_excused(compare):
    program = STILL + "import os\nprint(sess.run(tf.constant(os.urandom(9))))\n"
    assert compare(program, on_compat(program), "--compare")["verdict"] == "not compared"


@pytest.mark.tf1
def test_a_traced_model_draws_in_order_and_runs_in_lockstep(project, verify):
    program = """\
        import numpy as np
        import tensorflow as tf
        x = tf.placeholder(tf.float32, [8, 6, 4])
        cells = [tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.GRUCell(4), output_keep_prob=0.5) for _ in range(2)]
        outputs = tf.nn.static_bidirectional_rnn(*cells, tf.unstack(x, 6, 1), None, None, tf.float32, [6] * 8)
        hidden = tf.add_n(outputs[0]) + tf.Variable(tf.random_uniform([8]), name="shift")
        loss = 100 * tf.reduce_sum(tf.tanh(hidden - tf.reduce_mean(hidden, 0)) * x[:, 0, :1])
        train = tf.train.AdamOptimizer(0.01).minimize(loss)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for _ in range(2):
                sess.run(train, {x: np.random.randn(8, 6, 4)})
    """
    result = verify(project(dedent(program)), *tf1(), "--native", "--strict", "main.py")
    assert (result["verdict"], result["lockstep"]) == ("same", True), why(result)


@pytest.mark.tf1
@pytest.mark.parametrize(("weight", "verdict"), [("0.5", "same"), ("0.505", "differs")])
def test_scipys_evaluations_are_steps(project, verify, weight, verdict):
    program = replaced(STILL, "tf.square(w))", "tf.square(w)) + 0.5 * tf.reduce_sum(tf.exp(w))")
    program = replaced(program, "sess.run(train)", "tf.contrib.opt.ScipyOptimizerInterface(loss).minimize(sess)")
    migrated = project(replaced(program, "0.5", weight))
    migrated.fix()
    result = verify(migrated, *tf1(), "--original", project(program).root, "--steps", 3, "--strict", "main.py")
    assert (result["verdict"], result["compared"]["steps"]) == (verdict, 3), why(result)
