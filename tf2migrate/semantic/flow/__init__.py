"""Where a value comes from and where it goes, across the project's modules. Every rule asks here.

A finding may rest on any one source. A fix needs a complete flow, and agreement among all of its sources.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

from tf2migrate.semantic.flow import calls, objects
from tf2migrate.semantic.flow.calls import Callee
from tf2migrate.semantic.flow.edges import EACH, KEY, MEMBER, VALUE, Path
from tf2migrate.semantic.flow.inference import NEVER, Answers, Derived, Domain, derived, operation, solve
from tf2migrate.semantic.flow.steps import Steps
from tf2migrate.semantic.flow.walk import Derive, Flow, Site, Step, Value
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.syntax import Function

__all__ = [
    "EACH",
    "KEY",
    "MEMBER",
    "NEVER",
    "VALUE",
    "Callee",
    "Derived",
    "Domain",
    "Flow",
    "Path",
    "Site",
    "Value",
    "arithmetic_on",
    "callee",
    "callers",
    "class_of",
    "copies",
    "derived",
    "infer",
    "lineage",
    "makers",
    "method",
    "operation",
    "origins",
    "returned",
    "sinks",
    "sources",
    "spread",
]


def sources(module: Module, node: ast.AST, path: Path = ()) -> Flow:
    """The expressions, definitions and unknown parameters that may have made the value, or what it holds at `path`."""
    steps = module.memo(Steps)
    return steps.asking(node, lambda: steps.sources(Value(module, node, path)))


def sinks(module: Module, node: ast.AST, path: Path = (), derive: Derive | None = None) -> Flow:
    """The expression itself, and those that may be or hold its value. `derive` adds what is computed from one."""
    steps = module.memo(Steps)
    return steps.asking(node, lambda: steps.sinks(Value(module, node, path), derive))


def spread(
    module: Module, seeds: Iterable[ast.AST], derive: Derive, stops: Callable[[Module, ast.AST], bool]
) -> list[Value]:
    """Wherever the seeds, their containers, or what is derived from either may get to. It errs towards more."""
    steps, start = module.memo(Steps), Value(module, module.tree)

    def step(value: Value) -> Step:
        if value is start:
            return Step([Value(module, seed) for seed in seeds])
        if stops(value.module, value.node):
            return Step([])
        following = (*steps.after(value).following, *map(value.at, derive(value.module, value.node)))
        return Step([each._replace(calls=(), path=each.path[:2]) for each in following])

    return steps.asking(module.tree, lambda: list(steps.walk(start, step)[0])[1:])


def infer(module: Module, node: ast.AST, domain: Domain, path: Path = ()) -> Answers:
    """What the domain says of each source. None is among the answers if any source is unknown."""
    steps = module.memo(Steps)
    return steps.asking(node, lambda: solve(steps, Value(module, node, path), domain))


def origins(module: Module, node: ast.AST) -> list[Site]:
    return sources(module, node).sites


def copies(module: Module, node: ast.AST) -> list[Site]:
    return sinks(module, node).sites


def makers(module: Module, node: ast.AST) -> set[str]:
    """The installed functions and classes whose call may have made the value."""
    return {name for home, made in origins(module, node) if (name := home.called(made))}


def callee(module: Module, function: ast.expr) -> Callee | None:
    """The project's function that runs when this expression is called: of a method and its overrides, the method."""
    found, _ = calls.callees(module.memo(Steps), Value(module, function))
    names = {getattr(each.function, "name", None) for each in found}
    return found[0] if len(names) == 1 and isinstance(found[0].function, ast.FunctionDef) else None


def callees(module: Module, function: ast.expr) -> tuple[list[Callee], bool]:
    """Every function of the project that may run when this expression is called, and whether nothing else may."""
    return calls.callees(module.memo(Steps), Value(module, function))


def callers(module: Module, function: Function) -> list[Site]:
    """The calls that may run the function."""
    found, _ = calls.callers(module.memo(Steps), (module, function))
    return list(dict.fromkeys(Site(each.call.module, each.call.node) for each in found if not each.through))


def returned(module: Module, function: Function) -> list[ast.expr]:
    return [edge.start for edge in calls.results(module, function) if not edge.put]  # type: ignore[misc]


def class_of(module: Module, value: ast.AST) -> objects.Class | None:
    """The one class of the project that the value is known to be an instance of."""
    owners, _ = objects.owners(module.memo(Steps), Value(module, value))
    found = {owner.classes[0] for owner in owners if owner.classes and not isinstance(owner.made.node, ast.ClassDef)}
    return found.pop() if len(found) == 1 else None


def lineage(module: Module, definition: ast.ClassDef) -> list[objects.Class]:
    """The class and those of its ancestors that the project defines, nearest first."""
    return objects.lineage(module.memo(Steps), (module, definition))


def method(module: Module, owner: ast.ClassDef, name: str) -> Callee | None:
    return next(iter(calls.methods(module.memo(Steps), (module, owner), name)), None)


def arithmetic_on(module: Module, node: ast.AST) -> list[ast.AST]:
    """The result of the operator that this value is a side of: for `derive`."""
    holder = node if isinstance(node, ast.AugAssign) else module.parent(node)
    if isinstance(holder, ast.AugAssign):
        return [holder.target]
    return [holder] if isinstance(holder, ast.BinOp | ast.UnaryOp) else []
