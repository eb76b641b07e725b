"""What became of each public TensorFlow 1.15 name. The tables beside this file come from `generate.py`."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from enum import Enum
from functools import cache
from pathlib import Path
from typing import NamedTuple

# Other tables, or other rules, know about these.
NOT_PUBLIC = ("keras", "python", "core", "compiler", "tools")
REMOVED_PACKAGES = ("contrib", "examples")


class Status(Enum):
    SAME = "same"  # tf.X is the very object that tf.compat.v1.X is, or both are modules
    CHANGED = "changed"  # both exist and differ
    V1_ONLY = "v1"  # only in tf.compat.v1
    KERAS2 = "keras2"  # in tf.compat.v1, once tf.keras is Keras 2
    GONE = "gone"
    V2_ONLY = "v2"  # TensorFlow 1.15 did not have it


class Symbol(NamedTuple):
    name: str
    kind: str  # module, class, function or value
    status: Status

    @property
    def is_module(self) -> bool:
        return self.kind == "module"


class Table:
    """A sorted file of tab-separated rows, keyed by a TensorFlow name and read on first use."""

    def __init__(self, file_name: str) -> None:
        self._path = Path(__file__).with_name(file_name)
        self._lines: list[str] = []

    def _load(self) -> list[str]:
        self._lines = self._lines or self._path.read_text(encoding="utf-8").splitlines()[1:]
        return self._lines

    def get(self, name: str) -> list[str] | None:
        lines, key = self._load(), name.removeprefix("tensorflow.") + "\t"
        index = bisect_left(lines, key)
        return lines[index].split("\t")[1:] if index < len(lines) and lines[index].startswith(key) else None

    def under(self, package: str) -> Iterator[tuple[str, list[str]]]:
        """The rows of everything inside `package`, at any depth."""
        lines, key = self._load(), (package + ".").removeprefix("tensorflow.")
        for line in lines[bisect_left(lines, key) : bisect_left(lines, key + "\x7f")]:
            name, *columns = line.split("\t")
            yield "tensorflow." + name, columns

    def has_under(self, package: str) -> bool:
        lines, key = self._load(), package.removeprefix("tensorflow.") + "."
        index = bisect_left(lines, key)
        return index < len(lines) and lines[index].startswith(key)


SYMBOLS = Table("symbols.tsv")


def in_compat_v1(name: str) -> str:
    return "tensorflow.compat.v1" + name.removeprefix("tensorflow")


def prefixes(name: str) -> Iterator[str]:
    """`a.b.c`, `a.b`, `a`."""
    while name:
        yield name
        name = name.rpartition(".")[0]


@cache
def lookup(name: str, target_version: str = "2.22") -> Symbol | None:
    """The symbol `name`, or the longest prefix of it that is one.

    None for `tensorflow.keras`, private packages, `compat.v2` and whatever isn't TensorFlow.
    """
    root, package, *_ = *name.split("."), ""
    if root != "tensorflow" or package in NOT_PUBLIC or (name + ".").startswith("tensorflow.compat.v2."):
        return None
    if package in REMOVED_PACKAGES:
        return Symbol(f"tensorflow.{package}", "module", Status.GONE)
    for prefix in prefixes(name):
        if row := SYMBOLS.get(prefix):
            kind, current, on_215 = row
            return Symbol(prefix, kind, Status(on_215 if target_version == "2.15" else current))
    return Symbol("tensorflow", "module", Status.SAME)
