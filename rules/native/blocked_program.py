"""A program stays on compat.v1, because its conversion can't be shown to be right."""

from __future__ import annotations

from collections.abc import Iterator

from tf2migrate.rule import Finding, Module, Stage, rule


@rule("TFM502", "blocked-program", Stage.NATIVE)
def check(module: Module) -> Iterator[Finding]:
    from tf2migrate.native.program import outcome

    obstacle = outcome(module.project, module.path).obstacle
    if obstacle and obstacle.path == module.path:
        advice = "it keeps the plain fix, and runs as it did; change this line and run --native again"
        yield Finding(obstacle.span, f"this program can't be converted: {obstacle.reason}", why_no_fix=advice)
