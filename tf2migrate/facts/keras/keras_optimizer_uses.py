"""Keras optimizers that are made at one remove from their class's name, or that serve several models."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.models.keras_models import TRAINING_METHODS, compile_calls, receiver
from tf2migrate.facts.models.keras_uses import Use, keras_uses, use_of
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import origins
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.syntax import LOOPS
from tf2migrate.semantic.values import argument, constant, dotted, last_word, value_of, writes

_OLD_KEYWORDS = ("lr", "decay")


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


def _choices(module: Module, node: ast.expr) -> Iterator[Use | None]:
    """The Keras names that the expression may stand for, with None for anything else."""
    match node:
        case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr="__init__"):
            yield from (use_of(module, base) for base in getattr(module.enclosing(node, ast.ClassDef), "bases", [node]))
            return
        case _ if use := use_of(module, node):
            yield use
            return
    for home, made in origins(module, node):
        is_looked_up = isinstance(made, ast.Call) and dotted(made.func) == "getattr" and made.args
        yield use_of(module, made.args[0] if is_looked_up else made) if home is module else None  # type: ignore[attr-defined]


def shared_optimizers(module: Module) -> set[ast.expr]:
    """What makes an optimizer that trains several sets of weights. Current ones know only the first that they meet."""
    return module.memo(_shared_optimizers)


def _shared_optimizers(module: Module) -> set[ast.expr]:
    trained = {last_word(receiver(call)) for call in module.method_calls(*TRAINING_METHODS)}
    served: dict[ast.expr, set[str | None]] = defaultdict(set)
    for call in compile_calls(module):
        given = argument(call, "optimizer", 0)
        if given and dotted(given) and last_word(receiver(call)) in trained:
            served[value_of(module, given)].add(dotted(receiver(call)))
        for owner, made in origins(module, given) if given and last_word(receiver(call)) in trained else ():
            if owner is module and isinstance(made, ast.Call) and _compiles_new_models(module, call, made):
                served[made] |= {"one model", "the next"}
    for call in module.method_calls("apply_gradients"):
        pairs = argument(call, "grads_and_vars", 0)
        if isinstance(pairs, ast.Call) and len(pairs.args) == 2 and dialect_of(module) is Dialect.TF1:
            served[value_of(module, receiver(call))].add(ast.unparse(value_of(module, pairs.args[1])))
    shared = {made for made, weights in served.items() if len(weights) > 1}
    return set() if shared and program_has(module, _builds_optimizer, ".build(") else shared


def _compiles_new_models(module: Module, call: ast.Call, optimizer: ast.Call) -> bool:
    """Whether a loop or a function compiles a new model each time, with an optimizer that was made once outside it."""
    stores = writes(module, receiver(call))
    for code in module.ancestors(call):
        if module.contains(code, optimizer) or not stores:
            break
        is_new = all(isinstance(module.assigned(each), ast.Call) and module.contains(code, each) for each in stores)
        if is_new and (isinstance(code, LOOPS) or _is_called_repeatedly(module, code, optimizer)):
            return True
    return False


def _is_called_repeatedly(module: Module, function: ast.AST, optimizer: ast.Call) -> bool:
    """With this optimizer: as an argument, or as a global."""
    if not isinstance(function, ast.FunctionDef):
        return False
    holding = {node for _, node in flow.copies(module, optimizer)}
    is_global = any(module.contains(function, each) and is_captured(module, each, function) for each in holding)
    calls = [call for home, call in flow.callers(module, function) if home is module]
    passing = [call for call in calls if is_global or not holding.isdisjoint(ast.walk(call))]
    loops = (module.enclosing(call, *LOOPS) for call in passing)
    return len(passing) > 1 or any(loop and not module.contains(loop, optimizer) for loop in loops)


def is_captured(module: Module, node: ast.AST, function: ast.AST) -> bool:
    """Whether this is a name that the function takes from around it."""
    return isinstance(node, ast.Name) and not any(module.contains(function, each) for each in module.bindings(node))


def _builds_optimizer(module: Module) -> bool:
    parts = (node for call in module.method_calls("build") for each in call.args for node in ast.walk(each))
    return any((dotted(node) or "").endswith(("variables", "weights")) for node in parts)
