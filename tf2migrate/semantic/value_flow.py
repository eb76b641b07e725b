"""Where a value goes: through assignments, attributes, arguments and returns, across the project's modules."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, own_attributes, reads, targets, value_of

_MOST_COPIES = 500
_MOST_BASES = 20


class Site(NamedTuple):
    module: Module
    node: ast.expr


class Callee(NamedTuple):
    module: Module
    function: ast.FunctionDef
    is_bound: bool = False  # its first parameter is not among the call's arguments

    def parameter(self, call: ast.Call, value: ast.expr) -> ast.arg | None:
        return next((parameter for parameter, given in self.arguments(call) if given is value), None)

    def arguments(self, call: ast.Call) -> Iterator[tuple[ast.arg, ast.expr | None]]:
        declared = self.function.args
        for index, parameter in enumerate([*declared.posonlyargs, *declared.args][self.is_bound :]):
            yield parameter, argument(call, parameter.arg, index)
        for parameter in declared.kwonlyargs:
            yield parameter, argument(call, parameter.arg)


def callee(module: Module, function: ast.expr) -> Callee | None:
    """The project's function that runs when this expression is called."""
    function = value_of(module, function)
    match module.definition(function):
        case (home, ast.FunctionDef() as found):
            return Callee(home, found)
        case (home, ast.ClassDef() as found):
            return method(home, found, "__init__")
    if isinstance(function, ast.Call):
        if module.called(function) in ("functools.partial", "tensorflow.function") and function.args:
            inner = function.args[0]
            return None if isinstance(value_of(module, inner), ast.Call) else callee(module, inner)
        owner = class_of(module, function)
        return owner and (method(*owner, "__call__") or method(*owner, "call"))
    if isinstance(function, ast.Attribute):
        if own_attributes(module, function):
            enclosing = module.enclosing(function, ast.ClassDef)
            return method(module, enclosing, function.attr) if enclosing else None
        owner = class_of(module, value_of(module, function.value))
        return owner and method(*owner, function.attr)
    return None


def class_of(module: Module, made: ast.expr) -> tuple[Module, ast.ClassDef] | None:
    """The project's class that this call instantiates."""
    found = module.definition(made.func) if isinstance(made, ast.Call) else None
    return (found[0], found[1]) if found and isinstance(found[1], ast.ClassDef) else None


def lineage(module: Module, start: ast.ClassDef) -> list[tuple[Module, ast.ClassDef]]:
    """The class and those of its ancestors that the project defines, nearest first."""
    found = [(module, start)]
    for home, current in found:
        for base in current.bases:
            match home.definition(base):
                case (other, ast.ClassDef() as parent) if len(found) < _MOST_BASES:
                    found.append((other, parent))
    return found


def method(module: Module, owner: ast.ClassDef, name: str) -> Callee | None:
    for home, current in lineage(module, owner):
        for item in current.body:
            if isinstance(item, ast.FunctionDef) and item.name == name:
                is_static = any(getattr(decorator, "id", "") == "staticmethod" for decorator in item.decorator_list)
                return Callee(home, item, not is_static)
    return None


def local_calls(module: Module, function: ast.FunctionDef) -> list[ast.Call]:
    """The calls of a function or method in its own module."""
    if isinstance(module.parent(function), ast.ClassDef):
        calls = module.method_calls(function.name)
        return [call for call in calls if (found := callee(module, call.func)) and found.function is function]
    return [call for use in module.uses(function) if (call := module.call_of(use))]


def call_receiving(module: Module, value: ast.expr) -> ast.Call | None:
    """The call that this expression is an argument of."""
    holder = module.parent(value)
    if isinstance(holder, ast.keyword):
        holder = module.parent(holder)
    return holder if isinstance(holder, ast.Call) and holder.func is not value else None


def copies(module: Module, value: ast.expr) -> list[Site]:
    """The expression itself, and the others that may evaluate to the same object."""
    found = {Site(module, value): None}
    pending = [Site(module, value)]
    while pending and len(found) < _MOST_COPIES:
        fresh = [site for site in next_copies(*pending.pop()) if site not in found]
        found.update(dict.fromkeys(fresh))
        pending += fresh
    return list(found)


