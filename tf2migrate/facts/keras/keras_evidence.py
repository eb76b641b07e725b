"""What a file's use of Keras shows about the Keras that it was written for."""

from __future__ import annotations

from tf2migrate.api import keras_table
from tf2migrate.api.keras_table import Api
from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.era.keras_marks import keras2_marks
from tf2migrate.facts.keras.keras_optimizer_uses import indirect_calls
from tf2migrate.facts.models.keras_uses import (
    STANDALONE,
    TF_KERAS,
    Use,
    keras_uses,
)
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module


def written_for_keras2(module: Module) -> bool:
    """Whether the file, before any fix, was certainly not written for Keras 3."""
    return dialect_of(module) is Dialect.TF1 or keras2_mark(module) is not None


def keras2_mark(module: Module) -> str | None:
    """Where the file, before any fix, has something that only Keras 2 runs."""
    return module.project.fact(module.path, _keras2_mark)


def keras3_only(module: Module) -> Use | None:
    for use in keras_uses(module):
        entry = keras_table.lookup(use.name)
        is_new = entry and entry.installs and not entry.installs.strip(Api.KERAS3.value + Api.KERAS3_TF.value)
        if is_new and use.root in (STANDALONE, TF_KERAS) and not is_guarded(module, use.node):
            return use
    return None


def _keras2_mark(module: Module) -> str | None:
    indirect = (each.call for each in indirect_calls(module) if not is_guarded(module, each.call))
    return next(map(module.place, (*keras2_marks(module), *indirect)), None)
