"""Parts of scikit-learn that were replaced by ones with another interface."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import impute, model_selection, preprocessing

__all__ = [
    "Imputer",
    "KFold",
    "ShuffleSplit",
    "StandardScaler",
    "StratifiedKFold",
    "StratifiedShuffleSplit",
    "linear_assignment",
]


def linear_assignment(X: Any) -> np.ndarray:
    """The cheapest matching, as rows of (row, column). Between equally cheap ones, the choice may differ."""
    return np.column_stack(linear_sum_assignment(np.atleast_2d(X)))


def Imputer(
    missing_values: Any = "NaN", strategy: str = "mean", axis: int = 0, verbose: int = 0, copy: bool = True
) -> Any:
    if axis != 0:
        raise NotImplementedError("scikit-learn now imputes only along columns; transpose the data")
    missing = np.nan if missing_values == "NaN" else missing_values
    return impute.SimpleImputer(missing_values=missing, strategy=strategy, copy=copy)


class StandardScaler(preprocessing.StandardScaler):
    """Scales a single axis back too."""

    def inverse_transform(self, X: Any, copy: bool | None = None) -> Any:
        if np.ndim(X) != 1:
            return super().inverse_transform(X, copy)
        return super().inverse_transform(np.reshape(X, (-1, self.n_features_in_)), copy).ravel()


class _Splits:
    """The splitters of `sklearn.cross_validation` took the data, and were iterated over directly."""

    def __init__(self, splitter: Any, labels: Any) -> None:
        self._splitter, self._labels = splitter, np.asarray(labels)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return iter(self._splitter.split(self._labels, self._labels))

    def __len__(self) -> int:
        return int(self._splitter.get_n_splits())


class KFold(_Splits):
    def __init__(self, n: int, n_folds: int = 3, shuffle: bool = False, random_state: Any = None) -> None:
        seed = random_state if shuffle else None
        super().__init__(model_selection.KFold(n_folds, shuffle=shuffle, random_state=seed), np.zeros(n))


class StratifiedKFold(_Splits):
    """The folds are as balanced as they were, but need not hold the same samples."""

    def __init__(self, y: Any, n_folds: int = 3, shuffle: bool = False, random_state: Any = None) -> None:
        seed = random_state if shuffle else None
        super().__init__(model_selection.StratifiedKFold(n_folds, shuffle=shuffle, random_state=seed), y)


class ShuffleSplit(_Splits):
    def __init__(
        self, n: int, n_iter: int = 10, test_size: Any = 0.1, train_size: Any = None, random_state: Any = None
    ) -> None:
        sizes = {"test_size": test_size, "train_size": train_size}
        super().__init__(model_selection.ShuffleSplit(n_iter, random_state=random_state, **sizes), np.zeros(n))


class StratifiedShuffleSplit(_Splits):
    def __init__(
        self, y: Any, n_iter: int = 10, test_size: Any = 0.1, train_size: Any = None, random_state: Any = None
    ) -> None:
        sizes = {"test_size": test_size, "train_size": train_size}
        super().__init__(model_selection.StratifiedShuffleSplit(n_iter, random_state=random_state, **sizes), y)
