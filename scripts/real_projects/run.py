"""Counts the public projects of manifest.json that run on TensorFlow 2 after one `fix --write`.

    python scripts/real_projects/run.py CHECKOUTS --python TF2_PYTHON [--round N]
    python scripts/real_projects/run.py CHECKOUTS --python OLD_PYTHON --original py37

CHECKOUTS has a folder `owner+name` for each repository, at the manifest's commit. Each program runs in a copy, on
synthetic data and without a network (Linux's `unshare`). One that would train for hours passes once it prints `until`.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import synthetic_data

MANIFEST = Path(__file__).with_name("manifest.json")
# Python 2.7 with TF 1.4 and the libraries of 2017, and Python 2.7 or 3.7 with TF 1.15.
STACKS = ("tf14", "py27", "py37")
OFFLINE = ["unshare", "-rn"]
ERROR = re.compile(r"^[\w.]*(?:Error|Exception)\b.*", re.MULTILINE)


def outcome(program: dict[str, Any], copy: Path, args: argparse.Namespace, log: Path) -> str | None:
    """None if it ran, and otherwise the error."""
    until = re.compile(program["until"]) if "until" in program else None
    path = [str(copy / folder) for folder in program.get("pythonpath", [])] + args.pythonpath
    env = {"PATH": os.environ["PATH"], "HOME": str(copy), "PYTHONPATH": os.pathsep.join(path), "LANG": "C.UTF-8"}
    env.update(MPLBACKEND="Agg", TF_CPP_MIN_LOG_LEVEL="2", PYTHONUNBUFFERED="1")
    command = [*OFFLINE, args.python, *shlex.split(program["command"])]
    with log.open("w") as output:
        options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        child = subprocess.Popen(command, cwd=copy / program.get("cwd", ""), env=env, start_new_session=True, **options)
    deadline = time.monotonic() + args.timeout
    try:
        while child.poll() is None and time.monotonic() < deadline:
            if until and until.search(log.read_text(errors="replace")):
                return None
            time.sleep(0.2)
    finally:
        if (status := child.poll()) is None:
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
    text = log.read_text(errors="replace")
    if until.search(text) if until else status == 0:
        return None
    return "timed out" if status is None else ([f"exit status {status}", *ERROR.findall(text)])[-1]


def measure(program: dict[str, Any], args: argparse.Namespace) -> str | None:
    name = program["repo"].replace("/", "+")
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(args.checkouts / name, Path(scratch, name), ignore=shutil.ignore_patterns(".git")))
        if not args.original:
            with (args.logs / f"{name}.fix.log").open("w") as log:
                command = [*shlex.split(args.tool), "fix", "--write", "--output-format", "concise"]
                subprocess.run(command, cwd=copy, stdout=log, stderr=log, check=False)
        for kind, *arguments in program.get("data", []):
            getattr(synthetic_data, kind)(copy / program.get("cwd", ""), *arguments)
        return outcome(program, copy, args, args.logs / f"{name}.log")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--python", required=True, help="the interpreter that runs the programs")
    parser.add_argument("--pythonpath", action="append", default=[], help="a folder with more packages for them")
    parser.add_argument("--original", choices=STACKS, help="run the programs of this old stack, unchanged")
    parser.add_argument("--round", type=int)
    parser.add_argument("--only", default="", help="a regular expression for the repositories' names")
    parser.add_argument("--tool", default="tf2migrate")
    parser.add_argument("--timeout", type=float, default=300)
    parser.add_argument("--logs", type=Path, default=Path("real-projects-logs"))
    args = parser.parse_args()
    args.logs.mkdir(parents=True, exist_ok=True)
    programs = [
        program
        for program in json.loads(MANIFEST.read_text())
        if args.round in (None, program["round"]) and args.original in (None, program["stack"])
        if re.search(args.only, program["repo"])
    ]
    failures = 0
    for program in programs:
        start, error = time.monotonic(), measure(program, args)
        failures += error is not None
        print(
            f"{'FAIL' if error else 'ok':4} {time.monotonic() - start:4.0f} s  {program['repo']}  {error or ''}"[:200]
        )
        sys.stdout.flush()
    print(f"{len(programs) - failures} of {len(programs)} run")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
