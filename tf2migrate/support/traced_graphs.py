"""One trace of a model's builders, with the scopes, collections and seeds that TF1 code expects."""

from __future__ import annotations

import collections
import contextlib
import hashlib
import importlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import func_graph, random_seed
from tensorflow.python.ops import resource_variable_ops, variable_scope

__all__ = ["Trace", "WrongModel", "default_collections"]

v1 = tf.compat.v1
# These differ between two traces of the same code.
_INCIDENTAL = {"seed", "seed2", "token", "shared_name", "metadata"}
_SEED = re.compile(r"(^|/)seed2?(_\d+)?(/|$)")
_SEED_STRIDE = 1_000_003


class WrongModel(Exception):
    def __init__(self, tensor: Any) -> None:
        super().__init__(f"{tensor} belongs to another model, or was kept from an earlier trace")
        self.model = tensor.graph.model


def default_collections(new: dict[Any, list[Any]] | None = None) -> dict[Any, list[Any]]:
    """Eager code, such as a layer's `build`, finds these. Returns those that they replace."""
    with contextlib.nullcontext() if tf.executing_eagerly() else tf.init_scope():
        graph = v1.get_default_graph()
    old = graph._collections
    graph._collections = old if new is None else new
    return old


def _replace(stack: contextlib.ExitStack, owner: Any, name: str, value: Any) -> None:
    stack.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def _keras_2() -> Any:
    """Its private package, if the program uses it."""
    name = ("keras" if tf.__version__.startswith("2.15.") else "tf_keras") + ".src"
    if name.startswith("keras") or os.environ.get("TF_USE_LEGACY_KERAS"):
        importlib.import_module(name)
    return sys.modules.get(name)


def _digest(parts: list[bytes]) -> bytes:
    return hashlib.blake2b(b"|".join(parts), digest_size=16).digest()


def _parts(gradients: list[Any]) -> list[tf.Tensor]:
    return [part for part in tf.nest.flatten(gradients, expand_composites=True) if part is not None]


def _copied(gradient: Any) -> Any:
    return tf.nest.map_structure(
        lambda part: part if part is None else tf.identity(part), gradient, expand_composites=True
    )


def _stand_in(gradient: Any) -> Any:
    if isinstance(gradient, tf.IndexedSlices):
        shape = tf.get_static_value(gradient.dense_shape) if gradient.dense_shape is not None else None
        known = _stand_in(gradient.dense_shape) if shape is None else tf.constant(shape)
        return tf.IndexedSlices(_stand_in(gradient.values), _stand_in(gradient.indices), known)
    return None if gradient is None else v1.placeholder(gradient.dtype, gradient.shape)


