"""The image functions that `scipy.misc` had until SciPy 1.3.

Unlike Pillow and imageio, they stretch any array that is not uint8 so that its values span 0 to 255.
"""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
from PIL import Image

__all__ = ["bytescale", "fromimage", "imread", "imresize", "imrotate", "imsave", "toimage"]
UNSUPPORTED = {"toimage": ("pal",)}

_FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "lanczos": Image.Resampling.LANCZOS,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "cubic": Image.Resampling.BICUBIC,
}


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    with Image.open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> np.ndarray:
    """`size` is (height, width), a percentage as an int, or a fraction as a float."""
    image = toimage(arr, mode=mode)
    if isinstance(size, numbers.Real):
        scale = size / 100 if isinstance(size, numbers.Integral) else size
        size = int(image.height * scale), int(image.width * scale)
    return fromimage(image.resize((size[1], size[0]), _FILTERS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> np.ndarray:
    return fromimage(toimage(arr).rotate(angle, _FILTERS[interp]))


def bytescale(data: np.ndarray, cmin: Any = None, cmax: Any = None, high: float = 255, low: float = 0) -> np.ndarray:
    """Map `cmin`..`cmax`, by default the data's own range, to `low`..`high`. uint8 data is left as it is."""
    if data.dtype == np.uint8:
        return data
    cmin, cmax = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
    if not 0 <= low <= high <= 255 or cmax < cmin:
        raise ValueError(f"Cannot scale {cmin}..{cmax} to {low}..{high}")
    # Python floats keep float32 data in float32, whatever the version of NumPy.
    shift = float(cmin) if data.dtype.kind == "f" else cmin
    scaled = (data - shift) * ((high - low) / float(cmax - cmin or 1)) + low
    return (scaled.clip(low, high) + 0.5).astype(np.uint8)


def fromimage(im: Image.Image, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode not in (None, im.mode):
        im = im.convert(mode)
    if flatten or im.mode == "1":
        im = im.convert("F" if flatten else "L")
    return np.array(im)


def toimage(
    arr: Any,
    high: float = 255,
    low: float = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: None = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Image.Image:
    """Unless `channel_axis` is given, the channels are the first axis of length 3, or else of length 4."""
    if pal is not None:
        raise NotImplementedError("toimage no longer takes a palette; call putpalette on its result")
    data = np.asarray(arr)
    if data.ndim == 2:
        if mode == "F":
            return _image("F", data.astype(np.float32))
        if mode not in (None, "L"):
            raise ValueError(f"Mode {mode} is not supported for a 2-D array")
        return _image("L", bytescale(data, cmin, cmax, high, low))
    if data.ndim != 3 or not {3, 4} & set(data.shape):
        raise ValueError(f"An image has two axes, or three with one of length 3 or 4, not {data.shape}")
    if channel_axis is None:
        channel_axis = data.shape.index(3 if 3 in data.shape else 4)
    modes = {3: ["RGB", "YCbCr"], 4: ["RGBA", "CMYK"]}.get(data.shape[channel_axis], [])
    if not modes or mode not in (None, *modes):
        raise ValueError(f"Axis {channel_axis} of {data.shape} can't be the channels of a {mode or 'colour'} image")
    return _image(mode or modes[0], np.moveaxis(bytescale(data, cmin, cmax, high, low), channel_axis, 2))


def _image(mode: str, pixels: np.ndarray) -> Image.Image:
    return Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())
