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
    "K": "from keras import backend as K",
    **{name: f"from keras import {name}" for name in ("activations", "constraints", "initializers", "regularizers")},
    **{name: f"import {name}" for name in ("copy", "csv", "io", "json", "os", "six", "time", "warnings")},
}


@rule("TFM418", "keras-star-import", Stage.RECIPES)
def check(module: Module) -> Iterator[Finding]:
    if not any(alias.name == "*" for alias in module.nodes(ast.alias)):
        return
    for name, statement in _BROUGHT.items():
        reads = (read for read in module.index.loads.get(name, ()) if isinstance(module.parent(read), ast.Attribute))
        read = next((each for each in reads if _is_undefined(module, each)), None)
        if read and program_has(module, _has_star_from_keras, "keras"):
            message = f"`{name}` came from a star import of Keras, which now exports only its own names"
            yield Finding(read, message, Fix(statement, partial(_import, statement, read)))


def _is_undefined(module: Module, name: ast.Name) -> bool:
    """Today, that is: by the table of old names, a star import of Keras still brings `K`."""
    target = module.names.target(name)
    is_leaked = target and not target.path and not target.lender and target.name.count(".") == 2
    return not module.bindings(name) and (target is None or bool(is_leaked and target.name.startswith("keras.")))


def _has_star_from_keras(module: Module) -> bool:
    return any(use.root == STANDALONE and getattr(use.node, "name", "") == "*" for use in keras_uses(module))


def _import(statement: str, at: ast.AST, edit: Editor) -> None:
    edit.add_import(statement, at)
