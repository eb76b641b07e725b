"""tf.contrib and tensorflow.examples are not in TensorFlow 2."""

from collections.abc import Iterator

from tf2migrate.api.routes import Loss, loss
from tf2migrate.facts.versions.version_checks import is_spared
from tf2migrate.rule import Finding, Module, rule
from tf2migrate.semantic.values import argument, constant

from ._lost_names import findings


@rule("TFM211", "contrib-name")
def check(module: Module) -> Iterator[Finding]:
    yield from findings(module, Loss.CONTRIB)
    for call in module.calls("importlib.import_module"):
        name = constant(module, argument(call, "name", 0))
        if isinstance(name, str) and loss(name, module.settings.target_version) and not is_spared(module, call):
            advice = "write it as an import statement, which can be fixed"
            yield Finding(call, f"{name} is not in TensorFlow {module.settings.target_version}", why_no_fix=advice)
