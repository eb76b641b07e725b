"""A loss or metric function of the program's own now gets integer labels uncast."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_unmeasured import own_functions
from tf2migrate.facts.keras.keras_version import in_graph, on_keras2
from tf2migrate.facts.models.keras_models import compile_calls
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.flow import origins
from tf2migrate.semantic.values import argument, constant, dotted

_HANDLES_TYPES = ("cast", "to_float", "argmax", "one_hot", "sparse", "gather")


@rule("TFM413", "keras-label-type")
def check(module: Module) -> Iterator[Finding]:
    for function in dict.fromkeys(_uncast_functions(module)):
        is_plain = len(function.args.args) == 2 and not _handles_types(function)
        if is_plain and _has_integer_labels(module) and not in_graph(module):
            message = f"TF1 gave {function.name} its labels as floats; now they stay integers, and arithmetic raises"
            yield Finding(function.args.args[0], message, Fix("cast the labels", partial(_cast, function)))


def _handles_types(function: ast.FunctionDef) -> bool:
    called = (dotted(node.func) or "" for node in ast.walk(function) if isinstance(node, ast.Call))
    return any(word in name.rpartition(".")[2] for name in called for word in _HANDLES_TYPES)


def _uncast_functions(module: Module) -> Iterator[ast.FunctionDef]:
    """Keras 2 still casts for metrics, and Keras 3 for losses."""
    for call in compile_calls(module):
        if not near_keras(module) or not written_for_keras2(module):
            return
        given = argument(call, "loss", 1) if on_keras2(module) else argument(call, "metrics", 2)
        for owner, function, *_ in own_functions(module, given):
            if owner is module and isinstance(function, ast.FunctionDef):
                yield function


def _has_integer_labels(module: Module) -> bool:
    labels = (argument(call, "y", 1) for call in module.method_calls("fit", "evaluate", "train_on_batch"))
    return any(_is_integer_array(*made) for each in labels if each for made in origins(module, each))


def _is_integer_array(module: Module, made: ast.expr) -> bool:
    if not isinstance(made, ast.Call) or not isinstance(made.func, ast.Attribute):
        return False
    kind = argument(made, "dtype", {"astype": 0, "array": 1}.get(made.func.attr))
    if kind:
        return str(dotted(kind) or constant(module, kind)).rpartition(".")[2].startswith(("int", "uint"))
    if module.called(made) == "numpy.array" and made.args:
        return _holds_integers(constant(module, made.args[0]))
    return made.func.attr == "randint"


def _holds_integers(value: object) -> bool:
    return all(map(_holds_integers, value)) if isinstance(value, list) else type(value) is int


def _cast(function: ast.FunctionDef, edit: Editor) -> None:
    labels, predictions = (parameter.arg for parameter in function.args.args)
    first = function.body[-1 if len(function.body) == 1 else ast.get_docstring(function) is not None]
    edit.insert_before(first, f"{labels} = {edit.name('tensorflow.cast', first)}({labels}, {predictions}.dtype)")
