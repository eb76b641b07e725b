"""What a file's use of Keras shows about the TensorFlow it was written for."""

from __future__ import annotations

import ast

from tf2migrate.analysis.dialect import Dialect
from tf2migrate.analysis.guards import is_guarded
from tf2migrate.analysis.keras_uses import STANDALONE, TF_KERAS, Use, keras_uses
from tf2migrate.analysis.module import Module
from tf2migrate.api import keras_table
from tf2migrate.api.keras_table import Api


def keras_era(module: Module) -> tuple[Dialect, ast.AST] | None:
    return None


def stays_eager(module: Module) -> bool:
    """Whether this is a Keras program whose graph API goes away with the fix, or keeps to graphs of its own."""
    return False


def keras3_only(module: Module) -> Use | None:
    for use in keras_uses(module):
        entry = keras_table.lookup(use.name)
        is_new = entry and entry.installs and not entry.installs.strip(Api.KERAS3.value + Api.KERAS3_TF.value)
        if is_new and use.root in (STANDALONE, TF_KERAS) and not is_guarded(module, use.node):
            return use
    return None
