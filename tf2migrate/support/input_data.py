"""The MNIST loader of `tensorflow.examples.tutorials.mnist`. It downloads only files that are missing."""

from __future__ import annotations

import gzip
import os
import struct
import urllib.request
from typing import IO, Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

# fmt: off
__all__ = [
    "DEFAULT_SOURCE_URL", "DataSet", "Datasets", "dense_to_one_hot", "extract_images", "extract_labels", "load_mnist",
    "maybe_download", "read_data_sets",
]
# fmt: on

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"


class DataSet:
    """Images and their labels, handed out in batches."""

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = tf.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        self.one_hot = one_hot
        # Programs often assign to these private names, so they are kept.
        self._images = images if fake_data else _pixels(images, tf.as_dtype(dtype), flat=reshape)
        self._labels = labels
        self._num_examples = 10000 if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0
        if not fake_data and len(labels) != len(images):
            raise AssertionError(f"there are {len(images)} images for {len(labels)} labels")
        # Seeding NumPy's global generator is how `tf.set_random_seed` came to fix the order of the batches.
        np.random.seed(tf.random.get_seed(seed)[seed is not None])

    @property
    def images(self) -> np.ndarray:
        return self._images

    @property
    def labels(self) -> np.ndarray:
        return self._labels

    @property
    def num_examples(self) -> int:
        return self._num_examples

    @property
    def epochs_completed(self) -> int:
        return self._epochs_completed

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> tuple[Any, Any]:
        """The next images and labels. A batch that runs past the end is filled from the next epoch."""
        if fake_data:
            return [[1] * 784] * batch_size, [[1] + [0] * 9 if self.one_hot else 0] * batch_size
        if shuffle and self._epochs_completed == self._index_in_epoch == 0:
            self._shuffle()
        remaining = self._num_examples - self._index_in_epoch
        if batch_size <= remaining:
            return self._take(batch_size)
        last_images, last_labels = self._take(remaining)
        self._epochs_completed += 1
        self._index_in_epoch = 0
        if shuffle:
            self._shuffle()
        images, labels = self._take(batch_size - remaining)
        return np.concatenate([last_images, images]), np.concatenate([last_labels, labels])

    def _take(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch += count
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images, self._labels = self._images[order], self._labels[order]


def _pixels(images: np.ndarray, dtype: tf.DType, flat: bool) -> np.ndarray:
    """Bytes as they are, or floats from 0 to 1; one row for each image if `flat`."""
    if dtype.base_dtype.name not in ("float32", "uint8"):
        raise TypeError(f"pixels come as float32 or uint8, not as {dtype.name}")
    if flat:
        if images.shape[3:] != (1,):
            raise AssertionError(f"to be made flat, images need the shape [count, y, x, 1], not {images.shape}")
        images = images.reshape(len(images), images.shape[1] * images.shape[2])
    return images.astype(np.float32) * np.float32(1 / 255) if dtype.is_floating else images


class Datasets(NamedTuple):
    train: DataSet
    validation: DataSet
    test: DataSet


def read_data_sets(
    train_dir: str,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = tf.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = DEFAULT_SOURCE_URL,
) -> Datasets:
    """Read the four `.gz` files in `train_dir`. The first training images become the validation set."""
    if fake_data:
        return Datasets(*(DataSet([], [], True, one_hot, dtype, seed=seed) for _ in range(3)))

    def opened(name: str) -> IO[bytes]:
        return tf.gfile.Open(maybe_download(name, train_dir, (source_url or DEFAULT_SOURCE_URL) + name), "rb")

    def read(part: str) -> tuple[np.ndarray, np.ndarray]:
        with opened(f"{part}-images-idx3-ubyte.gz") as file:
            images = extract_images(file)
        with opened(f"{part}-labels-idx1-ubyte.gz") as file:
            return images, extract_labels(file, one_hot)

    (images, labels), test = read("train"), read("t10k")
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"can't take {validation_size} of the {len(images)} training images for validation")
    train = images[validation_size:], labels[validation_size:]
    validation = images[:validation_size], labels[:validation_size]
    return Datasets(*(DataSet(*part, dtype=dtype, reshape=reshape, seed=seed) for part in (train, validation, test)))


def load_mnist(train_dir: str = "MNIST-data") -> Datasets:
    return read_data_sets(train_dir)


def maybe_download(filename: str, work_directory: str, source_url: str) -> str:
    path = os.path.join(work_directory, filename)
    if not tf.gfile.Exists(path):
        try:
            with urllib.request.urlopen(source_url, timeout=60) as response:
                content = response.read()
        except OSError as error:
            raise OSError(f"{path} is missing, and {source_url} could not be downloaded: {error}") from error
        tf.gfile.MakeDirs(work_directory)
        with tf.gfile.Open(path, "wb") as file:
            file.write(content)
        print("Successfully downloaded", filename, len(content), "bytes.")
    return path


def extract_images(f: IO[bytes]) -> np.ndarray:
    """The images of a gzipped IDX file, as uint8 [index, y, x, 1]."""
    return _read_idx(f, rank=3)[..., np.newaxis]


def extract_labels(f: IO[bytes], one_hot: bool = False, num_classes: int = 10) -> np.ndarray:
    labels = _read_idx(f, rank=1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


def dense_to_one_hot(labels_dense: np.ndarray, num_classes: int) -> np.ndarray:
    return np.eye(num_classes)[labels_dense.ravel()]


def _read_idx(file: IO[bytes], rank: int) -> np.ndarray:
    print("Extracting", file.name)
    content = gzip.decompress(file.read())
    magic = int.from_bytes(content[:4], "big")
    if magic != 2048 + rank:
        raise ValueError(f"{file.name} is not an IDX file of bytes with {rank} axes; it starts with {magic}")
    shape = struct.unpack_from(f">{rank}I", content, 4)
    return np.frombuffer(content, np.uint8, np.prod(shape), offset=4 + 4 * rank).reshape(shape)
