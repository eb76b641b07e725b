"""Which version a file is taken to be written for, and what the program around it then gets."""

import pytest

SESSION = """
    import tensorflow as tf
    import noise
    with tf.Session() as sess:
        print("%.2f" % sess.run(noise.drop(tf.ones([1000]))).max())
"""
NOISE = """
    import tensorflow as tf
    def drop(x):
        return tf.nn.dropout(x, 0.8)
"""
EAGER_TF2 = """
    import tensorflow as tf
    import noise
    tf.random.set_seed(0)
    print("%.2f" % noise.drop(tf.ones([1000])).numpy().max())
"""


def test_module_with_no_evidence_follows_its_importer(project):
    program = project({"main.py": SESSION, "noise.py": NOISE})
    assert program.check("noise.py") == [found for found in program.check() if found.path.name == "noise.py"] != []
    program.fix()
    assert program.run() == "1.25\n"


def test_same_module_under_tf2_code_is_correct(project):
    assert project({"main.py": EAGER_TF2, "noise.py": NOISE}).check() == []


def test_module_under_both_is_reported_and_not_guessed(project):
    program = project({"main.py": SESSION, "new.py": EAGER_TF2, "noise.py": NOISE})
    assert [(found.path.name, found.code) for found in program.fix().remaining] == [("noise.py", "TFM204")]


def test_tape_inside_a_session_program_is_no_sign_of_tf2(project):
    program = project({"main.py": SESSION, "noise.py": NOISE + "    tape = tf.GradientTape()\n"})
    program.fix()
    assert program.run() == "1.25\n"


def test_half_migrated_session_program_runs_and_its_doubtful_call_is_reported(project):
    program = project("""
        import tensorflow as tf
        tf.config.list_physical_devices()
        x = tf.placeholder(tf.float32)
        dropped = tf.nn.dropout(x, 0.8)
        print(tf.Session().run(x + 1, {x: 1}))
    """)
    assert [found.code for found in program.fix().remaining] == ["TFM204"]
    assert program.run() == "2.0\n"


@pytest.mark.parametrize(
    ("helper", "expected"),
    [
        ("def use(x):\n    return x == 0", "False"),
        ("def use(x):\n    return len({item: 1 for item in [x]})", "1"),
        ("def use(x):\n    return x.get_shape()[-1].value", "3"),
    ],
)
def test_eager_program_keeps_tf1_semantics_in_modules_without_tensorflow(project, helper, expected):
    main = (
        "import tensorflow as tf\nimport helper\ntf.enable_eager_execution()\nprint(helper.use(tf.Variable([0, 1, 2])))"
    )
    program = project({"main.py": main, "helper.py": helper})
    program.fix()
    assert program.run().strip() == expected


def test_dimension_value_under_the_weaker_switch(project):
    imports = "import tensorflow.compat.v1 as tf\ntf.disable_eager_execution()\n"
    program = project(imports + "print(tf.placeholder('float32', [3]).shape[0].value)")
    program.fix()
    assert program.run() == "3\n"


def test_from_settles_only_where_there_is_no_evidence(project):
    program = project({"alone.py": NOISE, "main.py": EAGER_TF2, "noise.py": NOISE})
    assert [(found.path.name, found.note) for found in program.check()] == [("alone.py", True)]
    assert {found.path.name for found in program.check(from_version="tf1")} == {"alone.py"}


def test_module_shared_with_an_eager_program_leaves_the_mode_to_its_callers(project):
    eager = EAGER_TF2.replace("tf.random.set_seed(0)", "").replace(
        "import noise", "tf.enable_eager_execution(); import noise"
    )
    program = project({"main.py": SESSION, "eager.py": eager, "noise.py": NOISE + "    scope = tf.variable_scope\n"})
    program.fix()
    assert program.run() == program.run("eager.py") == "1.25\n"


@pytest.mark.parametrize(("argv", "expected"), [([], "graph 0.0\n"), (["eager"], "eager 0.0\n")])
def test_mode_chosen_by_a_flag_keeps_both(project, argv, expected):
    program = project("""
        import sys
        import tensorflow as tf
        if sys.argv[1:]:
            tf.enable_eager_execution()
            print("eager", tf.log(1.0).numpy())
        else:
            x = tf.placeholder(tf.float32)
            print("graph", tf.Session().run(tf.log(x), {x: 1.0}))
    """)
    program.fix()
    assert program.run("main.py", *argv) == expected


@pytest.mark.parametrize(
    "imports",
    [
        "from tensorflow import *\nfrom builtins import print",
        "from tensorflow import (Session,  # runs it\n    placeholder, keras)",
        "import tensorflow.nn\nSession, placeholder = tensorflow.Session, tensorflow.placeholder",
        "try: import tensorflow as t\nexcept ImportError: t = None\nSession = t.Session; placeholder = t.placeholder",
        "import tensorflow as tf\nv1 = tf.compat.v1\nSession, placeholder = v1.Session, v1.placeholder",
    ],
)
def test_import_style(project, imports):
    program = project(imports + "\nx = placeholder('float32')\nprint(Session().run(x + 1, {x: 1}))\n")
    program.fix()
    assert program.run() == "2.0\n"
    assert program.read().count("#") == imports.count("#")


@pytest.mark.parametrize(
    "imports",
    [
        "from tensorflow.nn.rnn_cell import GRUCell as Cell",
        "from tensorflow.nn.rnn_cell import *\nCell = GRUCell",
        "import tensorflow.nn.rnn_cell as cells\nCell = cells.GRUCell",
    ],
)
def test_imported_cells_are_the_ones_that_tf_nn_has(project, imports):
    program = project(
        f"import tensorflow as tf\n{imports}\nprint(Cell is tf.nn.rnn_cell.GRUCell, Cell.__module__[:8])\n"
    )
    program.fix()
    assert program.run() == "True tf_keras\n"


def test_file_that_makes_no_tensor_gets_no_switch(project):
    words = "import tensorflow as tf\nexists = tf.gfile.Exists\n"
    program = project({"main.py": SESSION + "    import words\n", "noise.py": NOISE, "words.py": words})
    program.fix()
    assert program.read("words.py") == words.replace("tensorflow", "tensorflow.compat.v1")


def test_switch_is_spelled_out_when_the_import_rule_is_ignored(project):
    program = project("import tensorflow as tf\ntf.placeholder('float32')\n")
    program.fix(ignore=("TFM201",))
    assert "tf.compat.v1.disable_v2_behavior()" in program.read()


@pytest.mark.parametrize(
    "code",
    [
        "import tensorflow.compat.v1 as tf\ndef build():\n    return tf.placeholder('float32')",
        "import tensorflow.compat.v1 as tf\ntf.disable_eager_execution()\ntf.placeholder('float32')",
        "import tensorflow.compat.v1 as tf\ndef f():\n    tf.placeholder('float32')\nwith tf.Session():\n    f()",
        "import tensorflow as tf\ntf.compat.v1.logging.set_verbosity(1)\nprint(tf.nn.dropout([1.0], 0.2))",
        "import tensorflow as tf\ntry:\n    log = tf.log\nexcept AttributeError:\n    log = tf.math.log",
        "import tensorflow as tf\nOLD = tf.__version__ < '2'\nif OLD:\n    tf.set_random_seed(0)",
    ],
)
def test_code_that_runs_on_tf2_gets_no_floor_finding(project, code):
    assert project(code).check(select=("TFM20",)) == []
