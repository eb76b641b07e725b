"""What is to be done to each module, and what stands in the way."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tf2migrate.edit.editor import Editor
from tf2migrate.native.boundary import markers, vocabulary
from tf2migrate.native.boundary.project_code import Code, Unit
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module

TRACED = "tf1_support.traced"


class Change(NamedTuple):
    unit: Unit
    node: ast.AST
    apply: Callable[[Editor], object]
    # A script that keeps its Session can run the changed code too.
    suits_sessions: bool


class Problem(NamedTuple):
    unit: Unit
    node: ast.AST
    reason: str
    advice: str


@dataclass
class Plan:
    code: Code
    # The code that may be changed.
    units: set[Unit]
    changes: list[Change] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # Nodes that go, or move into a step, so that nothing inside them is to be changed.
    taken: set[ast.AST] = field(default_factory=set)
    # Calls that belong between builders, never inside one.
    boundaries: set[ast.AST] = field(default_factory=set)
    # The code that gets builders of its own.
    hosts: set[Unit] = field(default_factory=set)
    _names: set[tuple[object, str]] = field(default_factory=set)

    def covers(self, module: Module, node: ast.AST) -> bool:
        return module.path in self.code.modules and self.code.unit(module, node) in self.units

    def calls(self, *names: str) -> list[tuple[Module, ast.Call]]:
        """Of these TensorFlow functions, in the code that may be changed."""
        found = ((module, call) for module in self.code.modules.values() for call in vocabulary.calls(module, *names))
        return [each for each in found if self.covers(*each)]

    def is_taken(self, module: Module, node: ast.AST) -> bool:
        return not self.taken.isdisjoint([node, *module.ancestors(node)])

    def change(
        self, module: Module, node: ast.AST, apply: Callable[[Editor], object], suits_sessions: bool = False
    ) -> None:
        self.changes.append(Change(self.code.unit(module, node), node, apply, suits_sessions))

    def rename(self, module: Module, node: ast.AST, name: str, suits_sessions: bool = False) -> None:
        self.change(module, node, lambda edit: edit.replace(node, edit.name(name, node)), suits_sessions)

    def erase(self, module: Module, statement: ast.stmt, suits_sessions: bool = False) -> None:
        if statement not in self.taken:
            self.taken.add(statement)
            self.change(module, statement, lambda edit: edit.replace(statement, markers.ERASED), suits_sessions)

    def decline(self, module: Module, node: ast.AST, reason: str, advice: str) -> None:
        self.problems.append(Problem(self.code.unit(module, node), node, reason, advice))

    def fresh(
        self, module: Module, *wishes: str, holder: ast.ClassDef | None = None, inside: ast.AST | None = None
    ) -> str:
        """A name that the module doesn't use. A method's is also new to every object, and to its class's family.

        One that is used only `inside` a function, where it is defined, may come again in another.
        """
        others = list(self.code.modules.values()) if holder else []
        owners = [each for _, each in flow.lineage(module, holder)] if holder else [inside or module.tree]

        def is_free(name: str) -> bool:
            is_member = any(other.attributes(name) for other in others) or self.code.functions_named(name)
            return not (module.is_bound(name) or is_member or any((owner, name) in self._names for owner in owners))

        name = next(filter(is_free, (*wishes, *(f"{wishes[-1]}_{count}" for count in range(2, 1000)))))
        self._names.update((owner, name) for owner in owners)
        return name
