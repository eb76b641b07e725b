"""What TF1-era Keras told its callbacks and its callers about a model's metrics."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import tensorflow as tf

__all__ = ["informed", "metrics_names"]


def metrics_names(model: Any) -> list[str]:
    """The names of what `evaluate` returns. Keras 3's own list has "compile_metrics" for all the metrics."""
    if "compile_metrics" not in model.metrics_names:
        return model.metrics_names
    return [metric.name for metric in _metrics(model)]


def informed(callbacks: Iterable[Any] | None, **fit: Any) -> list[Any]:
    """The callbacks, after one that tells them what they used to be told. `fit` holds arguments of that call."""
    listed = list(callbacks or ())
    return [_Informer(listed, fit), *listed]


class _Informer(tf.keras.callbacks.Callback):
    """Gives each batch's own scores in place of the epoch's running means, with `validation_data` and `params`."""

    def __init__(self, others: list[Any], fit: dict[str, Any]) -> None:
        super().__init__()
        self._others, self._fit = others, fit

    def on_train_begin(self, logs: dict[str, Any] | None = None) -> None:
        data = self._validation_data()
        self._validates = data is not None or self._fit.get("validation_data") is not None
        self._names: list[str] = []
        self._list_names()
        known = {"do_validation": self._validates, "metrics": self._names}
        if "x" in self._fit:
            held_out = len(data[0]) if data and self._fit.get("validation_data") is None else 0
            known["samples"] = len(_arrays(self._fit["x"])[0]) - held_out
            known["batch_size"] = self._fit.get("batch_size") or 32
        for callback in self._others:
            callback.params = {**known, **callback.params}
            if data is not None:
                callback.validation_data = data

    def _list_names(self) -> None:
        """In place: a model may know its metrics only after its first batch."""
        names = metrics_names(self.model)
        self._names[:] = names + [f"val_{name}" for name in names if self._validates]

    def _validation_data(self) -> Any:
        """Inputs, targets and weights in one list; a generator gave none."""
        given, split = self._fit.get("validation_data"), self._fit.get("validation_split")
        if given is None and split:
            start = int(len(_arrays(self._fit["x"])[0]) * (1 - split))
            given = [[each[start:] for each in _arrays(self._fit[name])] for name in "xy"]
        if not isinstance(given, list | tuple):
            return None
        targets = [each[:, None] if each.ndim == 1 else each for each in _arrays(given[1])]
        weights = _arrays(given[2]) if len(given) > 2 else [np.ones(len(each), "float32") for each in targets]
        return [*(each[:, None] if each.ndim == 1 else each for each in _arrays(given[0])), *targets, *weights]

    def on_epoch_begin(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        self._before: dict[str, tuple[float, float]] = {}

    def on_train_batch_begin(self, batch: int, logs: dict[str, Any]) -> None:
        logs.setdefault("batch", batch)

    def on_train_batch_end(self, batch: int, logs: dict[str, Any]) -> None:
        if batch == 0:
            self._list_names()
        for metric in _metrics(self.model):
            if metric.name in logs and hasattr(metric, "total") and hasattr(metric, "count"):
                total, count = map(float, _values([metric.total, metric.count]))
                old_total, old_count = self._before.get(metric.name, (0.0, 0.0))
                self._before[metric.name] = total, count
                if count > old_count:
                    logs[metric.name] = (total - old_total) / (count - old_count)
                if metric.name == "loss":
                    logs.setdefault("size", round(count - old_count))
        logs.setdefault("batch", batch)


def _metrics(model: Any) -> list[Any]:
    groups = (metric.metrics if metric.name == "compile_metrics" else [metric] for metric in model.metrics)
    return [metric for group in groups for metric in group]


def _values(variables: list[Any]) -> list[Any]:
    return (
        [each.numpy() for each in variables] if tf.executing_eagerly() else tf.keras.backend.batch_get_value(variables)
    )


def _arrays(data: Any) -> list[np.ndarray]:
    parts = list(data.values()) if isinstance(data, dict) else data
    is_several = isinstance(parts, list | tuple) and hasattr(parts[0], "shape")
    return [each if hasattr(each, "tocsr") else np.asarray(each) for each in (parts if is_several else [parts])]
