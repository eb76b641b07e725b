"""The text that fixed files had before, kept for as long as other files' fixes depend on it.

A fixed file no longer shows that its program was TF1 code. A later run reads these originals in its place, and so
makes the fixes that one run would have made. Each folder has its own record, so it doesn't matter where a run starts.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tf2migrate.errors import UsageError

RECORD = ".tf2migrate-originals.json"
_FORMAT = 1
_ABOUT = "What these files were before tf2migrate fixed them. Keep this until a fix of the rest removes it."


class Original(NamedTuple):
    before: bytes
    fixed: str  # the digest of what the fix wrote, which tells whether the file has been edited since


def digest(data: bytes) -> str:
    from hashlib import sha256

    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()  # git may convert line endings


def recorded(files: Iterable[Path]) -> dict[Path, Original]:
    by_folder: dict[Path, dict[str, Original]] = {}
    found = {}
    for path in files:
        if (folder := path.parent) not in by_folder:
            by_folder[folder] = _read(folder / RECORD)
        if original := by_folder[folder].get(path.name):
            found[path] = original
    return found


def _read(record: Path) -> dict[str, Original]:
    if not record.is_file():
        return {}
    import json

    try:
        content = json.loads(record.read_bytes())
        if content["format"] != _FORMAT:
            raise UsageError(f"{record} was written by a later tf2migrate; use that one to finish the migration")
        return {
            name: Original("".join(entry["before"]).encode("utf-8", "surrogateescape"), entry["fixed"])
            for name, entry in content["files"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        advice = "restore it, or delete it and fix the remaining files with --from tf1"
        raise UsageError(f"{record} is damaged ({type(error).__name__}: {error}); {advice}") from error


def record(originals: Mapping[Path, Original], folders: Iterable[Path]) -> None:
    """Makes these folders' records hold just these originals. Each is replaced by one rename, or removed."""
    for folder in folders:
        here = {path: original for path, original in sorted(originals.items()) if path.parent == folder}
        if here:
            _write(folder, here)
        else:
            with suppress(FileNotFoundError):
                (folder / RECORD).unlink()


def _write(folder: Path, originals: dict[Path, Original]) -> None:
    import json
    from tempfile import mkstemp

    files = {
        path.name: {"fixed": fixed, "before": before.decode("utf-8", "surrogateescape").splitlines(keepends=True)}
        for path, (before, fixed) in originals.items()
    }
    mode = 0o666
    for path in originals:  # a private file's text must not become more widely readable
        mode &= path.stat().st_mode | 0o200
    handle, draft = mkstemp(".tmp", ".tf2migrate-", folder)
    try:
        with os.fdopen(handle, "w", encoding="ascii") as file:
            file.write(json.dumps({"about": _ABOUT, "format": _FORMAT, "files": files}, indent=1) + "\n")
        os.chmod(draft, mode)
        os.replace(draft, folder / RECORD)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
