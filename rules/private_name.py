"""A name in tensorflow.python has moved or gone."""

from collections.abc import Iterator

from tf2migrate.api.routes import Loss
from tf2migrate.rule import Finding, Module, rule

from ._lost_names import findings


@rule("TFM214", "private-name")
def check(module: Module) -> Iterator[Finding]:
    return findings(module, Loss.PRIVATE, Loss.APART)
