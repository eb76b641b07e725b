"""Follows a program's statements without running it, and records a Trace.

Constants are computed. Where a condition or a loop count is unknown, every way is followed and the outcomes merged.
"""

from __future__ import annotations

import ast
from contextlib import ExitStack
from enum import Enum
from pathlib import Path
from typing import Any

from tf2migrate.native.interpret import python_library
from tf2migrate.native.interpret.calls import Calls
from tf2migrate.native.record import shapes
from tf2migrate.native.record.machine import Argument
from tf2migrate.native.record.trace import Binding, Blocked, Frame, Namespace, Step, Trace
from tf2migrate.native.record.values import (
    NONE,
    Class,
    Const,
    Either,
    Function,
    Instance,
    Method,
    Seq,
    Symbol,
    Tensor,
    Unknown,
    Value,
    is_deferred,
    is_erased,
    is_plain,
)
from tf2migrate.native.tf import api
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.scopes import COMPREHENSIONS

_MOST_STEPS = 60_000
_MOST_UNROLLED = 200


class Flow(Enum):
    NEXT = 0
    JUMP = 1
    LEAVE = 2


class Interpreter(Calls):
    """Follows one entry script."""

    def __init__(self, trace: Trace, modules: dict[Path, Module]) -> None:
        super().__init__(trace)
        self.modules = modules
        self.loaded: dict[Path, Frame] = {}
        self.functions: list[Function] = []
        self._unrolled = 1

    def start(self, path: Path) -> None:
        self.load(path, "__main__")

    def load(self, path: Path, name: str = "") -> Value:
        if path not in self.modules:
            return (
                self.loaded.setdefault(path, Frame(module=self.module, node=self.module.tree))
                if path.is_dir()
                else Unknown()
            )
        if path not in self.loaded:
            module = self.modules[path]
            frame = self.loaded[path] = Frame(self.region, module=module, node=module.tree)
            frame.bindings["__name__"] = Binding("__name__", Const(name or path.stem), frame, None, None)
            self.run_frame(frame, module.tree.body)
        return self.loaded[path]

    def submodule(self, package: Frame, name: str) -> Value:
        path = next(path for path, frame in self.loaded.items() if frame is package)
        found = self.module.project.graph.submodule(path, name)
        return self.load(found) if found else Unknown()

    def run_frame(self, frame: Frame, body: list[ast.stmt]) -> None:
        outer = getattr(self, "frame", frame), getattr(self, "step", None), self.region
        self.trace.frames.append(frame)
        self.frame = frame
        self.block(body, None)
        self.frame, self.region = outer[0], outer[2]
        self.step = outer[1] or getattr(self, "step", None)  # type: ignore[assignment]

    def block(self, statements: list[ast.stmt], parent: Step | None) -> Flow:
        for position, statement in enumerate(statements):
            if len(self.trace.steps) > _MOST_STEPS:
                raise Blocked(statement, "the program is too long to follow")
            step = self.step = Step(statement, self.frame, parent, self.now())
            (parent.children if parent else self.frame.steps).append(step)
            self.trace.steps.append(step)
            flow = getattr(self, f"do_{type(statement).__name__}", self.do_other)(statement) or Flow.NEXT
            if flow is not Flow.NEXT:
                self.skip(statements[position + 1 :])
            self.step = parent or step
            if flow is not Flow.NEXT:
                return flow
        return Flow.NEXT

    def do_other(self, node: ast.stmt) -> None:
        if not isinstance(node, ast.Pass | ast.Global | ast.Nonlocal | ast.AsyncFunctionDef):
            raise Blocked(node, "this kind of statement isn't followed")

    def do_Expr(self, node: ast.Expr) -> None:
        if is_erased(self.evaluate(node.value)) and isinstance(node.value, ast.Call) and not self.step.frames:
            self.trace.erased.add(node)

    def do_Assert(self, node: ast.Assert) -> None:
        self.truth(self.evaluate(node.test), node.test)
        self.skip([node.msg] if node.msg else [])

    def do_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Name):
                self._Name(target)
                self.bind(self.space_of(target.id), target.id, Unknown(), target)
            elif isinstance(target, ast.Subscript | ast.Attribute):
                python_library.scramble(self, self.evaluate(target.value), node)

    def do_Raise(self, node: ast.Raise) -> Flow:
        self.skip([node])
        return Flow.LEAVE

    def do_Break(self, node: ast.Break | ast.Continue) -> Flow:
        return Flow.JUMP

    do_Continue = do_Break

    def do_Return(self, node: ast.Return) -> Flow:
        step = self.step
        self.frame.returns.append((step, self.evaluate(node.value) if node.value else NONE))
        return Flow.LEAVE

    def do_Assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        if node.value:
            value = self.evaluate(node.value)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.assign(target, value, node.value)

    do_AnnAssign = do_Assign

    def do_AugAssign(self, node: ast.AugAssign) -> None:
        old, operand = self.evaluate(node.target), self.evaluate(node.value)
        if isinstance(old, Seq) and old.kind is list and isinstance(node.op, ast.Add):
            self.call(Method(old, "extend"), [Argument(operand)], {}, node)
            return
        new = self.binary(node.op, old, operand, node)
        if isinstance(old, Unknown) and isinstance(new, Unknown):
            old.changed_at.append(self.now())
            new.changed_at = old.changed_at
        elif isinstance(old, Tensor) and old.op == "variable":
            raise Blocked(node, "an augmented assignment to a variable raises in TF2")
        self.assign(node.target, new)

    def assign(self, target: ast.expr, value: Value, source: ast.expr | None = None) -> None:
        binding = None
        match target:
            case ast.Name():
                in_comprehension = isinstance(self.module.scope(target).node, COMPREHENSIONS)
                space: Namespace = self.frame if in_comprehension else self.space_of(target.id)
                binding = self.bind(space, target.id, value, target)
            case ast.Starred():
                self.assign(target.value, Seq([value], self.region, exact=False))
            case ast.Tuple() | ast.List():
                self._unpack(target, value, source)
            case ast.Attribute():
                owner = self.evaluate(target.value)
                for option in owner.options if isinstance(owner, Either) else [owner]:
                    if isinstance(option, Instance | Class | Frame):
                        space = option if isinstance(option, Frame) else option.members
                        binding = self.bind(space, target.attr, value if option is owner else Either([value]), target)
                    elif (
                        isinstance(option, Symbol)
                        and any(map(is_deferred, self.trace.tensors))
                        and "FLAGS" in option.name
                    ):
                        raise Blocked(target, "a flag is changed after the graph may have taken its value")
                    elif is_erased(option) and is_plain(value):
                        self.trace.erased.add(self.step.node)
                    else:
                        api.leave_tensorflow(self, [value, option], target, "an object that isn't followed")
                        self.changed(option, target)
            case ast.Subscript():
                python_library.set_item(self, self.evaluate(target.value), self.evaluate(target.slice), value, target)
        if binding and source is not None:
            binding.origin = self._origin(source)

    def _origin(self, source: ast.expr) -> Binding | None:
        returned = self._returned(source)
        if returned is not None:
            return self._origin(returned)
        return self.read_from.get(source) if isinstance(source, ast.Name | ast.Attribute) else None

    def _returned(self, source: ast.expr | None) -> ast.expr | None:
        """The expression of the one `return` that this call has just gone through."""
        frame = self.step.frames[-1] if self.step.frames else None
        if frame and frame.call is source and frame.direct and len(frame.returns) == 1:
            statement = frame.returns[0][0].node
            return statement.value if isinstance(statement, ast.Return) else None
        return None

    def _unpack(self, target: ast.Tuple | ast.List, value: Value, source: ast.expr | None) -> None:
        items, exact = self.elements(value, target)
        if not exact or len(items) != len(target.elts) or any(isinstance(item, ast.Starred) for item in target.elts):
            if isinstance(value, Either) and all(isinstance(o, Seq) and o.exact for o in value.options):
                rows = [self.elements(option, target)[0] for option in value.options]
                if all(len(row) == len(target.elts) for row in rows):
                    self._unpack(target, Seq([self.join(column) for column in zip(*rows, strict=True)]), None)
                    return
            for item in target.elts:
                self.assign(item, self.join(self.elements(value, target)[0] or [Unknown()]))
            return
        source = self._returned(source) or source
        parts = source.elts if isinstance(source, ast.Tuple | ast.List) else []
        for position, item in enumerate(target.elts):
            self.assign(item, items[position], parts[position] if len(parts) == len(items) else None)

    def do_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            whole = self._import(alias.name, 0)
            top = alias.name.partition(".")[0]
            self.bind(self.frame, alias.asname or top, whole if alias.asname else self._import(top, 0), alias)

    def do_ImportFrom(self, node: ast.ImportFrom) -> None:
        source = self._import(node.module or "", node.level)
        for alias in node.names:
            names = [alias.name] if alias.name != "*" else list(getattr(source, "bindings", ()))
            for name in (name for name in names if alias.name != "*" or not name.startswith("_")):
                origin = source.bindings.get(name) if isinstance(source, Frame) else None
                value = origin.value if origin else self.submodule(source, name) if isinstance(source, Frame) else None
                self.bind(self.frame, alias.asname or name, value or Unknown(), alias).origin = origin

    def _import(self, name: str, level: int) -> Value:
        value: Value = Symbol(name)
        parts = name.split(".")
        for count in range(1, len(parts) + 1):
            found = self.module.project.graph.find(self.module.path, ".".join(parts[:count]), level)
            value = self.load(found.path) if found else value
        return value

    def do_FunctionDef(self, node: ast.FunctionDef) -> None:
        function = self._Lambda(node)
        self.functions.append(function)
        decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
        function.decorator = "".join(decorators)
        followed = function.decorator in ("", "staticmethod", "classmethod", "property")
        self.bind(self.space_of(node.name), node.name, function if followed else Unknown(), node)

    def do_ClassDef(self, node: ast.ClassDef) -> None:
        bases = [self.evaluate(base) for base in node.bases]
        body = Frame(self.region, module=self.module, node=node, closure=self.frame)
        self.run_frame(body, node.body)
        made = Class(bases, body)
        for binding in body.bindings.values():
            if isinstance(binding.value, Function):
                binding.value.owner = made
        self.bind(self.space_of(node.name), node.name, made, node)

    def do_If(self, node: ast.If) -> Flow:
        truth = self.truth(self.evaluate(node.test), node.test)
        skipped = node.orelse if truth else node.body
        hides_a_run = any(map(shapes.may_use_a_session, skipped))
        if truth is None or (hides_a_run and not shapes.is_main_guard(node)):
            return self.branches([node.body, node.orelse])
        step = self.step
        self.skip(skipped)
        self._may_assign(skipped)
        return self.block(node.body if truth else node.orelse, step)

    def _may_assign(self, skipped: list[ast.stmt]) -> None:
        """A branch that would replace a tensor belongs to the steps that use that tensor, though it is off today."""
        for node in (inner for statement in skipped for inner in ast.walk(statement)):
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                owner = self.values.get(node.value) if isinstance(node, ast.Attribute) else None
                space = owner.members if isinstance(owner, Instance) else self.frame
                old = space.bindings.get(node.id if isinstance(node, ast.Name) else node.attr)
                if old and isinstance(old.value, Tensor) and old.value.varies and old.value.op != "variable":
                    space.bindings[old.name] = self.merged([old, self.bind(space, old.name, old.value, node)])

    def branches(self, blocks: list[list[ast.stmt]]) -> Flow:
        step, before, returns = self.step, self.frame.bindings, len(self.frame.returns)
        outcomes, flows = [], set()
        for block in blocks:
            self.frame.bindings = dict(before)
            with self.uncertain():
                flow = self.block(block, step)
            flows.add(flow)
            outcomes += [self.frame.bindings] if flow is not Flow.LEAVE else []
        self.merge(outcomes or [before])
        if len(self.frame.returns) > returns:
            self.region = (*self.region, self.now())
        return min(flows, key=lambda flow: flow.value)

    def do_Try(self, node: ast.Try) -> Flow:
        step = self.step
        self.branches([node.body + node.orelse, []])
        for handler in node.handlers:
            if handler.name:
                self.bind(self.frame, handler.name, Unknown(), handler)
            self.branches([handler.body, []])
        return self.block(node.finalbody, step)

    def do_For(self, node: ast.For) -> Flow:
        step = self.step
        items, exact = self.elements(self.evaluate(node.iter), node.iter)
        counts = all(isinstance(item, Const) for item in items)
        jumps = any(isinstance(inner, ast.Break | ast.Continue) for inner in ast.walk(node))
        repeats_a_run = counts and shapes.may_use_a_session(node)
        if not exact or jumps or repeats_a_run or not 0 < len(items) * self._unrolled <= _MOST_UNROLLED:
            return self.repeat(node, lambda: self.assign(node.target, self.join(items or [Unknown()])))
        outer, self._unrolled = self._unrolled, self._unrolled * len(items)
        flow = Flow.NEXT
        for item in items:
            if flow is Flow.NEXT:
                self.assign(node.target, item)
                flow = self.block(node.body, step)
        self._unrolled = outer
        return self.block(node.orelse, step) if flow is Flow.NEXT else flow

    def do_While(self, node: ast.While) -> Flow:
        return self.repeat(node, lambda: self.truth(self.evaluate(node.test), node.test))

    def repeat(self, node: ast.For | ast.While, begin: Any) -> Flow:
        """Two rounds show what one round leaves for the next."""
        step = self.step
        stored = (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        self.forget_constants(stored)
        for _ in range(2):
            before = dict(self.frame.bindings)
            with self.uncertain():
                begin()
                self.block(node.body, step)
            self.merge([before, self.frame.bindings])
        self.branches([node.orelse, []])
        return Flow.NEXT

    def do_With(self, node: ast.With) -> Flow:
        step = self.step
        with ExitStack() as stack:
            for item in node.items:
                value = api.enter(self, self.evaluate(item.context_expr), item, stack)
                if item.optional_vars:
                    self.assign(item.optional_vars, value)
            return self.block(node.body, step)
