"""`np.array` as it was before NumPy 1.24."""

from typing import Any

import numpy as np

__all__ = ["array"]


def array(items: Any) -> np.ndarray:
    """An ordinary array if the items have one shape, and otherwise an array of objects."""
    try:
        return np.array(items)
    except ValueError:
        return np.array(items, dtype=object)
