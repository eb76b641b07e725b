"""Puts Python objects back as they were, so that a builder can be traced again and leave no mark."""

from __future__ import annotations

import collections
import contextlib
import functools
import io
import logging
import random
import sys
import sysconfig
import types
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

__all__ = ["Snapshot"]

Swap = Callable[[Any], Any]
_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
# Installed classes whose objects hold settings, tensors, or what they have built so far.
_HOLDERS = (
    "argparse", "types", "absl.flags", "easydict", "tf_keras.", "keras.", "tf_slim.", "tensorflow_probability.",
    "tensorflow.python.data.", "tensorflow.python.training.", "tensorflow.python.ops.",
    "tensorflow.python.framework.sparse_tensor", "tensorflow.python.framework.indexed_slices",
)  # fmt: skip
_SCALARS = (int, float, str, bytes, bool, type(None), np.ndarray, np.generic)
# A longer collection is data: it is put back, but its items aren't searched.
_MOST_ITEMS = 2000
_EMPTY = object()


class Snapshot:
    """The contents of every list, dictionary, closure, module and object that the roots lead to."""

    def __init__(self, function: Callable[..., Any], *roots: Any) -> None:
        self._package = function.__module__.partition(".")[0]
        self._saved: list[tuple[Any, Any]] = []
        seen: dict[int, Any] = {}
        pending = [function, *roots, np.random.mtrand._rand, random._inst]
        while pending:
            item = pending.pop()
            if id(item) not in seen and not issubclass(type(item), _SCALARS):
                seen[id(item)] = item
                pending += self._visit(item)

    @contextlib.contextmanager
    def restored(self, swap: Swap) -> Iterator[None]:
        """In this block things are as they were, but for the values that `swap` replaces. Nothing is printed."""
        now = [(item, _contents(item)) for item, _ in self._saved]
        level = logging.root.manager.disable
        try:
            logging.disable()
            for item, contents in self._saved:
                _fill(item, swapped(contents, swap))
            with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield
        finally:
            logging.disable(level)
            for item, contents in now:
                _fill(item, contents)

    def _visit(self, item: Any) -> Iterable[Any]:
        kind = type(item)
        if kind is types.FunctionType:
            names = [item.__globals__] if self._is_own(item.__module__) else []
            return [*names, *(item.__closure__ or ()), item.__defaults__, item.__kwdefaults__, vars(item)]
        if kind is types.MethodType:
            return [item.__self__, item.__func__]
        if kind is functools.partial:
            return [item.func, item.args, item.keywords]
        if kind in (staticmethod, classmethod):
            return [item.__func__]
        if issubclass(kind, types.ModuleType):
            return [vars(item)] if self._is_own(vars(item).get("__name__")) else []
        if issubclass(kind, type) and not self._is_own(item.__module__):
            return []
        found: list[Any] = list(item.__bases__) if issubclass(kind, type) else [kind]
        contents = item if issubclass(kind, tuple) else _contents(item)
        if contents is not None and contents is not item:
            self._saved.append((item, contents))
        if contents is not None and len(contents) <= _MOST_ITEMS * (1 + issubclass(kind, dict)):
            found += contents
        if self._holds_state(kind) and hasattr(item, "__dict__"):
            found.append(vars(item))
        return found

    def _holds_state(self, kind: type) -> bool:
        if issubclass(kind, (type, tf.Variable, tf.Tensor)) or vars(kind).get("_is_never_rewound"):
            return False
        return kind.__module__.startswith(_HOLDERS) or self._is_own(kind.__module__, or_support=True)

    def _is_own(self, module_name: str | None, or_support: bool = False) -> bool:
        parts = (module_name or "").split(".")
        if parts[0] == self._package:
            return "tf1_support" not in parts or or_support
        if "tf1_support" in parts:
            return or_support
        if getattr(sys.modules.get(parts[0]), "__dict__", {}).get("_is_never_rewound"):
            return False
        path = getattr(sys.modules.get(module_name or ""), "__dict__", {}).get("__file__") or ""
        return bool(path) and not path.startswith(_INSTALLED) and "-packages" not in path


def swapped(value: Any, swap: Swap) -> Any:
    """A tuple can't be changed in place, so it is made anew if any of its items is swapped."""
    kind = type(value)
    if not issubclass(kind, tuple):
        return swap(value)
    items = [item if type(item) in _SCALARS else swapped(item, swap) for item in value]
    return value if _same(items, value) else tuple.__new__(kind, items)


def _contents(item: Any) -> tuple[Any, ...] | None:
    kind = type(item)
    if issubclass(kind, dict):
        return (*item.keys(), *item.values())
    if issubclass(kind, (list, set, collections.deque)):
        return tuple(item)
    if issubclass(kind, type):
        return (*vars(item), *vars(item).values())
    if kind is types.CellType:
        try:
            return (item.cell_contents,)
        except ValueError:
            return (_EMPTY,)
    if issubclass(kind, np.random.RandomState):
        return (functools.partial(item.set_state, item.get_state(legacy=False)),)
    if issubclass(kind, np.random.Generator):
        return (functools.partial(setattr, item.bit_generator, "state", item.bit_generator.state),)
    if kind is random.Random:
        return (functools.partial(item.setstate, item.getstate()),)
    return None


def _fill(item: Any, contents: Any) -> None:
    if _same(contents, _contents(item)):
        return
    if isinstance(item, (dict, type)):
        _fill_names(item, dict(zip(contents[: len(contents) // 2], contents[len(contents) // 2 :], strict=True)))
    elif isinstance(item, list):
        list.__setitem__(item, slice(None), contents)
    elif isinstance(item, (set, collections.deque)):
        item.clear()
        (item.update if isinstance(item, set) else item.extend)(contents)
    elif not isinstance(item, types.CellType):
        contents[0]()
    elif contents[0] is _EMPTY:
        del item.cell_contents
    else:
        item.cell_contents = contents[0]


def _fill_names(item: Any, wanted: dict[Any, Any]) -> None:
    """A module's names are in use while they are put back, so those that stay are never taken out."""
    is_class = isinstance(item, type)
    present = dict(vars(item) if is_class else item)
    if not is_class and "__builtins__" not in present and not _same(tuple(present), tuple(wanted)):
        item.clear()
        present = {}
    for name in present.keys() - wanted.keys():
        delattr(item, name) if is_class else item.pop(name)
    for name, value in wanted.items():
        if present.get(name, _EMPTY) is not value:
            setattr(item, name, value) if is_class else item.__setitem__(name, value)


def _same(one: Any, other: Any) -> bool:
    return len(one) == len(other) and all(a is b for a, b in zip(one, other, strict=True))
