"""Runs the sweep's probes on one installed Keras, and gives them their inputs. Also runs on Python 3.7.

    python bench.py JOBS RESULTS [standalone | graph]

JOBS is a JSON list of programs, each of which sets `result`. RESULTS gets a line for each.
"""

from __future__ import annotations

import contextlib
import gc
import io
import json
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
import tensorflow as tf

if "standalone" in sys.argv[3:]:
    import keras
else:
    from tensorflow import keras


def numbers(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.RandomState(seed).uniform(-1.5, 1.5, shape).astype("float32")


def probabilities(*shape: int, seed: int = 0) -> np.ndarray:
    scores = np.exp(numbers(*shape, seed=seed))
    return scores / (scores.sum(-1, keepdims=True) + (shape[-1] == 1))


def ids(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.RandomState(seed).randint(0, 3, shape).astype("int32")


def one_hot(*shape: int, seed: int = 0) -> np.ndarray:
    return np.eye(shape[-1], dtype="float32")[ids(*shape[:-1], seed=seed)]


def padded(values: np.ndarray) -> np.ndarray:
    """Sequences of which the first has lost its last steps."""
    values[0, 2:] = 0
    return values


def fixed(model: Any) -> Any:
    """The model with the same weights on every Keras. Vectors are positive, since some are variances."""
    values = [numbers(*each.shape, seed=each.size) * 0.4 for each in model.get_weights()]
    model.set_weights([np.abs(each) + 0.1 if each.ndim == 1 else each for each in values])
    return model


def _is_tensor(value: Any) -> bool:
    return hasattr(value, "dtype") and hasattr(value, "shape") and not isinstance(value, (np.ndarray, np.generic))


def _graph_backend() -> Any:
    return (keras if tf.__version__ < "2" else tf.compat.v1.keras).backend


def value(structure: Any) -> Any:
    """A structure of tensors as NumPy, on a graph or eagerly."""
    parts = [
        tf.sparse.to_dense(each) if isinstance(each, tf.SparseTensor) else each for each in tf.nest.flatten(structure)
    ]
    tensors = [each for each in parts if _is_tensor(each)]
    found = iter(
        [each.numpy() for each in tensors] if tf.executing_eagerly() else _graph_backend().get_session().run(tensors)
    )
    return tf.nest.pack_sequence_as(structure, [next(found) if _is_tensor(each) else each for each in parts])


def function(compute: Callable[..., Any], *arrays: np.ndarray, weights: Any = (), gradients: bool = True) -> Any:
    """What `compute` gives for these arrays, and its gradients."""
    inputs = [tf.constant(each) for each in arrays]
    sources = [each for each in inputs if each.dtype.is_floating] + list(weights)
    with tf.GradientTape() if tf.executing_eagerly() else contextlib.nullcontext() as tape:
        if tape:
            tape.watch([each for each in inputs if each.dtype.is_floating])
        output = compute(*inputs)
        floats = [each for each in tf.nest.flatten(output) if _is_tensor(each) and "float" in str(each.dtype)]
        floats = [tf.convert_to_tensor(each) for each in floats if not isinstance(each, tf.SparseTensor)]
        total = sum(tf.reduce_sum(tf.sin(tf.cast(each, "float32") + 1.0)) for each in floats)
    if not (floats and sources and gradients):
        return value(output)
    found = tape.gradient(total, sources) if tape else tf.gradients(total, sources)
    dense = [
        tf.zeros(source.shape) if each is None else tf.convert_to_tensor(each) for each, source in zip(found, sources)
    ]
    return value([output, dense])


def layer(made: Any, *arrays: np.ndarray, mask: bool = False, gradients: bool = True) -> Any:
    """A layer's constant starting weights, outputs, gradients and outgoing mask."""
    inputs = [keras.layers.Input(batch_shape=each.shape, dtype=each.dtype.name) for each in arrays]
    given = [keras.layers.Masking()(each) for each in inputs] if mask else inputs
    outputs = made(given if len(given) > 1 else given[0])
    if mask:
        outputs = [*tf.nest.flatten(outputs), _mask_reader()(tf.nest.flatten(outputs)[0])]
    model = keras.models.Model(inputs, outputs)
    start = [each.flat[0] if each.size > 1 and np.ptp(each) == 0 else None for each in model.get_weights()]
    fixed(model)
    return [
        start,
        function(
            lambda *x: model(list(x) if len(x) > 1 else x[0]),
            *arrays,
            weights=model.trainable_weights,
            gradients=gradients,
        ),
    ]


def _mask_reader() -> Any:
    class MaskReader(keras.layers.Layer):
        def call(self, x: Any, mask: Any = None) -> Any:
            return tf.reduce_sum(x) * 0.0 + (-1.0 if mask is None else tf.cast(mask, "float32"))

        def compute_mask(self, x: Any, mask: Any = None) -> None:
            return None

    return MaskReader()


def spread(values: Any) -> dict[str, Any]:
    """What two large random draws of one distribution share."""
    values = np.asarray(value(values), "float64")
    quantiles = np.percentile(values, [1, 20, 80, 99])
    return {"about": [values.std(), values.mean(), *quantiles], "shape": values.shape}


def plain(result: Any) -> Any:
    if isinstance(result, dict):
        return {str(key): plain(each) for key, each in result.items()}
    if isinstance(result, (list, tuple)):
        return [plain(each) for each in result]
    if isinstance(result, (np.ndarray, np.generic)):
        return result.tolist()
    return result if result is None or isinstance(result, (str, int, float)) else plain(np.asarray(value(result), "f"))


def run(program: str) -> dict[str, Any]:
    keras.backend.clear_session()
    if not tf.executing_eagerly():
        config = tf.compat.v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        _graph_backend().set_session(tf.compat.v1.Session(config=config))
    names = {"bench": sys.modules[__name__], "keras": keras, "np": np, "tf": tf, "__name__": "probe"}
    try:
        with contextlib.redirect_stdout(io.StringIO()), tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            exec(program, names)
            return {"result": plain(names["result"])}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"[:300]}


def _in_order(get_updates: Callable[..., Any]) -> Callable[..., Any]:
    """Standalone Keras lets a step read a variable that the same step has already updated. This reads all first."""

    def ordered(self: Any, loss: Any, params: Any) -> Any:
        pairs: Any = {"update": lambda old, new: (old, new), "update_add": lambda old, more: (old, old + more)}
        with mock.patch.multiple(keras.backend, **pairs):
            updates = get_updates(self, loss, params)
        with tf.control_dependencies([loss, *(new for _, new in updates)]):
            return [tf.assign(old, new) for old, new in updates]

    return ordered


def main() -> None:
    jobs, results, *mode = sys.argv[1:]
    warnings.simplefilter("ignore")
    if mode == ["graph"]:
        tf.compat.v1.disable_v2_behavior()
    for optimizer in keras.optimizers.Optimizer.__subclasses__() if mode == ["standalone"] else ():
        optimizer.get_updates = _in_order(optimizer.get_updates)
    # Collecting all garbage in clear_session, and tracing and optimizing graphs, would take most of the sweep's time.
    gc.freeze()
    if tf.executing_eagerly():
        tf.config.run_functions_eagerly(True)
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    with open(jobs, encoding="utf-8") as file, open(results, "a", encoding="utf-8") as output:
        for program in json.load(file):
            print(json.dumps([program, run(program)]), file=output, flush=True)


if __name__ == "__main__":
    main()
