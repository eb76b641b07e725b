"""Options, signatures, version checks and behaviour that changed."""

import pytest

from tests.projects import assert_same_output

HEAD = "import tensorflow as tf\ntf.reset_default_graph()\n"


def messages(project, code, text):
    return [found.message for found in project(HEAD + text).check() if found.code == code]


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("tf.contrib.training.HParams(hparam_def=proto)", "hparam_def"),
        ("tf.contrib.training.HParams(proto)", "hparam_def"),
        ("from tf1_support import hparams\nhparams.HParams(model_structure=x)", "model_structure"),
        ("d = tf.contrib.distributions\nd.MultivariateNormalDiag(0, None, 2)", "scale_identity_multiplier"),
        ("model = tf.estimator.Estimator(f)\nmodel.train(g, no_such_option=1)", "no_such_option"),
        ("tf.contrib.tpu.TPUEstimator(f)", "use_tpu"),
    ],
)
def test_an_unsupported_option_is_reported(project, text, option):
    (message,) = messages(project, "TFM215", text)
    assert option in message


@pytest.mark.parametrize(
    "text",
    [
        "tf.contrib.training.HParams(hparam_def=None, anything=1)",
        "tf.contrib.tpu.TPUEstimator(f, use_tpu=FLAGS.use_tpu)",
        "tf.estimator.Estimator(f).train(g, steps=1)",
        "tf.contrib.layers.fully_connected(x, 2, scope='a')",
    ],
)
def test_a_supported_option_is_not(project, text):
    assert messages(project, "TFM215", text) == []


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("assert tf.__version__ < '2.0.0'", "assertion fails"),
        ("if tf.VERSION[0] != '1':\n    raise RuntimeError", "program stops"),
        ("major, minor, _ = map(int, tf.__version__.split('.'))\nassert major == 1 and minor >= 4", "assertion fails"),
        ("parts = [int(p) for p in tf.version.VERSION.split('.')]\nif parts[1] < 20:\n    old = True", "major version"),
        ("if LooseVersion(tf.__version__) >= '2.0':\n    sys.exit(1)", "program stops"),
        ("f = tf.stack if tf.__version__.startswith('1.') else tf.pack", "0.x"),
    ],
)
def test_a_version_check_that_goes_wrong_is_reported(project, text, problem):
    (message,) = messages(project, "TFM217", text)
    assert problem in message


@pytest.mark.parametrize(
    "text",
    [
        "if LooseVersion(tf.__version__) < LooseVersion('1.12.0'):\n    raise RuntimeError",
        "if int(tf.__version__[0]) >= 2:\n    tf.compat.v1.disable_eager_execution()",
        "if tf.__version__ != wanted():\n    raise RuntimeError",
        "print(tf.__version__)",
    ],
)
def test_a_version_check_that_holds_is_not(project, text):
    assert messages(project, "TFM217", text) == []


# What each prints is TensorFlow 1.15's output.
PROGRAMS = {
    "moved name": (
        "product = tf.matmul([[2.0]], [[3.0]], False, False, False, False, False, False, 'product')\n"
        "print(tf.Session().run('product:0'))",
        "[[6.]]",
    ),
    "renamed keyword": ("print(tf.OptionalSpec(value_structure=tf.TensorSpec([])) is not None)", "True"),
    "xavier as a core initializer": (
        "w = tf.get_variable('w', [3, 3, 2, 4], initializer=tf.contrib.layers.xavier_initializer(seed=5))\n"
        "sess = tf.Session()\nsess.run(w.initializer)\nprint('%.4f' % sess.run(w).sum())",
        "-0.1238",
    ),
    "shapes from the private helpers": (
        "from tensorflow.python.framework import tensor_shape as s\nprint(s.scalar(), s.vector(2), s.matrix(2, 3))",
        "() (2,) (2, 3)",
    ),
    "contrib names kept in private modules": (
        "area = tf.contrib.staging.StagingArea([tf.int32])\nsess = tf.Session()\nsess.run(area.put([tf.constant(4)]))\n"
        "start = tf.contrib.framework.convolutional_delta_orthogonal(seed=1)([1, 1, 1, 1])\n"
        "summary = tf.contrib.deprecated.scalar_summary('a', 1.0)\n"
        "print(*sess.run(area.get()), abs(sess.run(start)).sum(), len(sess.run(summary)),"
        " sess.run(tf.contrib.nn.nth_element([3, 1, 2], 1)),"
        " sess.run(tf.contrib.rnn.transpose_batch_time(tf.zeros([1, 2]))).shape,"
        " sess.run(tf.contrib.distributions.tridiag([1], [2, 2], [3])).tolist())",
        "4 1.0 10 2 (2, 1) [[2, 3], [1, 2]]",
    ),
    "k-means": (
        "from tensorflow.contrib.factorization import KMeans\n"
        "points = tf.constant([[0.0], [2.0], [10.0], [12.0]])\n"
        "*_, scores, _, start, step = KMeans(points, 2, [[1.5], [9.0]]).training_graph()\n"
        "sess = tf.Session()\nsess.run(tf.global_variables_initializer())\nsess.run(start)\nsess.run(step)\n"
        "print(*sess.run(scores[0]), *sess.run('clusters:0').ravel())",
        "1.0 1.0 1.0 1.0 1.0 11.0",
    ),
    "float dimensions": (
        "n = 8\nhalf = n / 2\nx = tf.placeholder(tf.float32)\nx.set_shape([None, half * 3])\n"
        "print(x.shape, tf.get_variable('v', shape=(half,)).shape,"
        " tf.nn.rnn_cell.GRUCell(half).zero_state(1, tf.float32).shape)",
        "(?, 12) (4,) (1, 4)",
    ),
    "a float in a placeholder's shape": ("print(tf.placeholder(tf.float32, [None, 8 / 2]).shape)", "(?, 4)"),
    "transposed shape read later": (
        "x = tf.placeholder(tf.float32, [None, 2, 1])\n"
        "y = tf.nn.conv1d_transpose(x, tf.ones([2, 1, 1]), output_shape=[5, 4, 1], strides=2)\n"
        "z = tf.nn.relu(y)\nprint(z.shape.as_list())",
        "[5, 4, 1]",
    ),
    "exact types": (
        "x = tf.constant(1)\nprint(type(x) is not tf.Tensor,"
        " type(x) in [tf.SparseTensor, tf.Tensor], tf.Tensor == type(1))",
        "False True False",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_fixed_program_gives_tensorflow_1s_output(project, name):
    text, output = PROGRAMS[name]
    program = project(f"{HEAD}{text}\n")
    program.fix()
    assert_same_output(program.run(), output)


@pytest.mark.tf1
@pytest.mark.parametrize("name", PROGRAMS)
def test_those_outputs_are_tensorflow_1s(project, name):
    text, output = PROGRAMS[name]
    assert_same_output(project(f"{HEAD}{text}\n").run(tf1=True).splitlines()[-1], output)


def test_a_quotient_passed_from_another_module_is_converted(project):
    program = project(
        {
            "ops.py": "import tensorflow as tf\ndef bias(name, size):\n    return tf.get_variable(name, [size])\n",
            "main.py": "import ops\nprint(ops.bias('b', size=6 / 2).shape)\n",
        }
    )
    program.fix()
    assert program.run() == "(3,)\n"
