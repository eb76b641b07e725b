"""The environments in the user's cache folder. One counts as built once its record is written, which comes last."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, ReadWriteLock, Timeout
from platformdirs import user_cache_path

from tf2migrate.verify.reference.recipe import Recipe

FOLDER_VARIABLE = "TF2MIGRATE_CACHE_DIR"
_RECORD = "tf2migrate.json"
DOWNLOADS = "downloads"


class Built(NamedTuple):
    python: str
    packages: dict[str, str]  # those that were asked for, with the versions that they got
    notes: list[str]


class Entry(NamedTuple):
    name: str
    folder: Path
    built: Built | None  # None: it is being built, or its build was cut short
    last_used: float


def cache_folder() -> Path:
    given = os.environ.get(FOLDER_VARIABLE)
    return Path(given).expanduser().absolute() if given else user_cache_path("tf2migrate", appauthor=False)


@contextmanager
def in_use(recipe: Recipe, build: Callable[[Path], Built], on_wait: Callable[[], None]) -> Iterator[Entry]:
    """The recipe's environment, built if need be. It can't be removed until the block ends."""
    name = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:10]
    with _use_lock(name).read_lock():
        if not _ready(name):
            with _build_lock(name, on_wait):
                if not _ready(name):
                    _build(name, build)
        entry = _ready(name)
        assert entry
        (entry.folder / _RECORD).touch()
        yield entry


@contextmanager
def downloads() -> Iterator[Path]:
    with _use_lock(DOWNLOADS).read_lock():
        yield cache_folder() / DOWNLOADS


def entries(name: str = "*") -> list[Entry]:
    found = [_entry(folder) for folder in (cache_folder() / "environments").glob(f"{name}-*") if folder.is_dir()]
    return sorted(found, key=lambda entry: -entry.last_used)


def remove(name: str) -> bool:
    """False if a run is using it."""
    try:
        with _use_lock(name).write_lock(blocking=False):
            _delete(name)
            if name == DOWNLOADS and (cache_folder() / name).exists():
                shutil.rmtree(cache_folder() / name)
    except Timeout:
        return False
    return True


def _build(name: str, build: Callable[[Path], Built]) -> None:
    _delete(name)
    parent = cache_folder() / "environments"
    parent.mkdir(exist_ok=True)
    # An environment can't be moved. A new folder is safe from an installer that outlived a killed run.
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=parent))
    try:
        record = json.dumps(build(folder)._asdict(), indent=2)
        (folder / _RECORD).write_text(record, encoding="utf-8")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _delete(name: str) -> None:
    for entry in entries(name):
        (entry.folder / _RECORD).unlink(missing_ok=True)
        shutil.rmtree(entry.folder)


def python_in(folder: Path) -> Path:
    return folder / ("python.exe" if os.name == "nt" else "bin/python")


def _ready(name: str) -> Entry | None:
    return next((entry for entry in entries(name) if entry.built and python_in(entry.folder).exists()), None)


def _entry(folder: Path) -> Entry:
    name, record = folder.name.partition("-")[0], folder / _RECORD
    try:
        return Entry(name, folder, Built(**json.loads(record.read_bytes())), record.stat().st_mtime)
    except (OSError, ValueError, TypeError):
        return Entry(name, folder, None, 0)


def _use_lock(name: str) -> ReadWriteLock:
    return ReadWriteLock(_lock_file(f"{name}.use"))


@contextmanager
def _build_lock(name: str, on_wait: Callable[[], None]) -> Iterator[None]:
    lock = FileLock(_lock_file(f"{name}.build"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        held = lock.acquire()
    with held:
        yield


def _lock_file(name: str) -> Path:
    folder = cache_folder() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name
