"""What a file's use of Keras shows about the Keras that it was written for."""

from __future__ import annotations

import ast
import re

from tf2migrate.api import keras_table
from tf2migrate.api.keras_table import Api
from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.era.keras_marks import is_said_to_be_tf2
from tf2migrate.facts.keras.keras_optimizer_uses import indirect_calls
from tf2migrate.facts.models import keras_models
from tf2migrate.facts.models.keras_uses import (
    STANDALONE,
    TF_KERAS,
    Use,
    keras_uses,
    near_keras,
    program_has,
)
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module

REMOVED_METHODS = ("fit_generator", "evaluate_generator", "predict_generator", "predict_classes")
_KERAS3_OF = {STANDALONE: Api.KERAS3, TF_KERAS: Api.KERAS3_TF}


def written_for_keras2(module: Module) -> bool:
    """Whether the file, before any fix, was certainly not written for Keras 3."""
    return dialect_of(module) is Dialect.TF1 or keras2_mark(module) is not None


def keras2_mark(module: Module) -> str | None:
    """Where the file, before any fix, has something that only Keras 2 runs."""
    return module.project.fact(module.path, _keras2_mark)


def doubt_about_era(module: Module) -> str | None:
    """For a file that may have been written for TF1's Keras without proof of it, a sentence that says so."""
    if dialect_of(module) is not Dialect.UNKNOWN or is_said_to_be_tf2(module):
        return None
    if place := keras2_mark(module):
        return f"This file was written for some Keras 2 ({place}); if for TF1's, fix it with --from tf1"
    if "import print_function" in module.source.text and any(use.root == STANDALONE for use in keras_uses(module)):
        return "This file was written to run on Python 2; if with TF1's Keras, fix it with --from tf1"
    return None


def keras3_only(module: Module) -> Use | None:
    for use in keras_uses(module):
        entry = keras_table.lookup(use.name)
        is_new = entry and entry.installs and not entry.installs.strip(Api.KERAS3.value + Api.KERAS3_TF.value)
        if is_new and use.root in (STANDALONE, TF_KERAS) and not is_guarded(module, use.node):
            return use
    return None


def removed_method_calls(module: Module) -> list[ast.Call]:
    """Calls of the methods that Keras 3's models lack."""
    calls = module.method_calls(*REMOVED_METHODS, "predict_proba")
    return [call for call in calls if _is_on_model(module, call) and not is_guarded(module, call)]


def _is_on_model(module: Module, call: ast.Call) -> bool:
    assert isinstance(call.func, ast.Attribute)
    if program_has(module, re.compile(rf"def {call.func.attr}\b")):
        return False
    if keras_models.is_model(module, call.func.value):
        return True
    # Only Keras has the generator methods, but other libraries have the other two.
    made_by = (owner.called(origin) for owner, origin in keras_models.origins(module, call.func.value))
    return call.func.attr != "predict_proba" and not any(made_by) and near_keras(module)


def _keras2_mark(module: Module) -> str | None:
    marks: list[ast.AST] = [*removed_method_calls(module), *(each.call for each in indirect_calls(module))]
    for use in keras_uses(module):
        entry = keras_table.lookup(use.name)
        if entry and use.root in _KERAS3_OF and not entry.is_in(_KERAS3_OF[use.root]):
            marks.append(use.node)
        call = module.call_of(use.node)
        if call and use.home.startswith("optimizers."):
            marks += [keyword for keyword in call.keywords if keyword.arg in ("lr", "decay")]
    return next((module.place(node) for node in marks if not is_guarded(module, node)), None)
