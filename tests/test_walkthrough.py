"""The commands of docs/walkthrough.md print what the page says, where `...` stands for anything."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
BLOCKS = re.findall(r"^```console\n(.*?)^```", (CHECKOUT / "docs/walkthrough.md").read_text(), re.M | re.S)
STEPS = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(BLOCKS), re.M)


@pytest.mark.parametrize("runs_programs", [False, pytest.param(True, marks=pytest.mark.tf1)])
def test_walkthrough(tmp_path, runs_programs):
    """With the programs, it builds TensorFlow 1.15 as a user's first run does."""
    shutil.copytree(CHECKOUT / "examples", tmp_path / "examples")
    env = os.environ | {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    folder, builds = tmp_path, []
    for command, expected in STEPS:
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
        elif runs_programs or not command.endswith("train.py"):
            done = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)
            is_right = doctest.OutputChecker().check_output(expected, done.stdout, doctest.ELLIPSIS)
            assert is_right, f"$ {command}\n{done.stdout}{done.stderr}"
            builds += ["Building" in done.stderr] if "--tf1" in command else []
    assert not any(builds[1:])
    assert "Session" not in (folder / "train.py").read_text()
    assert {page.name for page in folder.glob("*.html")} == {"plan.html", *["proof.html"] * runs_programs}
