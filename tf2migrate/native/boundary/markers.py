"""Moves statements with LibCST. The in-place edits leave markers that say which, so that the two never overlap."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import libcst as cst

# A statement, or the expression of a `with` item, that goes.
ERASED = "__tf2migrate_erased__"
# The body of a new function, to be filled with the statements between `START` and the function.
BODY = "__tf2migrate_body__"
START = "__tf2migrate_start__"
# The statement that comes next is new, and gets blank lines around it.
APART = "__tf2migrate_apart__"


def resolve(text: str) -> str:
    return cst.parse_module(text).visit(_Mover()).code


def _is(statement: Any, marker: str) -> bool:
    if isinstance(statement, cst.SimpleStatementLine):
        return all(_is(part, marker) for part in statement.body)
    return isinstance(statement, cst.Expr) and getattr(statement.value, "value", None) == marker


def _comments(lines: Sequence[cst.EmptyLine]) -> list[cst.EmptyLine]:
    """From the first comment on."""
    return next((list(lines[at:]) for at, line in enumerate(lines) if line.comment), [])


def _joined(first: Sequence[cst.EmptyLine], second: Sequence[cst.EmptyLine]) -> list[cst.EmptyLine]:
    """Two gaps that meet become the wider one."""
    is_narrower = not _comments(first) and len(first) <= len(second) - len(_comments(second))
    return list(second) if is_narrower else [*first, *(second if _comments(first) else _comments(second))]


def _led_by(statement: Any, lines: Sequence[cst.EmptyLine], blank: int = 0) -> Any:
    """With these lines above its own, and at least `blank` empty ones above them all."""
    own = statement.leading_lines
    joined = _joined(lines, own)
    present = len(joined) - len(_comments(joined))
    return statement.with_changes(leading_lines=[cst.EmptyLine(indent=False)] * (blank - present) + joined)


def _trailing(whitespace: Any) -> list[cst.EmptyLine]:
    return [cst.EmptyLine(comment=whitespace.comment)] if whitespace.comment else []


class _Mover(cst.CSTTransformer):
    _depth = 0

    def visit_IndentedBlock(self, node: cst.IndentedBlock) -> None:
        self._depth += 1

    def visit_With(self, node: cst.With) -> None:
        self._depth -= not _kept_items(node)

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not isinstance(node, cst.BaseExpression | cst.BaseSmallStatement) and super().on_visit(node)

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        body, left = _arranged(updated_node.body, 2)
        return updated_node.with_changes(body=body, footer=[*left, *updated_node.footer])

    def leave_IndentedBlock(self, original_node: Any, updated_node: cst.IndentedBlock) -> cst.IndentedBlock:
        body, left = _arranged(updated_node.body, 1 if self._depth else 2)
        self._depth -= 1
        return updated_node.with_changes(body=body, footer=[*left, *updated_node.footer])

    def leave_SimpleStatementSuite(self, original_node: Any, updated_node: Any) -> Any:
        return _without_erased(updated_node)

    def leave_SimpleStatementLine(self, original_node: Any, updated_node: Any) -> Any:
        return updated_node if _is(updated_node, ERASED) else _without_erased(updated_node)

    def leave_With(self, original_node: cst.With, updated_node: cst.With) -> Any:
        kept = _kept_items(updated_node)
        self._depth += not kept
        if len(kept) == len(updated_node.items):
            return updated_node
        if kept:
            return updated_node.with_changes(items=[*kept[:-1], kept[-1].with_changes(comma=cst.MaybeSentinel.DEFAULT)])
        block: Any = updated_node.body
        if isinstance(block, cst.SimpleStatementSuite):
            return cst.SimpleStatementLine(block.body, updated_node.leading_lines, block.trailing_whitespace)
        above = [*updated_node.leading_lines, *_trailing(block.header)]
        markers = (cst.SimpleStatementLine([cst.Expr(cst.Name(ERASED))], lines) for lines in (above, block.footer))
        return cst.FlattenSentinel([next(markers), *block.body, next(markers)])


class _Unindented(cst.CSTTransformer):
    """Blank lines that are moved to the right stay empty."""

    def leave_EmptyLine(self, original_node: Any, updated_node: cst.EmptyLine) -> cst.EmptyLine:
        return updated_node if updated_node.comment else cst.EmptyLine(indent=False)


def _kept_items(statement: cst.With) -> list[cst.WithItem]:
    return [item for item in statement.items if getattr(item.item, "value", None) != ERASED]


def _without_erased(line: Any) -> Any:
    kept = [part for part in line.body if not _is(part, ERASED)]
    if len(kept) == len(line.body):
        return line
    return line.with_changes(body=[part.with_changes(semicolon=cst.MaybeSentinel.DEFAULT) for part in kept])


def _arranged(statements: Sequence[Any], gap: int) -> tuple[list[Any], list[cst.EmptyLine]]:
    """The block without its markers, and the comments that are left over at its end."""
    block: list[Any] = []
    waiting: list[cst.EmptyLine] = []
    start, blank, is_new = 0, 0, False
    for statement in statements:
        if any(_is(statement, marker) for marker in (ERASED, START, APART)):
            own = [*statement.leading_lines, *_trailing(statement.trailing_whitespace)]
            waiting = _joined(waiting, own)
            start = len(block) if _is(statement, START) else start
            is_new = is_new or _is(statement, APART)
            continue
        if isinstance(statement, cst.FunctionDef) and any(_is(line, BODY) for line in statement.body.body):
            statement, is_new = _filled(statement, block[start:]), True
            del block[start:]
        elif is_new:
            # The comments above a new function were written for the statement after it.
            block.append(_led_by(statement, [], gap * bool(block)))
            blank, is_new = gap, False
            continue
        block.append(_led_by(statement, waiting if not is_new else [], max(blank, gap * is_new) * bool(block)))
        waiting, blank, is_new = waiting if is_new else [], gap * is_new, False
    return block, _comments(waiting)


def _filled(function: cst.FunctionDef, moved: list[Any]) -> cst.FunctionDef:
    moved = [statement.visit(_Unindented()) for statement in moved]
    first = moved[0].with_changes(leading_lines=_comments(moved[0].leading_lines))
    body = [each for line in function.body.body for each in ([first, *moved[1:]] if _is(line, BODY) else [line])]
    return function.with_changes(body=function.body.with_changes(body=body))
