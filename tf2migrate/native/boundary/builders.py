"""Finds each row of statements that builds the model, and makes a function of it that steps can trace."""

from __future__ import annotations

import ast
from functools import partial

from tf2migrate.edit import layout
from tf2migrate.edit.editor import Editor
from tf2migrate.native.boundary import markers, vocabulary
from tf2migrate.native.boundary.builder_names import Names, names_of
from tf2migrate.native.boundary.effects import Effect, Effects, is_traced_already
from tf2migrate.native.boundary.plan import TRACED, Plan
from tf2migrate.native.boundary.project_code import Unit, is_called_by_a_framework, own_nodes
from tf2migrate.native.record import shapes
from tf2migrate.semantic.module import Module

_BLOCKS = ("body", "orelse", "finalbody")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_WIDEST = 90


def plan_builders(plan: Plan, effects: Effects) -> None:
    finder = _Finder(plan, effects)
    hosts = [
        unit
        for unit in plan.code.units
        if unit.node is unit.module.tree
        or effects.of_unit(unit) & Effect.ONCE
        or (hasattr(unit.node, "name") and is_called_by_a_framework(unit))
    ]
    for unit in hosts:
        if not isinstance(unit.node, ast.If) and not is_traced_already(unit):
            finder.search(unit.module, unit.node.body)
            hosts += [other for other in finder.also_hosts if other not in hosts]


class _Finder:
    def __init__(self, plan: Plan, effects: Effects) -> None:
        self._plan, self._effects = plan, effects
        self.also_hosts: list[Unit] = []
        asks_about_reuse = any(module.attributes("reuse") for module in plan.code.modules.values())
        self._replaced_scopes = ["name_scope", *["variable_scope"] * asks_about_reuse]

    def search(self, module: Module, block: list[ast.stmt]) -> None:
        row: list[ast.stmt] = []
        length = 0
        for statement in block:
            effect = self._effects.of(module, statement)
            if effect == Effect.BUILDS and not _must_stay(module, statement):
                row.append(statement)
                length = len(row)
            elif effect or self._ends_a_row(module, statement):
                self._plan_row(module, row[:length])
                row, length = [], 0
                self._look_into(module, statement, effect)
            elif row:
                row.append(statement)
        self._plan_row(module, row[:length])

    def _ends_a_row(self, module: Module, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.FunctionDef):
            return bool(self._effects.of_unit(Unit(module, statement)) & Effect.ONCE)
        is_fixed = isinstance(statement, ast.ClassDef) or _must_stay(module, statement)
        return is_fixed or self._effects.is_costly(module, statement)

    def _look_into(self, module: Module, statement: ast.stmt, effect: Effect) -> None:
        self.also_hosts += self._effects.alternatives(module, statement)
        for item in statement.items if isinstance(statement, ast.With) else ():
            scope = vocabulary.called(module, item.context_expr)
            if scope in self._replaced_scopes and self._plan.covers(module, item):
                self._plan.rename(module, item.context_expr.func, f"{TRACED}.{scope}", suits_sessions=True)  # type: ignore[attr-defined]
        if Effect.BUILDS not in effect:
            return
        blocks = [getattr(statement, name, []) for name in _BLOCKS] if not isinstance(statement, _DEFINITIONS) else []
        blocks += [part.body for part in (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ()))]
        inner = {each for block in blocks for each in block} | {*getattr(statement, "handlers", ())}
        for part in (part for part in ast.iter_child_nodes(statement) if part not in inner):
            is_scope = vocabulary.called(module, getattr(part, "context_expr", None)) in vocabulary.SCOPES
            if Effect.BUILDS in self._effects.of(module, part) and not is_scope:
                reason = "this both builds the model and runs it, or writes a file"
                node = getattr(part, "context_expr", part)
                self._plan.decline(module, node, reason, "build the tensors in a statement of their own")
        for block in blocks:
            self.search(module, block)

    def _plan_row(self, module: Module, row: list[ast.stmt]) -> None:
        plan = self._plan
        if not row or not plan.covers(module, row[0]):
            return
        if _is_elif(module, row[0]):
            self._look_into(module, row[0], Effect.BUILDS)
            return
        if not (layout.starts_line(module, row[0]) and layout.ends_line(module, row[-1])):
            plan.decline(module, row[0], "this builds the model on a shared line", "give it a line of its own")
            return
        for node in (node for statement in row for node in own_nodes(statement)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("locals", "exec"):
                plan.decline(module, node, "this reaches names that would move into a builder", "name them")
        plan.hosts.add(plan.code.unit(module, row[0]))
        if len(row) == 1 and self._effects.is_one_plain_call(module, row[0]):
            apply = partial(_build_in_place, row[0].value)  # type: ignore[attr-defined]
        else:
            name = plan.fresh(module, *_names_for(row), inside=module.function(row[0]))
            apply = partial(_wrap, row, name, names_of(plan, self._effects, module, row))
        plan.change(module, row[0], apply, suits_sessions=True)


def _must_stay(module: Module, statement: ast.stmt) -> bool:
    """Whether it would mean something else inside a function."""
    for node in own_nodes(statement):
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.Await | ast.Global | ast.Nonlocal | ast.ClassDef):
            return True
        if isinstance(node, ast.Import | ast.ImportFrom) or (isinstance(node, ast.Return) and node is not statement):
            return True
        if isinstance(node, ast.Break | ast.Continue):
            loop = module.enclosing(node, ast.For, ast.While)
            if loop is None or not module.contains(statement, loop):
                return True
    return shapes.is_main_guard(statement)


