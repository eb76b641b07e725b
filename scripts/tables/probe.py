"""Describes the TensorFlow of the interpreter that runs it, for `generate.py`.

    python probe.py OUTPUT.json (everything | names NAMES.json)

Runs on Python 3.7 too, and imports nothing from tf2migrate. The output maps each dotted name to its kind, its
signature and an identity that is equal for names of one object.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

# Reached from the top-level module, but not part of the API that the walk describes.
NOT_WALKED = re.compile(r"tensorflow\.(keras|python|core|compiler|tools|contrib|examples|security|compat\.v[12])$")
GENERATED_API = re.compile(
    r"\b_?api\b|^tensorboard\.summary|^tensorflow\.experimental$|^keras.*\.(losses|metrics|initializers)$"
)
NOT_A_LIBRARY = re.compile(r"(_test|__main__|setup)$|\.(examples|kernel_tests|benchmarks?|tools|testdata|api)\.")
MISSING = object()
alive: list[Any] = []  # an id is unique only while its object lives


def resolve(name: str) -> Any:
    """What `name` gives when it is written as attributes or imported.

    Only private modules are imported: in compat.v1, an import would replace a lazy loader that later names go through.
    """
    first, *rest = name.split(".")
    value, path = importlib.import_module(first), first
    for part in rest:
        path += "." + part
        found = attribute(value, part)
        if found is MISSING and inspect.ismodule(value) and name.startswith(("tensorflow.python", "tensorflow.core")):
            found = imported(path)
        if found is MISSING:
            return MISSING
        value = found
    return value


def attribute(owner: Any, name: str) -> Any:
    try:
        return getattr(owner, name)
    except Exception:  # lazy loaders raise ImportError and worse
        return MISSING


@functools.lru_cache(maxsize=None)  # noqa: UP033 (Python 3.7)
def imported(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit):
        return MISSING


def public_names(value: Any) -> list[str]:
    try:
        return [name for name in dir(value) if not name.startswith("_")]
    except Exception:
        return []


def parameters(value: Any) -> list[str] | None:
    """Each parameter as `name`, `name=default`, `*args`, `*` or `**kwargs`."""
    function = value.__init__ if inspect.isclass(value) else value
    try:
        found = list(inspect.signature(function).parameters.values())[inspect.isclass(value) :]
    except (TypeError, ValueError):
        return None
    words: list[str] = []
    for parameter in found:
        if parameter.kind is parameter.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        word = str(parameter.replace(annotation=parameter.empty, default=parameter.empty))
        if parameter.default is not parameter.empty:
            plain = isinstance(parameter.default, (bool, int, float, str, type(None)))
            word += "=" + (repr(parameter.default) if plain else "...")
        words.append(word)
    return words


def is_module(value: Any) -> bool:
    return issubclass(type(value), ModuleType)  # isinstance would make a lazy loader load


def module_name(module: Any) -> str:
    return str(attribute(module, "__name__")).replace("tensorflow_core", "tensorflow")


def undecorated(value: Any) -> Any:
    return inspect.unwrap(value) if inspect.isfunction(value) else value


def describe(value: Any) -> dict[str, Any]:
    alive.append(value)
    if is_module(value):
        return {"kind": "module", "id": module_name(value)}
    if not callable(value):
        return {"kind": "value", "id": id(value), "inner": id(value)}
    kind = "class" if inspect.isclass(value) else "function"
    home = str(attribute(value, "__module__")).replace("tensorflow_core", "tensorflow")
    return {
        "kind": kind,
        "id": id(value),
        "inner": id(undecorated(value)),
        "home": home,
        "parameters": parameters(value),
    }


def walk(name: str, module: Any, above: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """The names in `module` and in its public submodules."""
    for member in public_names(module):
        path, value = f"{name}.{member}", attribute(module, member)
        if value is MISSING or NOT_WALKED.match(path) or type(value).__module__ == "__future__":
            continue
        yield path, value
        home = module_name(value) if is_module(value) else ""
        if GENERATED_API.search(home) and home not in above:
            yield from walk(path, value, (*above, home))


def contrib_attributes(name: str, module: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The names that `tf.contrib` offers as attributes, which often aren't the paths of its files."""
    for member in public_names(module):
        path, value = f"{name}.{member}", attribute(module, member)
        if value is MISSING or member == "python" or type(value).__module__ == "__future__":
            continue
        yield path, value
        if inspect.ismodule(value) and depth < 3:
            home = module_name(value)
            if home.startswith("tensorflow." if depth < 2 else ".".join(name.split(".")[:3])):
                yield from contrib_attributes(path, value, depth + 1)


def source_modules(package: str) -> Iterator[tuple[str, Any]]:
    """Every library module in the folder of `package`, and the names in each."""
    root = Path(next(iter(importlib.import_module(package).__path__)))
    for file in sorted(root.rglob("*.py")):
        name = re.sub(r"\.__init__$", "", ".".join([package, *file.relative_to(root).with_suffix("").parts]))
        module = MISSING if NOT_A_LIBRARY.search(name[len(package) :]) else imported(name)
        if module is not MISSING:
            yield name, module
            for member in dir(module):
                value = attribute(module, member)
                if not member.startswith("__") and type(value).__module__ != "__future__":
                    yield f"{name}.{member}", value


def main(output: str, what: str, names_file: str = "") -> None:
    sys.argv[1:] = []  # some modules parse flags when they are imported
    tensorflow = importlib.import_module("tensorflow")
    parts = {}
    if what == "everything":
        parts["public"] = dict(walk("tensorflow", tensorflow))
        if tensorflow.__version__.startswith("1."):
            attributes = dict(contrib_attributes("tensorflow.contrib", importlib.import_module("tensorflow.contrib")))
            parts["contrib"] = {**dict(source_modules("tensorflow.contrib")), **attributes}
        else:
            parts["compat"] = dict(walk("tensorflow", tensorflow.compat.v1))
        parts["private"] = {**dict(source_modules("tensorflow.python")), **dict(source_modules("tensorflow.core"))}
    if what == "names":
        parts["names"] = {name: resolve(name) for name in json.loads(Path(names_file).read_text())}
    described = {
        part: {name: describe(value) for name, value in found.items() if value is not MISSING}
        for part, found in parts.items()
    }
    Path(output).write_text(json.dumps({"version": tensorflow.__version__, **described}))


if __name__ == "__main__":
    main(*sys.argv[1:])
