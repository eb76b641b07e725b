"""Records variables as they are made, and the steps of eager and traced code."""

import collections
import functools
import importlib
import re
import sys
from typing import Any, Callable, Dict, List, Optional

from . import graphs, hooks, sessions, stack
from .recorder import Recorder
from .variables import Tracked, is_bookkeeping

OPTIMIZERS = (
    ("tensorflow.python.training.optimizer", "Optimizer", "apply_gradients"),
    ("tensorflow.python.keras.optimizer_v2.optimizer_v2", "OptimizerV2", "apply_gradients"),
    ("keras.src.optimizers.legacy.optimizer_v2", "OptimizerV2", "apply_gradients"),
    ("tf_keras.src.optimizers.legacy.optimizer_v2", "OptimizerV2", "apply_gradients"),
    ("keras.src.optimizers.optimizer", "_BaseOptimizer", "apply_gradients"),
    ("tf_keras.src.optimizers.optimizer", "_BaseOptimizer", "apply_gradients"),
    ("keras.src.optimizers.base_optimizer", "BaseOptimizer", "apply_gradients"),
    ("keras.src.optimizers.base_optimizer", "BaseOptimizer", "apply"),
)
_INCREMENTS = ("assign_add", "assign_sub", "scatter_add", "scatter_sub", "scatter_nd_add", "scatter_nd_sub")
_READS = ("numpy", "__array__", "__float__", "__int__", "__format__", "__str__", "__repr__")


def install(tf: Any, recorder: Recorder) -> None:
    watcher = _Watcher(tf, recorder)
    resources = _tensorflow("ops.resource_variable_ops")
    functions = _tensorflow("eager.polymorphic_function.polymorphic_function", "eager.def_function")
    reference_variable = _tensorflow("ops.ref_variable", "ops.variables").RefVariable
    for variable_class in (reference_variable, resources.ResourceVariable, functions.UnliftedInitializerVariable):
        hooks.wrap(variable_class, "__init__", watcher.make_variable)
    for variable_class in (resources.BaseResourceVariable, resources.ResourceVariable):
        for name in {"assign"}.union(_INCREMENTS) & set(vars(variable_class)):
            hooks.wrap(variable_class, name, watcher.assign if name == "assign" else watcher.increment)
    for module_name, class_name, method in OPTIMIZERS:
        recorder.when_imported(module_name, functools.partial(watcher.watch_optimizer, class_name, method))

    concrete = _tensorflow("eager.polymorphic_function.concrete_function", "eager.function").ConcreteFunction
    hooks.wrap(concrete, "_call_flat", watcher.call_function)
    hooks.wrap(functions.Function, "__init__", _without_xla)
    hooks.wrap(tf.GradientTape, "__enter__", watcher.open_tape)
    hooks.wrap(tf.GradientTape, "__exit__", watcher.close_tape)
    hooks.wrap(tf.GradientTape, "gradient", watcher.gradient)
    tensors = _tensorflow("framework.ops")
    for name in _READS:
        for owner in (tensors._EagerTensorBase, tensors.EagerTensor):
            if name in vars(owner):
                hooks.wrap(owner, name, watcher.read)


def _tensorflow(name: str, name_in_tf1: Optional[str] = None) -> Any:
    is_tf1 = sys.modules["tensorflow"].__version__.startswith("1.")
    return importlib.import_module("tensorflow.python." + (name_in_tf1 if is_tf1 and name_in_tf1 else name))


