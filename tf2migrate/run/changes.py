"""A file to write."""

from pathlib import Path
from typing import NamedTuple


class Change(NamedTuple):
    path: Path
    before: bytes | None  # None: a new file
    after: bytes
