"""Writes the private names that earlier releases of TensorFlow 1 had, and that had gone by 1.15.

    python -m scripts.tables.generate_early --early PY_1_0 PY_1_2 ... PY_1_12 --tf2 PY_2_22

Projects copied TensorFlow's RNN code, private imports and all. The rows have the columns of private.tsv.
"""

import argparse
import json
import subprocess

from scripts.tables.generate import write
from tf2migrate.api.routes import PRIVATE
from tf2migrate.api.table import prefixes

# Also runs on Python 2.7.
LIST = """
import inspect, json, re, sys, tensorflow
found = {}
for name, module in list(sys.modules.items()):
    if module and name.startswith("tensorflow.python.") and not re.search(r"[.](gen_|_|pywrap|keras)|_pb2", name):
        found[name] = "module"
        for word, value in vars(module).items():
            home = getattr(value, "__module__", None) if inspect.isclass(value) or inspect.isfunction(value) else None
            if home == name:
                found[name + "." + word] = "class" if inspect.isclass(value) else "function"
print(json.dumps([tensorflow.__version__, found]))
"""
MISSING = """
import json, pkgutil, sys
def is_missing(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return True
print(json.dumps(list(filter(is_missing, json.load(sys.stdin)))))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--early", nargs="+", required=True)
    parser.add_argument("--tf2", required=True)
    args = parser.parse_args()
    answers = [json.loads(subprocess.check_output([python, "-c", LIST])) for python in args.early]
    kinds = {name: kind for _, found in answers for name, kind in found.items()}
    asked = [name for name in kinds if not any(map(PRIVATE.get, prefixes(name)))]
    gone = json.loads(subprocess.check_output([args.tf2, "-c", MISSING], input=json.dumps(asked).encode()))
    gone = [name for name in gone if not any(outer in gone for outer in prefixes(name) if outer != name)]
    stamp = "TensorFlow " + ", ".join(version for version, _ in answers)
    rows = ((name, kinds[name], "gone", "gone", "") for name in gone)
    write(
        "private_early.tsv", stamp, "name, kind, state on 2.22, state on 2.15, replacement", rows, "generate_early.py"
    )


if __name__ == "__main__":
    main()
