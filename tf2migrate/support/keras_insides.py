"""The insides of standalone Keras 2.2 that projects built on, for Keras 2 in graph mode."""

import threading
from collections.abc import Callable, Iterable
from functools import partial, wraps
from types import SimpleNamespace
from typing import Any

import tensorflow.compat.v1 as tf

from .keras_source import private

__all__ = ["restore"]


def restore() -> None:
    """Makes layers and models behave as they did. Call it before any is made; calling it again does nothing."""
    layer, model = private("engine.base_layer_v1").Layer, private("engine.training_v1").Model
    if hasattr(model, "uses_learning_phase"):
        return
    model.uses_learning_phase = True  # feeding the phase to a model that doesn't use it is harmless
    model.compile = _with_metric_lists(model.compile)
    model.metrics = property(_with_listed_metrics(model.metrics.fget))
    model.metrics_names = _list_once_compiled(model.metrics_names)
    private("engine.functional").Functional._graph_network_add_loss = _add_loss
    tf.keras.layers.Lambda._check_variables = lambda *_: None
    layer._set_connectivity_metadata = _with_declared_shapes(layer._set_connectivity_metadata)
    private("backend")._get_variables = _with_global_variables(private("backend")._get_variables)
    _share_session(private("backend"))
    _average_over_samples()
    helpers = private("engine.training_utils_v1")
    helpers.call_metric_function = _for_each_sample(helpers.call_metric_function)
    private("engine.node").Node.input_masks = property(_input_masks)
    layer._maybe_build = _with_plain_shapes(layer._maybe_build)
    del layer.get_config._is_default  # a layer was saved without the arguments that its get_config left out
    for name in ("trainable_weights", "non_trainable_weights"):
        setattr(layer, name, getattr(layer, name).setter(_setter(name)))


def _share_session(backend: Any) -> None:
    """One Session served all threads. Now each has its own, for a default graph of its own."""
    shared = backend._SESSION = SimpleNamespace(session=getattr(backend._SESSION, "session", None))
    own_graph = backend._current_graph

    def current_graph(*args: Any, **kwargs: Any) -> tf.Graph:
        is_worker = threading.current_thread() is not threading.main_thread()
        return shared.session.graph if is_worker and shared.session else own_graph(*args, **kwargs)

    backend._current_graph = current_graph


def _average_over_samples() -> None:
    """A short batch counted for less. Now a generator's loss, and each output's, is a plain mean of the batches."""
    loop, totals = private("engine.training_generator_v1"), private("engine.training_utils_v1").MetricsAggregator
    endpoint = private("engine.training_v1")._TrainingEndpoint
    next_batch, aggregate, latest = loop._get_next_batch, totals.aggregate, threading.local()

    def measured_batch(generator: Any) -> Any:
        batch = next_batch(generator)
        latest.size = batch and int(tf.nest.flatten(batch)[0].shape[0])
        return batch

    def aggregate_by_size(total: Any, outputs: list[Any], *span: int) -> None:
        size = vars(latest).pop("size", None)
        if not span:
            size = size or 1  # a dataset's batches have none
            total.use_steps, total.num_samples, span = False, (total.num_samples or 0) + size, (0, size)
        aggregate(total, outputs, *span)

    def set_mean(owner: Any, mean: Any) -> None:
        mean.update_state = partial(mean.update_state, sample_weight=tf.reduce_prod(tf.shape(owner.output)[:1]))
        owner._output_loss_metric = mean

    loop._get_next_batch, totals.aggregate = measured_batch, aggregate_by_size
    endpoint.output_loss_metric = endpoint.output_loss_metric.setter(set_mean)


def _for_each_sample(call_metric: Callable[..., Any]) -> Callable[..., Any]:
    """The same for a metric that gives one number for the whole batch, such as a precision."""

    def call(metric: Any, y_true: Any, y_pred: Any = None, weights: Any = None, mask: Any = None) -> Any:
        score = getattr(metric, "_fn", None)
        if score and weights is None and mask is None:

            def repeated(labels: tf.Tensor, outputs: tf.Tensor, **options: Any) -> tf.Tensor:
                found = tf.convert_to_tensor(score(labels, outputs, **options))
                return tf.fill(tf.shape(outputs)[:1], found) if found.shape.rank == 0 else found

            metric._fn = wraps(score)(repeated)
        return call_metric(metric, y_true, y_pred, weights, mask)

    return call


def _with_global_variables(tracked: Callable[[tf.Graph], Iterable[Any]]) -> Callable[[tf.Graph], list[Any]]:
    """Keras initialized every variable of the graph that lacked a value, not only its own."""
    return lambda graph: list(
        {id(each): each for each in (*tracked(graph), *graph.get_collection("variables"))}.values()
    )


