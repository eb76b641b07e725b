"""Edits that put tf1_support.retrace to use."""

from __future__ import annotations

import ast

from tf2migrate.edit import layout
from tf2migrate.edit.editor import Editor
from tf2migrate.errors import CannotFix
from tf2migrate.semantic.values import argument


def helper(name: str, at: ast.AST, edit: Editor) -> str:
    return edit.name(f"tf1_support.retrace.{name}", at)


def decorate(function: ast.expr, name: str, edit: Editor) -> None:
    """Wraps a `tf.function`, given as its decorator or its call."""
    module = edit.module
    spelling = helper(name, function, edit)
    if function in getattr(module.parent(function), "decorator_list", ()):
        start = module.source.text.rindex("@", 0, module.span(function)[0])
        edit.insert(start, f"@{spelling}\n{layout.indentation(module, module.statement(function))}")
        edit.claim(function)
    elif isinstance(function, ast.Call) and argument(function, "func", 0):
        edit.wrap(function, f"{spelling}(", ")")
    elif applied := module.call_of(function):
        edit.wrap(applied, f"{spelling}(", ")")
    else:
        raise CannotFix(f"this tf.function is applied somewhere else; wrap the function that it returns in {spelling}")


def follow_toggles(call: ast.Call, edit: Editor) -> None:
    """Does for a model's training step, given its `compile` or first `fit`, what `on_toggle` does for a function."""
    module, model = edit.module, getattr(call.func, "value", call)
    if any(isinstance(node, ast.Call) for node in ast.walk(model)) or isinstance(module.function(call), ast.Lambda):
        raise CannotFix("no statement here can name the model; call `compile` again after the toggle")
    insert = edit.insert_after if getattr(call.func, "attr", "") == "compile" else edit.insert_before
    insert(module.statement(call), f"{helper('follow_toggles', call, edit)}({module.text(model)})")


def watch(value: ast.expr, edit: Editor) -> None:
    """Has a traced function read the value in Python, before each call."""
    module = edit.module
    opening = f"{helper('watch', value, edit)}(lambda: "
    choice = module.parent(value)
    if isinstance(choice, ast.keyword):
        choice = module.parent(choice)
    if isinstance(choice, ast.Call) and module.called(choice) == "tensorflow.cond":
        # tf.cond traces both branches whatever its predicate is.
        chosen = [_result(argument(choice, name, index), edit) for name, index in (("true_fn", 1), ("false_fn", 2))]
        text = f"{chosen[0]} if {opening}{module.text(value)}) else {chosen[1]}"
        stands_alone = isinstance(module.parent(choice), ast.stmt) and "\n" not in text
        edit.replace(choice, text if stands_alone else f"({text})")
    else:
        edit.wrap(value, opening, ")")


def _result(function: ast.expr | None, edit: Editor) -> str:
    if function is None:
        raise CannotFix("the branches of this tf.cond can't be seen; choose between them with a Python `if`")
    if not isinstance(function, ast.Lambda):
        return f"{edit.module.text(function)}()"
    text = edit.module.text(function.body)
    return f"({text})" if isinstance(function.body, ast.IfExp | ast.Lambda | ast.NamedExpr) else text
