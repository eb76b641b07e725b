"""The second tier lists everything that stands in a script's way, and leaves that script with the plain fix."""

import pytest

START = """\
import tensorflow as tf
x = tf.placeholder(tf.float32, [None, 1, 1], name="x")
y, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(1), x, dtype=tf.float32)
"""
KEEPS_ONE = "class Agent:\n    def __init__(self):\n        self.sess = tf.Session()  #\n"
# Each line that is blamed ends in "#".
CASES = {
    "by its name": "sess = tf.Session()\nfeed = {'x:0': 1}\nsess.run(y, feed)  #",
    "has options": "tf.Session().run(y, None, None)  #",
    "open together": "one = tf.Session()\ntwo = tf.Session()  #\none.run(y)\ntwo.run(y)",
    "its own values": f"{KEEPS_ONE}agents = [Agent() for _ in range(2)]",
    "isn't the project's": "import library\nlibrary.export(tf.Session())  #",
    "of a graph": "sess = tf.Session()\ntf.get_default_graph().get_operations()  #",
    "both builds": "sess = tf.Session()\nprint(tf.square(y), sess.run(y))  #",
    "another run's fetches": "sess = tf.Session()\nsess.run(y * sess.run(y))  #",
    "a step is traced": "import threading\nsess = tf.Session()\nthreading.Thread().start()  #",
    "has a target": "tf.Session('local')  #",
    "of a Saver": "sess = tf.Session()\ntf.train.Saver().last_checkpoints  #",
    "one-shot": "item = tf.data.Dataset.range(2).make_one_shot_iterator().get_next()\nwith tf.Session():\n"
    "    item.eval()\nwith tf.Session():  #\n    item.eval()",
}


def obstacles(program):
    return [finding for finding in program.check(native=True) if finding.code == "TFM502"]


@pytest.mark.parametrize("reason", CASES)
def test_blamed_line_and_reason(project, reason):
    program, plain = project(START + CASES[reason] + "\n"), project(START + CASES[reason] + "\n")
    (blocked,) = obstacles(program)
    assert reason in blocked.message
    assert blocked.line.rstrip().endswith("#")
    program.fix(native=True)
    plain.fix()
    assert program.read() == plain.read()


def test_every_obstacle_is_listed(project):
    chosen = ("by its name", "isn't the project's", "of a Saver")
    found = obstacles(project(START + "\n".join(CASES[reason] for reason in chosen) + "\n"))
    assert [next(reason for reason in chosen if reason in finding.message) for finding in found] == list(chosen)


def test_a_script_is_held_back_by_one_that_shares_its_runs(project):
    program = project(
        {
            "model.py": f"{START}def predict(sess):\n    return sess.run(y)\n",
            "main.py": "import tensorflow as tf\nimport model\nmodel.predict(tf.Session())\n",
            "export.py": "import tensorflow as tf\nimport model\ns = tf.Session()\nmodel.predict(s)\ns.sess_str\n",
        }
    )
    messages = [finding.message for finding in obstacles(program)]
    assert any(message.startswith("main.py can't be converted: export.py uses this too") for message in messages)
    program.fix(native=True)
    assert "traced" not in program.read("model.py")
