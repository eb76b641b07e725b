"""Loads a Keras 1 or 2 file on Keras 2, which is the original that the result is checked against."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras

from tf2migrate.convert import samples
from tf2migrate.convert.graphs import files
from tf2migrate.convert.job import Job, Refusal, first_line
from tf2migrate.convert.keras_files import layouts, reading, screening
from tf2migrate.convert.keras_files.translation import NoEquivalent, translate
from tf2migrate.convert.locate import Files
from tf2migrate.convert.network import Network, Tensor

# Keras 2.1's MobileNet asked its users to pass this one.
_CUSTOM = {"relu6": tf.nn.relu6}


class OriginalModel:
    def __init__(self, model: Any, tensors: dict[str, Any]) -> None:
        self._model, self._tensors = model, tensors

    def predict(self, sample: samples.Sample) -> list[Any]:
        return self._run(self._model, sample)

    def values(self, sample: samples.Sample, fetches: Sequence[str]) -> list[Any]:
        return self._run(tf_keras.Model(self._model.inputs, [self._tensors[name] for name in fetches]), sample)

    def _run(self, model: Any, sample: samples.Sample) -> list[Any]:
        model.reset_states()
        try:
            return list(tf.nest.flatten(model.predict_on_batch(sample[0] if len(sample) == 1 else sample)))
        except (tf.errors.OpError, ValueError) as error:
            raise samples.Failed(error) from None


def load(found: Files, job: Job) -> tuple[Network, OriginalModel, list[samples.Sample]] | files.Stored:
    """The network of layers, or the model's graph if Keras 3 lacks one of them."""
    if job.inputs:
        raise Refusal("a Keras file names its own inputs; leave out --inputs")
    layout = reading.read_layout(found)
    try:
        layouts.modernise(layout)
        if job.outputs:
            layouts.cut(layout, job.outputs)
        screening.screen(layout, job.trusted)
        model = _built(layout, job)
    except (ValueError, TypeError, KeyError, IndexError, AttributeError, NameError, AssertionError) as error:
        raise Refusal(f"Keras 2 can't build the model in {found.structure}: {first_line(error)}") from None
    notes = []
    if reading.load_weights(model, found.weights or found.structure, by_name=bool(job.outputs)) and _flip_kernels(
        model
    ):
        notes.append("Theano wrote these weights, so the kernels of convolutions were flipped for TensorFlow.")
    if not all(layer.trainable for layer in model.submodules if getattr(layer, "weights", None)):
        notes.append("Some layers were frozen in the file. All are trainable now.")
    tensors: dict[str, Any] = {}
    try:
        network = translate(model, tensors)
    except NoEquivalent as reason:
        stored = _as_graph(layout, model, found, job)
        stored.notes = [*notes, f"{reason}, so the model was converted from its graph, without regularizers."]
        return stored
    network.notes = notes
    original = OriginalModel(model, tensors)
    network.nodes()
    takes = [
        samples.Expected(t.node.name, t.dtype, t.shape, _limit(t), is_index=_limit(t) != 2) for t in network.inputs
    ]
    given = samples.read_sample(job.sample, takes) if job.sample else None
    return network, original, [sample for sample, _ in samples.trials(takes, given, original.predict)]


def _built(layout: dict[str, Any], job: Job) -> Any:
    model = tf_keras.models.model_from_config(copy.deepcopy(layout), custom_objects=_CUSTOM)
    if not isinstance(model, tf_keras.Model):
        raise ValueError("it is a layer, not a model")
    if not model.inputs:
        if not job.sample:
            raise Refusal("the model's input has no stated shape; pass an example with --sample FILE.npz")
        [example] = samples.read_sample(job.sample, [samples.Expected("input", "float32", None)])
        model.build((None, *example.shape[1:]))
    if len(job.outputs) > 1 and isinstance(model, tf_keras.Sequential):
        return tf_keras.Model(model.inputs, [model.get_layer(name).output for name in job.outputs], name=model.name)
    return model


def _flip_kernels(model: Any) -> bool:
    layers = [layer for layer in model.submodules if type(layer).__name__.startswith("Conv")]
    kernels = {w.ref(): w for layer in layers for w in layer.weights if w.shape.rank > 2}.values()
    for kernel in kernels:
        kernel.assign(np.flip(kernel.numpy(), tuple(range(kernel.shape.rank - 2))))
    return bool(kernels)


def _limit(tensor: Tensor) -> int:
    """Keras 2's inputs are floats even where an Embedding reads them."""
    for node in tensor.users:
        layer = node.attrs["layer"]
        layer = layer.args[0] if layer.kind == "TimeDistributed" else layer
        if layer.kind == "Embedding":
            return int(layer.args[0])
        if layer.body:
            layer.body.nodes()
            return _limit(layer.body.inputs[node.inputs.index(tensor)])
    return 2


def _as_graph(layout: dict[str, Any], model: Any, found: Files, job: Job) -> files.Stored:
    tf.compat.v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            twin = _built(layout, job)
    finally:
        tf.compat.v1.enable_control_flow_v2()
    stored = files.of_graph(graph.as_graph_def(add_shapes=True), found.structure)
    stored.values |= {new.op.name: old.numpy() for old, new in zip(model.weights, twin.weights, strict=True)}
    ends = ((twin.input_names, twin.inputs), (twin.output_names, twin.outputs))
    inputs, outputs = ({name: tensor.name for name, tensor in zip(*side, strict=True)} for side in ends)
    stored.signatures["predict"] = inputs, outputs
    job.inputs, job.outputs = list(inputs.values()), list(outputs.values())
    return stored
