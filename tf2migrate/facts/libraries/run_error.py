"""The error that the fixed program raised under `fix --verify`, for the rule that knows what to do about it."""

from __future__ import annotations

import ast
from pathlib import Path
from typing import NamedTuple, TypeVar

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project

N = TypeVar("N", bound=ast.expr)


class RunError(NamedTuple):
    path: Path
    line: int  # of the Python text that ran
    message: str

    def nodes(self, module: Module, kind: type[N]) -> list[N]:
        """The expressions of this type that cover the failing line."""
        return [node for node in module.nodes(kind) if node.lineno <= self.line <= (node.end_lineno or 0)]


def record(project: Project, error: RunError) -> None:
    project.memo((RunError, error.path), lambda: error)


def error_in(module: Module) -> RunError | None:
    return module.project.memo((RunError, module.path), lambda: None)
