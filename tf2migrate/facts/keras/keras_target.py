"""Where a file's Keras code runs once it is fixed, in the terms of the sweep's table."""

from tf2migrate.api.keras_results import Target
from tf2migrate.facts.keras.keras_version import in_graph, on_keras2
from tf2migrate.semantic.module import Module


def target_of(module: Module) -> Target:
    return Target.KERAS3 if not on_keras2(module) else Target.GRAPH if in_graph(module) else Target.KERAS2
