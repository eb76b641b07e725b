"""A dry run: follows a program's statements and calls in order, on its syntax alone.

No code is executed. Loops go round a few times, and a condition that can't be worked out is guessed, the same way
each time that it comes up. So one run is one plausible path, and several runs with different guesses cover more.
Subclasses give meaning to calls into libraries.
"""

from __future__ import annotations

import ast
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from tf2migrate.semantic.dry.expressions import Expressions, TooLong
from tf2migrate.semantic.dry.values import (
    Call,
    Class,
    Frame,
    Function,
    Generator,
    Instance,
    Partial,
    Place,
    ProjectModule,
    Value,
)
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import Target
from tf2migrate.semantic.values import dotted

Run = TypeVar("Run", bound="DryRun")
_RUNS = 24
_MOST_STEPS = 50_000  # over all runs of one script: under a second
_DEEPEST_CALL = 14
_LONG_CALL = 80
_FIRST_MODULES = 15
_DESCRIPTORS = ("staticmethod", "classmethod", "property")
_IMPURE_BUILTINS = ("input", "next", "open", "iter", "object")
_CHANGING_METHODS = frozenset({"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "update"})
_PURE_METHODS = frozenset(
    {"copy", "endswith", "find", "get", "index", "items", "keys", "lower", "split", "startswith", "values"}
)


class Leave(Exception):
    """A return, break or continue."""

    def __init__(self, kind: type, value: Value) -> None:
        self.kind, self.value = kind, value


class DryRun(Expressions):
    interesting_words: tuple[str, ...] = ()

    def __init__(self, home: Module, choose: Callable[[], bool]) -> None:
        """`home` stands in for its file on disk, which may be older."""
        super().__init__(choose)
        self.home = home
        self.stack: list[Place] = []  # the calls in progress
        self._frames: list[Frame] = []  # of the modules and functions that are running
        self._modules: dict[Path, ProjectModule] = {}
        self._loaded = self._loop_depth = 0
        self._at_yield: list[Callable[[Value], None]] = []
        self.effects = 0  # counts whatever makes a call worth following again
        # Long functions that only compute, such as a loss, are skipped after their second call.
        self._dull_calls: Counter[ast.AST] = Counter()

    def run(self, path: Path) -> None:
        """Runs the file as a script, and then whatever it defines for others to call."""
        script = self._load(path, "__main__")
        module = self._module_at(path)
        if module is None:
            return
        call = Call(Place(module, module.tree), [], {})
        for name, value in list(script.members.items()):
            if isinstance(value, Function) and name not in module.index.loads:
                self.call(value, call)
            elif isinstance(value, Class) and name not in module.index.loads:
                for method in [key for key in value.members if isinstance(key, str) and not key.startswith("_")]:
                    if not module.attributes(method):
                        self.call_method(self.call(value, call), method, call)

    def names_in_reach(self, place: Place) -> list[tuple[Place, dict[Value, str]]]:
        """For this place, and for each call that leads to it: how the program could write each value there."""
        found = []
        for here in [place, *reversed(self.stack)]:
            around = here.module.function(here.node) or here.module.tree
            if frame := next((frame for frame in reversed(self._frames) if frame.node is around), None):
                found.append((here, frame.spellings()))
        return found

    def from_target(self, target: Target | None) -> Value | None:
        if target is None or target.path is None:
            return target and self.installed(target.name)
        module = self._load(target.path, target.path.stem)
        return module.member(target.name) if target.name else module

    def _module_at(self, path: Path) -> Module | None:
        if path == self.home.path:
            return self.home
        return self.home.project.module(path) if path.suffix in (".py", ".ipynb") else None

    def _is_worth_loading(self, path: Path) -> bool:
        """In a large project, modules past the first few are followed only if they mention something of interest."""
        if self._loaded < _FIRST_MODULES or path == self.home.path:
            return True
        return self.home.project.mentions(path, *self.interesting_words)

    def _load(self, path: Path, name: str) -> ProjectModule:
        if path not in self._modules:
            loaded = self._modules[path] = ProjectModule(path=path, members={"__name__": self.constant(name)})
            if self._is_worth_loading(path) and (module := self._module_at(path)):
                self._loaded += 1
                self._frames.append(Frame(module, module.tree, None, loaded.members))
                try:
                    self.execute(module.tree.body, self._frames[-1])
                finally:
                    self._frames.pop()
        return self._modules[path]

    def execute(self, block: list[ast.stmt], frame: Frame) -> Value:
        for statement in block:
            self.count_step()
            self._execute(statement, frame)
        return self.none

    def _execute(self, node: ast.stmt, frame: Frame) -> None:
        match node:
            case ast.Expr(value=ast.Yield(value=yielded)):
                if self._at_yield:
                    self._at_yield.pop()(self.evaluate(yielded, frame) if yielded else self.none)
            case ast.Expr():
                self.evaluate(node.value, frame)
            case ast.Assign() | ast.AnnAssign() if node.value:
                value = self.evaluate(node.value, frame)
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self.assign(target, value, frame)
            case ast.AugAssign():
                operands = [self.evaluate(node.target, frame), self.evaluate(node.value, frame)]
                self.assign(node.target, self.computed(type(node.op), operands), frame)
            case ast.If(test=test, body=body, orelse=orelse):
                if _stops_program(body) or _stops_program(orelse):
                    self.execute(orelse if _stops_program(body) else body, frame)
                else:
                    self.branch(test, frame, lambda holds: self.execute(body if holds else orelse, frame))
            case ast.For() | ast.While():
                self._loop(node, frame)
            case ast.With():
                self._with(node.items, node.body, frame)
            case ast.Try():
                try:
                    self.execute(node.body + node.orelse, frame)
                except Leave:
                    self.execute(node.finalbody, frame)
                    raise
                self.execute(node.finalbody, frame)
            case ast.Match():
                subject = self.evaluate(node.subject, frame)
                cases = (case for case in node.cases if self.truth(self.computed(case, [subject])))
                self.execute(next(cases, node.cases[-1]).body, frame)
            case ast.FunctionDef():
                self._define(node, frame)
            case ast.ClassDef():
                body_frame = Frame(frame.module, node, frame)
                self.execute(node.body, body_frame)
                bases = [self.evaluate(base, frame) for base in node.bases]
                frame.variables[node.name] = Class(members=body_frame.variables, bases=bases, node=node)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    imported = self.from_target(frame.module.names.target(alias))
                    is_named = alias.asname or alias.name.isidentifier()
                    if imported and not imported.symbol and is_named:
                        frame.variables[alias.asname or alias.name] = imported
            case ast.Return(value=returned):
                raise Leave(ast.Return, self.evaluate(returned, frame) if returned else self.none)
            case ast.Break() | ast.Continue():
                raise Leave(type(node), self.none)

    def assign(self, target: ast.expr, value: Value, frame: Frame) -> None:
        match target:
            case ast.Name(id=name):
                self.effects += frame.holder(name) is not frame
                frame.holder(name).variables[name] = value
            case ast.Attribute():
                self.set_attribute(self.evaluate(target.value, frame), target.attr, value, Place(frame.module, target))
            case ast.Subscript():
                container = self.evaluate(target.value, frame)
                container.members[self.evaluate(target.slice, frame)] = value
                container.parts.append(value)
                container.items = None
                container.version += 1
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                known = value.items if value.items is not None and len(value.items) == len(parts) else None
                for index, part in enumerate(parts):
                    item = known[index] if known else value.member(self.constant(index))
                    self.assign(getattr(part, "value", part) if isinstance(part, ast.Starred) else part, item, frame)

    def set_attribute(self, owner: Value, name: str, value: Value, place: Place) -> None:
        self.effects += 1
        owner.members[name] = value
        owner.parts.append(value)

    def _loop(self, node: ast.For | ast.While, frame: Frame) -> None:
        rounds = 3 if self._loop_depth < 2 else 2
        is_for = isinstance(node, ast.For)
        elements = self.elements(self.evaluate(node.iter, frame), rounds) if isinstance(node, ast.For) else []
        self._loop_depth += 1
        try:
            for element in list(elements) if is_for else [self.none] * rounds:
                if isinstance(node, ast.For):
                    self.assign(node.target, element, frame)
                elif self.evaluate(node.test, frame) is self.constant(False):
                    break
                try:
                    self.execute(node.body, frame)
                except Leave as leave:
                    if leave.kind is ast.Return:
                        raise
                    if leave.kind is ast.Break:
                        return
        finally:
            self._loop_depth -= 1
        self.execute(node.orelse, frame)

    def _with(self, items: list[ast.withitem], body: list[ast.stmt], frame: Frame) -> None:
        if not items:
            self.execute(body, frame)
            return
        manager = self.evaluate(items[0].context_expr, frame)
        call = Call(Place(frame.module, items[0].context_expr), [], {})
        leaves = []

        def inside(entered: Value) -> None:
            if items[0].optional_vars:
                self.assign(items[0].optional_vars, entered, frame)
            try:
                self._with(items[1:], body, frame)
            except Leave as leave:
                leaves.append(leave)

        if isinstance(manager, Generator):
            self._at_yield.append(inside)
            self._enter(manager.function, Call(call.place, manager.arguments, manager.keywords))
            if inside in self._at_yield:
                self._at_yield.pop()(Value())
        elif isinstance(manager, Instance):
            inside(self.call_method(manager, "__enter__", call))
            self.call_method(manager, "__exit__", call)
        else:
            inside(manager)
        if leaves:
            raise leaves[0]

    def _define(self, node: ast.FunctionDef, frame: Frame) -> None:
        closure = frame.parent if isinstance(frame.node, ast.ClassDef) else frame
        function = Function(node=node, closure=closure)
        value: Value = function
        for decorator in reversed(node.decorator_list):
            if (name := dotted(decorator)) in _DESCRIPTORS:
                function.decorated_as = name or ""
            elif name and name.endswith(".setter"):
                return
            else:
                value = self.decorate(
                    self.evaluate(decorator, frame), Call(Place(frame.module, decorator), [value], {})
                )
        frame.holder(node.name).variables[node.name] = value

    def decorate(self, decorator: Value, call: Call) -> Value:
        """A library's decorator is taken to leave the function's behaviour alone."""
        return self.call(decorator, call) if isinstance(decorator, Function | Partial) else call.arguments[0]

    def call(self, function: Value, call: Call) -> Value:
        if isinstance(function, Function):
            if function.node in function.closure.module.memo(_generators):
                return Generator(function=function, arguments=call.arguments, keywords=call.keywords)
            return self._enter(function, call)
        if isinstance(function, Partial):
            arguments, keywords = [*function.arguments, *call.arguments], {**function.keywords, **call.keywords}
            return self.call(function.function, Call(call.place, arguments, keywords))
        if isinstance(function, Class):
            instance = Instance(kind=function)
            self.call_method(instance, "__init__", call)
            return instance
        if isinstance(function, Instance) and function.kind.find("__call__"):
            return self.call_method(function, "__call__", call)
        return self.call_library(function, call)

    def call_method(self, receiver: Value, name: str, call: Call) -> Value:
        method = self.attribute(receiver, name, call.place)
        return self.call_library_method(receiver, name, call) if method.owner is receiver else self.call(method, call)

    def call_library(self, function: Value, call: Call) -> Value:
        """A call of something that the project doesn't define."""
        name, first = function.symbol or "", call.argument("", 0)
        if name == "functools.partial" and first:
            return Partial(function=first, arguments=call.arguments[1:], keywords=call.keywords)
        if name in ("getattr", "setattr") and first and call.arguments[1:]:
            attribute = call.arguments[1].constant
            if name == "setattr" and isinstance(attribute, str) and call.arguments[2:]:
                self.set_attribute(first, attribute, call.arguments[2], call.place)
            return self.attribute(first, attribute, call.place) if isinstance(attribute, str) else Value()
        if name == "bool" and first:
            return self.negation(self.negation(first))
        if name in ("list", "tuple") and first and first.items is not None:
            return self.sequence(list(first.items))
        if name == "dict":
            members: Any = {self.constant(key): value for key, value in call.keywords.items()}
            return Value(parts=call.given, members=members, made_by=name)
        if name.rpartition(".")[2] in ("tqdm", "trange") and first:
            return first if name.endswith("tqdm") else self.call(self.installed("range"), call._replace(keywords={}))
        if name and "." not in name and name not in _IMPURE_BUILTINS:
            result = self.computed(name, call.given)
            result.made_by = name
            result.is_python = name in ("int", "float", "str", "len", "hash") or result.is_python
            # A new container can be changed without changing the last one made here.
            return Value(parts=call.given, marks=result.marks) if name in ("list", "set") else result
        if name != "functools.wraps":
            self._call_back(call)
        return self.result_of(function, call)

    def call_library_method(self, receiver: Value, name: str, call: Call) -> Value:
        if name == "get" and call.arguments and call.arguments[0] in receiver.members:
            return receiver.members[call.arguments[0]]
        if name == "items" and receiver.made_by == "dict" and not receiver.version:
            pairs = [[key, value] for key, value in receiver.members.items() if isinstance(key, Value)]
            return self.sequence([self.sequence(pair) for pair in pairs])
        if name in _PURE_METHODS:
            return self.computed(name, [receiver, *call.given])
        if name == "__init__":
            receiver.parts += call.given
        elif name in _CHANGING_METHODS:
            items = [*receiver.items, *call.arguments] if name == "append" and receiver.items is not None else None
            receiver.change(call.given)
            receiver.items = items
        else:
            self._call_back(call)
        return self.result_of(receiver.member(name), call)

    def result_of(self, function: Value, call: Call) -> Value:
        return Value(made_by=function.symbol or "", parts=[function, *call.given])

    def _call_back(self, call: Call) -> None:
        """A library that is handed a function calls it, as `app.run(main)` does."""
        passed = call.argument("args")
        for value in call.given:
            if self.is_method(value) or isinstance(value, Partial):
                self.call(value, call.passing(*((passed and passed.items) or [])))

    def _enter(self, function: Function, call: Call) -> Value:
        recursions = sum(frame.node is function.node for frame in self._frames)
        if len(self.stack) > _DEEPEST_CALL or recursions > 1 or self._dull_calls[function.node] > 1:
            return self.result_of(function, call)
        steps, effects = self.steps, self.effects
        result = self._run_body(function, call)
        is_dull = self.effects == effects and self.steps - steps > _LONG_CALL and self.is_opaque(result)
        self._dull_calls[function.node] += 1 if is_dull else -1
        return result

    def is_opaque(self, value: Value) -> bool:
        """Whether too little is known of a function's result to be worth running the function for."""
        is_plain = type(value) is Value and not value.marks and (value is self.none or not value.is_python)
        return is_plain and all(map(self.is_opaque, value.items or ()))

    def _run_body(self, function: Function, call: Call) -> Value:
        frame = Frame(function.closure.module, function.node, function.closure)
        self._pass_arguments(function, call, frame)
        self.stack.append(call.place)
        self._frames.append(frame)
        try:
            if isinstance(function.node, ast.Lambda):
                return self.evaluate(function.node.body, frame)
            return self.execute(function.node.body, frame)
        except Leave as leave:
            return leave.value
        finally:
            self.stack.pop()
            self._frames.pop()

    def _pass_arguments(self, function: Function, call: Call, frame: Frame) -> None:
        declared: ast.arguments = function.node.args
        positional = [*declared.posonlyargs, *declared.args]
        defaults: dict[ast.arg, ast.expr | None] = dict(zip(positional[::-1], declared.defaults[::-1], strict=False))
        defaults.update(zip(declared.kwonlyargs, declared.kw_defaults, strict=True))
        for index, parameter in enumerate([*positional, *declared.kwonlyargs]):
            given = call.argument(parameter.arg, index if index < len(positional) else None)
            default = defaults.get(parameter)
            # With no caller in sight, a default says nothing about what callers pass.
            has_caller = not isinstance(call.place.node, ast.Module)
            fallback = self.evaluate(default, function.closure) if default and has_caller and not given else None
            frame.variables[parameter.arg] = given or fallback or Value()
        if declared.vararg:
            frame.variables[declared.vararg.arg] = self.sequence(call.arguments[len(positional) :])
        if declared.kwarg:
            rest = {name: value for name, value in call.keywords.items() if name not in frame.variables}
            frame.variables[declared.kwarg.arg] = self.call_library(self.installed("dict"), call.passing(**rest))


def explore(script: Path, start: Callable[[Callable[[], bool]], Run]) -> tuple[list[Run], bool]:
    """Runs of the script with different guesses, and whether each of them got to its end."""
    runs: list[Run] = []
    is_whole = True
    for number in range(_RUNS):
        runs.append(start(_guesser(number)))
        try:
            runs[-1].run(script)
        except (TooLong, RecursionError):
            is_whole = False
        if not runs[-1].has_guessed or sum(run.steps for run in runs) > _MOST_STEPS:
            break
    return runs, is_whole


def _guesser(number: int) -> Callable[[], bool]:
    """Always yes, always no, and then seeded guesses, so that results never vary."""
    rng = random.Random(number)
    return lambda: number == 0 if number < 2 else rng.random() < 0.5


def _generators(module: Module) -> set[ast.AST | None]:
    return {module.function(node) for node in module.nodes(ast.Yield) + module.nodes(ast.YieldFrom)}


def _stops_program(block: list[ast.stmt]) -> bool:
    match block:
        case [*_, ast.Raise()]:
            return True
        case [*_, ast.Expr(value=ast.Call(func=function))]:
            return dotted(function) in ("exit", "quit", "sys.exit")
    return False
