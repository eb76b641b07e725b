"""TensorFlow's pins in a project's requirements."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tf2migrate.analysis.project import Project
    from tf2migrate.migration import Migration


def pinned_major(root: Path) -> int | None:
    return None


def add_to(migration: Migration, project: Project) -> None:
    pass
