"""Importing this module makes tf_slim 1.1.0 run on current TensorFlow.

tf_slim reaches into TensorFlow's private modules for names that have left them, so `batch_norm`,
`optimize_loss` and others crash when called. The repair is made inside tf_slim, where its own nets
and arg scopes see it.
"""

import importlib
from types import ModuleType
from typing import Any

import tensorflow.compat.v1 as tf

from . import fused_epsilon  # noqa: F401  (slim's ResNets ask for 1e-5)

__all__: list[str] = []

# For each module of tf_slim, the private modules that it asks for such names.
_STALE_IMPORTS = {
    "data.tfexample_decoder": ["array_ops", "control_flow_ops"],
    "layers.layers": ["array_ops"],
    "layers.optimizers": ["ops"],
    "layers.rev_block_lib": ["framework_ops"],
    "layers.utils": ["control_flow_ops", "ops"],
    "learning": ["ops"],
    "losses.metric_learning": ["control_flow_ops"],
    "metrics.histogram_ops": ["control_flow_ops"],
    "metrics.metric_ops": ["array_ops", "control_flow_ops"],
    "ops.variables": ["variable_scope"],
    "training.training": ["ops"],
}


class _WithPublicFallback:
    """A private module that takes the names it has lost from `tf.compat.v1`."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        try:
            return getattr(self._module, name)
        except AttributeError:
            return tf.Variable if name == "variable" else getattr(tf, name)


class _NormalizationLayers:
    """Loads Keras 2 only if batch norm is used, and without making it `tf.keras`."""

    @property
    def BatchNormalization(self) -> type:
        if tf.__version__.startswith("2.15."):
            return tf.layers.BatchNormalization
        from tf_keras.api._v1.keras.__internal__.legacy.layers import BatchNormalization

        return BatchNormalization


def _repair() -> None:
    for module_name, imported_names in _STALE_IMPORTS.items():
        module = importlib.import_module(f"tf_slim.{module_name}")
        for name in imported_names:
            setattr(module, name, _WithPublicFallback(getattr(module, name)))
    vars(importlib.import_module("tf_slim.layers.layers"))["normalization_layers"] = _NormalizationLayers()


_repair()
