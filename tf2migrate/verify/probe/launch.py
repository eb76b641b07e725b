"""Entry point of the child process: `python launch.py PLAN.json`."""

import importlib
import json
import os
import sys
import types
from typing import Any

PACKAGE = "_tf2migrate_probe"


def _with_native_strings(value: Any) -> Any:
    """Python 2 reads JSON as `unicode`, which a program doesn't expect in `sys.argv`."""
    if isinstance(value, dict):
        return {_with_native_strings(key): _with_native_strings(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_native_strings(item) for item in value]
    return value.encode("utf-8") if hasattr(value, "encode") and not isinstance(value, str) else value


def main() -> None:
    with open(sys.argv[1]) as file:
        plan = json.load(file, object_hook=_with_native_strings)
    # Under a private name and off sys.path, so that no module of ours can hide one of the program's.
    del sys.path[0]
    package = sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
    package.__path__ = [os.path.dirname(os.path.abspath(__file__))]
    # `tf1_support.traced` would put our objects back as a builder first found them, like the program's own.
    vars(package)["_is_never_rewound"] = True
    importlib.import_module(PACKAGE + ".program").run(plan)


if __name__ == "__main__":
    main()
