"""Passes the gradients that an optimizer is given through the recorder, in graphs, traces and eager code."""

import functools
import sys
from typing import Any, Callable, List

import numpy as np

from . import graphs, hooks
from .eager import OPTIMIZERS
from .recorder import Recorder

# These take the loss, and have no `apply_gradients`.
_OLD_KERASES = (
    "keras.optimizers",
    "tensorflow.python.keras.optimizers",
    "keras.src.optimizers.optimizer_v1",
    "tf_keras.src.optimizers.optimizer_v1",
)
_CLIPPING = ("clipnorm", "clipvalue", "global_clipnorm")


def install(recorder: Recorder) -> None:
    exchange = _Exchange(recorder)
    for module_name, class_name, method in OPTIMIZERS:
        if method == "apply_gradients":
            recorder.when_imported(module_name, functools.partial(exchange.watch, class_name, method))
    for module_name in _OLD_KERASES:
        recorder.when_imported(module_name, functools.partial(exchange.watch, "Optimizer", "get_gradients"))


class _Exchange:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._lockstep: Any = recorder.lockstep
        self._depth = 0
        self._watched: List[Any] = []

    def watch(self, class_name: str, method: str, module: Any) -> None:
        base = getattr(module, class_name, None)
        if hasattr(base, method) and (method == "apply_gradients" or not hasattr(base, "apply_gradients")):
            hooks.wrap(base, "__init__", functools.partial(self._watch_subclass, method))

    def _watch_subclass(
        self, method: str, init: Callable[..., None], optimizer: Any, *args: Any, **kwargs: Any
    ) -> None:
        """An optimizer of the program's own may never call its base class."""
        owner = next(kind for kind in type(optimizer).__mro__ if method in vars(kind))
        if owner not in self._watched:
            self._watched.append(owner)
            hooks.wrap(owner, method, getattr(self, "_" + method))
        init(optimizer, *args, **kwargs)

    def _apply_gradients(self, apply: Callable[..., Any], optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if not self._depth and not _clips(optimizer) and (args or "grads_and_vars" in kwargs):
            pairs = list(args[0] if args else kwargs.pop("grads_and_vars"))
            variables = [variable for _, variable in pairs]
            args = (list(zip(self._exchanged([gradient for gradient, _ in pairs], variables), variables)),) + args[1:]
        return self._nested(apply, optimizer, *args, **kwargs)

    def _get_gradients(self, get: Callable[..., Any], optimizer: Any, loss: Any, params: Any) -> Any:
        gradients = self._nested(get, optimizer, loss, params)
        return gradients if self._depth or _clips(optimizer) else self._exchanged(gradients, params)

    def _nested(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._depth += 1
        try:
            return method(*args, **kwargs)
        finally:
            self._depth -= 1

    def _exchanged(self, gradients: List[Any], variables: List[Any]) -> List[Any]:
        tf: Any = sys.modules["tensorflow"]
        known = [self._recorder.variables.of(variable) for variable in variables]
        chosen = [at for at, each in enumerate(known) if each and gradients[at] is not None and _has_shape(each)]
        if not chosen:
            return gradients
        tracked = [known[at] for at in chosen]
        is_sparse = [isinstance(gradients[at], tf.IndexedSlices) for at in chosen]
        values = [getattr(gradients[at], "values", gradients[at]) for at in chosen]
        values = [tf.convert_to_tensor(value) for value in values]
        rows = [gradients[at].indices if sparse else 0 for at, sparse in zip(chosen, is_sparse)]

        def exchange(*arrays: Any) -> List[Any]:
            parts = list(zip(tracked, is_sparse, arrays[: len(tracked)], arrays[len(tracked) :]))
            own = [
                _dense(each, value, indices) if sparse else np.array(value) for each, sparse, value, indices in parts
            ]
            shared = self._lockstep.gradients(self._recorder.updates, tracked, own)
            return [
                _sparse(dense, indices) if sparse else dense for dense, (_, sparse, _, indices) in zip(shared, parts)
            ]

        if tf.executing_eagerly():
            results = list(map(tf.convert_to_tensor, exchange(*map(np.asarray, values + rows))))
        else:
            results = graphs.py_func(exchange, values + rows, [each.dtype for each in values], "shared")
        gradients = list(gradients)
        for at, sparse, value, result in zip(chosen, is_sparse, values, results):
            result.set_shape(value.shape)
            old = gradients[at]
            gradients[at] = tf.IndexedSlices(result, old.indices, old.dense_shape) if sparse else result
        return gradients


def _clips(optimizer: Any) -> bool:
    """One Keras clips before this point, and another after it."""
    return any(getattr(optimizer, name, None) for name in _CLIPPING)


def _has_shape(tracked: Any) -> bool:
    return tracked.description["shape"] is not None and None not in tracked.description["shape"]


def _dense(tracked: Any, values: Any, indices: Any) -> Any:
    dense = np.zeros(tracked.description["shape"], values.dtype)
    np.add.at(dense, indices, values)
    return dense


def _sparse(dense: Any, indices: Any) -> Any:
    """A row that is named twice gets its whole gradient the first time."""
    values = np.zeros(indices.shape + dense.shape[1:], dense.dtype)
    rows, first = np.unique(indices, return_index=True)
    values[first] = dense[rows]
    return values
