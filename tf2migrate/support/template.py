"""`make_template` as a `tf.Module`, which works eagerly, under `tf.function` and in a TF1 graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from .template_scope import TemplateScope, TemplateVariables
from .variable_store import VariableStore

__all__ = ["TemplateModule"]


class TemplateModule(TemplateVariables, tf.Module):
    """Makes the variables of `func_` on the first call, and shares them with later ones.

    It takes `make_template`'s arguments. Variables keep their names, in checkpoints too, and their regularizers
    go to the `REGULARIZATION_LOSSES` collection.
    """

    def __init__(self, name_: str, func_: Callable[..., Any], *options: Any, **bound: Any) -> None:
        super().__init__()
        self._name = name_  # tf.Module allows only identifiers
        self._template = TemplateScope(name_, func_, *options, **bound)
        self._store = VariableStore(self._keep)
        self.__dict__["_kept"] = []  # where tf.Module finds them, and a checkpoint doesn't

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._store.join_enclosing()
        with self._store.in_use():
            return self._template(*args, **kwargs)

    def _keep(self, name: str, variable: tf.Variable) -> None:
        self._kept.append(variable)
        self._track_trackable(variable, name.removeprefix(self.variable_scope_name or ""))

    def _stored_variables(self) -> list[tf.Variable]:
        return [v for v in self._kept if v.name.startswith(self.variable_scope_name)]
