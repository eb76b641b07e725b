"""What in one file needs Keras 2."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.api import keras_table
from tf2migrate.facts.era.dialect import Dialect, dialect_of, runs_eagerly, runs_in_graph
from tf2migrate.facts.graphs.freezes import serves_only_a_freeze
from tf2migrate.facts.keras import keras_batch_norm, keras_names
from tf2migrate.facts.keras.keras_differences import measured_causes, measured_graph_cause
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_files import file_causes
from tf2migrate.facts.keras.keras_insides import captured_tensor, inside_use
from tf2migrate.facts.keras.keras_model_causes import model_causes
from tf2migrate.facts.keras.keras_optimizers import optimizer_causes
from tf2migrate.facts.keras.keras_unmeasured import unmeasured
from tf2migrate.facts.models.keras_arguments import argument_causes
from tf2migrate.facts.models.keras_graph import graph_use
from tf2migrate.facts.models.keras_models import trains
from tf2migrate.facts.models.keras_session import session_setups
from tf2migrate.facts.models.keras_uses import (
    Cause,
    Use,
    keras_calls,
    keras_uses,
    near_keras,
)
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.facts.toggles.compiled_flags import mismatches
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.facts.versions.version_checks import is_spared
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import is_under
from tf2migrate.semantic.values import argument, constant

# TF1's layers and RNN cells are subclasses of Keras 2's, by whichever name they are reached.
BUILT_ON_KERAS2 = (
    "tensorflow.layers",
    "tensorflow.nn.rnn_cell",
    "tensorflow.contrib.cudnn_rnn",
    "tensorflow.contrib.rnn",
    "tensorflow.contrib.seq2seq",
    "tensorflow.python.layers",
    "tensorflow.python.ops.rnn_cell",
    "tensorflow.python.ops.rnn_cell_impl",
    "tf1_support.rnn",
    "tf1_support.seq2seq",
)
_NEEDS_NO_KERAS = ("tensorflow.contrib.seq2seq.sequence_loss", "tensorflow.python.layers.utils")
_MAKES_NO_TENSORS = ("", "__version__", "datasets", "preprocessing", "utils")


def needs_graph(module: Module) -> Cause | None:
    """What in this file's use of Keras needs eager execution off."""
    kinds = (graph_use, inside_use, captured_tensor, keras_batch_norm.frozen_in_ready_model, _forced_phase)
    return next(filter(None, (find(module) for find in (*kinds, _on_tf1s_engine, measured_graph_cause))), None)


def _on_tf1s_engine(module: Module) -> Cause | None:
    """Keras 2 still has the training loop of TF1 in graph mode, with its casts, shapes and keys."""
    if dialect_of(module) is not Dialect.TF1 or not near_keras(module) or runs_eagerly(module):
        return None
    return next((cause for cause in unmeasured(module) if not is_guarded(module, cause.node)), None)


def _of_unknown_release(module: Module) -> Iterator[Cause]:
    is_old = dialect_of(module) is Dialect.UNKNOWN and written_for_keras2(module)
    return unmeasured(module) if is_old else iter(())


def _forced_phase(module: Module) -> Cause | None:
    """Eagerly, `fit` and `predict` choose the phase themselves, whatever was set."""
    for call in keras_calls(module, "backend.set_learning_phase"):
        phase = constant(module, argument(call, "value", 0))
        is_overruled = (phase == 0 and trains(module)) or (phase == 1 and _infers(module))
        is_only_one = len(keras_calls(module, "backend.set_learning_phase")) == 1
        if is_overruled and is_only_one and dialect_of(module) is not Dialect.TF2 and not runs_eagerly(module):
            return Cause(call, "K.set_learning_phase", "holds for fit and predict only in graph mode")
    return None


def _infers(module: Module) -> bool:
    fits = module.method_calls("fit", "fit_generator")
    validates = any((keyword.arg or "").startswith("validation_") for call in fits for keyword in call.keywords)
    return validates or bool(module.method_calls("predict", "evaluate", "predict_generator", "evaluate_generator"))


def first_cause(module: Module) -> Cause | None:
    return next(causes(module), None)


def causes(module: Module) -> Iterator[Cause]:
    yield from _tf1_layers(module)
    if not near_keras(module) or program_says(module, "import tf_keras"):
        return
    yield from filter(None, [needs_graph(module)])
    yield from _keras_in_graph(module)
    kinds = (_removed_names, _changed_training, optimizer_causes, argument_causes, model_causes, file_causes)
    for find in (*kinds, measured_causes, _of_unknown_release):
        yield from (cause for cause in find(module) if not is_guarded(module, cause.node))


def _tf1_layers(module: Module) -> Iterator[Cause]:
    references = module.references(*BUILT_ON_KERAS2)
    for reference in sorted(references, key=lambda reference: isinstance(reference.node, ast.alias)):
        if any(is_under(reference.name, name) for name in _NEEDS_NO_KERAS) or is_spared(module, reference.node):
            continue
        yield Cause(reference.node, reference.name.replace("tensorflow", "tf", 1), "is built on Keras 2")


def _keras_in_graph(module: Module) -> Iterator[Cause]:
    for use in keras_uses(module):
        if not isinstance(use.node, ast.alias) and use.home.partition(".")[0] not in _MAKES_NO_TENSORS:
            if runs_in_graph(module):
                yield Cause(use.node, f"{use.spelled} in graph mode", "works only on Keras 2")
            return


def _removed_names(module: Module) -> Iterator[Cause]:
    for use in keras_uses(module):
        entry = keras_table.lookup(use.name)
        if (
            entry is None
            or entry.is_module
            or (isinstance(use.node, ast.alias) and keras_names.is_unused(module, use.node))
        ):
            continue
        if use.home in keras_names.CUDNN:
            if program_says(module, "load_weights", "set_weights"):
                yield Cause(use.node, "loading CuDNN weights", "works only on Keras 2")
        elif _goes_with_another_fix(module, use):
            continue
        elif use.home.startswith("optimizers.legacy.") or (
            keras_names.destination(module, use, keras2=False) is None
            and keras_names.destination(module, use, keras2=True)
        ):
            yield Cause(use.node, use.spelled, "is not in Keras 3")


def _goes_with_another_fix(module: Module, use: Use) -> bool:
    if use.home == "backend.set_session":
        return bool(session_setups(module))
    if use.home == "backend.get_session" or (use.home == "backend.set_learning_phase" and not trains(module)):
        sessions = keras_calls(module, "backend.get_session")
        return bool(sessions) and all(serves_only_a_freeze(module, call) for call in sessions)
    return False


def _changed_training(module: Module) -> Iterator[Cause]:
    for use in keras_batch_norm.frozen_in_tf1(module) or keras_batch_norm.frozen_untrained(module):
        yield Cause(use.node, "frozen batch normalization", "can use TF1's batch statistics only on Keras 2")
    if call := keras_batch_norm.trained_on_images(module):
        yield Cause(call, "batch normalization of images", "learns another moving variance on Keras 3")
    found, can_toggle, _ = mismatches(module)
    for mismatch in found:
        is_lone = not mismatch.is_adversarial and mismatch.is_first_step and written_for_keras2(module)
        if (mismatch.is_adversarial and not can_toggle) or is_lone:
            yield Cause(mismatch.call, "freezing a model after compile", "trains other weights on Keras 3")
