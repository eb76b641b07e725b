"""The record of following a program: which statements ran, what each read, wrote and built, and every `run`."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tf2migrate.native.record.values import Function, Instance, Tensor, Value, Variable
from tf2migrate.semantic.module import Module

# The branches and loops of unknown outcome that enclose a point of the program, outermost first.
Region = tuple[int, ...]


class Blocked(Exception):
    """The conversion can't be shown to be right. The reason completes "this program can't be converted: ..."."""

    def __init__(self, node: ast.AST, reason: str) -> None:
        super().__init__(reason)
        self.node = node
        self.reason = reason


@dataclass(eq=False)
class Namespace(Value):
    region: Region = ()
    bindings: dict[str, Binding] = field(default_factory=dict)


@dataclass(eq=False, kw_only=True)
class Frame(Namespace):
    """A module, or one call of a function. As a value, it is the module object."""

    module: Module
    node: ast.AST
    closure: Frame | None = None
    function: Function | None = None
    caller: Step | None = None
    # The expression that it was called in, and whether that names the function itself, not `tf.cond` or the like.
    call: ast.AST | None = None
    direct: bool = False
    instance: Instance | None = None
    arguments: dict[str, ast.expr] = field(default_factory=dict)
    parameters: dict[str, Binding] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    returns: list[tuple[Step, Value]] = field(default_factory=list)
    template: Value | None = None

    def sees(self, other: Namespace) -> bool:
        """Whether code here can use the names of `other`."""
        return other is self or (self.closure is not None and self.closure.sees(other))

    def walk(self) -> Iterator[Step]:
        for step in self.steps:
            yield from step.walk()


@dataclass(eq=False)
class Binding:
    """One assignment of a name or an attribute."""

    name: str
    value: Value
    space: Namespace
    step: Step | None
    node: ast.AST | None
    region: Region = ()
    replaced_at: int | None = None
    # The binding that this merely passes on, as an argument, a result or an alias.
    origin: Binding | None = None
    # After a branch or a loop: the assignments that it may be.
    merged: list[Binding] = field(default_factory=list)

    def sources(self) -> list[Binding]:
        found: dict[Binding, None] = {}
        pending = [self]
        while pending:
            binding = pending.pop()
            if binding not in found:
                found[binding] = None
                pending += binding.merged
        return [binding for binding in found if not binding.merged]


class Read(NamedTuple):
    node: ast.expr
    binding: Binding | None
    value: Value
    step: Step
    time: int


@dataclass(eq=False)
class Step:
    """One execution of a statement."""

    node: ast.stmt
    frame: Frame
    parent: Step | None
    time: int
    children: list[Step] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    writes: list[Binding] = field(default_factory=list)
    tensors: list[Tensor] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    # Calls and changes that mustn't happen twice, or later than they do.
    side_effects: list[ast.AST] = field(default_factory=list)
    changes: list[Value] = field(default_factory=list)

    def nested(self) -> Iterator[Step]:
        """This and the statements inside it."""
        yield self
        for child in self.children:
            yield from child.nested()

    def walk(self) -> Iterator[Step]:
        """This, the statements inside it, and those of the functions that they call."""
        for step in self.nested():
            yield step
            for frame in step.frames:
                yield from frame.walk()

    def outwards(self) -> Iterator[Step]:
        step: Step | None = self
        while step:
            yield step
            step = step.parent or step.frame.caller


class Late(NamedTuple):
    """Text that is known only once the plan is made. `make` is given the plan's Speller."""

    make: Callable[[Any], str]


# Replacement text for an expression. A node stands for its own converted text, and "{tf}" for TensorFlow.
Pieces = list["str | ast.AST | Late"]


@dataclass(eq=False)
class Site:
    """One evaluation of an expression that makes or finds state: a variable, a layer, an optimizer."""

    node: ast.Call
    step: Step
    owner: Value
    created: bool
    construct: Pieces
    # What follows the owner's name where it is used, such as a layer's call.
    use: Callable[[Late], Pieces] | None
    hint: str


@dataclass(eq=False)
class Run:
    node: ast.AST
    step: Step
    time: int
    fetch: ast.expr
    # The value of each expression in `fetch`.
    values: dict[ast.AST, Value]
    feed: ast.expr | None
    fed: dict[Tensor, Value]
    # The writer that the fetched summaries are added to, and their step number.
    summary: tuple[Value, ast.expr | None] | None = None


@dataclass(eq=False)
class Gradient:
    """A `minimize`, `compute_gradients` or `tf.gradients`."""

    node: ast.Call
    step: Step
    kind: str
    target: Tensor
    target_node: ast.expr
    variables: list[Variable]
    variables_node: ast.expr | None
    optimizer: Any = None
    # `tf.gradients` was given one variable, not a list.
    single: bool = False


@dataclass(eq=False)
class Update:
    """The part of a `minimize` or an `apply_gradients` that changes the variables."""

    receiver: ast.expr
    rate: Pieces | None
    global_step: ast.expr | None
    optimizer: Any
    pairs: ast.expr | None = None


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    gradients: list[Gradient] = field(default_factory=list)
    updates: dict[ast.AST, Update] = field(default_factory=dict)
    tensors: list[Tensor] = field(default_factory=list)
    instances: list[Instance] = field(default_factory=list)
    rewrites: defaultdict[ast.AST, list[Pieces]] = field(default_factory=lambda: defaultdict(list))
    # Queries of collections, which become lists of variables.
    listings: defaultdict[ast.AST, list[Late]] = field(default_factory=lambda: defaultdict(list))
    # Statements that go, and for each `with`, the items that go.
    erased: set[ast.AST] = field(default_factory=set)
    # Statements that hold a run, a session or a placeholder, so that they can't move into a step.
    anchored: set[ast.stmt] = field(default_factory=set)
    # Keys of feed dictionaries.
    feed_keys: set[ast.AST] = field(default_factory=set)
    # Reasons to decline that apply only if the expression is still there after conversion.
    objections: dict[ast.AST, str] = field(default_factory=dict)
    # Lines to go above the statement that an expression ends up in.
    remarks: dict[ast.AST, list[Pieces]] = field(default_factory=dict)
    # Statements that seed TensorFlow, where Python has to be seeded too.
    seeds: dict[ast.stmt, ast.expr] = field(default_factory=dict)
    # Statements of the form `value, update = tf.metrics...`, and their update.
    metric_pairs: dict[ast.AST, Tensor] = field(default_factory=dict)
    # Variables whose shapes are known only while a step is traced.
    lazy: set[ast.AST] = field(default_factory=set)
    # The program sets a global seed.
    is_seeded: bool = False
    # The program cuts text into fields, which it may feed as numbers.
    splits_text: bool = False
    # Checks that need the whole trace.
    checks: list[Callable[[], None]] = field(default_factory=list)
