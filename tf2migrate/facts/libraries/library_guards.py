"""Whether an old use of Python or of a library is one to report."""

from __future__ import annotations

import ast
import re

from tf2migrate.facts.era.dialect import is_being_migrated
from tf2migrate.facts.versions.guards import is_conditional, is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import value_of

_ASKS_VERSION = re.compile(
    r"version_info|hexversion|sys\.version|python_version|__version__|hasattr\(|\bstr is (not )?bytes"
    r"|(\b|_)(?i:py|python)_?[23]"
)


def will_break(module: Module, node: ast.AST) -> bool:
    """Whether the project is being migrated, and the node isn't in code that provides for several versions."""
    is_provided_for = is_guarded(module, node) or is_conditional(module, node, _expects_name_error, _asks_version)
    return not is_provided_for and is_being_migrated(module)


def project_defines(module: Module, method: str) -> bool:
    """Whether a call of this name might be to a method of the project's own."""
    project = module.project
    definition = re.compile(rf"\bdef\s+{method}\b|\b{method}\s*=[^=]")
    texts = (project.text(path) for path in project.graph.files if project.mentions(path, method))
    return project.memo((project_defines, method), lambda: any(map(definition.search, texts)))


def _expects_name_error(attempt: ast.Try) -> bool:
    kinds = [handler.type for handler in attempt.handlers]
    caught = [name for kind in kinds for name in (kind.elts if isinstance(kind, ast.Tuple) else [kind])]
    return len(attempt.body) <= 3 and any(isinstance(name, ast.Name) and name.id == "NameError" for name in caught)


def _asks_version(module: Module, test: ast.expr) -> bool:
    test = test.operand if isinstance(test, ast.UnaryOp) else test
    return any(_ASKS_VERSION.search(module.text(node)) for node in (test, value_of(module, test)))
