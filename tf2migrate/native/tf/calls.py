"""A call of TensorFlow as its handler sees it, and the registry of handlers."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tf2migrate.native.record.machine import Argument, Machine
from tf2migrate.native.record.trace import Blocked, Late, Pieces, Site
from tf2migrate.native.record.values import NONE, Const, Symbol, Value, known

Handler = Callable[["Call"], Value]
# Keyed by a name without "tensorflow.", or by "<kind>.method" for a tensor or a handle.
HANDLERS: dict[str, Handler] = {}
_DTYPE_ALIASES = {"float": "float32", "double": "float64", "half": "float16"}


def handles(*names: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def dtype_name(value: Value | None) -> str | None:
    if isinstance(value, Symbol) and value.name.startswith(("tensorflow.", "numpy.")):
        name = value.name.rpartition(".")[2]
        return "float64" if value.name == "numpy.float" else _DTYPE_ALIASES.get(name, name)
    name = known(value)
    return _DTYPE_ALIASES.get(name, name) if isinstance(name, str) else None


def listed(items: list[Any], separator: str = ", ") -> Pieces:
    """Joins pieces, or lists of pieces."""
    joined: Pieces = []
    for item in items:
        joined += [separator, *(item if isinstance(item, list) else [item])]
    return joined[1:]


@dataclass(eq=False)
class Operand:
    """An expression in a place where it may need parentheses."""

    node: ast.expr

    def pieces(self) -> Pieces:
        simple = isinstance(self.node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.List | ast.Constant)
        return [self.node] if simple else ["(", self.node, ")"]


class Arguments(dict[str, Argument]):
    """A call's arguments by parameter name. One that is None counts as left out."""

    call: Call

    def value(self, name: str) -> Value:
        return self[name].value if name in self else NONE

    def node(self, name: str) -> ast.expr:
        node = self[name].node if name in self else None
        if node is None:
            raise self.call.blocked(f"needs its `{name}` argument written out, not passed through `*` or `**`")
        return node

    def operand(self, name: str) -> Pieces:
        return Operand(self.node(name)).pieces()

    def constant(self, name: str, default: Any = None) -> Any:
        if name not in self:
            return default
        missing = object()
        found = known(self[name].value, missing)
        if found is missing:
            raise self.call.blocked(f"needs a `{name}` that is known without running the program")
        return found

    def keywords(self, *names: str) -> list[Pieces]:
        """`name=value` for those that were passed. "old:new" renames one."""
        pairs = [(name.partition(":")[0], name.rpartition(":")[2]) for name in names]
        return [[f"{new}=", self.node(old)] for old, new in pairs if old in self]


@dataclass
class Call:
    m: Machine
    node: ast.Call
    name: str
    args: list[Argument]
    keywords: dict[str, Argument]
    owner: Any = None

    def __post_init__(self) -> None:
        # Some rewrites are chosen at the end, when the machine has moved on to another module.
        self.module = self.m.module

    @property
    def values(self) -> list[Value]:
        return [argument.value for argument in (*self.args, *self.keywords.values())]

    @property
    def receiver(self) -> ast.expr:
        """The `x` of `x.method(...)`."""
        if not isinstance(self.node.func, ast.Attribute) or self.node.func.attr != self.name.rpartition(".")[2]:
            raise self.blocked("is called through another name")
        return self.node.func.value

    def blocked(self, predicate: str) -> Blocked:
        label = self.name.rpartition(".")[2] if self.name.startswith("<") else self.name
        prefix = "" if self.name.startswith(("<", "tf1_support", "tf_slim")) else "tf."
        return Blocked(self.node, f"`{prefix}{label}` {predicate}")

    def bind(self, parameters: str) -> Arguments:
        """A parameter that starts with "!" is one that can't be converted."""
        names = [name.lstrip("!") for name in parameters.split()]
        bound = Arguments(zip(names, self.args, strict=False))
        bound.update(self.keywords)
        bound.call = self
        if len(self.args) > len(names) or {"*", "**"} & set(self.keywords):
            raise self.blocked("has arguments that can't be matched to its parameters")
        for name in [name for name, argument in bound.items() if argument.value == NONE]:
            if not isinstance(bound[name].node, ast.Name | ast.Attribute) or name not in parameters.split():
                del bound[name]
        for name in bound:
            if name not in parameters.split():
                raise self.blocked(f"isn't converted with `{name}=`")
        return bound

    def given(self, parameters: str) -> Arguments:
        """Like `bind`, but a name that holds None is left out too."""
        bound = self.bind(parameters)
        for name in [name for name, argument in bound.items() if argument.value == NONE]:
            del bound[name]
        return bound

    @property
    def is_direct(self) -> bool:
        """Whether the call names TensorFlow itself, not a parameter that may hold something else next time."""
        return self.owner is not None or self.module.qualname(self.node.func) is not None

    def rewrite(self, *pieces: Any) -> None:
        if not self.is_direct:
            raise self.blocked("is called through another name")
        self.m.rewrite(self.node, *pieces)

    def site(
        self, owner: Value, created: bool, construct: Pieces, hint: str, use: Callable[[Late], Pieces] | None = None
    ) -> Site:
        site = Site(self.node, self.m.step, owner, created, construct, use, hint)
        self.m.step.sites.append(site)
        return site


def text_of(value: Value, otherwise: str) -> str:
    return value.value if isinstance(value, Const) and isinstance(value.value, str) else otherwise
