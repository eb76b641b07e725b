"""What a file's use of Keras shows about the Keras and the TensorFlow that it was written for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf2migrate.api import keras_table
from tf2migrate.api.keras_table import Api
from tf2migrate.facts.era.dialect import Dialect, pinned_version
from tf2migrate.facts.graphs import mode
from tf2migrate.facts.graphs.freezes import serves_only_a_freeze
from tf2migrate.facts.keras.keras_optimizer_uses import indirect_calls
from tf2migrate.facts.models import keras_metric_keys, keras_models, keras_symbolic
from tf2migrate.facts.models.keras_arguments import keras1_keywords
from tf2migrate.facts.models.keras_session import is_in_setup, session_setups
from tf2migrate.facts.models.keras_uses import (
    STANDALONE,
    TF_KERAS,
    Cause,
    Use,
    all_keras_calls,
    keras_calls,
    keras_uses,
    near_keras,
    program_has,
    use_of,
)
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument

REMOVED_METHODS = ("fit_generator", "evaluate_generator", "predict_generator", "predict_classes")
_OLD = (Api.OLD_STANDALONE, Api.OLD_TF, Api.OLD_PRIVATE)
_TF1_ONLY = ("backend.get_session", "backend.set_session", "layers.CuDNNGRU", "layers.CuDNNLSTM")
_KERAS3_OF = {STANDALONE: Api.KERAS3, TF_KERAS: Api.KERAS3_TF}
_SETS_SESSION = re.compile(r"set_session")


def keras_era(module: Module) -> tuple[Dialect, ast.AST] | None:
    uses = [use for use in keras_uses(module) if use.root in (STANDALONE, TF_KERAS)]
    if not uses:
        return None
    for use in uses:
        entry = keras_table.lookup(use.name)
        if entry and entry.installs and not entry.is_in(*_OLD) and not is_guarded(module, use.node):
            return Dialect.TF2, use.node
    if module.references("tensorflow.function"):
        return None
    marks = [*_tf1_marks(module, uses), *(() if _is_said_to_be_tf2(module) else _standalone_marks(module, uses))]
    return next(((Dialect.TF1, node) for node in marks if not is_guarded(module, node)), None)


def stays_eager(module: Module) -> bool:
    """Whether this is a Keras program whose only graph API is a Session that the fix turns into tf.config calls."""
    if not program_has(module, _SETS_SESSION):
        return False
    project = module.project
    program = project.program(module.path)
    has_setup = any(project.fact(path, _has_setup) for path in program if "set_session" in project.text(path))
    return has_setup and not any(project.fact(path, _uses_graph_besides) for path in program)


def written_for_keras2(module: Module) -> bool:
    """Whether the file, before any fix, was certainly not written for Keras 3."""
    return module.dialect is Dialect.TF1 or keras2_mark(module) is not None


def keras2_mark(module: Module) -> str | None:
    """Where the file, before any fix, has something that only Keras 2 runs."""
    return module.project.fact(module.path, _keras2_mark)


def doubt_about_era(module: Module) -> str | None:
    """For a file that may have been written for TF1's Keras without proof of it, a sentence that says so."""
    if module.dialect is not Dialect.UNKNOWN or _is_said_to_be_tf2(module):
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


def graph_use(module: Module) -> Cause | None:
    """A use of Keras that works only with eager execution off."""
    return module.memo(_graph_use)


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


def _tf1_marks(module: Module, uses: list[Use]) -> Iterator[ast.AST]:
    """What no Keras of TF2 ran."""
    yield from (use.node for use in uses if use.home in _TF1_ONLY or "dim_ordering" in use.name)
    for use, call in all_keras_calls(module):
        renames = keras1_keywords(use.home) if call.keywords else {}
        yield from (keyword for keyword in call.keywords if keyword.arg in renames)
    for call in module.method_calls("fit", "fit_generator"):
        if argument(call, "nb_epoch") and keras_models.is_model(module, keras_models.receiver(call)):
            yield call
    compiled = {metric.value for metric in keras_metric_keys.compiled_metrics(module)}
    for name, old in keras_metric_keys.OLD_KEYS.items():
        reads = list(keras_metric_keys.key_reads(module)) if name in compiled and old not in compiled else []
        found = [node for node, key in reads if key == old and isinstance(module.parent(node), ast.Subscript)]
        if found and all(key != name for _, key in reads) and not keras_metric_keys.is_own_key(module, old):
            yield from found


def _standalone_marks(module: Module, uses: list[Use]) -> Iterator[ast.AST]:
    """The module layout of Keras 2.2, the last standalone Keras made for TF1. No supported release has it."""
    standalone = [use for use in uses if use.root == STANDALONE]
    for use in standalone:
        entry = keras_table.lookup(use.name)
        if entry and entry.is_in(Api.OLD_STANDALONE) and not keras_table.is_public(entry.name):
            yield use.node
    if standalone:
        yield from module.method_calls("predict_classes")
        yield from (cause.node for cause in filter(None, [graph_use(module)]))


def _is_said_to_be_tf2(module: Module) -> bool:
    return module.settings.from_version == "tf2" or pinned_version(module.project) == 2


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


def _graph_use(module: Module) -> Cause | None:
    return next((cause for cause in _graph_uses(module) if not is_guarded(module, cause.node)), None)


def _graph_uses(module: Module) -> Iterator[Cause]:
    if not keras_uses(module):
        return
    problem = "works only in graph mode"
    for call in keras_calls(module, "backend.get_session", "backend.set_session", "backend.placeholder"):
        use = use_of(module, call.func)
        if use and not is_in_setup(module, call) and not serves_only_a_freeze(module, call):
            yield Cause(call, use.home.replace("backend", "K"), problem)
    for call in [*keras_calls(module, "backend.gradients"), *module.calls("tensorflow.gradients")]:
        if keras_calls(module, "backend.function") or any(
            each in keras_symbolic.symbolic(module) for each in call.args
        ):
            yield Cause(call, "a gradient of a symbolic tensor", problem)
    if keras_calls(module, "backend.function"):
        for call in keras_calls(module, "backend.learning_phase"):
            yield Cause(call, "feeding K.learning_phase()", problem)
    for call in keras_models.compile_calls(module):
        if argument(call, "target_tensors"):
            yield Cause(call, "compile(target_tensors=)", problem)
    for function in module.nodes(ast.FunctionDef):
        bases = keras_models.base_homes(module, module.parent(function)) if function.name == "get_updates" else ()
        if any(base.startswith("optimizers.") for base in bases):
            yield Cause(function.args.args[0], "an optimizer's get_updates", problem)
    for name in keras_symbolic.captured_by_loss(module):
        yield Cause(name, "a loss that reads a symbolic tensor", problem)


def _has_setup(module: Module) -> bool:
    return bool(session_setups(module))


def _uses_graph_besides(module: Module) -> bool:
    return graph_use(module) is not None or any(not is_in_setup(module, node) for node in mode.graph_uses(module))
