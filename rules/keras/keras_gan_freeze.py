"""A model is frozen or unfrozen after `compile`, as GANs do, and Keras 3 trains other weights."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_version import keras3_line, on_keras2
from tf2migrate.facts.toggles.compiled_flags import mismatches
from tf2migrate.facts.toggles.mismatch import Mismatch
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule


@rule("TFM421", "keras-gan-freeze")
def check(module: Module) -> Iterator[Finding]:
    found, can_toggle, _ = mismatches(module)
    if not found or on_keras2(module):
        return
    for mismatch in found:
        part = mismatch.part or "a part of the model"
        was, now = ("trainable", "frozen") if mismatch.compiled_as else ("frozen", "trainable")
        effect = "this call trains nothing" if mismatch.compiled_as and mismatch.is_whole_model else f"it stays {now}"
        message = f"{part} was {was} at compile and is {now} here; Keras 2 went by compile, but on Keras 3 {effect}"
        if not mismatch.is_adversarial:
            if dialect_of(module) is Dialect.TF1:
                yield Finding(mismatch.call, message + ". Compile again if that is what you meant", note=True)
        elif can_toggle:
            yield Finding(
                mismatch.call, message, Fix("set the flag around the call", partial(_toggle, mismatch, found))
            )
        elif line := keras3_line(module):
            why = f"{line.what} ({line.seen_from(module)}) rules out Keras 2; set the flags before each training call"
            yield Finding(mismatch.call, message, why_no_fix=why)


def _toggle(mismatch: Mismatch, found: list[Mismatch], edit: Editor) -> None:
    """Neighbouring calls share one pair of assignments."""
    module = edit.module
    alike: set[ast.stmt] = {module.statement(each.call) for each in found if each[1:3] == mismatch[1:3]}
    block = module.block(module.statement(mismatch.call))
    first = last = block.index(module.statement(mismatch.call))
    while first and block[first - 1] in alike:
        first -= 1
    while last + 1 < len(block) and block[last + 1] in alike:
        last += 1
    edit.insert_before(block[first], f"{mismatch.part}.trainable = {mismatch.compiled_as}")
    edit.insert_after(block[last], f"{mismatch.part}.trainable = {not mismatch.compiled_as}")
