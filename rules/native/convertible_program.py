"""A program on compat.v1 can be rewritten as native TF2."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tf2migrate.rule import Finding, Fix, Module, Stage, rule

from ._rewrite import rewrite


@rule("TFM501", "convertible-program", Stage.NATIVE)
def check(module: Module) -> Iterator[Finding]:
    from tf2migrate.native.outcome import Tier, place
    from tf2migrate.native.program import outcome

    result = outcome(module.project, module.path)
    if module.path not in result.texts or result.tier is Tier.BOUNDARY:
        return
    if result.tier is Tier.COMPILED:
        message, title = "this program runs as a TF1 graph", "rewrite it with tf.function"
    else:
        message, title = "this program uses compat.v1 names, and needs no graph", "use the TF2 names"
    yield Finding(place(module), message, Fix(title, partial(rewrite, result.texts[module.path])))
