"""The kinds of object that can hold variables."""

from __future__ import annotations

import ast
from enum import Enum

from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.semantic.flow import lineage
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import keras_name


class Owner(Enum):
    MODULE = "tf.Module"
    KERAS2 = "Keras 2 layer"
    KERAS3 = "Keras 3 layer"


def owner_kind(module: Module, definition: ast.ClassDef) -> Owner | None:
    """What kind of variable holder the class is, if any."""
    for home, current in lineage(module, definition):
        for base in current.bases:
            symbol = home.symbol(base) or ""
            if symbol == "tensorflow.Module":
                return Owner.MODULE
            if (keras_name(symbol) or "").endswith(("Layer", "Model", "Sequential")):
                return keras_kind(module, symbol)
    return None


def keras_kind(module: Module, symbol: str) -> Owner:
    is_keras2 = symbol.startswith("tf_keras") or on_keras2(module)
    return Owner.KERAS2 if is_keras2 else Owner.KERAS3
