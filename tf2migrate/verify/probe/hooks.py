"""Patching libraries without importing them first: a program may set environment variables before it does."""

import functools
import sys
from typing import Any, Callable, Dict, List

from . import stack

_after_import: Dict[str, List[Callable[[Any], None]]] = {}
# What every module of the project finds among its globals.
project_globals: Dict[str, Any] = {}


def when_imported(name: str, callback: Callable[[Any], None]) -> None:
    if name in sys.modules:
        callback(sys.modules[name])
        return
    _after_import.setdefault(name, []).append(callback)
    watch_imports()


def watch_imports() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Makes `owner.name(...)` call `around(original, ...)`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    # AutoGraph leaves functions with these marks alone (TF 2 and TF 1.15).
    vars(wrapper).update({"autograph_info__": None, "__ag_compiled": True})
    setattr(owner, name, wrapper)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        finders = [finder for finder in sys.meta_path if finder is not _Finder and hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is None or not spec.has_location:
            return spec
        in_project = stack.is_users(spec.origin or "")
        if name in _after_import or in_project:
            wrap(spec.loader, "exec_module", functools.partial(_execute, name, in_project))
        return spec


def _execute(name: str, in_project: bool, exec_module: Callable[[Any], None], module: Any) -> None:
    if in_project:
        vars(module).update(project_globals)
    exec_module(module)
    for callback in _after_import.pop(name, ()):
        callback(sys.modules[name])
