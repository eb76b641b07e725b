"""A project's requirements ask for TensorFlow 1, or lack a package that the migrated code needs."""

import ast
from collections.abc import Iterator

from tf2migrate.facts.packaging.pins import mentioned_pins, wanted_requirement
from tf2migrate.rule import Finding, Module, rule


@rule("TFM307", "tensorflow-1-pin")
def check(module: Module) -> Iterator[Finding]:
    """Only setup.py is Python. The other files are read by tf2migrate.run.requirements."""
    if module.path.name != "setup.py":
        return
    strings = [node for node in module.nodes(ast.Constant) if isinstance(node.value, str)]
    pins = [(node, pin) for node in strings for pin in mentioned_pins(str(node.value)) if pin.start == 0]
    if not any(pin.major == 2 for _, pin in pins):
        for node, pin in pins:
            if pin.major == 1:
                wanted = wanted_requirement(pin, module.settings.target_version)
                why = f"it should be {wanted}, but only requirements files are edited"
                yield Finding(node, "this line asks for TensorFlow 1", why_no_fix=why)
