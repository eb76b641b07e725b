"""Following a value to its end, one memoized step at a time, within one budget."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path as FilePath
from typing import Any, NamedTuple, TypeVar

from tf2migrate.semantic.flow.edges import Path
from tf2migrate.semantic.module import Module

T = TypeVar("T")
MOST_STEPS = 50_000
# One question can raise another, such as whose attribute this is, and each costs Python's stack.
_MOST_NESTED = 24
# A function's result goes back to the call that it was entered by, for this many calls; beyond them, to every call.
_CALLS_REMEMBERED = 3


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
        return Value(self.module, node, path, self.calls)

    def within(self, call: object) -> tuple[Any, ...]:
        return (*self.calls, call)[-_CALLS_REMEMBERED:]


class Step(NamedTuple):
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
_UNKNOWN = Flow([], False)


class Walker(ABC):
    """One for each asking module, which stands in for its own file: `fix` asks about text that isn't on disk."""

    def __init__(self, home: Module) -> None:
        self.home = home
        # Holds on to them, so that a file's nodes stay the same objects after the project has dropped its tree.
        self._modules: dict[FilePath, Module | None] = {home.path: home}
        self._known: dict[Hashable, Any] = {}
        self._open: list[Value] = []

    @abstractmethod
    def before(self, value: Value) -> Step: ...

    @abstractmethod
    def after(self, value: Value) -> Step: ...

    def module(self, path: FilePath) -> Module | None:
        if path not in self._modules:
            self._modules[path] = self.home.project.module(path)
        return self._modules[path]

    def modules(self, paths: Iterable[FilePath], word: str) -> Iterator[Module]:
        """Those of the files that are worth parsing for this word."""
        chosen = (path for path in paths if path == self.home.path or self.home.project.mentions(path, word))
        return filter(None, map(self.module, chosen))

    def once(self, key: Hashable, compute: Callable[[], T], meanwhile: Any) -> T:
        """`meanwhile` is the answer to a question that depends on itself."""
        if key not in self._known:
            self._known[key] = meanwhile
            self._known[key] = compute()
        result: T = self._known[key]
        return result

    def step_back(self, value: Value) -> Step:
        return self.once(("before", value), lambda: self.before(value), Step([], is_complete=False))

    def step_on(self, value: Value) -> Step:
        return self.once(("after", value), lambda: self.after(value), Step([], is_complete=False))

    def sources(self, start: Value) -> Flow:
        def ends() -> Flow:
            met, complete = self.walk(start, self.step_back)
            found = [value for value, step in met.items() if step.is_end]
            return Flow(found, complete and not any(value.path for value in found))

        return self.once(("sources", start), ends, _UNKNOWN)

    def sinks(self, start: Value, derive: Derive | None = None) -> Flow:
        def step(value: Value) -> Step:
            found = self.step_on(value)
            derived = [*derive(value.module, value.node)] if derive and not value.path else ()
            return found._replace(following=[*found.following, *map(value.at, derived)]) if derived else found

        def ends() -> Flow:
            met, complete = self.walk(start, step)
            return Flow([value for value in met if not is_target(value.node)], complete)

        return self.once(("sinks", start, derive), ends, _UNKNOWN)

    def walk(self, start: Value, take: Callable[[Value], Step]) -> tuple[dict[Value, Step], bool]:
        """Every value that the steps lead to, nearest first, and whether that is all."""
        if len(self._open) >= _MOST_NESTED:
            return {}, self._give_up(f"more than {_MOST_NESTED} objects that lead to each other")
        self._open.append(start)
        try:
            met: dict[Value, Step] = {}
            order, queued, complete = [start], {start}, True
            depths: dict[ast.AST, int] = {}
            for value in order:
                if len(met) == MOST_STEPS:
                    return met, self._give_up(f"more than {MOST_STEPS:,} steps")
                # A loop such as `x = [x]` would nest it without end.
                is_growing = len(value.path) > depths.setdefault(value.node, len(value.path)) + 2
                step = met[value] = Step([], is_complete=False) if is_growing else take(value)
                complete = complete and step.is_complete
                order += [each for each in dict.fromkeys(step.following) if each not in queued]
                queued.update(step.following)
            return met, complete
        finally:
            self._open.pop()

    def _give_up(self, obstacle: str) -> bool:
        asked = next((value.node for value in self._open if value.module is self.home), None)
        self.home.reached_limit(asked, f"following this value takes {obstacle}")
        return False


def is_target(node: ast.AST) -> bool:
    """Whether the node is given a value, and isn't read."""
    return isinstance(node, ast.arg | ast.alias) or isinstance(getattr(node, "ctx", None), ast.Store)
