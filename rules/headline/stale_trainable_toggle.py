"""A tf.function goes on using the `.trainable` flags that it was first traced with."""

from collections.abc import Iterator

from tf2migrate.rule import Finding, Module, rule

from ._stale_traces import stale_traces


@rule("TFM104", "stale-trainable-toggle")
def check(module: Module) -> Iterator[Finding]:
    for stale in stale_traces(module, of_variables=False):
        name = stale.problem.function_name
        if stale.problem.watched:
            message = f"this toggle{stale.cause} runs only while `{name}` is traced, so later calls ignore it"
        else:
            message = f"`{name}` is already traced when `.trainable` changes{stale.cause}, so it ignores the change"
        yield stale.finding(message, "keep one trace for each combination of flags")
