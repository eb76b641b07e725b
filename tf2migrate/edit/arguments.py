"""Adding and removing a call's arguments with LibCST, in the layout that the call already has."""

from __future__ import annotations

import ast

import libcst as cst

from tf2migrate.analysis.syntax import position
from tf2migrate.edit import fragments

_TIGHT = cst.SimpleWhitespace("")
_SPACED_COMMA = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))


def rewritten(call: ast.Call, text: str, removed: set[ast.AST], added: list[str]) -> str:
    """`text`, the call's parenthesised arguments, without those `removed` and with those `added`."""
    parsed = cst.ensure_type(fragments.parse_expression("f" + text), cst.Call)
    written: list[ast.AST] = sorted([*call.args, *call.keywords], key=position)
    gone = [item in removed or (isinstance(item, ast.keyword) and item.value in removed) for item in written]
    kept = [arg for arg, is_gone in zip(parsed.args, gone, strict=True) if not is_gone]
    new = [cst.ensure_type(fragments.parse_expression(f"f({code})"), cst.Call).args[0] for code in added]
    if not kept + new:
        return "()"
    result = kept + new
    if parsed.args:
        separator = _separator(parsed)
        if new and kept and not gone[-1]:
            result[len(kept) - 1] = _followed_by_more(kept[-1], separator)
        for index in range(len(kept), len(result) - 1):
            result[index] = result[index].with_changes(comma=separator)
        if new or gone[-1]:
            result[-1] = _closing(result[-1], parsed.args[-1])
    return fragments.code_of(parsed.with_changes(args=result))[1:]


def _separator(call: cst.Call) -> cst.Comma:
    """A new line if the call has one argument to a line, else a space."""
    gaps = [arg.comma.whitespace_after for arg in call.args[:-1] if isinstance(arg.comma, cst.Comma)]
    if not gaps and isinstance(_trailing(call.args[-1]), cst.ParenthesizedWhitespace):
        gaps = [call.whitespace_before_args]
    if gaps and all(isinstance(gap, cst.ParenthesizedWhitespace) for gap in gaps):
        return cst.Comma(whitespace_after=_uncommented(gaps[-1]))
    return _SPACED_COMMA


def _trailing(arg: cst.Arg) -> cst.BaseParenthesizableWhitespace:
    if isinstance(arg.whitespace_after_arg, cst.ParenthesizedWhitespace) or not isinstance(arg.comma, cst.Comma):
        return arg.whitespace_after_arg
    return arg.comma.whitespace_after


def _uncommented(gap: cst.BaseParenthesizableWhitespace) -> cst.BaseParenthesizableWhitespace:
    if isinstance(gap, cst.ParenthesizedWhitespace):
        return gap.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())
    return gap


def _followed_by_more(arg: cst.Arg, separator: cst.Comma) -> cst.Arg:
    """The former last argument, with its comment still beside it."""
    gap = _trailing(arg)
    if isinstance(gap, cst.ParenthesizedWhitespace) and (gap.first_line.comment or gap.empty_lines):
        below = separator.whitespace_after
        margin = below.last_line if isinstance(below, cst.ParenthesizedWhitespace) else gap.last_line
        separator = cst.Comma(whitespace_after=gap.with_changes(last_line=margin))
    return arg.with_changes(comma=separator, whitespace_after_arg=_TIGHT)


def _closing(arg: cst.Arg, former_last: cst.Arg) -> cst.Arg:
    """The new last argument, followed by the trailing comma and line break that the former one had."""
    gap, own = _uncommented(_trailing(former_last)), _trailing(arg)
    if isinstance(gap, cst.ParenthesizedWhitespace) and isinstance(own, cst.ParenthesizedWhitespace):
        gap = gap.with_changes(first_line=own.first_line)
    comma = cst.Comma() if isinstance(former_last.comma, cst.Comma) else cst.MaybeSentinel.DEFAULT
    return arg.with_changes(comma=comma, whitespace_after_arg=gap)
