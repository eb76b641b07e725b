"""Keras models as scikit-learn estimators, with the interface of `keras.wrappers.scikit_learn`."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .keras_compat import predicted_classes
from .keras_logs import metrics_names

__all__ = ["BaseWrapper", "KerasClassifier", "KerasRegressor"]

_PREDICT = ("batch_size", "verbose", "steps")
_EVALUATE = (*_PREDICT, "sample_weight")
_FIT = (
    "batch_size", "epochs", "verbose", "callbacks", "validation_split", "validation_data", "shuffle", "class_weight",
    "sample_weight", "initial_epoch", "steps_per_epoch", "validation_steps",
)  # fmt: skip


class BaseWrapper(BaseEstimator):
    """`sk_params` go to `build_fn` and to the model's methods, whichever takes them."""

    def __init__(self, build_fn: Callable[..., Any] | None = None, **sk_params: Any) -> None:
        self.build_fn = build_fn
        self.sk_params: dict[str, Any] = {}
        self.set_params(**sk_params)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**self.sk_params, "build_fn": self.build_fn}

    def set_params(self, **params: Any) -> "BaseWrapper":
        # nb_epoch was taken and ignored.
        for name in params.keys() - {*self._builder_parameters(), *_FIT, *_EVALUATE, "nb_epoch"}:
            raise ValueError(f"{name} is not a legal parameter")
        self.sk_params.update(params)
        return self

    def fit(self, x: Any, y: Any, **kwargs: Any) -> Any:
        """Builds a new model, and returns its History."""
        self.model = (self.build_fn or self)(**self._options(self._builder_parameters()))
        return self.model.fit(x, self._targets(y), **{**copy.deepcopy(self._options(_FIT)), **kwargs})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model")

    def _builder_parameters(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.build_fn or self).parameters)

    def _options(self, names: tuple[str, ...], **given: Any) -> dict[str, Any]:
        return {**{name: value for name, value in self.sk_params.items() if name in names}, **given}

    def _targets(self, y: Any) -> Any:
        loss = getattr(self.model.loss, "__name__", self.model.loss)
        is_flat = loss == "categorical_crossentropy" and np.ndim(y) != 2
        return np.eye(self.model.output_shape[-1], dtype="float32")[np.asarray(y, int)] if is_flat else y

    def _outputs(self, x: Any, kwargs: dict[str, Any]) -> np.ndarray:
        return self.model.predict(x, **{"verbose": 0, **self._options(_PREDICT, **kwargs)})

    def _scores(self, x: Any, y: Any, kwargs: dict[str, Any]) -> dict[str, float]:
        scores = np.atleast_1d(self.model.evaluate(x, self._targets(y), **self._options(_EVALUATE, **kwargs)))
        return dict(zip(metrics_names(self.model), map(float, scores), strict=True))


class KerasClassifier(BaseWrapper):
    """Not a ClassifierMixin: scikit-learn would then stratify the folds of `cv=3`, which it didn't for this class."""

    def fit(self, x: Any, y: Any, sample_weight: Any = None, **kwargs: Any) -> Any:
        y = np.asarray(y)
        is_one_hot = y.ndim == 2 and y.shape[1] > 1
        self.classes_ = np.arange(y.shape[1]) if is_one_hot else np.unique(y)
        self.n_classes_ = len(self.classes_)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return super().fit(x, y if is_one_hot else np.searchsorted(self.classes_, y), **weights, **kwargs)

    def predict(self, x: Any, **kwargs: Any) -> np.ndarray:
        return self.classes_[predicted_classes(self._outputs(x, kwargs))]

    def predict_proba(self, x: Any, **kwargs: Any) -> np.ndarray:
        outputs = self._outputs(x, kwargs)
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def score(self, x: Any, y: Any, **kwargs: Any) -> float:
        scores = self._scores(x, np.searchsorted(self.classes_, y), kwargs)
        for name in scores.keys() & {"acc", "accuracy"}:
            return scores[name]
        raise ValueError('scoring needs a model that is compiled with metrics=["accuracy"]')


class KerasRegressor(BaseWrapper):
    def predict(self, x: Any, **kwargs: Any) -> np.ndarray:
        return np.squeeze(self._outputs(x, kwargs))

    def score(self, x: Any, y: Any, **kwargs: Any) -> float:
        return -self._scores(x, y, kwargs)["loss"]
