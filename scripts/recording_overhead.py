"""Times the steps of a compute-bound model with and without verify's recorder. Exits 1 above 1.5 times.

Each interpreter named (default: this one) needs TensorFlow, 1.15 or 2.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from tf2migrate.verify.interpreter import Interpreter
from tf2migrate.verify.options import DEFAULT_STEPS, DEFAULT_TIMEOUT
from tf2migrate.verify.program import Program
from tf2migrate.verify.tree import Tree
from tf2migrate.verify.workspace import workspace

TARGET = 1.5
ROUNDS = 3
# 2.9 million weights, with dropout, trained by Adam on batches of 1,024. Initialization is timed too.
MODEL = f"""
import time
import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
hidden = x = tf.placeholder(tf.float32, [None, 784])
for width in (1024, 1024, 1024, 10):
    weights = tf.Variable(tf.truncated_normal([int(hidden.shape[1]), width], stddev=0.03))
    hidden = tf.nn.dropout(tf.tanh(tf.matmul(hidden, weights) + tf.Variable(tf.zeros([width]))), rate=0.1)
loss = tf.reduce_mean(tf.square(hidden - x[:, :10]))
train = tf.train.AdamOptimizer().minimize(loss)
batch = np.random.rand(1024, 784).astype("float32")
with tf.Session() as sess:
    wall, cpu = time.perf_counter(), time.process_time()
    sess.run(tf.global_variables_initializer())
    for _ in range({DEFAULT_STEPS}):
        sess.run([train, loss], {{x: batch}})
    print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def measure(python: str, root: Path) -> float:
    times: dict[bool, list[list[float]]] = {False: [], True: []}
    with workspace(root, DEFAULT_TIMEOUT) as space:
        space.load(Tree(root))
        plan = {"folder": str(space.folder), "reference": None, "steps": DEFAULT_STEPS, "jitter": 0, "follows": False}
        for recorded in [False, True] * ROUNDS:
            interpreter = Interpreter(python, "", [])
            finished = space.run(Program("script", "model.py"), interpreter, recording=plan if recorded else None)
            if finished.status != 0:
                sys.exit(finished.errors)
            times[recorded].append([float(word) for word in finished.output.split()])
    plain, probed = ([statistics.median(column) for column in zip(*times[key], strict=True)] for key in times)
    for name, before, after in zip(("wall", "CPU"), plain, probed, strict=True):
        print(f"{python}: {name} {before:.2f} s, recorded {after:.2f} s, {after / before:.2f} times")
    return probed[0] / plain[0]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.py").write_text(MODEL)
        ratios = [measure(python, Path(folder).resolve()) for python in sys.argv[1:] or [sys.executable]]
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
