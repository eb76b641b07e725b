"""Entry point of the child process: `python launch.py JOB.json OUTCOME.json`."""

import importlib
import os
import sys
import types


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036 (this is the user's interpreter)
        sys.exit("convert needs Python 3.10 or later")
    # The interpreter needn't have tf2migrate installed, and must not see the packages installed beside it.
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    package = sys.modules["tf2migrate"] = types.ModuleType("tf2migrate")
    package.__path__ = [os.path.dirname(here)]
    importlib.import_module("tf2migrate.convert.conversion").serve(*sys.argv[1:])


if __name__ == "__main__":
    main()
