"""Importing this module gives fused batch norm the least epsilon that it had on TensorFlow 1.

Whether a layer is fused depends on its input's rank, so the limit is set where every layer ends up: at the op.
"""

from typing import Any

from tensorflow.python.ops import gen_nn_ops

__all__: list[str] = []

_LEAST = 1.001e-5
_fused_batch_norm = gen_nn_ops.fused_batch_norm_v3


def _with_least_epsilon(*args: Any, **kwargs: Any) -> Any:
    if "epsilon" in kwargs:
        kwargs["epsilon"] = max(kwargs["epsilon"], _LEAST)
    return _fused_batch_norm(*args, **kwargs)


gen_nn_ops.fused_batch_norm_v3 = _with_least_epsilon
