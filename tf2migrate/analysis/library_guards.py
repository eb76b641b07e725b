"""Whether an old use of Python or of a library is one to report."""

from __future__ import annotations

import ast
import re

from tf2migrate.analysis.dialect import is_being_migrated
from tf2migrate.analysis.guards import is_guarded
from tf2migrate.analysis.module import Module
from tf2migrate.analysis.values import value_of

_ASKS_VERSION = re.compile(
    r"version_info|hexversion|sys\.version|python_version|__version__|hasattr\(|\bstr is (not )?bytes"
    r"|(\b|_)(?i:py|python)_?[23]"
)


def will_break(module: Module, node: ast.AST) -> bool:
    """Whether the project is being migrated, and the node isn't in code that provides for several versions."""
    return is_being_migrated(module) and not is_guarded(module, node) and not _is_conditional(module, node)


def project_defines(module: Module, method: str) -> bool:
    """Whether a call of this name might be to a method of the project's own."""
    project = module.project
    definition = re.compile(rf"\bdef\s+{method}\b|\b{method}\s*=[^=]")
    texts = (project.text(path) for path in project.graph.files if project.mentions(path, method))
    return project.memo((project_defines, method), lambda: any(map(definition.search, texts)))


def _is_conditional(module: Module, node: ast.AST) -> bool:
    child = node
    for outer in module.ancestors(node):
        if isinstance(outer, ast.Try) and len(outer.body) <= 3 and any(map(_expects_name_error, outer.handlers)):
            return True
        if isinstance(outer, ast.If | ast.IfExp) and child is not outer.test and _asks_version(module, outer.test):
            return True
        if isinstance(outer, ast.BoolOp) and child is not outer.values[0] and _asks_version(module, outer.values[0]):
            return True
        child = outer
    return False


def _expects_name_error(handler: ast.ExceptHandler) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(isinstance(name, ast.Name) and name.id == "NameError" for name in caught)


def _asks_version(module: Module, test: ast.expr) -> bool:
    test = test.operand if isinstance(test, ast.UnaryOp) else test
    return any(_ASKS_VERSION.search(module.text(node)) for node in (test, value_of(module, test)))
