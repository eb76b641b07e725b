"""A project on disk to check, fix and run."""

import math
import os
import re
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from textwrap import dedent

from tests.warm_python import WarmPython
from tf2migrate.config import Settings
from tf2migrate.run import migration, writing

# Programs are migrated to the TensorFlow that will run them.
TARGET = "2.15" if version("tensorflow").startswith("2.15.") else "2.22"
NUMBER = re.compile(r"-?\d+\.\d+")


@cache
def warm_tf2(legacy_keras=False):
    return WarmPython(legacy_keras=legacy_keras)


@cache
def warm_tf1():
    return WarmPython(os.environ["TF2MIGRATE_TF1_PYTHON"])


def assert_same_output(got, want):
    """The same words, and numbers within 2e-4 plus 0.1%."""
    assert NUMBER.sub("#", got).split() == NUMBER.sub("#", want).split(), f"got:\n{got}\nwant:\n{want}"
    pairs = zip(NUMBER.findall(got), NUMBER.findall(want), strict=True)
    close = all(math.isclose(float(a), float(b), rel_tol=1e-3, abs_tol=2e-4) for a, b in pairs)
    assert close, f"got:\n{got}\nwant:\n{want}"


class ScratchProject:
    """Keyword arguments of `check`, `plan` and `fix` are fields of Settings."""

    def __init__(self, root, files):
        self.root = Path(root).resolve()
        for name, content in ({"main.py": files} if isinstance(files, str) else files).items():
            self.write(name, content)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())

    def read(self, name="main.py"):
        return (self.root / name).read_text(encoding="utf-8")

    def check(self, *names, **settings):
        return migration.check(self._paths(names), self._settings(settings)).diagnostics

    def codes(self, *names, **settings):
        return [diagnostic.code for diagnostic in self.check(*names, **settings)]

    def plan(self, *names, **settings):
        return migration.plan(self._paths(names), self._settings(settings))

    def fix(self, *names, **settings):
        """Writes the fix, and fails if a second one would change anything."""
        planned = self.plan(*names, **settings)
        assert not writing.write(planned, writing.left_waiting(planned)).not_written
        again = self.plan(*names, **settings).changes
        assert not again, f"a second fix changes {again[0].path.name} to:\n{again[0].after.decode()}"
        return planned

    def attempt(self, *argv, tf1=False, cwd=".", legacy_keras=None):
        """Runs a script (main.py by default) on real TensorFlow, and returns the CompletedProcess."""
        # The server has imported TensorFlow already, so it has to make the choice that the program would.
        legacy_keras = (
            legacy_keras
            if legacy_keras is not None
            else any(
                b'TF_USE_LEGACY_KERAS"] =' in path.read_bytes().replace(b"'", b'"') for path in self.root.rglob("*.py")
            )
        )
        server = warm_tf1() if tf1 else warm_tf2(legacy_keras)
        return server.run(self.root / cwd, *(argv or ["main.py"]))

    def run(self, *argv, **options):
        """What the script prints. It must succeed."""
        result = self.attempt(*argv, **options)
        assert result.returncode == 0, result.stderr[-3000:]
        return result.stdout

    def cli(self, *argv, **options):
        """The real command, in a process of its own."""
        command = [sys.executable, "-m", "tf2migrate", *map(str, argv)]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False, **options)

    def _settings(self, given):
        return Settings(self.root, **{"target_version": TARGET, **given})

    def _paths(self, names):
        return [self.root / name for name in names] or [self.root]
