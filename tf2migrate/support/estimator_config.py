"""`tf.estimator.RunConfig`, for one machine."""

from __future__ import annotations

import copy
import json
import os
from typing import Any

import tensorflow.compat.v1 as tf

__all__ = ["RunConfig"]

_UNSET: Any = object()


class RunConfig:
    """Where and how often an `Estimator` saves. By default it writes a checkpoint every ten minutes."""

    master = evaluation_master = ""
    is_chief = True
    task_type = "worker"
    task_id = global_id_in_cluster = num_ps_replicas = 0
    num_worker_replicas = 1
    cluster_spec = tf.train.ClusterSpec({})
    train_distribute = eval_distribute = None

    def __init__(
        self,
        model_dir: Any = None,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_steps: int | None = _UNSET,
        save_checkpoints_secs: float | None = _UNSET,
        session_config: tf.ConfigProto | None = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        *,
        device_fn: Any = None,
    ) -> None:
        environment = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if environment.get("cluster"):
            raise NotImplementedError("TF_CONFIG names a cluster; distributed Estimators need TensorFlow 2.15")
        if save_checkpoints_steps is _UNSET and save_checkpoints_secs is _UNSET:
            save_checkpoints_secs = 600
        self.model_dir = model_dir or environment.get("model_dir")
        self.tf_random_seed = tf_random_seed
        self.save_summary_steps = save_summary_steps
        self.save_checkpoints_steps = None if save_checkpoints_steps is _UNSET else save_checkpoints_steps
        self.save_checkpoints_secs = None if save_checkpoints_secs is _UNSET else save_checkpoints_secs
        self.session_config = session_config
        self.keep_checkpoint_max = keep_checkpoint_max
        self.keep_checkpoint_every_n_hours = keep_checkpoint_every_n_hours
        self.log_step_count_steps = log_step_count_steps
        self.device_fn = device_fn
        self._check()

    def _check(self) -> None:
        self.model_dir = self.model_dir and os.fsdecode(self.model_dir)
        if self.save_checkpoints_steps is not None and self.save_checkpoints_secs is not None:
            raise ValueError("set save_checkpoints_steps or save_checkpoints_secs, not both")

    def replace(self, **kwargs: Any) -> RunConfig:
        """A copy with some settings changed. Setting one checkpoint interval clears the other."""
        if unknown := kwargs.keys() - vars(self).keys():
            raise ValueError(f"these settings cannot be replaced: {sorted(unknown)}")
        changed = copy.copy(self)
        if kwargs.get("save_checkpoints_steps") is not None or kwargs.get("save_checkpoints_secs") is not None:
            changed.save_checkpoints_steps = changed.save_checkpoints_secs = None
        vars(changed).update(kwargs)
        changed._check()
        return changed