def _input_masks(node: Any) -> list[Any]:
    return [getattr(each, "_keras_mask", None) for each in tf.nest.flatten(node.input_tensors)]


def _setter(name: str) -> Callable[[Any, Any], None]:
    def set_weights(layer: Any, weights: Iterable[Any]) -> None:
        # Every variable that an attribute holds is tracked now. Only those that the layer lists were weights.
        chosen = list(weights)
        other = "_trainable_weights" if name.startswith("non") else "_non_trainable_weights"
        vars(layer)[other] = [each for each in getattr(layer, other) if not any(each is one for one in chosen)]
        vars(layer)[f"_{name}"] = chosen

    return set_weights


def _add_loss(model: Any, loss: tf.Tensor) -> None:
    """A loss was only listed, so it could read any tensor, and resetting `_losses` took it away again."""
    model._losses.append(tf.reshape(loss, []) if loss.shape.rank and loss.shape.num_elements() == 1 else loss)


def _with_metric_lists(compile_model: Callable[..., None]) -> Callable[..., None]:
    def compile(model: Any, *args: Any, **kwargs: Any) -> None:
        own = vars(model)
        own.pop("metrics_names", None)
        own.update(metrics_tensors=[], _listed_metrics={})
        compile_model(model, *args, **kwargs)
        if model._is_compiled:
            known = model._get_training_eval_metrics()
            own["metrics_tensors"] += [getattr(metric, "_call_result", None) for metric in known]
            own.update(metrics_names=model.metrics_names, _listed_metrics=dict.fromkeys(range(len(known))))

    return compile


def _list_once_compiled(names: property) -> property:
    def read(model: Any) -> list[str]:
        return vars(model).get("metrics_names") or names.__get__(model)

    return property(read, lambda model, value: vars(model).update(metrics_names=list(value)))


def _with_listed_metrics(metrics: Callable[[Any], list[Any]]) -> Callable[[Any], list[Any]]:
    """What was appended to `metrics_names` and `metrics_tensors` is averaged over the samples, as it was."""

    def read(model: Any) -> list[Any]:
        own = vars(model)
        listed = own.get("_listed_metrics", {})
        pairs = zip(own.get("metrics_names", [])[1:], own.get("metrics_tensors", []), strict=False)
        for index, (name, tensor) in enumerate(pairs):
            if index not in listed:
                with tensor.graph.as_default():
                    listed[index] = mean = tf.keras.metrics.Mean(name)
                    mean._call_result = mean(tf.reduce_mean(tensor), sample_weight=tf.shape(model.inputs[0])[0])
        return [*metrics(model), *(metric for metric in listed.values() if metric is not None)]

    return read


def _with_plain_shapes(maybe_build: Callable[..., None]) -> Callable[..., None]:
    """A layer's `build` got tuples of integers, and now gets TensorShapes of Dimensions."""

    def build_with_tuples(layer: Any, inputs: Any) -> None:
        if layer.built or not _is_own(layer.build):
            return maybe_build(layer, inputs)
        build = layer.build
        vars(layer)["build"] = lambda _: build(tf.nest.map_structure(tf.keras.backend.int_shape, inputs))
        try:
            return maybe_build(layer, inputs)
        finally:
            del vars(layer)["build"]

    return build_with_tuples


def _is_own(method: Callable[..., Any]) -> bool:
    return not method.__module__.startswith(("keras.", "tf_keras.", "tensorflow."))


def _with_declared_shapes(connect: Callable[..., Any]) -> Callable[..., Any]:
    """Keras took a layer's word for the sizes that TensorFlow can't work out."""

    def connect_with_shapes(layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any], outputs: Any) -> Any:
        tensors = tf.nest.flatten(outputs)
        if _declares_shape(layer) and not all(each.shape[1:].is_fully_defined() for each in tensors):
            shapes = layer.compute_output_shape(tf.nest.map_structure(tf.keras.backend.int_shape, args[0]))
            shapes = shapes if isinstance(outputs, list | tuple) else [shapes]
            if len(shapes) == len(tensors):
                outputs = tf.nest.pack_sequence_as(outputs, list(map(_with_shape, tensors, shapes)))
        return connect(layer, args, kwargs, outputs)

    return connect_with_shapes


def _declares_shape(layer: Any) -> bool:
    if isinstance(layer, tf.keras.layers.Lambda):
        return layer._output_shape is not None
    return _is_own(layer.compute_output_shape)


def _with_shape(tensor: tf.Tensor, declared: Any) -> tf.Tensor:
    shape = tf.TensorShape([None, *(tf.dimension_value(size) for size in list(declared)[1:])])
    # A declaration that TensorFlow can refute was never checked, and did no harm.
    return tf.ensure_shape(tensor, shape) if tensor.shape.is_compatible_with(shape) else tensor
