"""Measures `tf2migrate convert` on ResNet-50, or tries it on every model in tests/convert/programs.

    python scripts/benchmark_convert.py --tf1-python PYTHON [--keep FOLDER] [--try PROGRAM ...]

TensorFlow 1.15 writes the models. It exits 1 if a target is missed, or a model fails.
"""

from __future__ import annotations

import argparse
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests" / "convert"
PROGRAMS = ("large_models", "graphs", "more_graphs", "keras_files")
BATCH, ROUNDS, AGREEMENT = 32, 5, 1e-4


def make(tf1: str, program: str, folder: Path, *models: str) -> None:
    if not (folder / models[0] if models else folder).exists():
        command = [tf1, "-B", str(TESTS / "programs" / f"{program}.py"), str(folder), *models]
        subprocess.run(command, check=True, capture_output=True)


def measured(*command: str) -> tuple[float, float]:
    """Wall seconds, and the peak memory in MB of the largest process."""
    start = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6


def prediction_ratio(frozen: Path, converted: Path) -> float:
    """CPU time of `predict` over that of `Session.run`. They take turns, and the median ratio counts."""
    import numpy as np
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.GraphDef.FromString(frozen.read_bytes()), name="")
    session, model = tf.Session(graph=graph), runpy.run_path(str(converted / "model.py"))["build_model"]()
    model.load_weights(converted / "model.weights.h5")
    images = np.random.default_rng(0).random((BATCH, 224, 224, 3), "float32")
    ratios = []
    for _ in range(1 + ROUNDS):
        start = time.process_time()
        session.run("output:0", {"input:0": images})
        middle = time.process_time()
        model.predict(images, verbose=0)
        ratios.append((time.process_time() - middle) / (middle - start))
    return statistics.median(ratios[1:])


def benchmark(tf1: str, folder: Path) -> bool:
    make(tf1, "large_models", folder / "large_models", "resnet_50")
    frozen, converted = folder / "large_models/resnet_50/frozen.pb", folder / "benchmark"
    _, own = measured(sys.executable, "-c", "import tensorflow")
    seconds, peak = measured(sys.executable, "-m", "tf2migrate", "convert", str(frozen), f"--to={converted}", "--force")
    size = frozen.stat().st_size / 1e6
    print(f"The file has {size:.0f} MB. TensorFlow takes {own:.0f} MB, and the conversion {peak:.0f} MB.\n")
    figures = {
        "Seconds to convert": (seconds, 60),
        "Memory above TensorFlow's own, in file sizes": ((peak - own) / size, 4),
        "Time to predict, over the frozen graph's": (prediction_ratio(frozen, converted), 1.1),
    }
    print("| ResNet-50 | Measured | Target |\n|---|--:|--:|")
    for name, (value, target) in figures.items():
        print(f"| {name} | {value:.3g} | {target} |")
    return all(value < target for value, target in figures.values())


def try_models(tf1: str, folder: Path, programs: list[str]) -> bool:
    verdicts, python = [], runpy.run_path(str(TESTS.parent / "warm_python.py"))["WarmPython"]()
    for program in programs:
        make(tf1, program, folder / program)
        for model in sorted((folder / program).iterdir()):
            done = python.run(model, TESTS / "owner.py")
            found = json.loads(done.stdout.splitlines()[-1]) if done.returncode == 0 else {"text": done.stderr}
            verdicts.append(found.get("difference", 1) < AGREEMENT and not found["without_gradient"])
            said = f"{found['difference']:.1g}  {' '.join(sorted(set(found['layers'])))}" if verdicts[-1] else None
            print(f"{model.name}: {said or 'FAILS: ' + found['text'].strip().splitlines()[-1]}", flush=True)
    print(f"{sum(verdicts)} of {len(verdicts)} give TensorFlow 1.15's outputs, and have a gradient for every weight.")
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tf1-python", required=True)
    parser.add_argument("--keep", type=Path, help="where to keep the models between runs")
    parser.add_argument("--try", dest="programs", nargs="+", choices=PROGRAMS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve()
        return not (
            try_models(args.tf1_python, folder, args.programs) if args.programs else benchmark(args.tf1_python, folder)
        )


if __name__ == "__main__":
    sys.exit(main())
