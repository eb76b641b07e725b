"""What the project's calls pass for a parameter."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.value_flow import Site, callee


def passed_for(module: Module, name: ast.expr) -> Iterator[Site]:
    """If the expression reads a parameter, its arguments in this module and in those that import it."""
    match module.bindings(name) if isinstance(name, ast.Name) else []:
        case [ast.arg() as parameter] if function := module.enclosing(parameter, ast.FunctionDef):
            project = module.project
            users = [path for path in project.graph.importers(module.path) if project.mentions(path, function.name)]
            for caller in filter(None, [module, *map(project.module, users)]):
                yield from _passed_in(caller, module, function.name, parameter.arg)


def _passed_in(caller: Module, home: Module, function: str, parameter: str) -> Iterator[Site]:
    # Other modules see `home` as it was before any fix, so its functions are matched by path and name.
    for node in (*caller.index.loads.get(function, ()), *caller.attributes(function)):
        call = caller.call_of(node)
        if call and (found := callee(caller, node)) and found.module.path == home.path:
            yield from (
                Site(caller, value) for given, value in found.arguments(call) if value and given.arg == parameter
            )
