"""A program stays on compat.v1, because its conversion can't be shown to be right."""

from __future__ import annotations

from collections.abc import Iterator

from tf2migrate.rule import Finding, Module, Stage, rule


@rule("TFM502", "blocked-program", Stage.NATIVE)
def check(module: Module) -> Iterator[Finding]:
    from tf2migrate.native.program import outcome

    for obstacle in outcome(module.project, module.path).obstacles:
        if obstacle.path == module.path:
            scripts = ", ".join(sorted({script.name for script in obstacle.scripts})) or "this program"
            advice = f"{obstacle.advice}, and run --native again; until then it keeps the plain fix"
            yield Finding(obstacle.span, f"{scripts} can't be converted: {obstacle.reason}", why_no_fix=advice)
