"""The checkpoints and summaries of a `traced` model, in TF1's formats."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from .checkpoints import Checkpoints
from .traced_model import current_model

__all__ = ["SummaryWriter", "checkpoints"]

v1 = tf.compat.v1


def checkpoints(var_list: Any = None, max_to_keep: int | None = 5, **options: Any) -> Any:
    """For these variables, or for all that there are by now. A script with a Session gets a `Saver`."""
    if not v1.executing_eagerly_outside_functions():
        return v1.train.Saver(var_list, max_to_keep=max_to_keep, **options)
    variables = v1.global_variables() if var_list is None else var_list
    if not isinstance(variables, Mapping):
        variables = {variable.name.rpartition(":")[0]: variable for variable in variables}
    with tf.init_scope():
        return _ModelCheckpoints(variables, max_to_keep=max_to_keep, **options)


class _ModelCheckpoints(Checkpoints):
    _is_never_rewound = True

    def __init__(self, variables: Mapping[str, Any], **options: Any) -> None:
        super().__init__(variables, **options)
        self._model = current_model()

    def save(self, save_path: str | os.PathLike[str], global_step: Any = None, write_meta_graph: bool = False) -> str:
        """The .meta file is for scripts that call `tf.train.import_meta_graph`."""
        path = super().save(save_path, global_step)
        if write_meta_graph:
            self._write_meta_graph(path + ".meta")
        return path

    def _write_meta_graph(self, path: str) -> None:
        trace = self._model.first_trace
        with tf.Graph().as_default() as graph:
            copies = {variable.name: _graph_variable(name, variable) for name, variable in self._model.weights.items()}
            inputs = {
                inner.name: copies[outer._name].handle if outer.dtype == tf.resource else tf.constant(outer.numpy())
                for outer, inner in trace.captures
                if outer.dtype != tf.resource or getattr(outer, "_name", None) in copies
            }
            tf.import_graph_def(trace.as_graph_def(add_shapes=True), inputs, name="")
            for key in (key for key in trace.collections if isinstance(key, str)):
                for item in trace.get_collection(key):
                    if isinstance(item, tf.Variable) and key != v1.GraphKeys.TRAINABLE_VARIABLES:
                        graph.add_to_collection(key, copies[item.name])
                    elif isinstance(item, (tf.Tensor, tf.Operation)) and item.graph is trace:
                        graph.add_to_collection(key, graph.as_graph_element(item.name))
            saver = v1.train.Saver({name: copies[variable.name] for name, variable in self._variables.items()})
            saver.export_meta_graph(path, strip_default_attrs=True)

    def restore(self, save_path: str | os.PathLike[str]) -> None:
        self._model.note_change()
        super().restore(save_path)


def _graph_variable(name: str, like: tf.Variable) -> tf.Variable:
    start = functools.partial(tf.zeros, like.shape, like.dtype)
    return v1.Variable(start, like.trainable, collections=[], name=name + "/", use_resource=True)


class SummaryWriter(tf.compat.v1.summary.FileWriter):
    """Writes the summaries that a step has returned, for TensorBoard."""

    _is_never_rewound = True

    def __init__(self, logdir: str | os.PathLike[str], **options: Any) -> None:
        # It only writes a file, but refuses to be made eagerly.
        with tf.Graph().as_default():
            super().__init__(os.fspath(logdir), **options)
