"""Importing this module makes Keras 2's recurrent layers keep one dropout mask for a whole sequence, as on TF1.

Keras 2 keeps a mask for each graph. Once traced, the loop over time is a graph of its own, and so draws at each step.
"""

from typing import Any

import tensorflow as tf

from .keras_source import private

__all__: list[str] = []


class _MaskCache(private("backend").ContextValueCache):  # type: ignore[misc]
    def setdefault(self, key: Any = None, default: Any = None, kwargs: Any = None) -> Any:
        outer = self._get_recursive(key or self._key())
        return super().setdefault(key, default, kwargs) if outer is None else outer


@tf.__internal__.tracking.no_automatic_dependency_tracking
def _create_caches(cell: Any) -> None:
    cell._dropout_mask_cache = _MaskCache(cell._create_dropout_mask)
    cell._recurrent_dropout_mask_cache = _MaskCache(cell._create_recurrent_dropout_mask)


private("layers.rnn.dropout_rnn_cell_mixin").DropoutRNNCellMixin._create_non_trackable_mask_cache = _create_caches
