"""Whether an old use of Python or of a library is one to report."""

from __future__ import annotations

import ast

from tf2migrate.facts.era.dialect import is_being_migrated
from tf2migrate.facts.libraries.provisions import is_provided_for
from tf2migrate.facts.libraries.python_version import ran_on_python2
from tf2migrate.semantic.module import Module


def will_break(module: Module, node: ast.AST) -> bool:
    """Whether the project is being migrated, and the node isn't in code that provides for several versions."""
    return not is_provided_for(module, node) and (is_being_migrated(module) or ran_on_python2(module))


def has_python2_meaning(module: Module, node: ast.AST) -> bool:
    """Whether code that is valid in both Pythons must go on doing what it did in Python 2."""
    return ran_on_python2(module) and not is_provided_for(module, node)


def project_defines(module: Module, method: str) -> bool:
    """Whether a call of this name might be to a method of the project's own."""
    project = module.project
    paths = (path for path in project.graph.files if project.mentions(path, method))
    definitions = (project.fact(path, _defined_members) or () for path in paths)
    return project.memo((project_defines, method), lambda: any(method in names for names in definitions))


def _defined_members(module: Module) -> set[str]:
    classes = (module.index.scopes[owner].bindings for owner in module.nodes(ast.ClassDef))
    stored = (node.attr for node in module.nodes(ast.Attribute) if isinstance(node.ctx, ast.Store))
    return {*stored, *(name for names in classes for name in names), *(f.name for f in module.nodes(ast.FunctionDef))}
