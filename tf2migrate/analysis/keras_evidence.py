"""What a file's use of Keras shows about the TensorFlow it was written for."""

from __future__ import annotations

import ast

from tf2migrate.analysis.dialect import Dialect
from tf2migrate.analysis.module import Module


def keras_era(module: Module) -> tuple[Dialect, ast.AST] | None:
    return None


def stays_eager(module: Module) -> bool:
    """Whether this is a Keras program whose graph API goes away with the fix, or keeps to graphs of its own."""
    return False
