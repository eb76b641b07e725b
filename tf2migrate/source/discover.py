"""Decides which files belong to a project, and which of them a command works on."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tf2migrate.errors import UsageError

SUFFIXES = (".py", ".pyw", ".ipynb")
_SUPPORT_FOLDER = "tf1_support"
_SKIPPED_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".eggs", ".nox", ".tox", ".ipynb_checkpoints", "__MACOSX", "__pycache__"),
        *("dist-packages", "node_modules", "site-packages", _SUPPORT_FOLDER),
    }
)


class _Patterns:
    """Patterns in .gitignore's syntax, relative to a folder."""

    def __init__(self, folder: Path, lines: Iterable[str], *, strict: bool = False) -> None:
        from pathspec import GitIgnoreSpec

        self._prefix = os.path.join(folder, "")
        patterns: list[Any] = []
        for line in lines:
            try:
                patterns += GitIgnoreSpec.from_lines([line]).patterns
            except ValueError:
                # git passes over a malformed line.
                if strict:
                    raise UsageError(f"{line!r} is not a valid exclude pattern") from None
        self._spec = GitIgnoreSpec(patterns)

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True to ignore the path, False if a `!` line brings it back, None if no line speaks of it."""
        if not path.startswith(self._prefix):
            return None
        relative = path.removeprefix(self._prefix)
        verdict = self._spec.check_file(relative + "/" if is_folder else relative).include
        # pathspec lets `!folder` speak for all that is in the folder. git doesn't.
        if verdict is False and self._spec.check_file(os.path.dirname(relative) + "/").include is False:
            return None
        return verdict


def discover(paths: Sequence[str | Path], root: Path, exclude: Sequence[str] = ()) -> list[Path]:
    """The real paths of the files to work on, each file once.

    A path that is named is taken even if git ignores it or it has no suffix. `exclude` holds for named paths too,
    because pre-commit names every file.
    """
    root = root.resolve()
    excluded = [_Patterns(root, [_anchored(pattern, root) for pattern in exclude], strict=True)] if exclude else []
    found: list[Path] = []
    for named in map(Path, paths):
        if not os.path.exists(named):
            raise UsageError(f"{named}: no such file or folder")
        path = named.resolve()
        if named.is_symlink() and path.is_file() and _leaves(named, root):
            print(f"warning: skipped {str(named)!r}, a link that leaves the project", file=sys.stderr)
        elif _in_support_folder(path, root) or _ignored(excluded, str(path), path.is_dir()):
            continue
        elif path.is_dir():
            found += _walk(path, _inherited_patterns(path, root), excluded, warn=True)
        else:
            found.append(path)
    return _without_twins(sorted(set(found)))


def project_files(root: Path) -> list[Path]:
    """Every script and notebook under root that is the project's own."""
    root = root.resolve()
    return sorted(_walk(root, _inherited_patterns(root, root), [], warn=False))


def _anchored(pattern: str, root: Path) -> str:
    """Lets `./old` and a full path, as a shell completes them, mean what `/old` means in a .gitignore."""
    for prefix in ("./", root.as_posix() + "/"):
        if pattern.startswith(prefix):
            return "/" + pattern.removeprefix(prefix)
    return pattern


def _leaves(link: Path, root: Path) -> bool:
    return link.parent.resolve().is_relative_to(root) and not link.resolve().is_relative_to(root)


def _in_support_folder(path: Path, root: Path) -> bool:
    return _SUPPORT_FOLDER in (path.relative_to(root).parts if path.is_relative_to(root) else path.parts[-2:])


def _without_twins(paths: list[Path]) -> list[Path]:
    """Keeps the first name of a file that has hard links."""
    first: dict[object, Path] = {}
    for path in paths:
        try:
            status = path.stat()
        except OSError:
            first[path] = path  # Reading it will name the cause.
        else:
            first.setdefault((status.st_dev, status.st_ino) if status.st_nlink > 1 else path, path)
    return list(first.values())


def _walk(top: Path, inherited: list[_Patterns], excluded: list[_Patterns], *, warn: bool) -> Iterator[Path]:
    """Links are not followed: a target inside the project is found under its own name."""
    pending = [(top, inherited)]
    while pending:
        folder, patterns = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            if warn:
                print(f"warning: skipped {str(folder)!r}: {error.strerror}", file=sys.stderr)
            continue
        if folder != top and is_environment(folder, entries):
            continue
        if ".gitignore" in entries:
            patterns = patterns + _read_patterns(folder, ".gitignore")
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder:
                wanted = name not in _SKIPPED_FOLDERS
            else:
                # macOS leaves a binary `._main.py` beside `main.py` on other file systems.
                wanted = (
                    name.lower().endswith(SUFFIXES)
                    and not name.startswith("._")
                    and entry.is_file(follow_symlinks=False)
                )
            if not wanted or _ignored(patterns, entry.path, is_folder) or _ignored(excluded, entry.path, is_folder):
                continue
            if is_folder:
                pending.append((folder / name, patterns))
            else:
                yield folder / name


def is_environment(folder: Path, names: Iterable[str]) -> bool:
    if "pyvenv.cfg" in names or "conda-meta" in names:
        return True
    # virtualenv wrote no pyvenv.cfg before version 20.
    return any(name in names and os.path.exists(folder / name / "activate_this.py") for name in ("bin", "Scripts"))


def _ignored(patterns: list[_Patterns], path: str, is_folder: bool) -> bool:
    for nearest in reversed(patterns):
        verdict = nearest.verdict(path, is_folder)
        if verdict is not None:
            return verdict
    return False


def _inherited_patterns(folder: Path, root: Path) -> list[_Patterns]:
    """What the folders above say, up to the repository's top, except those that ignore the whole folder."""
    chain = [folder, *folder.parents]
    repository = next((above for above in chain if os.path.exists(above / ".git")), None)
    top = repository or (root if root in chain else folder)
    patterns = _read_patterns(top, ".git/info/exclude")
    for above in reversed(chain[1 : chain.index(top) + 1]):
        patterns += _read_patterns(above, ".gitignore")
    return [each for each in patterns if not each.verdict(str(folder), is_folder=True)]


def _read_patterns(folder: Path, name: str) -> list[_Patterns]:
    try:
        text = (folder / name).read_text("utf-8-sig", "surrogateescape") if (folder / name).is_file() else ""
    except OSError:
        return []
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    return [_Patterns(folder, lines)] if lines else []
