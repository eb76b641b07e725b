"""A name in tensorflow.python has moved or gone."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.api.routes import Loss
from tf2migrate.facts.versions.version_checks import is_spared
from tf2migrate.rule import Editor, Finding, Fix, Module, rule

from ._lost_names import findings

_CORE = "tensorflow_core"


@rule("TFM214", "private-name")
def check(module: Module) -> Iterator[Finding]:
    yield from findings(module, Loss.PRIVATE, Loss.APART)
    imports = [
        found.node for found in module.references(_CORE) if isinstance(found.node, ast.alias) and not found.lender
    ]
    for statement in dict.fromkeys(map(module.statement, imports)):
        if is_spared(module, statement):
            continue
        message = f"the package {_CORE} was only in TensorFlow 1.15 to 2.1"
        if isinstance(statement, ast.Import) and not all(alias.asname for alias in statement.names):
            yield Finding(statement, message, why_no_fix=f"write tensorflow wherever the file says {_CORE}")
        else:
            yield Finding(statement, message, Fix("import from tensorflow", partial(_leave_core, statement)))


def _leave_core(statement: ast.stmt, edit: Editor) -> None:
    edit.replace(statement, re.sub(rf"\b{_CORE}(\._api\.v\d)?\b", "tensorflow", edit.module.text(statement)))
