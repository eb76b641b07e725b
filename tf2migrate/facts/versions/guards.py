"""Code that already asks which TensorFlow it has, and so may name what this one lacks."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import value_of

_LOOKUP_ERRORS = {"AttributeError", "ImportError", "ModuleNotFoundError"}


def is_guarded(module: Module, node: ast.AST) -> bool:
    """Whether the node is under a version check, a `hasattr`, or a `try` that expects a missing name."""
    return module.memo(_has_guards) and is_conditional(module, node, _expects_missing_name, _asks_version)


def is_conditional(
    module: Module, node: ast.AST, expects: Callable[[ast.Try], bool], asks: Callable[[Module, ast.expr], bool]
) -> bool:
    """Whether the node is in a `try` that `expects` it to fail, or runs only after a test that `asks`."""
    child = node
    for outer in module.ancestors(node):
        if isinstance(outer, ast.Try) and child not in outer.finalbody and expects(outer):
            return True
        if isinstance(outer, ast.If | ast.IfExp) and child is not outer.test and asks(module, outer.test):
            return True
        if isinstance(outer, ast.BoolOp) and child is not outer.values[0] and asks(module, outer.values[0]):
            return True
        child = outer
    return False


def _has_guards(module: Module) -> bool:
    return (
        bool(module.nodes(ast.Try))
        or bool(module.attributes("__version__", "VERSION"))
        or "hasattr" in module.index.loads
    )


def _expects_missing_name(attempt: ast.Try) -> bool:
    # A long body is a program's own error handling, which would only hide that the name is gone.
    if len(attempt.body) > 3 or not all(isinstance(item, _SIMPLE) for item in attempt.body):
        return False
    for handler in attempt.handlers:
        caught = {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)} if handler.type else None
        catches_all = caught is None or "Exception" in caught
        has_fallback = any(isinstance(item, ast.Import | ast.ImportFrom | ast.Assign) for item in handler.body)
        only_names = all(isinstance(item, ast.Import | ast.ImportFrom | ast.Assign) for item in attempt.body)
        if (caught and caught & _LOOKUP_ERRORS) or (catches_all and has_fallback and only_names):
            return True
    return False


_SIMPLE = (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.Expr, ast.Return)


def _asks_version(module: Module, test: ast.expr, depth: int = 2) -> bool:
    for node in ast.walk(test):
        match node:
            case ast.Call(func=ast.Name(id="hasattr"), args=[owner, _]):
                if (module.symbol(owner) or "").startswith(("tensorflow", "keras")):
                    return True
            case ast.Attribute(attr="__version__" | "VERSION"):
                if (module.symbol(node) or "").startswith(("tensorflow", "keras")):
                    return True
            case ast.Name() if depth and (value := value_of(module, node)) is not node:
                if _asks_version(module, value, depth - 1):
                    return True
    return False
