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
        pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-o", "python_files=*test*.py", *library.tests]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(project), str(needed)])}
        command = [*pytest, f"--junitxml={report}", "--continue-on-collection-errors"]
        subprocess.run(command, cwd=project / library.folder, env=environment, stdout=log, stderr=log)
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    return sum(all(child.tag not in ("failure", "error", "skipped") for child in case) for case in cases)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", help=f"of {', '.join(LIBRARIES)} (default: all)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the downloads, results and logs here")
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
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
