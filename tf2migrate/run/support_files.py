"""The support modules that migrated code imports, as they are copied into a project."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE, Import, scan_imports

_FOLDER = Path(__file__).parent.with_name("support")
# A stored format: copies made by any release must stay recognisable.
_STAMP = "# Written by tf2migrate (checksum {}). Yours to edit: it never overwrites an edited copy.\n"
_STAMPED = re.compile(rb"# Written by tf2migrate \(checksum (\w+)\).*\n")


def imported_modules(statement: Import) -> list[str]:
    """The support modules that one import statement names."""
    parts = statement.module.split(".")
    if SUPPORT_PACKAGE not in parts:
        return []
    return _existing(parts[parts.index(SUPPORT_PACKAGE) + 1 :][:1] or statement.names)


def with_their_imports(names: Iterable[str]) -> list[str]:
    needed = list(dict.fromkeys(names))
    for name in needed:
        for statement in scan_imports(module_text(name)):
            inside = _existing([statement.module] if statement.module else statement.names) if statement.level else []
            needed += [other for other in inside if other not in needed]
    return sorted(needed)


@cache
def module_text(name: str) -> str:
    return (_FOLDER / f"{name}.py").read_text(encoding="utf-8")


def stamped(name: str) -> str:
    text = module_text(name)
    return _STAMP.format(_checksum(text.encode())) + text


def is_untouched(copy: bytes) -> bool:
    """Whether the copy is as some release wrote it, whatever git did to its line endings."""
    copy = copy.replace(b"\r\n", b"\n")
    stamp = _STAMPED.match(copy)
    return stamp is not None and stamp[1].decode() == _checksum(copy[stamp.end() :])


def _checksum(content: bytes) -> str:
    import hashlib

    return hashlib.sha256(content).hexdigest()[:12]


def _existing(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.isidentifier() and (_FOLDER / f"{name}.py").is_file()]
