"""Opens scripts and notebooks."""

import stat
from pathlib import Path

from tf2migrate.source.script import Script
from tf2migrate.source.text import Source, SourceError

MAX_SCRIPT_BYTES = 10_000_000
MAX_NOTEBOOK_BYTES = 200_000_000


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def read_source(path: Path) -> Source:
    limit = MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_SCRIPT_BYTES
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise SourceError("is not a regular file")
        if status.st_size > limit:
            raise SourceError(f"is too large: {status.st_size:,} bytes, and the limit is {limit:,}")
        data = path.read_bytes()
    except OSError as error:
        raise SourceError(f"can't be read: {error.strerror}") from None
    return source_from_bytes(path, data)


def source_from_bytes(path: Path, data: bytes) -> Source:
    if is_notebook(path):
        from tf2migrate.source.notebook import Notebook

        return Notebook(path, data)
    return Script(path, data)
