"""One file as rules see it."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from tf2migrate.semantic.names import Names, Reference, is_under, keras_name, without_compat
from tf2migrate.semantic.syntax import Syntax, position
from tf2migrate.source.text import Source

if TYPE_CHECKING:
    from tf2migrate.semantic.project import Project

T = TypeVar("T")
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_NAMING = frozenset({ast.Name, ast.Attribute, ast.alias})


class Module(Syntax):
    def __init__(self, source: Source, project: Project) -> None:
        super().__init__(source)
        self.path = source.path
        self.project = project
        self.settings = project.settings
        self._memo: dict[Callable[..., Any], Any] = {}
        # Where an analysis stopped short, and why. The user is told of each.
        self.limits: dict[str, tuple[int, int]] = {}

    @cached_property
    def names(self) -> Names:
        return Names(self, self.path, self.project)

    def release(self) -> None:
        """Drops the caches that point back here, so that the tree is freed without waiting for the collector."""
        self.__dict__.pop("names", None)
        self._memo = {}

    def memo(self, analyse: Callable[[Module], T]) -> T:
        """`analyse(self)`, computed once for this text, so that rules can share it."""
        known = self._memo
        if analyse not in known:
            known[analyse] = analyse(self)
        result: T = known[analyse]
        return result

    def reached_limit(self, at: ast.AST | None, what: str) -> None:
        self.limits.setdefault(what, self.span(at) if hasattr(at, "lineno") else (0, 0))

    def qualname(self, node: ast.AST) -> str | None:
        """The installed thing that a dotted expression or import alias names: `tensorflow.compat.v1.Session`."""
        if type(node) not in _NAMING:
            return None
        target = self.names.target(node)
        return target.name if target and target.path is None else None

    def symbol(self, node: ast.AST) -> str | None:
        """The qualname without compat.v1 or compat.v2: `tensorflow.Session`."""
        name = self.qualname(node)
        return name and without_compat(name)

    def keras_symbol(self, node: ast.AST) -> str | None:
        name = self.symbol(node)
        return keras_name(name) if name else None

    def called(self, node: ast.AST | None) -> str | None:
        """The symbol that this node calls, if it is a call."""
        return self.symbol(node.func) if isinstance(node, ast.Call) else None

    def references(self, *prefixes: str) -> list[Reference]:
        """The expressions and import aliases that name these symbols or anything under them, in source order."""
        names = self.names
        if prefixes not in names.selections:
            under = [name for name in names.references if name.startswith(prefixes) and is_under(name, *prefixes)]
            found = [each for name in under for each in names.references[name]]
            names.selections[prefixes] = sorted(found, key=lambda each: position(each.node))
        return names.selections[prefixes].copy()

    def calls(self, *names: str) -> list[ast.Call]:
        """The calls of exactly these symbols, in source order."""
        references = self.names.references
        if references.keys().isdisjoint(names):
            return []
        found = (self.call_of(reference.node) for name in names for reference in references.get(name, ()))
        return sorted(filter(None, found), key=position)

    def definition(self, node: ast.AST) -> tuple[Module, Definition] | None:
        """The one def or class, here or in another project module, that a dotted expression names."""
        module: Module | None = self
        target = self.names.target(node)
        if target and target.path and target.name:
            module = self if target.path == self.path else self.project.module(target.path)
            bindings = module.index.top.bindings.get(target.name, []) if module else []
        else:
            bindings = self.bindings(node) if isinstance(node, ast.Name) else []
        if module and len(bindings) == 1 and isinstance(bindings[0], Definition):
            return module, bindings[0]
        return None
