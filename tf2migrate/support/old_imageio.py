"""imageio's `imwrite` with the writers that it used to choose, which scale an image of any type to bytes."""

from pathlib import PurePath
from typing import Any

import imageio.v2 as imageio

__all__ = ["imsave", "imwrite"]

_WRITERS = {".bmp": "BMP-PIL", ".gif": "GIF-PIL", ".jpeg": "JPEG-PIL", ".jpg": "JPEG-PIL", ".png": "PNG-PIL"}


def imwrite(uri: Any, im: Any, format: str | None = None, **options: Any) -> Any:
    ending = f".{format.lstrip('.')}" if format else PurePath(str(uri)).suffix
    return imageio.imwrite(uri, im, _WRITERS.get(ending.lower(), format), **options)


imsave = imwrite
