"""Arrays of any size reduced to a few kilobytes that still show how far apart two of them are."""

import base64
import functools
import hashlib
from typing import Any, Dict, Optional

import numpy as np

# A prime, so that the columns of the fold don't line up with those of a weight matrix.
WIDTH = 1021
MOMENT_SAMPLE = 200000
# Encoders differ, and so does a pixel that is rounded the other way. Only their number is kept.
_IMAGES = b"\x89PNG\r\n", b"\xff\xd8\xff"
_TEXT = bytes, type(b"".decode())


def sketch(value: Any) -> Optional[Dict[str, Any]]:
    """Small arrays are kept whole. Larger ones are folded by a linear map that keeps distances, roughly."""
    array = np.asarray(value)
    flat = array.ravel()
    result: Dict[str, Any] = {"shape": array.shape}
    if array.dtype.kind in "OSU":
        if not all(isinstance(item, _TEXT) for item in flat):
            return None
        texts = [bytes(item) if isinstance(item, bytes) else item.encode("utf-8") for item in flat]
        if all(text.startswith(_IMAGES) for text in texts):
            texts = []
        return dict(result, kind="text", digest=hashlib.sha256(b" ".join(map(base64.b64encode, texts))).hexdigest())
    if array.dtype.kind in "biu":
        result.update(kind="integer", digest=hashlib.sha256(flat.astype(np.int64).tobytes()).hexdigest())
    elif array.dtype.kind in "fc":
        flat = flat.view(flat.real.dtype)
        result.update(kind="float", epsilon=float(np.finfo(flat.dtype).eps))
    elif array.dtype.name == "bfloat16":
        result.update(kind="float", epsilon=2.0**-7)
    else:
        return None
    if flat.size > WIDTH:
        flat = _fold(flat)
        result["folded"] = True
    return dict(result, numbers=base64.b64encode(flat.astype(np.float64).tobytes()).decode())


def _fold(flat: Any) -> Any:
    rows = flat.size // WIDTH
    if flat.dtype != np.float64:
        flat = flat.astype(np.float32, copy=False)
    with np.errstate(all="ignore"):
        # einsum, because waking BLAS's threads would slow TensorFlow's.
        folded = np.einsum("r,rc->c", _row_weights(rows), flat[: rows * WIDTH].reshape(rows, WIDTH))
        folded[: flat.size % WIDTH] += flat[rows * WIDTH :]
    return folded


@functools.lru_cache(maxsize=256)
def _row_weights(rows: int) -> Any:
    generator = np.random.RandomState(0)
    return (generator.uniform(0.5, 1.45, rows) * generator.choice([-1, 1], rows)).astype(np.float32)


def moments(value: Any) -> Optional[Dict[str, Any]]:
    """What tells one initializer from another: each figure with its standard error."""
    flat = np.asarray(value).ravel()
    if flat.dtype.kind != "f" or not flat.size or not np.isfinite(flat).all():
        return None
    sample = flat[:: flat.size // MOMENT_SAMPLE + 1].astype(np.float64)
    root = sample.size**0.5
    mean, deviation = sample.mean(), sample.std() if sample.min() < sample.max() else 0.0
    z = (sample - mean) / (deviation or 1.0)
    squares = z * z
    kurtosis = (squares * squares).mean()
    kurtosis_influence = squares * (squares - 2 * kurtosis) - 4 * (squares * z).mean() * z
    return {
        "count": sample.size,
        "mean": (mean, deviation / root),
        "deviation": (deviation, deviation * squares.std() / 2 / root),
        "kurtosis": (kurtosis, kurtosis_influence.std() / root),
    }
