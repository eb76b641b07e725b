"""The decorators of standalone Keras's `legacy.interfaces`, which let a class take Keras 1's arguments as well.

Keras 1's keywords are no longer translated, and raise a TypeError.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

__all__ = [
    "legacy_batchnorm_support",
    "legacy_conv1d_support",
    "legacy_conv2d_support",
    "legacy_dense_support",
    "legacy_dropout_support",
    "legacy_embedding_support",
    "legacy_get_updates_support",
    "legacy_global_pooling_support",
    "legacy_pooling1d_support",
    "legacy_pooling2d_support",
    "legacy_prelu_support",
    "legacy_recurrent_support",
    "legacy_upsampling2d_support",
]

Method = Callable[..., Any]


def _unchanged(method: Method) -> Method:
    return method


legacy_batchnorm_support = legacy_conv1d_support = legacy_dense_support = legacy_dropout_support = _unchanged
legacy_embedding_support = legacy_global_pooling_support = legacy_prelu_support = _unchanged
legacy_pooling1d_support = legacy_pooling2d_support = _unchanged
legacy_recurrent_support = legacy_upsampling2d_support = _unchanged


def legacy_conv2d_support(initialize: Method) -> Method:
    """Three numbers are the filters, rows and columns, and not the filters, size and stride."""

    @wraps(initialize)
    def either(self: Any, *args: Any, **kwargs: Any) -> Any:
        has_columns = len(args) == 3 and all(isinstance(each, int) for each in args[1:])
        return initialize(self, *((args[0], args[1:]) if has_columns else args), **kwargs)

    return either


def legacy_get_updates_support(get_updates: Method) -> Method:
    """Lets `get_updates(loss, params)` also be called as Keras 1's `get_updates(params, constraints, loss)`."""

    def either(self: Any, *args: Any, **kwargs: Any) -> Any:
        kwargs.pop("constraints", None)
        return get_updates(self, *((args[2], args[0]) if len(args) == 3 else args), **kwargs)

    return either
