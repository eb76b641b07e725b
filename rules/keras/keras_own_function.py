"""A function of the program's own is an initializer or a metric, and Keras now asks more of one."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_sites import items
from tf2migrate.facts.keras.keras_version import in_graph
from tf2migrate.facts.models.keras_models import compile_calls
from tf2migrate.facts.models.keras_uses import called_home, near_keras
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, call_receiving, last_word, value_of

_MAKE_VARIABLES = tuple(
    f"backend.{name}"
    for name in ("eye", "ones", "random_normal_variable", "random_uniform_variable", "variable", "zeros")
)


@rule("TFM433", "keras-own-function")
def check(module: Module) -> Iterator[Finding]:
    functions: list[ast.FunctionDef | ast.Lambda] = [*module.nodes(ast.FunctionDef), *module.nodes(ast.Lambda)]
    for function in functions:
        names = [each.arg for each in function.args.args if each.arg != "self"]
        if names[:1] == ["shape"] and near_keras(module) and _initializes(module, function):
            yield from _initializer(module, function, "dtype" in names)
    for call in compile_calls(module) if dialect_of(module) is Dialect.TF1 else ():
        for metric in items(module, argument(call, "metrics", 2)):
            found = flow.callee(module, metric) if isinstance(metric, ast.Attribute) else None
            if found and found.skipped and in_graph(module):
                fix = Fix("wrap it in a function", partial(_as_function, metric))
                yield Finding(metric, "in graph mode, Keras now raises for a method as a metric", fix)


def _initializer(module: Module, function: ast.FunctionDef | ast.Lambda, takes_dtype: bool) -> Iterator[Finding]:
    if not (takes_dtype or function.args.kwarg or function.args.vararg or function.args.kwonlyargs):
        fix = Fix("take dtype=None", partial(_take_dtype, function))
        yield Finding(function.args.args[-1], "Keras now passes an initializer a dtype", fix)
    for result in _variables_returned(module, function):
        if in_graph(module) and not flow.callers(module, function):
            fix = Fix("return its initial value", partial(_initial_value, result))
            yield Finding(result, "in graph mode, the weight may now read this variable before it is set", fix)


def _initializes(module: Module, function: ast.FunctionDef | ast.Lambda) -> bool:
    owner = module.parent(function)
    if getattr(function, "name", "") == "__call__" and isinstance(owner, ast.ClassDef):
        return any(last_word(base) == "Initializer" and module.keras_symbol(base) for base in owner.bases)
    for home, use in flow.copies(module, function):
        keyword, call = home.parent(use), call_receiving(home, use)
        is_for_keras = called_home(home, call) or last_word(getattr(call, "func", None)) == "add_weight"
        if isinstance(keyword, ast.keyword) and (keyword.arg or "").endswith(("init", "initializer")) and is_for_keras:
            return True
    return False


def _variables_returned(module: Module, function: ast.FunctionDef | ast.Lambda) -> list[ast.expr]:
    results = flow.returned(module, function)
    return [each for each in results if called_home(module, value_of(module, each)) in _MAKE_VARIABLES]


def _initial_value(variable: ast.expr, edit: Editor) -> None:
    edit.wrap(variable, "", ".initial_value")


def _take_dtype(function: ast.FunctionDef | ast.Lambda, edit: Editor) -> None:
    last = (function.args.defaults or function.args.args)[-1]
    lacks_name = getattr(last, "arg", "") == "name"  # Keras 1 passed one
    edit.insert(edit.module.span(last)[1], "=None" * lacks_name + ", dtype=None")


def _as_function(metric: ast.expr, edit: Editor) -> None:
    edit.wrap(metric, f"{edit.name('tf1_support.keras_compat.as_function', metric)}(", ")")
