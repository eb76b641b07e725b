"""TF2 code uses a name or an argument that only compat.v1 still has."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.api import table
from tf2migrate.api.table import Status, in_compat_v1
from tf2migrate.edit.compat import import_from_compat
from tf2migrate.facts.era import evidence
from tf2migrate.facts.era.dialect import dialect_of, verdict_at, verdict_of
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule


@rule("TFM203", "removed-name")
def check(module: Module) -> Iterator[Finding]:
    for use in module.memo(evidence.tensorflow_uses):
        node, name, _, lender = use.reference
        importer = verdict_of(module.project, lender or module.path).dialect
        if importer is Dialect.TF1:
            continue  # TFM201 points that import at compat.v1.
        shown = name.replace("tensorflow", "tf", 1)
        if dialect_of(module) is Dialect.TF1 and use.status is Status.CHANGED and not use.reference.via_compat:
            problem = f"{shown} comes from a TF2 module's import, where it means something else"
        elif (
            use.status is Status.CHANGED
            and not use.reference.via_compat
            and verdict_at(module, node).dialect is Dialect.TF1
        ):
            problem = f"{shown} means something else on TF2, and only TF1 code runs it here"
        elif not evidence.needs_compat(module, use) or _is_imported_by_name(module, use):
            continue
        elif dialect_of(module) is Dialect.TF1 or evidence.is_tf1_only(module, use):
            problem = f"{shown} {'has other arguments on' if use.status is Status.CHANGED else 'is gone from'} TF2"
        else:
            continue
        yield Finding(node, problem, Fix("take it from tensorflow.compat.v1", partial(_through_compat, node, name)))


def _is_imported_by_name(module: Module, use: evidence.Use) -> bool:
    """Whether its first word is itself what is gone, so that fixing the import or assignment fixes this too."""
    word = use.reference.node
    while isinstance(word, ast.Attribute):
        word = word.value
    if not isinstance(word, ast.Name) or not module.bindings(word):
        return False
    symbol = table.lookup(module.symbol(word) or "")
    return symbol is not None and symbol.status in (Status.V1_ONLY, Status.KERAS2)


def _through_compat(node: ast.expr | ast.alias, name: str, edit: Editor) -> None:
    if isinstance(node, ast.alias):
        import_from_compat(edit, [node])
    else:
        edit.replace(node, edit.name(in_compat_v1(name), node))
