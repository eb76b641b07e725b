"""`tf.contrib.tpu.TPUEstimator` with `use_tpu=False`, which runs on a CPU or GPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from . import estimator_config
from .estimator_core import Estimator
from .estimator_spec import EstimatorSpec, ModeKeys

__all__ = ["CrossShardOptimizer", "InputPipelineConfig", "RunConfig", "TPUConfig", "TPUEstimator", "TPUEstimatorSpec"]

UNSUPPORTED = {
    "RunConfig": ("train_distribute", "eval_distribute", "experimental_distribute", "protocol"),
    "TPUEstimatorSpec": ("host_call",),
}

CrossShardOptimizer = tf.tpu.CrossShardOptimizer
_NO_TPU = "running on a TPU needs the real TPUEstimator, which TensorFlow 2.15 is the last to have"


class InputPipelineConfig:
    PER_SHARD_V1, PER_HOST_V1, PER_HOST_V2, BROADCAST, SLICED = range(1, 6)


class TPUConfig(NamedTuple):
    """As in TF1, none of this has an effect without a TPU."""

    iterations_per_loop: Any = 2
    num_shards: int | None = None
    num_cores_per_replica: int | None = None
    per_host_input_for_training: Any = True
    tpu_job_name: str | None = None
    initial_infeed_sleep_secs: float | None = None
    input_partition_dims: Any = None
    eval_training_input_configuration: int = InputPipelineConfig.PER_HOST_V1
    experimental_host_call_every_n_steps: int = 1


class RunConfig(estimator_config.RunConfig):
    def __init__(
        self,
        tpu_config: TPUConfig | None = None,
        evaluation_master: str | None = None,
        master: str | None = None,
        cluster: Any = None,
        **kwargs: Any,
    ) -> None:
        if cluster is not None:
            raise NotImplementedError(_NO_TPU)
        super().__init__(**kwargs)
        self.tpu_config, self.cluster = tpu_config or TPUConfig(), None
        self.master = master or ""
        self.evaluation_master = evaluation_master or self.master


class TPUEstimatorSpec(NamedTuple):
    """An `EstimatorSpec` whose metrics and scaffold are given as functions."""

    mode: str
    predictions: Any = None
    loss: Any = None
    train_op: Any = None
    eval_metrics: Any = None
    export_outputs: Any = None
    scaffold_fn: Callable[[], tf.train.Scaffold] | None = None
    host_call: Any = None
    training_hooks: Any = None
    evaluation_hooks: Any = None
    prediction_hooks: Any = None

    def as_estimator_spec(self) -> EstimatorSpec:
        if self.host_call is not None:
            raise NotImplementedError("host_call is not supported; without a TPU, model_fn can use tf.summary itself")
        metrics = None
        if self.eval_metrics is not None:
            metric_fn, tensors = self.eval_metrics
            metrics = metric_fn(**tensors) if isinstance(tensors, dict) else metric_fn(*tensors)
        return EstimatorSpec(
            self.mode,
            self.predictions,
            self.loss,
            self.train_op,
            metrics,
            self.export_outputs,
            training_hooks=self.training_hooks,
            scaffold=self.scaffold_fn() if self.scaffold_fn else None,
            evaluation_hooks=self.evaluation_hooks,
            prediction_hooks=self.prediction_hooks,
        )


class TPUEstimator(Estimator):
    """An `Estimator` that passes each mode's batch size as `params["batch_size"]`."""

    def __init__(
        self,
        model_fn: Callable[..., Any],
        model_dir: Any = None,
        config: RunConfig | None = None,
        params: Any = None,
        use_tpu: bool = True,
        train_batch_size: int | None = None,
        eval_batch_size: int | None = None,
        predict_batch_size: int | None = None,
        *,
        eval_on_tpu: bool = True,
        export_to_tpu: bool = True,
        warm_start_from: Any = None,
    ) -> None:
        """`use_tpu=False` overrides `eval_on_tpu` and `export_to_tpu`."""
        if use_tpu:
            raise NotImplementedError(f"{_NO_TPU}; use_tpu=False runs on a CPU or GPU")
        if params is not None and "batch_size" in params:
            raise ValueError("params['batch_size'] is set from train_batch_size and its kin, and must not be given")
        super().__init__(model_fn, model_dir, config, params, warm_start_from)
        self._batch_sizes = {
            ModeKeys.TRAIN: train_batch_size,
            ModeKeys.EVAL: eval_batch_size,
            ModeKeys.PREDICT: predict_batch_size,
        }

    def _params_for(self, mode: str) -> Any:
        size = self._batch_sizes[mode]
        return self.params if size is None else _with(self.params, "batch_size", size)

    def _build(self, features: Any, labels: Any, mode: str, params: Any, config: Any) -> EstimatorSpec:
        return super()._build(features, labels, mode, _with(params, "use_tpu", False), config)

    def _as_spec(self, returned: Any) -> EstimatorSpec:
        return returned.as_estimator_spec() if isinstance(returned, TPUEstimatorSpec) else super()._as_spec(returned)


def _with(params: Any, name: str, value: Any) -> Any:
    """Set an entry of a dict or of an HParams."""
    if isinstance(params, dict):
        params[name] = value
    elif name in params:
        params.set_hparam(name, value)
    else:
        params.add_hparam(name, value)
    return params
