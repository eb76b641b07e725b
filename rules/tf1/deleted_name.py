"""A public name is gone, even from compat.v1."""

from collections.abc import Iterator

from tf2migrate.api.routes import Loss
from tf2migrate.rule import Finding, Module, rule

from ._lost_names import findings


@rule("TFM213", "deleted-name")
def check(module: Module) -> Iterator[Finding]:
    return findings(module, Loss.REMOVED, Loss.UNKNOWN)
