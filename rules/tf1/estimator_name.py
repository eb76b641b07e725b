"""tf.estimator is not in TensorFlow after 2.15."""

from collections.abc import Iterator

from tf2migrate.api.routes import Loss
from tf2migrate.rule import Finding, Module, rule

from ._lost_names import findings


@rule("TFM212", "estimator-name")
def check(module: Module) -> Iterator[Finding]:
    return findings(module, Loss.ESTIMATOR)
