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
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is None or not spec.has_location or not hasattr(spec.loader, "exec_module"):
            return spec
        is_wanted = name in _after_import or stack.is_users(spec.origin)
        # One loader may serve many modules, as pytest's does.
        if is_wanted and not hasattr(spec.loader.exec_module, "autograph_info__"):
            wrap(spec.loader, "exec_module", _execute)
        return spec


def _execute(exec_module: Callable[[Any], None], module: Any) -> None:
    name = module.__spec__.name
    if stack.is_users(module.__spec__.origin):
        vars(module).update(project_globals)
    exec_module(module)
    for callback in _after_import.pop(name, ()):
        callback(sys.modules[name])
