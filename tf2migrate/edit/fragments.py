"""LibCST trees for pieces of a file.

Printing a whole module with LibCST loses bytes (a form feed, the space in `except E :`), and its parser is slow
and recursive. So only the piece being rewritten is parsed, and the rest of the file is never regenerated.
"""

from __future__ import annotations

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from tf2migrate.errors import CannotFix

if TYPE_CHECKING:
    import libcst as cst

# LibCST's parser overflows the process's stack on very long expressions.
_MOST_OPERATORS = 2000
_MOST_UNOPENED = 50
STAND_IN = r"_tf2migrate_(\d+)_(\d+)_(\d+)_(\d+)_"


def code_of(node: cst.CSTNode, indent: str = "    ") -> str:
    import libcst as cst

    return cst.Module([], default_indent=indent).code_for_node(node)


def parse_expression(text: str) -> cst.BaseExpression:
    import libcst as cst

    # The parentheses let it span lines.
    line = cst.ensure_type(_parse(f"({text})\n").body[0], cst.SimpleStatementLine)
    value = cst.ensure_type(line.body[0], cst.Expr).value
    return value.with_changes(lpar=value.lpar[1:], rpar=value.rpar[:-1])


def parse_statement(text: str, indentation: str) -> cst.BaseStatement:
    """`text` starts at the statement's first character; its later lines have the file's own indentation."""
    import libcst as cst

    if not indentation:
        return _parse(text + "\n").body[0]
    wrapper = cst.ensure_type(_parse(f"if 1:\n{indentation}{text}\n").body[0], cst.If)
    return cst.ensure_type(wrapper.body, cst.IndentedBlock).body[0]


def statement_code(node: cst.BaseStatement, indentation: str, indent: str) -> str:
    """The inverse of parse_statement."""
    import libcst as cst

    if not indentation:
        return code_of(node, indent).rstrip("\n")
    wrapper = cst.If(cst.Integer("1"), cst.IndentedBlock([node], indent=indentation))
    return code_of(wrapper, indent).removeprefix("if 1:\n").strip()


def _parse(text: str) -> cst.Module:
    import libcst as cst

    if len(text) > _MOST_OPERATORS and len(re.findall(r"[-+*/.|&(\[]", text)) > _MOST_OPERATORS:
        raise CannotFix("the code is too long to rewrite safely")
    try:
        module = cst.parse_module(text)
        if module.code == text:
            return module
    except (cst.ParserSyntaxError, RecursionError) as error:
        raise CannotFix("the code is too unusual to rewrite safely") from error
    raise CannotFix("rewriting the code would change its layout")


def stand_in(node: ast.expr) -> str:
    return f"_tf2migrate_{node.lineno}_{node.col_offset}_{node.end_lineno}_{node.end_col_offset}_"


def comments_in(code: str) -> list[str]:
    return [token.string.rstrip() for token in _tokens(code) if token.type == tokenize.COMMENT] if "#" in code else []


def lines_inside_strings(code: str) -> set[int]:
    """The 0-based lines that continue a string, whose indentation is part of its value."""
    if "\n" not in code or not any(mark in code for mark in ('"""', "'''", "\\\n")):
        return set()
    return {
        line for token in _tokens(code) if token.type != tokenize.NL for line in range(token.start[0], token.end[0])
    }


def _tokens(code: str) -> Iterator[tokenize.TokenInfo]:
    """Of any piece of a file. Inside brackets, its indentation and the brackets that it closes are no errors."""
    with suppress(tokenize.TokenError, SyntaxError):
        yield from tokenize.generate_tokens(io.StringIO("(" * _MOST_UNOPENED + code).readline)
