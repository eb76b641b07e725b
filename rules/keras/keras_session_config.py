"""A Session is made only to give Keras its GPU and thread settings."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.keras.keras_version import in_graph
from tf2migrate.facts.models.keras_session import Setup, session_setups
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.rule import CannotFix, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.names import V1
from tf2migrate.semantic.values import constant

_SETTERS = {
    "inter_op_parallelism_threads": "threading.set_inter_op_parallelism_threads",
    "intra_op_parallelism_threads": "threading.set_intra_op_parallelism_threads",
    "allow_soft_placement": "set_soft_device_placement",
}
_FRACTION = "per_process_gpu_memory_fraction"


@rule("TFM407", "keras-session-config")
def check(module: Module) -> Iterator[Finding]:
    for setup in session_setups(module):
        if not is_guarded(module, setup.call) and not in_graph(module):
            title = "use tf.config" + " (which has no memory fraction: memory grows on demand)" * (
                _FRACTION in setup.options
            )
            message = "Keras has no Session on TF2, so these settings don't reach it"
            yield Finding(setup.call, message, Fix(title, partial(_configure, setup)))


def _configure(setup: Setup, edit: Editor) -> None:
    module, options = edit.module, setup.options
    # compat.v1 has all of tf.config too, and the floor may have made it the file's `tf`.
    is_v1 = any(module.qualname(alias) == V1 for alias in module.nodes(ast.alias))
    config = edit.name(V1 if is_v1 else "tensorflow", setup.call) + ".config"
    gpu, gpus = edit.string("GPU"), f"{config}.list_physical_devices({edit.string('GPU')})"
    lines = [f"{config}.{setter}({module.text(options[name])})" for name, setter in _SETTERS.items() if name in options]
    if placement := options.get("log_device_placement"):
        lines.append(
            f"{edit.name('tensorflow.debugging.set_log_device_placement', setup.call)}({module.text(placement)})"
        )
    if "device_count" in options:
        counts = constant(module, options["device_count"])
        if not isinstance(counts, dict):
            raise CannotFix("its device_count isn't a literal; choose the devices with tf.config.set_visible_devices")
        if "GPU" in counts:
            devices = f"{gpus}[:{counts['GPU']}]" if counts["GPU"] else "[]"
            lines.append(f"{config}.set_visible_devices({devices}, {gpu})")
    if visible := options.get("visible_device_list"):
        lines.append(f"{edit.name('tf1_support.keras_compat.use_only_gpus', setup.call)}({module.text(visible)})")
    growth = options.get("allow_growth")
    if _FRACTION in options or (growth and constant(module, growth) is not False):
        name = "gpu_device" if module.is_bound("gpu") else "gpu"
        if _FRACTION in options:
            share = module.text(options[_FRACTION])
            lines.append(
                f"# This had {share} of each GPU's memory. For a hard cap, see set_logical_device_configuration."
            )
        flag = module.text(growth) if growth and _FRACTION not in options else "True"
        lines.append(f"for {name} in {gpus}:\n    {config}.experimental.set_memory_growth({name}, {flag})")
    own, *others = setup.statements
    for statement in others if lines else setup.statements:
        edit.remove(statement)
    if lines:
        edit.replace_statement(own, "\n".join(lines))
