"""The lines with which a notebook asks for TensorFlow 1, or for a package that only works beside it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.facts.packaging.manifests import Manifest, requirements_file
from tf2migrate.source.text import Magic, Source

# Anything older than these can't be installed or imported with a TensorFlow that we migrate to.
_OLDEST_USABLE = {
    "tensorflow": (2,),
    "h5py": (3,),
    "keras": (2, 15),
    "numpy": (1, 23, 5),
    "protobuf": (3, 20, 3),
    "tensorboard": (2,),
    "tensorflow-estimator": (2,),
    "tensorflow-probability": (0, 23),
}
_TENSORFLOW = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu", "tf-nightly", "tf-nightly-gpu")
_RUNS_COMMANDS = ("", "!", "bash", "sh", "shell", "system", "sx")
_PLAIN_OPTIONS = ("-q", "-qq", "-U", "--quiet", "--upgrade", "--user")
_VERSION_MAGIC = re.compile(r"%?tensorflow_version[ \t]+1\b")
_INSTALL = re.compile(r"\b(?:pip[\d.]*|conda|mamba)[ \t]+(?:-\S+[ \t]+)*install\b(?:\\\n|[^;&|#\n])*")
_CLAUSE = re.compile(r"(===?|~=|<=?|>=?|!=|=)[ \t]*(\d+(?:\.\d+)*)([\w.*+]*)")
_REQUIREMENT = re.compile(
    r"""(?<=\s)(?P<quote>["']?)(?P<name>[A-Za-z][\w-]*)(?:\[[\w,-]+\])?"""
    rf"(?:[ \t]*(?:,[ \t]*)?{_CLAUSE.pattern})+(?P=quote)"
)


class Pin(NamedTuple):
    start: int
    end: int
    words: str
    package: str


def version_magics(source: Source) -> list[Magic]:
    """Colab's `%tensorflow_version 1.x`."""
    return [magic for magic in source.magics() if not magic.cell_magic and _VERSION_MAGIC.match(magic.words)]


def old_installs(source: Source) -> list[Pin]:
    """Other packages' pins count only in a notebook that asks for TensorFlow 1."""
    pins = list(_old_pins(source))
    return pins if any(pin.package == "tensorflow" for pin in pins) or version_magics(source) else []


def asks_for_tensorflow_1(source: Source) -> bool:
    return bool(version_magics(source) or old_installs(source))


def pip_installs(source: Source) -> Manifest:
    """What its cells ask pip for, as a requirements file. After any other option, a word may be no package on PyPI."""
    commands = (command[0].replace("\\\n", " ").split() for _, command in _install_commands(source))
    lists = [
        [word.strip("\"'") for word in words[1:] if word not in ("install", *_PLAIN_OPTIONS)]
        for words in commands
        if words[0].startswith("pip") and all(word in _PLAIN_OPTIONS for word in words if word.startswith("-"))
    ]
    return requirements_file(source.path, "\n".join(word for words in lists for word in words))


def _install_commands(source: Source) -> Iterator[tuple[int, re.Match[str]]]:
    """Each with the offset of its magic."""
    for magic in source.magics():
        if magic.cell_magic in _RUNS_COMMANDS and not magic.words.lstrip("! \t").startswith(("#", "echo ")):
            yield from ((magic.start, command) for command in _INSTALL.finditer(magic.words))


def _old_pins(source: Source) -> Iterator[Pin]:
    for start, command in _install_commands(source):
        for requirement in _REQUIREMENT.finditer(command.string, *command.span()):
            name = requirement["name"].lower().replace("_", "-")
            package = "tensorflow" if name in _TENSORFLOW else name
            if package in _OLDEST_USABLE and _is_capped_below(requirement[0], _OLDEST_USABLE[package]):
                yield Pin(start + requirement.start(), start + requirement.end(), requirement[0], package)


def _is_capped_below(requirement: str, oldest: tuple[int, ...]) -> bool:
    for operator, digits, suffix in _CLAUSE.findall(requirement):
        version = tuple(map(int, digits.split(".")))
        if operator == "<":
            capped = (*version, 0, 0)[:3] <= (*oldest, 0, 0)[:3]
        elif operator == "~=":
            capped = version[:-1] < oldest[: len(version) - 1]
        else:
            is_prefix = operator == "=" or suffix == ".*"
            capped = operator not in (">", ">=", "!=") and version < (oldest[: len(version)] if is_prefix else oldest)
        if capped:
            return True
    return False
