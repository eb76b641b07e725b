"""Describe one installed Keras as JSON. Run by generate_keras under each interpreter, Python 3.7 included.

python probe_keras.py ROOT OUTPUT [--private] [--members]
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import inspect
import json
import pkgutil
import tempfile
from types import ModuleType
from typing import Any

SKIPPED_PARTS = {"api", "src", "tests", "benchmarks", "distribute", "cntk_backend", "theano_backend", "testing_utils"}


def parameters(value: Any) -> list[str] | None:
    """The words of a `Signature`."""
    try:
        signature = inspect.signature(value.__init__ if inspect.isclass(value) else value)
    except (TypeError, ValueError):
        return None
    names: list[str] = []
    for each in signature.parameters.values():
        if each.kind is each.VAR_KEYWORD:
            names.append("**")
        elif each.kind in (each.VAR_POSITIONAL, each.KEYWORD_ONLY) and "*" not in names:
            names.append("*")
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL) and each.name != "self":
            names.append(each.name if each.default is each.empty else each.name + "=...")
    return names


def describe(root: ModuleType, private: bool) -> dict[str, dict[str, Any]]:
    """Every module, class and function under `root`. Names of one object share an `id`."""
    found: dict[str, dict[str, Any]] = {}
    package = root.__name__.replace("tensorflow_core", "tensorflow")
    pending: list[tuple[str, ModuleType, tuple[ModuleType, ...]]] = [("", root, ())]
    while pending:
        prefix, module, parents = pending.pop()
        members = {name: getattr(module, name, None) for name in dir(module)}
        for child in pkgutil.iter_modules(getattr(module, "__path__", [])) if private else ():
            if child.name not in SKIPPED_PARTS and not child.name.endswith("_test"):
                with contextlib.suppress(ImportError, AttributeError):
                    members.setdefault(child.name, importlib.import_module(f"{package}.{prefix}{child.name}"))
        for name, value in members.items():
            is_hidden = name.startswith("_") and (not private or name.startswith("__") or "tensorflow" in package)
            if is_hidden or name in SKIPPED_PARTS:
                continue
            if isinstance(value, ModuleType):
                if "keras" not in value.__name__ or any(value is parent for parent in (*parents, module)):
                    continue
                is_own = value.__name__.replace("tensorflow_core", "tensorflow") == f"{package}.{prefix}{name}"
                found[prefix + name] = {"id": id(value), "kind": "module", "is_own": is_own}
                # Follow only real submodules: private modules import each other in circles.
                if is_own or not private:
                    pending.append((f"{prefix}{name}.", value, (*parents, module)))
            elif callable(value) and (not private or "keras" in (getattr(value, "__module__", None) or "")):
                found[prefix + name] = {"id": id(value), "kind": "callable", "parameters": parameters(value)}
                found[prefix + name]["is_own"] = getattr(value, "__module__", None) == module.__name__
    return found


def members(root: ModuleType) -> list[str]:
    """The attributes of a compiled model, its layer and optimizer, and a TensorBoard callback that has the model."""
    model = root.Sequential([root.layers.Dense(1, input_shape=(1,))])
    model.compile("adam", "mse")
    with tempfile.TemporaryDirectory() as folder:
        board = root.callbacks.TensorBoard(folder)
        board.set_model(model)
        return sorted({name for each in (model, model.layers[0], model.optimizer, board) for name in dir(each)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root")
    parser.add_argument("output")
    parser.add_argument("--private", action="store_true", help="also walk modules that are not public API")
    parser.add_argument("--members", action="store_true", help="also list what the main objects have")
    args = parser.parse_args()
    root = importlib.import_module(args.root)
    version = getattr(root, "__version__", None) or importlib.import_module(args.root.split(".")[0]).__version__
    with open(args.output, "w", encoding="utf-8") as file:
        names = describe(root, args.private)
        json.dump({"version": version, "names": names, "members": members(root) if args.members else []}, file)


if __name__ == "__main__":
    main()
