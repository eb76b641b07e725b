"""Uses of Keras that the sweep's table can't speak for: the program's own code inside Keras, and its insides."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.api import keras_table
from tf2migrate.facts.era.evidence import dimension_reads
from tf2migrate.facts.keras.keras_sites import items
from tf2migrate.facts.models.keras_models import classes_of, compile_calls, is_layer, is_model, is_optimizer
from tf2migrate.facts.models.keras_uses import Cause, all_keras_calls, keras_calls, keras_uses, use_of
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, call_receiving, dotted, last_word

_PROBLEM = "is only known to work on the Keras that it was written for"
_FEEDS = ("fit_generator", "evaluate_generator", "predict_generator")
_HAVE_FIXES = (*_FEEDS, "lr", "predict_classes", "predict_proba")
_HAS_STATE = tuple(f"backend.{name}" for name in ("function", "update", "update_add", "update_sub"))


def unmeasured(module: Module) -> Iterator[Cause]:
    found = (each for find in (_subclasses, _functions, _batches, _insides) for each in find(module))
    return (Cause(node, what, _PROBLEM) for node, what in found)


def own_functions(module: Module, given: ast.expr | None) -> Iterator[flow.Callee]:
    """The project's functions among the losses or metrics of a `compile`."""
    for each in items(module, given):
        if not isinstance(each, ast.Constant) and not use_of(module, each):
            yield from flow.callees(module, each)[0]


def _subclasses(module: Module) -> Iterator[tuple[ast.AST, str]]:
    for definition in module.nodes(ast.ClassDef):
        for base in definition.bases:
            if (use := use_of(module, base)) and use.home != "utils.Sequence":
                yield base, f"a subclass of {use.home.rpartition('.')[2]}"


def _functions(module: Module) -> Iterator[tuple[ast.AST, str]]:
    for call in keras_calls(module, "layers.Lambda"):
        if not _is_arithmetic(argument(call, "function", 0)):
            yield call, "a Lambda layer"
    for call in compile_calls(module):
        for given, kind in ((argument(call, "loss", 1), "loss"), (argument(call, "metrics", 2), "metric")):
            if given and any(own_functions(module, given)):
                yield given, f"a {kind} of its own"
    for _, call in all_keras_calls(module):
        for keyword in call.keywords:
            if (keyword.arg or "").endswith(("initializer", "regularizer", "constraint", "activation")):
                yield from [(keyword, f"its own {keyword.arg}")] * any(own_functions(module, keyword.value))


def _is_arithmetic(function: ast.expr | None) -> bool:
    """`lambda x: x / 255`."""
    parts = ast.walk(function.body) if isinstance(function, ast.Lambda) else None
    return parts is not None and not any(isinstance(part, ast.Call | ast.Attribute) for part in parts)


def _batches(module: Module) -> Iterator[tuple[ast.AST, str]]:
    """Keras's own iterators are measured."""
    for call in module.method_calls("fit", *_FEEDS):
        data = argument(call, "generator", 0) or argument(call, "x")
        if data and (last_word(call.func) != "fit" or argument(call, "steps_per_epoch")):
            made = [last_word(getattr(node, "func", None)) for _, node in flow.origins(module, data)]
            is_own = not made or not all(name.startswith(("flow", "Timeseries")) for name in made)
            yield from [(data, "a generator of its own")] * is_own


def _insides(module: Module) -> Iterator[tuple[ast.AST, str]]:
    yield from ((call, dotted(call.func) or "K.function") for call in keras_calls(module, *_HAS_STATE))
    inputs = keras_calls(module, "Input", "layers.Input")
    yield from ((call, "Input(tensor=)") for call in inputs if argument(call, "tensor") and not argument(call, "shape"))
    for node in module.attributes(*keras_table.lost_members()):
        is_read = isinstance(node.ctx, ast.Load) and node.attr not in _HAVE_FIXES and dotted(node.value) != "self"
        if is_read and not module.symbol(node) and _is_keras_object(module, node.value) and not _is_own(module, node):
            yield node, f".{node.attr}"
    for node in dimension_reads(module) if keras_uses(module) else ():
        yield node, "a dimension's .value"
    for node in module.attributes("weights", "trainable_weights", "non_trainable_weights"):
        if dotted(getattr(call_receiving(module, node), "func", node)) == "set":
            yield node, "a set of weights"


def _is_keras_object(module: Module, node: ast.expr) -> bool:
    is_callback = any(home.startswith("callbacks.") for home in classes_of(module, node))
    return is_callback or is_model(module, node) or is_layer(module, node) or is_optimizer(module, node)


def _is_own(module: Module, node: ast.Attribute) -> bool:
    return program_says(module, f"def {node.attr}", f".{node.attr}=")
