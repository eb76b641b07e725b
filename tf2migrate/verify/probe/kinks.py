"""In lockstep, an activation that rounding has put on the other side of a kink takes the leader's slope.

One such ReLU changes a small layer's gradient by several percent, and a large network has some in every step.
"""

import functools
import importlib
from typing import Any, Callable

import numpy as np

from . import graphs, hooks
from .recorder import Recorder

# The slope of each is 1 on one side, and one other number elsewhere.
_ELEMENTWISE = ("Relu", "Relu6", "LeakyRelu", "Abs", "Maximum", "Minimum")
_POOL_SETTINGS = ("ksize", "strides", "padding", "data_format")
_LIFT = 1e-3


def install(tf: Any, recorder: Recorder) -> None:
    registry = importlib.import_module("tensorflow.python.framework.ops")._gradient_registry
    hooks.wrap(type(registry), "lookup", functools.partial(_Kinks(tf, recorder).look_up, registry))


class _Kinks:
    def __init__(self, tf: Any, recorder: Recorder) -> None:
        self._tf, self._recorder = tf, recorder
        self._lockstep: Any = recorder.lockstep

    def look_up(self, gradients: Any, lookup: Callable[..., Any], registry: Any, name: Any) -> Any:
        found = lookup(registry, name)
        if registry is gradients and name in _ELEMENTWISE:
            return functools.partial(self._elementwise, found)
        return functools.partial(self._pooling, found) if registry is gradients and name == "MaxPool" else found

    def _elementwise(self, gradient: Callable[..., Any], op: Any, upstream: Any) -> Any:
        tf = self._tf
        if isinstance(upstream, tf.IndexedSlices) or not upstream.dtype.is_floating:
            return gradient(op, upstream)
        ones = tf.ones_like(upstream)
        if op.type not in ("Maximum", "Minimum"):
            return upstream * self._through(self._shared_slopes, gradient(op, ones))
        # Either input may be broadcast, which its own gradient undoes.
        first, second = op.inputs
        wins = tf.cast(first >= second if op.type == "Maximum" else first <= second, upstream.dtype)
        change = upstream * (self._through(self._shared_slopes, wins) - wins)
        pairs = zip(gradient(op, upstream), (first, second), (change, -change))
        return [own if own is None else own + self._summed_like(part, extra) for own, part, extra in pairs]

    def _summed_like(self, like: Any, tensor: Any) -> Any:
        tf = self._tf
        axes = tf.raw_ops.BroadcastGradientArgs(s0=tf.shape(like), s1=tf.shape(tensor))[0]
        return tf.reshape(tf.reduce_sum(tensor, axes), tf.shape(like))

    def _pooling(self, gradient: Callable[..., Any], op: Any, upstream: Any) -> Any:
        """The leader's winner of a near tie is lifted, so that it wins here too."""
        tf, settings = self._tf, {name: op.get_attr(name) for name in _POOL_SETTINGS}
        if settings["padding"] not in (b"SAME", b"VALID"):
            return gradient(op, upstream)
        wins = tf.sign(gradient(op, tf.ones_like(upstream)))
        change = tf.stop_gradient(self._through(self._shared_slopes, wins) - wins)
        lifted = tf.stop_gradient(op.inputs[0] + _LIFT * change * tf.abs(op.inputs[0]))
        pooled = tf.raw_ops.MaxPool(input=lifted, **settings)
        return tf.raw_ops.MaxPoolGrad(orig_input=lifted, orig_output=pooled, grad=upstream, **settings)

    def _shared_slopes(self, slopes: Any) -> Any:
        slopes = np.array(slopes)
        own = slopes == 1
        shared = self._lockstep.sides(self._recorder.updates, own)
        return (
            np.where(own == shared, slopes, np.where(shared, 1, slopes.min())).astype(slopes.dtype)
            if own.size
            else slopes
        )

    def _through(self, function: Callable[[Any], Any], tensor: Any) -> Any:
        tf = self._tf
        if tf.executing_eagerly():
            return tf.convert_to_tensor(function(tensor))
        result = graphs.py_func(function, [tf.stop_gradient(tensor)], tensor.dtype, "side")
        result.set_shape(tensor.shape)
        return tf.stop_gradient(result)
