"""The values of a dry run: little is known of each, but two that are equal in the program are one object."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from tf2migrate.semantic.module import Module

UNKNOWN: Any = object()


class Place(NamedTuple):
    module: Module
    node: Any


@dataclass(eq=False, repr=False)
class Value:
    constant: Any = UNKNOWN
    symbol: str | None = None  # the installed thing that it is
    made_by: str = ""  # the installed thing whose call returned it
    owner: Value | None = None  # what it is an attribute or item of, when nothing more is known
    parts: list[Value] = field(default_factory=list)  # what it was made from or given
    members: dict[Hashable, Value] = field(default_factory=dict)
    items: list[Value] | None = None  # of a sequence whose every item is known
    marks: frozenset[Any] = frozenset()  # passed on to whatever is computed from it
    version: int = 0  # counts changes in place
    is_python: bool = False  # known to be a plain number, string or bool
    serial: int = field(default_factory=count().__next__)  # orders values the same way in every process
    above: int | None = None  # a loop counter past its first value is greater than this

    @property
    def identity(self) -> Hashable:
        return self, self.version

    def member(self, key: Hashable) -> Value:
        if key not in self.members:
            self.members[key] = Value(owner=self, marks=self.marks)
        return self.members[key]

    def change(self, added: Iterable[Value] = ()) -> None:
        self.version += 1
        self.items = None
        self.members = {key: member for key, member in self.members.items() if isinstance(key, str)}
        for value in added:
            self.parts.append(value)
            self.marks |= value.marks

    def owners(self) -> Iterator[Value]:
        """Itself, and each value that it was taken from."""
        value: Value | None = self
        while value:
            yield value
            value = value.owner

    def contents(self, *, through_owners: bool) -> set[Value]:
        found, pending = {self}, [self]
        while pending:
            value = pending.pop()
            fresh = {*value.parts, *([value.owner] if through_owners and value.owner else [])} - found
            found |= fresh
            pending += fresh
        return found


@dataclass(eq=False, repr=False)
class Frame:
    """The variables of one module, or of one call."""

    module: Module
    node: ast.AST
    parent: Frame | None = None
    variables: dict[Hashable, Value] = field(default_factory=dict)

    def outward(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent

    def spellings(self) -> dict[Value, str]:
        """The values that have a name here, or are an attribute (or an attribute's attribute) of one that has."""
        visible = {name: value for frame in [*self.outward()][::-1] for name, value in frame.variables.items()}
        level = [(str(name), value) for name, value in visible.items()]
        found: dict[Value, str] = {}
        for _ in range(3):
            fresh = [(text, value) for text, value in level if found.setdefault(value, text) == text]
            members = ((text, name, member) for text, value in fresh for name, member in value.members.items())
            level = [(f"{text}.{name}", member) for text, name, member in members if isinstance(name, str)]
        return found

    def holder(self, name: str) -> Frame:
        """The frame that an assignment to this name goes to."""
        scope = self.module.index.scopes.get(self.node)
        if not scope or name not in scope.declared:
            return self
        owner = scope.owner(name).node
        return next((frame for frame in self.outward() if frame.node is owner), self)


@dataclass(eq=False, repr=False)
class Function(Value):
    node: Any = None
    closure: Any = None
    decorated_as: str = ""  # staticmethod, classmethod or property


@dataclass(eq=False, repr=False)
class Partial(Value):
    """Also a bound method."""

    function: Any = None
    arguments: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Generator(Partial):
    """A call that hasn't started, of a function that yields."""


@dataclass(eq=False, repr=False)
class Class(Value):
    node: Any = None
    bases: list[Value] = field(default_factory=list)

    def lineage(self) -> list[Value]:
        found: list[Value] = [self]
        for current in found:
            found += [base for base in getattr(current, "bases", ()) if base not in found]
        return found

    def find(self, name: str, after: Value | None = None) -> Value | None:
        lineage = self.lineage()
        searched = lineage[lineage.index(after) + 1 :] if after in lineage else lineage
        return next((each.members[name] for each in searched if isinstance(each, Class) and name in each.members), None)


@dataclass(eq=False, repr=False)
class Instance(Value):
    kind: Any = None


@dataclass(eq=False, repr=False)
class ProjectModule(Value):
    path: Any = None


class Call(NamedTuple):
    place: Place
    arguments: list[Value]
    keywords: dict[str, Value]

    def argument(self, name: str, position: int | None = None) -> Value | None:
        by_position = self.arguments[position] if position is not None and position < len(self.arguments) else None
        return self.keywords.get(name, by_position)

    @property
    def given(self) -> list[Value]:
        return [*self.arguments, *self.keywords.values()]

    def passing(self, *arguments: Value, **keywords: Value) -> Call:
        return Call(self.place, list(arguments), keywords)
