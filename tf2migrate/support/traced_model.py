"""The object that owns a model's variables, and that traces its builders for each step."""

from __future__ import annotations

import contextlib
import copy
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import tensorflow as tf

from .traced_functions import Function
from .traced_graphs import Trace, default_collections
from .traced_state import Snapshot, swapped
from .traced_variables import InitialValue, ModelVariable

__all__ = ["Call", "Model", "current_model", "reset"]

v1 = tf.compat.v1
# Each of these holds state that has to outlive a step.
_RESOURCES = ("IteratorV2", "QueueV2", "ReaderV2")
_models: list[Model] = []


def current_model() -> Model:
    """The model that builders add to."""
    # `tf.test.TestCase` and some libraries reset TensorFlow's default graph, and with it the collections.
    is_current = _models and (Trace.open_count or default_collections() is _models[-1].first_trace._collections)
    return _models[-1] if is_current else reset()


def reset() -> Model:
    """Starts a new model. The steps of the old one go on working."""
    _models[-1:] = [Model()]
    default_collections(_models[-1].first_trace._collections)
    return _models[-1]


class Call:
    """A call of a builder or a step, and all that it found when it began."""

    def __init__(self, model: Model, function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> None:
        scopes = model.first_trace.scopes
        self._function, self._args, self._kwargs = function, args, kwargs
        self._state = Snapshot(function, args, kwargs)
        self._scope, self._counts = copy.copy(scopes.current_scope), dict(scopes.variable_scopes_count)
        self._seed = model.first_trace.seed
        self.name_scope = tf.get_current_name_scope() and tf.get_current_name_scope() + "/"

    def repeat(self, trace: Trace, lasting: bool, finish: Callable[[Any], Any] = lambda result: None) -> Any:
        trace.scopes.current_scope, trace.scopes.variable_scopes_count = copy.copy(self._scope), dict(self._counts)
        trace.seed = self._seed
        with self._state.restored(trace.counterpart), trace.recording(self.name_scope, lasting):
            return finish(self._function(*swapped(self._args, trace.counterpart), **self._kwargs))


class Model(tf.Module):
    """`weights` has every variable by its TF1 name, the optimizers' too."""

    _is_never_rewound = True
    _TF_MODULE_IGNORED_PROPERTIES = tf.Module._TF_MODULE_IGNORED_PROPERTIES | {"_calls", "_draws", "functions"}

    def __init__(self) -> None:
        super().__init__()
        self.weights: dict[str, ModelVariable] = {}
        self._setattr_tracking = False
        self.op_seeds = itertools.count(1)
        self.first_trace = Trace(self)
        self.functions: dict[Any, Any] = {}
        self.trace_count = 0
        self.random_steps = 0
        self._calls: list[Call] = []
        self._resources: dict[bytes, tuple[Function, Any]] = {}
        # The variables that are as they were made, and the random numbers that went into them.
        self._fresh: set[str] = set()
        self._draws: dict[Any, Any] = {}

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Model]:
        """Builders that are called in this block add to this model."""
        current_model()
        _models.append(self)
        outer = default_collections(self.first_trace._collections)
        try:
            yield self
        finally:
            _models.pop()
            default_collections(outer)

    def build(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Traces the function, which makes its variables, and notes the call for the steps to trace again."""
        call, extent = Call(self, function, args, kwargs), self._extent()
        with self.first_trace.recording(call.name_scope):
            result = function(*args, **kwargs)
        if extent != self._extent():
            self._calls.append(call)
        return result

    def trace(self, needed: set[tf.Operation]) -> Trace:
        """Calls the builders again, on the variables that they made."""
        trace = Trace(self, self.random_steps, needed)
        self.trace_count += 1
        for call in self._calls:
            call.repeat(trace, lasting=True)
        return trace

    def initialize(self, variables: Iterable[ModelVariable], feed: Mapping[Any, Any]) -> None:
        """A variable is made with its initial value, so this has work to do only once something has run."""
        known = dict(feed)
        for variable in sorted(set(variables), key=lambda variable: variable.number):
            if variable.name not in self._fresh or self.weights[variable.name[:-2]] is not variable:
                variable.initialize(known)

    def note_change(self) -> None:
        self._fresh.clear()
        self._draws.clear()

    def variable(self, name: str, settings: Mapping[str, Any], may_create: bool) -> ModelVariable:
        if name not in self.weights:
            if not may_create:
                raise RuntimeError(f"A builder made the variable {name} only when it was traced again")
            start = InitialValue(settings["initial_value"], settings.get("dtype"))
            self.weights[name] = ModelVariable(name, start, self._draws, settings)
            if not start.is_fed and self._fresh.issuperset(start.sources):
                self._fresh.add(name + ":0")
        return self.weights[name]

    def resource(self, op: tf.Operation) -> Any:
        """The one iterator, queue or table that every trace's op stands for."""
        first = self.first_trace
        if op.type == "Placeholder" and op.outputs[0].dtype == tf.resource:
            inner = first.ops_by_identity.get(op.graph.identities[op])
            return next((outer for outer, other in first.captures if other.op is inner), None)
        if not op.type.endswith(_RESOURCES) or op.inputs:
            return None
        identity = op.graph.identities[op]
        if identity not in self._resources:
            with tf.init_scope():
                function = Function(op.graph, [*op.outputs, *getattr(op, "started_by", ())])
                self._resources[identity] = function, function()[0]
        return self._resources[identity][1]

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        return self.exported()[0].as_graph_def(from_version, add_shapes)

    def exported(self) -> tuple[tf.Graph, dict[str, tf.Variable]]:
        """A TF1 graph of the model, for a file, and its variables by their names. Nothing runs in it."""
        trace = self.first_trace
        with tf.Graph().as_default() as graph:
            copies = {variable.name: _graph_variable(name, variable) for name, variable in self.weights.items()}
            inputs = {
                inner.name: copies[outer._name].handle if outer.dtype == tf.resource else tf.constant(outer.numpy())
                for outer, inner in trace.captures
                if outer.dtype != tf.resource or getattr(outer, "_name", None) in copies
            }
            tf.import_graph_def(trace.as_graph_def(add_shapes=True), inputs, name="")
            for key in (key for key in trace.collections if isinstance(key, str)):
                for item in trace.get_collection(key):
                    if isinstance(item, tf.Variable) and key != v1.GraphKeys.TRAINABLE_VARIABLES:
                        graph.add_to_collection(key, copies[item.name])
                    elif isinstance(item, (tf.Tensor, tf.Operation)) and item.graph is trace:
                        graph.add_to_collection(key, graph.as_graph_element(item.name))
        return graph, copies

    def _extent(self) -> tuple[int, ...]:
        """A builder that leaves this as it was has added nothing."""
        return self.first_trace.num_operations(), sum(map(len, self.first_trace._collections.values()))


def _graph_variable(name: str, like: tf.Variable) -> tf.Variable:
    start = functools.partial(tf.zeros, like.shape, like.dtype)
    return v1.Variable(start, like.trainable, collections=[], name=name + "/", use_resource=True)