class Trace(func_graph.FuncGraph):
    """`model` owns the variables. `needed` are the ops of its first trace that the step being traced stands for."""

    open_count = 0

    def __init__(self, model: Any, stream: int = 0, needed: set[tf.Operation] | None = None) -> None:
        with tf.init_scope():
            # By its first half, Keras 2 knows to give TF1's layers. By the second, a tape leaves loops unwrapped.
            super().__init__("wrapped_function_cflow_gradient_wrapper", collections={})
        self.model = model
        self.seed: int | None = None
        self.tape = tf.GradientTape(persistent=True)
        # What each op computes, which is the same in every trace.
        self.identities: dict[tf.Operation, bytes] = {}
        self.ops_by_identity: dict[bytes, tf.Operation] = {}
        self.gradient_results: dict[bytes, list[Any]] = {}
        self._stream, self._needed = stream, needed
        self._identified, self._is_lasting = 0, True
        self._lasting_repeats: collections.Counter[bytes] = collections.Counter()
        self._repeats = self._lasting_repeats
        self.add_to_collection(variable_scope._VARSTORE_KEY, _Store(self))
        self.add_to_collection(variable_scope._VARSCOPESTORE_KEY, variable_scope._VariableScopeStore())
        self.scopes.current_scope._reuse = False  # a scope that is made eagerly says AUTO_REUSE
        for key in func_graph.ALLOWLIST_COLLECTIONS:
            self.get_collection_ref(key)

    @property
    def scopes(self) -> Any:
        return self.get_collection(variable_scope._VARSCOPESTORE_KEY)[0]

    def capture(self, tensor: Any, name: str | None = None, shape: Any = None) -> Any:
        if tf.is_symbolic_tensor(tensor) and isinstance(tensor.graph, Trace) and tensor.graph is not self:
            raise WrongModel(tensor)
        return super().capture(tensor, name, shape)

    @contextlib.contextmanager
    def recording(self, name_scope: str = "", lasting: bool = True) -> Iterator[None]:
        """A builder's ops are `lasting`. A step's own are made again on each call."""
        get_seed = random_seed.get_seed
        self._is_lasting, self._repeats = lasting, self._lasting_repeats if lasting else collections.Counter()
        with contextlib.ExitStack() as stack:
            stack.callback(self._identify)
            _replace(stack, Trace, "open_count", Trace.open_count + 1)
            stack.callback(default_collections, default_collections(self._collections))
            _replace(stack, random_seed, "get_seed", lambda op_seed: get_seed(self._op_seed(op_seed)))
            # A queue has to outlive the Python object that a builder made it with.
            _replace(stack, resource_variable_ops, "EagerResourceDeleter", lambda *args, **kwargs: None)
            if keras := _keras_2():
                # Keras 2 would give TF2's layers inside a loop, which drop their updates, and refuse TF1's in a branch.
                _replace(stack, keras.utils.version_utils, "should_use_v2", lambda: False)
                _replace(stack, keras.engine.base_layer_utils, "check_graph_consistency", lambda *args, **kwargs: None)
            with tf.variable_creator_scope(self._variable), self.as_default(), self.name_scope(name_scope), self.tape:
                yield

    def gradients(self, target: Any, sources: list[Any], compute: Callable[[], list[Any]]) -> list[Any]:
        """Gradients are slow to trace, so a step that doesn't need these gets stand-ins."""
        self._identify()
        names = [s.name.encode() if isinstance(s, tf.Variable) else self._of(s) for s in sources]
        key = self._numbered(_digest([b"gradients", self._of(target), *names]))
        first = self.model.first_trace.gradient_results.get(key) if self._needed is not None else None
        if first is None or any(part.op in (self._needed or ()) for part in _parts(first)):
            results = compute()
        else:
            results = tf.nest.map_structure(_stand_in, first)
        self._identify(salt=key)
        results = tf.nest.map_structure(_copied, results)
        for number, part in enumerate(_parts(results)):
            self._note(part.op, key + b"/%d" % number)
        self.gradient_results[key] = results
        return results

    def _identify(self, salt: bytes = b"") -> None:
        """Each new op is known by what it computes. Equal ones are told apart by their order."""
        if self.num_operations() == len(self.identities):
            return
        handles = {inner.op: outer._name for outer, inner in self.captures if hasattr(outer, "_unique_id")}
        for op in (op for op in self.get_operations()[self._identified :] if op not in self.identities):
            if op in handles:
                self._note(op, handles[op].encode())
            else:
                self._note(op, self._numbered(salt or self._digest_as_first_traced(op)))
        self._identified = self.num_operations()

    def _digest_as_first_traced(self, op: tf.Operation) -> bytes:
        """A constant keeps the value that the model was built with, though its array has been changed since."""
        digest, first = self._digest_of(op), self.model.first_trace
        if "token" in op.node_def.attr and first is not self:
            # A Python function has to see the program's own objects, not this trace's copies of them.
            old = first.ops_by_identity.get(digest + b"#%d" % (self._repeats[digest] + 1), op)
            op._set_attr("token", old.node_def.attr["token"])
        is_new = self._repeats[digest] >= first._lasting_repeats[digest]
        if op.type == "Const" and first is not self and self._is_lasting and is_new:
            with contextlib.suppress(KeyError):
                old = first.get_operation_by_name(op.name)
                if old.type == "Const" and old.outputs[0].shape == op.outputs[0].shape:
                    op._set_attr("value", old.node_def.attr["value"])
                    return self._digest_of(op)
        return digest

    def _digest_of(self, op: tf.Operation) -> bytes:
        attributes = op.node_def.attr
        calls = any(value.HasField("func") or value.list.func for value in attributes.values())
        inputs = [self._of(tensor) for tensor in op.inputs]
        parts = [op.type.encode(), *(sorted(inputs) if calls else inputs)]
        parts += sorted(self.identities.get(other, b"") for other in op.control_inputs)
        parts += sorted(self._constants_inside(op.node_def)) if calls else []
        for name in sorted(attributes) if not (calls or (op.type == "Const" and _SEED.search(op.name))) else ():
            if name not in _INCIDENTAL and not name.startswith("_"):
                parts.append(attributes[name].SerializeToString(deterministic=True))
        return _digest(parts)

    def _constants_inside(self, node: Any) -> Iterator[bytes]:
        """The numbers in the branches and loops of an op."""
        functions = (f for value in node.attr.values() for f in (value.func, *value.list.func) if f.name)
        for function in filter(None, (self._get_function(f.name) for f in functions)):
            for inner in function.cached_definition.node_def:
                if inner.op == "Const" and tf.as_dtype(inner.attr["dtype"].type).is_floating:
                    yield inner.attr["value"].SerializeToString(deterministic=True)
                yield from self._constants_inside(inner)

    def _of(self, tensor: Any) -> bytes:
        return self.identities.get(tensor.op, b"") + b":%d" % tensor.value_index

    def _numbered(self, digest: bytes) -> bytes:
        self._repeats[digest] += 1
        return digest + b"#%d" % self._repeats[digest] + b"'" * (not self._is_lasting)

    def _note(self, op: tf.Operation, identity: bytes) -> None:
        self.identities[op] = identity
        if self._is_lasting:
            self.ops_by_identity[identity] = op

    def counterpart(self, value: Any) -> Any:
        """This trace's equal of a tensor or an op of the model's first trace. Anything else is returned as it is."""
        first = self.model.first_trace
        if value is first:
            return self
        is_op = type(value) is tf.Operation
        if not (is_op or tf.is_symbolic_tensor(value)) or value.graph is not first:
            return value
        op = self.ops_by_identity.get(first.identities.get(value if is_op else value.op, b""))
        return value if op is None else op if is_op else op.outputs[value.value_index]

    @contextlib.contextmanager
    def outermost(self) -> Iterator[None]:
        """Leaves any loop, branch or eager block. Variables and their penalties belong to the whole model."""
        scope = v1.get_default_graph().get_name_scope() if not tf.executing_eagerly() else tf.get_current_name_scope()
        with self.as_default(), self.control_dependencies(None), self.name_scope(scope and scope + "/"):
            yield

    def _op_seed(self, op_seed: int | None) -> int | None:
        """TF2 would give every function, branch and loop the same seeds, and so the same noise."""
        if op_seed is not None:
            return op_seed + self._stream * _SEED_STRIDE
        return None if v1.get_default_graph().seed is None and self.seed is None else next(self.model.op_seeds)

    def _variable(self, next_creator: Callable[..., Any], **settings: Any) -> tf.Variable:
        with self.outermost():
            if settings.get("trainable") is not None:  # `tf.Variable(start, tf.float32)` is a common slip
                settings["trainable"] = bool(settings["trainable"])
            name = settings.get("name") or "Variable"
            name = name[:-1] if name.endswith("/") else self.unique_name(name)
            variable = self.model.variable(name, settings, may_create=self is self.model.first_trace)
            keys = settings.get("collections")
            keys = [v1.GraphKeys.GLOBAL_VARIABLES] if keys is None else list(keys)
            self.add_to_collections(keys + [v1.GraphKeys.TRAINABLE_VARIABLES] * variable.trainable, variable)
        return variable


