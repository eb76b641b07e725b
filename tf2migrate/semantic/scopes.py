"""One walk over a syntax tree: each node's parent, the nodes of each type, and Python's scopes."""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
_OPENS_SCOPE = frozenset({*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef})
_BINDS_ITS_NAME = frozenset({ast.ExceptHandler, ast.MatchAs, ast.MatchStar})
_SPECIAL = _OPENS_SCOPE | _BINDS_ITS_NAME | {ast.alias, ast.arg, ast.Global, ast.Nonlocal}
_NOT_NODES = {"ctx", "op", "ops", "attr", "id", "arg", "kind", "type_comment", "level", "module", "conversion"}


class Scope:
    """A module, function, class or comprehension. A binding is the node that gives a name its value."""

    __slots__ = ("bindings", "declared", "node", "parent")

    def __init__(self, node: ast.AST, parent: Scope | None) -> None:
        self.node = node
        self.parent = parent
        self.bindings: dict[str, list[ast.AST]] = {}
        self.declared: dict[str, ast.Global | ast.Nonlocal] = {}

    def owner(self, name: str) -> Scope:
        """The scope whose variable `name` is meant here; the module's for a builtin or unbound name."""
        scope = self
        is_global = False
        while scope.parent is not None:
            if scope.declared and isinstance(scope.declared.get(name), ast.Global):
                is_global = True
            if name in scope.bindings and not is_global and (scope is self or type(scope.node) is not ast.ClassDef):
                break
            scope = scope.parent
        return scope


def bound_name(binding: ast.AST) -> str:
    match binding:
        case ast.Name(id=name) | ast.arg(arg=name):
            return name
        case ast.alias(name=imported, asname=alias):
            return alias or imported.partition(".")[0]
    return str(getattr(binding, "name", ""))


class _ChildFields(dict[type, tuple[str, ...]]):
    """The fields of each node type that may hold nodes, last first, so that the stack gives source order."""

    def __missing__(self, kind: type[ast.AST]) -> tuple[str, ...]:
        fields = self[kind] = tuple(field for field in reversed(kind._fields) if field not in _NOT_NODES)
        return fields


_CHILD_FIELDS = _ChildFields()


class Index:
    """Built with a stack, because real files nest deeper than Python recurses."""

    def __init__(self, tree: ast.Module) -> None:
        self.parents: dict[ast.AST, ast.AST] = {}
        self.by_type: defaultdict[type, list[Any]] = defaultdict(list)
        self.top = Scope(tree, None)
        self.scopes: dict[ast.AST, Scope] = {tree: self.top}
        # Each read of a name, and the scope that it is read in.
        self.loads: defaultdict[str, list[ast.Name]] = defaultdict(list)
        self.name_scopes: dict[ast.AST, Scope] = {}
        self._nonlocal: list[tuple[ast.AST, str, Scope]] = []
        self._walk(tree)
        for node, name, outer in self._nonlocal:
            outer.owner(name).bindings.setdefault(name, []).append(node)

    def _walk(self, tree: ast.Module) -> None:
        parents, by_type, loads, name_scopes = self.parents, self.by_type, self.loads, self.name_scopes
        scope = self.top
        # A Scope on the stack marks the point where the walk enters or leaves it.
        stack: list[Any] = [tree]
        push, pop, node_type = stack.append, stack.pop, ast.AST
        while stack:
            node = pop()
            kind = type(node)
            if kind is Scope:
                scope = node
                continue
            by_type[kind].append(node)
            if kind is ast.Name:
                name_scopes[node] = scope
                if type(node.ctx) is ast.Load:
                    loads[node.id].append(node)
                elif type(node.ctx) is ast.Store:
                    self._bind(node, node.id, scope)
                continue
            if kind is ast.Constant:
                continue
            if kind is ast.Attribute:
                parents[node.value] = node
                push(node.value)
                continue
            if kind in _SPECIAL:
                if kind in _OPENS_SCOPE:
                    stack.extend(reversed(self._open_scope(node, scope)))
                    continue
                self._declare(node, scope)
            for field in _CHILD_FIELDS[kind]:
                value = getattr(node, field)
                if type(value) is list:
                    for child in reversed(value):
                        if isinstance(child, node_type):
                            parents[child] = node
                            push(child)
                elif isinstance(value, node_type):
                    parents[value] = node
                    push(value)

    def _declare(self, node: Any, scope: Scope) -> None:
        if isinstance(node, ast.Global | ast.Nonlocal):
            scope.declared.update(dict.fromkeys(node.names, node))
        elif isinstance(node, ast.arg):
            self._bind(node, node.arg, self.scopes[self.parents[self.parents[node]]])
        elif node.name:
            self._bind(node, bound_name(node), scope)

    def _open_scope(self, node: Any, outer: Scope) -> list[ast.AST | Scope]:
        """The node's children in walking order, with the scope that each is evaluated in."""
        inner = self.scopes[node] = Scope(node, outer)
        children = list(ast.iter_child_nodes(node))
        self.parents.update(dict.fromkeys(children, node))
        if isinstance(node, COMPREHENSIONS):
            first = node.generators[0]
            parts = list(ast.iter_child_nodes(first))
            self.parents.update(dict.fromkeys(parts, first))
            self.by_type[ast.comprehension].append(first)
            rest = [child for child in parts + children if child is not first and child is not first.iter]
            return [first.iter, inner, *rest, outer]
        if isinstance(node, ast.Lambda):
            return [node.args, inner, node.body, outer]
        self._bind(node, node.name, outer)
        body = set(node.body)
        return [*(child for child in children if child not in body), inner, *node.body, outer]

    def _bind(self, node: ast.AST, name: str, scope: Scope) -> None:
        self.name_scopes[node] = scope
        if isinstance(scope.node, COMPREHENSIONS) and isinstance(self.parents[node], ast.NamedExpr):
            while scope.parent and isinstance(scope.node, COMPREHENSIONS):
                scope = scope.parent
        if isinstance(scope.declared.get(name), ast.Nonlocal) and scope.parent:
            self._nonlocal.append((node, name, scope.parent))  # its owner may bind the name further down
        else:
            (self.top if name in scope.declared else scope).bindings.setdefault(name, []).append(node)


def position(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset
