"""Batch normalization that is frozen while its model trains: TF1 used the batch's statistics, TF2 the moving ones."""

from __future__ import annotations

import ast

from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.models.keras_models import LOADERS, makes_model, trains
from tf2migrate.facts.models.keras_uses import (
    STANDALONE,
    Cause,
    Use,
    all_keras_calls,
    keras_calls,
    keras_uses,
)
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.facts.toggles.compiled_flags import mismatches
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.values import argument, constant, has_star_arguments

BATCH_NORM = "layers.BatchNormalization"
_SETS_WEIGHTS = ("load_weights", "set_weights", "load_model", ".restore(", ".assign(", "weights=", "from_preset")
_IMAGE_LAYERS = ("layers.Conv2D", "layers.Convolution2D", "layers.Conv2DTranspose", "layers.SeparableConv2D")


def freezes(module: Module) -> bool:
    return program_has(module, _may_freeze, "trainable")


def frozen_in_tf1(module: Module) -> list[Use]:
    """The mentions of the class in a TF1 program that trains with something frozen."""
    uses = [use for use in keras_uses(module) if use.home == BATCH_NORM and not isinstance(use.node, ast.alias)]
    if not uses or dialect_of(module) is not Dialect.TF1 or not trains(module):
        return []
    return uses if freezes(module) else [use for use in uses if _may_be_made_frozen(module, use)]


def frozen_untrained(module: Module) -> list[Use]:
    """Layers that are frozen from birth and never get weights. On TF2 they do nothing, so TF1's mode was meant."""
    found = [
        use
        for use, call in all_keras_calls(module)
        if use.home == BATCH_NORM
        and _is_frozen_from_birth(module, use, call)
        and not any((keyword.arg or "").endswith("initializer") for keyword in call.keywords)
        and not has_star_arguments(call)
    ]
    if found and dialect_of(module) is not Dialect.TF2 and module.settings.from_version != "tf2" and trains(module):
        return [] if program_says(module, *_SETS_WEIGHTS) or program_has(module, _may_unfreeze, "trainable") else found
    return []


def frozen_by_flag(module: Module) -> list[Use]:
    """The layers that take part in training only while a `.trainable = False` holds for them."""
    calls = [(use, call) for use, call in all_keras_calls(module) if use.home == BATCH_NORM]
    return [use for use, call in calls if call in mismatches(module).always_frozen]


def _is_frozen_from_birth(module: Module, use: Use, layer: ast.Call) -> bool:
    if constant(module, argument(layer, "trainable")) is False:
        return use.root != STANDALONE or _has_old_spelling(module)
    is_frozen = layer in mismatches(module).always_frozen
    return is_frozen and _has_old_spelling(module) and not program_says(module, "training=")


def _has_old_spelling(module: Module) -> bool:
    """Current code freezes such layers too, so it takes something that Keras 3 refuses or warns of."""
    calls = [call for use, call in all_keras_calls(module) if use.home != "layers.Embedding"]
    is_sized = any(argument(call, "input_shape") or argument(call, "input_dim") for call in calls)
    return is_sized or written_for_keras2(module)


def frozen_in_ready_model(module: Module) -> Cause | None:
    """A TF1 program that freezes a model whose layers Keras makes, so that only graph mode picks their class."""
    for use, call in all_keras_calls(module):
        is_ready = use.home in LOADERS or (use.home.startswith("applications.") and makes_model(use.home))
        if is_ready and "VGG" not in use.home and dialect_of(module) is Dialect.TF1:
            if trains(module) and freezes(module):
                return Cause(call, "frozen batch normalization", "uses TF1's batch statistics only in graph mode")
            break
    return None


def trained_on_images(module: Module) -> ast.Call | None:
    """Keras 3 leaves the n/(n-1) factor out of the moving variance of a 4-D input."""
    calls = keras_calls(module, BATCH_NORM)
    if calls and dialect_of(module) is Dialect.TF1 and keras_calls(module, *_IMAGE_LAYERS) and trains(module):
        return calls[0]
    return None


def _may_be_made_frozen(module: Module, use: Use) -> bool:
    call = module.call_of(use.node)
    flag = call and argument(call, "trainable")
    return flag is not None and constant(module, flag) is not True


def _may_freeze(module: Module) -> bool:
    return any(flag is not True for flag in _flags(module))


def _may_unfreeze(module: Module) -> bool:
    return any(flag is not False for flag in _flags(module))


def _flags(module: Module) -> list[object]:
    stores = (node for node in module.attributes("trainable") if isinstance(node.ctx, ast.Store))
    return [constant(module, module.assigned(node)) for node in stores]
