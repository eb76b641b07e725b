"""Literals, identifiers and line breaks. Nothing from a model's file reaches the source except through these."""

import builtins
import keyword
import math
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import tensorflow as tf

from tf2migrate.convert.network import Code

WIDTH = 120
_LONGEST_NAME = 100
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|.')


def literal(value: Any) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return literal(value.tolist())
    if isinstance(value, str | bytes):
        escaped = (value.decode("latin-1") if isinstance(value, bytes) else value).encode("unicode_escape").decode()
        return ("b" if isinstance(value, bytes) else "") + '"' + escaped.replace('"', '\\"') + '"'
    if isinstance(value, float):
        return _number(value)
    if value is None or isinstance(value, int | complex):
        return repr(value)
    if isinstance(value, tf.DType):
        return literal(value.name)
    if isinstance(value, tf.TensorShape):
        return literal(None if value.rank is None else value.as_list())
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    items = ", ".join(map(literal, value))
    return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"


def _number(value: float) -> str:
    """As short as its author wrote it: 0.1, not the 0.10000000149 that float32 makes of it."""
    if not math.isfinite(value):
        return f'float("{value}")'
    with np.errstate(over="ignore"):
        single = np.float32(value)
    return repr(float(str(single))) if float(single) == value else repr(value)


def called(function: str, *args: Any, **options: Any) -> Code:
    words = [*map(literal, args), *(f"{name}={literal(value)}" for name, value in options.items())]
    return Code(f"{function}({', '.join(words)})")


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def harmless(name: str) -> str:
    """Letters, digits and underscores, which suit Keras, TensorFlow's scopes and HDF5 alike."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name)[-_LONGEST_NAME:].strip("_")


class Names:
    """Hands out each name once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def new(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._counts[wanted] = self._counts.get(wanted, 0) + 1
            name = f"{wanted}_{self._counts[wanted]}"
        self._taken.add(name)
        return name

    def variable(self, wanted: str) -> Code:
        name = harmless(snake_case(wanted)) or "tensor"
        name = f"tensor_{name}" if name[0].isdigit() else name
        return Code(self.new(f"{name}_" if keyword.iskeyword(name) or hasattr(builtins, name) else name))


def wrapped(line: str) -> list[str]:
    """Breaks a long line at its widest pair of brackets, as a formatter would."""
    indent = line[: len(line) - len(line.lstrip())]
    commas: dict[int, list[int]] = {}
    brackets, stack = [], []
    for token in _TOKEN.finditer(line) if len(line) > WIDTH else ():
        if token[0] in "([{":
            stack.append(token.start())
        elif token[0] in ")]}":
            brackets += [(stack[0], token.start())] * (len(stack) == 1)
            stack.pop()
        elif token[0] == "," and len(stack) == 1:
            commas.setdefault(stack[0], []).append(token.start())
    if not brackets:
        return [line]
    start, end = max(brackets, key=lambda pair: pair[1] - pair[0])
    inner = [f"{indent}    {line[start + 1 : end]}"]
    if len(inner[0]) > WIDTH and start in commas:
        cuts = [start, *commas[start], end]
        parts = [line[a + 1 : b].strip() for a, b in pairwise(cuts)]
        inner = [f"{indent}    {part}," for part in parts if part]
    return [line[: start + 1], *(each for part in inner for each in wrapped(part)), indent + line[end:]]
