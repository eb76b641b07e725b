"""Small edits of a call's arguments, shaped to be bound with `partial` and used as a fix."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from tf2migrate.edit.editor import Editor
from tf2migrate.errors import CannotFix
from tf2migrate.semantic.values import argument


def rename(call: ast.Call, old: str, new: str, edit: Editor) -> None:
    if argument(call, new):
        raise CannotFix(f"the call passes {new}= too; keep one of the two")
    edit.rename_keyword(call, old, new)


def drop(call: ast.Call, keyword: ast.keyword | ast.expr, edit: Editor) -> None:
    edit.remove_argument(call, keyword)


def add(call: ast.Call, keywords: dict[str, str], edit: Editor) -> None:
    for name, value in keywords.items():
        edit.add_argument(call, f"{name}={value}")


def name_arguments(call: ast.Call, names: Sequence[str], first: int, edit: Editor) -> None:
    """Passes by keyword the positional arguments from index `first` on."""
    if len(call.args) > len(names) or any(isinstance(each, ast.Starred) for each in call.args):
        raise CannotFix("its positional arguments can't be matched with their old names; pass them by keyword")
    text = edit.module.source.text
    for index in range(first, len(call.args)):
        # Before any parentheses of the argument's own.
        previous = edit.module.span(call.args[index - 1] if index else call.func)[1]
        start = edit.module.span(call.args[index])[0]
        gap = text[previous:start]
        opening = gap.find("(", gap.index("," if index else "(") + 1) if "#" not in gap else -1
        edit.insert(previous + opening if opening >= 0 else start, f"{names[index]}=")
    edit.claim(call.func)
