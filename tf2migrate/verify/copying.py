"""Scratch copies of a project. The program may write to any file, so only what the user names is linked."""

import os
import shlex
import shutil
import stat
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tf2migrate.errors import UsageError
from tf2migrate.report.terminal import byte_size, show, shown_path
from tf2migrate.source.discover import is_environment

_LARGE_FILE = 1 << 20
_LARGE_PROJECT = 1_000_000_000
_LARGEST_NAMED = 3
_NOT_COPIED = {".git", ".hg", ".svn", ".tox", ".nox", "__pycache__", "node_modules", ".mypy_cache", ".ruff_cache"}


class Copier:
    def __init__(self, root: Path, linked: Sequence[Path] = ()) -> None:
        """`linked` are paths from the root."""
        self._root, self.linked = root, linked
        self._has_warned = False

    def copy(self, source: Path, target: Path, previous: Path | None = None) -> None:
        """`source` is the project or another version of it. Large files of a `previous` copy are used again."""
        entries = dict(self._entries(source, target))
        sizes = {name: status.st_size for name, status in entries.items() if stat.S_ISREG(status.st_mode)}
        large = [name for name, size in sizes.items() if size > _LARGE_FILE]
        kept = {name for name in large if previous and _is_untouched_copy(previous / name, entries[name])}
        self._check_size({name: size for name, size in sizes.items() if name not in kept}, target.parent)
        target.mkdir()
        for name, status in entries.items():
            path, copy = source / name, target / name
            if stat.S_ISDIR(status.st_mode):
                copy.mkdir()
            elif stat.S_ISLNK(status.st_mode):
                real = Path(os.path.realpath(path))
                copy.symlink_to(target / real.relative_to(source) if real.is_relative_to(source) else real)
            elif previous and name in kept:
                (previous / name).rename(copy)
            elif name in sizes and os.access(path, os.R_OK):
                shutil.copy2(path, copy)
        for name in self.linked:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(target / name):
                (target / name).symlink_to((source if (source / name).exists() else self._root) / name)

    def write(self, top: Path, name: Path, content: bytes) -> None:
        """Changes a file of the copy at `top`, and never the file that a link leads to."""
        for folder in reversed(name.parents):
            if any(map(folder.is_relative_to, self.linked)) and (top / folder).is_symlink():
                _link_each_entry(top / folder)
        path = top / name
        if not path.parent.resolve().is_relative_to(top):
            raise UsageError(f"{name} lies behind a link that leaves the project, so it can't be changed in a copy")
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink():
            path.unlink()
        elif path.exists():
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
        path.write_bytes(content)

    def _entries(self, source: Path, target: Path) -> Iterator[tuple[Path, os.stat_result]]:
        """Each folder comes before what it holds."""
        for folder, folders, files in os.walk(source):
            here, inside = Path(folder), Path(folder).relative_to(source)
            if here != source and (here == target.parent or is_environment(here, {*folders, *files})):
                folders.clear()
                continue
            if here != source:
                yield inside, here.lstat()
            left_out = _NOT_COPIED | {name.name for name in self.linked if name.parent == inside}
            folders[:] = [name for name in folders if name not in left_out]
            links = [name for name in folders if (here / name).is_symlink()]
            yield from ((inside / name, (here / name).lstat()) for name in links + files if name not in left_out)

    def _check_size(self, sizes: dict[Path, int], scratch: Path) -> None:
        total, free = sum(sizes.values()), shutil.disk_usage(scratch).free
        if total > free:
            raise UsageError(
                f"a copy of the project takes {byte_size(total)}, and {scratch.parent} has {byte_size(free)} free. "
                f"{self._advice(sizes)} TMPDIR sets where the copy goes."
            )
        if total > _LARGE_PROJECT and not self._has_warned:
            self._has_warned = True
            show([[(f"Copying {byte_size(total)} to run the program. ", "yellow"), self._advice(sizes)]], sys.stderr)

    def _advice(self, sizes: dict[Path, int]) -> str:
        largest = [(shown_path(self._root / name), size) for name, size in _largest_data(sizes)]
        if not largest:
            return "--link FOLDER links a folder of data instead."
        names = ", ".join(f"{name} ({byte_size(size)})" for name, size in largest)
        option = shlex.join(["--link", largest[0][0]])
        return f"The largest: {names}. `{option}` links it instead, and lets the program write to it."


def linked_paths(root: Path, configured: Sequence[str], given: Sequence[str]) -> list[Path]:
    """The setting's paths start from the root, and the option's from the current folder."""
    paths = set()
    for text, start in (*((text, root) for text in configured), *((text, Path.cwd()) for text in given)):
        path = Path(os.path.abspath(start / text))
        path = path.parent.resolve() / path.name
        if not path.exists():
            raise UsageError(f"can't link {text}: there is no {path}")
        if root not in path.parents:
            raise UsageError(f"can't link {text}: only what lies inside the project ({root}) is copied or linked")
        if not path.is_symlink():  # a link stays one anyway
            paths.add(path.relative_to(root))
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def _largest_data(sizes: dict[Path, int]) -> list[tuple[Path, int]]:
    """The outermost folders that hold no code, and the files that lie beside code."""
    with_code = {folder for name in sizes if name.suffix in (".py", ".ipynb") for folder in name.parents} | {Path()}
    totals: Counter[Path] = Counter()
    for name, size in sizes.items():
        totals[next((folder for folder in reversed(name.parents) if folder not in with_code), name)] += size
    return [(name, size) for name, size in totals.most_common(_LARGEST_NAMED) if size * 100 > totals.total()]


def _link_each_entry(link: Path) -> None:
    """Turns a link to a folder into a folder of links, so that one file in it can differ."""
    real = link.resolve()
    link.unlink()
    link.mkdir()
    for entry in real.iterdir():
        if entry.name not in _NOT_COPIED:
            (link / entry.name).symlink_to(entry)


def _is_untouched_copy(copy: Path, original: os.stat_result) -> bool:
    """A large file that the last run didn't write, such as a data set, needn't be copied again."""
    if not copy.is_file() or copy.resolve() != copy or not os.access(copy.parent, os.W_OK):
        return False
    ours = copy.stat()
    return (ours.st_size, ours.st_mtime_ns) == (original.st_size, original.st_mtime_ns)
