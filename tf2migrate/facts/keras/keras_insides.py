"""Code that relies on how standalone Keras 2.2 built its graph, which `tf1_support.keras_insides` restores."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.keras.keras_conditions import models_with_several_outputs
from tf2migrate.facts.keras.keras_optimizer_uses import is_captured
from tf2migrate.facts.keras.keras_unmeasured import own_functions
from tf2migrate.facts.models import keras_symbolic
from tf2migrate.facts.models.keras_models import base_homes, compile_calls, makes_layer
from tf2migrate.facts.models.keras_uses import Cause, called_home, keras_calls, keras_uses, near_keras
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, value_of

_MODEL_MEMBERS = ("input_masks", "metrics_tensors", "uses_learning_phase", "_per_input_losses")
_MAKES_VARIABLE = ("tensorflow.Variable", "tensorflow.get_variable", "backend.variable")
# After these, TensorFlow may no longer know a tensor's sizes.
_LOSES_SIZES = ("shape", "py_func", "boolean_mask", "non_max_suppression")
_RUN_THREADS = ("concurrent.futures.ThreadPoolExecutor", "flask.Flask", "threading.Thread")
_PROBLEM = "relies on standalone Keras's insides"


def inside_use(module: Module) -> Cause | None:
    return module.memo(_inside_use)


def inside_use_in_graph(module: Module) -> Cause | None:
    """What needs the insides only if the program is in graph mode anyway."""
    for call in module.calls("tensorflow.Variable"):
        if not program_says(module, "global_variables_initializer", "initialize_all_variables") and _is_standalone(
            module
        ):
            return Cause(call, "a tf.Variable that Keras initialized", _PROBLEM)
    threads = [each.node for each in module.references(*_RUN_THREADS) if not isinstance(each.node, ast.alias)]
    if threads and near_keras(module) and _is_standalone(module):
        return Cause(threads[0], "sharing a model between threads", _PROBLEM)
    for method in module.nodes(ast.FunctionDef):
        is_build = method.name == "build" and len(method.args.args) == 2 and base_homes(module, module.parent(method))
        if is_build and module.uses(method.args.args[1]) and _is_standalone(module):
            return Cause(method.args.args[1], "a layer's build", _PROBLEM)
    for layer in layers_without_config(module):
        if _is_standalone(module):
            return Cause(layer.bases[0], "saving a layer without get_config", _PROBLEM)
    if near_keras(module) and _is_standalone(module):
        return next((Cause(call, "the mean of unequal batches", _PROBLEM) for call in _means(module)), None)
    return None


def _means(module: Module) -> Iterator[ast.Call]:
    yield from module.method_calls("fit_generator", "evaluate_generator")
    yield from models_with_several_outputs(module)
    yield from (call for call in compile_calls(module) if any(own_functions(module, argument(call, "metrics", 2))))


def layers_without_config(module: Module) -> Iterator[ast.ClassDef]:
    """The layers with arguments and no `get_config`, in a program of standalone Keras that saves models."""
    for method in module.nodes(ast.FunctionDef) if keras_uses(module) else ():
        owner = module.parent(method) if method.name == "__init__" and method.args.args[1:] else None
        if (
            isinstance(owner, ast.ClassDef)
            and "get_config" not in module.index.scopes[owner].bindings
            and any(map(makes_layer, base_homes(module, owner)))
            and program_says(module, ".save(", "ModelCheckpoint", ".to_json(", "save_model")
            and program_says(module, "import keras")
        ):
            yield owner


def captured_tensor(module: Module) -> Cause | None:
    """A Lambda layer that takes a symbolic tensor from around it, and not as its input."""
    for call, function in _lambda_layers(module) if dialect_of(module) is Dialect.TF1 else ():
        for name in ast.walk(function):
            if is_captured(module, name, function) and keras_symbolic.is_symbolic(module, name):
                return Cause(call, "a Lambda layer that closes over a tensor", "works only in graph mode")
    return None


def _inside_use(module: Module) -> Cause | None:
    if not near_keras(module):
        return None
    return next((cause for cause in _inside_uses(module) if not is_guarded(module, cause.node)), None)


def _inside_uses(module: Module) -> Iterator[Cause]:
    for node in module.attributes(*_MODEL_MEMBERS):
        is_own = node.attr != "_per_input_losses" and program_says(module, f".{node.attr}=", f"def {node.attr}")
        if not is_own or (node.attr == "metrics_tensors" and isinstance(module.parent(node), ast.AugAssign)):
            yield Cause(node, node.attr, _PROBLEM)
    if not _is_standalone(module):
        return
    for node in module.attributes("trainable_weights", "non_trainable_weights"):
        if isinstance(node.ctx, ast.Store) and base_homes(module, module.enclosing(node, ast.ClassDef)):
            yield Cause(node, f"setting {node.attr}", _PROBLEM)
    for call, function in _lambda_layers(module):
        made = [called_home(module, node) or module.called(node) or "" for node in ast.walk(function)]
        if any(name in _MAKES_VARIABLE or makes_layer(name) for name in made):
            yield Cause(call, "a variable in a Lambda layer", _PROBLEM)
        elif argument(call, "output_shape", 1) and _may_lose_sizes(module, function):
            yield Cause(call, "a Lambda layer's output_shape", _PROBLEM)
    for method in module.nodes(ast.FunctionDef):
        owner = module.parent(method) if method.name == "compute_output_shape" else None
        if owner and base_homes(module, owner) and _may_lose_sizes(module, owner):
            yield Cause(method.args.args[0], "a layer's compute_output_shape", _PROBLEM)


def _is_standalone(module: Module) -> bool:
    return dialect_of(module) is Dialect.TF1 and program_says(module, "import keras")


def _lambda_layers(module: Module) -> Iterator[tuple[ast.Call, ast.AST]]:
    for call in keras_calls(module, "layers.Lambda"):
        given = argument(call, "function", 0)
        owner, function = (given and module.definition(given)) or (module, given and value_of(module, given))
        if owner is module and isinstance(function, ast.Lambda | ast.FunctionDef):
            yield call, function


def _may_lose_sizes(module: Module, code: ast.AST) -> bool:
    """Whether the code computes with sizes that are known only when it runs. The batch's alone does no harm."""
    for node in ast.walk(code):
        if (called_home(module, node) or module.called(node) or "").rpartition(".")[2] in _LOSES_SIZES:
            taken = module.parent(node)
            if not (isinstance(taken, ast.Subscript) and getattr(taken.slice, "value", None) == 0):
                return True
    return False
