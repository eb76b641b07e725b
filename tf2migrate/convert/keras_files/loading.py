"""Loads a Keras 1 or 2 file on Keras 2, which is the original that the result is checked against."""

import copy
import runpy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
import tensorflow as tf
import tf_keras

from tf2migrate.convert import samples
from tf2migrate.convert.graphs import files
from tf2migrate.convert.job import Job, Refusal, first_line
from tf2migrate.convert.keras_files import lambdas, layouts, reading, screening
from tf2migrate.convert.keras_files.translation import translate
from tf2migrate.convert.locate import Files
from tf2migrate.convert.network import Network, Tensor

# Keras 2.1's MobileNet asked its users to pass this one.
_CUSTOM = {"relu6": tf.nn.relu6}


class Bidirectional(tf_keras.layers.Bidirectional):
    """That of standalone Keras, which repeats its last output at masked steps where tf.keras puts out zeros."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.forward_layer.zero_output_for_mask = self.backward_layer.zero_output_for_mask = False


class LegacyUpSampling(tf_keras.layers.UpSampling2D):
    """Standalone Keras's bilinear one, which places its pixels as TF1 did."""

    def call(self, x: Any) -> Any:
        return tf.compat.v1.image.resize_bilinear(x, tf.shape(x)[1:3] * self.size)


def _upsampling(**config: Any) -> Any:
    is_legacy = config.get("interpolation") == "bilinear" and config.get("data_format") != "channels_first"
    return (LegacyUpSampling if is_legacy else tf_keras.layers.UpSampling2D)(**config)


class OriginalModel:
    def __init__(self, model: Any, tensors: dict[str, Any]) -> None:
        self._model, self._tensors = model, tensors
        # On a CPU, only XLA runs every op with channels first.
        self._needs_xla = any(getattr(each, "data_format", "") == "channels_first" for each in model._flatten_layers())

    def predict(self, sample: samples.Sample) -> list[Any]:
        return self._run(self._model, sample)

    def values(self, sample: samples.Sample, fetches: Sequence[str]) -> list[Any]:
        return self._run(tf_keras.Model(self._model.inputs, [self._tensors[name] for name in fetches]), sample)

    def _run(self, model: Any, sample: samples.Sample) -> list[Any]:
        model.reset_states()
        if self._needs_xla:
            model.compile(jit_compile=True)
        try:
            return list(tf.nest.flatten(model.predict_on_batch(sample[0] if len(sample) == 1 else sample)))
        except (tf.errors.OpError, ValueError) as error:
            raise samples.Failed(error) from None


class KerasFile:
    def __init__(self, found: Files, job: Job) -> None:
        if job.inputs:
            raise Refusal("a Keras file names its own inputs; leave out --inputs")
        self._path, self._job, self._notes = found.structure, job, []
        self._layout, self._custom = reading.read_layout(found), _CUSTOM | _definitions(job.custom)
        try:
            layouts.modernise(self._layout)
            if job.outputs:
                layouts.cut(self._layout, job.outputs)
            screening.screen(self._layout, job.trusted, self._custom)
            lambdas.revive(self._layout, self._custom)
            self._model = model = self._built()
        except (ValueError, TypeError, KeyError, IndexError, AttributeError, NameError, AssertionError) as error:
            raise Refusal(f"Keras 2 can't build the model in {self._path}: {first_line(error)}") from None
        if reading.load_weights(model, found.weights or self._path, by_name=bool(job.outputs)) and _flip_kernels(model):
            self._notes.append("Theano wrote these weights, so the kernels of convolutions were flipped.")
        if not all(layer.trainable for layer in model._flatten_layers() if layer.weights):
            self._notes.append("Some layers were frozen in the file. All are trainable now.")

    def as_layers(self) -> tuple[Network, OriginalModel, list[samples.Sample]]:
        """Raises NoEquivalent if Keras 3 lacks one of them."""
        tensors: dict[str, Any] = {}
        network = translate(self._model, tensors)
        network.notes = list(self._notes)
        original = OriginalModel(self._model, tensors)
        network.nodes()
        takes = [samples.Expected(t.node.name, t.dtype, t.shape, _limit(t), _limit(t) != 2) for t in network.inputs]
        given = samples.read_sample(self._job.sample, takes) if self._job.sample else None
        return network, original, [sample for sample, _ in samples.trials(takes, given, original.predict)]

    def as_graph(self, reason: str) -> tuple[files.Stored, Job]:
        """The model's graph, and the job that names its ends."""
        run_steps = tf_keras.src.backend.rnn
        tf.compat.v1.disable_control_flow_v2()
        try:
            # Keras 2 overwrites outputs that it won't return, which a TF1 loop forbids.
            every_output = lambda *args, **options: run_steps(*args, **options | {"return_all_outputs": True})  # noqa: E731
            with tf.Graph().as_default() as graph, mock.patch.object(tf_keras.src.backend, "rnn", every_output):
                twin = self._built()
        finally:
            tf.compat.v1.enable_control_flow_v2()
        stored = files.of_graph(graph.as_graph_def(add_shapes=True), self._path)
        stored.values |= {new.op.name: old.numpy() for old, new in zip(self._model.weights, twin.weights, strict=True)}
        stored.notes = [*self._notes, f"{reason}, so the model was converted from its graph, without regularizers."]
        ends = ((twin.input_names, twin.inputs), (twin.output_names, twin.outputs))
        inputs, outputs = ({name: tensor.name for name, tensor in zip(*side, strict=True)} for side in ends)
        stored.signatures["predict"] = inputs, outputs
        return stored, replace(self._job, inputs=list(inputs.values()), outputs=list(outputs.values()))

    def _built(self) -> Any:
        job = self._job
        custom = (
            {"Bidirectional": Bidirectional, "UpSampling2D": _upsampling} if layouts.is_standalone(self._layout) else {}
        )
        model = tf_keras.models.model_from_config(copy.deepcopy(self._layout), custom_objects=custom | self._custom)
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


def _definitions(path: str | None) -> dict[str, Any]:
    try:
        return (
            {name: value for name, value in runpy.run_path(path).items() if not name.startswith("__")} if path else {}
        )
    except Exception as error:
        raise Refusal(f"{path} does not run: {type(error).__name__}: {first_line(error)}") from None


def _flip_kernels(model: Any) -> bool:
    layers = [layer for layer in model._flatten_layers() if type(layer).__name__.startswith("Conv")]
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
