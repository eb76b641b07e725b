"""An optimizer's `lr=` or `decay=` raises, or is accepted and ignored."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_calls import drop, rename
from tf2migrate.edit.keras_imports import spell_beside, use_legacy_optimizer
from tf2migrate.facts.keras.keras_optimizer_uses import IndirectCall, indirect_calls
from tf2migrate.facts.keras.keras_optimizers import decay_of, default_rate, is_legacy, optimizer_calls
from tf2migrate.facts.keras.keras_version import in_graph, is_keras2
from tf2migrate.facts.models.keras_uses import Use
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument


@rule("TFM422", "keras-rate-keyword")
def check(module: Module) -> Iterator[Finding]:
    for indirect in indirect_calls(module):
        if not is_guarded(module, indirect.call):
            yield from _indirect(module, indirect)
    for use, call, name in optimizer_calls(module):
        rate, decay = argument(call, "lr"), argument(call, "decay")
        if not (rate or decay) or is_guarded(module, call):
            continue
        keras2 = is_keras2(module, use)
        if keras2 and is_legacy(use):
            continue
        if rate:
            effect = "is ignored, and the rate stays at its default" if keras2 else "raises on Keras 3"
            yield Finding(
                rate, f"lr= {effect}", Fix("pass learning_rate=", partial(rename, call, "lr", "learning_rate"))
            )
        if decay and not decay_of(module, call):
            yield Finding(decay, "decay= is gone", Fix("leave it out", partial(drop, call, decay)))
        elif decay and keras2:
            fix = Fix(f"use optimizers.legacy.{name}", partial(use_legacy_optimizer, use, name))
            yield Finding(decay, "decay= raises, except in the legacy optimizers", fix)
        elif decay:
            fix = Fix("use the InverseTimeDecay schedule", partial(_use_schedule, use, call, name, decay))
            yield Finding(decay, "Keras 3 ignores decay=, so the rate never falls", fix)


def _indirect(module: Module, indirect: IndirectCall) -> Iterator[Finding]:
    call, classes, only_needs_renaming = indirect
    current = [use for use in classes if not (is_legacy(use) and is_keras2(module, use))]
    message = "current optimizers refuse or ignore lr= and decay="
    if classes and not current:
        return
    if current and all(is_keras2(module, use) for use in current) and (in_graph(module) or not only_needs_renaming):
        yield Finding(call, message, Fix("use the legacy optimizers", partial(_use_legacy_optimizers, current)))
    elif argument(call, "lr"):
        yield Finding(call, message, Fix("pass learning_rate=", partial(rename, call, "lr", "learning_rate")))
    else:
        why = "they arrive indirectly; pass learning_rate=, and for decay an InverseTimeDecay schedule as the rate"
        yield Finding(call, message, why_no_fix=why)


def _use_legacy_optimizers(uses: list[Use], edit: Editor) -> None:
    for use in dict.fromkeys(uses):
        use_legacy_optimizer(use, use.home.rpartition(".")[2], edit)


def _use_schedule(use: Use, call: ast.Call, name: str, decay: ast.expr, edit: Editor) -> None:
    """`decay` divided the rate by 1 + decay * step."""
    schedule = spell_beside(edit, use, "optimizers.schedules.InverseTimeDecay")
    rest = f", decay_steps=1, decay_rate={edit.module.text(decay)})"
    rate = argument(call, "learning_rate", 0) or argument(call, "lr")
    edit.remove_argument(call, decay)
    if rate:
        edit.replace(rate, f"{schedule}({edit.module.text(rate)}{rest}")
    else:
        edit.add_argument(call, f"learning_rate={schedule}({default_rate(edit.module, use, name)}{rest}")
