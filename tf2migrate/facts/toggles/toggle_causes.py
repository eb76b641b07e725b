"""Which expressions bring outside state into a toggle, or a choice of weights, inside a traced function."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator

from tf2migrate.facts.toggles.toggle_flags import SUPPORT
from tf2migrate.semantic.dry.values import Place
from tf2migrate.semantic.flow import callee
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.scopes import FUNCTIONS
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.values import argument

# The calls that lead from a traced function's body to a node, and the node.
Path = tuple[Place, ...]
_READS = (ast.Name, ast.Attribute, ast.Subscript)
_DISPLAYS = (ast.List, ast.Tuple, ast.Dict, ast.Lambda, ast.Starred, ast.Slice, ast.GeneratorExp)


class Causes:
    """Collects the largest expressions that vary between calls and could be evaluated before the call."""

    def __init__(self, varying: Container[ast.AST], changed: Container[str], of_variables: bool = False) -> None:
        self._varying, self._changed, self._of_variables = varying, changed, of_variables
        self._seen: set[ast.AST] = set()
        self.found: dict[Place, None] = {}
        self.obstacle: str | None = None

    def follow(self, path: Path) -> None:
        module, node = path[-1]
        if module.called(node) == "tensorflow.cond":
            own = [argument(node, "pred", 0)]
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            own = [node.value, module.assigned(node) or getattr(module.statement(node), "value", None)]
        else:
            own = node.args if ast.unparse(node).startswith("setattr(") else [node]
        for expression in filter(None, own):
            self._descend(path[:-1], Place(module, expression))
        for index, place in enumerate(path):
            self._follow_conditions(path[:index], place)

    def _follow_conditions(self, calls: Path, place: Place) -> None:
        for condition in _conditions(*place):
            self._descend(calls, Place(place.module, condition))

    def _descend(self, calls: Path, place: Place) -> None:
        module, node = place
        if node in self._seen or module.called(node) == f"{SUPPORT}.watch":
            return
        self._seen.add(node)
        if node in self._varying and self._is_closed(calls, place) and self._reads_state(place):
            self._found(place)
        elif isinstance(node, ast.Name):
            if node in self._varying:
                self._descend_to_bindings(calls, place)
        else:
            if isinstance(node, ast.Call) and node in self._varying:
                self._descend_into_call(calls, place)
            for child in ast.iter_child_nodes(node):
                self._descend(calls, Place(module, child))

    def _descend_to_bindings(self, calls: Path, place: Place) -> None:
        module, node = place
        for binding in module.bindings(node):
            if not isinstance(binding, ast.arg):
                loop = module.enclosing(binding, ast.stmt, ast.comprehension)
                source = module.assigned(binding) or getattr(loop, "iter", None) or getattr(loop, "value", None)
                if source:
                    self._descend(calls, Place(module, source))
                self._follow_conditions(calls, Place(module, binding))
            elif calls and isinstance(calls[-1].node, ast.Call):
                caller, call = calls[-1]
                for given in [*call.args, *call.keywords]:
                    self._descend(calls[:-1], Place(caller, given))
            elif self._of_variables:
                self.obstacle = (
                    f"`{node.id}` arrives as an argument, so the trace can't read its value; "
                    "pass a Python bool in its place, which gets a trace for each value"
                )

    def _descend_into_call(self, calls: Path, place: Place) -> None:
        module, node = place
        name = module.called(node) or module.text(node.func)
        if "random" in name or name in ("next", "time.time"):
            self.obstacle = (
                f"`{module.text(node)}` gives another value each time that it is evaluated; "
                "make the toggle outside the traced function"
            )
        elif found := callee(module, node.func):
            for returned in ast.walk(found.function):
                if isinstance(returned, ast.Return) and returned.value:
                    self._descend((*calls, place), Place(found.module, returned.value))
                    self._follow_conditions((*calls, place), Place(found.module, returned))

    def _found(self, place: Place) -> None:
        module, node = place
        self.found[place] = None
        for part in ast.walk(node):
            if isinstance(part, _READS) and (text := module.text(part)) in self._changed:
                self.obstacle = (
                    f"the traced function itself changes `{text}`, so its value isn't known before the call; "
                    "change it outside the function"
                )

    def _reads_state(self, place: Place) -> bool:
        module, node = place
        if isinstance(node, _DISPLAYS) or not isinstance(node, ast.expr):
            return False
        parts = [part for part in ast.walk(node) if part in self._varying]
        return any(
            isinstance(part, _READS) or (isinstance(part, ast.Call) and callee(module, part.func)) for part in parts
        )

    def _is_closed(self, calls: Path, place: Place) -> bool:
        """Whether it needs no variable of a call in progress, but for parameters that always hold the same."""
        module, node = place
        running = {module.function(node), *(call.module.function(call.node) for call in calls)}
        for part in ast.walk(node):
            if isinstance(part, ast.NamedExpr) or module.called(part) == f"{SUPPORT}.watch":
                return False
            if isinstance(part, ast.Attribute) and "trainable" in part.attr and part not in self._varying:
                return False
            if isinstance(part, ast.Name):
                owner = module.scope(part).owner(part.id)
                is_own = module.contains(node, owner.node)
                if not is_own and (owner.node in running or module.function(owner.node) in running - {None}):
                    is_parameter = [type(binding) for binding in owner.bindings[part.id]] == [ast.arg]
                    if not is_parameter or part in self._varying:
                        return False
        return True


def _conditions(module: Module, node: ast.AST) -> Iterator[ast.expr]:
    """What decides whether, and how often, a node of a function is reached."""
    for outer in module.ancestors(node):
        if isinstance(outer, FUNCTIONS):
            exits = [inner for inner in ast.walk(outer) if isinstance(inner, ast.Return | ast.Continue | ast.Break)]
            guards = [module.parent(leave) for leave in exits if position(leave) < position(node)]
            yield from (guard.test for guard in guards if isinstance(guard, ast.If))
            return
        if isinstance(outer, ast.If | ast.IfExp | ast.While):
            yield outer.test
        elif isinstance(outer, ast.For):
            yield outer.iter
        elif isinstance(outer, ast.Match):
            yield outer.subject
