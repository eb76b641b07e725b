"""Following a value to its end, one memoized step at a time, within one budget."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path as FilePath
from typing import Any, NamedTuple, TypeVar

from tf2migrate.semantic.flow.edges import Path
from tf2migrate.semantic.module import Module

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
W = TypeVar("W", bound="Walker")
MOST_STEPS = 50_000
# For plain copies of a value. More than this are a tangle that takes in most of a library, and tells nothing.
_MOST_COPIES = 4_000
# One question can raise another, such as whose attribute this is, and each costs Python's stack.
_MOST_NESTED = 24
# A function's result goes back to the call that it was entered by, for this many calls; beyond them, to every call.
_CALLS_REMEMBERED = 2
_MOST_SKIPPED = 8
_ALWAYS_TARGETS = (ast.arg, ast.alias)


class Site(NamedTuple):
    module: Module
    node: ast.expr


class Value(NamedTuple):
    """What `node` holds at `path`, in a run that came through `calls`."""

    module: Module
    node: Any
    path: Path = ()
    calls: tuple[Any, ...] = ()

    def at(self, node: ast.AST, path: Path = ()) -> Value:
        """Another expression of the same function."""
        return tuple.__new__(Value, (self[0], node, path, self[3]))  # the hottest call: skips `__new__`

    def holding(self, path: Path) -> Value:
        """What the same expression holds at another path."""
        return tuple.__new__(Value, (self[0], self[1], path, self[3]))

    def within(self, call: object) -> tuple[Any, ...]:
        return (*self.calls, call)[-_CALLS_REMEMBERED:]


@dataclass(slots=True)
class Step:
    following: list[Value]
    is_end: bool = False  # the value is made here, or may be
    is_complete: bool = True


class Flow(NamedTuple):
    """`complete` is False if the value may also come from, or go to, code that can't be seen."""

    values: list[Value]
    complete: bool

    @property
    def sites(self) -> list[Site]:
        """The expressions that are the value itself, and not a container of it."""
        return list(dict.fromkeys(Site(each.module, each.node) for each in self.values if not each.path))


Derive = Callable[[Module, Any], Iterable[ast.AST]]
_Answers = defaultdict[object, dict[Any, tuple[Any, int]]]  # by question, then by what it is about
_UNKNOWN = Flow([], False)
LOST = Step([], is_complete=False)


class _Shared:
    """The answers that all of a project's walkers have found. Each has a bit for every file that it looked up."""

    def __init__(self) -> None:
        # Holds on to them, so that a file's nodes stay the same objects after the project has dropped its tree.
        self.modules: dict[FilePath, tuple[Module | None, int]] = {}
        self.answers: _Answers = defaultdict(dict)


GAVE_UP = 1  # the bit of an answer that a limit cut short


def remembered(meanwhile: Any) -> Callable[[Callable[[W, K], T]], Callable[[W, K], T]]:
    """For a question that is worked out once. `meanwhile` is its answer while it depends on itself."""

    def decorate(compute: Callable[[W, K], T]) -> Callable[[W, K], T]:
        def ask(walker: W, about: K) -> T:
            shared = walker.answers[ask]
            found = shared.get(about)
            if found is None or found[1] & walker.edited:
                own = walker.own[ask]
                if (found := own.get(about)) is None:
                    own[about] = meanwhile, 0
                    outer, walker.looked_up = walker.looked_up, 0
                    found = own[about] = compute(walker, about), walker.looked_up
                    walker.looked_up = outer
                    if not found[1] & walker.edited:
                        shared[about] = own.pop(about)
            walker.looked_up |= found[1]
            result: T = found[0]
            return result

        return ask

    return decorate


