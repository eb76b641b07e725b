"""What every replacement for `make_template` has in common: its arguments, its scope and its lists of variables."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

__all__ = ["TemplateScope", "TemplateVariables"]

v1 = tf.compat.v1


class TemplateScope:
    """Calls a function in one variable scope: the one in which it was first called, wherever later calls are."""

    def __init__(
        self,
        name_: str,
        func_: Callable[..., Any],
        create_scope_now_: bool = False,
        unique_name_: str | None = None,
        custom_getter_: Callable[..., Any] | None = None,
        **bound: Any,
    ) -> None:
        self.func = functools.partial(func_, **bound) if bound else func_
        self.scope: Any = None
        self.called = False
        self._new_scope = functools.partial(v1.variable_scope, unique_name_, name_, custom_getter=custom_getter_)
        self._last_getter: Callable[..., Any] | None = None
        if create_scope_now_:
            # This takes the variables' prefix, and leaves the same prefix for operations to the first call.
            with self._new_scope(auxiliary_name_scope=False) as self.scope:
                pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        opened = self._new_scope() if self.scope is None else v1.variable_scope(self.scope, reuse=self.called)
        with opened as scope:
            self.scope = self.scope or scope
            if self._last_getter and not self.called:
                scope.set_custom_getter(_chained(scope.custom_getter, self._last_getter))
            result = self.func(*args, **kwargs)
        self.called = True
        return result

    def get_variables_through(self, getter: Callable[..., Any]) -> None:
        """Add a custom getter that runs after all others."""
        self._last_getter = getter


def _chained(first: Callable[..., Any] | None, last: Callable[..., Any]) -> Callable[..., Any]:
    if first is None:
        return last
    return lambda getter, *args, **kwargs: first(functools.partial(last, getter), *args, **kwargs)


class TemplateVariables:
    """A template's attributes, with variables in TF1's order: as made in a graph, and by name eagerly."""

    _template: TemplateScope

    def _stored_variables(self) -> list[tf.Variable]:
        raise NotImplementedError

    def _listed(self, collection: str) -> list[tf.Variable]:
        if not self._template.called:
            return []
        if not v1.executing_eagerly_outside_functions():
            return v1.get_collection(collection, self.variable_scope_name)
        if collection == v1.GraphKeys.LOCAL_VARIABLES:
            return []
        stored = sorted(self._stored_variables(), key=lambda variable: variable.name)
        return [v for v in stored if v.trainable or collection == v1.GraphKeys.GLOBAL_VARIABLES]

    @property
    def func(self) -> Callable[..., Any]:
        return self._template.func

    @property
    def variable_scope(self) -> Any:
        return self._template.scope

    @property
    def variable_scope_name(self) -> str | None:
        return self._template.scope and self._template.scope.name + "/"

    @property
    def global_variables(self) -> list[tf.Variable]:
        return self._listed(v1.GraphKeys.GLOBAL_VARIABLES)

    @property
    def local_variables(self) -> list[tf.Variable]:
        return self._listed(v1.GraphKeys.LOCAL_VARIABLES)

    @property
    def variables(self) -> list[tf.Variable]:
        return self.global_variables + self.local_variables

    @property
    def trainable_variables(self) -> list[tf.Variable]:
        return self._listed(v1.GraphKeys.TRAINABLE_VARIABLES)

    @property
    def non_trainable_variables(self) -> list[tf.Variable]:
        return [variable for variable in self.global_variables if not variable.trainable]

    weights = variables
    trainable_weights = trainable_variables
    non_trainable_weights = non_trainable_variables
