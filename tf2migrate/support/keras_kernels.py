"""Converting convolution kernels between Theano's layout and TensorFlow's, as standalone Keras did."""

from typing import Any

import numpy as np

__all__ = ["convert_all_kernels_in_model", "convert_kernel"]

_CONVOLUTIONS = ("Conv1D", "Conv2D", "Conv3D", "Conv2DTranspose")


def convert_kernel(kernel: np.ndarray) -> np.ndarray:
    """Mirrors every axis but the two of the channels. Doing it twice changes nothing."""
    return np.flip(kernel, tuple(range(np.ndim(kernel) - 2))).copy()


def convert_all_kernels_in_model(model: Any) -> None:
    for layer in model.layers:
        if type(layer).__name__ in _CONVOLUTIONS:
            kernel, *others = layer.get_weights()
            layer.set_weights([convert_kernel(kernel), *others])
