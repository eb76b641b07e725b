"""What a file's use of Keras shows about the TensorFlow that it was written for."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.api import keras_table
from tf2migrate.api.keras_table import Api
from tf2migrate.facts.models import keras_metric_keys, keras_models
from tf2migrate.facts.models.keras_arguments import keras1_keywords
from tf2migrate.facts.models.keras_graph import graph_use
from tf2migrate.facts.models.keras_uses import (
    STANDALONE,
    TF_KERAS,
    Use,
    all_keras_calls,
    called_home,
    keras_uses,
)
from tf2migrate.facts.packaging.pins import pinned_era
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, own_attributes, self_class

_OLD = (Api.EARLY, Api.OLD_STANDALONE, Api.OLD_TF, Api.OLD_PRIVATE)
_KERAS3_OF = {STANDALONE: Api.KERAS3, TF_KERAS: Api.KERAS3_TF}
_TF1_ONLY = ("backend.get_session", "backend.set_session", "layers.CuDNNGRU", "layers.CuDNNLSTM")


def tf2_mark(module: Module) -> ast.AST | None:
    for use in _public_uses(module):
        entry = keras_table.lookup(use.name)
        if entry and entry.installs and not entry.is_in(*_OLD) and not is_guarded(module, use.node):
            return use.node
        # Standalone Keras of TF1's time took only layers in a Sequential, and `Input` gives a tensor.
        call = module.call_of(use.node) if use.root == STANDALONE and use.home.endswith("Sequential") else None
        for first in getattr(argument(call, "layers", 0), "elts", [])[:1] if call else ():
            if called_home(module, first) in ("Input", "layers.Input"):
                return first
    return None


def tf1_marks(module: Module) -> list[ast.AST]:
    uses = _public_uses(module)
    if not uses or module.references("tensorflow.function"):
        return []
    return [*_tf1_marks(module, uses), *(() if _is_said_to_be_tf2(module) else _standalone_marks(module, uses))]


def keras2_marks(module: Module) -> list[ast.AST]:
    """Names, keywords and methods that Keras 3 lacks, and that some Keras of TF2 still had."""
    marks: list[ast.AST] = [*keras_models.removed_method_calls(module)]
    for use in keras_uses(module):
        entry = keras_table.lookup(use.name)
        if entry and use.root in _KERAS3_OF and not entry.is_in(_KERAS3_OF[use.root]):
            marks.append(use.node)
        call = module.call_of(use.node)
        if call and use.home.startswith("optimizers."):
            marks += [keyword for keyword in call.keywords if keyword.arg in ("lr", "decay")]
    return [node for node in marks if not is_guarded(module, node)]


def _public_uses(module: Module) -> list[Use]:
    return [use for use in keras_uses(module) if use.root in (STANDALONE, TF_KERAS)]


def _tf1_marks(module: Module, uses: list[Use]) -> Iterator[ast.AST]:
    """What no Keras of TF2 ran."""
    yield from (use.node for use in uses if use.home in _TF1_ONLY or "dim_ordering" in use.name)
    for use, call in all_keras_calls(module):
        renames = keras1_keywords(use.home) if call.keywords else {}
        yield from (keyword for keyword in call.keywords if keyword.arg in renames)
    for call in module.method_calls("fit", "fit_generator"):
        if (argument(call, "nb_epoch") or argument(call, "samples_per_epoch")) and keras_models.is_model(
            module, keras_models.receiver(call)
        ):
            yield call
    yield from (use.node for use, _ in all_keras_calls(module) if use.name == "layers.merge")
    yield from (node for node in module.attributes("_keras_shape") if isinstance(node.ctx, ast.Load))
    yield from keras_models.weights_as_flags(module)
    for node in module.attributes("validation_data"):
        bases = keras_models.base_homes(module, self_class(module, node.value))
        if any(base.startswith("callbacks.") for base in bases) and not any(
            isinstance(each.ctx, ast.Store) for each in own_attributes(module, node)
        ):
            yield node
    compiled = {metric.value for metric in keras_metric_keys.compiled_metrics(module)}
    for name, old in keras_metric_keys.OLD_KEYS.items():
        reads = list(keras_metric_keys.key_reads(module)) if name in compiled and old not in compiled else []
        found = [node for node, key in reads if key == old and isinstance(module.parent(node), ast.Subscript)]
        if found and all(key != name for _, key in reads) and not keras_metric_keys.is_own_key(module, old):
            yield from found


def _standalone_marks(module: Module, uses: list[Use]) -> Iterator[ast.AST]:
    """Names and modules that ended with Keras 2.2, the last standalone Keras made for TF1."""
    standalone = [use for use in uses if use.root == STANDALONE]
    for use in standalone:
        entry = keras_table.lookup(use.name)
        if entry and entry.is_in(Api.EARLY, Api.OLD_STANDALONE) and not keras_table.is_public(entry.name):
            yield use.node
    if standalone:
        calls = module.method_calls("predict_classes")
        yield from (
            call
            for call in keras_models.removed_method_calls(module)
            if call in calls and keras_models.is_model(module, keras_models.receiver(call))
        )
        yield from (cause.node for cause in filter(None, [graph_use(module)]))


def _is_said_to_be_tf2(module: Module) -> bool:
    pin = pinned_era(module.project, module.path)
    return module.settings.from_version == "tf2" or (pin is not None and pin[0] == 2)
