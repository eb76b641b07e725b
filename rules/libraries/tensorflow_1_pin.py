"""A project's requirements ask for TensorFlow 1, or lack a package that the migrated code needs."""

from collections.abc import Iterable

from tf2migrate.rule import Finding, Module, rule


@rule("TFM307", "tensorflow-1-pin")
def check(module: Module) -> Iterable[Finding]:
    """These findings are in files that aren't Python, so run/requirements.py makes them."""
    return ()