def _is_elif(module: Module, statement: ast.stmt) -> bool:
    holder = module.parent(statement)
    return isinstance(holder, ast.If) and holder.orelse == [statement] and holder.col_offset == statement.col_offset


def _names_for(row: list[ast.stmt]) -> list[str]:
    """A short row, or a second one, is named after what it assigns last."""
    word = shapes.last_name(row[-1].targets[0]).strip("_") if isinstance(row[-1], ast.Assign) else ""
    return ["build_model"] * (len(row) > 2) + [f"build_{word or 'model'}"]


def _listed(names: list[str], margin: str) -> str:
    """On one line if that is short, else in parentheses."""
    if len(", ".join(names)) <= _WIDEST - 20:
        return ", ".join(names)
    lines = [""]
    for name in names:
        lines += [""] * (len(lines[-1]) + len(name) > _WIDEST)
        lines[-1] += f" {name},"
    return "".join(["(", *(f"\n{margin}    {line.strip()}" for line in lines), f"\n{margin})"])


def _build_in_place(call: ast.Call, edit: Editor) -> None:
    """`Model(size)` becomes `traced.build(Model, size)`."""
    text, (start, end) = edit.module.source.text, edit.module.span(call.func)
    opened = text.index("(", end) + 1
    separator = ("," if text[opened] == "\n" else ", ") if call.args or call.keywords else ""
    edit.replace_range(start, opened, f"{edit.name(f'{TRACED}.build', call)}({text[start:end]}{separator}")


def _only_passes_on(module: Module, row: list[ast.stmt], returned: list[str]) -> bool:
    """Whether the row ends in `name = value`, and `name` is there only to be returned."""
    match row[-1]:
        case ast.Assign(targets=[ast.Name(id=name)]) if returned == [name] and module.text(row[-1]).startswith(
            f"{name} = "
        ):
            return sum(getattr(node, "id", "") == name for statement in row for node in ast.walk(statement)) == 1
    return False


def _wrap(row: list[ast.stmt], name: str, names: Names, edit: Editor) -> None:
    module = edit.module
    scope, function = module.scope(row[0]), module.function(row[0])
    uses_super = any(getattr(node, "id", "") == "super" for statement in row for node in own_nodes(statement))
    receiver = function.args.args[0].arg if uses_super and function and function.args.args else ""
    body = []
    for keyword, is_global in (("global", True), ("nonlocal", False)):
        listed = [each for each in names.shared if (scope.owner(each) is module.index.top) == is_global]
        body += [f"{keyword} {', '.join(listed)}"] if listed else []
    inside = {node for statement in row for node in ast.walk(statement)}
    unbound = [
        each
        for each in names.shared
        if function and scope.owner(each) is scope and inside.issuperset(scope.bindings[each])
    ]
    body.append(markers.BODY)
    if _only_passes_on(module, row, names.returned):
        start = module.span(row[-1])[0]
        edit.replace_range(start, module.source.text.index("=", start) + 1, "return")
    elif names.returned:
        body.append(f"return {_listed(names.returned, '    ')}")
    call = f"{name}({receiver})"
    if isinstance(row[-1], ast.Return):
        call = f"return {call}"
    elif names.returned:
        call = f"{_listed(names.returned, '')} = {call}"
    header = [f"@{edit.name(f'{TRACED}.builder', row[0])}", f"def {name}({receiver}):"]
    edit.insert_before(row[0], "\n".join([*[" = ".join([*unbound, "None"])] * bool(unbound), markers.START]))
    edit.insert_after(row[-1], "\n".join([*header, *(f"    {line}" for line in body), call]))
