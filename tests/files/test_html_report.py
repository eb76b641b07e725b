"""`--report`. Pages are read with an HTML parser, so text that turned into markup would show."""

import math
from html.parser import HTMLParser

import pytest

from tf2migrate.report.html.chart import line_chart
from tf2migrate.verify.failure import Failure
from tf2migrate.verify.page import verdict_page
from tf2migrate.verify.result import Curve, Difference, Drift, Result
from tf2migrate.verify.tree import Spot

MARKUP = "<img src=x onerror=alert(1)>{{ 7 * 7 }}"
TRAIN = f"""
    import tensorflow as tf  # {MARKUP} \u202e
    import model

    global_step = tf.Variable(0, name="global_step")
    train = tf.train.GradientDescentOptimizer(0.1).minimize(model.loss, global_step=global_step)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        sess.run(train)
"""
FILES = {
    "train.py": TRAIN,
    "model.py": "# coding: latin-1\nimport tensorflow as tf  # é\nloss = tf.square(tf.Variable(1.0))\n".encode(
        "latin-1"
    ),
    "<b>forest.py": "import tensorflow as tf\n\n\ntf.contrib.tensor_forest.make()\ntf.Session().run('x:0')\n",
    "new.py": "import keras\nkeras.ops.ones(1)\n",
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())
        assert not {tag for tag, _ in self.tags} & {"img", "script", "link", "iframe"}
        assert all(attributes.get("href", "#").startswith("#") for _, attributes in self.tags)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.pieces.append(data)


@pytest.mark.parametrize("command", [["check"], ["fix"], ["fix", "--write", "--native"]])
def test_the_plan_has_a_row_for_each_script_and_changes_no_other_output(project, command):
    program, twin = project(FILES), project(FILES)
    done, without = (
        program.cli(*command, "--report", "out.html", errors="replace"),
        twin.cli(*command, errors="replace"),
    )
    assert (done.returncode, done.stdout) == (without.returncode, without.stdout)
    text = Page(program.read("out.html")).text
    assert ("The fixes were saved" in text) == ("--write" in command)
    assert "new.py TF2 Keras 3 0 0 0 no change" in text
    assert "<b>forest.py TF1 no Keras" in text
    assert "declined: it keeps the plain fix <b>forest.py:4" in text
    assert "<b>forest.py:4:1 TFM211" in text
    assert "train.py:4:15 TFM102" in text
    assert "1 0 plain TF2" in text
    assert f"# {MARKUP} \\u202e" in text
    assert "# é" in text


@pytest.mark.parametrize("name", ["main.py", "missing/out.html"])
def test_a_bad_name_is_refused_before_any_work(project, name):
    program = project(TRAIN)
    assert program.cli("fix", "--write", "--report", name).returncode == 2
    assert program.read().startswith("import tensorflow as tf")


def test_the_verdict_has_curves_drift_and_source_lines(project):
    spot = Spot(project(f"a = 1\nw = old()  # {MARKUP}\nb = 2").root / "main.py", 2, None, "w = new()", ["TFM201"])
    result = Result("differs", "main.py", "2.22.0", reference="tf1", reference_tensorflow="1.15.5", notes=[MARKUP])
    result.differences = [Difference("weights", MARKUP, 2, "1 became 2", 1.0, spot)]
    result.loss = Curve("loss", [(1, 3.0, 3.0), (2, 2.0, math.nan), (3, 1.0, 2.5)])
    result.drift = [Drift(f"w{index}", [(1, 0.0), (2, index / 10)]) for index in range(8)]
    text = Page(verdict_page(result)).text
    assert f"First at step 2, in variable {MARKUP}" in text
    assert f"edited by TFM201 1 a = 1 2 w = old() # {MARKUP} ran: w = new() 3 b = 2" in text
    assert "original, step 2: 2 " in text
    assert "migrated, step 3: 2.5 " in text
    assert "NaN and infinity are left out" in text
    assert "w7 w6 w5 w4 w3 w2 2 more" in text


def test_a_failure_has_a_page():
    failure = Failure(f"ValueError: {MARKUP}", [], None, [])
    assert MARKUP in Page(verdict_page(Result("failed", "main.py", "2.22.0", 1.0, failure=failure))).text


def test_the_gates_page_has_its_runs(project):
    program = project("print 'hello'\n")
    assert program.cli("fix", "--write", "--verify", "--report", "out.html").returncode == 0
    assert "passed : main.py on TensorFlow" in Page(program.read("out.html")).text


@pytest.mark.parametrize("logarithmic", [False, True])
@pytest.mark.parametrize("values", [[0.0], [5.0, 5.0], [1e-30, 1e30], [1.0, 1.0 + 1e-12], [0.0, 3e-7, math.inf]])
def test_every_point_lies_inside_its_chart(values, logarithmic):
    chart = line_chart([("a", list(enumerate(values)))], logarithmic)
    points = [point for stretch in chart.traces[0].stretches for point in stretch]
    assert len(points) == sum(map(math.isfinite, values))
    assert all(-1e-9 <= share <= 1 + 1e-9 for point in points for share in point[:2])
    assert 2 <= len({label for _, label in chart.y_ticks}) == len(chart.y_ticks) <= 9
