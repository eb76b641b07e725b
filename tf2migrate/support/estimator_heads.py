"""From logits to the predictions, the loss and the metrics of the canned estimators."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf

from .estimator_export import ClassificationOutput, PredictOutput, RegressionOutput
from .estimator_spec import EstimatorSpec, ModeKeys

Tensors = dict[str, Any]


class Head(abc.ABC):
    def __init__(self, width: int, weight_column: Any, loss_reduction: str) -> None:
        self.width, self._weight_column, self._loss_reduction = width, weight_column, loss_reduction

    def spec(
        self, features: Any, labels: Any, mode: str, logits: tf.Tensor, train: Callable[[Any], Any]
    ) -> EstimatorSpec:
        predictions = self._predictions(logits)
        if mode == ModeKeys.PREDICT:
            outputs = {**self._outputs(predictions), "predict": PredictOutput(predictions)}
            return EstimatorSpec(mode, predictions, export_outputs=outputs)
        if labels is None:
            raise ValueError("training and evaluation need labels: return (features, labels) from input_fn")
        labels, weights = self._labels(_with_columns(labels)), self._weights(features)
        losses = self._losses(labels, logits)
        loss = tf.losses.compute_weighted_loss(losses, weights, reduction=self._loss_reduction)
        if mode == ModeKeys.TRAIN:
            tf.summary.scalar(
                "average_loss", tf.losses.compute_weighted_loss(losses, weights, None, None, "weighted_mean")
            )
            step = tf.group(train(loss), *tf.get_collection(tf.GraphKeys.UPDATE_OPS))
            return EstimatorSpec(mode, predictions, loss, step)
        metrics = {"average_loss": tf.metrics.mean(losses, weights), **self._metrics(labels, predictions, weights)}
        return EstimatorSpec(mode, predictions, loss, eval_metric_ops=metrics)

    def _weights(self, features: Any) -> Any:
        column = self._weight_column
        if column is None:
            return 1.0
        if isinstance(column, str):
            return tf.cast(_with_columns(features[column]), tf.float32)
        return tf.feature_column.input_layer(features, [column])

    @abc.abstractmethod
    def _predictions(self, logits: tf.Tensor) -> Tensors: ...

    @abc.abstractmethod
    def _outputs(self, predictions: Tensors) -> Tensors: ...

    @abc.abstractmethod
    def _labels(self, labels: tf.Tensor) -> tf.Tensor: ...

    @abc.abstractmethod
    def _losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor: ...

    @abc.abstractmethod
    def _metrics(self, labels: tf.Tensor, predictions: Tensors, weights: Any) -> Tensors: ...


class Regression(Head):
    def _predictions(self, logits: tf.Tensor) -> Tensors:
        return {"predictions": logits}

    def _outputs(self, predictions: Tensors) -> Tensors:
        return dict.fromkeys(("serving_default", "regression"), RegressionOutput(predictions["predictions"]))

    def _labels(self, labels: tf.Tensor) -> tf.Tensor:
        return tf.ensure_shape(tf.cast(labels, tf.float32), [None, self.width])

    def _losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        return tf.square(labels - logits)

    def _metrics(self, labels: tf.Tensor, predictions: Tensors, weights: Any) -> Tensors:
        return _means(labels, predictions["predictions"], weights)


class Classification(Head):
    """Two classes have one logit."""

    def __init__(self, classes: int, vocabulary: Any, weight_column: Any, loss_reduction: str) -> None:
        if classes is None or classes < 2:
            raise ValueError(f"a classifier needs at least two classes, not {classes}")
        super().__init__(1 if classes == 2 else classes, weight_column, loss_reduction)
        self._classes, self._vocabulary = classes, vocabulary

    def _predictions(self, logits: tf.Tensor) -> Tensors:
        by_class = tf.concat([tf.zeros_like(logits), logits], -1) if self.width == 1 else logits
        chosen = tf.argmax(by_class, -1)[:, tf.newaxis]
        names = tf.constant(list(self._vocabulary or map(str, range(self._classes))))
        rows = [tf.shape(logits)[0], 1]
        return {
            "logits": logits,
            **({"logistic": tf.sigmoid(logits)} if self.width == 1 else {}),
            "probabilities": tf.nn.softmax(by_class),
            "class_ids": chosen,
            "classes": tf.gather(names, chosen),
            "all_class_ids": tf.tile([tf.range(self._classes)], rows),
            "all_classes": tf.tile([names], rows),
        }

    def _outputs(self, predictions: Tensors) -> Tensors:
        output = ClassificationOutput(predictions["probabilities"], predictions["all_classes"])
        regression = {"regression": RegressionOutput(predictions["logistic"])} if self.width == 1 else {}
        return {"serving_default": output, "classification": output, **regression}

    def _labels(self, labels: tf.Tensor) -> tf.Tensor:
        if self._vocabulary:
            ids = tf.lookup.KeyValueTensorInitializer(list(self._vocabulary), list(range(self._classes)))
            labels = tf.lookup.StaticHashTable(ids, -1).lookup(labels)
        if self.width > 1 and not labels.dtype.is_integer:
            raise ValueError(f"the labels of several classes must be integers, not {labels.dtype.name}")
        labels = tf.cast(tf.ensure_shape(labels, [None, 1]), tf.float32 if self.width == 1 else tf.int64)
        is_known = tf.reduce_all((labels >= 0) & (labels <= self._classes - 1))
        with tf.control_dependencies([tf.Assert(is_known, ["a label is outside the classes:", labels])]):
            return tf.identity(labels)

    def _losses(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        if self.width == 1:
            return tf.nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels[:, 0], logits=logits)[:, tf.newaxis]

    def _metrics(self, labels: tf.Tensor, predictions: Tensors, weights: Any) -> Tensors:
        chosen = predictions["class_ids"]
        metrics = {"accuracy": tf.metrics.accuracy(labels, chosen, weights)}
        if self.width > 1:
            return metrics
        scores = predictions["logistic"]
        share, update = tf.metrics.mean(labels, weights)
        return {
            **metrics,
            **_means(labels, scores, weights),
            "accuracy_baseline": (tf.maximum(share, 1 - share), update),
            "auc": tf.metrics.auc(labels, scores, weights),
            "auc_precision_recall": tf.metrics.auc(labels, scores, weights, curve="PR"),
            "precision": tf.metrics.precision(labels, chosen, weights),
            "recall": tf.metrics.recall(labels, chosen, weights),
        }


def _means(labels: tf.Tensor, predicted: tf.Tensor, weights: Any) -> Tensors:
    return {"label/mean": tf.metrics.mean(labels, weights), "prediction/mean": tf.metrics.mean(predicted, weights)}


def _with_columns(values: Any) -> tf.Tensor:
    values = tf.convert_to_tensor(values)
    return tf.reshape(values, [tf.shape(values)[0], -1]) if values.shape.rank != 2 else values
