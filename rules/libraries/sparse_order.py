"""Indices are taken from a sparse matrix column first, and SciPy no longer sorts them that way."""

import ast
from collections.abc import Iterator, Sequence
from functools import partial

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow

_MESSAGE = "this sorted by column, and now sorts by row, so (col, row) indices are out of TensorFlow's order"


@rule("TFM327", "sparse-order")
def check(module: Module) -> Iterator[Finding]:
    for call in module.method_calls("astype") if module.method_calls("tocoo") else ():
        matrix = call.func.value  # type: ignore[attr-defined]
        is_coo = any(
            getattr(getattr(made, "func", None), "attr", "") == "tocoo" for _, made in flow.origins(module, matrix)
        )
        if (
            is_coo
            and any(_is_read_column_first(*use) for use in flow.copies(module, call))
            and will_break(module, call)
        ):
            if len(call.args) == 1 and not call.keywords:
                yield Finding(call, _MESSAGE, Fix("keep the old order", partial(_keep_order, call, matrix)))
            else:
                yield Finding(call, _MESSAGE, why_no_fix="add .tocsc().tocoo(), if this changes the dtype")


def _is_read_column_first(module: Module, matrix: ast.AST) -> bool:
    member = module.parent(matrix)
    holder = module.parent(member) if isinstance(member, ast.Attribute) else None
    items: Sequence[ast.AST] = getattr(holder, "elts", None) or getattr(holder, "args", ())
    return [getattr(item, "attr", "") for item in items[:2]] == ["col", "row"] and items[0] is member


def _keep_order(call: ast.Call, matrix: ast.expr, edit: Editor) -> None:
    function, text = edit.name("tf1_support.old_scipy.astype", call), edit.module.text
    edit.replace(call, f"{function}({text(matrix)}, {text(call.args[0])})")
