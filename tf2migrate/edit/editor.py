"""The edits of one fix."""

from __future__ import annotations

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Container
from os.path import commonprefix
from typing import TYPE_CHECKING, overload

from tf2migrate.edit import fragments, imports, layout
from tf2migrate.errors import CannotFix
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument
from tf2migrate.source.text import Edit

if TYPE_CHECKING:
    import libcst


class Editor:
    """Code passed as `code` is written flush left with four spaces a level, and gets the file's indentation."""

    def __init__(self, module: Module, earlier_codes: Container[str] = ()) -> None:
        self.module = module
        # The rules whose fixes this pass already makes, which `module` doesn't show yet.
        self.earlier_codes = earlier_codes
        self._text = module.source.text
        self._edits: list[Edit] = []
        self._imports: list[Edit] = []
        self._claims: list[tuple[int, int]] = []
        self._dropped_comments: list[str] = []
        self._removed: dict[ast.stmt, None] = {}
        self._calls: defaultdict[ast.Call, tuple[set[ast.AST], list[str]]] = defaultdict(lambda: (set(), []))

    @property
    def indent(self) -> str:
        """One level of the file's indentation."""
        return self.module.memo(layout.indent_unit)

    def string(self, value: str) -> str:
        """A string literal in the file's usual quotes."""
        quote, literal = self.module.memo(layout.preferred_quote), ascii(value)
        return literal if quote in value else quote + literal[1:-1] + quote

    def name(self, name: str, at: ast.AST, submodule: str | None = None) -> str:
        """How to write a qualified name at `at`, importing what it needs (`submodule`, if that needs its own)."""
        spelling = imports.spell(self.module, name, at, submodule)
        if spelling.new_import:
            self.add_import(spelling.new_import, at)
        return spelling.text

    def add_import(self, statement: str, at: ast.AST) -> None:
        """Fixes that add the same import at the same place share it."""
        anchor, after = imports.import_anchor(self.module, statement, at)
        self._imports.append(self._after(anchor, statement) if after else self._before(anchor, statement))

    @overload
    def cst(self, node: ast.expr) -> libcst.BaseExpression: ...
    @overload
    def cst(self, node: ast.stmt) -> libcst.BaseStatement: ...
    def cst(self, node: ast.expr | ast.stmt) -> libcst.BaseExpression | libcst.BaseStatement:
        """The node as a LibCST tree, to change and hand back to `replace`."""
        if isinstance(node, ast.expr):
            return fragments.parse_expression(self.module.text(node))
        start, end = self._statement_span(node)
        return fragments.parse_statement(self._text[start:end], layout.indentation(self.module, node))

    def replace(self, node: ast.AST, new: str | libcst.CSTNode) -> None:
        """Text goes in as it is. A LibCST statement replaces the decorators too."""
        start, end = self.module.span(node)
        if isinstance(node, ast.Name | ast.Attribute):
            # Edits are cut down to what they change, so two new spellings of one name could otherwise be mixed.
            self._claims.append((end - 1, end))
        if not isinstance(new, str):
            import libcst

            if isinstance(node, ast.stmt) and isinstance(new, libcst.BaseStatement):
                start, end = self._statement_span(node)
                new = fragments.statement_code(new, layout.indentation(self.module, node), self.indent)
            else:
                new = fragments.code_of(new, self.indent)
                start, new = self._around_kept_code(start, new)
        self.replace_range(start, end, new)

    def _around_kept_code(self, start: int, code: str) -> tuple[int, str]:
        """Makes the edits up to the last `trees.kept` in the code, and returns where the rest goes."""
        done = 0
        for mark in re.finditer(fragments.STAND_IN, code):
            first, last = (self.module.source.offset(int(mark[at]), int(mark[at + 1])) for at in (1, 3))
            self.replace_range(start, first, code[done : mark.start()])
            # Two fixes must not both put something around the same code.
            self._claims += [(first, first + 1), (last - 1, last)] if start == first else []
            start, done = last, mark.end()
        return start, code[done:]

    def replace_range(self, start: int, end: int, text: str) -> None:
        self._edits.append(Edit(start, end, text))

    def insert(self, offset: int, text: str) -> None:
        self.replace_range(offset, offset, text)
        if "\n" not in text:  # what another fix wraps around a neighbour would get it, or not, by chance
            self._claims.append((max(offset - 1, 0), offset + 1))

    def wrap(self, node: ast.expr, before: str, after: str) -> None:
        """Leaves the node's own text free for other fixes."""
        start, end = self.module.span(node)
        self.replace_range(start, start, before)
        self.replace_range(end, end, after)
        self._claims += [(start, start + 1), (end - 1, end)]

    def claim(self, node: ast.AST) -> None:
        """Keeps other fixes out of this node for this pass: for a fix that copies its text or relies on it."""
        self._claims.append(self.module.span(node))

    def insert_before(self, statement: ast.stmt, code: str | libcst.CSTNode) -> None:
        self._edits.append(self._before(statement, _as_text(code)))

    def insert_after(self, statement: ast.stmt, code: str | libcst.CSTNode) -> None:
        self._edits.append(self._after(statement, _as_text(code)))

    def replace_statement(self, statement: ast.stmt, code: str) -> None:
        shares_line = not (layout.starts_line(self.module, statement) and layout.ends_line(self.module, statement))
        text = _joined(code) if shares_line else self._indented(code, statement).lstrip()
        self.replace_range(*self._statement_span(statement), text)

    def unwrap(self, statement: ast.With | ast.If) -> None:
        """Drops the header and moves the body up to its level. The caller sees to any `else`."""
        first, module = statement.body[0], self.module
        start, end = module.span(statement)[0], module.span(statement.body[-1])[1]
        if not layout.starts_line(module, first):
            self.replace_range(start, module.span(first)[0], "")
            return
        inner, outer = layout.indentation(module, first), layout.indentation(module, statement)
        body_start = layout.line_start(self._text, layout.statement_start(module, first))
        self.replace_range(start - len(outer), body_start, "")
        body = self._text[body_start:end]
        in_strings = fragments.lines_inside_strings(body)
        for number, line in enumerate(body.split("\n")):
            if number not in in_strings and line.startswith(inner):
                self.replace_range(body_start + len(outer), body_start + len(inner), "")
            body_start += len(line) + 1
        self.claim(statement)

    def add_decorator(self, function: ast.FunctionDef | ast.ClassDef, name: str) -> None:
        """As the innermost one."""
        self.insert(self.module.span(function)[0], f"@{name}\n{layout.indentation(self.module, function)}")

    def remove(self, statement: ast.stmt) -> None:
        """Its comments stay, and `pass` fills a block left empty."""
        self._removed[statement] = None

    def drop_comment(self, comment: str) -> None:
        """Lets this comment go with the code that it is on: for one that an earlier fix wrote."""
        self._dropped_comments.append(comment)

    def remove_import(self, *aliases: ast.alias) -> None:
        """Pass all the names to go from one statement together."""
        for statement in dict.fromkeys(map(self.module.statement, aliases)):
            names: list[ast.alias] = statement.names  # type: ignore[attr-defined]
            kept = [index for index, alias in enumerate(names) if alias not in aliases]
            if not kept:
                self.remove(statement)
                continue
            spans = [self.module.span(alias) for alias in names]
            for index in set(range(kept[-1])) - set(kept):
                self.replace_range(spans[index][0], spans[index + 1][0], "")
            self.replace_range(spans[kept[-1]][1], spans[-1][1], "")
            self._claims.append((self.module.span(statement)[0], self.module.span(statement)[0] + 1))

    def set_keyword(self, call: ast.Call, name: str, value: str | libcst.CSTNode, position: int | None = None) -> None:
        """Replaces the argument's value, or adds it by keyword."""
        present = argument(call, name, position)
        if present:
            self.replace(present, value)
        else:
            self.add_argument(call, f"{name}={_as_text(value)}")

    def add_argument(self, call: ast.Call, text: str | libcst.CSTNode) -> None:
        self._calls[call][1].append(_as_text(text))

    def remove_argument(self, call: ast.Call, value: ast.expr | ast.keyword) -> None:
        self._calls[call][0].add(value)

    def rename_keyword(self, call: ast.Call, old: str, new: str) -> None:
        start = self.module.span(next(keyword for keyword in call.keywords if keyword.arg == old))[0]
        self.replace_range(start, start + len(old), new)

    def rename_attribute(self, node: ast.Attribute, new: str) -> None:
        end = self.module.span(node)[1]
        self.replace_range(end - len(node.attr), end, new)

    def finish(self) -> tuple[list[Edit], list[Edit], list[tuple[int, int]]]:
        """The new imports, the other edits cut down to what they change, and the spans claimed."""
        for statement in self._removed:
            removal = self._removal(statement)
            self._edits = [*(_in_place_of(removal, edit) for edit in self._edits), removal]
            self._imports = [_in_place_of(removal, edit) for edit in self._imports]
        whole = self._edits + [edit for call in self._calls for edit in self._argument_edits(call)]
        edits = self._lost_comments(whole) + [self._trimmed(edit) for edit in whole]
        changing = [edit for edit in edits if edit.text or edit.start < edit.end]
        return list(dict.fromkeys(self._imports)), changing, self._claims

    def _statement_span(self, statement: ast.stmt) -> tuple[int, int]:
        return layout.statement_start(self.module, statement), self.module.span(statement)[1]

    def _indented(self, code: str, beside: ast.stmt) -> str:
        return layout.indented(code, layout.indentation(self.module, beside), self.indent)

    def _before(self, statement: ast.stmt, code: str) -> Edit:
        start = layout.statement_start(self.module, statement)
        if not layout.starts_line(self.module, statement):
            return Edit(start, start, _joined(code) + "; ")
        start -= len(layout.indentation(self.module, statement))
        return Edit(start, start, self._indented(code, statement) + "\n")

    def _after(self, statement: ast.stmt, code: str) -> Edit:
        end = self.module.span(statement)[1]
        first = self.module.block(statement)[0]
        if not (layout.ends_line(self.module, statement) and layout.starts_line(self.module, first)):
            return Edit(end, end, "; " + _joined(code))
        end = layout.line_end(self._text, end)
        return Edit(end, end, "\n" + self._indented(code, first))

    def _removal(self, statement: ast.stmt) -> Edit:
        module, text = self.module, self._text
        start, end = self._statement_span(statement)
        block = module.block(statement)
        if block is not module.tree.body and all(item in self._removed for item in block) and statement is block[0]:
            return Edit(start, end, "pass")
        if block is not module.tree.body and len(block) < 10:
            # Two fixes must not each remove the statement that the other counts on to remain.
            self._claims.append((module.span(block[0])[0], module.span(block[0])[0] + 1))
        if not layout.ends_line(module, statement):
            return Edit(start, module.span(block[block.index(statement) + 1])[0], "")
        if not layout.starts_line(module, statement):
            previous = block[block.index(statement) - 1]
            return Edit(start, end, "pass") if previous in self._removed else Edit(module.span(previous)[1], end, "")
        end = min(layout.line_end(text, end) + 1, len(text))
        return Edit(start - len(layout.indentation(module, statement)), end, "")

    def _argument_edits(self, call: ast.Call) -> list[Edit]:
        from tf2migrate.edit.arguments import argument_edits

        # A new argument goes where another fix would close its brackets around the last one.
        last = max((self.module.span(each)[1] for each in (*call.args, *call.keywords)), default=None)
        self._claims += [(end - 1, end) for end in (self.module.span(call)[1], last) if end]
        return argument_edits(self.module, call, *self._calls[call])

    def _trimmed(self, edit: Edit) -> Edit:
        old, new = self._text[edit.start : edit.end], edit.text
        head = len(commonprefix([old, new]))
        tail = len(commonprefix([old[head:][::-1], new[head:][::-1]]))
        if old and old != new and head + tail == len(old):
            # Keep hold of one character, so that two rewrites of one node are seen to collide.
            head, tail = (head - 1, tail) if head else (head, tail - 1)
        return Edit(edit.start + head, edit.end - tail, new[head : len(new) - tail])

    def _lost_comments(self, edits: list[Edit]) -> list[Edit]:
        """Insertions that keep, on lines of their own, the comments that these edits would drop."""
        kept = Counter(comment for edit in edits for comment in fragments.comments_in(edit.text))
        kept.update(self._dropped_comments)
        rescued = []
        for edit in edits:
            for comment in fragments.comments_in(self._text[edit.start : edit.end]):
                kept[comment] -= 1
                if kept[comment] < 0:
                    start, margin = self._line_of_statement_at(edit.start)
                    rescued.append(Edit(start, start, f"{margin}{comment}\n"))
        return rescued

    def _line_of_statement_at(self, offset: int) -> tuple[int, str]:
        found = (0, "")
        end_of_line = layout.line_end(self._text, offset)
        for kind, nodes in self.module.index.by_type.items():
            for node in nodes if issubclass(kind, ast.stmt) else ():
                start = layout.statement_start(self.module, node)
                if found[0] < start <= end_of_line and layout.starts_line(self.module, node):
                    found = (layout.line_start(self._text, start), layout.indentation(self.module, node))
        return found


def _as_text(code: str | libcst.CSTNode) -> str:
    return code if isinstance(code, str) else fragments.code_of(code)


def _in_place_of(removal: Edit, edit: Edit) -> Edit:
    """Lines inserted after a line that goes take its place."""
    if removal.start < edit.start == edit.end == removal.end - 1 and edit.text.startswith("\n"):
        return Edit(removal.start, removal.start, edit.text[1:] + "\n")
    return edit


def _joined(code: str) -> str:
    """Simple statements, for a line that is shared with others."""
    lines = [line for line in code.split("\n") if line.strip()]
    if any(line[0].isspace() or line.endswith(":") or fragments.comments_in(line) for line in lines):
        raise CannotFix("the statement shares its line with another; give it a line of its own")
    return "; ".join(lines)
