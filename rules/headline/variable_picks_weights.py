"""A tf.Variable can't choose which weights a tf.function trains."""

from collections.abc import Iterator

from tf2migrate.rule import Finding, Module, rule

from ._stale_traces import stale_traces


@rule("TFM141", "variable-picks-weights")
def check(module: Module) -> Iterator[Finding]:
    for stale in stale_traces(module, of_variables=True):
        message = (
            f"a variable decides{stale.cause} which weights `{stale.problem.function_name}` trains, but a trace has "
            "one fixed list: this fails, or trains the same weights whatever the variable holds"
        )
        yield stale.finding(message, "read the variable before each call, and keep one trace for each value")
