"""tf.contrib and tensorflow.examples are not in TensorFlow 2."""

from collections.abc import Iterator

from tf2migrate.api.routes import Loss
from tf2migrate.rule import Finding, Module, rule

from ._lost_names import findings


@rule("TFM211", "contrib-name")
def check(module: Module) -> Iterator[Finding]:
    return findings(module, Loss.CONTRIB)
