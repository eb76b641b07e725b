"""Image augmentation as it was until Keras 2.8.

Today's transformations have rows and columns swapped, so that `width_shift_range` moves an image up and down, and they
turn about a point that is one pixel away.
"""

from typing import Any

import numpy as np
import tensorflow as tf

__all__ = ["ImageDataGenerator", "apply_affine_transform"]

_MOVES = ("theta", "tx", "ty", "shear", "zx", "zy")


class ImageDataGenerator(tf.keras.preprocessing.image.ImageDataGenerator):
    def apply_transform(self, x: np.ndarray, transform_parameters: dict[str, Any]) -> np.ndarray:
        rest = dict(transform_parameters)
        moves = {name: rest.pop(name) for name in _MOVES if name in rest}
        axes = {name: getattr(self, name) - 1 for name in ("row_axis", "col_axis", "channel_axis")}
        filling = {"fill_mode": self.fill_mode, "cval": self.cval, "order": self.interpolation_order}
        return super().apply_transform(apply_affine_transform(x, **moves, **axes, **filling), rest)


def apply_affine_transform(
    x: np.ndarray,
    theta: float = 0,
    tx: float = 0,
    ty: float = 0,
    shear: float = 0,
    zx: float = 1,
    zy: float = 1,
    row_axis: int = 0,
    col_axis: int = 1,
    channel_axis: int = 2,
    fill_mode: str = "nearest",
    cval: float = 0.0,
    order: int = 1,
) -> np.ndarray:
    if (theta, tx, ty, shear, zx, zy) == (0, 0, 0, 0, 1, 1):
        return x
    from scipy import ndimage  # as in Keras, only these moves need it

    turn, slant = np.deg2rad([theta, shear])
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    matrix = rotation @ np.array([[1, -np.sin(slant)], [0, np.cos(slant)]]) * [zx, zy]
    centre = (np.array([x.shape[row_axis], x.shape[col_axis]]) + 1) / 2
    offset = centre - matrix @ centre + rotation @ [tx, ty]
    planes = np.moveaxis(x, channel_axis, 0)
    moved = [ndimage.affine_transform(each, matrix, offset, order=order, mode=fill_mode, cval=cval) for each in planes]
    return np.stack(moved, channel_axis)
