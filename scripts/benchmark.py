"""Times whole tf2migrate commands beside tf_upgrade_v2, in one run, and compares the ratios with the targets.

Run it with the Python that holds tf2migrate and TensorFlow, on Linux or macOS. Exits 1 if a target is missed.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

PACKAGES = ["bert-tensorflow==1.0.1", "tflearn==0.3.2", "graph-nets==1.0.5", "stable-baselines==2.10.2"]
FOLDERS = ["bert", "tflearn", "graph_nets", "stable_baselines"]
OURS = str(Path(sys.executable).with_name("tf2migrate"))
THEIRS = str(Path(sys.executable).with_name("tf_upgrade_v2"))

HEAD = "import tensorflow as tf\n\n\n"
FUNCTION = "def f{0}(v):\n    return tf.log(v + {0})\n\n\n"
TAIL = (
    "with tf.Session() as sess:\n    x = tf.placeholder(tf.float32, [2])\n    print(sess.run(f0(x), {x: [2.0, 3.0]}))\n"
)


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def lay_out_inputs(work: Path, installed: Path | None) -> None:
    if installed is None:
        installed = work / "installed"
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*pip, "--target", str(installed), *PACKAGES], check=True)
    for folder in FOLDERS:
        shutil.copytree(installed / folder, work / "tree" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for number in range(10):
        shutil.copytree(work / "tree", work / "ten_trees" / f"copy{number}")
    for name, functions in {"short": 11, "long": 25_000}.items():
        (work / name).mkdir()
        (work / name / "main.py").write_text(HEAD + "".join(map(FUNCTION.format, range(functions))) + TAIL)


def group_megabytes(group: int) -> float:
    """The memory of a process and its workers together. Pages that they share count once for each."""
    table = subprocess.run(["ps", "-A", "-o", "pgid=,rss="], capture_output=True, text=True, check=True).stdout
    return sum(int(rss) for pgid, rss in map(str.split, table.splitlines()) if int(pgid) == group) / 1024


def measure(command: list[str], inputs: Path, *, watch_memory: bool) -> Cost:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        folder = shutil.copytree(inputs, Path(scratch, "project"))
        samples = [0.0]
        done = threading.Event()
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, start_new_session=True)

        def watch() -> None:
            while watch_memory and not done.wait(0.25):
                samples.append(group_megabytes(child.pid))

        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        done.set()
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read().decode(errors="replace")
        if child.returncode not in (0, 1) or "Traceback (most recent call last)" in printed:
            sys.exit(f"{' '.join(command)} failed with exit code {child.returncode}:\n{printed[-2000:]}")
    largest = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(wall, usage.ru_utime + usage.ru_stime, max(largest, *samples))


def measure_all(work: Path, rounds: int) -> dict[str, Cost]:
    """The commands take turns, so that a busy moment costs all of them alike."""
    commands = {
        "tf_upgrade_v2, tree": ([THEIRS, "--intree", ".", "--inplace", "--reportfile", os.devnull], "tree"),
        "check, tree": ([OURS, "check"], "tree"),
        "fix --write, tree": ([OURS, "fix", "--write"], "tree"),
        "tf_upgrade_v2, 50 lines": ([THEIRS, "--infile", "main.py", "--inplace", "--reportfile", os.devnull], "short"),
        "check, 50 lines": ([OURS, "check", "main.py"], "short"),
        "check, ten trees": ([OURS, "check"], "ten_trees"),
        "fix --write, ten trees": ([OURS, "fix", "--write"], "ten_trees"),
        "fix --write, 100,000 lines": ([OURS, "fix", "--write"], "long"),
    }
    runs: dict[str, list[Cost]] = {label: [] for label in commands}
    for _ in range(rounds):
        for label, (command, inputs) in commands.items():
            runs[label].append(measure(command, work / inputs, watch_memory=inputs == "ten_trees"))
    return {
        label: Cost(
            statistics.median(cost.wall for cost in costs),
            statistics.median(cost.cpu for cost in costs),
            max(cost.megabytes for cost in costs),
        )
        for label, costs in runs.items()
    }


def targets(costs: dict[str, Cost]) -> list[tuple[str, str, bool]]:
    def ratio(first: str, second: str) -> float:
        return costs[first].wall / costs[second].wall

    rows = []
    for ours, theirs, least in [
        ("check, tree", "tf_upgrade_v2, tree", 20),
        ("fix --write, tree", "tf_upgrade_v2, tree", 10),
        ("check, 50 lines", "tf_upgrade_v2, 50 lines", 15),
        ("fix --write, 100,000 lines", "tf_upgrade_v2, tree", 1),
    ]:
        times = ratio(theirs, ours)
        rows.append((f"{ours}: at least {least}x as fast as {theirs}", f"{times:.1f}x", times >= least))
    for command in ("check", "fix --write"):
        label = f"{command}, ten trees"
        times, megabytes = ratio(label, f"{command}, tree"), costs[label].megabytes
        rows.append((f"{label}: at most 12x the time of one", f"{times:.1f}x", times <= 12))
        rows.append((f"{label}: under 500 MB", f"{megabytes:.0f} MB", megabytes < 500))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--installed", type=Path, help="a folder that already holds the packages, instead of pip")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each command; the median counts (default: 3)")
    args = parser.parse_args()
    if not (os.path.exists(OURS) and os.path.exists(THEIRS)):
        parser.error(f"tf2migrate and tensorflow must both be installed for {sys.executable}")
    with tempfile.TemporaryDirectory() as work:
        lay_out_inputs(Path(work), args.installed)
        files = list(Path(work, "tree").rglob("*.py"))
        lines = sum(path.read_bytes().count(b"\n") for path in files)
        print(f"The tree has {len(files)} files and {lines:,} lines. {os.cpu_count()} cores.\n", flush=True)
        costs = measure_all(Path(work), args.rounds)
    print("| Command | Wall s | CPU s | MB |\n|---|--:|--:|--:|")
    for label, cost in costs.items():
        print(f"| {label} | {cost.wall:.2f} | {cost.cpu:.2f} | {cost.megabytes:.0f} |")
    print("\n| Target | Measured | |\n|---|--:|---|")
    rows = targets(costs)
    for target, measured, met in rows:
        print(f"| {target} | {measured} | {'met' if met else 'MISSED'} |")
    return 0 if all(met for _, _, met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
