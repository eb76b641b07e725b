"""Uses of Python's own names, where nothing else provides them."""

from __future__ import annotations

import ast

from tf2migrate.semantic.module import Module

_MAY_SUPPLY_BUILTINS = ("builtins", "functools", "future", "past", "six")


def has_future(module: Module, feature: str) -> bool:
    return f"__future__.{feature}" in module.names.references


def is_builtin(module: Module, name: ast.AST) -> bool:
    """Whether nothing in the project, and no package that bridges the two Pythons, gives this word its value."""
    if not isinstance(name, ast.Name) or module.bindings(name) or module.names.target(name):
        return False
    return not module.memo(_may_import_builtins)


def builtin_calls(module: Module, *names: str) -> list[ast.Call]:
    words = (word for name in names for word in module.index.loads.get(name, ()))
    return [call for word in words if (call := module.call_of(word)) and is_builtin(module, word)]


def print_statements(module: Module) -> list[ast.Expr]:
    """Those that Python 3 happens to parse: a bare `print`, `print >>log, x` and `print("%d") % x`."""
    found = []
    for word in module.index.loads.get("print", ()):
        statement, call = module.statement(word), module.call_of(word)
        if isinstance(statement, ast.Expr) and statement.value is not call and not has_future(module, "print_function"):
            starts_it = module.span(word)[0] == module.span(statement)[0]
            is_two_calls = isinstance(statement.value, ast.Tuple) and module.text(statement).count("print") > 1
            if starts_it and not is_two_calls and is_builtin(module, word):
                found.append(statement)
    return found


def _may_import_builtins(module: Module) -> bool:
    stars = (module.qualname(alias) or "" for alias in module.nodes(ast.alias) if alias.name == "*")
    return any(source.partition(".")[0] in _MAY_SUPPLY_BUILTINS for source in stars)
