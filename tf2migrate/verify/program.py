"""What to run."""

import re
import shlex
from pathlib import Path
from typing import Literal, NamedTuple

from tf2migrate.errors import UsageError
from tf2migrate.source.read import is_notebook

_PYTHON = re.compile(r"python[\d.]*(\.exe)?")
_NEEDS_A_SHELL = re.compile(r"[|&;<>()$`*?\n]")


class Program(NamedTuple):
    kind: Literal["script", "notebook", "module", "import", "shell"]
    target: str  # a file's path from the root, a module's name, or a command line
    arguments: tuple[str, ...] = ()
    folder: Path = Path()  # where it runs, from the root

    def __str__(self) -> str:
        if self.kind in ("shell", "import"):
            return self.target if self.kind == "shell" else f"import {self.target}"
        return shlex.join([*(["-m"] if self.kind == "module" else []), self.target, *self.arguments])

    def file_in(self, root: Path) -> Path | None:
        """The file that it starts from, if the project has one."""
        path = root / self.target
        if self.kind in ("module", "import"):
            stem = root / self.folder / Path(*self.target.split("."))
            path = stem / "__main__.py" if stem.is_dir() else stem.with_suffix(".py")
        return path if self.kind != "shell" and path.is_file() else None


def file_program(path: Path, arguments: list[str], root: Path, here: Path) -> Program:
    if not path.is_file():
        raise UsageError(f"{path}: no such file")
    path = path.resolve()
    if not path.is_relative_to(root):
        raise UsageError(f"{path} is outside the project ({root})")
    name = path.relative_to(root)
    if is_notebook(path):
        return Program("notebook", name.as_posix(), tuple(arguments), name.parent)
    return Program("script", name.as_posix(), _arguments(arguments, root, here), _folder(root, here))


def module_program(name: str, arguments: list[str], root: Path, here: Path) -> Program:
    return Program("module", name, _arguments(arguments, root, here), _folder(root, here))


def command_program(command: str, root: Path, here: Path) -> Program:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"can't read the command {command!r}: {error}") from None
    if not words:
        raise UsageError("the command to run is empty")
    if not _NEEDS_A_SHELL.search(command):
        names_python = len(words) > 1 and _PYTHON.fullmatch(words[0])
        first, *rest = words[1:] if names_python else words
        if names_python and first == "-m" and rest:
            return module_program(rest[0], rest[1:], root, here)
        if first.endswith((".py", ".ipynb")) and (here / first).is_file():
            return file_program(here / first, rest, root, here)
    return Program("shell", command, (), _folder(root, here))


def _folder(root: Path, here: Path) -> Path:
    return here.relative_to(root) if here.is_relative_to(root) else Path()


def _arguments(arguments: list[str], root: Path, here: Path) -> tuple[str, ...]:
    """Started from outside the project, the program still runs inside its copy, so paths are spelled in full."""
    if here.is_relative_to(root):
        return tuple(arguments)
    parts = (argument.rpartition("=") for argument in arguments)
    return tuple(
        option + equals + (str((here / value).resolve()) if value and _exists(here / value) else value)
        for option, equals, value in parts
    )


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False
