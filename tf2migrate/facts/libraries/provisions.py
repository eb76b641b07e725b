"""Code that provides for several versions of Python or of a library."""

from __future__ import annotations

import ast
import re

from tf2migrate.facts.versions.guards import is_conditional, is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import value_of

_ASKS_VERSION = re.compile(
    r"version_info|hexversion|sys\.version|python_version|__version__|hasattr\(|\bstr is (not )?bytes"
    r"|(\b|_)(?i:py|python)_?[23]"
)


def is_provided_for(module: Module, node: ast.AST) -> bool:
    return is_guarded(module, node) or is_conditional(module, node, _expects_name_error, _asks_version)


def _expects_name_error(attempt: ast.Try) -> bool:
    kinds = [handler.type for handler in attempt.handlers]
    caught = [name for kind in kinds for name in (kind.elts if isinstance(kind, ast.Tuple) else [kind])]
    return len(attempt.body) <= 3 and any(isinstance(name, ast.Name) and name.id == "NameError" for name in caught)


def _asks_version(module: Module, test: ast.expr) -> bool:
    test = test.operand if isinstance(test, ast.UnaryOp) else test
    return any(_ASKS_VERSION.search(module.text(node)) for node in (test, value_of(module, test)))
