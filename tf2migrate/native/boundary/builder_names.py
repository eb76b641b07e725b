"""How the names that some statements assign get out of the function that they are moved into."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.native.boundary.effects import Effect, Effects
from tf2migrate.native.boundary.plan import Plan
from tf2migrate.native.boundary.project_code import Unit, own_nodes
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.scopes import bound_name

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_REFLECTION = ("locals", "vars", "globals")


class Names(NamedTuple):
    returned: list[str]
    # With `global` or `nonlocal`, since other code assigns them too, or reads them while the builder runs.
    shared: list[str]


def names_of(plan: Plan, effects: Effects, module: Module, row: list[ast.stmt]) -> Names:
    names = Names([], [])
    stored = (node for statement in row for node in _bindings(module, statement) if not plan.is_taken(module, node))
    inside = {node for statement in row for node in ast.walk(statement)}
    for name in dict.fromkeys(map(bound_name, sorted(stored, key=module.span))):
        variable = _Variable(module, row, inside, name)
        if variable.comes_from_outside() or variable.is_read_meanwhile(effects):
            names.shared.append(name)
        elif variable.is_wanted_outside():
            can_return = _always_binds(module, name, row) and not isinstance(row[-1], ast.Return)
            (names.returned if can_return else names.shared).append(name)
    return names


class _Variable:
    def __init__(self, module: Module, row: list[ast.stmt], inside: set[ast.AST], name: str) -> None:
        self._module, self._row, self._inside, self._name = module, row, inside, name
        self._host = module.function(row[0])
        self._owner = module.scope(row[0]).owner(name)
        reads = [read for read in module.index.loads.get(name, ()) if module.scope(read).owner(name) is self._owner]
        self._own_reads = [read for read in reads if read in inside]
        self._other_reads = [r for r in reads if r not in inside and inside.intersection(module.bindings(r))]
        bindings = self._owner.bindings.get(name, [])
        self._updates = {each for each in bindings if isinstance(module.parent(each), ast.AugAssign | ast.Delete)}

    def comes_from_outside(self) -> bool:
        """Whether the statements may use a value that other code, or their own last round in a loop, has left."""
        module, name, row = self._module, self._name, self._row
        loop = module.enclosing(row[0], ast.For, ast.While)
        is_repeated = loop is not None and module.function(loop) is self._host
        return bool(
            any(not self._inside.issuperset(module.bindings(read)) for read in self._own_reads)
            or (self._updates & self._inside and not _starts_with_assignment(module, name, row))
            or (is_repeated and self._own_reads and not _starts_with_assignment(module, name, row))
            or any(name in scope.declared for scope in module.index.scopes.values())
        )

    def is_read_meanwhile(self, effects: Effects) -> bool:
        """Whether a function that the statements may call reads it."""
        module = self._module
        readers = {module.function(read) for read in self._other_reads} - {self._host}
        return any(
            (self._host or module.span(function) < module.span(self._row[-1]))
            and Effect.ONCE not in effects.of_unit(Unit(module, function))
            for function in filter(None, readers)
        )

    def is_wanted_outside(self) -> bool:
        module = self._module
        reflections = (read for name in _REFLECTION for read in module.index.loads.get(name, ()))
        return bool(
            self._other_reads
            or self._updates - self._inside
            or any(module.function(read) is self._host for read in reflections)
            or (self._owner is module.index.top and module.project.graph.is_imported_from(module.path, self._name))
        )


def _bindings(module: Module, statement: ast.stmt) -> Iterator[ast.AST]:
    scope = module.scope(statement)
    for node in own_nodes(statement):
        is_store = isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
        if (is_store or isinstance(node, _DEFINITIONS)) and module.scope(node) is scope:
            yield node


def _always_binds(module: Module, name: str, block: list[ast.stmt]) -> bool:
    def binds(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            return _always_binds(module, name, statement.body) and _always_binds(module, name, statement.orelse)
        if isinstance(statement, ast.With):
            return _always_binds(module, name, statement.body)
        is_simple = isinstance(statement, (ast.Assign, ast.AnnAssign, *_DEFINITIONS))
        return isinstance(statement, ast.Raise) or (is_simple and name in map(bound_name, _bindings(module, statement)))

    deleted = (
        node
        for statement in block
        for node in _bindings(module, statement)
        if isinstance(getattr(node, "ctx", None), ast.Del)
    )
    return any(map(binds, block)) and name not in map(bound_name, deleted)


def _starts_with_assignment(module: Module, name: str, row: list[ast.stmt]) -> bool:
    first = next(at for at, statement in enumerate(row) if name in map(bound_name, _bindings(module, statement)))
    return isinstance(row[first], ast.Assign)
