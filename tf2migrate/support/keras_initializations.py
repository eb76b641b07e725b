"""Keras 1's `initializations`, whose functions return a variable.

While today's Keras is making a weight with it, each returns only the values.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

__all__ = [
    "get",
    "get_fans",
    "glorot_normal",
    "glorot_uniform",
    "he_normal",
    "he_uniform",
    "identity",
    "lecun_uniform",
    "normal",
    "one",
    "orthogonal",
    "uniform",
    "zero",
]
Shape = Sequence[int]


def get(identifier: Any) -> Any:
    return globals()[identifier] if isinstance(identifier, str) else identifier


def get_fans(shape: Shape, dim_ordering: str = "th") -> tuple[float, float]:
    sizes = list(map(int, shape))
    if len(sizes) == 2:
        return sizes[0], sizes[1]
    if len(sizes) not in (4, 5):
        return (math.sqrt(math.prod(sizes)),) * 2
    if dim_ordering == "th":
        return sizes[1] * math.prod(sizes[2:]), sizes[0] * math.prod(sizes[2:])
    return sizes[-2] * math.prod(sizes[:2]), sizes[-1] * math.prod(sizes[:2])


def _weight(values: Any, name: str | None, dtype: Any) -> Any:
    if dtype or "Initializer" in tf.get_current_name_scope().split("/"):
        return tf.cast(values, dtype or tf.keras.backend.floatx())
    return tf.keras.backend.variable(values, name=name and name.replace(" ", "_"))


def _scaled(draw: Callable[[list[int]], Any], default: float) -> Callable[..., Any]:
    def make(
        shape: Shape, scale: float = default, name: str | None = None, dim_ordering: str = "th", dtype: Any = None
    ) -> Any:
        return _weight(draw(list(map(int, shape))) * float(scale), name, dtype)

    return make


def _by_fans(scaled: Callable[..., Any], square: Callable[[float, float], float]) -> Callable[..., Any]:
    def make(shape: Shape, name: str | None = None, dim_ordering: str = "th", dtype: Any = None) -> Any:
        fans = get_fans(shape, "tf" if dtype else dim_ordering)  # today's kernels have their channels last
        return scaled(shape, math.sqrt(square(*fans)), name, dtype=dtype)

    return make


def _rotation(shape: list[int]) -> tf.Tensor:
    return tf.reshape(tf.keras.initializers.Orthogonal()((shape[0], math.prod(shape[1:]))), shape)


uniform = _scaled(lambda shape: tf.random.uniform(shape, -1, 1), 0.05)
normal = _scaled(tf.random.normal, 0.05)
orthogonal = _scaled(_rotation, 1.1)
identity = _scaled(lambda shape: tf.eye(*shape), 1)
one = _by_fans(_scaled(tf.ones, 1), lambda *_: 1)
zero = _by_fans(_scaled(tf.zeros, 1), lambda *_: 1)
lecun_uniform = _by_fans(uniform, lambda inputs, _: 3 / inputs)
he_uniform = _by_fans(uniform, lambda inputs, _: 6 / inputs)
he_normal = _by_fans(normal, lambda inputs, _: 2 / inputs)
glorot_uniform = _by_fans(uniform, lambda inputs, outputs: 6 / (inputs + outputs))
glorot_normal = _by_fans(normal, lambda inputs, outputs: 2 / (inputs + outputs))
