"""`make_template` as a Keras 2 layer whose `__call__` carries `track_tf1_style_variables`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from .template_scope import TemplateScope, TemplateVariables
from .tracking import Layer, track_tf1_style_variables

__all__ = ["TemplateLayer"]

v1 = tf.compat.v1


class TemplateLayer(TemplateVariables, Layer):
    """Makes the variables of `func_` on the first call, and shares them with later ones.

    It takes `make_template`'s arguments, and variables keep their names. Their regularizers are in `.losses`,
    not in the `REGULARIZATION_LOSSES` collection, and a `reuse=True` scope outside the layer does not see them.
    """

    def __init__(self, name_: str, func_: Callable[..., Any], *options: Any, **bound: Any) -> None:
        super().__init__(name=name_)
        self._template = TemplateScope(name_, func_, *options, **bound)
        self._template.get_variables_through(_graph_variable)
        self.built = True

    # Not `call`: Keras would convert and cast the arguments, and put operations under another name.
    @track_tf1_style_variables
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._template(*args, **kwargs)

    def _stored_variables(self) -> list[tf.Variable]:
        return list(self._tf1_style_var_store.variables)


def _graph_variable(getter: Callable[..., tf.Variable], name: str, **asked: Any) -> tf.Variable:
    """The decorator makes only resource variables, in no collection of your choice. A Session can tell."""
    if v1.executing_eagerly_outside_functions():
        return getter(name, **asked)

    def create(make: Callable[..., tf.Variable], **settings: Any) -> tf.Variable:
        if "use_resource" in settings:  # called back by the next line
            return make(**settings)
        settings = {key: value for key, value in settings.items() if value is not None}
        return v1.Variable(**settings, collections=asked.get("collections"), use_resource=asked.get("use_resource"))

    with tf.variable_creator_scope(create):
        return getter(name, **asked)
