"""Freezes and unfreezes a `tf.Variable`, whose `trainable` cannot be assigned."""

from __future__ import annotations

import sys
import weakref
from typing import Any

import tensorflow as tf

__all__ = ["set_trainable"]


def set_trainable(variable: Any, trainable: bool) -> None:
    """Gradient tapes, `trainable_variables` lists and optimizers see the change from now on."""
    if not isinstance(variable, tf.Variable):  # a Keras 3 weight
        variable.trainable = trainable
        return
    if retrace := sys.modules.get(f"{__package__}.retrace"):  # so that `on_toggle` functions follow this flag too
        retrace._flags._first_seen.setdefault(id(variable), (weakref.ref(variable), variable.trainable))
    variable._trainable = bool(trainable)
    eager = tf.compat.v1.executing_eagerly_outside_functions()
    graph = tf.compat.v1.get_default_graph() if eager else variable.graph
    keys = tf.compat.v1.GraphKeys
    listed = graph.get_collection_ref(keys.TRAINABLE_VARIABLES)
    # In the order of creation, which callers rely on to pair variables.
    created = graph.get_collection(keys.GLOBAL_VARIABLES)
    kept = {id(other) for other in listed if other is not variable} | ({id(variable)} if trainable else set())
    elsewhere = kept - {id(other) for other in created}
    listed[:] = [other for other in created if id(other) in kept] + [v for v in listed if id(v) in elsewhere]
