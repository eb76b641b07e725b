"""The scratch folder in which programs run. The user's tree is only ever read."""

import argparse
import json
import os
import re
import shlex
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.verify import notebooks, options, process, python2_probe
from tf2migrate.verify.copying import Copier, linked_paths
from tf2migrate.verify.interpreter import Interpreter
from tf2migrate.verify.program import Program
from tf2migrate.verify.tree import Tree


class Workspace:
    def __init__(self, folder: Path, root: Path, timeout: float, copier: Copier) -> None:
        self.folder = folder
        self.root = root
        self.timeout = timeout
        self.copier = copier
        self.held = ExitStack()  # what must last as long as the runs do
        # Every version runs at this one path, so that paths which a program computes don't differ.
        self.copy = folder / "project"
        self._temporary = folder / "tmp"

    def load(self, tree: Tree) -> None:
        previous = self.folder / "previous"
        if self.copy.exists():
            self.copy.rename(previous)
        tree.copy_to(self.copy, self.copier, previous)
        for folder in (previous, self._temporary):
            _remove(folder)
        self._temporary.mkdir()
        self._tree = tree

    def run(
        self,
        program: Program,
        python: Interpreter,
        *,
        recording: dict[str, Any] | None = None,
        as_compat_v1: bool = False,
        hash_seed: int | None = None,
        echo: bool = False,
    ) -> process.Finished:
        self._refuse_linked_code(program)
        cwd = self.copy / program.folder
        cwd.mkdir(parents=True, exist_ok=True)
        env = self._environment(python, hash_seed)
        arguments = [self._moved(argument) for argument in program.arguments]
        target = program.target
        if program.kind in ("script", "notebook"):
            target = os.path.relpath(self.copy / target, cwd)
        if program.kind == "shell":
            env["PATH"] = os.pathsep.join([str(self._commands(python)), os.path.dirname(python.path), env["PATH"]])
            shell = ["cmd", "/c"] if sys.platform == "win32" else ["/bin/sh", "-c"]
            argv = [*shell, self._moved(target)]
        elif recording is None and program.kind in ("script", "module"):
            argv = [python.path, *(["-m"] if program.kind == "module" else []), target, *arguments]
        else:
            plan = {
                "root": str(self.copy),
                "kind": program.kind,
                "target": target,
                "arguments": arguments,
                "notebook": self._unpack_notebook(program.target) if program.kind == "notebook" else None,
                "as_compat_v1": as_compat_v1,
                "recording": recording,
            }
            (self.folder / "plan.json").write_text(json.dumps(plan))
            probe = python2_probe.write(self.folder / "probe") if python.is_python2 else python2_probe.PROBE
            argv = [python.path, str(probe / "launch.py"), str(self.folder / "plan.json")]
        return process.run(argv, cwd, env, self.timeout, process.echo if echo else None)

    def _refuse_linked_code(self, program: Program) -> None:
        """Started there, a program would import from the tree itself."""
        script = program.file_in(self.root)
        for folder in self.copier.linked:
            if program.folder.is_relative_to(folder) or (script and script.is_relative_to(self.root / folder)):
                raise UsageError(f"{program} runs in {folder}, which is linked; link only its data")

    def _environment(self, python: Interpreter, hash_seed: int | None) -> dict[str, str]:
        env = {"TF_CPP_MIN_LOG_LEVEL": "2", "PATH": os.defpath, **os.environ}
        env.update(MPLBACKEND="Agg", PYTHONDONTWRITEBYTECODE="1", PYTHONUNBUFFERED="1", PYTHON_COLORS="0")
        env.update(TMPDIR=str(self._temporary), PYTHONIOENCODING="utf-8")
        if hash_seed is not None:
            env["PYTHONHASHSEED"] = str(hash_seed)
        # An editable install, or PYTHONPATH, would bring in the tree itself.
        inside = [self._moved(str(folder)) for folder in python.import_path if folder.is_relative_to(self.root)]
        given = [os.path.abspath(folder) for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder]
        if inside or given:
            env["PYTHONPATH"] = os.pathsep.join(inside + given)
        return env

    def _moved(self, text: str) -> str:
        """Points full paths into the project at the copy."""
        return re.sub(rf"(?<![\w./-]){re.escape(str(self.root))}(?![\w.-])", self._in_copy, text)

    def _in_copy(self, match: re.Match[str]) -> str:
        first = re.match(r"/([^/\s'\"]+)", match.string[match.end() :])
        left_out = first and (self.root / first[1]).exists() and not (self.copy / first[1]).exists()
        return match[0] if left_out else str(self.copy)

    def _commands(self, python: Interpreter) -> Path:
        """Makes `python` in a command line mean the chosen interpreter."""
        folder = self.folder / "bin"
        folder.mkdir(exist_ok=True)
        for name in ("python", "python3"):
            (folder / name).write_text(f'#!/bin/sh\nexec {shlex.quote(python.path)} "$@"\n')
            (folder / name).chmod(0o755)
        return folder

    def _unpack_notebook(self, name: str) -> dict[str, Any]:
        """Puts the notebook's Python text in its place, and returns the rest of it."""
        source = self._tree.source(name)
        if source is None or source.problems:
            raise UsageError(f"{name} has code that can't be read; `tf2migrate check` says where")
        path = self.copy / name
        path.unlink()
        path.write_text(source.text, encoding="utf-8")
        return notebooks.for_probe(source)


@contextmanager
def workspace(args: argparse.Namespace, settings: Settings) -> Iterator[Workspace]:
    root, timeout = settings.root, args.timeout or settings.timeout or options.DEFAULT_TIMEOUT
    copier = Copier(root, linked_paths(root, settings.link, args.link or ()))
    with process.interrupted_by_termination(), tempfile.TemporaryDirectory(prefix="tf2migrate-") as folder:
        space = Workspace(Path(folder).resolve(), root, timeout, copier)
        with space.held:
            yield space


def _remove(folder: Path) -> None:
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                path.chmod(stat.S_IRWXU)
    if folder.exists():
        shutil.rmtree(folder)
