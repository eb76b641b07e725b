"""Code that provides for several versions of Python or of a library."""

from __future__ import annotations

import ast
import re

from tf2migrate.facts.versions.guards import is_conditional, is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import value_of

_VERSION_WORD = re.compile(r"version_info|hexversion|python_version|__version__|^hasattr$|(\b|_)(?i:py|python)_?[23]")


def is_provided_for(module: Module, node: ast.AST) -> bool:
    return (
        is_guarded(module, node)
        or is_conditional(module, node, _expects_name_error, _asks_version)
        or any(_follows(module, node, choice) for choice in module.memo(_returns_by_version))
    )


def _returns_by_version(module: Module) -> list[ast.If]:
    """Each `if six.PY2: return ...`, which leaves the rest of its block to the other Python."""
    holders = (module.statement(each.node) for each in module.references("six.PY2", "six.PY3", "sys.version_info"))
    return [each for each in holders if isinstance(each, ast.If) and isinstance(each.body[-1], ast.Return)]


def _follows(module: Module, node: ast.AST, choice: ast.If) -> bool:
    block = module.block(choice)
    return any(module.contains(statement, node) for statement in block[block.index(choice) + 1 :])


def _expects_name_error(attempt: ast.Try) -> bool:
    kinds = [handler.type for handler in attempt.handlers]
    caught = [name for kind in kinds for name in (kind.elts if isinstance(kind, ast.Tuple) else [kind])]
    return len(attempt.body) <= 3 and any(isinstance(name, ast.Name) and name.id == "NameError" for name in caught)


def _asks_version(module: Module, test: ast.expr) -> bool:
    test = test.operand if isinstance(test, ast.UnaryOp) else test
    nodes = [node for whole in (test, value_of(module, test)) for node in ast.walk(whole)]
    nodes = [node for node in nodes if module.symbol(node) != "tf1_support.py2"]
    words = {getattr(node, "id", None) or getattr(node, "attr", "") for node in nodes}
    compares_types = any(
        isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot) for node in nodes
    )
    is_named = any(map(_VERSION_WORD.search, words)) or {"sys", "version"} <= words
    return is_named or (compares_types and {"str", "bytes"} <= words)
