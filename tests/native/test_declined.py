"""The first tier declines a program whose result it would change, and names the line and the reason."""

import pytest

from tf2migrate.config import Settings
from tf2migrate.native import compiler
from tf2migrate.semantic.project import Project

START = """\
import numpy as np
import tensorflow as tf
x = tf.placeholder(tf.float32, [None, 2])
w = tf.Variable([1.0, 2.0])
sess = tf.Session()
FEED = {x: np.ones((1, 2))}
"""
INIT = "sess.run(tf.global_variables_initializer())\n"
RANGE = "d = tf.data.Dataset.range(4)\n"
ITEM = "it = d.make_initializable_iterator()\nitem = it.get_next()\n"
TWO = f"{RANGE}{ITEM}other = d.make_initializable_iterator()\nsecond = other.get_next()\n"
EPOCHS = "for epoch in range(2):\n    sess.run(it.initializer)  #\n    sess.run(item)"
# The line that is blamed ends in "#".
CASES = {
    "changed in place": f"mask = np.ones(2)\ny = x * mask  #\nmask[0] = 0\n{INIT}sess.run(y, FEED)",
    "another time": "y = x * np.random.rand()  #\nsess.run(y, FEED)",
    "initialized a second time": f"{INIT}sess.run(w.assign([0, 0]))\n{INIT[:-1]}  #",
    "two sessions": "saver = tf.train.Saver()\nother = tf.Session()\nsaver.restore(sess, 'a')\n"
    "saver.restore(other, 'b')\nsess.run(w)  #",
    "seeded or cached": f"{RANGE}d = d.shuffle(4, 1)\n{ITEM}{EPOCHS}",
    "no name that is visible": f"{RANGE}{ITEM}d = d.skip(1)\n{EPOCHS}",
    "another function": f"{RANGE}{ITEM}def read():\n    return sess.run(item)  #\n"
    "for epoch in range(2):\n    sess.run(it.initializer)\n    read()",
    "different iterators": f"{TWO}sess.run(it.initializer)\nfor each in (other, it):\n"
    "    sess.run(each.initializer)  #\n    sess.run([item, second])",
    "which initializer": f"{TWO}for epoch in range(2):\n"
    "    sess.run((it if epoch else other).initializer)  #\n    sess.run([item, second])",
    "same random numbers": "tf.set_random_seed(1)\nnoise = tf.random_normal([2])  #\na = x + noise\nb = x * noise\n"
    "sess.run(a, FEED)\nsess.run(b, FEED)",
    "would restart them": "noise = tf.random_normal([2])\ntf.set_random_seed(1)  #\nsess.run(noise)",
    "is changed in place": "import library\nmask = np.ones(2)\ny = x * mask  #\nlibrary.fill(mask)\nsess.run(y, FEED)",
    "flag is changed": "tf.flags.DEFINE_float('rate', 1, '')\ny = x * tf.flags.FLAGS.rate\n"
    "tf.flags.FLAGS.rate = 2  #\nsess.run(y, FEED)",
    "shards": "y = tf.nn.embedding_lookup([w, w], [1])  #",
    "strings as numbers": "sess.run(x * w, {x: [['1', '2']]})  #",
    "may have changed": "kept = tf.Variable(w)\nsess.run(w.initializer)\nsess.run(w.assign([0, 0]))\n"
    "sess.run(kept.initializer)  #",
    "calls itself": "def again(n):\n    sess.run(w)\n    again(n)  #\nagain(1)",
    "by name": "sess.run('Variable:0')  #",
    "only placeholders": "h = x * 2\nsess.run(h + 1, {h: [[1, 1]]})  #",
    "by identity": "y = tf.cast(x == w, tf.float32)  #\nsess.run(y, FEED)",
    "escapes": "import somewhere\nsomewhere.use(x * w)  #",
    "queue": "names = tf.train.string_input_producer(['a'])  #",
    "UPDATE_OPS": f"y = tf.layers.batch_normalization(x, training=True)\n{INIT}sess.run(y, FEED)  #",
    "same seed": "a = tf.Variable(tf.random_normal([2], seed=1))\nb = tf.Variable(tf.random_normal([2], seed=1))  #",
    "no fixed order": f"v = tf.Variable([0.0, 0.0])\nswap = [w.assign(v), v.assign(w)]  #\n{INIT}sess.run(swap)",
    "differs from one run": "y = x * w\nfor k in range(3):\n    sess.run(y * k, FEED)  #",
    "name of the variable": "again = tf.Variable(1.0)\nprint(again.name)  #",
    "less often": "def f(t):\n    with tf.variable_scope('s', reuse=tf.AUTO_REUSE):\n"
    "        return t * tf.get_variable('v', initializer=np.random.rand())  #\ny = f(x) + f(x)\nsess.run(y, FEED)",
}


@pytest.mark.parametrize("reason", CASES)
def test_blamed_line_and_reason(project, reason):
    program = project(START + CASES[reason] + "\n")
    program.fix()
    path = program.root / "main.py"
    fixed = Project(Settings(program.root), [path])
    outcome = compiler.convert(fixed, {path: fixed.load(path)}, [])
    (blocked,) = outcome.obstacles
    assert reason in blocked.reason
    assert program.read()[blocked.span[0] :].partition("\n")[0].endswith("#")
    assert not outcome.texts


def test_a_program_is_converted_whole_or_not_at_all(project):
    model = "import tensorflow as tf\nx = tf.placeholder(tf.float32)\ny = tf.log(x)\n"
    main = "import tensorflow as tf\nimport model\nprint(tf.Session().run(model.y, {model.x: 1}))\n"
    program = project({"main.py": main, "model.py": model})
    program.fix()
    before = program.read()
    findings = program.check("main.py", native=True)
    assert any("model.py would have to change too" in finding.message for finding in findings)
    program.fix("main.py", native=True)
    assert program.read() == before
    program.fix(native=True)
    assert "Session" not in program.read()
    assert program.run() == "0.0\n"
