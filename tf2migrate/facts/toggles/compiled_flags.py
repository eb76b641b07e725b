"""Follows a file's models through compile, `.trainable` and training, in the order that they run.

Keras 2 trains what was trainable at `compile`, and Keras 3 what is trainable at the first step.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tf2migrate.facts.models.keras_models import TRAINING_METHODS, compile_calls, trains
from tf2migrate.facts.models.keras_uses import called_home
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.values import constant, dotted

_HANDLES_MODELS = ("compile", "trainable", *TRAINING_METHODS)
_MOST_DEPTH = 30
_MOST_CALLS_FOLLOWED = 5000


@dataclass(eq=False)
class _Thing:
    """Whatever a call returned: a model, a layer, or a tensor that passed through its `parts`."""

    parts: set[_Thing] = field(default_factory=set)
    definition: tuple[Module, ast.ClassDef] | None = None
    items: list[Value] = field(default_factory=list)  # of a tuple or list, or a Sequential's layers
    trainable: bool | None = True  # None: not known
    compiled: dict[_Thing, bool | None] | None = None
    compiled_in: Module | None = None
    is_trained: bool = False
    made_by: ast.Call | None = None


Value = _Thing | bool | None
Names = dict[str, Value]


class Mismatch(NamedTuple):
    """A training call that finds `part` otherwise than `compile` did."""

    call: ast.Call
    part: str | None  # how to write it at the call
    compiled_as: bool
    is_whole_model: bool
    is_adversarial: bool  # the part trains in one model, and is frozen in another
    is_first_step: bool  # Keras 3 reads the flags now


class Mismatches(NamedTuple):
    found: list[Mismatch]
    can_toggle: bool  # setting the part's flag around each call restores just what `compile` saw
    always_frozen: frozenset[ast.Call] = frozenset()  # the calls that make a part which is in training, only frozen


def mismatches(module: Module) -> Mismatches:
    return module.memo(_mismatches)


def _mismatches(module: Module) -> Mismatches:
    toggles = [node for node in module.attributes("trainable") if isinstance(node.ctx, ast.Store)]
    may_train = bool(module.method_calls(*TRAINING_METHODS)) or not module.project.graph.importers(module.path)
    if not (toggles and compile_calls(module)) and not (may_train and _runs_with_toggles(module)):
        return Mismatches([], True)
    run = _Run(module)
    run.everything()
    found: dict[ast.Call, Mismatch] = {}
    parts = set()
    for call, model, part, spelling, compiled_as, is_first_step in run.differences:
        shared = any(other is not part and other.is_trained and part in other.parts for other in run.compiled)
        is_adversarial = part.is_trained and shared and compiled_as is (part is model)
        was_other = any(
            other.is_trained and (other.compiled or {}).get(part) is (not compiled_as) for other in run.compiled
        )
        is_adversarial = is_adversarial or (is_first_step and was_other)
        if call not in found or is_adversarial:
            found[call] = Mismatch(call, spelling, compiled_as, part is model, is_adversarial, is_first_step)
        parts.add(part)
    frozen_when_made = any(keyword.arg == "trainable" for keyword in module.nodes(ast.keyword))
    can_toggle = (
        all(run.toggled.get(toggle) == parts for toggle in toggles)
        and bool(toggles)
        and run.toggled.keys() <= set(toggles)
        and len(parts) == 1
        and not frozen_when_made
        and not set(map(module.statement, run.agreeing)) & set(map(module.statement, found))
        and len(set(map(module.statement, found))) == len(found)
        and all(each.part and _is_plain(module.statement(each.call)) for each in found.values())
    )
    always_frozen = frozenset(call for call, flags in run.trained_as.items() if flags == {False})
    return Mismatches(list(found.values()), can_toggle, always_frozen)


def _runs_with_toggles(module: Module) -> bool:
    return program_has(module, _toggles, ".trainable") and trains(module)


def _toggles(module: Module) -> bool:
    return any(isinstance(node.ctx, ast.Store) for node in module.attributes("trainable"))


def _handles_models(module: Module) -> bool:
    return bool(module.attributes(*_HANDLES_MODELS))


def _is_plain(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign | ast.AnnAssign)


class _Run:
    """Runs every branch and loop body once, following calls of the project's own functions and methods."""

    def __init__(self, module: Module) -> None:
        self.home = module
        self.module = module  # whose code is running
        self.compiled: list[_Thing] = []
        self.differences: list[tuple[ast.Call, _Thing, _Thing, str | None, bool, bool]] = []
        self.agreeing: set[ast.Call] = set()
        self.toggled: dict[ast.AST, set[_Thing]] = {}
        self.trained_as: dict[ast.Call, set[bool | None]] = {}
        self._globals: Names = {}
        self._tops: dict[Path, Names] = {module.path: self._globals}
        self._way_out: ast.Call | None = None  # the call of `home` that is running
        self._attributes: dict[tuple[_Thing, str], Value] = {}
        self._entered: list[ast.AST] = []
        self._stack: list[ast.AST] = []

    def everything(self) -> None:
        body = self.module.tree.body
        self._block(body, self._globals)
        for definition in reversed(body):
            if isinstance(definition, ast.FunctionDef) and definition not in self._entered:
                self._enter(self.home, definition, [], {})
            elif isinstance(definition, ast.ClassDef) and definition not in self._entered:
                instance = self._instance(self.home, definition, [], {})
                for method in definition.body:
                    if isinstance(method, ast.FunctionDef) and method not in self._entered:
                        self._enter(self.home, method, [instance], {})

    def _block(self, statements: list[ast.stmt], names: Names) -> None:
        pending = statements[::-1]
        while pending:
            match statement := pending.pop():
                case ast.Assign(targets=stores, value=ast.Tuple(elts=values)) if isinstance(stores[0], ast.Tuple):
                    for store, value in zip(stores[0].elts, [self._value(v, names) for v in values], strict=False):
                        self._store(store, value, names)
                case ast.Assign(targets=stores, value=expression):
                    value = self._value(expression, names)
                    for store in stores:
                        self._store(store, value, names)
                case ast.Return(value=ast.expr() as expression):
                    names["return"] = self._value(expression, names)
                case ast.Expr(value=expression) | ast.AugAssign(value=expression):
                    self._value(expression, names)
                case ast.For(target=ast.Name(id=name), iter=ast.Attribute(value=owner, attr="layers"), body=body):
                    # Setting every layer's flag comes to setting the model's.
                    names[name] = self._value(owner, names) if all(map(_is_plain, body)) else None
                    names[f"layer {name}"] = True
                    pending += body[::-1]
                case ast.For() | ast.While() | ast.If() | ast.With() | ast.Try():
                    fields = ("finalbody", "orelse", "body")
                    pending += [inner for name in fields for inner in getattr(statement, name, [])[::-1]]

    def _store(self, target: ast.expr, value: Value, names: Names) -> None:
        owner = self._value(target.value, names) if isinstance(target, ast.Attribute) else None
        if isinstance(target, ast.Name):
            names[target.id] = value
        elif isinstance(target, ast.Tuple) and isinstance(value, _Thing) and len(value.items) == len(target.elts):
            for store, item in zip(target.elts, value.items, strict=True):
                self._store(store, item, names)
        elif isinstance(target, ast.Attribute) and isinstance(owner, _Thing):
            if target.attr != "trainable":
                self._attributes[owner, target.attr] = value
                return
            for thing in (owner, *owner.parts):
                thing.trainable = value if isinstance(value, bool) else None
            if f"layer {dotted(target.value)}" not in names:
                self.toggled.setdefault(target, set()).add(owner)

    def _value(self, node: ast.expr, names: Names, depth: int = 20) -> Value:
        match node if depth else None:
            case ast.Constant(value=bool() as flag):
                return flag
            case ast.Name(id=name):
                visible = names if name in names else self._tops.get(self.module.path, {})
                return visible[name] if name in visible else self._imported(node, name)
            case ast.Dict(keys=keys, values=items):
                table = _Thing()
                for key, item in zip(keys, items, strict=True):
                    self._attributes[table, f"[{constant(self.module, key)!r}]"] = self._value(item, names, depth - 1)
                return table
            case ast.Attribute(value=holder, attr=name):
                owner = self._value(holder, names, depth - 1)
                if not isinstance(owner, _Thing):
                    return self._imported(holder, name)
                return _made_from([owner]) if name in ("output", "outputs") else self._attributes.get((owner, name))
            case ast.Call() as call:
                return self._call(call, names, depth - 1)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                values = [self._value(item, names, depth - 1) for item in items]
                return _Thing(_made_from(values).parts, items=values)
            case ast.BinOp(left=left, right=right):
                return _made_from([self._value(side, names, depth - 1) for side in (left, right)])
            case ast.Subscript(value=ast.Attribute(value=holder, attr="layers"), slice=index):
                model = self._value(holder, names, depth - 1)
                layers, at = model.items if isinstance(model, _Thing) else [], constant(self.module, index)
                return layers[at] if isinstance(at, int) and -len(layers) <= at < len(layers) else _Thing()
            case ast.Subscript(value=holder, slice=key):
                whole, entry = self._value(holder, names, depth - 1), f"[{constant(self.module, key)!r}]"
                is_listed = isinstance(whole, _Thing) and (whole, entry) in self._attributes
                return self._attributes[whole, entry] if is_listed else _made_from([whole])  # type: ignore[index]
        return None

    def _imported(self, node: ast.expr, member: str) -> Value:
        """A global of another module, read through its own name or as a member of the module."""
        target = self.module.names.visible(node.id, self.module.scope(node)) if isinstance(node, ast.Name) else None
        if target is None or target.path is None or (target.name and member != dotted(node)):
            return None
        project = self.home.project
        if target.path not in self._tops and project.any_has([target.path], _handles_models, *_HANDLES_MODELS):
            names = self._tops[target.path] = {}
            if other := project.module(target.path):
                caller, self.module = self.module, other
                self._block([item for item in other.tree.body if not isinstance(item, ast.If)], names)
                self.module = caller
        return self._tops.get(target.path, {}).get(target.name or member)

    def _call(self, call: ast.Call, names: Names, depth: int) -> Value:
        arguments = [self._value(each, names, depth) for each in call.args]
        keywords = {each.arg or "": self._value(each.value, names, depth) for each in call.keywords}
        found = self.module.definition(call.func)
        if self.module is self.home:
            self._way_out = call
        if found and (found[0] is self.module or _handles_models(found[0])):
            if isinstance(found[1], ast.ClassDef):
                return self._instance(found[0], found[1], arguments, keywords)
            return self._enter(found[0], found[1], arguments, keywords)
        owner = self._value(call.func.value, names, depth) if isinstance(call.func, ast.Attribute) else None
        if isinstance(call.func, ast.Attribute) and isinstance(owner, _Thing):
            name = call.func.attr
            if owner.definition and (method := _method(owner.definition[1], name)):
                return self._enter(owner.definition[0], method, [owner, *arguments], keywords)
            if (owner, name) not in self._attributes:
                self._keras_method(call, name, owner, arguments, names)
                return None
        callee = (
            None if owner is None and isinstance(call.func, ast.Attribute) else self._value(call.func, names, depth)
        )
        made = _Thing(_made_from([callee, *arguments, *keywords.values()]).parts, made_by=call)
        if called_home(self.module, call).endswith("Sequential") and arguments and isinstance(arguments[0], _Thing):
            made.items = self._layers(arguments[0].items)
        return made

    def _layers(self, values: list[Value]) -> list[Value]:
        """A Sequential doesn't list its input among its layers."""
        return [each for each in values if "Input" not in called_home(self.module, getattr(each, "made_by", None))]

    def _keras_method(self, call: ast.Call, name: str, model: _Thing, arguments: list[Value], names: Names) -> None:
        if name == "add":
            model.parts |= _made_from(arguments).parts
            model.items += self._layers(arguments[:1])
        elif name == "compile":
            model.compiled = {thing: thing.trainable for thing in (model, *model.parts)}
            model.compiled_in = self.module
            self.compiled.append(model)
        elif name in TRAINING_METHODS and model.compiled:
            is_first_step, model.is_trained = not model.is_trained, True
            for part, was in model.compiled.items():
                if part.made_by:
                    self.trained_as.setdefault(part.made_by, set()).update((was, part.trainable))
            if self.module is not self.home and (self.module is model.compiled_in or self._way_out is None):
                return  # that module answers for itself
            changed = {part: was for part, was in model.compiled.items() if {was, part.trainable} == {True, False}}
            inner = {inner for part in changed for inner in part.parts}
            for part in changed.keys() - inner:
                is_here = self.module is self.home or self._way_out is None
                spelling = next(self._spellings(part, names), None) if is_here else None
                self.differences.append(
                    (
                        call if is_here else self._way_out or call,
                        model,
                        part,
                        spelling,
                        bool(changed[part]),
                        is_first_step,
                    )
                )
            if not changed:
                self.agreeing.add(call)

    def _spellings(self, thing: _Thing, names: Names) -> Iterator[str]:
        visible = {name: value for name, value in {**self._globals, **names}.items() if name != "return"}
        yield from (name for name, value in visible.items() if value is thing)
        for (owner, attribute), value in self._attributes.items():
            if value is thing:
                yield from (
                    f"{name}{'' if attribute[0] == '[' else '.'}{attribute}"
                    for name, held in visible.items()
                    if held is owner
                )

    def _instance(self, module: Module, definition: ast.ClassDef, arguments: list[Value], keywords: Names) -> _Thing:
        self._entered.append(definition)
        instance = _Thing(definition=(module, definition))
        if initializer := _method(definition, "__init__"):
            self._enter(module, initializer, [instance, *arguments], keywords)
        return instance

    def _enter(
        self, module: Module, function: ast.FunctionDef | ast.AsyncFunctionDef, arguments: list[Value], keywords: Names
    ) -> Value:
        if len(self._stack) > _MOST_DEPTH or len(self._entered) > _MOST_CALLS_FOLLOWED:
            self.home.reached_limit(self._way_out, "following which layers are frozen takes too many calls")
            return None
        if function in self._stack:
            return None
        parameters = [parameter.arg for parameter in function.args.args]
        names: Names = dict.fromkeys(module.index.scopes[function].bindings)
        caller, self.module = self.module, module
        defaults = zip(parameters[::-1], function.args.defaults[::-1], strict=False)
        names.update({name: self._value(default, {}) for name, default in defaults})
        names.update(zip(parameters, arguments, strict=False))
        names.update(keywords)
        self._entered.append(function)
        self._stack.append(function)
        self._block(function.body, names)
        self._stack.pop()
        self.module = caller
        return names.get("return")


def _made_from(values: list[Value]) -> _Thing:
    things = [value for value in values if isinstance(value, _Thing)]
    return _Thing({part for thing in things for part in (thing, *thing.parts)})


def _method(definition: ast.ClassDef, name: str) -> ast.FunctionDef | None:
    methods = (item for item in definition.body if isinstance(item, ast.FunctionDef))
    return next((method for method in methods if method.name == name), None)
