"""`make_template` as a Keras 3 layer, so that the model that holds it trains its variables."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import keras

from .template_scope import TemplateScope
from .variable_store import VariableStore, add_weight

__all__ = ["KerasTemplate"]


class KerasTemplate(keras.layers.Layer):
    """Makes the variables of `func_` on the first call, and shares them with later ones.

    It takes `make_template`'s arguments. Variables keep their TF1 names, also as Keras weights.
    Regularizers go to the `REGULARIZATION_LOSSES` collection.
    """

    def __init__(self, name_: str, func_: Callable[..., Any], *options: Any, **bound: Any) -> None:
        super().__init__(name=name_.replace("/", "."))
        self._template = TemplateScope(name_, func_, *options, **bound)
        self._store = VariableStore(functools.partial(add_weight, self))
        self.built = True

    # Not `call`: Keras would convert and cast the arguments, and refuse those that aren't tensors.
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._store.join_enclosing()
        with self._store.in_use():
            return self._template(*args, **kwargs)

    @property
    def variable_scope(self) -> Any:
        return self._template.scope
