"""However a lost name is reached, the fixed program runs and nothing is left to report."""

import pytest

from tests.projects import assert_same_output

HPARAMS = "print(make(rate=3).rate)\n"
CELL = "print(cell(3).output_size)\n"
FORMS = {
    "written out": "import tensorflow as tf\nmake = tf.contrib.training.HParams\n" + HPARAMS,
    "from the module": "from tensorflow.contrib.training import HParams as make\n" + HPARAMS,
    "from contrib": "from tensorflow.contrib import training as t\nmake = t.HParams\n" + HPARAMS,
    "from tensorflow": "from tensorflow import contrib\nt = contrib.training\nmake = t.HParams\n" + HPARAMS,
    "import as": "import os, tensorflow.contrib.training as t\nmake = t.HParams\n" + HPARAMS,
    "plain import": "import tensorflow.contrib.training\nmake = tensorflow.contrib.training.HParams\n" + HPARAMS,
    "deep path": "from tensorflow.contrib.training.python.training.hparam import HParams as make\n" + HPARAMS,
    "deep module": "from tensorflow.contrib.training.python.training import hparam\nmake = hparam.HParams\n" + HPARAMS,
    "star": "from tensorflow.contrib.training import *\nmake = HParams\n" + HPARAMS,
    "getattr": "import tensorflow as tf\nmake = getattr(tf.contrib.training, 'HParams')\n" + HPARAMS,
    "getattr of contrib": "import tensorflow as tf\nmake = getattr(tf, 'contrib').training.HParams\n" + HPARAMS,
    "getattr at run time": "import tensorflow as tf\ncell = getattr(tf.contrib.rnn, 'GRU' + 'Cell')\n" + CELL,
    "module as an argument": "import tensorflow as tf\ncell = (lambda m: m.NASCell)(tf.contrib.rnn)\n" + CELL,
    "tuple assignment": "import tensorflow as tf\nr, t = tf.contrib.rnn, tf.contrib.training\ncell = r.GRUCell\n"
    + CELL,
    "class attribute": "import tensorflow as tf\nclass A:\n    rnn = tf.contrib.rnn\ncell = A.rnn.NASCell\n" + CELL,
    "core cell by name": "from tensorflow.contrib.rnn import GRUCell as cell\n" + CELL,
    "several homes": (
        "from tensorflow.contrib.rnn import (\n    GRUCell,  # plain\n    NASCell,\n    static_rnn,\n)\n"
        "cell = GRUCell if static_rnn else NASCell\n" + CELL
    ),
    "in a function": "def make(**k):\n    import tensorflow as tf\n    return tf.contrib.training.HParams(**k)\n"
    + HPARAMS,
    "on a shared line": "import os; from tensorflow.contrib import training; make = training.HParams\n" + HPARAMS,
    "in an f-string": "import tensorflow as tf\nprint(f'{tf.contrib.training.HParams(rate=3).rate}')\n",
    "with a fallback of None": (
        "try:\n    from tensorflow.contrib.training import HParams as make\nexcept ImportError:\n    make = None\n"
        + HPARAMS
    ),
    "as a base class with a fallback": (
        "try:\n    from tensorflow.contrib.training import HParams\nexcept Exception:\n    HParams = object\n"
        "class make(HParams):\n    pass\n" + HPARAMS
    ),
    "after a check for 0.x": (
        "import tensorflow as tf\nif tf.__version__ >= '1.0':\n    cell = tf.contrib.rnn.GRUCell\nelse:\n"
        "    cell = tf.nn.rnn_cell.GRUCellV0\n" + CELL
    ),
    "after a try for 0.x": (
        "import tensorflow as tf\ntry:\n    make = tf.HParams\nexcept AttributeError:\n"
        "    make = tf.contrib.training.HParams\n" + HPARAMS
    ),
    "unused": "from tensorflow.contrib import tensor_forest, slim\nimport tensorflow.contrib.ffmpeg\nprint(3)\n",
    "silenced warning": "import tensorflow as tf\ntf.contrib._warning = None\nprint(3)\n",
    "keras": "from tensorflow.contrib.keras.api.keras.layers import Dense\nprint(Dense(3).units)\n",
    "tensorflow_core": "from tensorflow_core.python.framework import ops\nprint(3 * bool(ops.Tensor))\n",
    "re-export of a core class": (
        "from tensorflow.contrib.tpu.python.tpu import tpu_optimizer\n"
        "print(3 * bool(tpu_optimizer.CrossShardOptimizer))\n"
    ),
    "projector": (
        "from tensorflow.contrib.tensorboard.plugins import projector\n"
        "print(len(projector.ProjectorConfig(model_checkpoint_path='abc').model_checkpoint_path))\n"
    ),
    "audio": "from tensorflow.contrib.framework.python.ops import audio_ops\nprint(3 * bool(audio_ops.mfcc))\n",
    "private function": "from tensorflow.python.util.nest import is_sequence\nprint(is_sequence([]) + 2)\n",
    "private module": "from tensorflow.python.training import training_ops\nprint(3 * bool(training_ops.apply_adam))\n",
    "private layer": (
        "import tensorflow as tf\nfrom tensorflow.python.layers import core\ntf.reset_default_graph()\n"
        "print(3 * isinstance(core.Dense(1), tf.layers.Layer))\n"
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_fixed_program_runs(project, form):
    program = project(FORMS[form])
    assert [found.message for found in program.fix().remaining if not found.note] == []
    assert program.run() == "3\n", program.read()


@pytest.mark.tf1
@pytest.mark.parametrize("form", FORMS)
def test_the_original_ran_on_tensorflow_1(project, form):
    assert project(FORMS[form]).run(tf1=True).splitlines()[-1] == "3"


def test_only_the_module_changes_in_an_import_of_several_lines(project):
    names = "(\n    flatten,  # keeps the batch\n    softmax,\n)\n"
    program = project("from tensorflow.contrib.layers import " + names + "print(flatten, softmax)\n")
    program.fix()
    assert program.read().startswith("from tf1_support.layers import " + names)


@pytest.mark.parametrize("taking", ["from common import rnn, make", "from common import *"])
def test_a_name_that_other_modules_take_keeps_working(project, taking):
    program = project(
        {
            "common.py": "import tensorflow as tf\nfrom tensorflow.contrib.training import HParams as make\n"
            "rnn = tf.contrib.rnn\n",
            "main.py": f"{taking}\nprint(rnn.GRUCell(make(n=2).n).output_size, rnn.NASCell(3).output_size)\n",
        }
    )
    program.fix()
    assert program.run() == "2 3\n"


def test_an_import_with_no_replacement_fails_only_where_it_is_needed(project):
    program = project("""
        from tensorflow.contrib.tensor_forest.python import tensor_forest

        def build(kind):
            if kind == "linear":
                return kind
            elif tensor_forest.ForestHParams:
                return tensor_forest.RandomForestGraphs

        def describe(kind):
            if kind == "forest":
                return tensor_forest.ForestHParams
            return kind

        print(describe("linear"))
        """)
    remaining = program.fix().remaining
    assert {(found.code, "ydf" in found.why_no_fix) for found in remaining} == {("TFM211", True)}
    assert program.run() == "linear\n"


def test_a_name_that_the_stand_in_lacks_is_reported_before_and_after(project):
    program = project("from tensorflow.contrib import rnn\nprint(rnn.NASCell, rnn.GridLSTMCell)\n")
    for _ in range(2):
        (left,) = [found for found in program.check() if found.needs_person]
        assert "GridLSTMCell" in left.message
        program.fix()
    assert "from tf1_support import rnn" in program.read()


def test_an_import_by_name_is_reported(project):
    (found,) = project("import importlib\nlayers = importlib.import_module('tensorflow.contrib.layers')\n").check()
    assert (found.code, found.fix) == ("TFM211", None)


def test_2_15_keeps_the_real_estimator(project):
    program = project("import tensorflow as tf\nprint(tf.estimator.DNNClassifier, tf.contrib.tpu.TPUEstimator)\n")
    planned = program.fix(target_version="2.15")
    assert "print(tf.estimator.DNNClassifier, tf.estimator.tpu.TPUEstimator)" in program.read()
    assert [change.path.name for change in planned.changes] == ["main.py"]


def test_an_estimator_with_no_stand_in_points_to_2_15(project):
    (found,) = [
        f for f in project("import tensorflow as tf\ntf.estimator.BaselineClassifier()\n").check() if f.needs_person
    ]
    assert "--target-version 2.15" in found.why_no_fix


def test_distributions_of_one_file_can_be_combined(project):
    program = project("""
        import tensorflow as tf
        tfd = tf.contrib.distributions
        wide = tfd.TransformedDistribution(tf.distributions.Normal(0.0, 1.0), tfd.bijectors.Exp())
        apart = tfd.kl_divergence(tfd.Normal(0.0, 1.0), tf.distributions.Normal(1.0, 1.0))
        print("%.4f %.4f" % tuple(tf.Session().run([wide.prob(1.0), apart])))
        """)
    program.fix()
    assert_same_output(program.run(), "0.3989 0.5000")


@pytest.mark.parametrize(
    "code",
    [
        "import tensorflow as tf\nif tf.__version__.startswith('1'):\n    slim = tf.contrib.slim\n"
        "else:\n    import tf_slim as slim\n",
        "import tensorflow as tf\nif hasattr(tf, 'contrib'):\n    print(tf.contrib.rnn)\n",
        "import tensorflow as tf\ntf.Session()\nconcat = tf.concat\n"
        "if 'concat_v2' in dir(tf):\n    concat = tf.concat_v2\n",
        "class tf:\n    contrib = 1\nprint(tf.contrib)\n",
        "import tensorflow as tf\ntf.random.set_seed(1)\nprint(tf.name_from_a_later_release)\n",
        "from tensorflow.python.ops import math_ops\nprint(math_ops.reduce_sum)\n",
    ],
)
def test_working_code_is_left_alone(project, code):
    assert [found.message for found in project(code).check() if found.code.startswith("TFM21")] == []
