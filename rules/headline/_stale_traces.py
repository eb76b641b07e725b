"""What the rules about `.trainable` and tracing share."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tf2migrate.edit import retrace
from tf2migrate.facts.era.dialect import runs_in_graph
from tf2migrate.facts.toggles.toggles import problems
from tf2migrate.rule import CannotFix, Editor, Finding, Fix, Module

if TYPE_CHECKING:
    from tf2migrate.facts.toggles.toggle_traces import StaleTrace
    from tf2migrate.semantic.dry.values import Place

KERAS_TRAINING = ("compile", "fit", "train_on_batch")
ONLY_COMPILE = "in graph mode only `compile` applies the change; call it again after the toggle"


class Stale(NamedTuple):
    """The part of a problem that lies in one module."""

    problem: StaleTrace
    at: ast.AST
    cause: str  # names the cause, from where the finding is
    functions: list[ast.expr]
    watched: list[ast.expr]

    def finding(self, message: str, title: str) -> Finding:
        if self.problem.why_no_fix:
            return Finding(self.at, message, why_no_fix=self.problem.why_no_fix)
        return Finding(self.at, message, Fix(title, partial(_follow, self), changes_results=True))


def stale_traces(module: Module, *, of_variables: bool) -> Iterator[Stale]:
    found = module.memo(problems)
    for problem in found.stale_traces.values() if found else ():
        functions = [node for home, node in problem.functions if home is module]
        watched = [node for home, node in problem.watched if home is module]
        is_here = problem.cause.module is module
        if problem.is_variable == of_variables and (functions or watched or (is_here and problem.why_no_fix)):
            at = problem.cause.node if is_here else [*functions, *watched][0]
            yield Stale(problem, at, whereabouts(module, problem.cause), functions, watched)


def whereabouts(module: Module, place: Place) -> str:
    """Empty if the place is in this module, where the finding will point at it."""
    return "" if place.module is module else f" ({place.module.path.name}, {place.module.place(place.node)})"


def _follow(stale: Stale, edit: Editor) -> None:
    for function in stale.functions:
        if isinstance(function, ast.Call) and getattr(function.func, "attr", "") in KERAS_TRAINING:
            if runs_in_graph(edit.module):
                raise CannotFix(ONLY_COMPILE)
            retrace.follow_toggles(function, edit)
        else:
            retrace.decorate(function, "on_toggle", edit)
    for value in stale.watched:
        if not any(other is not value and edit.module.contains(other, value) for other in stale.watched):
            retrace.watch(value, edit)
