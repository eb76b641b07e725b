"""`@tf.function` on the `call` of a Keras 3 model with unbuilt sublayers cuts it off from its weights."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.retrace import decorate
from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.facts.models.keras_models import base_homes, holds_layers
from tf2migrate.facts.models.keras_uses import called_home
from tf2migrate.rule import Finding, Fix, Module, rule

_OWNERS = {"Layer", "Model", "layers.Layer", "models.Model"}


@rule("TFM427", "keras-traced-call")
def check(module: Module) -> Iterator[Finding]:
    for reference in module.references("tensorflow.function"):
        decorator = module.call_of(reference.node) or reference.node
        method = module.parent(decorator)
        if not isinstance(decorator, ast.expr):
            continue
        if not isinstance(method, ast.FunctionDef) or method.name != "call" or method.decorator_list[:1] != [decorator]:
            continue
        owner = module.parent(method)
        if isinstance(owner, ast.ClassDef) and _builds_by_running_call(module, owner) and not on_keras2(module):
            message = (
                f"Keras 3 builds {owner.name} by running `call` on stand-in weights, and tf.function keeps that trace:"
                " gradients are None, and loaded weights have no effect"
            )
            fix = Fix("trace again once it is built", partial(decorate, decorator, "once_built"), changes_results=True)
            yield Finding(decorator, message, fix)


def _builds_by_running_call(module: Module, owner: ast.ClassDef) -> bool:
    # A base class of the project's own may bring a `build`.
    is_direct = all(module.keras_symbol(base) for base in owner.bases) and base_homes(module, owner) & _OWNERS
    if not is_direct or any(getattr(item, "name", None) in ("build", "compute_output_shape") for item in owner.body):
        return False
    return holds_layers(module, owner) and not any(_may_build(module, node) for node in ast.walk(owner))


def _may_build(module: Module, node: ast.AST) -> bool:
    word = getattr(node, "attr", None) or getattr(node, "arg", None)
    home = called_home(module, node)
    return word in ("build", "built", "input_shape") or home.endswith("Input") or home.startswith("applications.")
