"""What a piece of code looks like, for decisions that are made before its values are known."""

from __future__ import annotations

import ast

_SESSION_METHODS = {"run", "eval", "save", "restore", "add_summary"}


def last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c`."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def mentions(tree: ast.AST, name: str) -> bool:
    return any(last_name(node) == name for node in ast.walk(tree))


def may_use_a_session(tree: ast.AST) -> bool:
    functions = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    return any(
        last_name(function).endswith("Session")
        or (isinstance(function, ast.Attribute) and function.attr in _SESSION_METHODS)
        for function in functions
    )


def is_named_session(node: ast.AST) -> bool:
    return last_name(node).lower().rstrip("0123456789_").rpartition("_")[2] in ("sess", "session")


def looks_like_a_run(call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in ("run", "eval"):
        return False
    is_on_a_session = call.func.attr == "run" and is_named_session(call.func.value)
    return is_on_a_session or any(keyword.arg in ("feed_dict", "session") for keyword in call.keywords)


def is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and mentions(node.test, "__name__")
