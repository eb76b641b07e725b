"""Replaces TensorFlow's random ops with stateless ones, whose numbers are the same on every version."""

import functools
import importlib
import itertools
import sys
from typing import Any, Callable

import numpy as np

from . import graphs, hooks, stack
from .draws import Site
from .recorder import Recorder

FIXED_SEEDS = (87654321, 1)
_INITIALIZER = r"/(init_ops\w*|initializers(/\w+)?|(resource_|ref_)?variables?(_ops)?|variable_scope)\.py$"
_INPUT_PIPELINE = r"/python/data/"


def install(tf: Any, recorder: Recorder) -> None:
    ops = _Replacements(tf, recorder)
    stateful = importlib.import_module("tensorflow.python.ops.random_ops").gen_random_ops
    for name, distribution in (("random_uniform", "uniform"), ("random_standard_normal", "normal")):
        hooks.wrap(stateful, name, ops.outside_pipelines(functools.partial(ops.floats, distribution)))
    hooks.wrap(stateful, "truncated_normal", ops.outside_pipelines(functools.partial(ops.floats, "truncated normal")))
    hooks.wrap(stateful, "random_uniform_int", ops.outside_pipelines(ops.integers))
    hooks.wrap(stateful, "multinomial", ops.outside_pipelines(ops.categories))
    hooks.wrap(stateful, "random_shuffle", ops.outside_pipelines(ops.shuffled))
    hooks.wrap(importlib.import_module("tensorflow.python.framework.random_seed"), "get_seed", _fixed_seeds)

    loop = importlib.import_module("tensorflow.python.ops.control_flow_ops").WhileContext
    hooks.wrap(loop, "__init__", _one_iteration_at_a_time)
    ordering = importlib.import_module("tensorflow.python.framework.auto_control_deps").AutomaticControlDependencies
    hooks.wrap(ordering, "__exit__", functools.partial(_in_program_order, recorder))

    for_keras = sys.modules.get("tensorflow.python.ops.gen_stateless_random_ops_v2")
    if for_keras:
        hooks.wrap(for_keras, "stateless_random_uniform_v2", functools.partial(ops.for_keras, "uniform"))
        hooks.wrap(for_keras, "stateless_random_normal_v2", functools.partial(ops.for_keras, "normal"))
        hooks.wrap(for_keras, "stateless_truncated_normal_v2", functools.partial(ops.for_keras, "truncated normal"))


def _one_iteration_at_a_time(init: Callable[..., None], loop: Any, *args: Any, **kwargs: Any) -> None:
    """Otherwise the steps of an RNN would take their dropout masks in any order."""
    init(loop, *args, **kwargs)
    loop._parallel_iterations = 1


def _in_program_order(recorder: Recorder, leave: Callable[..., Any], ordering: Any, *exception: Any) -> Any:
    """A function orders its stateful ops, but not against the branches and loops that read a variable."""
    if recorder.draws.sites_by_token and hasattr(ordering, "_graph") and exception[0] is None:
        ops = ordering._graph.get_operations()[ordering._n_operations :]
        ops = [op for op in ops if op.type in ("PyFunc",) + graphs.CALLS and op._control_flow_context is None]
        drawing = [op for op in ops if _draws(op.node_def, op.graph, recorder.draws.sites_by_token)]
        identity = sys.modules["tensorflow"].raw_ops.Identity
        for earlier, later in zip(drawing, drawing[1:]):
            # Once it is inlined, a branch counts as done before its results are.
            results = [each for each in earlier.outputs if each.dtype.name not in ("resource", "variant")]
            if {earlier.type, later.type} != {"PyFunc"}:
                later._add_control_inputs([identity(input=each).op for each in results])
    return leave(ordering, *exception)


def _draws(node: Any, graph: Any, tokens: Any) -> bool:
    if node.op == "PyFunc":
        return node.attr["token"].s in tokens
    names = [each.name for value in node.attr.values() for each in [value.func] + list(value.list.func) if each.name]
    functions = filter(None, map(graph._get_function, names))
    definitions = (getattr(each, "cached_definition", None) or each.definition for each in functions)
    return any(_draws(inner, graph, tokens) for definition in definitions for inner in definition.node_def)


