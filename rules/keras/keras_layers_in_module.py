"""A tf.Module holds Keras 3 layers, and its variable lists leave their weights out."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.facts.models.keras_models import base_homes, holds_layers
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.flow import origins
from tf2migrate.semantic.values import dotted

_LISTS = ("variables", "trainable_variables", "non_trainable_variables")


@rule("TFM426", "keras-layers-in-module")
def check(module: Module) -> Iterator[Finding]:
    for base in (reference.node for reference in module.references("tensorflow.Module")):
        holder = module.parent(base)
        if not isinstance(holder, ast.ClassDef) or base_homes(module, holder) or not near_keras(module):
            continue
        if any(getattr(item, "name", None) in _LISTS for item in holder.body) or not holds_layers(module, holder):
            continue
        place = _where_listed(module, holder)
        if place and not on_keras2(module):
            message = f"{holder.name} holds Keras 3 layers, and a tf.Module doesn't list their weights ({place})"
            yield Finding(
                base, message, Fix("derive from a Module that does", partial(_rebase, base), changes_results=True)
            )


def _where_listed(module: Module, holder: ast.ClassDef) -> str | None:
    """Where the program asks an instance for its variables."""
    project = module.project
    for path in project.program(module.path):
        other = module if path == module.path else project.module(path) if holder.name in project.text(path) else None
        for node in other.attributes(*_LISTS) if other else ():
            assert other is not None
            if _is_instance(other, node.value, module, holder):
                return f"read on {other.place(node)}" + (f" of {path.name}" if other is not module else "")
    return None


def _is_instance(user: Module, node: ast.expr, module: Module, holder: ast.ClassDef) -> bool:
    if dotted(node) == "self":
        return user.enclosing(node, ast.ClassDef) is holder
    classes = [owner.definition(origin.func) for owner, origin in origins(user, node) if isinstance(origin, ast.Call)]
    return any(found and found[0].path == module.path and found[1].name == holder.name for found in classes)


def _rebase(base: ast.AST, edit: Editor) -> None:
    edit.replace(base, edit.name("tf1_support.keras_module.Module", base))
