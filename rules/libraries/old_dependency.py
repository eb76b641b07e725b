"""A pinned package is too old to run beside TensorFlow 2."""

from collections.abc import Iterable

from tf2migrate.rule import Finding, Module, rule


@rule("TFM323", "old-dependency")
def check(module: Module) -> Iterable[Finding]:
    """These findings are in files that aren't Python, so run/requirements.py makes them."""
    return ()
