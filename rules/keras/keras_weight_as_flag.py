"""A layer tests whether it has a weight by the weight's truth, which now raises."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.models.keras_models import weights_as_flags
from tf2migrate.rule import Editor, Finding, Fix, Module, rule


@rule("TFM419", "keras-weight-as-flag")
def check(module: Module) -> Iterator[Finding]:
    for node in weights_as_flags(module):
        message = "a TF1 variable was always true; now the test reads its value, and raises"
        yield Finding(node, message, Fix("compare it with None", partial(_compare, node)))


def _compare(node: ast.expr, edit: Editor) -> None:
    holder = edit.module.parent(node)
    if isinstance(holder, ast.UnaryOp):
        edit.replace(holder, f"{edit.module.text(node)} is None")
    else:
        edit.wrap(node, "", " is not None")
