import json
import os
import re

import nbclient
import nbformat
import pytest

from tests import forms
from tf2migrate.run.registry import all_rules

FENCE = re.compile(r"^```ipython (\w+)\n(.*?)\n```$", re.M | re.S)


def notebook_project(project, *cells):
    return project({"main.ipynb": forms.notebook(cells)})


def cells_of(program):
    return ["".join(cell["source"]) for cell in json.loads(program.read("main.ipynb"))["cells"][1:]]


@pytest.mark.parametrize("rule", [rule for rule in all_rules() if rule.code.startswith("TFM6")], ids=lambda r: r.code)
def test_the_examples_on_its_page_are_true(project, rule):
    examples = dict(FENCE.findall(rule.page.read_text()))
    assert notebook_project(project, examples["ok"]).codes() == []
    program = notebook_project(project, examples.get("before") or examples["reported"])
    assert set(program.codes()) == {rule.code}
    program.fix()
    assert cells_of(program) == [examples.get("after") or examples["reported"]]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("%tensorflow_version 1.x", ""),
        ("%tensorflow_version 1.15  # Colab only\na = 1", "# Colab only\na = 1"),
        ("try:\n  %tensorflow_version 1.x\nexcept Exception:\n  pass", "try:\n  pass\nexcept Exception:\n  pass"),
        ("pip install tensorflow==1.15", "pip install tensorflow"),
        ("%pip install -U tensorflow==1.*  # old", "%pip install -U tensorflow  # old"),
        ("!pip3 -q install 'tensorflow>=1.13,<2.0' six", "!pip3 -q install tensorflow six"),
        ('!{sys.executable} -m pip install "tensorflow-gpu < 2"', "!{sys.executable} -m pip install tensorflow"),
        ("!pip install tensorflow~=1.15.0 \\\n  Keras==2.2.4", "!pip install tensorflow \\\n  keras"),
        ("!conda install -y tensorflow=1.14 numpy=1", "!conda install -y tensorflow numpy=1"),
        ("%%bash\ncd a && pip install tensorflow==1.15.0rc3", "%%bash\ncd a && pip install tensorflow"),
        ("%tensorflow_version 1.x\n!pip install 'h5py<3.0.0'", "!pip install h5py"),
    ],
)
def test_a_request_for_tensorflow_1_is_fixed(project, before, after):
    program = notebook_project(project, before)
    assert program.fix().remaining == []
    assert cells_of(program) == [after]


@pytest.mark.parametrize(
    "cell",
    [
        "!pip install tensorflow==2.15.1 'tensorflow<3' tensorflow~=2.1",
        "!pip install tensorflow-addons==0.9 my-tensorflow==1.0 tensorflow-text==1.15",
        "!pip install numpy==1.16",
        "!pip uninstall -y tensorflow==1.15",
        "# !pip install tensorflow==1.15",
        "%%bash\n# pip install tensorflow==1.15",
        "%%markdown\nWe used to pip install tensorflow==1.15",
        "%%writefile Dockerfile\nRUN pip install tensorflow==1.15",
        "advice = '!pip install tensorflow==1.15'",
    ],
)
def test_other_lines_get_no_finding(project, cell):
    assert notebook_project(project, cell).codes() == []


def test_an_import_after_a_magic_is_fixed_in_place(project):
    program = notebook_project(project, "%time import tensorflow as tf", "x = tf.contrib.layers.xavier_initializer()")
    assert program.fix().remaining == []
    assert cells_of(program)[0].startswith("%time import tensorflow.compat.v1 as tf")
    assert "contrib" not in cells_of(program)[1]


def test_the_install_follows_the_target_version(project):
    program = notebook_project(project, "!pip install tensorflow==1.15")
    program.fix(target_version="2.15")
    assert cells_of(program) == ['!pip install "tensorflow==2.15.*"']


def test_a_migrated_notebook_runs_from_top_to_bottom_alone_in_an_empty_folder(project, tmp_path):
    program = notebook_project(
        project,
        "%tensorflow_version 1.x\nimport tensorflow as tf\nnames = !echo shell",
        "%time sizes = tf.contrib.training.HParams(units=2)",
        "%%time\nx = tf.placeholder(tf.float32, [1, 3])\n"
        "y = tf.layers.dense(tf.log(x), sizes.units, kernel_initializer=tf.ones_initializer())",
        "with tf.Session() as sess:\n"
        "    sess.run(tf.global_variables_initializer())\n"
        "    print(names[0], '%.4f %.4f' % tuple(sess.run(y, {x: [[1, 2, 3]]})[0]))",
    )
    assert program.fix().remaining == []
    assert os.listdir(program.root) == ["main.ipynb"]
    book = nbformat.reads(program.read("main.ipynb"), as_version=4)
    nbformat.validate(book)
    client = nbclient.NotebookClient(
        book, kernel_name="python3", timeout=600, resources={"metadata": {"path": tmp_path}}
    )
    client.execute()
    printed = [output.text for output in book.cells[-1].outputs if output.get("name") == "stdout"]
    assert printed == ["shell 1.7918 1.7918\n"]  # log 1 + log 2 + log 3
