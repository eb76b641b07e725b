"""Checkpoints keyed by variable name, which `tf.train.Saver` and `tf.train.Checkpoint` can both read."""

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

    def __init__(
        self, variables: Mapping[str, Any], optimizer: Any = None, max_to_keep: int | None = 5, **options: Any
    ) -> None:
        self._variables = {name: v if isinstance(v, tf.Variable) else v.value for name, v in variables.items()}
        if optimizer is not None:
            self._variables.update(_optimizer_state(optimizer, self._variables))
        self._saver = tf.compat.v1.train.Saver(self._variables, max_to_keep=max_to_keep, **options)

    def save(self, save_path: str | os.PathLike[str], global_step: Any = None) -> str:
        """Writes `save_path`, or `save_path-STEP`, where `tf.train.latest_checkpoint` finds it."""
        step = None if global_step is None else int(global_step)
        return self._saver.save(None, os.fspath(save_path), step, write_meta_graph=False)

    def restore(self, save_path: str | os.PathLike[str]) -> None:
        """Raises if the checkpoint lacks any of the variables."""
        path = os.fspath(save_path)
        reader = tf.train.load_checkpoint(path)
        if reader.has_tensor("_CHECKPOINTABLE_OBJECT_GRAPH"):
            tf.train.Checkpoint(variables=dict(self._variables)).read(
                path
            ).expect_partial().assert_existing_objects_matched()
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