class Walker(ABC):
    """One for each asking module, which stands in for its own file: `fix` asks about text that isn't on disk."""

    def __init__(self, home: Module) -> None:
        self.home = home
        self._shared = home.project.while_parsed(_Shared)
        original, bit = self._look_up(home.path)
        self.edited = 0 if original is home else bit
        self.answers = self._shared.answers
        self.own: _Answers = defaultdict(dict)  # what only holds for the edited text, or is being worked out
        self.looked_up = 0
        self._depth = 0

    @abstractmethod
    def before(self, value: Value) -> Step: ...

    @abstractmethod
    def after(self, value: Value) -> Step: ...

    def module(self, path: FilePath) -> Module | None:
        module, bit = self._look_up(path)
        self.looked_up |= bit
        return self.home if bit == self.edited else module

    def _look_up(self, path: FilePath) -> tuple[Module | None, int]:
        known = self._shared.modules
        return known.get(path) or known.setdefault(path, (self.home.project.module(path), 2 << len(known)))

    def asking(self, node: ast.AST, answer: Callable[[], T]) -> T:
        """A rule's question about a node of the module. If a limit cuts the answer short, the user is told."""
        outer, self.looked_up = self.looked_up, 0
        found = answer()
        if self.looked_up & GAVE_UP:
            self.home.reached_limit(node, "this value is passed through too many objects to follow")
        self.looked_up |= outer
        return found

    def fork(self, value: Value) -> Value:
        """Where the one way back from a value first branches or ends. All its reads then share their answers."""
        if self._depth < _MOST_NESTED:
            self._depth += 1
            for _ in range(_MOST_SKIPPED):
                step = self.before(value)
                if len(step.following) != 1 or step.is_end or not step.is_complete:
                    break
                if step.following[0] in self.own[Walker._ends]:
                    break
                value = step.following[0]
            self._depth -= 1
        return value

    @remembered(_UNKNOWN)
    def sources(self, start: Value) -> Flow:
        return self._ends(self.fork(start))

    @remembered(_UNKNOWN)
    def _ends(self, start: Value) -> Flow:
        met, complete = self.walk(start, self.before, _MOST_COPIES)
        found = [value for value, step in met.items() if step.is_end]
        return Flow(found, complete and not any(value.path for value in found))

    def sinks(self, start: Value, derive: Derive | None = None) -> Flow:
        return self._sinks((start, derive))

    @remembered(_UNKNOWN)
    def _sinks(self, question: tuple[Value, Derive | None]) -> Flow:
        start, derive = question

        def step(value: Value) -> Step:
            found = self.after(value)
            derived = [*derive(value.module, value.node)] if derive and not value.path else ()
            return replace(found, following=[*found.following, *map(value.at, derived)]) if derived else found

        met, complete = self.walk(start, step) if derive else self.walk(start, self.after, _MOST_COPIES)
        return Flow([value for value in met if not is_target(value.node)], complete)

    def walk(
        self, start: Value, take: Callable[[Value], Step], most: int = MOST_STEPS
    ) -> tuple[dict[Value, Step], bool]:
        """Every value that the steps lead to, nearest first, and whether that is all."""
        if self._depth >= _MOST_NESTED:
            self.looked_up |= GAVE_UP
            return {}, False
        self._depth += 1
        met: dict[Value, Step] = {}
        order, queued, complete = [start], {start}, True
        depths: dict[ast.AST, int] = {}
        for value in order:
            if len(met) == most:
                self.looked_up |= GAVE_UP
                complete = False
                break
            # A loop such as `x = [x]` would nest it without end.
            depth = len(value.path)
            is_growing = depth > depths.setdefault(value.node, depth) + 2
            step = met[value] = LOST if is_growing else take(value)
            complete = complete and step.is_complete
            for each in step.following:
                if each not in queued:
                    queued.add(each)
                    order.append(each)
        self._depth -= 1
        return met, complete


def is_target(node: ast.AST) -> bool:
    """Whether the node is given a value, and isn't read."""
    return type(node) in _ALWAYS_TARGETS or type(getattr(node, "ctx", None)) is ast.Store
