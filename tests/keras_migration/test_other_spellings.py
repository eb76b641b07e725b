"""The programs in programs/: old ones print what TF 1.15 printed once fixed, and current ones are left alone."""

import pytest

from tests.headline.cases import read_cases
from tests.projects import assert_same_output

SHOW = """import numpy as np
def show(label, value):
    print(label, *["%.4f" % (round(float(v), 4) + 0.0) for v in np.ravel(value)])
"""
CASES = read_cases(__file__)
old = pytest.mark.parametrize("case", [case for case in CASES if case.output], ids=lambda case: case.name)
current = pytest.mark.parametrize("case", [case for case in CASES if not case.output], ids=lambda case: case.name)


@old
def test_fixed_program_prints_what_tf1_did(project, case):
    program = project({**case.files, "show.py": SHOW})
    program.fix()
    assert_same_output(program.run(), case.output)


@pytest.mark.tf1
@pytest.mark.parametrize("case", [case for case in CASES if case.same_on_tf1], ids=lambda case: case.name)
def test_the_recorded_output_is_tf1s(project, case):
    assert_same_output(project({**case.files, "show.py": SHOW}).run(tf1=True), case.output)


@current
def test_current_code_has_no_finding(project, case):
    program = project(case.files)
    assert all(found.note and found.is_doubt for found in program.check())
    assert program.check(from_version="tf2") == []


def test_imports_that_move_to_one_module_share_a_line(project):
    program = project("""
        from keras.layers.core import Dense
        from keras.layers.pooling import MaxPooling2D  # kept apart
        from keras.layers.embeddings import Embedding as Table
        print(Dense, MaxPooling2D, Table)
    """)
    program.fix()
    assert program.read().splitlines()[:2] == [
        "from keras.layers import Dense, Embedding as Table",
        "from keras.layers import MaxPooling2D  # kept apart",
    ]


def test_a_new_import_goes_above_the_support_package(project):
    program = project("""
        from keras.layers.recurrent import LSTM
        from keras.models import Sequential
        Sequential([LSTM(1)]).compile("adadelta", "mse")
    """)
    program.fix()
    lines = program.read().splitlines()
    assert lines.index("import keras") < lines.index("from tf1_support import keras_compat")


def test_a_layout_that_old_keras_wrote_as_yaml_loads(project):
    program = project("""
        from keras.layers.core import Dense
        from keras.models import Sequential, model_from_yaml
        text = Sequential([Dense(2, input_dim=3)]).to_yaml()
        print(model_from_yaml(text.replace("batch_input_shape:", "batch_input_shape: !!python/tuple")).output_shape)
    """)
    program.fix()
    assert program.run() == "(None, 2)\n"


def test_two_fixes_at_the_last_argument_stay_apart(project):
    program = project("""
        from keras.layers.core import Dense
        from keras.models import Sequential
        model = Sequential([Dense(1, input_dim=1)])
        model.predict([1.0, 2.0])
    """)
    program.fix()
    assert "model.predict(np.array([1.0, 2.0]), verbose=0)" in program.read()


@pytest.mark.parametrize(
    ("pin", "lstm", "gru"),
    [
        ("keras==2.2.4", ("hard_sigmoid", "implementation=1"), ("hard_sigmoid", "reset_after=False")),
        ("keras==2.3.1", (), ("reset_after=False",)),
    ],
)
def test_recurrent_defaults_are_those_of_the_pinned_keras(project, pin, lstm, gru):
    source = "from keras.layers import GRU, LSTM\nLSTM(1, dropout=0.5)\nGRU(1)\n"
    program = project({"main.py": source, "requirements.txt": f"tensorflow==1.15.0\n{pin}\n"})
    program.fix()
    words = "hard_sigmoid", "implementation=1", "reset_after=False"
    assert [tuple(word for word in words if word in line) for line in program.read().splitlines()[-2:]] == [lstm, gru]


def test_a_layer_whose_base_depends_on_the_version_gets_real_tensors(project):
    program = project("""
        import keras
        import tensorflow as tf
        if tf.__version__ < "2.13":
            from keras.engine.base_layer import BaseRandomLayer
        else:
            from keras.layers import Layer as BaseRandomLayer
        class Twice(BaseRandomLayer):
            def call(self, inputs):
                return tf.concat((inputs, inputs), axis=1)
        print(Twice()(keras.Input((2,))).shape)
    """)
    assert program.check() == []


def test_an_initializer_in_graph_mode_returns_no_variable(project):
    program = project("""
        from keras import backend as K
        from keras.layers.core import Dense
        def twos(shape, dtype=None):
            return K.variable([[2.0]])
        layer = Dense(1, kernel_initializer=twos)
        layer.build((None, 1))
        print(K.get_session().run(layer.kernel))
    """)
    program.fix()
    assert "return K.variable([[2.0]]).initial_value" in program.read()
    assert program.run() == "[[2.]]\n"


def test_keras_23_keeps_the_old_penalty_and_has_the_new_losses(project):
    source = """
from keras.layers import Dense
from keras.models import Sequential
Sequential([Dense(2, activity_regularizer="l2")]).compile("sgd", "hinge")
"""
    program = project({"main.py": source, "requirements.txt": "tensorflow==1.15.0\nkeras==2.3.1\n"})
    program.fix()
    assert 'summed_over_batch("l2")' in program.read()
    assert '"hinge"' in program.read()


def test_a_dropout_mask_for_each_gate_trains_on_keras_3(project):
    program = project("""
        import numpy as np
        from keras.layers.recurrent import GRU, LSTM
        from keras.models import Sequential
        model = Sequential([LSTM(2, dropout=0.3, return_sequences=True), GRU(1, dropout=0.3, implementation=1)])
        model.compile("sgd", "mse")
        model.train_on_batch(np.ones((2, 3, 4)), np.ones((2, 1)))
        print([layer.cell.dropout_mask_count for layer in model.layers])
    """)
    program.fix()
    assert program.run() == "[4, 3]\n"


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ('model.compile(**{"optimizer": "adadelta", "loss": "mse"})', "TFM435"),
        ('(lambda loss: model.compile("sgd", loss, ["accuracy"]))("binary_crossentropy")', "TFM428"),
        ('model.compile(**{"optimizer": "adam", "loss": "mse"})', None),
    ],
)
def test_settings_of_compile_that_cannot_be_restored_are_reported(project, call, code):
    start = "from keras.layers.core import Dense\nfrom keras.models import Sequential\nmodel = Sequential([Dense(3)])\n"
    assert [found.code for found in project(start + call).fix().remaining] == [code] * bool(code)


@pytest.mark.parametrize(("name", "code"), [("layers.LSTM", "TFM424"), ("optimizers.Adadelta", "TFM435")])
@pytest.mark.parametrize(
    "question", ["kind is {}", "kind.__name__", "isinstance(made, kind)", "isinstance(made, (int, kind))"]
)
def test_a_class_that_the_program_asks_about_stays_a_class(project, name, code, question):
    source = f"""
import keras.layers.core
def make(kind=keras.{name}):
    made = kind(1)
    print({question.format(f"keras.{name}")})
make()
"""
    program = project({"main.py": source, "requirements.txt": "tensorflow==1.15.0\n"})
    assert [found.code for found in program.fix().remaining] == [code]
    assert f"kind=keras.{name})" in program.read()
