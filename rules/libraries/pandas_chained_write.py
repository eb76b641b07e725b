"""A column is taken from a frame and then changed, which in pandas 3 leaves the frame as it was."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.facts.libraries.library_objects import may_be_frame
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant, dotted

_IN_PLACE = ("bfill", "clip", "ffill", "fillna", "interpolate", "mask", "replace", "where")
_NO_COLUMNS = ("T", "at", "attrs", "columns", "iat", "iloc", "index", "ix", "loc", "values")
_SETS_LABELS = (".set_index(", "index_col=", ".index=", ".groupby(", ".pivot(", ".resample(", ".T", "orient=")
_MESSAGE = "this changed the frame, and in pandas 3 changes only a copy of the column"


@rule("TFM328", "pandas-chained-write")
def check(module: Module) -> Iterator[Finding]:
    for call in module.method_calls(*_IN_PLACE):
        flag, column = argument(call, "inplace"), getattr(call.func, "value", None)
        if flag and constant(module, flag) is True and (frame := _frame_of(module, column)):
            if dotted(frame) and isinstance(module.parent(call), ast.Expr):
                yield Finding(call, _MESSAGE, Fix("assign the result", partial(_assign_result, call, flag, frame)))
            else:
                yield Finding(call, _MESSAGE, why_no_fix="assign the result to the column, without inplace=")
    for cell in module.nodes(ast.Subscript) if module.references("pandas") else ():
        if isinstance(cell.ctx, ast.Store) and (frame := _frame_of(module, cell.value)):
            if _is_by_label(module, cell.slice):
                yield Finding(cell, _MESSAGE, Fix("assign through .loc", partial(_through_loc, cell, frame)))
            else:
                yield Finding(cell, _MESSAGE, why_no_fix="assign to .loc[rows, column], or by position to .iloc")


def _frame_of(module: Module, column: ast.AST | None) -> ast.expr | None:
    match column:
        case ast.Attribute(attr=name) if name in _NO_COLUMNS:
            return None
        case ast.Attribute(value=frame) | ast.Subscript(value=frame, slice=ast.Constant() | ast.Name()):
            return frame if may_be_frame(module, frame) and will_break(module, column) else None
    return None


def _is_by_label(module: Module, rows: ast.expr) -> bool:
    """A mask, or one row where the labels are numbers. With other labels, a number was a position."""
    if isinstance(rows, ast.Compare) or isinstance(constant(module, rows), str):
        return True
    has_labels = program_says(module, *_SETS_LABELS) or any(
        argument(call, "index", 1) for call in module.calls("pandas.DataFrame")
    )
    return not isinstance(rows, ast.Slice | ast.Tuple | ast.UnaryOp) and not has_labels


def _column_name(column: ast.expr, edit: Editor) -> str:
    return edit.module.text(column.slice) if isinstance(column, ast.Subscript) else edit.string(column.attr)  # type: ignore[attr-defined]


def _assign_result(call: ast.Call, flag: ast.expr, frame: ast.expr, edit: Editor) -> None:
    column = _column_name(call.func.value, edit)  # type: ignore[attr-defined]
    edit.insert(edit.module.span(call)[0], f"{edit.module.text(frame)}[{column}] = ")
    edit.remove_argument(call, flag)


def _through_loc(cell: ast.Subscript, frame: ast.expr, edit: Editor) -> None:
    text = edit.module.text
    edit.replace(cell, f"{text(frame)}.loc[{text(cell.slice)}, {_column_name(cell.value, edit)}]")
