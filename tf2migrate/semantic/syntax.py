"""Questions about the shape of one file, and about which assignment a name refers to."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from tf2migrate.semantic.reaching import Reaching
from tf2migrate.semantic.scopes import COMPREHENSIONS, FUNCTIONS, LOOPS, Index, Scope, bound_name, position
from tf2migrate.source.text import Source

N = TypeVar("N", bound=ast.AST)
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
__all__ = ["LOOPS", "Function", "Syntax", "end_position", "position"]


class _Variable(NamedTuple):
    """One name of one scope: the bindings that each read may see, and the reads that may see each binding."""

    bindings: dict[ast.AST, list[ast.AST]]
    reads: dict[ast.AST, list[Any]]


def end_position(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset


class Syntax:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tree = source.parse()
        self.index = Index(self.tree)
        self._owners: dict[str, dict[Scope, list[ast.AST]]] = {}
        self._variables: dict[tuple[Scope, str], _Variable] = {}

    def nodes(self, *kinds: type[N]) -> list[N]:
        """Every node of these exact types, each type in source order."""
        by_type = self.index.by_type
        return by_type.get(kinds[0], []) if len(kinds) == 1 else [n for kind in kinds for n in by_type.get(kind, ())]

    def attributes(self, *names: str) -> list[ast.Attribute]:
        """Every `anything.name`, read or written."""
        known = self._attributes
        return [] if known.keys().isdisjoint(names) else [node for name in names for node in known.get(name, ())]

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
        owner = self.index.name_scopes[name].owner(name.id)
        found = owner.bindings.get(name.id, [])
        if len(found) < 2:
            return found
        read = name if isinstance(name.ctx, ast.Load) else self.index.parents[name]
        return self._variable(owner, name.id).bindings.get(read, found)

    def uses(self, binding: ast.AST) -> list[ast.Name]:
        """The reads that may see this binding."""
        return [read for read in self._reads(binding) if isinstance(read, ast.Name)]

    def updates(self, binding: ast.AST) -> list[ast.AugAssign]:
        """The statements such as `x += 1` that may see this binding."""
        return [read for read in self._reads(binding) if isinstance(read, ast.AugAssign)]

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

    @cached_property
    def receivers(self) -> dict[Any, ast.ClassDef]:
        """The `self` or `cls` of each method, with its class."""
        return {
            first: owner
            for method in self.nodes(ast.FunctionDef, ast.AsyncFunctionDef)
            if isinstance(owner := self.parent(method), ast.ClassDef)
            and not any(getattr(mark, "id", "") == "staticmethod" for mark in method.decorator_list)  # type: ignore[attr-defined]
            for first in [*method.args.posonlyargs, *method.args.args][:1]  # type: ignore[attr-defined]
        }

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The names, attributes and keywords that the code uses, and the words of its imports."""
        imported = [alias.name for alias in self.nodes(ast.alias)]
        imported += [statement.module or "" for statement in self.nodes(ast.ImportFrom)]
        keywords = (keyword.arg for keyword in self.nodes(ast.keyword) if keyword.arg)
        return frozenset((*self.index.loads, *self._attributes, *keywords, *".".join(imported).split(".")))

    @cached_property
    def strings(self) -> list[ast.Constant]:
        """The string literals that are values, which a docstring is not."""
        found = (node for node in self.nodes(ast.Constant) if isinstance(node.value, str))
        return [node for node in found if not isinstance(self.index.parents[node], ast.Expr)]

    def _reads(self, binding: ast.AST) -> list[Any]:
        name = bound_name(binding)
        owner = self.index.name_scopes[binding].owner(name)
        if len(owner.bindings.get(name, ())) < 2:
            return self._reads_by_owner(name).get(owner, [])
        return self._variable(owner, name).reads.get(binding, [])

    def _reads_by_owner(self, name: str) -> dict[Scope, list[ast.AST]]:
        if name not in self._owners:
            grouped = self._owners[name] = defaultdict(list)
            for read in self.index.loads.get(name, ()):
                grouped[self.index.name_scopes[read].owner(name)].append(read)
        return self._owners[name]

    def _variable(self, owner: Scope, name: str) -> _Variable:
        if (owner, name) not in self._variables:
            bindings, reads = owner.bindings[name], self._reads_by_owner(name).get(owner, [])
            # What a nested function binds or reads, it may do at any time.
            is_ordered = not isinstance(owner.node, (ast.Lambda, *COMPREHENSIONS))
            own = [each for each in bindings if is_ordered and self._runs_in(each, owner)]
            nested = set(bindings).difference(own)
            in_order = [read for read in reads if is_ordered and self._runs_in(read, owner)]
            seen = Reaching(self.index.parents, owner.node, own, in_order).seen if is_ordered else {}
            variable = self._variables[owner, name] = _Variable({}, defaultdict(list))
            updates = [holder for each in bindings if isinstance(holder := self.parent(each), ast.AugAssign)]
            for read in (*reads, *updates):
                variable.bindings[read] = sorted(seen[read] | nested, key=position) if read in seen else bindings
                for binding in variable.bindings[read]:
                    variable.reads[binding].append(read)
        return self._variables[owner, name]

    def _runs_in(self, node: ast.AST, owner: Scope) -> bool:
        scope = self.index.name_scopes[node]
        while scope.parent and scope is not owner and isinstance(scope.node, COMPREHENSIONS):
            scope = scope.parent
        return scope is owner

    @cached_property
    def _attributes(self) -> dict[str, list[ast.Attribute]]:
        by_name = defaultdict(list)
        for node in self.nodes(ast.Attribute):
            by_name[node.attr].append(node)
        return by_name

    @cached_property
    def _bound_names(self) -> set[str]:
        return {name for scope in self.index.scopes.values() for name in scope.bindings}
