"""Saves changes so that no kill, full disk or other writer leaves a file half-written or loses newer text.

Every new content is first written beside its file. Only then are the files replaced, each by one rename.
"""

import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from tf2migrate.source.discover import project_files

_DRAFTS = ".tf2migrate-*.tmp"
_FLUSHES_AT_ONCE = 16


class Change(Protocol):
    @property
    def path(self) -> Path: ...
    @property
    def before(self) -> bytes | None: ...
    @property
    def after(self) -> bytes: ...


@dataclass
class Outcome:
    written: list[Path] = field(default_factory=list)
    not_written: dict[Path, str] = field(default_factory=dict)  # with the reason, or "" if another file stopped the run
    interrupted: bool = False


class _ChangedMeanwhile(OSError):
    def __init__(self) -> None:
        super().__init__(None, "something else changed it during this run")


def save(changes: Sequence[Change], root: Path) -> Outcome:
    """Writes in the order given. A protected file is passed over; any other failure stops the rest."""
    outcome = Outcome()
    drafts: list[Path] = []
    current = None
    try:
        _remove_stale_drafts(changes)
        staged = []
        for current in changes:
            if reason := _protection(current, root):
                outcome.not_written[current.path] = reason
                if current.before is None:
                    return outcome  # The files after it would import what isn't there.
            else:
                staged.append((current, _write_draft(current, drafts)))
        # Side by side, because the disk serves many flushes in the time of one.
        with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
            for current, flushed in [(change, pool.submit(_flush, draft)) for change, draft in staged]:
                flushed.result()
                _require_unchanged(current)
        for current, draft in staged:
            _replace(current, draft, root, drafts, outcome)
    except OSError as error:
        if current is not None:
            outcome.not_written[current.path] = error.strerror or str(error)
    except KeyboardInterrupt:
        outcome.interrupted = True
    finally:
        _clean_up(changes, drafts)
        _account_for_the_rest(changes, outcome)
    return outcome


def _clean_up(changes: Sequence[Change], drafts: list[Path]) -> None:
    for draft in drafts:
        with suppress(OSError):
            draft.unlink()
    for folder in {change.path.parent for change in changes if change.before is None}:
        with suppress(OSError):
            folder.rmdir()  # Succeeds only if it was made for files that were then not written.


def _account_for_the_rest(changes: Sequence[Change], outcome: Outcome) -> None:
    written = set(outcome.written)
    for change in changes:
        if change.path in written:
            continue
        # Ctrl-C can fall between a rename and its record.
        if outcome.interrupted and _content(change.path) == change.after:
            outcome.written.append(change.path)
        else:
            outcome.not_written.setdefault(change.path, "")


def _protection(change: Change, root: Path) -> str | None:
    real = change.path.resolve()
    if real != change.path and not real.is_relative_to(root.resolve()):
        return "it is behind a link that leaves the project"
    if real.exists() and (_is_singled_out(real) or not os.access(real, os.W_OK)):
        return "it is read-only"
    if real.parent.exists() and not os.access(real.parent, os.W_OK):
        return "its folder is read-only"
    return None


def _is_singled_out(path: Path) -> bool:
    """The system lets root write anything, but a read-only file in a writable folder was marked on purpose.

    A tree that is read-only throughout has usually just been copied from a read-only place.
    """
    return not path.stat().st_mode & 0o222 and bool(path.parent.stat().st_mode & 0o222)


def _remove_stale_drafts(changes: Sequence[Change]) -> None:
    """They are a killed run's. If that run is alive after all, its rename fails and it says so."""
    for folder in {change.path.resolve().parent for change in changes}:
        with suppress(OSError):
            for draft in folder.glob(_DRAFTS):
                draft.unlink()


def _new_draft(beside: Path, drafts: list[Path]) -> Path:
    drafts.append(beside.with_name(_DRAFTS.replace("*", os.urandom(8).hex())))
    return drafts[-1]


def _write_draft(change: Change, drafts: list[Path]) -> Path:
    real = change.path.resolve()
    _require_unchanged(change)
    real.parent.mkdir(parents=True, exist_ok=True)
    draft = _new_draft(real, drafts)
    with draft.open("xb") as file:
        if change.before is not None:
            # Before the content, so that a private file's text is never more widely readable and the time is new.
            _copy_owner(real, draft)
            shutil.copystat(real, draft)
        file.write(change.after)
    return draft


def _copy_owner(original: Path, draft: Path) -> None:
    if hasattr(os, "chown"):
        status = original.stat()
        with suppress(OSError):
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)


def _flush(draft: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _require_unchanged(change: Change) -> None:
    if _content(change.path) != change.before:
        raise _ChangedMeanwhile


def _replace(change: Change, draft: Path, root: Path, drafts: list[Path], outcome: Outcome) -> None:
    real = change.path.resolve()
    twins = _other_names(real, root) if change.before is not None else []
    _require_unchanged(change)
    os.replace(draft, real)
    outcome.written.append(change.path)
    for twin in twins:
        link = _new_draft(twin, drafts)
        try:
            os.link(real, link)
            os.replace(link, twin)
        except OSError as error:
            outcome.not_written[twin] = error.strerror or str(error)


def _other_names(path: Path, root: Path) -> list[Path]:
    """The file's hard links in the project. One outside it, as in a package cache, keeps the old text."""
    if path.stat().st_nlink == 1:
        return []
    return [other for other in project_files(root) if other != path and other.samefile(path)]
