"""What fixing one file came to."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from tf2migrate.edit.history import History
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.source.python2 import as_python3
from tf2migrate.source.read import source_from_bytes
from tf2migrate.source.text import Source


@dataclass
class FileFix:
    path: Path
    before: bytes = b""
    after: bytes = b""
    history: History = field(default_factory=list)
    fixed: list[Diagnostic] = field(default_factory=list)  # placed in `before`
    remaining: list[Diagnostic] = field(default_factory=list)  # placed in `after`
    unknown_packages: set[str] = field(default_factory=set)

    def source(self) -> Source:
        return source_from_bytes(self.path, self.after)

    def original(self) -> Source:
        """The text that `history` starts from."""
        return as_python3(source_from_bytes(self.path, self.before))
