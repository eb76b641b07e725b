"""`tf.contrib.image`: rotation, translation and other projective transforms.

Images are [height, width], [height, width, channels] or a batch of those. A transform is the first eight entries of
the 3x3 matrix that takes a point of the output to its source in the input.
"""

from __future__ import annotations

import functools
from typing import Any

import tensorflow.compat.v1 as tf

# fmt: off
__all__ = [
    "angles_to_projective_transforms", "compose_transforms", "flat_transforms_to_matrices",
    "matrices_to_flat_transforms", "rotate", "transform", "translate", "translations_to_projective_transforms",
]
# fmt: on


def transform(
    images: Any, transforms: Any, interpolation: str = "NEAREST", output_shape: Any = None, name: str | None = None
) -> tf.Tensor:
    images = tf.convert_to_tensor(images)
    batch = _as_batch(images)
    size = tf.shape(batch)[1:3] if output_shape is None else output_shape
    result = tf.raw_ops.ImageProjectiveTransformV2(
        images=batch, transforms=_rows(transforms, 8), output_shape=size, interpolation=interpolation.upper(), name=name
    )
    if output_shape is None:
        result.set_shape(batch.shape)
    return result if len(images.shape) == 4 else result[0] if len(images.shape) == 3 else result[0, :, :, 0]


def rotate(images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None) -> tf.Tensor:
    """Rotate counterclockwise about the centre, in radians."""
    size = tf.cast(tf.shape(_as_batch(tf.convert_to_tensor(images))), tf.float32)
    return transform(images, angles_to_projective_transforms(angles, size[1], size[2]), interpolation, name=name)


def translate(images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None) -> tf.Tensor:
    """Move by [dx, dy] pixels."""
    return transform(images, translations_to_projective_transforms(translations), interpolation, name=name)


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> tf.Tensor:
    angles = _rows(angles, 1)
    cos, sin, zero = tf.cos(angles), tf.sin(angles), tf.zeros_like(angles)
    right, bottom = image_width - 1, image_height - 1
    x, y = (right - (cos * right - sin * bottom)) / 2, (bottom - (sin * right + cos * bottom)) / 2
    return tf.concat([cos, -sin, x, sin, cos, y, zero, zero], 1, name=name or "concat")


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> tf.Tensor:
    dx, dy = tf.split(_rows(translations, 2), 2, axis=1)
    one, zero = tf.ones_like(dx), tf.zeros_like(dx)
    return tf.concat([one, zero, -dx, zero, one, -dy, zero, zero], 1, name=name or "concat")


def compose_transforms(*transforms: Any) -> tf.Tensor:
    return matrices_to_flat_transforms(functools.reduce(tf.matmul, map(flat_transforms_to_matrices, transforms)))


def flat_transforms_to_matrices(transforms: Any) -> tf.Tensor:
    return tf.reshape(tf.pad(_rows(transforms, 8), [[0, 0], [0, 1]], constant_values=1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Any) -> tf.Tensor:
    entries = _rows(transform_matrices, 9)
    return entries[:, :8] / entries[:, 8:]


def _rows(values: Any, width: int) -> tf.Tensor:
    return tf.reshape(tf.convert_to_tensor(values, tf.float32), [-1, width])


def _as_batch(images: tf.Tensor) -> tf.Tensor:
    if images.shape.rank not in (2, 3, 4):
        raise TypeError(f"Images need a known rank of 2, 3 or 4, got shape {images.shape}")
    return images if len(images.shape) == 4 else images[None] if len(images.shape) == 3 else images[None, :, :, None]
