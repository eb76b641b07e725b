"""One version of the project: its files, a scratch copy of them, and the way back from a line of that copy."""

import difflib
import os
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tf2migrate.errors import UsageError
from tf2migrate.run.migration import Migration
from tf2migrate.source.read import source_from_bytes
from tf2migrate.source.text import Source, SourceError
from tf2migrate.verify.copying import Copier

Place = tuple[str, int]  # a path from the root, and a line of the Python text that ran


class Spot(NamedTuple):
    """A line of the user's own file, the code that ran in its place, and the rules that edited it."""

    path: Path
    line: int
    cell: int | None
    code: str
    rules: list[str]


class Tree:
    """The files under `root`, with a migration's changes if there is one."""

    def __init__(self, root: Path, migration: Migration | None = None) -> None:
        self.root = root
        self.migration = migration
        self._changed = {change.path: change.after for change in migration.changes} if migration else {}
        self.source = cache(self._source)

    def copy_to(self, target: Path, copier: Copier, previous: Path | None = None) -> None:
        copier.copy(self.root, target, previous)
        for path, content in self._changed.items():
            if not path.is_relative_to(self.root):
                raise UsageError(f"{path} is outside the project ({self.root}), so it can't be run in a copy of it")
            copier.write(target, path.relative_to(self.root), content)

    def spot(self, place: Place) -> Spot | None:
        path, source = self.root / place[0], self.source(place[0])
        if source is None or not 0 < place[1] <= len(source.lines.starts):
            return None
        offset = source.lines.starts[place[1] - 1]
        location, code = source.locate(offset), source.line_at(offset).strip()
        if self.migration is None:
            return Spot(path, location.line, location.cell, code, [])
        line, cell, rules = self.migration.origin(path, location.line, location.cell)
        return Spot(path, line, cell, code, rules)

    def lines(self, name: str) -> list[str]:
        source = self.source(name)
        return [line.strip() for line in source.text.split("\n")] if source else []

    def _source(self, name: str) -> Source | None:
        path = self.root / name
        try:
            return source_from_bytes(path, self._changed[path] if path in self._changed else path.read_bytes())
        except (OSError, SourceError):
            return None


def line_map(old: list[str], new: list[str]) -> dict[int, tuple[int, bool]]:
    """For each old line: the likeliest new one, and whether its text changed. Lines count from 1."""
    result = {}
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for index in range(start, end):
            target = new_start + index - start
            if tag != "equal":
                choices = new[new_start:new_end]
                nearest = difflib.get_close_matches(old[index], choices, 1, 0)
                target = new_start + choices.index(nearest[0]) if nearest else min(new_start, len(new) - 1)
            result[index + 1] = target + 1, tag != "equal"
    return result


def original_tree(given: str, root: Path, scratch: Path, copier: Copier) -> Tree:
    """A folder as it is, or a git revision laid over a copy of the work tree, whose untracked data it needs too."""
    if os.path.isdir(given):
        return Tree(Path(given).resolve())
    try:
        commit = _git(root, "rev-parse", "--verify", "--end-of-options", given + "^{commit}").decode().strip()
    except (OSError, subprocess.CalledProcessError):
        raise UsageError(f"--original {given} is neither a folder nor a git revision of {root}") from None
    Tree(root).copy_to(scratch, copier)
    for status, name in _changed_since(root, commit):
        if status != "A":
            copier.write(scratch, Path(name), _git(root, "cat-file", "--filters", f"{commit}:./{name}"))
        elif (scratch / name).resolve().is_relative_to(scratch):
            (scratch / name).unlink(missing_ok=True)
    return Tree(scratch)


def _changed_since(root: Path, commit: str) -> Iterator[tuple[str, str]]:
    options = "--raw", "--relative", "--no-renames", "--ignore-submodules", "-z"
    words = os.fsdecode(_git(root, "diff", *options, commit, "--")).split("\0")
    for record, name in zip(words[::2], words[1::2], strict=False):
        if not record.startswith(":120000"):  # a link's blob is only the path that it points to
            yield record[-1], name


def _git(root: Path, *words: str) -> bytes:
    return subprocess.run(["git", "--no-optional-locks", *words], cwd=root, capture_output=True, check=True).stdout
