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
    "the private writer of events": (
        "from tensorflow.python import pywrap_tensorflow\nwriter = pywrap_tensorflow.EventsWriter(b'events')\n"
        "writer.WriteEvent(tf.Event(step=7))\nwriter.Flush()\n"
        "print([event.step for event in tf.train.summary_iterator(writer.FileName())])",
        "[0, 7]",
    ),
    "TensorBoard's first summaries": (
        "from tensorboard import summary as board\nprint(board.scalar_pb('a', 1.0).value[0].tag)",
        "a/scalar_summary",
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
    "floats in other sizes": (
        "half = 8 / 2\nx = tf.ones([1, 4, 4, 1])\n"
        "print(tf.contrib.rnn.LSTMCell(half, num_proj=half).zero_state(half, tf.float32).h.shape,"
        " tf.nn.dropout(x, 0.5, [1, half, 1, 1]).shape, tf.layers.separable_conv2d(x, 2, [half, half]).shape,"
        " tf.parse_single_example(b'', {'a': tf.FixedLenFeature([half], tf.int64)})['a'].shape)",
        "(4, 4) (1, 4, 4, 1) (1, 1, 1, 2) (4,)",
    ),
    "Dimensions in an output_shape, from a caller": (
        "def grow(x, size):\n    return tf.nn.conv2d_transpose(x, tf.ones([2, 2, 1, 1]), size, [1, 2, 2, 1])\n"
        "x = tf.placeholder(tf.float32, [None, 2, 2, 1])\n"
        "print(grow(x, [3, x.shape[1] * 2, 4, 1]).get_shape())",
        "(3, 4, 4, 1)",
    ),
    "an array as output_shape": (
        "import numpy as np\nsize = np.array([1, 4, 4, 1])\n"
        "print(tf.nn.conv2d_transpose(tf.ones([1, 2, 2, 1]), tf.ones([2, 2, 1, 1]), size, 2))",
        'Tensor("conv2d_transpose:0", shape=(1, 4, 4, 1), dtype=float32)',
    ),
    "a float in a placeholder's shape": ("print(tf.placeholder(tf.float32, [None, 8 / 2]).shape)", "(?, 4)"),
    "transposed shape read later": (
        "x = tf.placeholder(tf.float32, [None, 2, 1])\n"
        "y = tf.nn.conv1d_transpose(x, tf.ones([2, 1, 1]), output_shape=[5, 4, 1], strides=2)\n"
        "z = tf.nn.relu(y)\nprint(z.shape.as_list())",
        "[5, 4, 1]",
    ),
    "attention of the project's own": (
        "from tensorflow.contrib.seq2seq.python.ops.attention_wrapper import (\n"
        "    _BaseAttentionMechanism, _compute_attention)\n"
        "class Own:\n    def __call__(self, query, state):\n"
        "        return self._probability_fn(tf.reduce_sum(self._values, 2), state), state\n"
        "class Plain(Own, _BaseAttentionMechanism):\n    pass\n"
        "class Additive(Own, tf.contrib.seq2seq.BahdanauAttention):\n    pass\n"
        "memory = tf.constant([[[1.0], [2.0], [3.0]]])\n"
        "layer = tf.layers.Dense(1, dtype=tf.float32)\n"
        "both = Additive(1, memory, [2]), Plain(None, memory, lambda s, _: tf.nn.softmax(s), [2], layer)\n"
        "results = [_compute_attention(each, None, None, None)[0][0, 0] for each in both]\n"
        "print(*tf.Session().run(results))",
        "1.7311 1.7311",
    ),
    "exact types": (
        "x = tf.constant(1)\nprint(type(x) is not tf.Tensor,"
        " type(x) in [tf.SparseTensor, tf.Tensor], tf.Tensor == type(1), x.__class__ == tf.Tensor)",
        "False True False True",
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


def test_private_names_from_before_1_15_are_replaced(project):
    program = project(
        """
        import tensorflow as tf
        from tensorflow.python.eager import context
        from tensorflow.python.feature_column.feature_column import numeric_column
        from tensorflow.python.ops import spectral_ops
        from tensorflow.python.ops.rnn_cell_impl import _RNNCell

        if context.in_graph_mode():
            print(context.in_graph_mode() + 1, isinstance(tf.nn.rnn_cell.GRUCell(1), _RNNCell), numeric_column("a").key)
        print(tf.Session().run(spectral_ops.rfft([1.0, 1.0])).real)
        print(tf.Session().run(tf.contrib.linalg.LinearOperatorTriL(tf.ones([2, 2])).to_dense()).sum())
        """
    )
    program.fix()
    assert program.run().split() == ["2", "True", "a", "[2.", "0.]", "3.0"]


def test_a_quotient_of_python_2_sizes_a_tensor(project):
    program = project(f"{HEAD}width = 8\nprint(tf.zeros([2, width / 4]).shape)\n")
    program.fix()
    assert program.run() == "(2, 2)\n"


@pytest.mark.parametrize(("use", "count"), [("tf.contrib.layers.flatten", 1), ("tf.estimator.Estimator", 0)])
def test_compat_v1_code_that_needs_contrib_ran_on_tensorflow_1(project, use, count):
    code = "import tensorflow as tf\nx = tf.compat.v1.placeholder(tf.float32, [2])\n"
    code += f"tf.maximum(0.1, tf.reduce_sum(x * x) / tf.reduce_sum(x))\n{use}(x)\n"
    assert project(code).codes().count("TFM226") == count
