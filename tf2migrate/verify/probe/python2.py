"""What only Python 2 needs: its own kind of import hook, and the draws that Python 3 makes from a seed."""

import importlib
import math
import random
import sys
import types
from typing import Any, Callable, List


class Finder:
    def __init__(self, is_wanted: Callable[[str, str], bool], execute: Callable[..., None]) -> None:
        self._imp = importlib.import_module("imp")
        self._is_wanted, self._execute = is_wanted, execute
        self._found: Any = None

    def find_module(self, name: str, path: Any = None) -> Any:
        if self._imp.is_builtin(name):
            return None
        try:
            self._found = self._imp.find_module(name.rpartition(".")[2], path)
        except ImportError:
            return None
        return self if self._is_wanted(name, self._found[1]) else None

    def load_module(self, name: str) -> Any:
        found = self._found
        module = sys.modules.setdefault(name, types.ModuleType(name))
        try:
            self._execute(name, found[1], module, lambda: self._imp.load_module(name, *found))
        except BaseException:
            sys.modules.pop(name, None)
            raise
        return sys.modules[name]


def draw_as_python3() -> None:
    """Both have one generator, but Python 2 scales a float where Python 3 takes bits until they are in range."""
    for method in (randrange, choice, shuffle, sample):
        setattr(random.Random, method.__name__, method)
        setattr(random, method.__name__, getattr(vars(random)["_inst"], method.__name__))


def _below(generator: Any, limit: int) -> int:
    if limit < 1:
        raise ValueError("there is nothing to draw from")
    number = limit
    while number >= limit:
        number = generator.getrandbits(limit.bit_length())
    return int(number)


def randrange(generator: Any, start: Any, stop: Any = None, step: Any = 1) -> int:
    start, stop = (0, start) if stop is None else (start, stop)
    return int(start) + int(step) * _below(generator, -int((start - stop) // step))


def choice(generator: Any, items: Any) -> Any:
    return items[_below(generator, len(items)) if len(items) else 0]


def shuffle(generator: Any, items: Any, random: Any = None) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = int(random() * (last + 1)) if random else _below(generator, last + 1)
        items[last], items[other] = items[other], items[last]


def sample(generator: Any, population: Any, k: int) -> List[Any]:
    items, taken = list(population), []
    # Python 3 takes from a shrinking list where that is smaller than a set of the indices taken.
    if k > len(items) or len(items) <= 21 + (4 ** math.ceil(math.log(3 * k, 4)) if k > 5 else 0):
        for _ in range(k):
            index = _below(generator, len(items))
            items[index], items[-1] = items[-1], items[index]
            taken.append(items.pop())
        return taken
    seen = set()
    while len(taken) < k:
        index = _below(generator, len(items))
        if index not in seen:
            seen.add(index)
            taken.append(items[index])
    return taken
