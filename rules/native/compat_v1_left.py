"""A compat.v1 name is still there after `fix --native`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.rule import Finding, Module, Stage, rule


@rule("TFM503", "left-on-compat-v1", Stage.NATIVE)
def check(module: Module) -> Iterator[Finding]:
    from tf2migrate.native.outcome import Tier
    from tf2migrate.native.program import outcome

    used = [
        found for found in module.references("tensorflow") if found.via_v1 and not isinstance(found.node, ast.alias)
    ]
    if not used:
        return
    result = outcome(module.project, module.path)
    converted = result.texts.get(module.path, module.source.text)
    first = {found.name.removeprefix("tensorflow"): found.node for found in reversed(used)}
    if result.obstacles or result.tier is Tier.BOUNDARY or module.references("tf1_support.traced"):
        names = ", ".join(f"tf{name}" for name in sorted(first)[:6]) + (", ..." if len(first) > 6 else "")
        yield Finding(used[0].node, f"{len(first)} names stay on compat.v1 in this file: {names}", note=True)
        return
    for name, node in first.items():
        if name and f".compat.v1{name}" in converted:
            message = (
                f"`tf.compat.v1{name}` stays: TF2 has nothing that is sure to give its results, and it needs no graph"
            )
            yield Finding(node, message, note=True)
