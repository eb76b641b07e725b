"""`predict` now draws a progress bar into the program's output."""

from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_calls import add
from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_version import chose_keras2, in_graph, moves_to_keras2
from tf2migrate.facts.models.keras_models import is_model, overrides, receiver
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.rule import Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, has_star_arguments


@rule("TFM412", "keras-predict-progress")
def check(module: Module) -> Iterator[Finding]:
    for call in module.method_calls("predict"):
        if argument(call, "verbose", 2) or has_star_arguments(call) or not near_keras(module):
            continue
        if is_model(module, receiver(call)) and not overrides(module, receiver(call), "predict") and _was_quiet(module):
            message = "predict printed nothing on TF1, and now draws a progress bar at every call"
            yield Finding(call, message, Fix("pass verbose=0", partial(add, call, {"verbose": "0"})))


def _was_quiet(module: Module) -> bool:
    """Code for TF2, or that has already chosen Keras 2, may be used to the bars; and graph mode is still quiet."""
    if chose_keras2(module) or dialect_of(module) is Dialect.TF2:
        return False
    is_old = written_for_keras2(module) or moves_to_keras2(module)
    return is_old and not in_graph(module)
