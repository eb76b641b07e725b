"""Where statements sit on their lines, and how the file indents and quotes."""

from __future__ import annotations

import ast
import re

from tf2migrate.edit.fragments import lines_inside_strings
from tf2migrate.semantic.module import Module


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """The offset of the newline, or the end of a text that has none."""
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def statement_start(module: Module, statement: ast.stmt) -> int:
    """Includes the decorators."""
    decorators = getattr(statement, "decorator_list", None)
    if decorators:
        return module.source.text.rindex("@", 0, module.span(decorators[0])[0])
    return module.span(statement)[0]


def indentation(module: Module, statement: ast.stmt) -> str:
    text = module.source.text
    start = statement_start(module, statement)
    before = text[line_start(text, start) : start].rpartition("\f")[2]
    return before[: len(before) - len(before.lstrip(" \t"))]


def starts_line(module: Module, statement: ast.stmt) -> bool:
    text = module.source.text
    start = statement_start(module, statement)
    first = line_start(text, start)
    is_continuation = text.endswith("\\\n", 0, first) and "#" not in text[line_start(text, first - 1) : first]
    return not text[first:start].strip() and not is_continuation


def ends_line(module: Module, statement: ast.stmt) -> bool:
    end = module.span(statement)[1]
    text = module.source.text
    return re.fullmatch(r"[ \t\f]*;?[ \t\f]*(#.*)?", text[end : line_end(text, end)]) is not None


def indent_unit(module: Module) -> str:
    for block in module.nodes(ast.FunctionDef, ast.ClassDef, ast.With, ast.For, ast.If, ast.While, ast.Try):
        first = block.body[0]  # type: ignore[attr-defined]
        if starts_line(module, first):
            unit = indentation(module, first).removeprefix(indentation(module, block))
            if unit:
                return unit
    return "    "


def preferred_quote(module: Module) -> str:
    text = module.source.text
    return "'" if text.count("'") > text.count('"') - 3 * text.count('"""') else '"'


def indented(code: str, margin: str, unit: str) -> str:
    """Code written flush left with four spaces a level, as it is written at `margin` in a file that uses `unit`."""
    in_strings = lines_inside_strings(code)
    lines = code.split("\n")
    for number, line in enumerate(lines):
        if line.strip() and number not in in_strings:
            levels = (len(line) - len(line.lstrip(" "))) // 4
            lines[number] = margin + unit * levels + line[4 * levels :]
    return "\n".join(lines)


def shifted(code: str, old_margin: str, new_margin: str) -> str:
    """The file's own lines, moved from one margin to another. Strings keep their value."""
    in_strings = lines_inside_strings(code)
    return "\n".join(
        new_margin + line.removeprefix(old_margin) if line.strip() and number not in in_strings else line
        for number, line in enumerate(code.split("\n"))
    )