def _without_xla(init: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    """XLA can't call back for a seed."""
    kwargs.pop("jit_compile", None)
    init(*args, **kwargs)


class _Watcher:
    def __init__(self, tf: Any, recorder: Recorder) -> None:
        self._tf = tf
        self._recorder = recorder
        self._eager: Dict[int, Tracked] = {}
        self._uninitialized: List[Tracked] = []
        self._has_gradients = False
        self._recorded: Any = collections.deque(maxlen=64)

    def make_variable(self, init: Callable[..., None], variable: Any, *args: Any, **kwargs: Any) -> None:
        recorder = self._recorder
        recorder.variables.creating += 1
        try:
            init(variable, *args, **kwargs)
        finally:
            recorder.variables.creating -= 1
        if recorder.listening and id(variable) not in self._eager:
            with recorder.working():
                self._track(variable)

    def _track(self, variable: Any) -> None:
        recorder, caller = self._recorder, stack.Caller()
        drawn = list(recorder.draws.recent)
        recorder.draws.recent.clear()
        if is_bookkeeping(caller):
            return
        with self._tf.init_scope():
            in_graph = not hasattr(getattr(variable, "_handle", None), "numpy")
            tracked = Tracked(variable, caller, in_graph, drawn)
            if in_graph:
                # A metagraph makes a variable once for each collection that holds it.
                tracked = sessions.variables_of(variable.graph).setdefault(variable.op.name, tracked)
            else:
                self._eager[id(variable)] = tracked
                self._uninitialized.append(tracked)
                self._adopt_initialized()
            recorder.variables.note_made(variable, tracked)

    def _adopt_initialized(self) -> None:
        """A variable made while tracing gets its value only after the trace."""
        for tracked in [tracked for tracked in self._uninitialized if tracked.variable.is_initialized()]:
            self._uninitialized.remove(tracked)
            variable = tracked.variable
            self._recorder.variables.initialized(tracked, variable.numpy(), variable.assign)

    def watch_optimizer(self, class_name: str, method: str, module: Any) -> None:
        if hasattr(module, class_name):
            hooks.wrap(getattr(module, class_name), method, self._apply_gradients)

    def _apply_gradients(self, apply: Callable[..., Any], optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        self._recorder.expects_training = True
        return self._update(optimizer, functools.partial(apply, optimizer, *args, **kwargs))

    def increment(self, increment: Callable[..., Any], variable: Any, *args: Any, **kwargs: Any) -> Any:
        proceed = functools.partial(increment, variable, *args, **kwargs)
        return self._update(variable, proceed) if self._is_weight(variable) else proceed()

    def assign(self, assign: Callable[..., Any], variable: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
        proceed = functools.partial(assign, variable, value, *args, **kwargs)
        if not self._is_weight(variable):
            return proceed()
        if self._tf.executing_eagerly():
            trains = self._has_gradients or self._recorder.pending is not None
            return self._update(None, proceed) if trains else proceed()
        captures = getattr(self._tf.compat.v1.get_default_graph(), "captures", ())
        handles = [inner.op for outer, inner in captures if outer is variable.handle]
        trains = hasattr(value, "op") and any(graphs.depends_on(value.op, handle) for handle in handles)
        return self._update(variable, proceed) if trains else proceed()

    def _is_weight(self, variable: Any) -> bool:
        return id(variable) in self._eager and self._eager[id(variable)].trainable

    def _update(self, source: Any, proceed: Callable[[], Any]) -> Any:
        """Eager updates count as one step until the program moves on, or the same `source` updates again."""
        recorder = self._recorder
        if recorder.in_another_thread and self._eager and not recorder.in_library:
            recorder.give_up_on_threads()
        if not recorder.listening or recorder.in_update:
            return proceed()
        if not self._tf.executing_eagerly():
            self._mark_trace(stack.Caller().place)
            return proceed()
        if recorder.pending and source is not None and id(source) in recorder.pending["sources"]:
            recorder.settle()
        with recorder.working():
            if recorder.pending is None:
                recorder.before_update(self._live_eager())
                recorder.pending = {"place": stack.Caller().place, "sources": set()}
            recorder.pending["sources"].add(id(source))
            self._has_gradients = False
        recorder.in_update += 1
        try:
            return proceed()
        finally:
            recorder.in_update -= 1

    def _live_eager(self) -> List[Tracked]:
        return [tracked for tracked in self._eager.values() if tracked.index is not None]

    def _mark_trace(self, place: Optional[stack.Place]) -> None:
        graph = self._tf.compat.v1.get_default_graph()
        while graph.building_function:
            graphs.notes(graph, "update").setdefault("place", place)
            graph = graph.outer_graph

    def _inspect(self, graph: Any) -> None:
        """A step of `tf1_support.traced` is put together from ops, so that no optimizer was seen to update it."""
        weights = {id(tracked.variable.handle) for tracked in self._eager.values() if tracked.trainable}
        handles = {inner.op for outer, inner in getattr(graph, "captures", ()) if id(outer) in weights}
        writes = (op for op in graph.get_operations() if graphs.is_write(op) and op.inputs[0].op in handles)
        if any(graphs.builds_on(op, op.inputs[0].op) for op in writes):
            graphs.notes(graph, "update")["place"] = None

    def call_function(self, call: Callable[..., Any], function: Any, *args: Any, **kwargs: Any) -> Any:
        recorder = self._recorder
        update = graphs.notes(function.graph, "update")
        inspected = graphs.notes(function.graph, "inspected")
        if not update and not inspected:
            inspected["once"] = True
            self._inspect(function.graph)
        updates = bool(update)
        if updates and recorder.in_another_thread:
            recorder.give_up_on_threads()
        if not recorder.listening or recorder.in_update or recorder.in_step or recorder.variables.creating:
            return call(function, *args, **kwargs)
        if not self._tf.executing_eagerly():
            if updates:
                self._mark_trace(update["place"])
            return call(function, *args, **kwargs)
        recorder.settle()
        with recorder.working():
            caller = stack.Caller()
            self._adopt_initialized()
            if updates:
                recorder.before_update(self._live_eager())
        recorder.in_update += updates
        recorder.in_step += 1
        try:
            results = call(function, *args, **kwargs)
        finally:
            recorder.in_update -= updates
            recorder.in_step -= 1
        with recorder.working():
            self._adopt_initialized()
            recorder.draws.recent.clear()
            if updates:
                recorder.after_update(update["place"] or caller.place)
            if caller.is_direct(through_support=True) and not recorder.in_library:
                self._record("function", caller, updates, self._tf.nest.flatten(results, expand_composites=True))
        return results

    def read(self, read: Callable[..., Any], tensor: Any, *args: Any, **kwargs: Any) -> Any:
        recorder = self._recorder
        if recorder.listening and not (recorder.in_update or recorder.in_library or recorder.in_step):
            caller = stack.Caller()
            if caller.is_direct(through_support=True) and not _is_incidental(caller):
                recorder.settle()
                with recorder.working():
                    if not any(tensor is other for other in self._recorded):
                        self._record("read", caller, False, [tensor])
        return read(tensor, *args, **kwargs)

    def _record(self, kind: str, caller: stack.Caller, updates: bool, results: List[Any]) -> None:
        tensors = [
            item for item in results if hasattr(item, "_numpy") and item.dtype.name not in ("resource", "variant")
        ]
        self._recorded.extend(tensors)
        if tensors or kind == "function":
            values = [(tensor.numpy(), {"name": "", "place": caller.place}) for tensor in tensors]
            self._recorder.step(kind, caller.place, True, updates, values)

    def open_tape(self, enter: Callable[[Any], Any], tape: Any) -> Any:
        if self._tf.executing_eagerly():
            self._recorder.settle()
        self._recorder.open_tapes += 1
        self._recorder.expects_training = True
        return enter(tape)

    def close_tape(self, leave: Callable[..., Any], tape: Any, *exception: Any) -> Any:
        self._recorder.open_tapes -= 1
        return leave(tape, *exception)

    def gradient(self, gradient: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._has_gradients = self._tf.executing_eagerly()
        return gradient(*args, **kwargs)


def _is_incidental(caller: stack.Caller) -> bool:
    """Whether TensorFlow reads the tensor for a purpose of its own, such as converting an argument."""
    return any(
        re.search(r"/tensorflow(_core)?/python/(?!util/)", filename) and frame.f_code.co_name not in _READS
        for frame, filename in zip(caller.frames, caller.files)
    )
