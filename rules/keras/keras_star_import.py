"""A module such as `np` came in by a star import from Keras, which no longer brings it."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.models.keras_uses import STANDALONE, keras_uses
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic.programs import program_has

# What standalone Keras's modules imported for themselves.
_BROUGHT = {
    "np": "import numpy as np",
    "tf": "import tensorflow as tf",
    **{name: f"import {name}" for name in ("copy", "csv", "io", "json", "os", "six", "time", "warnings")},
}


@rule("TFM418", "keras-star-import", Stage.RECIPES)
def check(module: Module) -> Iterator[Finding]:
    if not any(alias.name == "*" for alias in module.nodes(ast.alias)):
        return
    for name, statement in _BROUGHT.items():
        reads = (read for read in module.index.loads.get(name, ()) if isinstance(module.parent(read), ast.Attribute))
        read = next((each for each in reads if not module.bindings(each) and not module.names.target(each)), None)
        if read and program_has(module, _has_star_from_keras, "keras"):
            message = f"`{name}` came from a star import of Keras, which now exports only its own names"
            yield Finding(read, message, Fix(statement, partial(_import, statement, read)))


def _has_star_from_keras(module: Module) -> bool:
    return any(use.root == STANDALONE and getattr(use.node, "name", "") == "*" for use in keras_uses(module))


def _import(statement: str, at: ast.AST, edit: Editor) -> None:
    edit.add_import(statement, at)
