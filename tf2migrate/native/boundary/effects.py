"""Whether running a statement adds to the model, has to happen exactly once, or both."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from enum import Flag, auto

from tf2migrate.native.boundary import vocabulary
from tf2migrate.native.boundary.plan import TRACED, Plan
from tf2migrate.native.boundary.project_code import Unit, installed_bases, own_nodes
from tf2migrate.native.boundary.tensors import Tensors
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import dotted, has_star_arguments

_ACTIVE = ast.Call | ast.GeneratorExp | ast.Lambda | ast.NamedExpr


class Effect(Flag):
    NONE = 0
    BUILDS = auto()
    # It runs a step, or writes a file: tracing must not repeat it.
    ONCE = auto()
    BOTH = BUILDS | ONCE


class Effects:
    def __init__(self, plan: Plan, tensors: Tensors) -> None:
        self._plan, self._tensors, self._code = plan, tensors, plan.code
        self._of_units: dict[Unit, Effect] = {}
        self._properties = {
            unit.node.name
            for unit in self._code.units
            if getattr(unit.node, "decorator_list", None) and isinstance(unit.module.parent(unit.node), ast.ClassDef)
        }
        called = {}
        for unit in self._code.units:
            nodes = [node for statement in unit.node.body for node in self.left_of(statement)]
            self._of_units[unit] = _joined(self._own(unit.module, node) for node in nodes)
            if is_traced_already(unit):
                self._of_units[unit], nodes = Effect.ONCE, []
            called[unit] = {other for node in nodes for other in self._called(unit.module, node)}
        is_changing = True
        while is_changing:
            before = dict(self._of_units)
            for unit, others in called.items():
                self._of_units[unit] |= _joined(map(self.of_unit, others))
            is_changing = before != self._of_units

    def of_unit(self, unit: Unit) -> Effect:
        if isinstance(unit.node, ast.Lambda):
            nodes = list(self.left_of(unit.node.body))
            called = (other for node in nodes for other in self._called(unit.module, node))
            own = (self._own(unit.module, node) for node in nodes)
            return _joined([*own, *(self._of_units.get(other, Effect.NONE) for other in called)])
        return self._of_units.get(unit, Effect.NONE)

    def of(self, module: Module, root: ast.AST) -> Effect:
        """A function that does both keeps its building to itself, so that calling it counts as `ONCE`."""
        found = Effect.NONE
        for node in self.left_of(root):
            called = [self.of_unit(unit) for unit in self._called(module, node)]
            found |= self._own(module, node) | (Effect.ONCE if Effect.ONCE in _joined(called) else _joined(called))
            if (
                Effect.BUILDS not in found
                and node not in self._plan.boundaries
                and self._tensors.computes(module, node)
            ):
                found |= Effect.BUILDS
            if isinstance(node, ast.Call) and called and not _joined(called) and self._computes_in(module, node):
                found |= Effect.BUILDS
        return found

    def alternatives(self, module: Module, root: ast.AST) -> list[Unit]:
        """Functions that only build, where the same call may also run one that has to be called once."""
        groups = (list(self._called(module, node)) for node in self.left_of(root))
        mixed = (group for group in groups if Effect.ONCE in _joined(map(self.of_unit, group)))
        return [unit for group in mixed for unit in group if self.of_unit(unit) == Effect.BUILDS]

    def is_one_plain_call(self, module: Module, statement: ast.stmt) -> bool:
        """Whether all its building is one call of the project's own, whose arguments can be evaluated beforehand."""
        call = getattr(statement, "value", None)
        if not isinstance(statement, ast.Assign | ast.Expr | ast.Return) or not isinstance(call, ast.Call):
            return False
        parts = [*getattr(statement, "targets", ()), *_arguments(call)]
        inner = [node for part in parts for node in ast.walk(part)]
        # What a call or a generator gives may be used up by the first trace.
        is_passive = not any(isinstance(node, _ACTIVE) or node in self._plan.taken for node in inner)
        found, complete = flow.callees(module, call.func)
        is_own = bool(dotted(call.func) and found and complete) and not has_star_arguments(call)
        return is_own and is_passive and not any(self.of(module, part) for part in (*parts, call.func))

    def is_costly(self, module: Module, statement: ast.stmt) -> bool:
        """Whether it may load data, and has nothing to do with the model, so that it had better run once."""
        calls = [node for node in self.left_of(statement) if isinstance(node, ast.Call)]
        named = ((call, module.called(call)) for call in calls)
        costly = (
            call
            for call, name in named
            if (not vocabulary.is_cheap(name) if name else self._code.callees(module, call.func))
        )
        return any(not any(self._tensors.holds_any(module, part) for part in _arguments(call)) for call in costly)

    def left_of(self, root: ast.AST) -> Iterator[ast.AST]:
        """The nodes that the statement will still evaluate itself."""
        skipped: set[ast.AST] = set()
        for node in own_nodes(root):
            if node in self._plan.taken and node not in skipped:
                yield from [node] * (node in self._plan.boundaries)
                skipped.update(ast.walk(node))
            elif node not in skipped:
                yield node

    def _own(self, module: Module, node: ast.AST) -> Effect:
        if not isinstance(node, ast.Call):
            return Effect.NONE
        if node in self._plan.boundaries or vocabulary.happens_once(module, node):
            return Effect.ONCE
        if vocabulary.builds(vocabulary.called(module, node)) or self._makes_a_layer(module, node):
            return Effect.BUILDS
        is_method = isinstance(node.func, ast.Attribute) and not module.qualname(node.func)
        return Effect.BUILDS if is_method and self._tensors.computes(module, node) else Effect.NONE

    def _makes_a_layer(self, module: Module, call: ast.Call) -> bool:
        found = module.definition(call.func)
        bases = installed_bases(*found) if found and isinstance(found[1], ast.ClassDef) else []  # type: ignore[arg-type]
        return any(base.startswith(("tensorflow.", "tf1_support.")) and vocabulary.builds(base) for base in bases)

    def _computes_in(self, module: Module, call: ast.Call) -> bool:
        """Whether a function that names nothing of TensorFlow's uses operators on tensors."""
        callees = self._code.callees(module, call.func)
        results = ((home, value) for home, function in callees for value in flow.returned(home, function))
        is_given_one = any(self._tensors.holds_any(module, part) for part in _arguments(call))
        made = (site for result in results if is_given_one for site in flow.origins(*result))
        return any(not isinstance(node, ast.Subscript) and self._tensors.computes(home, node) for home, node in made)

    def _called(self, module: Module, node: ast.AST) -> Iterator[Unit]:
        """What evaluating the node may run: by a call, as an installed function's argument, or as a property."""
        if isinstance(node, ast.Attribute) and node.attr in self._properties and not module.call_of(node):
            yield from self._code.functions_named(node.attr)
        if not isinstance(node, ast.Call) or node in self._plan.boundaries:
            return
        if module.called(node) == f"{TRACED}.build":
            return
        yield from self._code.callees(module, node.func)
        if vocabulary.called(module, node) == "app.run" or module.called(node) == "absl.app.run":
            yield from (unit for unit in self._code.functions_named("main") if unit.module is module)
        if module.qualname(node.func) not in (None, "functools.partial") or getattr(node.func, "id", "") == "map":
            for given in (part for part in _arguments(node) if self._code.functions_named(_name(part))):
                yield from self._code.callees(module, given)


def is_traced_already(unit: Unit) -> bool:
    """A step or a builder that an earlier run wrote, for another script."""
    names = map(unit.module.symbol, getattr(unit.node, "decorator_list", ()))
    return any(name and name.startswith(TRACED) for name in names)


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _joined(effects: Iterable[Effect]) -> Effect:
    found = Effect.NONE
    for effect in effects:
        found |= effect
    return found
