"""Whether a value may be, or hold, a number that came from NumPy or from a Session."""

from __future__ import annotations

import ast

from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module

_REDUCTIONS = ("average", "max", "mean", "median", "min", "std", "sum")


def holds_numpy_number(module: Module, node: ast.expr) -> bool:
    made = (value for path in ((), flow.EACH) for value in flow.sources(module, node, path).values)
    return any(_gives_one(value.module, value.node) for value in made)


def _gives_one(module: Module, node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="run", value=session)):
            return any(maker.endswith("Session") for maker in flow.makers(module, session))
        case ast.Call(func=ast.Attribute(attr=name)):
            return name == "eval" or (name in _REDUCTIONS and (module.called(node) or "numpy.").startswith("numpy."))
    return False
