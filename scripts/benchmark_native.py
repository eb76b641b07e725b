"""Times one training step in a Session, after the plain fix, and as `fix --native` converts it.

    python scripts/benchmark_native.py [--rounds N] [NETWORK ...]

Each side has a process of its own. They take turns, and the ratio is the median over the rounds, of CPU time.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tf2migrate.config import Settings
from tf2migrate.run import migration

PROGRAM = """\
import sys
import time

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(0)
images = rng.rand(128, 784).astype("float32")
labels = np.eye(10, dtype="float32")[rng.randint(10, size=128)]

x = tf.placeholder(tf.float32, [None, 784])
y = tf.placeholder(tf.float32, [None, 10])
{network}
loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=logits))
with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
    train = tf.train.{optimizer}Optimizer(0.001).minimize(loss)
sess = tf.Session()
sess.run(tf.global_variables_initializer())

for _ in sys.stdin:
    start = time.process_time()
    for _ in range(10):
        _, value = sess.run([train, loss], {{x: images, y: labels}})
    module = sys.modules.get("tf1_support.traced")
    print(100 * (time.process_time() - start), module.current_model().trace_count if module else 0, flush=True)
"""
DENSE = """\
w1 = tf.Variable(tf.random_normal([784, 512], stddev=0.05))
b1 = tf.Variable(tf.zeros([512]))
w2 = tf.Variable(tf.random_normal([512, 512], stddev=0.05))
b2 = tf.Variable(tf.zeros([512]))
w3 = tf.Variable(tf.random_normal([512, 10], stddev=0.05))
logits = tf.matmul(tf.nn.relu(tf.matmul(tf.nn.relu(tf.matmul(x, w1) + b1), w2) + b2), w3)"""
CONVOLUTIONAL = """\
hidden = tf.reshape(x, [-1, 28, 28, 1])
for filters in (16, 32):
    hidden = tf.layers.batch_normalization(tf.layers.conv2d(hidden, filters, 3), training=True)
    hidden = tf.layers.max_pooling2d(tf.nn.relu(hidden), 2, 2)
logits = tf.layers.dense(tf.layers.flatten(hidden), 10)"""
LSTM = """\
outputs, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(128), tf.reshape(x, [-1, 28, 28]), dtype=tf.float32)
logits = tf.layers.dense(outputs[:, -1], 10)"""
NETWORKS = {
    "dense-sgd": (DENSE, "GradientDescent"),
    "dense-adam": (DENSE, "Adam"),
    "convolutional": (CONVOLUTIONAL, "Adam"),
    "lstm": (LSTM, "Adam"),
}


def start(program: str, root: Path, native: bool) -> subprocess.Popen[str]:
    root.mkdir()
    (root / "main.py").write_text(program)
    for change in migration.plan([root], Settings(root, native=native)).changes:
        change.path.parent.mkdir(exist_ok=True)
        change.path.write_bytes(change.after)
    if native and "Session" in (root / "main.py").read_text():
        raise SystemExit("the benchmark's program wasn't converted")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([sys.executable, "main.py"], cwd=root, text=True, **pipes)


def one_round(process: subprocess.Popen[str]) -> tuple[float, int]:
    """The milliseconds of a step, and how often tier two has traced the model so far."""
    print(file=process.stdin, flush=True)
    milliseconds, traces = process.stdout.readline().split()
    return float(milliseconds), int(traces)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("networks", nargs="*", metavar="NETWORK", help=", ".join(NETWORKS))
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    for name in options.networks or NETWORKS:
        network, optimizer = NETWORKS[name]
        program = PROGRAM.format(network=network, optimizer=optimizer)
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            with start(program, root / "old", False) as old, start(program, root / "new", True) as new:
                first, *rounds = [(one_round(old), one_round(new)) for _ in range(1 + options.rounds)]
        session, native = (statistics.median(times[side][0] for times in rounds) for side in (0, 1))
        ratio = statistics.median(converted[0] / original[0] for original, converted in rounds)
        traces = first[1][1]
        tier = f"tier two, {rounds[-1][1][1] - traces} retraces" if traces else "tier one"
        print(f"{name} ({tier}): Session {session:.2f} ms, converted {native:.2f} ms, ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
