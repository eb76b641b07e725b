"""A trainable tf.Variable made inside a template is made again on every call, not shared."""

from collections.abc import Iterator

from tf2migrate.facts.graphs.variable_code import TEMPLATES
from tf2migrate.facts.variables.templates import unshared_variables
from tf2migrate.rule import Finding, Module, rule

_EFFECT = "a template shares only get_variable's variables: a second call raises in a graph, and eagerly makes another"
_ADVICE = (
    'only you know whether the calls should share it; if so, write get_variable("name", initializer=...), '
    "which also changes its name in checkpoints"
)


@rule("TFM111", "variable-in-template")
def check(module: Module) -> Iterator[Finding]:
    reported = set()
    for template in module.calls(*TEMPLATES):
        for home, call in unshared_variables(module, template):
            if call in reported:
                continue
            reported.add(call)
            if home is module:
                yield Finding(call, f"this trainable tf.Variable is made inside a template; {_EFFECT}", None, _ADVICE)
            else:
                where = f"{home.path.name}:{call.lineno}"
                yield Finding(
                    template, f"this template makes a trainable tf.Variable at {where}; {_EFFECT}", None, _ADVICE
                )
