"""Which modules are put on Keras 2, and which code is left alone."""

import pytest

from tf2migrate.api import keras_table
from tf2migrate.api.keras_table import Api

VARIABLE = "TF_USE_LEGACY_KERAS"
TF1_LAYERS = "import tensorflow as tf\n\ndef dense(x):\n    return tf.layers.dense(x, 1)\n"


def test_every_module_that_loads_tensorflow_sets_the_variable_first(project):
    program = project(
        {
            "main.py": "import data\nimport plain\nimport model\n",
            "data.py": '"""Data."""\nfrom __future__ import division\nimport keras.utils\nimport keras.datasets\n',
            "plain.py": "import math\n",
            "model.py": TF1_LAYERS,
            "unrelated.py": "import keras\n",
        }
    )
    program.fix()
    assert [
        name for name in ("main", "data", "plain", "model", "unrelated") if VARIABLE in program.read(f"{name}.py")
    ] == [
        "data",
        "model",
    ]
    assert program.read("data.py").endswith("# Keras 2, for tf.layers.dense\nimport tf_keras as keras\n")


def test_the_finding_names_the_line_in_another_module(project):
    program = project({"main.py": "import keras\nimport model\n", "model.py": TF1_LAYERS})
    [finding] = [each for each in program.check("main.py") if each.code == "TFM401"]
    assert "tf.layers.dense (model.py, line 4)" in finding.message


def test_scripts_that_share_a_module_move_together(project):
    program = project(
        {
            "old.py": "import shared\n" + TF1_LAYERS,
            "other.py": "import keras\nimport shared\n",
            "shared.py": "from keras.layers import Dense\n",
        }
    )
    program.fix()
    assert "import tf_keras as keras" in program.read("other.py")


def test_a_keras_3_script_is_not_dragged_along(project):
    files = {
        "old.py": "import shared\n" + TF1_LAYERS,
        "new.py": "import keras\nimport shared\nprint(keras.ops.ones(1))\n",
        "shared.py": "import tensorflow as tf\n",
    }
    program = project(files)
    program.fix()
    assert VARIABLE in program.read("old.py")
    assert program.read("new.py") == files["new.py"]
    assert VARIABLE not in program.read("shared.py")


def test_a_helper_that_eager_scripts_share_does_not_turn_eager_execution_off(project):
    program = project(
        {
            "serve.py": "from keras import backend as K\nimport net\nsession = K.get_session()\n",
            "train.py": "import keras\nimport net\n",
            "net.py": "from keras.layers import Dense\n",
        }
    )
    program.fix()
    assert ["disable_v2" in program.read(name) for name in ("serve.py", "train.py", "net.py")] == [True, False, False]


def test_a_private_package_under_an_alias_is_respelled_name_by_name(project):
    program = project(
        """
        import keras.engine as KE
        from keras.utils import conv_utils

        print(KE.Layer.__name__, conv_utils.normalize_tuple(1, 2, "size"))
        """
    )
    program.fix()
    assert program.run() == "Layer (1, 1)\n"


def test_tensorflow_2_15_needs_no_variable(project):
    program = project("from keras.layers.core import Dense\nDense(1)\n" + TF1_LAYERS)
    program.fix(target_version="2.15")
    assert program.read().startswith("from keras.layers import Dense\n")


def test_a_file_of_unknown_era_gets_a_note_and_keeps_its_defaults(project):
    source = "from tensorflow import keras\nkeras.layers.LSTM(2)\nkeras.optimizers.SGD(lr=0.1)\n"
    assert [(each.code, each.note) for each in project(source).check()] == [("TFM424", True), ("TFM422", False)]
    assert project(source).codes(from_version="tf2") == ["TFM422"]
    program = project(source)
    program.fix(from_version="tf1")
    assert "hard_sigmoid" in program.read()


