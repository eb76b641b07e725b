"""Makes `get_variable` code keep its variables when it runs eagerly or under `tf.function`.

TensorFlow 2 makes a new variable on every eager `get_variable` call, whatever `reuse` says. Here a name that was
seen before gives the same variable again. In a TF1 graph nothing changes: the graph keeps the variables itself.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import variable_scope

__all__ = ["owns_variables", "shared_variables", "shares_variables"]

v1 = tf.compat.v1
_REGULARIZERS = v1.GraphKeys.REGULARIZATION_LOSSES


class VariableStore(variable_scope._VariableStore):
    """Variables by their TF1 names. `on_use` is told of each variable once, when it is first asked for."""

    def __init__(self, on_use: Callable[[str, tf.Variable], None] | None = None, shared: bool = False) -> None:
        super().__init__()
        self._store_eager_variables = True
        if shared:
            self._vars: dict[str, tf.Variable] = _SHARED._vars
        self._on_use = on_use
        self._used: set[str] = set()
        self._outer: VariableStore | None = None
        self._scope_counts: dict[object, dict[str, int]] = {}

    def _get_single_variable(self, name: str, **settings: Any) -> tf.Variable:
        with tf.init_scope():  # the variable must outlive a tf.function's trace
            known = len(v1.get_collection(_REGULARIZERS))
            variable = super()._get_single_variable(name, **{**settings, "reuse": v1.AUTO_REUSE})
            penalties = v1.get_collection(_REGULARIZERS)[known:]
            self._announce(name, variable)
        graph = v1.get_default_graph()
        while penalties and graph.building_function:  # a trace has its own copy of the collection, which ends with it
            graph = graph.outer_graph
            graph.get_collection_ref(_REGULARIZERS).extend(penalties)
        return variable

    def _announce(self, name: str, variable: tf.Variable) -> None:
        if self._on_use and name not in self._used:
            self._used.add(name)
            self._on_use(name, variable)
            if self._outer:
                self._outer._announce(name, variable)

    def join_enclosing(self) -> None:
        """If still empty, become part of the store in use, as a template first called inside another one does."""
        outer = variable_scope._get_default_variable_store()
        if outer._store_eager_variables and outer is not self and not self._used:
            self._vars = outer._vars
            self._outer = outer if isinstance(outer, VariableStore) else None

    @contextlib.contextmanager
    def in_use(self, caller: object = None) -> Iterator[None]:
        """Serve `get_variable`. Default names ("dense", "dense_1") come out the same each time for one `caller`."""
        if not v1.executing_eagerly_outside_functions() or variable_scope._get_default_variable_store() is self:
            yield
            return
        scopes = variable_scope.get_variable_scope_store()
        counts = scopes.variable_scopes_count
        again = caller in self._scope_counts
        if again:
            scopes.variable_scopes_count = dict(self._scope_counts[caller])
        elif caller is not None:
            self._scope_counts[caller] = dict(counts)
        try:
            with variable_scope.with_variable_store(self):
                yield
        finally:
            if again:
                scopes.variable_scopes_count = counts


_SHARED = VariableStore()


def _shared_unless_owned(caller: object) -> contextlib.AbstractContextManager[None]:
    owned = variable_scope._get_default_variable_store()._store_eager_variables
    return contextlib.nullcontext() if owned else _SHARED.in_use(caller)


def shared_variables() -> contextlib.AbstractContextManager[None]:
    """In this block, variables are shared by name with the whole program, as in one TF1 graph."""
    return _shared_unless_owned(None)


def shares_variables(function: Callable[..., Any]) -> Callable[..., Any]:
    """Run a function under `shared_variables()`."""

    @functools.wraps(function)
    def sharing(*args: Any, **kwargs: Any) -> Any:
        with _shared_unless_owned(function if tf.inside_function() else None):
            return function(*args, **kwargs)

    return sharing


def owns_variables(method: Any = None, *, shared: bool = False, regularize: bool = False) -> Any:
    """Keep a method's variables in its `tf.Module` or Keras layer.

    Each instance has its own, unless they are `shared` by name, as under `reuse`. Regularizers go to the
    `REGULARIZATION_LOSSES` collection, and with `regularize` also to the Keras layer's `losses`.
    """
    if method is None:
        return functools.partial(owns_variables, shared=shared, regularize=regularize)

    def owning(self: Any, *args: Any, **kwargs: Any) -> Any:
        with _store_of(self, shared, regularize).in_use(method):
            return method(self, *args, **kwargs)

    # Keras 2 finds `training` and `mask` in the signature only through this kind of wrapper.
    wrapper = tf.__internal__.decorator.make_decorator(method, owning)
    if method.__name__ == "build":
        vars(wrapper).pop("__signature__", None)  # Keras 3 would take its `self` for a shape
    return wrapper


class _OwnersStore(VariableStore):
    def __init__(self, owner: Any, shared: bool, regularize: bool) -> None:
        super().__init__(functools.partial(add_weight, owner), shared)
        self._layer = owner if regularize else None
        self._regularized: set[str] = set()

    def _get_single_variable(self, name: str, **settings: Any) -> tf.Variable:
        variable = super()._get_single_variable(name, **settings)
        self.add_regularizer(variable, settings.get("regularizer"))
        return variable

    def add_regularizer(self, variable: tf.Variable, regularizer: Any) -> None:
        """`tf.layers` calls this too."""
        if self._layer is None or regularizer in (None, v1.no_regularizer) or variable.name in self._regularized:
            return
        self._regularized.add(variable.name)
        if id(variable) in _KERAS3_WEIGHTS:
            _KERAS3_WEIGHTS[id(variable)]._regularizer = lambda _: regularizer(variable)
        else:
            self._layer.add_loss(lambda: regularizer(variable))


@tf.autograph.experimental.do_not_convert
def _store_of(owner: Any, shared: bool, regularize: bool) -> VariableStore:
    if "_tf1_store" not in vars(owner):
        vars(owner)["_tf1_store"] = _OwnersStore(owner, shared, regularize)
    return vars(owner)["_tf1_store"]


def add_weight(owner: Any, name: str, variable: tf.Variable) -> None:
    """List a variable among the weights of a `tf.Module` or of a Keras 2 or Keras 3 layer."""
    keras = sys.modules.get("keras")
    is_keras3 = isinstance(owner, getattr(keras, "Layer", ()))
    if not is_keras3:
        setattr(owner, f"tf1/{name}", variable)
        return
    locked, owner._tracker.locked = owner._tracker.locked, False  # a built layer refuses new weights
    owner._track_variable(_keras3_weight(keras, name, variable))
    owner._tracker.locked = locked
    owner._track_trackable(variable, f"tf1/{name}", overwrite=True)  # a TF1 checkpoint finds only this by name


_KERAS3_WEIGHTS: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _keras3_weight(keras: Any, name: str, variable: tf.Variable) -> Any:
    """Keras 3 sees only its own kind of variable, so it gets one that is backed by ours."""
    weight = _KERAS3_WEIGHTS.get(id(variable))
    if weight is None:
        state = keras.src.backend.common.global_state
        shape_inference = state.get_global_attribute("stateless_scope")  # in it, Keras postpones every new weight
        state.set_global_attribute("stateless_scope", None)
        weight = keras.Variable(variable.read_value(), trainable=variable.trainable, name=name.replace("/", "."))
        state.set_global_attribute("stateless_scope", shape_inference)
        weight._value, weight._name = variable, variable.name
        _KERAS3_WEIGHTS[id(variable)] = weight
    return weight
