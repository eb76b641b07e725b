"""Times one training step of a 512-wide network: in a Session, and as `fix --native` converts it.

    python scripts/benchmark_native.py [--rounds N]

Both run in this process, in alternating rounds, and the ratio is of their median CPU times.
"""

from __future__ import annotations

import argparse
import runpy
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tf2migrate.config import Settings
from tf2migrate.run import migration

PROGRAM = """\
import numpy as np
import tensorflow.compat.v1 as tf

rng = np.random.RandomState(0)
images = rng.rand({batch}, 784).astype("float32")
labels = np.eye(10, dtype="float32")[rng.randint(10, size={batch})]

with tf.Graph().as_default():
    x = tf.placeholder(tf.float32, [None, 784])
    y = tf.placeholder(tf.float32, [None, 10])
    w1 = tf.Variable(tf.random_normal([784, 512], stddev=0.05))
    b1 = tf.Variable(tf.zeros([512]))
    w2 = tf.Variable(tf.random_normal([512, 512], stddev=0.05))
    b2 = tf.Variable(tf.zeros([512]))
    w3 = tf.Variable(tf.random_normal([512, 10], stddev=0.05))
    hidden = tf.nn.relu(tf.matmul(tf.nn.relu(tf.matmul(x, w1) + b1), w2) + b2)
    loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=tf.matmul(hidden, w3)))
    train = tf.train.{optimizer}(0.001).minimize(loss)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())


def step():
    _, value = sess.run([train, loss], {{x: images, y: labels}})
    return value
"""
STEPS_A_ROUND = 10


def converted(program: str, root: Path) -> str:
    (root / "main.py").write_text(program)
    for change in migration.plan([root], Settings(root, native=True)).changes:
        change.path.parent.mkdir(exist_ok=True)
        change.path.write_bytes(change.after)
    text = (root / "main.py").read_text()
    if "Session" in text:
        raise SystemExit("the benchmark's program wasn't converted")
    return text


def step_of(program: str, folder: Path, name: str) -> Callable[[], Any]:
    (folder / name).write_text(program)
    step: Callable[[], Any] = runpy.run_path(str(folder / name))["step"]
    step()
    return step


def milliseconds(step: Callable[[], Any]) -> float:
    start = time.process_time()
    for _ in range(STEPS_A_ROUND):
        step()
    return 1000 * (time.process_time() - start) / STEPS_A_ROUND


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--batch", type=int, default=128)
    options = parser.parse_args()
    for optimizer in ("GradientDescentOptimizer", "AdamOptimizer"):
        program = PROGRAM.format(optimizer=optimizer, batch=options.batch)
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            sys.path.insert(0, str(root))
            new = converted(program, root)
            steps = [step_of(program, root, "old.py"), step_of(new, root, "new.py")]
            rounds = [[milliseconds(step) for step in steps] for _ in range(options.rounds)]
        session, native = (statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"{optimizer}: Session {session:.2f} ms, converted {native:.2f} ms, ratio {native / session:.2f}")


if __name__ == "__main__":
    main()
