"""What TensorFlow 1 keeps behind the program's back: the default graph, scopes, names and collections."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tf2migrate.native.record.values import Const, Handle, Tensor, Value, Variable

if TYPE_CHECKING:
    from tf2migrate.native.record.machine import Argument

# Stands in a name for a part that is computed at run time.
UNKNOWN_NAME = "?"


def joined(*parts: str) -> str:
    return "/".join(filter(None, parts))


@dataclass(eq=False)
class Scope(Handle):
    """A variable scope."""

    kind: str = "scope"
    erased: bool = True
    name: str = ""
    reuse: bool | str = False
    # The initializer and regularizer that its variables get.
    defaults: dict[str, tuple[Argument, Any]] = field(default_factory=dict)

    def attribute(self, m: Any, name: str, node: ast.expr) -> Value | None:
        if name != "name" or UNKNOWN_NAME in self.name:
            return None
        m.rewrite(node, repr(self.name))
        return Const(self.name)


@dataclass(eq=False)
class Graph(Handle):
    kind: str = "graph"
    erased: bool = True
    variables: list[Variable] = field(default_factory=list)
    shared: dict[str, Value] = field(default_factory=dict)
    collections: defaultdict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    op_names: Counter[str] = field(default_factory=Counter)
    scopes_opened: Counter[str] = field(default_factory=Counter)
    scope: Scope = field(default_factory=Scope)
    name_scope: str = ""
    optimizers: list[Any] = field(default_factory=list)
    metrics: list[Any] = field(default_factory=list)

    def unique(self, name: str) -> str:
        """The name that an op or a name scope gets."""
        key = name.lower()
        count = self.op_names[key]
        self.op_names[key] += 1
        return self.unique(f"{name}_{count}") if count else name

    def unique_scope(self, default_name: str) -> str:
        name, count = default_name, 0
        while self.scopes_opened[joined(self.scope.name, name)]:
            count += 1
            name = f"{default_name}_{count}"
        return name

    def close_scope(self, name: str) -> None:
        for inner in [inner for inner in self.scopes_opened if inner.startswith(name + "/")]:
            self.scopes_opened[inner] = 0


@dataclass
class GraphState:
    default: Graph = field(default_factory=Graph)
    session: Value | None = None
    # The session that holds the current value of each variable, iterator and seeded stream.
    held_by: dict[Value, Value | None] = field(default_factory=dict)
    control: list[Tensor] = field(default_factory=list)
    # The name scopes that will be open at this point of the converted program.
    eager_scope: str = ""
    seeded_at: list[tuple[Any, ast.expr]] = field(default_factory=list)
    # Each statement that runs an initializer, and what it has to reset each time.
    initializations: dict[ast.stmt, list[Any]] = field(default_factory=dict)
    # Runs that initialize variables again, and how many runs came before; a restore takes them back.
    # The iterators and metrics that each statement initializes.
    resets: dict[ast.AST, set[Handle]] = field(default_factory=dict)
    reinitialized: list[tuple[ast.AST, list[Variable], Any]] = field(default_factory=list)
    # Rewrites that can be chosen only when the whole program has been seen.
    decisions: list[Callable[[], None]] = field(default_factory=list)
