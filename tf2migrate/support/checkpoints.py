"""Checkpoints in TF2's format, that can also be restored from what `tf.train.Saver` wrote."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

__all__ = ["Checkpoints"]

# In the order in which TF1 numbered them: W/Adam, W/Adam_1.
_SLOTS = ("m", "v", "rms", "mg", "momentum", "accumulator", "accum", "accum_update", "linear")


class Checkpoints:
    """Saves and restores `variables`, keyed by their TF1 names, and the state of a compat.v1 `optimizer`."""

    def __init__(self, variables: Mapping[str, Any], optimizer: Any = None, max_to_keep: int | None = 5) -> None:
        self._variables = {name: v if isinstance(v, tf.Variable) else v.value for name, v in variables.items()}
        if optimizer is not None:
            self._variables.update(_optimizer_state(optimizer, self._variables))
        self._checkpoint = tf.train.Checkpoint(variables=dict(self._variables))
        self._max_to_keep = max_to_keep
        self._kept: list[str] = []

    def save(self, save_path: str | os.PathLike[str], global_step: Any = None) -> str:
        """Writes `save_path`, or `save_path-STEP`, where `tf.train.latest_checkpoint` finds it."""
        path = os.fspath(save_path) + ("" if global_step is None else f"-{int(global_step)}")
        self._checkpoint.write(path)
        self._kept = [*(old for old in self._kept if old != path), path]
        while self._max_to_keep and len(self._kept) > self._max_to_keep:
            tf.compat.v1.train.remove_checkpoint(self._kept.pop(0))
        tf.compat.v1.train.update_checkpoint_state(os.path.dirname(path), path, list(self._kept))
        return path

    def restore(self, save_path: str | os.PathLike[str]) -> None:
        """Raises if the checkpoint lacks any of the variables."""
        path = os.fspath(save_path)
        reader = tf.train.load_checkpoint(path)
        if reader.has_tensor("_CHECKPOINTABLE_OBJECT_GRAPH"):
            self._checkpoint.read(path).expect_partial().assert_existing_objects_matched()
            return
        stored = reader.get_variable_to_shape_map()
        for name, variable in self._variables.items():
            # Adam's two powers were named under whatever scope `minimize` was called in.
            scoped = [key for key in stored if name.endswith("_power") and key.endswith("/" + name)]
            variable.assign(reader.get_tensor(scoped[0] if scoped else name))


def _optimizer_state(optimizer: Any, variables: Mapping[str, tf.Variable]) -> dict[str, tf.Variable]:
    state = {}
    for name, variable in variables.items():
        slots = [slot for key in _SLOTS if (slot := optimizer.get_slot(variable, key)) is not None]
        for number, slot in enumerate(slots):
            state[f"{name}/{optimizer.get_name()}" + (f"_{number}" if number else "")] = slot
    for variable in optimizer.variables():
        name = variable.name.partition(":")[0].rpartition("/")[2]
        if name.endswith("_power"):
            state[name] = variable
    return state
