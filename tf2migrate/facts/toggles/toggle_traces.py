"""A dry run that knows `tf.function`: it runs the body on every call, and notes where a reused trace would differ."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tf2migrate.facts.toggles.toggle_causes import Causes, Path
from tf2migrate.facts.toggles.toggle_flags import (
    SUPPORT,
    VARIABLES,
    FlagRun,
    Flags,
    LateWeights,
    WeightList,
    is_layer,
    weight_lists,
)
from tf2migrate.semantic.dry.run import Leave
from tf2migrate.semantic.dry.values import (
    Call,
    Frame,
    Function,
    Instance,
    Partial,
    Place,
    ProjectModule,
    Value,
)
from tf2migrate.semantic.module import Module

_UPDATES = ("apply_gradients", "apply", "minimize")
_TAKES_WEIGHTS = (*_UPDATES, "gradient", "compute_gradients")
_ASSIGNS = ("assign", "assign_add", "assign_sub")
_MAY_HOLD_BATCH_NORM = ("BatchNormalization", ".load_model", ".KerasLayer", ".clone_model")


@dataclass
class StaleTrace:
    """What has to change for traced functions to follow one toggle, or one choice of weights."""

    cause: Place
    is_variable: bool  # a tf.Variable decides
    function_name: str
    functions: dict[Place, None] = field(default_factory=dict)  # each `tf.function` or `compile`
    watched: dict[Place, None] = field(default_factory=dict)  # the expressions that read outside state
    why_no_fix: str | None = None


@dataclass
class Problems:
    late_weights: dict[ast.AST, LateWeights] = field(default_factory=dict)
    # For each compile (or first fit) whose training step misses a toggle made outside it: itself, and the toggle.
    stale_fits: dict[ast.AST, tuple[Place, Place]] = field(default_factory=dict)
    stale_traces: dict[ast.AST, StaleTrace] = field(default_factory=dict)

    def places(self) -> Iterator[Place]:
        """Everywhere that a finding or an edit may go."""
        for stale in self.stale_traces.values():
            yield from (stale.cause, *stale.functions, *stale.watched)
        for late in self.late_weights.values():
            yield from (late.built_at, *(place for place, _ in late.names))
        yield from (began for began, _ in self.stale_fits.values())


@dataclass(eq=False, repr=False)
class Traced(Value):
    """A `tf.function`, or one that still waits for its function, as `tf.function(jit_compile=True)` does."""

    site: Any = None
    function: Value | None = None
    retraces: bool = False
    traces: dict[Hashable, _Trace] = field(default_factory=dict)


@dataclass
class _Recording:
    """One call of a traced function."""

    traced: Traced
    depth: int
    flags: dict[Hashable, list[Flags]] = field(default_factory=dict)
    values: dict[ast.AST, list[Hashable]] = field(default_factory=dict)
    toggles: dict[Path, None] = field(default_factory=dict)
    changed: set[str] = field(default_factory=set)  # the text of each outside thing that it has assigned to


@dataclass
class _Trace:
    first: _Recording
    varying: set[ast.AST] = field(default_factory=set)


class _Picked(NamedTuple):
    """Marks weights that were chosen under a condition on a variable."""

    test: Path


class TraceRun(FlagRun):
    def __init__(self, home: Module, choose: Callable[[], bool], problems: Problems) -> None:
        super().__init__(home, choose, problems.late_weights)
        self._stale = problems.stale_traces
        self._recordings: list[_Recording] = []
        self._from_variable: set[Value] = set()
        self._variable_reads: set[ast.AST] = set()
        self._variable_tests: list[Path] = []
        self._is_training = False
        self._is_eager = False

    def is_method(self, value: Value) -> bool:
        return isinstance(value, Function | Traced)

    def decorate(self, decorator: Value, call: Call) -> Value:
        is_ours = (decorator.symbol or "").startswith(("tensorflow.function", SUPPORT))
        return (
            self.call(decorator, call)
            if is_ours or isinstance(decorator, Traced)
            else super().decorate(decorator, call)
        )

    def evaluate(self, node: ast.expr, frame: Frame) -> Value:
        value = super().evaluate(node, frame)
        if isinstance(node, ast.List | ast.Tuple):
            value.marks |= {WeightList(item, (), True) for item in value.items or () if item.made_by in VARIABLES}
        if self._recordings and value in self._from_variable:
            self._variable_reads.add(node)
        if not (value.marks or isinstance(value, Partial | Function) or getattr(node, "attr", "") == "trainable"):
            for recording in self._recordings:
                recording.values.setdefault(node, []).append(_fingerprint(value))
        return value

    def computed(self, how: object, operands: Sequence[Value]) -> Value:
        value = super().computed(how, operands)
        is_operator = isinstance(how, type | tuple) and how is not ast.Is
        if (is_operator or how in ("int", "float")) and not self._from_variable.isdisjoint(operands):
            self._from_variable.add(value)
        return value

    def is_graph_value(self, value: Value) -> bool:
        return bool(self._recordings) and value in self._from_variable

    def attribute(self, owner: Value, name: str, place: Place) -> Value:
        if isinstance(owner, Traced) and owner.function and name in ("python_function", "__wrapped__"):
            return owner.function
        if isinstance(owner, Partial) and isinstance(owner.function, Traced) and name == "python_function":
            return Partial(function=owner.function.function, arguments=owner.arguments)
        value = super().attribute(owner, name, place)
        if name == "iterations" and ".optimizers." in owner.made_by:
            self._from_variable.add(value)
        return value

    def result_of(self, function: Value, call: Call) -> Value:
        name = function.symbol or ""
        is_repeatable = name.startswith("tensorflow.") or not ("random" in name or name in ("next", "time.time"))
        if self._recordings and is_repeatable and name not in VARIABLES:
            result = self.computed(("call", call.place.node), [function, *call.given])
            result.made_by, result.marks = name, frozenset()
            if not name.startswith("tensorflow."):
                self._from_variable.discard(result)
            return result
        result = super().result_of(function, call)
        if name in (*VARIABLES, "keras.Variable") or name.endswith(("backend.variable", "create_global_step")):
            self._from_variable.add(result)
        return result

    def depends_on(self, model: Value, flags: Flags, place: Place) -> None:
        for recording in self._recordings:
            recording.flags.setdefault((model, place.node), []).append(flags)

    def toggle(self, layer: Value, value: Value, place: Place) -> None:
        super().toggle(layer, value, place)
        for recording in self._recordings:
            recording.toggles[(*self.stack[recording.depth :], place)] = None
        if self._variable_tests or self.is_graph_value(value):
            self._report_variable(self._path_to(place))

    def assign(self, target: ast.expr, value: Value, frame: Frame) -> None:
        if not isinstance(target, ast.Name) or frame.holder(target.id) is not frame:
            self._note_change(Place(frame.module, target))
        super().assign(target, self._picked(value), frame)

    def _note_change(self, place: Place, suffix: str = "") -> None:
        for recording in self._recordings:
            recording.changed.add(place.module.text(place.node) + suffix)

    def _path_to(self, place: Place) -> Path:
        return *self.stack[self._recordings[0].depth :], place

    def _picked(self, value: Value) -> Value:
        if not (self._variable_tests and weight_lists([value])):
            return value
        return Value(parts=[value], items=value.items, marks=value.marks | {*map(_Picked, self._variable_tests)})

    def branch(self, test: ast.expr, frame: Frame, then: Callable[[bool], Value]) -> Value:
        return self._branch(self.evaluate(test, frame), Place(frame.module, test), then)

    def _branch(self, condition: Value, test: Place, then: Callable[[bool], Value]) -> Value:
        if not self.is_graph_value(condition):
            return then(self.truth(condition))
        self._variable_tests.append(self._path_to(test))
        try:
            return self._picked(then(self.truth(condition)))
        except Leave as leave:
            leave.value = self._picked(leave.value)
            raise
        finally:
            self._variable_tests.pop()

    def call(self, function: Value, call: Call) -> Value:
        if isinstance(function, Traced):
            if function.function is None:
                return Traced(site=call.place, function=call.argument("func", 0))
            return self.call(function.function, call) if self._is_eager else self.call_traced(function, call)
        if is_layer(function) or (function.owner and not function.symbol):
            with self._training_mode(call):
                return self._call_layer(function, call)
        return super().call(function, call)

    @contextmanager
    def _training_mode(self, call: Call) -> Iterator[None]:
        outer, given = self._is_training, call.argument("training")
        self._is_training = outer if given is None or given is self.none else self.truth(given)
        try:
            yield
        finally:
            self._is_training = outer

    def _call_layer(self, layer: Value, call: Call) -> Value:
        if isinstance(layer, Instance) and (layer.kind.find("__call__") or layer.kind.find("call")):
            passed_on = {"training": self.constant(self._is_training), **call.keywords}
            name = "__call__" if layer.kind.find("__call__") else "call"
            return Value(parts=[layer, *call.given, self.call_method(layer, name, call._replace(keywords=passed_on))])
        if self._is_training:
            if self._recordings and _has_batch_norm(layer):
                flags = tuple(entry for entry in self.flags_of(layer) if _has_batch_norm(entry[0]))
                self.depends_on(layer, flags, call.place)
            for own in _own_layers(layer) if layer.made_by.endswith(("Model", "Sequential")) else ():
                self._call_layer(own, call.passing(Value()))
        return self.result_of(layer, call)

    def call_library(self, function: Value, call: Call) -> Value:
        name, first = function.symbol or "", call.argument("", 0)
        if name == "tensorflow.function":
            return Traced(site=call.place, function=call.argument("func", 0))
        if name in (f"{SUPPORT}.on_toggle", f"{SUPPORT}.once_built") and isinstance(first, Traced):
            return Traced(site=first.site, function=first.function, retraces=True)
        if name == f"{SUPPORT}.watch" and first:
            return self.computed("watched", [self.call(first, call.passing())])
        if name.endswith("run_functions_eagerly") and first:
            self._is_eager = self.truth(first)
        if name == "tensorflow.cond" and (condition := call.argument("pred", 0)):
            sides = call.argument("false_fn", 2), call.argument("true_fn", 1)
            return self._branch(condition, call.place, lambda holds: self.call(sides[holds] or Value(), call.passing()))
        return super().call_library(function, call)

    def call_library_method(self, receiver: Value, name: str, call: Call) -> Value:
        written = Place(call.place.module, getattr(getattr(call.place.node, "func", None), "value", None))
        if name in _ASSIGNS or name in _UPDATES:
            if written.node:
                self._note_change(written, "" if name in _ASSIGNS else ".iterations")
            receiver.version += name in _ASSIGNS
        if receiver in self._from_variable and name in ("numpy", "read_value", "value", *_ASSIGNS):
            read = self.computed((name,) if self._recordings else name, [receiver])
            read.is_python = not self._recordings and name == "numpy"
            return read
        if name == "add_weight":
            self._from_variable.add(made := Value())
            return made
        if name in _TAKES_WEIGHTS:
            self._use_weights(call)
        elif name in ("append", "extend"):
            call = call.passing(*map(self._picked, call.arguments))
        elif "training" in call.keywords:
            return self.call(receiver.member(name), call)
        return super().call_library_method(receiver, name, call)

    def _use_weights(self, call: Call) -> None:
        for listed in weight_lists(call.given):
            self.depends_on(listed.model, listed.flags, call.place)
        picks = [mark.test for value in call.given for mark in value.marks if isinstance(mark, _Picked)]
        for test in picks if self._recordings else ():
            if test not in self._variable_tests:
                self._report_variable(test)

    def call_traced(self, traced: Traced, call: Call) -> Value:
        assert traced.function is not None
        self.effects += 1
        key = (*map(_cache_key, call.arguments), *((name, _cache_key(each)) for name, each in call.keywords.items()))

        def passed(position: Hashable, value: Value) -> Value:
            is_tensor = _cache_key(value) is None and value not in self._from_variable
            return self.computed((traced, key, position), []) if is_tensor else value

        arguments = [passed(index, value) for index, value in enumerate(call.arguments)]
        keywords = {name: passed(name, value) for name, value in call.keywords.items()}
        recording = _Recording(traced, len(self.stack) + 1)
        self._recordings.append(recording)
        try:
            self.call(traced.function, Call(call.place, arguments, keywords))
        finally:
            self._recordings.pop()
        self._compare(recording, traced.traces.setdefault(key, _Trace(recording)))
        return self.result_of(traced, call)

    def _compare(self, now: _Recording, trace: _Trace) -> None:
        first = trace.first
        if now is first:
            return
        trace.varying.update(node for node in now.values if _differ(now.values[node], first.values.get(node, [])))
        first.toggles.update(now.toggles)
        first.changed |= now.changed
        stale: Any = next((key for key in now.flags if _differ(now.flags[key], first.flags.get(key, []))), None)
        if stale and (toggle := self.last_toggle(stale[0])):
            causes = Causes(trace.varying, first.changed)
            for path in first.toggles:
                causes.follow(path)
            changed = {layer for flags in now.flags[stale] for layer, _ in {*flags} ^ {*first.flags[stale][0]}}
            self.report_toggle(now.traced, toggle, changed, causes)

    def report_toggle(self, traced: Traced, toggle: Place, layers: set[Value], causes: Causes) -> None:
        self._report(toggle, False, [traced], causes)

    def _report_variable(self, path: Path) -> None:
        causes = Causes(self._variable_reads, self._recordings[0].changed, of_variables=True)
        causes.follow(path)
        self._report(path[-1], True, [recording.traced for recording in self._recordings], causes)

    def _report(self, cause: Place, is_variable: bool, functions: list[Traced], causes: Causes) -> None:
        # One report for each function, at the first toggle that it misses.
        key = cause.node if is_variable else functions[0].site.node
        problem = self._stale.setdefault(key, StaleTrace(cause, is_variable, _name_of(functions[0])))
        problem.functions.update({traced.site: None for traced in functions if not traced.retraces})
        problem.watched.update(causes.found)
        problem.why_no_fix = problem.why_no_fix or causes.obstacle


def _differ(these: Sequence[Hashable], those: Sequence[Hashable]) -> bool:
    return any(one != other for one, other in zip(these, those, strict=False))


def _fingerprint(value: Value) -> Hashable:
    return value.identity if value.items is None else tuple(item.identity for item in value.items)


def _cache_key(value: Value) -> Hashable:
    """What `tf.function` tells this argument from others by. None is for what may be a tensor."""
    if value.items is not None or value.made_by == "dict":
        return tuple(map(_cache_key, value.members.values() if value.items is None else value.items))
    if value.marks:
        return frozenset((listed.model, listed.flags) for listed in weight_lists([value]))
    is_object = type(value) is not Value or is_layer(value) or ".optimizers." in value.made_by
    has_attributes = any(isinstance(name, str) and each.owner is not value for name, each in value.members.items())
    is_taken_from_layer = any(map(is_layer, value.owners()))
    return value if value.is_python or is_object or has_attributes or is_taken_from_layer else None


def _has_batch_norm(layer: Value) -> bool:
    names = [value.made_by for value in layer.contents(through_owners=True)]
    return any(name.endswith(_MAY_HOLD_BATCH_NORM) or ".applications." in name for name in names)


def _own_layers(model: Value) -> list[Value]:
    """The outermost of the project's own layers in a Sequential or functional model."""
    found = dict.fromkeys([model])
    pending = [model]
    while pending:
        fresh = [part for part in pending.pop().parts if part not in found and not isinstance(part, ProjectModule)]
        found.update(dict.fromkeys(fresh))
        pending += [part for part in fresh if not isinstance(part, Instance)]
    return [part for part in found if part is not model and isinstance(part, Instance) and is_layer(part)]


def _name_of(value: Any) -> str:
    while isinstance(value, Traced | Partial):
        value = value.function
    return getattr(value.node, "name", "lambda") if isinstance(value, Function) else "train_step"
