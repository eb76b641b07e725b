"""Keras optimizers, whether they are made by a call or named in `compile`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.keras.keras_optimizer_uses import indirect_calls, shared_optimizers
from tf2migrate.facts.models.keras_models import compile_calls, is_layer, is_model, is_optimizer, overrides, receiver
from tf2migrate.facts.models.keras_uses import (
    KERAS2,
    STANDALONE,
    V1_KERAS,
    Cause,
    Use,
    keras_calls,
    keras_uses,
)
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.semantic.flow import origins
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.values import argument, constant, dotted, has_star_arguments, value_of

CLASSES = ("Adadelta", "Adagrad", "Adam", "Adamax", "Ftrl", "Nadam", "RMSprop", "SGD")
_BY_NAME = {name.lower(): name for name in CLASSES}
_HOMES = {f"optimizers.{legacy}{name}": name for name in CLASSES for legacy in ("", "legacy.")}
# Where standalone Keras 2.2 differed from every tf.keras since 1.14.
STANDALONE_DEFAULTS = {
    "Adadelta": {"learning_rate": "1.0"},
    "Adagrad": {"learning_rate": "0.01", "initial_accumulator_value": "0.0"},
    "Adamax": {"learning_rate": "0.002"},
    "Nadam": {"learning_rate": "0.002"},
}
_SLOT_METHODS = {"_create_slots", "_resource_apply_dense", "_resource_apply_sparse", "_set_hyper"}
_WEIGHT_LISTS = ("trainable_variables", "trainable_weights", "variables", "weights")


def optimizer_classes(module: Module) -> list[tuple[Use, str]]:
    uses = (use for use in keras_uses(module) if not isinstance(use.node, ast.alias))
    return [(use, _HOMES[use.home]) for use in uses if use.home in _HOMES]


def optimizer_calls(module: Module) -> list[tuple[Use, ast.Call, str]]:
    return [(use, call, name) for use, name in optimizer_classes(module) if (call := module.call_of(use.node))]


def optimizer_arguments(module: Module) -> list[ast.expr]:
    """Where Keras takes an optimizer or its name."""
    given = [argument(call, "optimizer", 0) for call in compile_calls(module)]
    given += [argument(call, "identifier", 0) for call in keras_calls(module, "optimizers.get")]
    return list(filter(None, given))


def named_optimizers(module: Module) -> list[tuple[ast.expr, str]]:
    """The strings that name an optimizer, each with its class."""
    names = ((node, str(constant(module, node)).lower()) for node in optimizer_arguments(module))
    return [(node, _BY_NAME[name]) for node, name in names if name in _BY_NAME]


def own_optimizers(module: Module) -> Iterator[tuple[Use, bool]]:
    """The Keras base of each class that is written for an old one, and whether it is by way of `get_updates`."""
    for use in keras_uses(module):
        owner = module.parent(use.node)
        if isinstance(owner, ast.ClassDef) and use.home.startswith("optimizers.") and "schedules" not in use.home:
            words = {getattr(node, "name", None) or getattr(node, "attr", None) for node in ast.walk(owner)}
            if words & {"get_updates", *_SLOT_METHODS} and "update_step" not in words:
                yield use, words.isdisjoint(_SLOT_METHODS)


def is_standalone(module: Module, use: Use | None = None) -> bool:
    """Whether the name, or without one the program, came from the standalone package before any fix."""
    return (use is None or use.root in (STANDALONE, KERAS2)) and program_says(module, "import keras")


def is_legacy(use: Use) -> bool:
    """On Keras 2, whether this is the optimizer that TF 1.15 had."""
    return use.root == V1_KERAS or use.name.startswith("optimizers.legacy.")


def default_rate(module: Module, use: Use, name: str) -> str:
    is_old = dialect_of(module) is Dialect.TF1 and is_standalone(module, use) and name in STANDALONE_DEFAULTS
    return STANDALONE_DEFAULTS[name]["learning_rate"] if is_old else "0.01" if name == "SGD" else "0.001"


def decay_of(module: Module, call: ast.Call) -> ast.expr | None:
    decay = argument(call, "decay")
    return None if constant(module, decay) == 0 else decay


def optimizer_causes(module: Module) -> Iterator[Cause]:
    for _, call, name in optimizer_calls(module):
        if decay_of(module, call) and (name == "Nadam" or has_star_arguments(call) or _handles_rate(module)):
            yield Cause(call, f"{name}(decay=)", "has no Keras 3 form whose rate the program can read or set")
        elif decay_of(module, call) and _has_schedule(module, call):
            yield Cause(call, f"{name}(decay=)", "has no Keras 3 form on top of a schedule")
        if name == "Nadam" and dialect_of(module) is Dialect.TF1:
            yield Cause(call, "Nadam", "takes other steps on Keras 3")
        if call in shared_optimizers(module):
            yield Cause(call, "one optimizer for several models", "raises on Keras 3")
    for base, _ in own_optimizers(module):
        yield Cause(base.node, "an optimizer with slots or get_updates", "raises on Keras 3")
    for indirect in indirect_calls(module):
        if indirect.classes and not indirect.only_needs_renaming:
            yield Cause(indirect.call, "passing on lr or decay", "raises or is ignored on Keras 3")
    for node, name in named_optimizers(module):
        if name == "Nadam" and dialect_of(module) is Dialect.TF1:
            yield Cause(node, "Nadam", "takes other steps on Keras 3")
    for call in compile_calls(module):
        given = argument(call, "optimizer", 0)
        made_by = [owner.called(origin) or "" for owner, origin in origins(module, given)] if given else []
        if any(name.startswith("tensorflow.train.") for name in made_by) and is_model(module, receiver(call)):
            yield Cause(call, "a tf.train optimizer in compile", "raises on Keras 3")
    for node in module.attributes("minimize"):
        if is_optimizer(module, node.value) and not overrides(module, node.value, node.attr):
            yield Cause(node, f"an optimizer's {node.attr}", "is not in Keras 3")
    yield from _weights_for_tf_train(module)


def _weights_for_tf_train(module: Module) -> Iterator[Cause]:
    """tf.train's optimizers refuse Keras 3's weights, and its checkpoints know them under other keys."""
    names = [reference.name for reference in module.references("tensorflow.train")]
    lists = module.attributes(*_WEIGHT_LISTS) if any(name.endswith("Optimizer") for name in names) else []
    for node in lists:
        words = {each.attr for each in ast.walk(module.statement(node)) if isinstance(each, ast.Attribute)}
        is_handed_over = (
            words & {"apply_gradients", "minimize"} and "value" not in words and not optimizer_calls(module)
        )
        is_keras = is_model(module, node.value) or is_layer(module, node.value)
        if is_keras and (is_handed_over or dialect_of(module) is Dialect.TF1):
            yield Cause(node, "a tf.train optimizer on Keras weights", "raises on Keras 3")
    for call in module.calls("tensorflow.train.Checkpoint"):
        if dialect_of(module) is Dialect.TF1 and any(is_model(module, keyword.value) for keyword in call.keywords):
            yield Cause(call, "a tf.train.Checkpoint of a model", "has other keys on Keras 3")


def _has_schedule(module: Module, call: ast.Call) -> bool:
    rate = argument(call, "learning_rate", 0)
    return rate is not None and "schedule" in (module.called(value_of(module, rate)) or "")


def _handles_rate(module: Module) -> bool:
    has_callback = program_says(module, "ReduceLROnPlateau", "LearningRateScheduler")
    return has_callback or program_has(module, _touches_rate, ".lr", ".learning_rate", ".decay")


def _touches_rate(module: Module) -> bool:
    owners = (node.value for node in module.attributes("lr", "learning_rate", "decay"))
    return any(is_optimizer(module, each) or "opt" in (dotted(each) or "").rpartition(".")[2] for each in owners)
