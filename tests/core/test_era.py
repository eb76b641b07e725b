"""One decision about each program's era, which weak hints don't sway and the user can see and overrule."""

import pytest

MODEL = "import keras\ndef build():\n    return keras.layers.LSTM(1)\n"
CORRECT = "import keras\nimport helper\nprint(keras.layers.LSTM(1).recurrent_activation.__name__, helper.double(1))\n"
DOUBLE = "def double(x):\n    return 2 * x\n"
WEAK_HINTS = {
    "an uncalled function": {"helper.py": f"import tensorflow as tf\n{DOUBLE}def old():\n    return tf.Session()\n"},
    "one that only another uncalled function calls": {
        "helper.py": f"import tensorflow as tf\n{DOUBLE}def old(x):\n    return tf.layers.dense(x, 1)\n"
        "def older():\n    old(tf.placeholder('float32'))\n"
    },
    "a class that nothing makes": {
        "helper.py": f"import tensorflow as tf\n{DOUBLE}class Old:\n    def __init__(self):\n        tf.Session()\n"
    },
    "a helper's own main": {
        "helper.py": f"import tensorflow as tf\n{DOUBLE}def main():\n    tf.Session()\n"
        "if __name__ == '__main__':\n    main()\n"
    },
    "an unused graph function of Keras": {
        "helper.py": f"import keras.backend as K\n{DOUBLE}def old():\n    return K.get_session()\n"
    },
    "a legacy list": {"requirements-legacy.txt": "tensorflow==1.15\n"},
    "a pin in another folder": {"old/requirements.txt": "tensorflow==1.15\n"},
    "pins that disagree": {"requirements.txt": "keras>=3\n", "requirements-gpu.txt": "tensorflow-gpu==1.15\n"},
    "a TF1 script that shares the helper": {"old.py": "import helper\nimport tensorflow as tf\ntf.layers.dense\n"},
    "an import in a string": {"helper.py": f"USAGE = 'import old'\n{DOUBLE}", "old.py": "import tensorflow.contrib\n"},
    "another object's predict_classes": {
        "helper.py": f"import keras\nclass C:\n    def predict_classes(self): ...\nC().predict_classes()\n{DOUBLE}"
    },
}


@pytest.mark.parametrize("hint", WEAK_HINTS)
def test_correct_program_outranks_a_weak_hint(project, hint):
    program = project({"main.py": CORRECT, "helper.py": DOUBLE, **WEAK_HINTS[hint]})
    program.fix()
    assert program.read() == CORRECT
    assert "disable_" not in program.read("helper.py")
    assert "LEGACY" not in program.read("helper.py")
    assert program.run() == "sigmoid 2\n"


@pytest.mark.parametrize(
    "evidence",
    [
        {"helper.py": "import tensorflow as tf\ndef double(x):\n    return inner()\ndef inner():\n    tf.log(1.0)\n"},
        {"helper.py": "import tensorflow as tf\ndef old():\n    tf.log(1.0)\ndouble = globals()['o' + 'ld']\n"},
        {"requirements.txt": "tensorflow==1.15\n"},
        {"requirements.txt": "keras==2.2.4\n"},
    ],
)
def test_code_that_runs_or_a_pin_that_applies_restores_old_defaults(project, evidence):
    program = project({"main.py": CORRECT, "helper.py": DOUBLE, **evidence})
    program.fix()
    assert "hard_sigmoid" in program.read()


def test_doubt_is_said_once_with_every_line_and_the_option(project):
    main = "import net\nimport tensorflow as tf\nv = tf.Variable(1.0)\nprint(v in [tf.Variable(1.0)], net.build())\n"
    program = project({"main.py": main, "net.py": MODEL})
    [doubt] = program.check()
    assert (doubt.path.name, doubt.start.line, doubt.note) == ("main.py", 4, True)
    assert "At net.py:3: LSTM" in doubt.message
    assert "--from tf1" in doubt.why_no_fix
    assert program.check(from_version="tf2") == []
    program.fix(from_version="tf1")
    assert program.run().startswith("False")


def test_helper_of_a_tf1_and_a_tf2_script_serves_both(project):
    helper = """
        import tensorflow as tf
        def for_old():
            return tf.Session().run(tf.nn.dropout(tf.layers.flatten(tf.ones([9, 99])), 0.8))
        def for_new():
            return tf.nn.dropout(tf.ones([999]), 0.5).numpy
    """
    old, new = "import helper\nprint(helper.for_old().max())\n", "import helper\nprint(helper.for_new()().max())\n"
    program = project({"old.py": old, "new.py": new, "helper.py": helper})
    assert [(found.start.line, found.note) for found in program.fix().remaining] == [(5, True)]
    assert program.read("new.py") == new
    assert (program.run("old.py"), program.run("new.py")) == ("1.25\n", "2.0\n")


def test_keras_helper_gives_each_script_its_own_keras(project):
    shown = "print(type(helper.layer()).__module__.split('.')[0])\n"
    files = {
        "helper.py": "from keras.layers import Dense\ndef layer():\n    return Dense(1)\n",
        "old.py": f"import helper\nimport tensorflow as tf\ntf.layers.dense\n{shown}",
        "new.py": f"import keras\nimport helper\nkeras.ops.ones(1)\n{shown}",
    }
    program = project(files)
    program.fix()
    assert program.read("new.py") == files["new.py"]
    assert (program.run("old.py"), program.run("new.py", legacy_keras=False)) == ("tf_keras\n", "keras\n")


def test_era_setting_overrules_what_the_code_shows(project):
    main = "from keras.layers.core import Dense\nimport net\nnet.build()\n"
    program = project(
        {"main.py": main, "net.py": MODEL, "pyproject.toml": '[tool.tf2migrate]\nera = {"main.py" = "tf2"}'}
    )
    assert "TFM424" not in program.cli("check").stdout
    assert "TFM424" in program.cli("check", "--era", "*.py=tf1").stdout
    assert program.cli("check", "--era", "tf1").returncode == 2


def test_verbose_gives_each_program_and_its_evidence(project):
    files = {
        "old.py": "import net\nimport tensorflow as tf\ntf.layers.dense(tf.placeholder('float32'), 1)\n",
        "new.py": "import keras\nprint(keras.ops.ones(1))\n",
        "plain.py": "import net\nprint(net.build())\n",
        "net.py": MODEL,
    }
    assert project(files).cli("check", "--verbose").stdout.splitlines()[:3] == [
        "new.py: TF2, because of keras.ops.ones (new.py, line 2); ends on Keras 3",
        "old.py: TF1, because of tf.layers.dense (old.py, line 3); runs in graph mode; "
        "ends on Keras 2, for tf.layers.dense (old.py, line 3)",
        "plain.py: era unknown, with no evidence either way; ends on Keras 3",
    ]


@pytest.mark.parametrize(
    "size",
    [
        "d if type(d) is int else d.value",
        "d.value if hasattr(d, 'value') else d",
        "isinstance(d, int) and d or d.value",
        "x.shape[1] if isinstance(x.shape[1], int) else x.shape[1].value",
    ],
)
def test_code_that_takes_either_kind_of_dimension_shows_no_era(project, size):
    code = f"import tensorflow as tf\nx = tf.expand_dims([1.0], 0)\nprint([{size} for d in x.shape])\n"
    program = project(code)
    assert program.codes() == []
    assert program.run() == "[1, 1]\n"
