"""Rewrites Python 2's syntax, with fissix. What a name or an operator means is left to the rules."""

import io
import logging
import re
from functools import cache
from typing import Any

from fissix import fixer_base, pytree, refactor
from fissix.fixes import fix_print, fix_tuple_params
from fissix.pgen2 import parse, token, tokenize

from tf2migrate.source.syntax import parse_python
from tf2migrate.source.text import SourceError

_FIXERS = ("except", "exec", "ne", "numliterals", "paren", "raise", "repr")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


class _Print(fix_print.FixPrint):
    def transform(self, node: Any, results: Any) -> Any:
        """`print(a, b)` stays a call, although Python 2 showed the two as a tuple."""
        arguments = [] if "bare" in results else node.children[1:]
        if len(arguments) == 1 and arguments[0].type == self.syms.atom and arguments[0].children[0].value == "(":
            return None
        return super().transform(node, results)


class _TupleParameters(fix_tuple_params.FixTupleParams):
    def new_name(self, template: str = "packed") -> str:
        return str(super().new_name(template))


class _Strings(fixer_base.BaseFix):
    r"""`ur""` is gone, and `\U`, as in "C:\Users", meant itself in a plain string."""

    _accept_type = token.STRING

    def start_tree(self, tree: Any, filename: str) -> None:
        super().start_tree(tree, filename)
        self._plain_is_unicode = "unicode_literals" in tree.future_features

    def match(self, node: Any) -> bool:
        return "\\" in node.value or node.value[:2].lower() == "ur"

    def transform(self, node: Any, results: Any) -> Any:
        value = node.value
        if value[:2].lower() == "ur":
            has_code_points = "\\u" in value.lower()
            value = value[0] + _escaped(value[2:], keep="uU") if has_code_points else value[1:]
        elif value[0] in "'\"" and not self._plain_is_unicode:
            value = _ESCAPE.sub(lambda match: "\\" + match[0] if match[1] in "uUN" else match[0], value)
        return None if value == node.value else pytree.Leaf(token.STRING, value, prefix=node.prefix)


def _escaped(raw: str, keep: str) -> str:
    return _ESCAPE.sub(lambda match: match[0] if match[1] in keep else match[0].replace("\\", "\\\\"), raw)


class _Tool(refactor.RefactoringTool):
    def get_fixers(self) -> tuple[list[Any], list[Any]]:
        before, after = super().get_fixers()
        return before, after + [fixer(self.options, self.fixer_log) for fixer in (_Print, _TupleParameters, _Strings)]

    def log_error(self, message: str, *arguments: Any) -> None:
        raise  # called while the parser's error is being handled


@cache
def _tool(print_is_function: bool) -> _Tool:
    tool = _Tool([f"fissix.fixes.fix_{name}" for name in _FIXERS], {"print_function": print_is_function})
    tool.logger.setLevel(logging.ERROR)
    return tool


def converted_text(text: str) -> str | None:
    """None unless the result is valid Python 3."""
    # Files that were half ported by hand have `print(x, end="")` beside other old syntax.
    for print_is_function in (False, True):
        try:
            result = str(_tool(print_is_function).refactor_string(text + "\n", "<source>"))[:-1]
            if _mixes_tabs(result):
                result = _with_spaces(result)
            parse_python(result)
        except (parse.ParseError, tokenize.TokenError, SyntaxError, SourceError, RecursionError):
            continue
        return result
    return None


def _mixes_tabs(text: str) -> bool:
    try:
        parse_python(text)
    except SourceError:
        return "\t" in text
    return False


def _with_spaces(text: str) -> str:
    """Python 2 took a tab to reach the next multiple of eight columns. Strings keep theirs."""
    lines = text.split("\n")
    inside_strings = {
        number
        for kind, _, start, end, _ in tokenize.generate_tokens(io.StringIO(text + "\n").readline)
        if kind == token.STRING
        for number in range(start[0], end[0])
    }
    for number, line in enumerate(lines):
        if number not in inside_strings and (code := line.lstrip(" \t")):
            lines[number] = line[: -len(code)].expandtabs(8) + code
    return "\n".join(lines)
