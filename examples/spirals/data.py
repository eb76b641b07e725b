"""Points on three interleaved spirals."""

import numpy as np

CLASSES = 3


def spirals(count, seed):
    rng = np.random.RandomState(seed)
    labels = rng.randint(CLASSES, size=count)
    radius = rng.uniform(0.2, 1.0, count).astype(np.float)
    angle = 2 * np.pi * labels / CLASSES + 3 * radius + rng.normal(0, 0.15, count)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1), labels
