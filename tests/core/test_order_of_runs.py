"""Any sequence of runs, partial or killed, leaves the files that one run leaves."""

import os
import random

import pytest

from tf2migrate.run import writing
from tf2migrate.run.originals import RECORD

# Each shows the era, needs Keras 2 or graph mode, or has a fix that depends on another module's showing that.
PARTS = [
    "from keras.utils import np_utils\ndef f():\n    return np_utils.to_categorical([0])",
    "from keras.layers import LSTM\ndef f():\n    return LSTM(1)",
    "from keras.optimizers import SGD\ndef f():\n    return SGD(lr=0.1)",
    "import keras\ndef f():\n    return keras.optimizers.Adagrad()",
    "import keras\ndef f():\n    keras.Sequential().save_weights('w.h5')",
    "import keras.backend as K\ndef f():\n    return K.get_session()",
    "import tensorflow as tf\ndef f():\n    return tf.nn.dropout([1.0], 0.8)",
    "import tensorflow as tf\ndef f():\n    return tf.Session()",
    "import tensorflow as tf\ndef f():\n    return tf.layers.dense(tf.ones([1, 1]), 1)",
    "import tensorflow as tf\ndef f(n=8 / 2):\n    return tf.get_variable('w', [n])",
    "import numpy as np\ndef f():\n    return np.float(1)",
    "def f():\n    print 'old'",
    "def f(n=7):\n    return range(n / 2)",
]


def generated(rng):
    names = [f"m{number}" for number in range(rng.randint(3, 5))]
    files = {}
    for index, name in enumerate(names):
        used = [other for other in names[index + 1 :] if rng.random() < 0.6]
        calls = "".join(f"{other}.f()\n" for other in used)
        files[f"{name}.py"] = (
            "".join(f"import {other}\n" for other in used) + rng.choice(PARTS) + "\n" + calls + "f()\n" * (index < 2)
        )
    return files | rng.choice([{}, {"requirements.txt": "tensorflow==1.15.0\n"}])


def contents(program):
    return {path.relative_to(program.root): path.read_bytes() for path in program.root.rglob("*") if path.is_file()}


def fix(program, *names, **settings):
    planned = program.plan(*names, **settings)
    return writing.write(planned, writing.left_waiting(planned))


@pytest.mark.parametrize("seed", range(40))
def test_files_fixed_a_few_at_a_time(project, seed):
    rng = random.Random(seed)
    files = generated(rng)
    whole, parted = project(files), project(files)
    fix(whole)
    names = [name for name in files if name.endswith(".py")]
    rng.shuffle(names)
    while names:
        fix(parted, *[names.pop() for _ in range(min(rng.randint(1, 2), len(names)))])
    fixed = {path: data for path, data in contents(parted).items() if path.suffix == ".py"}
    assert fixed == {path: data for path, data in contents(whole).items() if path.suffix == ".py"}
    fix(parted)
    assert contents(parted) == contents(whole)


@pytest.mark.parametrize("seed", range(200, 216))
def test_rules_applied_a_few_at_a_time(project, seed):
    rng = random.Random(seed)
    files = generated(rng)
    whole, parted = project(files), project(files)
    codes = sorted({found.code for found in whole.fix().fixed}) or ["TFM201"]
    fix(parted, **{rng.choice(["select", "ignore"]): (rng.choice(codes),)})
    fix(parted)
    respelled = {path: data.replace(b"tf.compat.v1.disable", b"tf.disable") for path, data in contents(parted).items()}
    assert respelled == contents(whole)


def test_pin_waits_for_a_rule_that_the_command_line_leaves_out(project):
    files = {"main.py": PARTS[6] + "\nf()\n", "requirements.txt": "tensorflow==1.15.0\n"}
    program = project(files)
    assert "main.py still needs TFM201" in program.cli("fix", "--write", "--select", "TFM307").stdout
    assert program.read("requirements.txt") == files["requirements.txt"]
    program.write("pyproject.toml", '[tool.tf2migrate]\nselect = ["TFM307"]\n')
    program.cli("fix", "--write")
    assert "tensorflow==2." in program.read("requirements.txt")


@pytest.mark.parametrize("seed", range(100, 120))
def test_run_killed_between_two_files(project, seed):
    rng = random.Random(seed)
    files = generated(rng)
    whole, killed = project(files), project(files)
    fix(whole)
    renames, replace = iter(range(rng.randint(1, 5))), os.replace
    if not (child := os.fork()):
        os.replace = lambda *names: replace(*names) if next(renames, None) is not None else os._exit(0)
        try:
            fix(killed)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    fix(killed)
    assert contents(killed) == contents(whole)


OLD = {"main.py": PARTS[0] + "\nimport net\nnet.f()\n", "net.py": PARTS[1] + "\n"}


def test_record_is_kept_only_while_a_file_waits_and_the_user_is_told(project):
    program = project(OLD)
    assert RECORD in program.cli("fix", "--write", "main.py").stdout
    assert program.cli("check", "main.py").returncode == 0
    assert "TFM424" in program.cli("check", "net.py").stdout
    program.cli("fix", "--write", "net.py")
    assert "hard_sigmoid" in program.read("net.py")
    assert not (program.root / RECORD).exists()


def test_no_record_where_the_rest_shows_its_own_era(project):
    program = project({"main.py": PARTS[7] + "\nimport net\nf()\n", "net.py": PARTS[8] + "\nf()\n"})
    fix(program, "main.py")
    assert not (program.root / RECORD).exists()


def test_file_edited_since_still_speaks_for_the_others_and_not_for_itself(project):
    program = project(OLD)
    fix(program, "main.py")
    ported = "import keras\nimport net\nprint(keras.ops.ones(1), keras.layers.GRU(1), net.f())\n"
    program.write("main.py", ported)
    fix(program)
    assert program.read() == ported
    assert "hard_sigmoid" in program.read("net.py")


def test_damaged_record_is_named_and_nothing_is_written(project):
    program = project({**OLD, RECORD: "<<<<<<< HEAD\n"})
    result = program.cli("fix", "--write")
    assert (result.returncode, program.read()) == (2, OLD["main.py"])
    assert f"{RECORD} is damaged" in result.stderr


def test_record_of_a_private_file_is_private(project):
    program = project(OLD)
    (program.root / "main.py").chmod(0o600)
    fix(program, "main.py")
    assert (program.root / RECORD).stat().st_mode & 0o777 == 0o600
