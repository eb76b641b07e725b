"""`tf.estimator.export`: the inputs and outputs of an exported model."""

from __future__ import annotations

import abc
from collections import namedtuple
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf

__all__ = [
    "ClassificationOutput",
    "ExportOutput",
    "PredictOutput",
    "RegressionOutput",
    "ServingInputReceiver",
    "TensorServingInputReceiver",
    "build_parsing_serving_input_receiver_fn",
    "build_raw_serving_input_receiver_fn",
]

Tensors = dict[str, tf.Tensor]
_Receiver = namedtuple("_Receiver", "features receiver_tensors receiver_tensors_alternatives")


def _named(tensors: Any, default: str) -> Tensors:
    if tensors is None:
        raise ValueError(f"the {default} tensors are missing")
    return tensors if isinstance(tensors, dict) else {default: tensors}


class TensorServingInputReceiver(_Receiver):
    """The placeholders that a request feeds, and the one tensor that `model_fn` gets from them."""

    def __new__(cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None) -> Any:
        alternatives = receiver_tensors_alternatives and {
            name: _named(tensors, "input") for name, tensors in receiver_tensors_alternatives.items()
        }
        return super().__new__(cls, features, _named(receiver_tensors, "input"), alternatives)


class ServingInputReceiver(TensorServingInputReceiver):
    """The same, for a `model_fn` that takes a dict of features."""

    def __new__(cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None) -> Any:
        return super().__new__(cls, _named(features, "feature"), receiver_tensors, receiver_tensors_alternatives)


def build_parsing_serving_input_receiver_fn(
    feature_spec: dict[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """Requests hold serialized `tf.train.Example`s."""

    def receiver() -> ServingInputReceiver:
        examples = tf.placeholder(tf.string, [default_batch_size], "input_example_tensor")
        return ServingInputReceiver(tf.parse_example(examples, feature_spec), {"examples": examples})

    return receiver


def build_raw_serving_input_receiver_fn(
    features: Tensors, default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """Requests hold tensors like `features`."""

    def placeholder_like(tensor: tf.Tensor) -> tf.Tensor:
        name = tensor.op.name if hasattr(tensor, "op") else None
        return tf.placeholder(tensor.dtype, [default_batch_size, *tensor.shape.as_list()[1:]], name)

    def receiver() -> ServingInputReceiver:
        placeholders = {key: placeholder_like(tensor) for key, tensor in features.items()}
        return ServingInputReceiver(placeholders, dict(placeholders))

    return receiver


class ExportOutput(abc.ABC):
    @abc.abstractmethod
    def as_signature_def(self, receiver_tensors: Tensors) -> Any:
        """The signature from these inputs to this output. ValueError means that they do not fit."""


class PredictOutput(ExportOutput):
    def __init__(self, outputs: Any) -> None:
        named = _named(outputs, "output")
        self.outputs = {"/".join(key) if isinstance(key, tuple) else key: value for key, value in named.items()}

    def as_signature_def(self, receiver_tensors: Tensors) -> Any:
        return tf.saved_model.predict_signature_def(receiver_tensors, self.outputs)


def _examples(receiver_tensors: Tensors) -> tf.Tensor:
    examples, *others = receiver_tensors.values()
    if others or examples.dtype != tf.string:
        raise ValueError("classification and regression signatures take a single string tensor")
    return examples


class ClassificationOutput(ExportOutput):
    def __init__(self, scores: tf.Tensor | None = None, classes: tf.Tensor | None = None) -> None:
        if scores is None and classes is None:
            raise ValueError("pass scores, classes or both")
        self.scores, self.classes = scores, classes

    def as_signature_def(self, receiver_tensors: Tensors) -> Any:
        return tf.saved_model.classification_signature_def(_examples(receiver_tensors), self.classes, self.scores)


class RegressionOutput(ExportOutput):
    def __init__(self, value: tf.Tensor) -> None:
        self.value = value

    def as_signature_def(self, receiver_tensors: Tensors) -> Any:
        return tf.saved_model.regression_signature_def(_examples(receiver_tensors), self.value)


def signatures(receiver: TensorServingInputReceiver, outputs: dict[str, ExportOutput]) -> dict[str, Any]:
    """A signature for each set of inputs and each output that fits it."""
    default = tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY
    if default not in outputs:
        if len(outputs) != 1:
            raise ValueError(f"one of several export_outputs must be named {default!r}")
        outputs = {**outputs, default: next(iter(outputs.values()))}
    alternatives = receiver.receiver_tensors_alternatives or {}
    inputs = {"": receiver.receiver_tensors, **{f"{name}:": tensors for name, tensors in alternatives.items()}}
    found = {}
    for prefix, tensors in inputs.items():
        for name, output in outputs.items():
            try:
                found[prefix + name] = output.as_signature_def(tensors)
            except ValueError as reason:
                tf.logging.warning("The signature %s is left out of the export: %s", prefix + name, reason)
    return found
