"""Real child processes. Only the last test pays for importing TensorFlow."""

import ast
import json
import os
import signal
import subprocess
import sys
import time
import venv

import pytest

from tests.verify.samples import sample, why
from tf2migrate.verify.python2_probe import PROBE

SPAWNS = """
    import os, subprocess, sys, time
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    with open(sys.argv[1] + ".part", "w") as file:
        print(os.getpid(), child.pid, os.getcwd(), file=file)
    os.rename(sys.argv[1] + ".part", sys.argv[1])
    time.sleep(float(sys.argv[2]))
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_nothing_is_left(note):
    *pids, folder = note.read_text().split(maxsplit=2)

    def states():
        return subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True, text=True).stdout

    wait_until(lambda: all(state.startswith("Z") for state in states().split()))
    assert not os.path.exists(folder.strip())


def test_a_time_out_is_a_failure_and_ends_the_process_group(project, verify, tmp_path):
    result = verify(project(SPAWNS), "--timeout", 3, "main.py", tmp_path / "note", 600)
    assert (result["verdict"], result["failure"]["error"]) == ("failed", "timed out after 3 s")
    assert_nothing_is_left(tmp_path / "note")


def test_a_program_that_passes_leaves_no_process_behind(project, verify, tmp_path):
    assert verify(project(SPAWNS), "main.py", tmp_path / "note", 0)["verdict"] == "passed"
    assert_nothing_is_left(tmp_path / "note")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_process_group(project, tmp_path, number):
    argv = [sys.executable, "-m", "tf2migrate", "verify", "main.py", tmp_path / "note", "600"]
    # A job in the background inherits an ignored SIGINT.
    tool = subprocess.Popen(
        argv, cwd=project(SPAWNS).root, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_until((tmp_path / "note").exists)
    tool.send_signal(number)
    assert tool.wait(60) == 130
    assert_nothing_is_left(tmp_path / "note")


def test_without_tensorflow_nothing_is_run(project, verify, command, tmp_path):
    venv.create(tmp_path, symlinks=True)
    p = project("import tensorflow as tf\ntf.Session()")
    result = verify(p, "--python", tmp_path / "bin/python", "main.py")
    assert result["verdict"] == "not run"
    assert "has no TensorFlow" in result["reason"]
    assert command(p, "fix", "--write", "--verify", "--python", tmp_path / "bin/python")[0] == 2
    assert p.read().startswith("import tensorflow as tf")


@pytest.mark.parametrize(
    "options", [["--python", "/no/such/python"], ["--python", "true"], ["--tf1-python", sys.executable]]
)
def test_the_wrong_interpreter_is_never_a_pass(project, verify, options):
    assert verify(project("pass"), *options, "main.py")["verdict"] == "not run"


def test_a_crash_is_named(project, verify):
    result = verify(project("import os, signal\nos.kill(os.getpid(), signal.SIGKILL)"), "main.py")
    assert result["failure"]["error"].startswith("ended by Killed")


def test_a_syntax_error_is_placed(project, verify):
    [at] = verify(project("x = 1\nx = = 2"), "main.py")["failure"]["locations"]
    assert at["line"] == 2


def test_the_projects_own_folders_on_the_path_are_the_copys(project, verify, monkeypatch):
    p = project({"main.py": "import os, lib\nassert lib.__file__.startswith(os.getcwd())", "src/lib.py": ""})
    monkeypatch.setenv("PYTHONPATH", str(p.root / "src"))
    assert verify(p, "main.py")["verdict"] == "passed"


@pytest.mark.parametrize("path", sorted(PROBE.glob("*.py")), ids=lambda path: path.name)
def test_the_probe_needs_only_python_3_6_and_numpy(path):
    nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 6))))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    allowed = sys.stdlib_module_names - {"dataclasses", "contextvars"} | {"numpy"}
    assert {name.partition(".")[0] for name in modules} <= allowed


def test_a_comparison_in_fresh_processes(project, reference):
    done = project(sample("session")).cli("verify", *reference, "--steps", 2, "--output-format", "json", "main.py")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"]) == (0, "same"), why(result)
    assert result["compared"]["variables"] == 10
    assert any("weaker evidence" in note for note in result["notes"]) == (reference == ["--compare"])