def _fixed_seeds(get_seed: Callable[[Any], Any], op_seed: Any) -> Any:
    """For the ops that keep their own state: candidate samplers, the rarer distributions, those in pipelines."""
    caller = sys._getframe(2).f_globals.get("__name__", "")
    return FIXED_SEEDS if caller.startswith(("tensorflow.python.", "tensorflow_core.python.")) else get_seed(op_seed)


class _Replacements:
    def __init__(self, tf: Any, recorder: Recorder) -> None:
        self._tf = tf
        self._recorder = recorder
        self._stateless = importlib.import_module("tensorflow.python.ops.gen_stateless_random_ops")
        self._order = itertools.count()

    def outside_pipelines(self, replacement: Callable[..., Any]) -> Callable[..., Any]:
        """An input pipeline runs ahead of the steps, so its ops keep their own state."""

        def choose(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            return (original if _in_pipeline() else replacement)(*args, **kwargs)

        return choose

    def floats(self, distribution: str, shape: Any, dtype: Any, name: Any = None, **seeds: Any) -> Any:
        op = {
            "uniform": self._stateless.stateless_random_uniform,
            "normal": self._stateless.stateless_random_normal,
            "truncated normal": self._stateless.stateless_truncated_normal,
        }[distribution]
        return op(shape, self._seed(distribution, shape), dtype, name=name)

    def integers(self, shape: Any, minval: Any, maxval: Any, name: Any = None, **seeds: Any) -> Any:
        seed = self._seed("integer", shape)
        return self._stateless.stateless_random_uniform_int(shape, seed, minval, maxval, name=name)

    def categories(self, logits: Any, num_samples: Any, output_dtype: Any = None, **seeds: Any) -> Any:
        seed = self._seed("categorical", self._tf.shape(logits))
        return self._stateless.stateless_multinomial(logits, num_samples, seed, output_dtype)

    def shuffled(self, value: Any, name: Any = None, **seeds: Any) -> Any:
        value = self._tf.convert_to_tensor(value)
        if value.shape.ndims == 0:
            return value
        keys = self.floats("uniform", self._tf.shape(value)[:1], self._tf.float32)
        result = self._tf.gather(value, self._tf.argsort(keys), name=name)
        result.set_shape(value.shape)
        return result

    def for_keras(self, distribution: str, original: Callable[..., Any], shape: Any, **kwargs: Any) -> Any:
        """Keras makes its own seeds for stateless ops. Those that the program calls itself are left alone."""
        if stack.Caller().passes_through(r"/(tf_)?keras/") and not _in_pipeline():
            return self.floats(distribution, shape, kwargs.get("dtype"))
        return original(shape, **kwargs)

    def _seed(self, distribution: str, shape: Any) -> Any:
        tf, recorder = self._tf, self._recorder
        eagerly = tf.executing_eagerly()
        graph = None if eagerly else tf.compat.v1.get_default_graph()
        in_session = graph is not None and not graph.building_function
        initializes = recorder.variables.creating > 0 or stack.Caller().passes_through(_INITIALIZER)
        site = Site(distribution, next(self._order), initializes, in_session)

        def next_seed(dimensions: Any) -> Any:
            seed = recorder.draws.seed(site, int(np.prod(dimensions)), recorder.phases())
            return np.array([seed, 0], np.int64)

        if eagerly:
            if not initializes:
                recorder.settle()
            with recorder.working():
                return next_seed(np.array(shape))
        dimensions = tf.get_static_value(shape) if initializes and not in_session else None
        if dimensions is not None:
            return next_seed(dimensions)
        seed = graphs.py_func(next_seed, [shape], tf.int64, "seed")
        seed.set_shape([2])
        recorder.draws.sites_by_token[seed.op.get_attr("token")] = site
        return seed


def _in_pipeline() -> bool:
    frame: Any = sys._getframe(1)
    while frame is not None and _INPUT_PIPELINE not in frame.f_code.co_filename.replace("\\", "/"):
        frame = frame.f_back
    return frame is not None
