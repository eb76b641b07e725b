"""Training calls that find a `.trainable` flag otherwise than `compile` did.

Keras 2 trains what was trainable at `compile`, and Keras 3 what is trainable at the first step.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tf2migrate.facts.models.keras_models import TRAINING_METHODS, compile_calls, trains
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.facts.toggles.mismatch import Mismatch
from tf2migrate.facts.toggles.toggles import toggles_in
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has

if TYPE_CHECKING:
    from tf2migrate.facts.toggles.compile_run import CompileRun


class Mismatches(NamedTuple):
    found: list[Mismatch]
    can_toggle: bool  # setting the part's flag around each call restores just what `compile` saw
    always_frozen: frozenset[ast.Call] = frozenset()  # the calls that make a part which is in training, only frozen


def mismatches(module: Module) -> Mismatches:
    return module.memo(_mismatches)


def _mismatches(module: Module) -> Mismatches:
    toggles = _toggles(module)
    may_train = bool(module.method_calls(*TRAINING_METHODS)) or not module.project.graph.importers(module.path)
    if not (toggles or may_train) or not near_keras(module) or not program_has(module, _has_toggles, ".trainable"):
        return Mismatches([], True)
    if not (toggles and compile_calls(module)) and not (may_train and trains(module)):
        return Mismatches([], True)
    from tf2migrate.facts.toggles.compile_run import CompileRun
    from tf2migrate.semantic.dry.run import explore

    runs, is_whole = explore(module.path, partial(CompileRun, module))
    if toggles and not is_whole:
        module.reached_limit(toggles[0], "following which layers are frozen takes too many steps")
    found: dict[ast.Call, Mismatch] = {}
    trained_as = defaultdict(set)
    for run in runs:
        for mismatch in run.mismatches():
            if mismatch.call not in found or mismatch.is_adversarial:
                found[mismatch.call] = mismatch
        for call, flag in run.trained_as:
            trained_as[call].add(flag)
    always_frozen = frozenset(call for call, flags in trained_as.items() if flags == {False})
    return Mismatches(list(found.values()), is_whole and _can_toggle(module, runs, found), always_frozen)


def _can_toggle(module: Module, runs: list[CompileRun], found: dict[ast.Call, Mismatch]) -> bool:
    statements = set(map(module.statement, found))
    return (
        bool(_toggles(module))
        and {toggle for run in runs for toggle, _ in run.toggled} == set(_toggles(module))
        and all(run.toggles_one_part() for run in runs)
        and not any(keyword.arg == "trainable" for keyword in module.nodes(ast.keyword))
        and not any(module.statement(call) in statements for run in runs for call in run.agreeing)
        and len(statements) == len(found)
        and all(isinstance(each, ast.Expr | ast.Assign | ast.AugAssign | ast.AnnAssign) for each in statements)
        and all(each.part and each[:3] == found[each.call][:3] for run in runs for each in run.mismatches())
    )


def _toggles(module: Module) -> list[ast.Attribute]:
    return [node for node in module.attributes("trainable") if isinstance(node.ctx, ast.Store)]


def _has_toggles(module: Module) -> bool:
    return bool(toggles_in(module))
