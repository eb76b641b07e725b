"""What a `model_fn` returns: `tf.estimator.EstimatorSpec` and `ModeKeys`."""

from __future__ import annotations

from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

__all__ = ["EstimatorSpec", "ModeKeys"]


class ModeKeys:
    TRAIN = "train"
    EVAL = "eval"
    PREDICT = "infer"


_REQUIRED = {ModeKeys.TRAIN: ["loss", "train_op"], ModeKeys.EVAL: ["loss"], ModeKeys.PREDICT: ["predictions"]}


class _Fields(NamedTuple):
    mode: str
    predictions: Any
    loss: Any
    train_op: Any
    eval_metric_ops: dict[str, Any]
    export_outputs: dict[str, Any] | None
    training_chief_hooks: tuple[tf.train.SessionRunHook, ...]
    training_hooks: tuple[tf.train.SessionRunHook, ...]
    scaffold: tf.train.Scaffold
    evaluation_hooks: tuple[tf.train.SessionRunHook, ...]
    prediction_hooks: tuple[tf.train.SessionRunHook, ...]


class EstimatorSpec(_Fields):
    """The tensors and operations that an `Estimator` runs in one mode."""

    def __new__(
        cls,
        mode: str,
        predictions: Any = None,
        loss: tf.Tensor | None = None,
        train_op: Any = None,
        eval_metric_ops: dict[str, Any] | None = None,
        export_outputs: dict[str, Any] | None = None,
        training_chief_hooks: Any = None,
        training_hooks: Any = None,
        scaffold: tf.train.Scaffold | None = None,
        evaluation_hooks: Any = None,
        prediction_hooks: Any = None,
    ) -> EstimatorSpec:
        given = {"loss": loss, "train_op": train_op, "predictions": predictions}
        for name in _REQUIRED.get(mode, []):
            if given[name] is None:
                raise ValueError(f"an EstimatorSpec for mode {mode!r} needs {name}")
        if loss is not None and loss.shape.rank != 0:
            if loss.shape.num_elements() not in (None, 1):
                raise ValueError(f"the loss must be a scalar, not {loss}")
            loss = tf.reshape(loss, [])
        return super().__new__(
            cls,
            mode,
            {} if predictions is None else predictions,
            loss,
            train_op,
            dict(eval_metric_ops or {}),
            export_outputs,
            tuple(training_chief_hooks or ()),
            tuple(training_hooks or ()),
            scaffold or tf.train.Scaffold(),
            tuple(evaluation_hooks or ()),
            tuple(prediction_hooks or ()),
        )
