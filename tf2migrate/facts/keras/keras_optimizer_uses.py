"""Keras optimizers that are made at one remove from their class's name, or that serve several models."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.models.keras_models import TRAINING_METHODS, compile_calls, receiver
from tf2migrate.facts.models.keras_uses import Use, keras_uses, program_has, use_of
from tf2migrate.semantic.flow import origins
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, constant, dotted, value_of, writes

_OLD_KEYWORDS = ("lr", "decay")
_MOST_STEPS = 6
_BUILDS_OPTIMIZER = re.compile(r"\.build\([^)]*(?:variables|weights)")


class IndirectCall(NamedTuple):
    """`KINDS[name](lr=0.1)`, `partial(SGD, decay=0.1)` or `SGD(**{"lr": 0.1})`."""

    call: ast.Call
    classes: list[Use]  # empty for `getattr(optimizers, name)`
    only_needs_renaming: bool  # all that is old is a written-out `lr=`


def indirect_calls(module: Module) -> list[IndirectCall]:
    return module.memo(_indirect_calls)


def _indirect_calls(module: Module) -> list[IndirectCall]:
    if not any(use.home.startswith("optimizers") for use in keras_uses(module)):
        return []
    found = []
    holders = (module.parent(each) for each in module.nodes(ast.keyword) if each.arg in (None, *_OLD_KEYWORDS))
    for call in dict.fromkeys(holder for holder in holders if isinstance(holder, ast.Call)):
        is_unpacked = any(_holds_old_keyword(module, each.value) for each in call.keywords if each.arg is None)
        is_written = any(argument(call, name) for name in _OLD_KEYWORDS) and not use_of(module, call.func)
        if not (is_unpacked or is_written):
            continue
        maker = call.args[0] if module.called(call) == "functools.partial" and call.args else call.func
        uses = list(_choices(module, maker))
        if uses and all(use and use.home.partition(".")[0] == "optimizers" for use in uses):
            classes = [use for use in uses if use and use.home.rpartition(".")[2][0].isupper()]
            found.append(IndirectCall(call, classes, not is_unpacked and not argument(call, "decay")))
    return found


def _holds_old_keyword(module: Module, options: ast.expr) -> bool:
    for owner, origin in origins(module, options):
        if isinstance(origin, ast.Dict) and any(constant(owner, key) in _OLD_KEYWORDS for key in origin.keys):
            return True
        keywords = origin.keywords if isinstance(origin, ast.Call) and dotted(origin.func) == "dict" else []
        if any(keyword.arg in _OLD_KEYWORDS for keyword in keywords):
            return True
    return False


def _choices(module: Module, node: ast.expr, steps: int = _MOST_STEPS) -> Iterator[Use | None]:
    """The Keras names that the expression may stand for, with None for anything else."""
    loops = [loop for store in writes(module, node) if (loop := _loop_over(module, store))]
    inner: list[ast.expr] = []
    match node:
        case _ if use := use_of(module, node):
            yield use
            return
        case _ if loops:
            inner = [item for loop in loops for item in _items(module, loop.iter)]
        case ast.Subscript(value=table) | ast.Call(func=ast.Attribute(value=table, attr="get")):
            inner = _items(module, table)
        case ast.IfExp(body=first, orelse=second):
            inner = [first, second]
        case ast.Call(func=ast.Name(id="getattr"), args=[package, _]):
            inner = [package]
        case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr="__init__"):
            inner = getattr(module.enclosing(node, ast.ClassDef), "bases", [])
        case ast.Name() | ast.Attribute():
            inner = [origin for owner, origin in origins(module, node) if owner is module and origin is not node]
    if not inner or not steps:
        yield None
    for each in inner if steps else ():
        yield from _choices(module, each, steps - 1)


def _loop_over(module: Module, store: ast.AST) -> ast.For | ast.comprehension | None:
    holder = module.parent(store)
    if isinstance(holder, ast.Tuple) and store is holder.elts[-1]:  # for name, kind in ...
        holder = module.parent(holder)
    return holder if isinstance(holder, ast.For | ast.comprehension) else None


def _items(module: Module, table: ast.expr) -> list[ast.expr]:
    """A literal table's values; of (name, value) pairs, the last parts."""
    while isinstance(table, ast.Call):
        if isinstance(table.func, ast.Attribute) and table.func.attr in ("items", "values"):
            table = table.func.value
        elif dotted(table.func) in ("sorted", "enumerate") and table.args:
            table = table.args[0]
        else:
            break
    match value_of(module, table):
        case ast.Dict(values=items) | ast.List(elts=items) | ast.Tuple(elts=items):
            return [item.elts[-1] if isinstance(item, ast.Tuple) and item.elts else item for item in items]
    return []


def shared_optimizers(module: Module) -> set[ast.expr]:
    """What makes an optimizer that trains several sets of weights. Current ones know only the first that they meet."""
    return module.memo(_shared_optimizers)


def _shared_optimizers(module: Module) -> set[ast.expr]:
    trained = {dotted(receiver(call)) for call in module.method_calls(*TRAINING_METHODS)}
    served: dict[ast.expr, set[str | None]] = defaultdict(set)
    for call in compile_calls(module):
        given = argument(call, "optimizer", 0)
        if given and dotted(given) and dotted(receiver(call)) in trained:
            served[value_of(module, given)].add(dotted(receiver(call)))
    for call in module.method_calls("apply_gradients"):
        pairs = argument(call, "grads_and_vars", 0)
        if isinstance(pairs, ast.Call) and len(pairs.args) == 2 and dialect_of(module) is Dialect.TF1:
            served[value_of(module, receiver(call))].add(module.text(value_of(module, pairs.args[1])))
    shared = {made for made, weights in served.items() if len(weights) > 1}
    return set() if shared and program_has(module, _BUILDS_OPTIMIZER) else shared
