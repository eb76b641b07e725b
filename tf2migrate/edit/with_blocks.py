"""Putting code under a `with`, and taking it out again."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from tf2migrate.edit import layout
from tf2migrate.edit.editor import Editor
from tf2migrate.edit.fragments import lines_inside_strings
from tf2migrate.errors import CannotFix
from tf2migrate.source.text import Edit, in_order, splice

_SHARED_LINE = "the statement shares its line with another; give it a line of its own"


def put_under(edit: Editor, statement: ast.stmt, manager: str) -> None:
    """Make `manager` the first item of a `with` statement, or put any other statement in a new one."""
    module = edit.module
    if isinstance(statement, ast.With):
        start = module.span(statement.items[0].context_expr)[0]
        if re.fullmatch(r"with\s+", module.source.text[module.span(statement)[0] : start]):
            edit.insert(start, f"{manager}, ")
            return
    if not (layout.starts_line(module, statement) and layout.ends_line(module, statement)):
        raise CannotFix(_SHARED_LINE)
    margin = layout.indentation(module, statement)
    starts = _code_line_starts(edit, layout.statement_start(module, statement), module.span(statement)[1])
    edit.insert(starts[0], f"{margin}with {manager}:\n{edit.indent}")
    for start in starts[1:]:
        edit.insert(start, edit.indent)


def drop_item(edit: Editor, item: ast.withitem, rewrite: Callable[[Editor], object]) -> None:
    """Remove one item of a `with`, and make the edits of `rewrite`. A body left with no item moves up a level."""
    module, text = edit.module, edit.module.source.text
    block = module.parent(item)
    assert isinstance(block, ast.With)
    first = block.body[0]
    if len(block.items) > 1:
        spans = [
            (module.span(i.context_expr)[0], module.span(i.optional_vars or i.context_expr)[1]) for i in block.items
        ]
        index = block.items.index(item)
        start, end = (spans[index - 1][1], spans[index][1]) if index else (spans[0][0], spans[1][0])
        if text.count("(", start, end) != text.count(")", start, end):
            raise CannotFix("the items of the `with` have parentheses of their own; remove them")
        edit.replace_range(start, end, "")
        rewrite(edit)
        return
    if not layout.starts_line(module, first):
        edit.unwrap(block)
        rewrite(edit)
        return
    # The edits may span lines, so they are made first and the result is moved as a whole.
    inner = Editor(module)
    rewrite(inner)
    imports, edits, _ = inner.finish()
    header_end = module.span(item.optional_vars or item.context_expr)[1]
    start = layout.line_end(text, text.index(":", header_end)) + 1
    end = min(layout.line_end(text, module.span(block)[1]) + 1, len(text))
    inside = []
    for change in in_order([*imports, *edits]):
        if start <= change.start and change.end <= end:
            inside.append(Edit(change.start - start, change.end - start, change.text))
        else:
            edit.replace_range(change.start, change.end, change.text)
    outer = layout.indentation(module, block)
    body = layout.shifted(splice(text[start:end], inside), layout.indentation(module, first), outer)
    edit.replace_range(module.span(block)[0] - len(outer), end, body)


def _code_line_starts(edit: Editor, start: int, end: int) -> list[int]:
    """Where the lines from `start` to `end` begin, but for blank ones and those inside a string."""
    text = edit.module.source.text
    offset = layout.line_start(text, start)
    code = text[offset:end]
    in_strings, starts = lines_inside_strings(code), []
    for number, line in enumerate(code.split("\n")):
        if line.strip() and number not in in_strings:
            starts.append(offset)
        offset += len(line) + 1
    return starts
