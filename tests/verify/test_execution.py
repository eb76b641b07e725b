"""`verify` without a comparison, on the fork servers."""

import json

import pytest

from tf2migrate.verify.known_errors import explain

pytestmark = pytest.mark.usefixtures("warm")

PROGRAM = """
    import sys
    import tensorflow as tf
    x = tf.placeholder(tf.float32)
    with tf.Session() as sess:
        open("result.txt", "w").write(str(sess.run(x * 2, {x: 3})))
    assert sys.argv[1:] in ([], ["--steps", "a b"]), sys.argv
"""


def notebook(*cells):
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": c} for c in cells]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}).encode()


def contents(p):
    return {path: path.read_bytes() for path in p.root.rglob("*") if path.is_file()}


def test_the_fixed_program_runs_and_the_tree_is_left_alone(project, verify):
    p = project({"main.py": PROGRAM, "result.txt": "mine"})
    before = contents(p)
    assert verify(p, "main.py", "--steps", "a b")["verdict"] == "passed"
    assert contents(p) == before


def test_a_module_runs_with_its_arguments(project, verify):
    p = project({"pkg/__init__.py": "", "pkg/train.py": PROGRAM})
    assert verify(p, "-m", "pkg.train", "--steps", "a b")["verdict"] == "passed"
    assert verify(p, "-m", "pkg.train", "other")["verdict"] == "failed"


def test_full_paths_and_links_into_the_project_lead_to_the_copy(project, verify):
    p = project(
        {"main.py": "import sys\nfor name in (sys.argv[1][6:], 'link'):\n    open(name, 'w').write('x')", "a": "mine"}
    )
    (p.root / "link").symlink_to(p.root / "a")
    assert verify(p, "main.py", f"--out={p.root}/a")["verdict"] == "passed"
    assert p.read("a") == "mine"


def test_a_failure_points_at_the_users_line_and_names_the_rule(project, verify):
    model = """
        import tensorflow as tf
        def build():
            global_step = tf.Variable(1 // 0, name="global_step")
            return tf.train.AdamOptimizer().minimize(tf.placeholder(tf.float32), global_step=global_step)
    """
    p = project(
        {"model.py": model, "main.py": "import tensorflow as tf\nimport model\ntf.Session().run(model.build())"}
    )
    failure = verify(p, "main.py")["failure"]
    assert failure["error"].startswith("ZeroDivisionError")
    assert [(at["path"], at["line"], at["rules"]) for at in failure["locations"]] == [
        ("model.py", 3, ["TFM102"]),
        ("main.py", 3, []),
    ]


def test_an_error_in_a_graph_points_at_the_line_that_made_the_op(project, verify):
    p = project("import tensorflow as tf\nx = tf.placeholder(tf.float32)\nsess = tf.Session()\nsess.run(x + 1)")
    failure = verify(p, "main.py")["failure"]
    assert "You must feed a value" in failure["error"]
    assert [at["line"] for at in failure["locations"]] == [2, 4]


def test_an_error_in_a_traced_function_points_into_it(project, verify):
    p = project("import tensorflow as tf\n@tf.function\ndef f(x):\n    return x + 'a'\nf(tf.ones(1))")
    assert [at["line"] for at in verify(p, "main.py")["failure"]["locations"]] == [4, 5]


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("np.array([[1], [1, 2]])", "dtype=object"),
        ("int(np.ones(1))", ".item()"),
        ("np.uint8(1) * 256", "astype"),
        ("np.array([1], copy=False)", "np.asarray"),
        ("np.vstack(x for x in [[1]])", "list()"),
        ("np.linspace(0, 1, 4 / 2)", "//"),
        ("import a_missing_package", "can't find a_missing_package"),
        ("import argparse; p = argparse.ArgumentParser(); p.add_argument('x'); p.parse_args()", "needs arguments"),
        ("input()", "typed input"),
    ],
)
def test_errors_that_only_show_at_run_time_are_explained(project, verify, code, advice):
    assert advice in verify(project(f"import numpy as np\n{code}"), "main.py")["failure"]["help"]


def test_a_missing_package_is_named_as_pip_knows_it():
    assert explain("ModuleNotFoundError: No module named 'sklearn'").endswith("pip install scikit-learn")
    assert explain("KeyError: 'x'") is None


def test_an_exit_status_is_a_failure_and_its_words_stay_text(project, command):
    status, output, _ = command(project("import sys\nprint('\\x1b]0;[bold]gave up')\nsys.exit(3)"), "verify", "main.py")
    assert status == 1
    assert "exited with status 3" in output
    assert "| \\x1b]0;[bold]gave up" in output


def test_a_notebook_runs_in_its_folder_with_its_magics(project, verify):
    cells = (
        "%tensorflow_version 1.x\n!exit 1\nimport tensorflow as tf\n%env SIZE=3",
        "%%writefile helper.py\ndef double(x):\n\n    return 2 * x",
        "from __future__ import division\nimport os, helper\nopen('beside.txt')\n%time x = tf.placeholder(tf.int32)",
        "%%time\nsize = tf.contrib.training.HParams(size=int(os.environ['SIZE'])).size\n"
        "assert tf.Session().run(helper.double(x), {x: size}) == 6",
    )
    result = verify(project({"nb/a.ipynb": notebook(*cells), "nb/beside.txt": "", "setup.cfg": ""}), "nb/a.ipynb")
    assert result["verdict"] == "passed", result["failure"]
    assert "not run (cell" in result["notes"][0]


def test_a_notebooks_failure_gives_the_cell_and_line(project, verify):
    cells = "import tensorflow as tf\nhp = tf.contrib.training.HParams(a=1)", "%%time\nsess = tf.Session()\n1 / 0"
    [at] = verify(project({"a.ipynb": notebook(*cells)}), "a.ipynb")["failure"]["locations"]
    assert (at["path"], at["cell"], at["line"], at["code"]) == ("a.ipynb", 2, 3, "1 / 0")


def test_a_notebook_is_compared(project, verify, reference):
    cells = (
        "import tensorflow as tf\n%matplotlib inline\nw = tf.Variable(tf.random_normal([2]))",
        "train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(w * w))\nsess = tf.Session()",
        "sess.run(tf.global_variables_initializer())\nwhile True:\n    sess.run(train)",
    )
    result = verify(project({"a.ipynb": notebook(*cells)}), *reference, "a.ipynb")
    assert (result["verdict"], result["compared"]["steps"]) == ("same", 10)


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ([], "name the program"),
        (["-m"], "name the program"),
        (["absent.py"], "no such file"),
        (["--steps", "3", "main.py"], "--steps is for a comparison"),
        (["--compare", "--original", "nowhere", "main.py"], "neither a folder nor a git revision"),
    ],
)
def test_bad_arguments_are_refused(project, command, argv, message):
    status, _, errors = command(project(PROGRAM), "verify", *argv)
    assert status == 2
    assert message in errors