@pytest.mark.parametrize(
    "body",
    [
        "model.save('model.keras'); model.save_weights(f'{folder}/a.weights.h5'); model.load_weights('old.h5')",
        "model.save(folder); keras.models.load_model('hf://owner/name'); keras.models.load_model('old.h5')",
        "model.save(folder + '/a.keras', save_format='keras_v3')",
        "model.fit([x, x], [x], steps_per_epoch=3).history['loss']",
        "model.compile('adadelta', 'mse', metrics=['accuracy']); model.fit(x).history['val_accuracy']",
        "model.compile('sgd', 'mse'); model.layers[0].trainable = False; model.fit(x)",
        "keras.layers.GRU(2, recurrent_activation='hard_sigmoid'); keras.layers.Conv2D(8, 3, 2)",
        "keras.layers.Embedding(3, 2, input_length=4); keras.optimizers.RMSprop(clipnorm=1.0)",
        "tf.nest.flatten(model.inputs); tf.zeros(model.outputs[0].shape[1:]); print(model.output_shape)",
        "base = keras.applications.ResNet50(); base.trainable = False; model.fit(x)",
        "try:\n        from keras.utils import np_utils\n    except ImportError:\n        np_utils = keras.utils",
    ],
)
def test_correct_keras_3_code_has_no_finding(project, body):
    source = f"""import keras
import tensorflow as tf

def work(x, folder):
    model = keras.Sequential([keras.Input((2,)), keras.layers.BatchNormalization(), keras.layers.Dense(1)])
    {body}
"""
    assert project(source).check() == []


def test_code_that_chose_keras_2_has_no_finding(project):
    body = "model = keras.Sequential()\nmodel.save('folder')\nmodel.fit_generator(data)\nprint(model.optimizer.lr)\n"
    chosen = f'import os\nos.environ["{VARIABLE}"] = "1"\nfrom tensorflow import keras\n'
    assert project(chosen + body).check() == []
    assert project("import tf_keras as keras\n" + body).check() == []


@pytest.mark.parametrize(
    ("package", "api"), [("keras", Api.KERAS3), ("tf.keras", Api.KERAS3_TF), ("tf_keras", Api.KERAS2)]
)
def test_the_table_agrees_with_the_installed_keras(project, package, api):
    old = (Api.OLD_STANDALONE, Api.OLD_TF)
    entries = [keras_table.exact(name.removeprefix("tensorflow.")) for name, _ in keras_table.NAMES.under("tensorflow")]
    homes = {entry.home for entry in entries if entry.is_in(*old) and entry.home}
    names = sorted(home for home in homes if keras_table.exact(home).is_in(api))
    assert len(names) > 300
    source = (
        f"import keras, tf_keras, tensorflow as tf\nprint(len([{', '.join(f'{package}.{name}' for name in names)}]))"
    )
    assert project(source).run() == f"{len(names)}\n"


def test_a_helper_that_a_graph_script_shares_does_not_put_an_eager_one_in_graph_mode(project):
    program = project(
        {
            "helper.py": "import tensorflow as tf\ndef one():\n    return tf.ones(1)\n",
            "graph.py": "import helper\nimport tensorflow as tf\ntf.compat.v1.disable_eager_execution()\n",
            "main.py": "import helper\nimport tf_keras\nprint(tf_keras.optimizers.Adam(), helper.one().numpy())\n",
        }
    )
    assert program.codes("main.py") == []


OLD_LAYERS = "import tensorflow as tf\n\ndef last(model):\n    return tf.keras.layers.LocallyConnected1D(2, 3)\n"
CHOICE = f"import os\nos.environ['{VARIABLE}'] = '1'\n"


@pytest.mark.parametrize(
    ("start", "codes"),
    [
        (CHOICE + "from . import layers\n", []),
        ("from . import choice, layers\n", []),
        ("from .choice import os\nimport tensorflow\n", []),
        ("from . import layers, choice\n", ["TFM401"]),
    ],
)
def test_a_package_that_chooses_keras_2_in_time_does_so_for_all_its_modules(project, start, codes):
    files = {"__init__.py": start, "choice.py": CHOICE, "layers.py": OLD_LAYERS, "extra.py": OLD_LAYERS}
    program = project({f"pack/{name}": text for name, text in files.items()})
    assert program.codes("pack/layers.py") == program.codes("pack/extra.py") == codes


def test_a_script_inside_such_a_package_does_not_run_its_choice(project):
    program = project({"pack/__init__.py": CHOICE, "pack/train.py": OLD_LAYERS + "last(None)\n"})
    assert program.codes("pack/train.py") == ["TFM401"]


def test_keras_2_that_a_library_hands_on_is_keras_2(project):
    source = "from gpflow.keras import tf_keras\nimport tensorflow as tf\nmodel = tf_keras.Sequential()\n"
    assert project(source + "model.save('folder')\nprint(model.optimizer.lr, tf.ones(1))\n").check() == []


def test_the_switch_stands_apart_from_a_function_that_imports_keras(project):
    program = project("def session():\n    import keras\n    return keras.backend.get_session()\n\n\nsession()\n")
    program.fix()
    assert "get_session\n\n\ndef session():" in program.read()
    program.run()
