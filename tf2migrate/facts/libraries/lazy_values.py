"""The calls that gave a list in Python 2 and give an iterator or a view now, and what is done with their results."""

from __future__ import annotations

import ast

from tf2migrate.facts.libraries.builtin_names import builtin_calls
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import dotted

_ITERATORS = ("map", "filter", "zip")
_DICTIONARIES = ("dict", "OrderedDict", "defaultdict", "Counter")
_VIEWS = ("keys", "values", "items")
_ITERATE_ONCE = frozenset({
    "all", "any", "dict", "enumerate", "filter", "frozenset", "iter", "list", "map", "max", "min", "next", "reduce",
    "set", "sorted", "sum", "tuple", "zip", "Counter", "OrderedDict", "apply_gradients", "chain", "deque", "extend",
    "izip", "join", "update", "writelines", "writerows",
})  # fmt: skip
_TAKE_ANY_SIZED = ("len", "tqdm")
_TAKE_A_RANGE = ("reversed", "sample", "choice", "product")
_MAKE_ARRAYS = [f"numpy.{name}" for name in ("array", "asarray", "mean", "sum", "max", "min", "concatenate", "argmax")]
_LIST_METHODS = ("append", "extend", "insert", "pop", "remove", "reverse", "sort")


def lazy_calls(module: Module) -> list[ast.Call]:
    views = [call for call in module.method_calls(*_VIEWS) if not (call.args or module.symbol(call.func))]
    return builtin_calls(module, *_ITERATORS, "range") + views


def producer(call: ast.Call) -> str:
    """The last word of what is called."""
    return call.func.attr if isinstance(call.func, ast.Attribute) else dotted(call.func) or ""


def is_fine_lazy(module: Module, call: ast.Call) -> bool:
    """Whether the result goes straight to something that reads it as it would a list."""
    name = producer(call)
    match module.parent(call):
        case ast.For() | ast.comprehension() | ast.Starred() | ast.YieldFrom():
            return True
        case ast.Assign(targets=[ast.Tuple() | ast.List()]):
            return True
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[container]):
            return container is call
        case ast.Call() as outer:
            taker = producer(outer)
            is_numpy = (module.called(outer) or "").startswith("numpy.")
            if is_numpy:
                return name == "range"
            if taker in _TAKE_A_RANGE:
                return name == "range"
            return taker in _ITERATE_ONCE or (taker in _TAKE_ANY_SIZED and name not in _ITERATORS)
    return False


def changes_while_iterated(module: Module, call: ast.Call) -> bool:
    """Whether a loop over a dictionary's view may add or remove keys."""
    loop = module.parent(call)
    if not isinstance(loop, ast.For) or not isinstance(call.func, ast.Attribute):
        return False
    owner = module.text(call.func.value)
    key = module.text(loop.target.elts[0] if isinstance(loop.target, ast.Tuple) else loop.target)
    for node in (node for statement in loop.body for node in ast.walk(statement)):
        match node:
            case ast.Subscript(value=held, ctx=ast.Del()) | ast.Attribute(value=held, attr="pop" | "update"):
                pass
            case ast.Subscript(value=held, ctx=ast.Store()) if module.text(node.slice) != key:
                pass
            case _:
                continue
        if module.text(held) == owner:
            return True
    return False


def needs_list(module: Module, call: ast.Call) -> bool:
    """Whether Python 3 fails on what is done with the result, so that the code can't have been meant for it."""
    uses = flow.copies(module, call)
    if any(_fails_lazily(home, use, producer(call)) for home, use in uses):
        return True
    # The values of a dictionary are as lazy as its keys.
    fails_as_keys = producer(call) == "values" and any(_fails_lazily(home, use, "keys") for home, use in uses)
    return fails_as_keys and _is_of_a_dictionary(module, call)


def _is_of_a_dictionary(module: Module, call: ast.Call) -> bool:
    made = flow.origins(module, call.func.value) if isinstance(call.func, ast.Attribute) else []
    return any(
        isinstance(node, ast.Dict | ast.DictComp) or (isinstance(node, ast.Call) and producer(node) in _DICTIONARIES)
        for _, node in made
    )


def _fails_lazily(module: Module, use: ast.expr, name: str) -> bool:
    match module.parent(use):
        case ast.Subscript(value=held, ctx=context) if held is use:
            # An operation's `values()` is a tuple.
            return name != "values" and (name != "range" or not isinstance(context, ast.Load))
        case ast.BinOp(op=ast.Add() | ast.Mult()):
            return name != "values"
        case ast.Attribute(attr=method):
            return method in _LIST_METHODS and name != "values"
        case ast.Call(args=[first, *_]) as outer if first is use:
            called = module.called(outer)
            if called in ("random.shuffle", "numpy.random.shuffle"):
                return True
            return (called in _MAKE_ARRAYS and name != "range") or (producer(outer) == "len" and name in _ITERATORS)
    return False
