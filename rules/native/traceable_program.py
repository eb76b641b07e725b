"""A program can be taken off its Session, with its model's code left as it is."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tf2migrate.rule import Finding, Fix, Module, Stage, rule

from ._rewrite import rewrite


@rule("TFM504", "traceable-program", Stage.NATIVE)
def check(module: Module) -> Iterator[Finding]:
    from tf2migrate.native.outcome import Tier, place
    from tf2migrate.native.program import outcome

    result = outcome(module.project, module.path)
    if module.path in result.texts and result.tier is Tier.BOUNDARY:
        title = "run it as tf.function steps (tier two: the model keeps its compat.v1 code)"
        fix = Fix(title, partial(rewrite, result.texts[module.path]))
        yield Finding(place(module), "this program runs as a TF1 graph", fix)
