"""The MNIST loader on made-up local files: splits, types, and the batches that a seed gives."""

import contextlib
import gzip
import io
import struct
from pathlib import Path

import numpy as np
from recording import digest, graph_mode, old, record, record_outcome, tf

graph_mode()
mnist = old("tensorflow.contrib.learn.python.learn.datasets.mnist", "input_data")
Path("data").mkdir()
random = np.random.RandomState(0)
for part, count in (("train", 12), ("t10k", 4)):
    pixels, labels = random.randint(256, size=count * 6, dtype="uint8"), random.randint(10, size=count, dtype="uint8")
    Path(f"data/{part}-images-idx3-ubyte.gz").write_bytes(
        gzip.compress(struct.pack(">4I", 2051, count, 2, 3) + pixels.tobytes())
    )
    Path(f"data/{part}-labels-idx1-ubyte.gz").write_bytes(
        gzip.compress(struct.pack(">2I", 2049, count) + labels.tobytes())
    )
LOCAL = Path("data").resolve().as_uri() + "/"


def read(folder="data", validation_size=5, **options):
    return mnist.read_data_sets(folder, validation_size=validation_size, source_url=LOCAL, **options)


def contents(sets):
    return [
        [part.num_examples, str(part.images.dtype), str(part.labels.dtype), digest(part.images), digest(part.labels)]
        for part in sets
    ]


def batches(part, sizes, **options):
    return [
        [digest(images), labels, part.epochs_completed]
        for size in sizes
        for images, labels in [part.next_batch(size, **options)]
    ]


record("defaults", contents(read()))
record("one hot", contents(read(one_hot=True)))
record("raw", contents(read(dtype=tf.uint8, reshape=False)))
record("no validation", [part.images.shape for part in read(validation_size=0)])
record("in order", batches(read().train, [3, 3, 3, 5, 7, 20, 2], shuffle=False))
record("own seed", batches(read(seed=3).train, [3, 3, 3, 5, 7]))
tf.set_random_seed(777)
record("graph seed", [batches(read().train, [4, 4]), np.random.rand()])
record(
    "fake",
    [read(fake_data=True).test.num_examples, read(fake_data=True, one_hot=True).train.next_batch(2, fake_data=True)[1]],
)
record_outcome("validation too large", read, validation_size=13)
record_outcome("wrong type", read, dtype=tf.int32)
with open("data/t10k-labels-idx1-ubyte.gz", "rb") as file:
    record_outcome("labels as images", mnist.extract_images, file)
with contextlib.redirect_stdout(io.StringIO()) as output:
    fetched = contents(read("copy/of/data"))
record("fetched when missing", [fetched, output.getvalue().splitlines()[:2]])
