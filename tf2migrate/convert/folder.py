"""The output folder gets both files or neither."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tf2migrate.convert.job import SOURCE_FILE, WEIGHTS_FILE
from tf2migrate.errors import UsageError

_FILES = (WEIGHTS_FILE, SOURCE_FILE)


def require_room(target: Path, force: bool) -> None:
    if not _nearest_existing(target).is_dir():
        raise UsageError(f"{_nearest_existing(target)} is not a folder")
    for path in (target / name for name in _FILES):
        if path.is_dir():
            raise UsageError(f"{path} is a folder")
        if os.path.lexists(path) and not force:
            raise UsageError(f"{path} exists; pass --force to replace it")


@contextlib.contextmanager
def staging(target: Path) -> Iterator[Path]:
    """A scratch folder on the target's file system, so that files move without being copied."""
    with tempfile.TemporaryDirectory(prefix=".tf2migrate-", dir=_nearest_existing(target)) as folder:
        yield Path(folder).absolute()


def publish(staged: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in _FILES:
        os.replace(staged / name, target / name)


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))
