"""`frame.ix`, which pandas 1.0 dropped."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

__all__ = ["ix"]

_NUMBERS = ("integer", "floating", "mixed-integer")


class ix:
    """`ix(frame)[rows, columns]`. An integer is a label on an axis of numbers, and a position on any other."""

    def __init__(self, data: pd.DataFrame | pd.Series) -> None:
        self._data = data

    def __getitem__(self, key: Any) -> Any:
        indexer, key = self._choose(key, writing=False)
        return indexer[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        indexer, key = self._choose(key, writing=True)
        indexer[key] = value

    def _choose(self, key: Any, writing: bool) -> tuple[Any, Any]:
        axes = self._data.axes
        if isinstance(key, tuple) and isinstance(axes[0], pd.MultiIndex):
            raise TypeError("a tuple is ambiguous for a MultiIndex: use .loc or .iloc")
        keys = list(key) if isinstance(key, tuple) else [key]
        if writing and any(map(_is_ambiguous, axes, keys)):
            raise KeyError("in a write, ix took this for positions or for labels by chance: use .iloc or .loc")
        keys = [list(each) if isinstance(each, range) else each for each in keys]
        parts = list(zip(axes[: len(keys)], keys, strict=True))
        counted = [_is_position(axis, part) for axis, part in parts]
        if not any(counted):
            return self._data.loc, tuple(keys) if keys[1:] else keys[0]
        # `iloc` takes one kind of key, and only positions tell repeated labels apart.
        places = [
            part if is_one else _positions(axis, part) for (axis, part), is_one in zip(parts, counted, strict=True)
        ]
        return self._data.iloc, tuple(places)


def _is_position(axis: pd.Index, key: Any) -> bool:
    if axis.inferred_type in _NUMBERS:
        return False
    given = [each for each in (key.start, key.stop) if each is not None] if isinstance(key, slice) else key
    return np.size(given) > 0 and np.asarray(given).dtype.kind in "iu"


def _is_ambiguous(axis: pd.Index, key: Any) -> bool:
    is_from_end = isinstance(key, int | np.integer) and key < 0 and key not in axis
    return axis.inferred_type in _NUMBERS and (is_from_end or isinstance(key, range))


def _positions(axis: pd.Index, labels: Any) -> Any:
    found = pd.Series(np.arange(len(axis)), axis).loc[labels]
    return found.to_numpy() if isinstance(found, pd.Series) else found
