"""A model is given a plain list of numbers, which Keras now reads as a list of inputs."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.facts.models.keras_models import is_model, receiver
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, value_of

_TAKE_TARGETS = ("fit", "evaluate", "train_on_batch", "test_on_batch")


@rule("TFM409", "keras-list-data")
def check(module: Module) -> Iterator[Finding]:
    for call in module.method_calls(*_TAKE_TARGETS, "predict", "predict_on_batch"):
        assert isinstance(call.func, ast.Attribute)
        given = [argument(call, "x", 0), argument(call, "y", 1) if call.func.attr in _TAKE_TARGETS else None]
        lists = [each for each in given if each and _is_list_of_numbers(module, each)]
        if not lists or not near_keras(module) or not is_model(module, receiver(call)):
            continue
        # Keras 2 still converts them where all of a whole data set is lists.
        is_converted = not call.func.attr.endswith("_batch") and lists == [each for each in given if each]
        if not (is_converted and on_keras2(module)):
            message = (
                f"{call.func.attr} reads a list as one array for each input or output, and raises on a list of numbers"
            )
            yield Finding(lists[0], message, Fix("pass an array", partial(_make_arrays, lists)))


def _is_list_of_numbers(module: Module, node: ast.expr) -> bool:
    pending, found = [value_of(module, node)], False
    if not isinstance(pending[0], ast.List | ast.BinOp):
        return False
    while pending:
        match pending.pop():
            case ast.List(elts=[_, *_] as items):
                pending, found = pending + items, True
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                pending += [left, right]
            case ast.BinOp(op=ast.Mult(), left=ast.List() as items) | ast.UnaryOp(operand=items):
                pending.append(items)
            case ast.Constant(value=int() | float()):
                pass
            case _:
                return False
    return found


def _make_arrays(lists: list[ast.expr], edit: Editor) -> None:
    for node in lists:
        edit.wrap(node, f"{edit.name('numpy.array', node)}(", ")")
