"""Patching libraries without importing them first: a program may set environment variables before it does."""

import functools
import sys
import threading
from typing import Any, Callable, Dict, List

from . import python2, stack

_after_import: Dict[str, List[Callable[[Any], None]]] = {}
# What every module of the project finds among its globals.
project_globals: Dict[str, Any] = {}
# Is given a library's import to carry out, and is taken away meanwhile.
around_libraries: List[Callable[[Callable[[], None]], None]] = []


def when_imported(name: str, callback: Callable[[Any], None]) -> None:
    if name in sys.modules:
        callback(sys.modules[name])
        return
    _after_import.setdefault(name, []).append(callback)
    watch_imports()


def watch_imports() -> None:
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Makes `owner.name(...)` call `around(original, ...)`."""
    original = getattr(owner, name)

    @functools.wraps(original, [each for each in functools.WRAPPER_ASSIGNMENTS if hasattr(original, each)])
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
        # One loader may serve many modules, as pytest's does.
        is_wanted = _is_wanted(name, spec.origin) or (around_libraries and hasattr(spec.loader, "__dict__"))
        if is_wanted and not hasattr(spec.loader.exec_module, "autograph_info__"):
            wrap(spec.loader, "exec_module", _execute_from_spec)
        return spec


def _is_wanted(name: str, path: str) -> bool:
    return name in _after_import or stack.is_users(path)


def _execute_from_spec(exec_module: Callable[[Any], None], module: Any) -> None:
    _execute(module.__spec__.name, module.__spec__.origin, module, lambda: exec_module(module))


def _execute(name: str, path: str, module: Any, run: Callable[[], None]) -> None:
    if stack.is_users(path):
        vars(module).update(project_globals)
        run()
    elif around_libraries and threading.current_thread().name == "MainThread":
        around = around_libraries.pop()
        try:
            around(run)
        finally:
            around_libraries.append(around)
    else:
        run()
    for callback in _after_import.pop(name, ()):
        callback(sys.modules[name])


_finder: Any = python2.Finder(_is_wanted, _execute) if sys.version_info[0] == 2 else _Finder