def next_copies(module: Module, value: ast.expr) -> Iterator[Site]:
    holder = module.parent(value)
    for target in targets(module, value):
        yield from (Site(module, read) for read in reads_anywhere(module, target))
        yield from _reads_by_importers(module, target)
    if isinstance(holder, ast.BoolOp) or (isinstance(holder, ast.IfExp) and holder.test is not value):
        yield Site(module, holder)
    elif isinstance(holder, ast.Return) and isinstance(function := module.function(holder), ast.FunctionDef):
        yield from (Site(module, call) for call in local_calls(module, function))
        yield from _calls_by_importers(module, function)
    elif (call := call_receiving(module, value)) and (found := callee(module, call.func)):
        parameter = found.parameter(call, value)
        yield from (Site(found.module, use) for use in (found.module.uses(parameter) if parameter else ()))


def reads_anywhere(module: Module, target: ast.expr) -> list[ast.expr]:
    """Like `reads`, with `model.name` for a `self.name`, unless `model` is known to be of another class."""
    if not isinstance(target, ast.Attribute):
        return reads(module, target)
    home = module.enclosing(target, ast.ClassDef) if own_attributes(module, target) else None

    def may_be_same_object(other: ast.Attribute) -> bool:
        made = class_of(module, value_of(module, other.value))
        known = module.enclosing(other, ast.ClassDef) if own_attributes(module, other) else made and made[1]
        return not (home and known) or any(home is parent for _, parent in lineage(made[0] if made else module, known))

    others = [other for other in module.attributes(target.attr) if isinstance(other.ctx, ast.Load)]
    return [other for other in others if may_be_same_object(other)]


def _importers_naming(module: Module, name: str) -> Iterator[Module]:
    project = module.project
    for path in project.graph.importers(module.path):
        if path != module.path and re.search(rf"\b{name}\b", project.text(path)) and (other := project.module(path)):
            yield other


def _reads_by_importers(module: Module, target: ast.expr) -> Iterator[Site]:
    """Other modules see this one as it was before any fix, so its definitions are matched by path and name."""
    if isinstance(target, ast.Name) and module.scope(target) is module.index.top:
        for other in _importers_naming(module, target.id):
            named = [*other.index.loads.get(target.id, ()), *other.attributes(target.id)]
            found = ((node, other.names.target(node)) for node in named)
            yield from (
                Site(other, node) for node, to in found if to and (to.name, to.path) == (target.id, module.path)
            )
    elif isinstance(target, ast.Attribute) and own_attributes(module, target):
        for other in _importers_naming(module, target.attr):
            for node in other.attributes(target.attr):
                is_own = own_attributes(other, node)
                made = (
                    (other, other.enclosing(node, ast.ClassDef))
                    if is_own
                    else class_of(other, value_of(other, node.value))
                )
                homes = [home.path for home, _ in lineage(*made)] if made else [module.path]  # type: ignore[arg-type]
                if isinstance(node.ctx, ast.Load) and module.path in homes and not other.symbol(node):
                    yield Site(other, node)


def _calls_by_importers(module: Module, function: ast.FunctionDef) -> Iterator[Site]:
    for other in _importers_naming(module, function.name):
        for node in [*other.index.loads.get(function.name, ()), *other.attributes(function.name)]:
            call = other.call_of(node)
            if call and (found := callee(other, node)) and found.module.path == module.path:
                yield Site(other, call)


def program_has(module: Module, word: str, fact: Callable[[Module], bool]) -> bool:
    """Whether the fact holds of any module that runs with this one. Only those that have the word are parsed."""
    return module.project.any_has(module.project.program(module.path), fact, word)


def program_mentions(module: Module, pattern: str) -> bool:
    """Whether the code of any module that runs with this one matches, comment lines aside."""
    return _code_matches(module.source.text, pattern) or others_mention(module, pattern)


def others_mention(module: Module, pattern: str) -> bool:
    project = module.project
    return any(
        project.memo((_code_matches, path, pattern), lambda path=path: _code_matches(project.text(path), pattern))  # type: ignore[misc]
        for path in project.program(module.path)
        if path != module.path
    )


def _code_matches(text: str, pattern: str) -> bool:
    starts = (match.start() for match in re.finditer(pattern, text))
    return any(not text[text.rfind("\n", 0, start) + 1 : start].lstrip().startswith("#") for start in starts)
