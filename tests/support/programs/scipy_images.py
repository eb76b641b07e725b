"""scipy.misc's image functions, pixel for pixel. Recording needs SciPy 1.2 and Pillow."""

import zlib

import numpy as np
from PIL import Image
from recording import numbers, old, record, record_outcome

misc = old("scipy.misc", "scipy_misc")
ARRAYS = {
    "bytes": (60 * numbers(6, 8, 3) + 100).astype("uint8"),
    "floats": numbers(6, 8, 3),
    "doubles": numbers(6, 8).astype("float64") * 300,
    "integers": (50 * numbers(6, 8, 4)).astype("int64"),
    "channels first": numbers(3, 6, 8),
    "one channel": numbers(6, 8, 1),
    "constant": np.full((6, 8), 0.5),
    "booleans": numbers(6, 8) > 0,
    "lists": [[0, 1], [2, 5]],
}


def exact(array):
    return [array.shape, str(array.dtype), zlib.crc32(array.tobytes()), array.flags.writeable]


def saved(array, **options):
    misc.imsave("image.png", array)
    return exact(misc.imread("image.png", **options))


for label, array in ARRAYS.items():
    record_outcome(f"save {label}", saved, array)
    record_outcome(f"resize {label}", lambda: [exact(misc.imresize(array, size)) for size in [(5, 8), [6, 11, 3]]])
    record_outcome(f"rotate {label}", lambda: exact(misc.imrotate(array, 30)))
    record_outcome(f"fixed range {label}", lambda: exact(misc.fromimage(misc.toimage(array, cmin=0.0, cmax=1.0))))
    record_outcome(f"narrow {label}", lambda: exact(misc.bytescale(np.array(array), high=200, low=10)))
for interp in ["nearest", "lanczos", "bicubic", "cubic"]:
    record(interp, exact(misc.imresize(ARRAYS["bytes"], (9, 8), interp)))
# Only shapes: when both sides change, versions of Pillow round differently.
record("scales", [misc.imresize(ARRAYS["bytes"], size).shape for size in [150, 0.7, np.int64(50), np.float32(2)]])
record("unscaled", misc.imresize(ARRAYS["doubles"], (2, 2), mode="F"))
for options in [{"flatten": True}, {"mode": "L"}, {"mode": "RGBA"}, {"mode": "YCbCr"}]:
    record(f"read {options}", saved(ARRAYS["bytes"], **options))
for mode, options in [("1", {}), ("P", {}), ("P", {"transparency": 0})]:
    Image.fromarray(ARRAYS["bytes"]).convert(mode).save("other.png", **options)
    record(f"read mode {mode} {options}", exact(misc.imread("other.png")))
