"""Edits that put tf1_support.retrace to use."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from tf2migrate.edit import layout
from tf2migrate.edit.editor import Editor
from tf2migrate.edit.fragments import code_of
from tf2migrate.errors import CannotFix
from tf2migrate.semantic.values import argument, call_receiving

if TYPE_CHECKING:
    from tf2migrate.edit.trees import Tree


def helper(name: str, at: ast.AST, edit: Editor) -> str:
    return edit.name(f"tf1_support.retrace.{name}", at)


def decorate(function: ast.expr, name: str, edit: Editor) -> None:
    """Wraps a `tf.function`, given as its decorator or its call."""
    from tf2migrate.edit import trees

    module = edit.module
    spelling = helper(name, function, edit)
    if function in getattr(module.parent(function), "decorator_list", ()):
        start = module.source.text.rindex("@", 0, module.span(function)[0])
        edit.insert(start, f"@{spelling}\n{layout.indentation(module, module.statement(function))}")
        edit.claim(function)
    elif isinstance(function, ast.Call) and argument(function, "func", 0):
        edit.replace(function, trees.call(spelling, trees.kept(function)))
    elif applied := module.call_of(function):
        edit.replace(applied, trees.call(spelling, trees.kept(applied)))
    else:
        raise CannotFix(f"this tf.function is applied somewhere else; wrap the function that it returns in {spelling}")


def follow_toggles(call: ast.Call, edit: Editor) -> None:
    """Does for a model's training step, given its `compile` or first `fit`, what `on_toggle` does for a function."""
    from tf2migrate.edit import trees

    module, model = edit.module, getattr(call.func, "value", call)
    if any(isinstance(node, ast.Call) for node in ast.walk(model)) or isinstance(module.function(call), ast.Lambda):
        raise CannotFix("no statement here can name the model; call `compile` again after the toggle")
    insert = edit.insert_after if getattr(call.func, "attr", "") == "compile" else edit.insert_before
    insert(module.statement(call), trees.call(helper("follow_toggles", call, edit), edit.cst(model)))


def watch(value: ast.expr, edit: Editor) -> None:
    """Has a traced function read the value in Python, before each call."""
    from tf2migrate.edit import trees

    module, watcher = edit.module, helper("watch", value, edit)
    choice = call_receiving(module, value)
    if choice and module.called(choice) == "tensorflow.cond":
        # tf.cond traces both branches whatever its predicate is.
        branches = [_result(argument(choice, name, index), edit) for name, index in (("true_fn", 1), ("false_fn", 2))]
        chosen = trees.choice(trees.call(watcher, trees.thunk(edit.cst(value))), *branches)
        stands_alone = isinstance(module.parent(choice), ast.stmt) and "\n" not in code_of(chosen)
        edit.replace(choice, chosen if stands_alone else trees.in_parentheses(chosen))
    else:
        edit.replace(value, trees.call(watcher, trees.thunk(trees.kept(value))))


def _result(function: ast.expr | None, edit: Editor) -> Tree:
    from tf2migrate.edit import trees

    if function is None:
        raise CannotFix("the branches of this tf.cond can't be seen; choose between them with a Python `if`")
    return (
        edit.cst(function.body) if isinstance(function, ast.Lambda) else trees.call(trees.grouped(edit.cst(function)))
    )