class _Store(variable_scope._VariableStore):
    """Serves `get_variable` as a TF1 graph did, also where Keras calls it eagerly."""

    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self._store_eager_variables = True
        self._trace = trace
        self._awaiting_penalty: set[str] = set()

    def _get_single_variable(self, name: str, **settings: Any) -> tf.Variable:
        self._awaiting_penalty = set() if name in self._vars else {name + ":0"}
        with self._trace.outermost(), self._trace.name_scope(None):
            return super()._get_single_variable(name, **settings)

    def add_regularizer(self, variable: tf.Variable, regularizer: Callable[[Any], Any]) -> None:
        """`tf.layers` calls this for each use. It has added a penalty itself, unless it is being built eagerly."""
        if not tf.executing_eagerly() and regularizer(variable) is not None:
            v1.get_collection_ref(v1.GraphKeys.REGULARIZATION_LOSSES).pop()
        if variable.name not in self._awaiting_penalty:
            return

        def penalty() -> Any:
            with tf.name_scope(variable.name[:-2] + "/Regularizer/"):
                return regularizer(variable)

        with self._trace.outermost():
            if penalty() is not None:
                v1.add_to_collection(v1.GraphKeys.REGULARIZATION_LOSSES, variable_scope._LazyEvalTensor(penalty))
