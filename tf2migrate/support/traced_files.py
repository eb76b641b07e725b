"""The checkpoints, summaries and graph files of a `traced` model, in TF1's formats."""

from __future__ import annotations

import os
import types
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from .checkpoints import Checkpoints
from .traced_model import Model, current_model

__all__ = ["SummaryWriter", "checkpoints", "freeze", "write_graph"]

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
        graph, copies = self._model.exported()
        with graph.as_default():
            saver = v1.train.Saver({name: copies[variable.name] for name, variable in self._variables.items()})
            saver.export_meta_graph(path, strip_default_attrs=True)

    def restore(self, save_path: str | os.PathLike[str]) -> None:
        self._model.note_change()
        super().restore(save_path)


def write_graph(graph_or_graph_def: Any, *args: Any, **kwargs: Any) -> str:
    """`tf.io.write_graph`, which also takes a model."""
    is_model = isinstance(graph_or_graph_def, Model)
    return tf.io.write_graph(graph_or_graph_def.as_graph_def() if is_model else graph_or_graph_def, *args, **kwargs)


def freeze(sess: Model, *args: Any, **kwargs: Any) -> Any:
    """`convert_variables_to_constants`, with a model in the Session's place."""

    def values(names: list[str]) -> list[Any]:
        return [sess.weights[name.rpartition(":")[0].removesuffix("/Read/ReadVariableOp")].numpy() for name in names]

    return v1.graph_util.convert_variables_to_constants(types.SimpleNamespace(run=values), *args, **kwargs)


class SummaryWriter(tf.compat.v1.summary.FileWriter):
    """Writes the summaries that a step has returned, for TensorBoard."""

    _is_never_rewound = True

    def __init__(self, logdir: str | os.PathLike[str], **options: Any) -> None:
        # It only writes a file, but refuses to be made eagerly.
        with tf.Graph().as_default():
            super().__init__(os.fspath(logdir), **options)
