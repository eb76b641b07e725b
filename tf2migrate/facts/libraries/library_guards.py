"""Whether an old use of Python or of a library is one to report."""

from __future__ import annotations

import ast
import re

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
    definition = re.compile(rf"\bdef\s+{method}\b|\b{method}\s*=[^=]")
    texts = (project.text(path) for path in project.graph.files if project.mentions(path, method))
    return project.memo((project_defines, method), lambda: any(map(definition.search, texts)))


def uses_package(module: Module, package: str) -> bool:
    """Whether the package's objects may reach this file: it or something in its program imports the package."""
    if module.references(package):
        return True
    project = module.project
    files = (project.module(path) for path in project.program(module.path) if project.mentions(path, package))
    return project.memo((uses_package, module.path, package), lambda: any(f and f.references(package) for f in files))
