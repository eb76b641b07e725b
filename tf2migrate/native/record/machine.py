"""The state of a program being followed: frames, names, and what is certain."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tf2migrate.native.record.graph import GraphState
from tf2migrate.native.record.trace import Binding, Blocked, Frame, Namespace, Pieces, Read, Region, Step, Trace
from tf2migrate.native.record.values import (
    Container,
    Either,
    Placeholder,
    Seq,
    Tensor,
    Unknown,
    Value,
    Variable,
    holds,
    is_deferred,
    is_initializer,
    is_plain,
    same,
    tensors_in,
)
from tf2migrate.semantic.module import Module


class Argument(NamedTuple):
    value: Value
    # None when it came out of `*args` or `**kwargs`.
    node: ast.expr | None = None


class Machine:
    frame: Frame
    step: Step

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.graph = GraphState()
        self.region: Region = ()
        # The latest value of each expression, and the binding that each name or attribute was read from.
        self.values: dict[ast.AST, Value] = {}
        self.read_from: dict[ast.AST, Binding] = {}
        self._clock = itertools.count(len(trace.steps) and trace.steps[-1].time + 1_000_000)

    @property
    def module(self) -> Module:
        return self.frame.module

    def now(self) -> int:
        return next(self._clock)

    def call(self, callee: Value, args: list[Argument], keywords: dict[str, Argument], node: ast.AST) -> Value:
        raise NotImplementedError

    def space_of(self, name: str) -> Frame:
        """The frame whose variable this name is."""
        frame = self.frame
        scopes = frame.module.index.scopes
        owner = scopes[frame.node].owner(name).node
        while frame.node is not owner and frame.closure:
            frame = frame.closure
        return frame

    def note_read(self, node: ast.expr, binding: Binding | None, value: Value) -> Value:
        self.step.reads.append(Read(node, binding, value, self.step, self.now()))
        if binding:
            self.read_from[node] = binding
        return value

    def bind(self, space: Namespace, name: str, value: Value, node: ast.AST | None) -> Binding:
        old = space.bindings.get(name)
        binding = Binding(name, value, space, self.step, node, self.region)
        self.step.writes.append(binding)
        if isinstance(value, Tensor) and value.binding is None:
            value.binding = binding
        if isinstance(value, Placeholder) and not value.name:
            value.name = name
        space.bindings[name] = binding
        if old:
            old.replaced_at = old.replaced_at or self.now()
            # Branches restore and merge the current frame's names themselves.
            if space is not self.frame and old.region[: len(self.region)] != self.region:
                space.bindings[name] = self.merged([old, binding])
        if space is not self.frame and not self._is_local(space):
            self.step.side_effects.append(node or self.step.node)
            if holds(value, is_deferred):
                self.anchor_callers()
        return binding

    def _is_local(self, space: Namespace) -> bool:
        return isinstance(space, Frame) and space.node is self.frame.node

    def merged(self, bindings: list[Binding]) -> Binding:
        if len(bindings) == 1:
            return bindings[0]
        first, value = bindings[0], self.join(binding.value for binding in bindings)
        return Binding(first.name, value, first.space, None, None, self.region, merged=bindings)

    def merge(self, outcomes: list[dict[str, Binding]]) -> None:
        names = dict.fromkeys(name for outcome in outcomes for name in outcome)
        self.frame.bindings = {
            name: self.merged(list(dict.fromkeys(outcome[name] for outcome in outcomes if name in outcome)))
            for name in names
        }

    def forget_constants(self, names: Iterable[str]) -> None:
        for name in names:
            old = self.frame.bindings.get(name)
            if old and is_plain(old.value) and not isinstance(old.value, Unknown):
                self.frame.bindings[name] = Binding(name, Unknown(), self.frame, None, None, self.region, merged=[old])

    def join(self, values: Iterable[Value]) -> Value:
        options: list[Value] = []
        for value in values:
            for option in value.options if isinstance(value, Either) else [value]:
                if not any(
                    (same(option, other) and not isinstance(option, Seq)) or option is other for other in options
                ):
                    options.append(option)
        if len(options) == 1:
            return options[0]
        if not any(holds(option, lambda leaf: not is_plain(leaf) or _is_tensorflow(leaf)) for option in options):
            return self._joined_data(options)
        if all(map(is_initializer, options)) and len({tuple(t.writes) for t in tensors_in(*options)}) == 1:
            return options[0]
        computed = [o for o in options if isinstance(o, Tensor) and not isinstance(o, Variable | Placeholder)]
        if len(computed) == len(options) and len({tensor.form for tensor in computed}) == 1:
            ranks = {tensor.rank for tensor in computed}
            rank = ranks.pop() if len(ranks) == 1 else None
            return self.tensor("either", computed, self.step.node, form=computed[0].form, rank=rank, record=False)
        return Either(options)

    def _joined_data(self, options: list[Value]) -> Value:
        if any(isinstance(option, Container) for option in options):
            return Either(options)
        changing = [option for option in options if isinstance(option, Unknown)]
        return Unknown(changed_at=changing[0].changed_at) if changing else Unknown()

    @contextmanager
    def uncertain(self) -> Iterator[None]:
        outer = self.region
        self.region = (*outer, self.now())
        try:
            yield
        finally:
            self.region = outer

    def is_certain(self, region: Region) -> bool:
        """Whether what happened in `region` has surely happened by now."""
        return self.region[: len(region)] == region

    def changed(self, value: Value, node: ast.AST) -> None:
        """Notes a change in place."""
        for item in value.options if isinstance(value, Either) else [value]:
            if isinstance(item, Unknown | Container):
                item.changed_at.append(self.now())
            if isinstance(item, Container):
                item.changed_by.append(self.step)
                item.exact = item.exact and item.region == self.region and item is value
                self.step.changes.append(item)
            else:
                self.step.side_effects.append(node)

    def tensor(self, op: str, inputs: Iterable[Value], node: ast.AST, *, record: bool = True, **details: Any) -> Tensor:
        sources = tensors_in(*inputs)
        control = [] if details.get("form") == "static" else list(self.graph.control)
        details.setdefault("varies", bool(details.get("writes")) or any(t.varies for t in (*sources, *control)))
        details.setdefault("dtype", next((t.dtype for t in sources if t.dtype and t.form != "static"), None))
        tensor = Tensor(op, sources, self.step, node, control=control, **details)
        if record:
            self.step.tensors.append(tensor)
            self.trace.tensors.append(tensor)
        return tensor

    def rewrite(self, node: ast.AST, *pieces: Any) -> None:
        new: Pieces = [piece for piece in pieces if piece is not None]
        if new not in self.trace.rewrites[node]:
            self.trace.rewrites[node].append(new)

    def erase(self, node: ast.AST, what: str) -> None:
        """Removes the statement that is just this call."""
        statement = self.step.node
        if not (isinstance(statement, ast.Expr) and statement.value is node):
            raise Blocked(node, f"{what} is part of a larger expression")
        self.trace.erased.add(statement)

    def anchor(self) -> None:
        self.trace.anchored.update(step.node for step in self.step.outwards())

    def anchor_callers(self) -> None:
        if self.frame.caller:
            self.trace.anchored.update(step.node for step in self.frame.caller.outwards())

    def each(self, value: Value, apply: Callable[[Value], Value]) -> Value:
        if not isinstance(value, Either):
            return apply(value)
        results = []
        for option in value.options:
            with self.uncertain():
                results.append(apply(option))
        return self.join(results)


def _is_tensorflow(value: Value) -> bool:
    return getattr(value, "name", "").startswith(("tensorflow", "tf1_support"))
