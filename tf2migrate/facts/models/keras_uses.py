"""Where a file uses Keras, by public name, whichever package and private module it came through."""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import NamedTuple

from tf2migrate.api import keras_table
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import V1, is_under, keras_name
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.syntax import position

STANDALONE = "keras"
TF_KERAS = "tensorflow.keras"
V1_KERAS = f"{V1}.keras"
PRIVATE = "tensorflow.python.keras"
KERAS2 = "tf_keras"


class Use(NamedTuple):
    """A dotted expression or import alias under one of the Keras packages."""

    node: ast.expr | ast.alias
    root: str  # the package, as imported
    name: str  # as written, relative to the root
    home: str  # the public spelling of `name`
    is_borrowed: bool  # through another project module's import

    @property
    def spelled(self) -> str:
        return f"{self.root}.{self.name}".rstrip(".").replace("tensorflow.", "tf.", 1)


class Cause(NamedTuple):
    """Code that Keras 3 can't run, or runs to other results."""

    node: ast.AST
    what: str  # a few words: "tf.layers.dense"
    problem: str  # completes a sentence that starts with `what`


def keras_uses(module: Module) -> list[Use]:
    return module.memo(_uses)


def keras_calls(module: Module, *homes: str) -> list[ast.Call]:
    by_home = module.memo(_calls_by_home)
    return sorted((call for home in homes for call in by_home.get(home, ())), key=position)


def all_keras_calls(module: Module) -> list[tuple[Use, ast.Call]]:
    return [(use, call) for use in keras_uses(module) if (call := module.call_of(use.node))]


def use_of(module: Module, node: ast.AST) -> Use | None:
    return module.memo(_uses_by_node).get(node)


def called_home(module: Module, node: ast.AST | None) -> str:
    """The public Keras name that this node calls, or ""."""
    use = use_of(module, node.func) if isinstance(node, ast.Call) else None
    return use.home if use else ""


def near_keras(module: Module) -> bool:
    """Whether a Keras object can reach this module."""
    return bool(keras_uses(module)) or program_has(module, _names_keras, "keras")


def _names_keras(module: Module) -> bool:
    return any("keras" in word for word in module.vocabulary)


def _uses(module: Module) -> list[Use]:
    uses = []
    for reference in module.references(STANDALONE, TF_KERAS, PRIVATE, KERAS2, "tensorflow.contrib.keras"):
        name = keras_name(reference.name) or ""
        root = reference.qualname.removesuffix(name).rstrip(".")
        if not any(is_under(name, internal) for internal in ("src", "api", "_tf_keras")):
            uses.append(Use(reference.node, root, name, keras_table.home(name), reference.lender is not None))
    for reference in module.references("tensorflow.optimizers"):  # TF2's other name for Keras's
        name = reference.name.removeprefix("tensorflow.")
        if not isinstance(reference.node, ast.alias):
            uses.append(Use(reference.node, TF_KERAS, name, keras_table.home(name), reference.lender is not None))
    return uses


def _uses_by_node(module: Module) -> dict[ast.AST, Use]:
    return {use.node: use for use in keras_uses(module)}


def _calls_by_home(module: Module) -> dict[str, list[ast.Call]]:
    by_home = defaultdict(list)
    for use, call in all_keras_calls(module):
        by_home[use.home].append(call)
    return by_home
