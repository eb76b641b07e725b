"""Migrates TF1 libraries from PyPI, and runs their own tests on this Python's TensorFlow.

Needs tf2migrate[test] installed. Exits 1 if a library passes fewer tests than its target.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree


class Library(NamedTuple):
    migrated: list[str]  # the packages that tf2migrate rewrites
    tests: list[str]  # pytest's arguments
    on_tf1: int  # how many pass on TensorFlow 1.15.5
    target: int
    folder: str = "."  # where the tests are run
    needed: tuple[str, ...] = ()  # installed as they are


LIBRARIES = {
    "bert": Library(["bert-tensorflow==1.0.1"], ["."], 12, 12, folder="bert"),
    # The validation monitor tests download MNIST.
    "tflearn": Library(["tflearn==0.3.2"], ["tests", "--ignore=tests/test_validation_monitors.py"], 18, 18),
    "graph-nets": Library(
        ["graph-nets==1.0.5", "dm-sonnet==1.36"],
        ["graph_nets/tests"],
        378,
        360,
        needed=("contextlib2", "dm-tree", "networkx==2.8.8", "semantic-version"),
    ),
}


def install(packages: list[str], folder: Path) -> None:
    if packages and not folder.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*pip, "--target", str(folder), *packages], check=True)


def passing_tests(library: Library, work: Path) -> int:
    original, needed, project, report = work / "original", work / "needed", work / "migrated", work / "report.xml"
    install(library.migrated, original)
    install(list(library.needed), needed)
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(original, project)
    report.unlink(missing_ok=True)
    with (work / "log.txt").open("w") as log:
        fix = [sys.executable, "-m", "tf2migrate", "fix", "--write", "."]
        # Exit code 1 means that findings are left for a person, which is so for parts that the tests don't reach.
        if subprocess.run(fix, cwd=project, stdout=log, stderr=log).returncode > 1:
            return 0
        pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", *library.tests]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(project), str(needed)])}
        command = [*pytest, f"--junitxml={report}", "--continue-on-collection-errors"]
        subprocess.run(command, cwd=project / library.folder, env=environment, stdout=log, stderr=log)
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    return sum(all(child.tag not in ("failure", "error", "skipped") for child in case) for case in cases)


# Saves a small BERT with its outputs, or restores it and prints how far its own outputs are from those.
BERT_CHECKPOINT = """
import sys
import numpy as np
from bert import modeling
tf = modeling.tf
action, prefix = sys.argv[1:]
config = modeling.BertConfig(99, hidden_size=32, num_hidden_layers=2, num_attention_heads=4, intermediate_size=37)
model = modeling.BertModel(config, False, tf.constant(np.random.RandomState(0).randint(99, size=(3, 7))))
with tf.Session() as session:
    outputs = tf.concat([model.get_sequence_output(), model.get_pooled_output()[:, None]], 1)
    if action == "save":
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, prefix)
        np.save(prefix + ".npy", session.run(outputs))
    else:
        tf.train.Saver().restore(session, prefix)
        print(np.abs(session.run(outputs) - np.load(prefix + ".npy")).max())
"""


def checkpoint_difference(tf1_python: str, work: Path) -> float:
    """The largest difference between BERT's outputs on 1.15 and the migrated BERT's, from one checkpoint."""
    for python, action, folder in ((tf1_python, "save", "original"), (sys.executable, "restore", "migrated")):
        command = [python, "-B", "-c", BERT_CHECKPOINT, action, str(work / "weights")]
        done = subprocess.run(command, cwd=work / folder, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"could not {action} the BERT checkpoint:\n{done.stderr[-2000:]}")
    return float(done.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", help=f"of {', '.join(LIBRARIES)} (default: all)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the downloads, results and logs here")
    parser.add_argument(
        "--tf1",
        metavar="PYTHON",
        default=os.environ.get("TF2MIGRATE_TF1_PYTHON"),
        help="a Python with TensorFlow 1.15, to check that its BERT checkpoint loads (default: $TF2MIGRATE_TF1_PYTHON)",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.libraries) - set(LIBRARIES):
        parser.error(f"no such library: {', '.join(sorted(unknown))}")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.libraries or LIBRARIES:
            library, work = LIBRARIES[name], Path(arguments.keep or scratch).resolve() / name
            passed = passing_tests(library, work)
            print(f"{name}: {passed} of {library.on_tf1} pass (target {library.target})", flush=True)
            if passed < library.target:
                missed = True
                print(*(work / "log.txt").read_text().splitlines()[-20:], sep="\n", file=sys.stderr)
            elif name == "bert" and arguments.tf1:
                difference = checkpoint_difference(arguments.tf1, work)
                print(f"bert: from a TF 1.15 checkpoint, outputs differ by at most {difference:.1e}")
                missed |= not difference < 1e-5
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
