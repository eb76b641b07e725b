"""Entry point of the child process: `python launch.py PLAN.json`."""

import importlib
import json
import os
import sys
import types

PACKAGE = "_tf2migrate_probe"


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        plan = json.load(file)
    # Under a private name and off sys.path, so that no module of ours can hide one of the program's.
    del sys.path[0]
    package = sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
    package.__path__ = [os.path.dirname(os.path.abspath(__file__))]
    importlib.import_module(PACKAGE + ".program").run(plan)


if __name__ == "__main__":
    main()
