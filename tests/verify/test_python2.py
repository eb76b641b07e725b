"""Originals that need Python 2.7."""

import ast
import os
import random

import pytest

from tests.verify.samples import replaced, sample, why
from tf2migrate.verify import python2_probe
from tf2migrate.verify.probe import python2

PYTHON2 = os.environ.get("TF2MIGRATE_PY2_PYTHON")
on_python2 = pytest.mark.skipif(not PYTHON2, reason="needs TensorFlow 1.15 on Python 2.7: set TF2MIGRATE_PY2_PYTHON")

DATA = """\
import random
def batch():
    rows = range(40)
    random.shuffle(rows)
    letters = list(set(u"the alphabet"))
    return [rows[0], random.randint(1, 9), random.choice(rows), random.sample(rows, 3)[2], letters.index("a")]
"""
MAIN = """\
import sys
import tensorflow as tf
from data import batch
x = tf.placeholder(tf.float32, [5])
w = tf.Variable(tf.random_normal([5]), name="w")
shifts = [tf.Variable(float(start)) for start in range(6)]
loss = tf.reduce_mean(tf.square(w + sum(each * each for each in shifts) - tf.nn.dropout(x, 0.8)))
with tf.control_dependencies([loss]):
    train = tf.train.AdamOptimizer(0.1).minimize(loss)
sess = tf.Session()
sess.run(tf.global_variables_initializer())
assert type(sys.argv[1]) is str
for step in xrange(3):
    print "loss", sess.run([train, loss, tf.constant("text")], {x: batch()})[1]
"""


def test_the_lowered_probe_has_no_syntax_of_python3(tmp_path):
    for path in python2_probe.write(tmp_path).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            assert not isinstance(node, ast.JoinedStr | ast.Nonlocal | ast.YieldFrom | ast.NamedExpr), path.name
            assert not any(isinstance(item, ast.Starred) for item in getattr(node, "elts", ())), path.name
            assert not (isinstance(node, ast.Call) and ast.unparse(node) == "super()"), path.name


@pytest.mark.parametrize("size", [1, 2, 7, 21, 22, 85, 86, 1000])
def test_python2_is_given_the_draws_of_python3(size):
    ours, theirs = random.Random(size), random.Random(size)
    items, shuffled = list(range(size)), list(range(size))
    python2.shuffle(ours, items)
    theirs.shuffle(shuffled)
    assert items == shuffled
    assert python2.choice(ours, items) == theirs.choice(items)
    for limits in [(size,), (3, 4 + size, 3), (size, -1, -2)]:
        assert python2.randrange(ours, *limits) == theirs.randrange(*limits)
    for count in (min(size, count) for count in (0, 1, 5, 6, 21, 22, size)):
        assert python2.sample(ours, items, count) == theirs.sample(items, count)


@pytest.mark.tf1
@on_python2
@pytest.mark.parametrize("options", [[], ["--native"]])
def test_a_python2_program_is_compared(project, verify, options):
    result = verify(project({"main.py": MAIN, "data.py": DATA}), "--tf1-python", PYTHON2, *options, "main.py", "word")
    assert (result["verdict"], result["compared"]["steps"], result["compared"]["values"]) == ("same", 3, 6), why(result)


@pytest.mark.tf1
@on_python2
def test_keras_is_recorded_on_python2(project, verify):
    program = sample("keras_model")
    result = verify(
        project(replaced(program, "import numpy as np", "import numpy as np; print 1")),
        "--tf1-python",
        PYTHON2,
        "main.py",
    )
    assert result["verdict"] == "same", why(result)
    assert result["compared"]["steps"]
