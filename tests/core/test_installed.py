"""The tool as users get it: from a wheel, and through pre-commit from a git URL."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SHIPPED = ("tf2migrate", "rules", "pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml")
TF1 = "import tensorflow as tf\nrate = tf.contrib.training.HParams(rate=0.5).rate\nx = tf.placeholder('float32')\n"


def run(*command, cwd, **environment):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | environment
    return subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )


def succeed(*command, cwd):
    result = run(*command, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def commit_all(folder):
    succeed("git", "init", "-q", cwd=folder)
    succeed("git", "add", "-A", cwd=folder)
    succeed("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "All", cwd=folder)


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    copy.mkdir()
    for name in SHIPPED:
        if (CHECKOUT / name).is_dir():
            shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(CHECKOUT / name, copy)
    return copy


def test_wheel_is_complete_and_runs_outside_the_checkout(source, tmp_path, project):
    in_tree = {str(path.relative_to(source)) for path in (source / "tf2migrate").rglob("*.*")}
    in_tree |= {f"tf2migrate/{path.relative_to(source)}" for path in (source / "rules").rglob("*.*")}
    succeed(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, cwd=source)
    [wheel] = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name} == in_tree

    succeed(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    succeed(sys.executable, "-m", "pip", "--python", "env", "install", "--no-compile", wheel, cwd=tmp_path)
    tool, program = tmp_path / "env/bin/tf2migrate", project(TF1)
    assert run(tool, "check", cwd=program.root).returncode == 1
    succeed(tool, "fix", "--write", cwd=program.root)
    succeed(tool, "check", cwd=program.root)
    assert "compat.v1" in succeed(tool, "explain", "TFM201", cwd=program.root)
    assert run(tmp_path / "env/bin/python", "-c", "import tensorflow", cwd=tmp_path).returncode == 1
    assert program.run() == ""


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_both_hooks_through_pre_commit(source, tmp_path, project):
    commit_all(source)
    revision = succeed("git", "rev-parse", "HEAD", cwd=source).strip()
    hooks = "[{id: tf2migrate-check}, {id: tf2migrate-fix}]"
    config = f"repos: [{{repo: '{source.as_uri()}', rev: '{revision}', hooks: {hooks}}}]\n"
    cell = '{"cell_type": "code", "metadata": {}, "outputs": [], "source": "import tensorflow as tf\\ntf.Session()"}'
    notebook = f'{{"cells": [{cell}], "metadata": {{}}, "nbformat": 4, "nbformat_minor": 2}}\n'
    program = project({"main.py": TF1, "book.ipynb": notebook, ".pre-commit-config.yaml": config})
    commit_all(program.root)

    def hook(name):
        command = (sys.executable, "-m", "pre_commit", "run", name, "--all-files")
        return run(*command, cwd=program.root, PRE_COMMIT_HOME=str(tmp_path / "cache"))

    checked = hook("tf2migrate-check")
    assert (checked.returncode, program.read()) == (1, TF1)
    assert "main.py" in checked.stdout
    assert "book.ipynb" in checked.stdout
    assert "files were modified" in hook("tf2migrate-fix").stdout
    assert "compat.v1" in program.read()
    assert "compat.v1" in program.read("book.ipynb")
    succeed("git", "add", "-A", cwd=program.root)
    assert hook("tf2migrate-check").returncode == hook("tf2migrate-fix").returncode == 0
