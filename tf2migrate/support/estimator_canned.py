"""The DNN, linear and combined estimators. Their variables have TF1's names, so they resume from its `model_dir`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from .estimator_config import RunConfig
from .estimator_core import Estimator
from .estimator_heads import Classification, Head, Regression
from .estimator_spec import EstimatorSpec, ModeKeys

__all__ = [
    "DNNClassifier",
    "DNNLinearCombinedClassifier",
    "DNNLinearCombinedRegressor",
    "DNNRegressor",
    "LinearClassifier",
    "LinearRegressor",
    "classifier_parse_example_spec",
    "regressor_parse_example_spec",
]

_SUM = "weighted_sum"
_OPTIMIZERS = {
    "Adagrad": tf.train.AdagradOptimizer,
    "Adam": tf.train.AdamOptimizer,
    "Ftrl": tf.train.FtrlOptimizer,
    "RMSProp": tf.train.RMSPropOptimizer,
    "SGD": tf.train.GradientDescentOptimizer,
}


class _Tower(NamedTuple):
    scope: str
    logits: Callable[[Any, int, bool], tf.Tensor]  # of the features, the width, and whether it is training
    optimizer: Any
    default_rate: float

    def minimize(self, loss: tf.Tensor) -> tf.Operation:
        optimizer = self.optimizer
        if isinstance(optimizer, str):
            if optimizer not in _OPTIMIZERS:
                raise ValueError(f"{optimizer!r} is not one of the optimizers {sorted(_OPTIMIZERS)}")
            optimizer = _OPTIMIZERS[optimizer](self.default_rate)
        elif callable(optimizer):
            optimizer = optimizer()
        return optimizer.minimize(loss, var_list=tf.trainable_variables(self.scope + "/"))


def _linear(columns: Any, optimizer: Any, highest_rate: float, combiner: str) -> _Tower:
    columns = list(columns)

    def logits(features: Any, width: int, is_training: bool) -> tf.Tensor:
        return tf.feature_column.linear_model(features, columns, width, combiner)

    return _Tower("linear", logits, optimizer, min(highest_rate, 1 / math.sqrt(len(columns))))


def _dnn(
    columns: Any, optimizer: Any, rate: float, units: Any, activation: Any, dropout: Any, normalize: bool
) -> _Tower:
    columns = list(columns)

    def logits(features: Any, width: int, is_training: bool) -> tf.Tensor:
        with tf.variable_scope("input_from_feature_columns"):
            values = tf.feature_column.input_layer(features, columns)
        for index, size in enumerate(units):
            with tf.variable_scope(f"hiddenlayer_{index}"):
                values = _dense(values, size)
                values = activation(values) if activation else values
                if dropout and is_training:
                    values = tf.nn.dropout(values, rate=dropout)
                if normalize:
                    with tf.variable_scope(f"batchnorm_{index}"):
                        values = _batch_norm(values, is_training)
        with tf.variable_scope("logits"):
            return _dense(values, width)

    return _Tower("dnn", logits, optimizer, rate)


def _dense(values: tf.Tensor, size: int) -> tf.Tensor:
    kernel = tf.get_variable("kernel", [values.shape[-1], size], initializer=tf.glorot_uniform_initializer())
    return values @ kernel + tf.get_variable("bias", [size], initializer=tf.zeros_initializer())


def _batch_norm(values: tf.Tensor, is_training: bool) -> tf.Tensor:
    def variable(name: str, start: float, trainable: bool) -> tf.Variable:
        return tf.get_variable(name, values.shape[-1:], initializer=tf.constant_initializer(start), trainable=trainable)

    scale, offset = variable("gamma", 1, True), variable("beta", 0, True)
    moments = averages = variable("moving_mean", 0, False), variable("moving_variance", 1, False)
    if is_training:
        moments = tf.nn.moments(values, [0])
        for average, moment in zip(averages, moments, strict=True):
            tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, tf.assign_sub(average, (average - moment) * 0.001))
    return tf.nn.batch_normalization(values, *moments, offset, scale, 1e-3)


class _Canned(Estimator):
    _slot_folder = ""

    def __init__(self, head: Head, towers: list[_Tower], model_dir: Any, config: Any, warm_start_from: Any) -> None:
        if not towers:
            raise ValueError("pass linear_feature_columns, dnn_feature_columns or both")

        def model_fn(features: Any, labels: Any, mode: str, config: RunConfig) -> EstimatorSpec:
            if not isinstance(features, dict):
                raise ValueError(f"the features must be a dict of tensors, not {type(features).__name__}")
            parts = []
            for tower in towers:
                with tf.variable_scope(tower.scope, use_resource=True):
                    parts.append(tower.logits(features, head.width, mode == ModeKeys.TRAIN))
            spec = head.spec(features, labels, mode, tf.add_n(parts), train)
            tf.add_to_collection(tf.GraphKeys.SAVERS, _saver(self._slot_folder, config))
            return spec

        def train(loss: tf.Tensor) -> tf.Operation:
            with tf.name_scope("head/" if towers[1:] else f"{towers[0].scope}/head/"):  # it names Adam's counters
                updates = [tower.minimize(loss) for tower in towers]
            with tf.control_dependencies(updates):
                return tf.assign_add(tf.train.get_global_step(), 1)

        super().__init__(model_fn, model_dir, config, None, warm_start_from)


def _saver(slot_folder: str, config: RunConfig) -> tf.train.Saver:
    """TF1 kept an optimizer's slots under the name of a variable's one partition."""
    weights = {variable.op.name for variable in tf.trainable_variables()}
    names = {}
    for variable in tf.global_variables():
        owner, _, slot = variable.op.name.rpartition("/")
        names[f"{owner}/{slot_folder}{slot}" if owner in weights else variable.op.name] = variable
    keep, hours = config.keep_checkpoint_max, config.keep_checkpoint_every_n_hours
    return tf.train.Saver(names, max_to_keep=keep, keep_checkpoint_every_n_hours=hours, save_relative_paths=True)


class DNNClassifier(_Canned):
    _slot_folder = "t_0/"

    def __init__(
        self,
        hidden_units: Any,
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Any = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = tf.nn.relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        warm_start_from: Any = None,
        loss_reduction: str = _SUM,
        batch_norm: bool = False,
    ) -> None:
        head = Classification(n_classes, label_vocabulary, weight_column, loss_reduction)
        tower = _dnn(feature_columns, optimizer, 0.05, hidden_units, activation_fn, dropout, batch_norm)
        super().__init__(head, [tower], model_dir, config, warm_start_from)


class LinearClassifier(_Canned):
    _slot_folder = "part_0/"

    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Any = None,
        optimizer: Any = "Ftrl",
        config: RunConfig | None = None,
        partitioner: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = _SUM,
        sparse_combiner: str = "sum",
    ) -> None:
        head = Classification(n_classes, label_vocabulary, weight_column, loss_reduction)
        tower = _linear(feature_columns, optimizer, 0.2, sparse_combiner)
        super().__init__(head, [tower], model_dir, config, warm_start_from)


class DNNLinearCombinedClassifier(_Canned):
    def __init__(
        self,
        model_dir: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = tf.nn.relu,
        dnn_dropout: float | None = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Any = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        warm_start_from: Any = None,
        loss_reduction: str = _SUM,
        batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        head = Classification(n_classes, label_vocabulary, weight_column, loss_reduction)
        deep = dnn_feature_columns, dnn_optimizer, 0.001, dnn_hidden_units, dnn_activation_fn, dnn_dropout, batch_norm
        wide = linear_feature_columns, linear_optimizer, 0.005, linear_sparse_combiner
        super().__init__(head, _both(deep, wide), model_dir, config, warm_start_from)


class DNNRegressor(_Canned):
    _slot_folder = "t_0/"

    def __init__(
        self,
        hidden_units: Any,
        feature_columns: Any,
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = tf.nn.relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        warm_start_from: Any = None,
        loss_reduction: str = _SUM,
        batch_norm: bool = False,
    ) -> None:
        head = Regression(label_dimension, weight_column, loss_reduction)
        tower = _dnn(feature_columns, optimizer, 0.05, hidden_units, activation_fn, dropout, batch_norm)
        super().__init__(head, [tower], model_dir, config, warm_start_from)


class LinearRegressor(_Canned):
    _slot_folder = "part_0/"

    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Ftrl",
        config: RunConfig | None = None,
        partitioner: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = _SUM,
        sparse_combiner: str = "sum",
    ) -> None:
        head = Regression(label_dimension, weight_column, loss_reduction)
        tower = _linear(feature_columns, optimizer, 0.2, sparse_combiner)
        super().__init__(head, [tower], model_dir, config, warm_start_from)


class DNNLinearCombinedRegressor(_Canned):
    def __init__(
        self,
        model_dir: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Any = None,
        dnn_activation_fn: Any = tf.nn.relu,
        dnn_dropout: float | None = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        warm_start_from: Any = None,
        loss_reduction: str = _SUM,
        batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        head = Regression(label_dimension, weight_column, loss_reduction)
        deep = dnn_feature_columns, dnn_optimizer, 0.001, dnn_hidden_units, dnn_activation_fn, dnn_dropout, batch_norm
        wide = linear_feature_columns, linear_optimizer, 0.005, linear_sparse_combiner
        super().__init__(head, _both(deep, wide), model_dir, config, warm_start_from)


def _both(deep: tuple[Any, ...], wide: tuple[Any, ...]) -> list[_Tower]:
    return [*([_dnn(*deep)] if deep[0] else []), *([_linear(*wide)] if wide[0] else [])]


def classifier_parse_example_spec(
    feature_columns: Any,
    label_key: str,
    label_dtype: Any = tf.int64,
    label_default: Any = None,
    weight_column: Any = None,
) -> dict[str, Any]:
    return regressor_parse_example_spec(feature_columns, label_key, label_dtype, label_default, 1, weight_column)


def regressor_parse_example_spec(
    feature_columns: Any,
    label_key: str,
    label_dtype: Any = tf.float32,
    label_default: Any = None,
    label_dimension: int = 1,
    weight_column: Any = None,
) -> dict[str, Any]:
    if isinstance(weight_column, str):
        weight_column = tf.feature_column.numeric_column(weight_column)
    spec = tf.feature_column.make_parse_example_spec([*feature_columns, *([weight_column] if weight_column else [])])
    if label_key in spec:
        raise ValueError(f"{label_key!r} is both the label and a feature")
    return {**spec, label_key: tf.FixedLenFeature((label_dimension,), label_dtype, label_default)}
