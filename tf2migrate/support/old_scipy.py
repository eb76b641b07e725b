"""What SciPy's sparse matrices did before version 1.11."""

from __future__ import annotations

from typing import Any

import numpy as np

__all__ = ["astype"]


def astype(matrix: Any, dtype: Any) -> Any:
    """A change of dtype sorted the entries of a COO matrix by column. Now it sorts them by row."""
    if getattr(matrix, "format", None) == "coo" and matrix.dtype != np.dtype(dtype):
        return matrix.tocsc().astype(dtype).tocoo()
    return matrix.astype(dtype)
