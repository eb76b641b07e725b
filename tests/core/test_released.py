"""What users stored with the first release still opens. That release wrote the files in tests/released."""

import json
from pathlib import Path

from tf2migrate.config import load_settings
from tf2migrate.run import support_files

RELEASED = Path(__file__).parents[1] / "released"
MORE = "\nprint(tf.contrib.training.HParams(rate=2).rate, tf.contrib.framework.nest.flatten_up_to([0], [4]))\n"


def stored(name):
    folder = RELEASED / name
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_settings_are_read_whole():
    settings = load_settings([RELEASED / "script"], {})
    assert settings[1:4] == (("TFM",), ("trainable-global-step",), ("third_party/",))
    assert settings[4:10] == ("tf1", "2.22", False, ("python main.py",), "python", 60)


def test_migrated_script_runs_and_needs_nothing(project):
    program = project(stored("script"))
    assert program.check() == []
    assert program.plan().changes == []
    assert program.run() == "3 [[2]]\n"


def test_support_copy_is_updated_when_a_later_fix_needs_it(project):
    program = project(stored("script"))
    program.write("more.py", "import tensorflow as tf" + MORE)
    assert program.fix().notes == []
    assert program.read("tf1_support/nest.py") == support_files.stamped("nest")
    assert (program.run(), program.run("more.py")) == ("3 [[2]]\n", "2 [4]\n")


def test_notebook_keeps_one_set_up_cell_when_it_needs_more(project):
    program = project(stored("notebook"))
    assert program.check() == []
    notebook = json.loads(program.read("main.ipynb"))
    notebook["cells"][-1]["source"].append(MORE)
    program.write("main.ipynb", json.dumps(notebook).encode())
    program.fix()
    cells = json.loads(program.read("main.ipynb"))["cells"]
    assert len(cells) == len(notebook["cells"])
    program.write("main.py", "\n".join("".join(cell["source"]) for cell in cells).encode())
    assert program.run() == "3 [[2]]\n2 [4]\n"


def test_checkpoint_is_restored_with_its_optimizer(project):
    main = """
        import tensorflow as tf
        from tf2migrate.support.checkpoints import Checkpoints

        w, optimizer = tf.Variable([0.0, 0.0]), tf.compat.v1.train.AdamOptimizer(0.5)
        optimizer.apply_gradients([(tf.zeros(2), w)])
        Checkpoints({"layer/w": w}, optimizer).restore(tf.train.latest_checkpoint("."))
        print("%.2f %.2f %.2f" % (*w.numpy(), optimizer.get_slot(w, "m")[0]))
    """
    assert project({**stored("checkpoints"), "main.py": main}).run() == "0.50 1.50 0.10\n"
