"""Whether a value may be, or hold, a number that came from NumPy or from a Session."""

from __future__ import annotations

import ast

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import value_of, writes

_REDUCTIONS = ("average", "max", "mean", "median", "min", "std", "sum")


def holds_numpy_number(module: Module, node: ast.expr) -> bool:
    value = value_of(module, node)
    parts = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
    for part in (value_of(module, part) for part in parts):
        made = [getattr(module.statement(target), "value", None) for target in writes(module, part)] or [part]
        if any(_gives_one(module, each) for each in made):
            return True
    return False


def _gives_one(module: Module, node: ast.AST | None) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="run", value=session)):
            return "sess" in module.text(session).lower() or module.called(value_of(module, session)) is not None
        case ast.Call(func=ast.Attribute(attr=name)):
            return name == "eval" or (name in _REDUCTIONS and (module.called(node) or "numpy.").startswith("numpy."))
    return False
