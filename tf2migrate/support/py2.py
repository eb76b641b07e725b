"""What Python 2 did, where Python 3 does something else and the types only show when the program runs."""

from __future__ import annotations

import builtins
import io
import math
import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Any

__all__ = ["StringIO", "cmp", "decode", "div", "filter", "idiv", "round"]


def div(a: Any, b: Any) -> Any:
    """`a / b`, which rounded down if both were integers, or arrays or tensors of integers."""
    return a // b if _is_integer(a) and _is_integer(b) else a / b


def idiv(a: Any, b: Any) -> Any:
    """`a /= b`, which changes an array in place."""
    if _is_integer(a) and _is_integer(b):
        a //= b
    else:
        a /= b
    return a


def round(number: Any) -> float:
    """A float, with halves rounded away from zero."""
    number = float(number)
    if not math.isfinite(number):
        return number
    fraction, whole = math.modf(number)
    return whole + math.copysign(abs(fraction) >= 0.5, number)


def cmp(a: Any, b: Any) -> int:
    return int(a > b) - int(a < b)


def filter(keeps: Callable[[Any], Any] | None, items: Iterable[Any]) -> Any:
    """A string from a string, a tuple from a tuple, and otherwise a list."""
    kept = builtins.filter(keeps, items)
    return "".join(kept) if isinstance(items, str) else tuple(kept) if isinstance(items, tuple) else list(kept)


def decode(text: Any, *arguments: Any, **keywords: Any) -> Any:
    """`text.decode(...)`, where what used to be bytes may now be text already."""
    return text if isinstance(text, str) else text.decode(*arguments, **keywords)


class StringIO:
    """A file in memory, of text or of bytes: whichever it gets first."""

    def __init__(self, initial: str | bytes = "") -> None:
        self._file: Any = io.StringIO(initial) if isinstance(initial, str) else io.BytesIO(initial)

    def write(self, data: str | bytes) -> int:
        if not isinstance(data, str) and isinstance(self._file, io.StringIO) and not self._file.getvalue():
            self._file = io.BytesIO()
        return int(self._file.write(data))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._file)


def _is_integer(value: Any) -> bool:
    library = type(value).__module__
    if library.startswith(("pandas", "scipy.sparse")):
        return False  # these never rounded
    if isinstance(value, (list, tuple)):
        return all(map(_is_integer, value))
    dtype = getattr(value, "dtype", None)
    if dtype is None:
        return isinstance(value, numbers.Integral) or type(value).__name__ == "Dimension"
    return getattr(dtype, "name", str(dtype)).startswith(("int", "uint", "bool"))
