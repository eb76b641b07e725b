"""What the analysis knows about each Python value while it follows a program."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tf2migrate.native.record.trace import Binding, Frame, Namespace, Region, Step


class Value:
    pass


@dataclass(frozen=True)
class Const(Value):
    value: Any


NONE = Const(None)


@dataclass(eq=False)
class Unknown(Value):
    """Ordinary data. Views of one array share `changed_at`, the times at which it was changed in place."""

    dtype: str | None = None
    changed_at: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Symbol(Value):
    """Something installed, such as `tensorflow.log`, `numpy.random.rand` or `builtins.len`."""

    name: str


@dataclass(eq=False)
class Container(Value):
    items: list[Value]
    region: Region = ()
    # False when the items are only examples of what it may hold.
    exact: bool = True
    changed_at: list[int] = field(default_factory=list)
    changed_by: list[Step] = field(default_factory=list)
    # Must be computed before this is: the layers whose weights it lists are built by then.
    after: Tensor | None = None


@dataclass(eq=False)
class Seq(Container):
    kind: type = list


@dataclass(eq=False)
class Map(Container):
    keys: list[Value] = field(default_factory=list)


@dataclass(eq=False)
class Either(Value):
    options: list[Value]


@dataclass(eq=False)
class Function(Value):
    node: ast.FunctionDef | ast.Lambda
    closure: Frame
    defaults: dict[str, Value]
    step: Step
    decorator: str = ""
    owner: Class | None = None


@dataclass(eq=False)
class Class(Value):
    bases: list[Value]
    members: Namespace


@dataclass(eq=False)
class Instance(Value):
    of: Class
    members: Namespace


@dataclass(eq=False)
class Partial(Value):
    """A bound method, or `functools.partial`."""

    function: Value
    args: list[Value]
    keywords: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False)
class Method(Value):
    """A method of something that the project didn't define."""

    owner: Value
    name: str


@dataclass(eq=False)
class Handle(Value):
    """A TensorFlow object that isn't a tensor. `kind` picks the handlers of its methods and attributes."""

    kind: str
    # TF2 has nothing in its place, so every mention of it has to go.
    erased: bool = False

    def attribute(self, m: Any, name: str, node: ast.expr) -> Value | None:
        return None


@dataclass(eq=False)
class Tensor(Value):
    """A node of the graph."""

    op: str
    inputs: list[Tensor]
    step: Step
    node: ast.AST
    # It may differ from one run to the next, so it can't be computed where it is written.
    varies: bool = False
    dtype: str | None = None
    rank: int | None = None
    # "tensor"; "op" has no value; "many" is a list or tuple; "object" is any other structure; "static" is a shape.
    form: str = "tensor"
    # The state that running it changes.
    writes: list[Value] = field(default_factory=list)
    control: list[Tensor] = field(default_factory=list)
    binding: Binding | None = None
    initial_value: bool = False
    seed: Value | None = None
    # It will be computed in a function of its own, inside `tf.cond` or a loop.
    in_branch: bool = False


@dataclass(eq=False)
class Placeholder(Tensor):
    name: str = ""
    default: str | None = None
    # More than its first dimension may differ between runs.
    is_ragged: bool = False


@dataclass(eq=False)
class Variable(Tensor):
    name: str | None = None
    eager_name: str | None = None
    trainable: bool = True
    region: Region = ()
    # For a Keras layer's weight: the layer, and its attribute.
    layer: Handle | None = None
    attribute: str = ""
    initialized: bool = False
    # If it starts from another variable's value: how many runs came before it was made.
    copied_after: int | None = None
    # A guess at its number of elements, or 0. Only speed may depend on it.
    size: int = 0
    # It is made in the first call of a step function that computes this.
    pending: Tensor | None = None


def leaves(value: Value) -> Iterator[Value]:
    """The value itself, or whatever is inside it at any depth."""
    pending, seen = [value], set()
    while pending:
        item = pending.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, Container):
            pending += [*reversed(item.items), *([item.after] if item.after else [])]
        elif isinstance(item, Either):
            pending += reversed(item.options)
        elif isinstance(item, Method):
            pending.append(item.owner)
        elif isinstance(item, Partial):
            pending += [*item.args, *item.keywords.values()]
        else:
            yield item


def holds(value: Value, test: Callable[[Value], bool]) -> bool:
    return any(map(test, leaves(value)))


def tensors_in(*values: Value) -> list[Tensor]:
    return [leaf for value in values for leaf in leaves(value) if isinstance(leaf, Tensor)]


def ancestors(tensors: Iterable[Tensor], *, control: bool = True) -> list[Tensor]:
    """The tensors and all that they are computed from."""
    found = dict.fromkeys(tensors)
    pending = list(found)
    while pending:
        tensor = pending.pop()
        for source in (*tensor.inputs, *(tensor.control if control else ())):
            if source not in found:
                found[source] = None
                pending.append(source)
    return list(found)


def is_deferred(value: Value) -> bool:
    """Whether this exists only while a step runs."""
    stays = isinstance(value, Variable | Placeholder) or is_initializer(value)
    return isinstance(value, Tensor) and value.varies and not stays and not value.initial_value


def is_erased(value: Value) -> bool:
    return (isinstance(value, Handle) and value.erased) or is_initializer(value)


def is_initializer(value: Value) -> bool:
    return isinstance(value, Tensor) and value.op == "initialize"


def is_plain(value: Value) -> bool:
    return isinstance(value, Const | Unknown | Symbol)


def constant(value: Value) -> Any:
    """The Python value. Raises LookupError if it isn't known."""
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Seq) and value.exact and value not in value.items:
        return value.kind(map(constant, value.items))
    raise LookupError


def known(value: Value | None, otherwise: Any = None) -> Any:
    try:
        return otherwise if value is None else constant(value)
    except LookupError:
        return otherwise


def same(one: Value, other: Value) -> bool:
    if isinstance(one, Seq) and isinstance(other, Seq) and one is not other:
        return (
            one.exact and other.exact and len(one.items) == len(other.items) and all(map(same, one.items, other.items))
        )
    return one == other
