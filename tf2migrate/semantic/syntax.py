"""Questions about the shape of one file, and about which assignment a name refers to."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

from tf2migrate.semantic.scopes import COMPREHENSIONS, FUNCTIONS, Index, Scope, bound_name
from tf2migrate.source.text import Source

N = TypeVar("N", bound=ast.AST)
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
LOOPS = (ast.For, ast.AsyncFor, ast.While)
# Past this many assignments of one name, working out which reach a use costs more than it tells.
_MOST_ORDERED_BINDINGS = 200


def position(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def end_position(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset


class Syntax:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tree = source.parse()
        self.index = Index(self.tree)

    def nodes(self, *kinds: type[N]) -> list[N]:
        """Every node of these exact types, each type in source order."""
        by_type = self.index.by_type
        return by_type.get(kinds[0], []) if len(kinds) == 1 else [n for kind in kinds for n in by_type.get(kind, ())]

    def attributes(self, *names: str) -> list[ast.Attribute]:
        """Every `anything.name`, read or written."""
        return [node for name in names for node in self._attributes.get(name, ())]

    def method_calls(self, *names: str) -> list[ast.Call]:
        """Every `anything.name(...)`."""
        return [call for node in self.attributes(*names) if (call := self.call_of(node))]

    def call_of(self, function: ast.AST) -> ast.Call | None:
        parent = self.parent(function)
        return parent if isinstance(parent, ast.Call) and parent.func is function else None

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self.index.parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        parents = self.index.parents
        while node in parents:
            node = parents[node]
            yield node

    def enclosing(self, node: ast.AST, *kinds: type[N]) -> N | None:
        return next((outer for outer in self.ancestors(node) if isinstance(outer, kinds)), None)

    def contains(self, outer: ast.AST, node: ast.AST) -> bool:
        return outer is node or outer in self.ancestors(node)

    def statement(self, node: ast.AST) -> ast.stmt:
        found = node if isinstance(node, ast.stmt) else self.enclosing(node, ast.stmt)
        assert found is not None
        return found

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that this one is in."""
        parent = self.index.parents[statement]
        blocks: list[list[ast.stmt]] = [getattr(parent, field, []) for field in ("finalbody", "orelse", "body")]
        return next(block for block in blocks if block and position(block[0]) <= position(statement))

    def scope(self, node: ast.AST) -> Scope:
        """The scope that the node is evaluated in: for a decorator or a default, the one around the function."""
        if node in self.index.name_scopes:
            return self.index.name_scopes[node]
        child: Any = node
        for outer in self.ancestors(node):
            scope = self.index.scopes.get(outer)
            if scope and (
                isinstance(child, ast.stmt) or isinstance(outer, COMPREHENSIONS) or child is getattr(outer, "body", 0)
            ):
                return scope
            child = outer
        return self.index.top

    def function(self, node: ast.AST) -> Function | None:
        """The innermost function or lambda whose body holds the node."""
        scope: Scope | None = self.scope(node)
        while scope:
            if isinstance(scope.node, FUNCTIONS):
                return scope.node
            scope = scope.parent
        return None

    def span(self, node: Any) -> tuple[int, int]:
        return self.source.offset(*position(node)), self.source.offset(*end_position(node))

    def text(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.source.text[start:end]

    def place(self, node: ast.AST) -> str:
        """`line 3`, or `cell 2, line 3`, for a message."""
        location = self.source.locate(self.span(node)[0])
        return (f"cell {location.cell}, " if location.cell else "") + f"line {location.line}"

    def bindings(self, name: ast.Name) -> list[ast.AST]:
        """The nodes that may have given this name its value: stored Names, args, import aliases, defs, classes."""
        scope = self.index.name_scopes[name]
        owner = scope.owner(name.id)
        found = owner.bindings.get(name.id, [])
        while scope.parent and scope is not owner and isinstance(scope.node, COMPREHENSIONS):
            scope = scope.parent
        if scope is owner and 1 < len(found) <= _MOST_ORDERED_BINDINGS and not isinstance(scope.node, COMPREHENSIONS):
            return self._reaching(name, found, owner)
        return found

    def uses(self, binding: ast.AST) -> list[ast.Name]:
        """The reads that may see this binding."""
        name = bound_name(binding)
        owner = self.index.name_scopes[binding].owner(name)
        reads = [read for read in self.index.loads.get(name, ()) if self.index.name_scopes[read].owner(name) is owner]
        return reads if len(owner.bindings.get(name, ())) == 1 else [r for r in reads if binding in self.bindings(r)]

    def assigned(self, target: ast.AST) -> ast.expr | None:
        """The expression that a plain assignment stores in this target, also in `a, b = x, y`."""
        match self.parent(target):
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
                return value if value is not target else None
            case ast.Tuple(elts=targets, ctx=ast.Store()) | ast.List(elts=targets, ctx=ast.Store()) as group:
                values = self.assigned(group)
                if isinstance(values, ast.Tuple | ast.List) and len(values.elts) == len(targets):
                    starred = any(isinstance(item, ast.Starred) for item in values.elts + targets)
                    return None if starred else values.elts[[item is target for item in targets].index(True)]
        return None

    def is_bound(self, name: str) -> bool:
        """Whether any scope binds or reads this name, so that a new import or variable can't take it."""
        return name in self.index.loads or name in self._bound_names

    def _reaching(self, use: ast.Name, bindings: list[ast.AST], scope: Scope) -> list[ast.AST]:
        around = list(self.ancestors(use))
        blocks = {id(self.block(outer)) for outer in around if isinstance(outer, ast.stmt)}
        reaching: list[ast.AST] = []
        later: list[ast.AST] = []
        from_other_scopes: list[ast.AST] = []
        certain_from = (0, 0)
        for binding in bindings:
            statement = self.statement(binding)
            simple = isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Import | ast.ImportFrom)
            if not isinstance(binding, ast.arg) and self.index.name_scopes[binding] is not scope:
                from_other_scopes.append(binding)
            elif end_position(statement if simple else binding) > position(use):
                later.append(binding)
            elif self._always_binds(binding, statement, simple, blocks):
                reaching, certain_from = [binding], position(binding)
            else:
                reaching.append(binding)
        loops = [outer for outer in around if isinstance(outer, LOOPS) and position(outer) > certain_from]
        repeated = [binding for binding in later if loops and self.contains(loops[-1], binding)]
        return reaching + repeated + from_other_scopes

    def _always_binds(self, binding: ast.AST, statement: ast.stmt, simple: bool, blocks: set[int]) -> bool:
        """Whether every path to the use, which lies in `blocks`, passes this binding."""
        if isinstance(self.parent(binding), ast.NamedExpr):
            return False
        if isinstance(statement, ast.For | ast.AsyncFor):
            return id(statement.body) in blocks
        if not (simple or statement is binding or isinstance(statement, ast.With)):
            return False
        while id(self.block(statement)) not in blocks:
            outer = self.parent(statement)
            if not isinstance(outer, ast.With):
                return False
            statement = outer
        return True

    @cached_property
    def _attributes(self) -> dict[str, list[ast.Attribute]]:
        by_name = defaultdict(list)
        for node in self.nodes(ast.Attribute):
            by_name[node.attr].append(node)
        return by_name

    @cached_property
    def _bound_names(self) -> set[str]:
        return {name for scope in self.index.scopes.values() for name in scope.bindings}
