"""Writes a module's statements as the plan says, keeping the text and the comments of the source.

Text is built as lists of lines, flush left. Control characters mark what is settled only at the end.
"""

from __future__ import annotations

import ast
import re
from enum import Enum
from typing import Any

from tf2migrate.edit import layout
from tf2migrate.native.plan.decisions import COMPOUND, Helper
from tf2migrate.native.record import shapes
from tf2migrate.native.record.trace import Site
from tf2migrate.native.record.values import Variable
from tf2migrate.native.tf.initializers import KERAS_DRAWS
from tf2migrate.native.write import imports
from tf2migrate.native.write.speller import NEW_LINE, STRING_BREAK, Speller, _parts

Lines = list[str]
KERAS_2 = "# Keras 2, for "  # starts the comment that the plain fix puts on TF_USE_LEGACY_KERAS
VERBATIM = "\1"  # starts a line that keeps its own indentation
AROUND_DEF = "\2"  # as many blank lines as a definition gets
SOFT_BLANK = "\3"  # a blank line, unless there is one already


class Side(Enum):
    WHOLE = 0
    SETUP = 1
    TRACED = 2


class Writer:
    def __init__(self, speller: Speller) -> None:
        self.speller, self.plan, self.module = speller, speller.plan, speller.module
        self.source = speller.source
        self.unit = self.module.memo(layout.indent_unit)
        self._commented: set[ast.AST] = set()
        self._sites: dict[ast.AST, list[Site]] = {}
        for sites in self.plan.sites.values():
            self._sites.setdefault(sites[0].step.node, []).append(sites[0])

    def definition(self, item: Any) -> Lines:
        raise NotImplementedError

    def indented(self, lines: Lines, margin: str | None = None) -> Lines:
        margin = self.unit if margin is None else margin
        return [line if not line or line[0] in (VERBATIM, AROUND_DEF, SOFT_BLANK) else margin + line for line in lines]

    def margin(self, node: ast.stmt) -> str:
        start = self.module.span(node)[0]
        line = self.source[layout.line_start(self.source, start) : start]
        return line[: len(line) - len(line.lstrip())]

    def flush(self, text: str, margin: str, *, first_too: bool = False) -> Lines:
        lines: Lines = []
        for number, line in enumerate(text.split("\n")):
            if line and (number or first_too):
                line = line[len(margin) :] if line.startswith(margin) and line.strip() else VERBATIM + line
            lines += line.split(NEW_LINE)
        return lines

    def _leading_start(self, node: ast.stmt) -> int:
        start = layout.line_start(self.source, layout.statement_start(self.module, node))
        while start:
            above = layout.line_start(self.source, start - 1)
            if self.source[above:start].strip()[:1] not in ("", "#"):
                break
            start = above
        return start

    def leading(self, node: ast.stmt, *, moved: bool = False) -> Lines:
        """The comments and blank lines above a statement. A statement that is written twice gets them once."""
        if not layout.starts_line(self.module, node) or node in self._commented:
            return []
        self._commented.add(node)
        end = layout.line_start(self.source, layout.statement_start(self.module, node))
        text = self.source[self._leading_start(node) : end]
        lines = self.flush(text[:-1], self.margin(node), first_too=True) if text else []
        return [SOFT_BLANK if moved and not line.strip(VERBATIM + " \t") else line for line in lines]

    def trailing(self, node: ast.stmt) -> str:
        end = self.module.span(node)[1]
        rest = self.source[end : layout.line_end(self.source, end)]
        return rest if layout.ends_line(self.module, node) else ""

    def comments(self, node: ast.stmt) -> Lines:
        """What remains of a statement that goes."""
        remark = (
            self.trailing(node).strip("; \t") if node not in self._commented and not isinstance(node, COMPOUND) else ""
        )
        return [*self.leading(node, moved=True), *filter(None, [remark])]

    def block(self, statements: list[ast.stmt], side: Side = Side.WHOLE) -> Lines:
        lines: Lines = []
        previous: ast.stmt | None = None
        for node in statements:
            written = self.statement(node, side)
            stays = len(written) == 1 and not isinstance(node, COMPOUND)
            if previous and stays and not layout.starts_line(self.module, node):
                lines[-1] += "; " + written[0]
            else:
                lines += written
            added = self._after(node) if side is Side.WHOLE else []
            if isinstance(node, ast.Return) and added:
                kept = self._result(node, [])
                lines[len(lines) - len(written) :] = [
                    *(written if node in self.plan.deferred else []),
                    *added,
                    *(kept if node in self.plan.deferred else written),
                ]
            else:
                lines += added
            previous = node if has_code(written[-1:]) and not added else None
        return lines

    def _after(self, node: ast.stmt) -> Lines:
        lines: Lines = []
        for item in self.plan.after.get(node, ()):
            lines += [item] if isinstance(item, str) else [AROUND_DEF, *self.definition(item), AROUND_DEF]
        if node in self.plan.trace.seeds:
            lines.append(self.speller.pieces(["{random}.seed(", self.plan.trace.seeds[node], f")  # {KERAS_DRAWS}"]))
        return lines

    def statement(self, node: ast.stmt, side: Side) -> Lines:
        outer, self.speller.in_setup = (
            self.speller.in_setup,
            side is Side.SETUP or (side is Side.WHOLE and self.speller.in_setup),
        )
        lines = self._statement(node, side)
        self.speller.in_setup = outer
        return lines

    def _statement(self, node: ast.stmt, side: Side) -> Lines:
        plan = self.plan
        if node in plan.trace.erased:
            return [*self.comments(node), *self.remarks(node)] if side is not Side.SETUP else []
        if side is Side.WHOLE and node in plan.deferred:
            used = any(node is unit.node for function in plan.functions for unit in function.first.units)
            made = self.statement(node, Side.SETUP)
            gap = [SOFT_BLANK] if not self.source[self._leading_start(node) :].partition("\n")[0].strip() else []
            return [*gap, *made] if used else self.comments(node)
        if isinstance(node, COMPOUND) and (side is Side.WHOLE or node in plan.split):
            return self.compound(node, side)
        if side is Side.SETUP and node not in plan.setup:
            return self.hoists(node)
        if side is Side.TRACED and node in plan.setup:
            return []
        if node in plan.helpers:
            return [*self.leading(node), *self.helper(plan.helpers[node])]
        if isinstance(node, (*COMPOUND, ast.FunctionDef, ast.ClassDef)):
            return self.compound(node, Side.WHOLE, moved=side is not Side.WHOLE)
        is_repeat = node in self._commented
        above = self.leading(node, moved=side is not Side.WHOLE)
        remarks = self.remarks(node) if side is not Side.TRACED else [*self.comparisons(node), *self.first_time(node)]
        lines = self.simple(node)
        if not lines:
            return [*above, *filter(None, [self.trailing(node).strip() * (KERAS_2 not in self.trailing(node))])]
        lines[-1] += self.trailing(node) if not is_repeat else ""
        return [*above, *remarks, *lines]

    def remarks(self, node: ast.AST) -> Lines:
        remarks = self.plan.trace.remarks
        parts = [part for part in ast.walk(node) if part in remarks] if remarks else []
        return [line for part in parts for text in remarks[part] for line in self.speller.pieces(text).split(NEW_LINE)]

    def simple(self, node: ast.stmt) -> Lines:
        speller, plan = self.speller, self.plan
        if isinstance(node, ast.Import | ast.ImportFrom):
            return self.flush(text, self.margin(node)) if (text := imports.converted(speller, node)) else []
        if imports.is_scaffolding(speller, node):
            return []
        if isinstance(node, ast.Return) and (node in plan.added or any(n in plan.dropped for n in ast.walk(node))):
            return self._result(node, node.value.elts if isinstance(node.value, ast.Tuple) else [node.value])
        target = node.targets[0] if isinstance(node, ast.Assign) else None
        targets = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
        if isinstance(node, ast.Assign) and (node in plan.added or any(part in plan.dropped for part in targets)):
            kept = [
                *(speller.text(part) for part in targets if part and part not in plan.dropped),
                *speller.additions(node),
            ]
            return self.flush(f"{', '.join(kept)} = " * bool(kept) + speller.text(node.value), self.margin(node))
        return self.flush(speller.text(node), self.margin(node))

    def _result(self, node: ast.Return, parts: list[Any]) -> Lines:
        kept = [
            *(self.speller.text(p) for p in parts if p and p not in self.plan.dropped),
            *self.speller.additions(node),
        ]
        return self.flush(f"return {', '.join(kept)}", self.margin(node)) if kept else []

    def hoists(self, node: ast.stmt) -> Lines:
        lines: Lines = []
        for site in sorted(self._sites.get(node, ()), key=lambda site: self.module.span(site.node)[1]):
            if site.node in self.plan.state_names:
                is_lazy = site.node in self.plan.trace.lazy
                lines += [f"{self.speller.state_name(site)} = None"] if is_lazy else self.making(site)
        return lines

    def making(self, site: Site) -> Lines:
        made = self.speller.agreed(site.node, map(self.speller.construct, self.plan.sites[site.node]))
        assignment = self.flush(f"{self.speller.state_name(site)} = {made}", self.margin(site.step.node))
        return [*self.remarks(site.node), *assignment]

    def comparisons(self, node: ast.stmt) -> Lines:
        """The remarks that go with a statement into its step. The others go with the state that it makes."""
        parts = ast.walk(node) if self.plan.trace.remarks else ()
        return [line for part in parts if isinstance(part, ast.Compare) for line in self.remarks(part)]

    def first_time(self, node: ast.stmt) -> Lines:
        lines: Lines = []
        for site in (site for site in self._sites.get(node, ()) if site.node in self.plan.trace.lazy):
            lines += [f"if {self.speller.state_name(site)} is None:", *self.indented(self.making(site))]
        return lines

    def compound(self, node: Any, side: Side, *, moved: bool = False) -> Lines:
        if isinstance(node, ast.With):
            return self.with_block(node, side)
        above = self.leading(node, moved=moved or side is not Side.WHOLE) if side is not Side.SETUP else []
        clauses = [node.body, *(handler.body for handler in getattr(node, "handlers", ()))]
        clauses += [getattr(node, "orelse", []), getattr(node, "finalbody", [])]
        start, lines, kept = layout.statement_start(self.module, node), [], 0
        for body in filter(None, clauses):
            if self.source.startswith("elif", self.module.span(body[0])[0]):
                rest = self.compound(body[0], side if body[0] in self.plan.split or side is Side.SETUP else Side.WHOLE)
                lines += rest
                kept = len(lines) if has_code(rest) else kept
                break
            inner = self.block(body, side)
            header = self.header(node, body, start)
            if isinstance(node, ast.For) and node in self.plan.collected and side is not Side.WHOLE:
                header, inner = self.collecting(node, side, header, inner)
            lines += self.under(header, body, inner, node)
            kept = len(lines) if has_code(inner) or side is Side.WHOLE else kept
            start = layout.line_end(self.source, self.module.span(body[-1])[1]) + 1
        is_version_check = isinstance(node, ast.If) and shapes.mentions(node.test, "__version__")
        if is_version_check and all(re.fullmatch(r"\s*(pass)?|(if|else)\b[^#]*:|[\x01\x03]", line) for line in lines):
            return above
        return [*above, *lines[:kept]]

    def header(self, node: Any, body: list[ast.stmt], start: int) -> Lines:
        own_line = layout.starts_line(self.module, body[0])
        end = self._leading_start(body[0]) - 1 if own_line else self.module.span(body[0])[0]
        parts = [part for part in _parts(node) if not isinstance(part, ast.stmt)]
        parts = [
            inner
            for part in parts
            for inner in (filter(None, [part.type]) if isinstance(part, ast.ExceptHandler) else [part])
        ]
        if isinstance(node, ast.FunctionDef) and (
            node in self.plan.added or any(part in self.plan.dropped for part in parts)
        ):
            decorators = [f"@{self.speller.text(decorator)}" for decorator in node.decorator_list]
            return [*decorators, f"def {node.name}({self.signature(node, None, self.speller.additions(node))}):"]
        text = self.speller.between(start, end, [part for part in parts if start <= self.module.span(part)[0] < end])
        return self.flush(text if own_line else text.rstrip(), self.margin(node), first_too=body is not node.body)

    def signature(self, node: ast.FunctionDef, names: list[str] | None, extra: list[str]) -> str:
        args = node.args
        positional = [*args.posonlyargs, *args.args]
        defaults = dict(zip(reversed(positional), reversed(args.defaults), strict=False))
        defaults |= {arg: default for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True) if default}

        def spelled(some: list[ast.arg]) -> list[str]:
            kept = [arg for arg in some if arg not in self.plan.dropped and (names is None or arg.arg in names)]
            return [
                self.module.text(arg) + (f"={self.speller.text(defaults[arg])}" if arg in defaults else "")
                for arg in kept
            ]

        first, last = spelled(positional), [*spelled(args.kwonlyargs), *extra]
        needs_star = last and (args.kwonlyargs or any("=" in item for item in first))
        star = [f"*{args.vararg.arg}"] if args.vararg else ["*"] * bool(needs_star)
        return ", ".join([*first, *star, *last, *([f"**{args.kwarg.arg}"] if args.kwarg else [])])

    def under(self, header: Lines, body: list[ast.stmt], inner: Lines, node: ast.stmt) -> Lines:
        inner = inner if has_code(inner) else [*inner, "pass"]
        if layout.starts_line(self.module, body[0]):
            return [*header, *self.indented(inner, self.margin(body[0])[len(self.margin(node)) :] or None)]
        return [*header[:-1], f"{header[-1]} {inner[0]}"] if len(inner) == 1 else [*header, *self.indented(inner)]

    def collecting(self, node: ast.For, side: Side, header: Lines, inner: Lines) -> tuple[Lines, Lines]:
        helper = self.plan.helpers.get(self.module.function(node))  # type: ignore[arg-type]
        lists = {
            name: ("self." if helper and helper.class_name else "") + items
            for name, items in self.plan.collected[node].items()
        }
        if side is Side.SETUP:
            return [*(f"{items} = []" for items in lists.values()), *header], [
                *inner,
                *(f"{items}.append({name})" for name, items in lists.items()),
            ]
        counters = [name.id for name in ast.walk(node.target) if isinstance(name, ast.Name)]
        if any(re.search(rf"\b{name}\b", "\n".join(inner)) for name in counters):
            target = self.speller.text(node.target)
            lists = {
                (target if isinstance(node.target, ast.Name) else f"({target})"): self.speller.text(node.iter),
                **lists,
            }
        source = (
            f"zip({', '.join(lists.values())})"
            if len(lists) > 1
            else next(iter(lists.values()), self.speller.text(node.iter))
        )
        return [f"for {', '.join(lists) or '_'} in {source}:"], inner

    def with_block(self, node: ast.With, side: Side) -> Lines:
        plan = self.plan
        above = self.leading(node) if side is not Side.SETUP else []
        inner = self.block(node.body, side)
        steps = [step for step in plan.trace.steps if step.node is node]
        names_variables = any(
            isinstance(site.owner, Variable) for s in steps for inner_step in s.walk() for site in inner_step.sites
        )
        is_traced = (
            any(outer.node in plan.deferred for step in steps for outer in step.outwards()) and side is Side.WHOLE
        )
        is_lazy = any(part in plan.trace.lazy for part in ast.walk(node)) if plan.trace.lazy else False
        keeps_scopes = (names_variables and side is not Side.TRACED) or is_traced or is_lazy or not steps

        def stays(item: ast.withitem) -> bool:
            is_scope = (self.module.called(item.context_expr) or "").endswith("_scope")
            return item not in plan.trace.erased and (keeps_scopes or not is_scope)

        items = list(filter(stays, node.items))
        end = self._leading_start(node.body[0]) - 1 if layout.starts_line(self.module, node.body[0]) else 0
        last = max(self.module.span(item.optional_vars or item.context_expr)[1] for item in node.items)
        remark = self.source[last:end].partition(":")[2] if side is not Side.SETUP else ""
        if not items or (side is not Side.WHOLE and not has_code(inner)):
            soft = [SOFT_BLANK if not line.strip(VERBATIM + " ") else line for line in above]
            return [*soft, *filter(None, [remark.strip()]), *inner]
        if len(items) == len(node.items) and not any(item.optional_vars in plan.dropped for item in items):
            header = self.header(node, node.body, self.module.span(node)[0])
        else:
            targets = [
                f" as {self.speller.text(i.optional_vars)}"
                if i.optional_vars and i.optional_vars not in plan.dropped
                else ""
                for i in items
            ]
            spelled = ", ".join(
                self.speller.text(item.context_expr) + target for item, target in zip(items, targets, strict=True)
            )
            header = self.flush(f"with {spelled}:{remark}", self.margin(node))
        return [*above, *self.under(header, node.body, inner, node)]

    def helper(self, helper: Helper) -> Lines:
        node = helper.node
        has_docstring = ast.get_docstring(node) is not None
        docstring = self.statement(node.body[0], Side.WHOLE) if has_docstring else []
        body = node.body[has_docstring:]
        setup, traced = self.block(body, Side.SETUP), self.block(body, Side.TRACED)
        call = self.signature(node, helper.call_parameters, self.speller.additions(node))
        if not helper.class_name:
            first = self.signature(node, [node.args.args[0].arg, *helper.setup_parameters], [])
            inner = [f"def apply({call}):", *self.indented(traced), SOFT_BLANK, "return apply"]
            return [f"def {node.name}({first}):", *self.indented([*docstring, *setup, SOFT_BLANK, *inner])]
        first = self.signature(node, helper.setup_parameters, ["name=None"] * helper.is_template)
        kept = [f"self.{name} = {name}" for name in helper.setup_parameters if name in helper.attributes]
        if helper.is_template:
            start = ["super().__init__(name=name)", *kept, "with self.name_scope:", *self.indented(setup)]
        else:
            start = ["super().__init__()", *setup]
        methods = [
            f"def __init__({', '.join(filter(None, ['self', first]))}):",
            *self.indented(start),
            SOFT_BLANK,
            f"def __call__({', '.join(filter(None, ['self', call]))}):",
            *self.indented(traced),
        ]
        body_lines = [*docstring, *[SOFT_BLANK] * has_docstring, *methods]
        return [f"class {helper.class_name}({self.speller.tf}.Module):", *self.indented(body_lines)]

    def finished(self, lines: Lines) -> str:
        body = self.module.tree.body
        rest = self.source[layout.line_end(self.source, self.module.span(body[-1])[1]) :] if body else self.source
        return ("\n".join(_spaced(lines)) + rest).replace(VERBATIM, "").replace(STRING_BREAK, "\n")


def has_code(lines: Lines) -> bool:
    return any(line.lstrip(VERBATIM + AROUND_DEF + SOFT_BLANK + " \t")[:1] not in ("", "#") for line in lines)


def _spaced(lines: Lines) -> Lines:
    done: Lines = []
    gap: Lines = []
    for line in lines:
        if not line.strip(VERBATIM + AROUND_DEF + SOFT_BLANK + " \t"):
            gap.append(line)
            continue
        if AROUND_DEF in gap or SOFT_BLANK in gap:
            written = sum(blank not in (AROUND_DEF, SOFT_BLANK) for blank in gap)
            at_top = not line[0].isspace()
            count = 2 if at_top and AROUND_DEF in gap else min(max(written, 1), 2 if at_top else 1)
            opens_block = not done or (done[-1].partition("#")[0].rstrip().endswith(":") and not at_top)
            gap = [""] * (0 if opens_block else count)
        done += [*gap, line]
        gap = []
    return done
