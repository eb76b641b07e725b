"""Adding and removing a call's arguments with LibCST, in the layout that the call already has."""

from __future__ import annotations

import ast
import re

import libcst as cst

from tf2migrate.edit import fragments
from tf2migrate.errors import CannotFix
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.syntax import position
from tf2migrate.source.text import Edit

_OPENING = re.compile(r"(?:[\s)\\]|#.*\n)*\(")
# Takes each argument's place while the call is laid out, so that no argument is parsed or printed.
_STAND_IN = "_tf2migrate_argument_"
_TIGHT = cst.SimpleWhitespace("")
_SPACED_COMMA = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))


def argument_edits(module: Module, call: ast.Call, removed: set[ast.AST], added: list[str]) -> list[Edit]:
    """Edits of what lies between the arguments that stay, which leaves those free for other edits."""
    text = module.source.text
    opening = _OPENING.match(text, module.span(call.func)[1])
    assert opening is not None
    first, last = opening.end(), module.span(call)[1] - 1
    written: list[ast.AST] = sorted([*call.args, *call.keywords], key=position)
    spans = [module.span(item) for item in written]
    if spans and spans[0][0] < first:
        raise CannotFix("the call's only argument is a generator without parentheses of its own")
    gone = [item in removed or (isinstance(item, ast.keyword) and item.value in removed) for item in written]
    skeleton = _STAND_IN.join(text[start:end] for start, end in _gaps(first, spans, last))
    kept = [span for span, is_gone in zip(spans, gone, strict=True) if not is_gone]
    between = _rearranged(skeleton, gone, added).split(_STAND_IN)
    return [Edit(*gap, new) for gap, new in zip(_gaps(first, kept, last), between, strict=True)]


def _gaps(first: int, spans: list[tuple[int, int]], last: int) -> list[tuple[int, int]]:
    return list(zip([first, *(end for _, end in spans)], [*(start for start, _ in spans), last], strict=True))


def _rearranged(skeleton: str, gone: list[bool], added: list[str]) -> str:
    parsed = cst.ensure_type(fragments.parse_expression(f"f({skeleton})"), cst.Call)
    kept = [arg for arg, is_gone in zip(parsed.args, gone, strict=True) if not is_gone]
    new = [cst.ensure_type(fragments.parse_expression(f"f({code})"), cst.Call).args[0] for code in added]
    result = kept + new
    if result and parsed.args:
        separator = _separator(parsed)
        if new and kept and not gone[-1]:
            result[len(kept) - 1] = _followed_by_more(kept[-1], separator)
        for index in range(len(kept), len(result) - 1):
            result[index] = result[index].with_changes(comma=separator)
        if new or gone[-1]:
            result[-1] = _closing(result[-1], parsed.args[-1])
    return fragments.code_of(parsed.with_changes(args=result))[2:-1] if result else ""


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
