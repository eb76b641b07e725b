"""The checkpoints and summaries of a `traced` model, in TF1's formats."""

from __future__ import annotations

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

    def restore(self, save_path: str | os.PathLike[str]) -> None:
        self._model.note_change()
        super().restore(save_path)


class SummaryWriter(tf.compat.v1.summary.FileWriter):
    """Writes the summaries that a step has returned, for TensorBoard."""

    _is_never_rewound = True

    def __init__(self, logdir: str | os.PathLike[str], **options: Any) -> None:
        # It only writes a file, but refuses to be made eagerly.
        with tf.Graph().as_default():
            super().__init__(os.fspath(logdir), **options)
