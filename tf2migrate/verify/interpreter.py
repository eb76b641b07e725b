"""Finds a Python interpreter, and which TensorFlow it has, without importing TensorFlow."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tf2migrate.errors import UsageError

_QUESTION = r"""
import sys
del sys.path[0]
import json, os, re
if sys.version_info[0] == 2:
    import pkgutil
    loader = pkgutil.find_loader("tensorflow")
    origin = loader and loader.get_filename("tensorflow")
else:
    import importlib.util
    spec = importlib.util.find_spec("tensorflow")
    origin = spec and spec.origin
folder = origin and os.path.dirname(os.path.dirname(origin))
names = os.listdir(folder) if folder else []
name = r"(?:intel_)?(?:tensorflow|tf_nightly)(?:_(?:cpu|gpu|macos|intel|aarch64|cpu_aws|rocm|directml))?-(\d[\w.+]*?)"
found = [re.match(name + r"(?:-py.*)?\.(?:dist|egg)-info$", each) for each in names]
versions = [match.group(1) for match in found if match] or ["unknown" if folder else None]
print(json.dumps([versions[0], sys.path, sys.prefix, sys.version_info[0] == 2]))
"""
_SECONDS_TO_ANSWER = 60


class NotRun(UsageError):
    """There is nothing to run the program with."""


class Interpreter(NamedTuple):
    path: str
    tensorflow: str
    import_path: list[Path]  # outside its own environment: PYTHONPATH, and editable installs
    is_python2: bool = False


def find_tf2(name: str | None) -> Interpreter:
    found = _find(
        name or sys.executable, "install it with `pip install 'tf2migrate[verify]'`, or name another --python"
    )
    if found.tensorflow.startswith(("0.", "1.")):
        raise NotRun(f"{found.path} has TensorFlow {found.tensorflow}; --python needs TensorFlow 2")
    return found


def find_tf1(name: str) -> Interpreter:
    found = _find(name, "install it with `pip install tensorflow==1.15.5 'protobuf<3.21'` (Python 3.7)")
    # The recording hooks functions that 1.13 didn't have yet.
    if not found.tensorflow.startswith(("1.", "unknown")) or re.match(r"1\.(\d|1[0-3])\.", found.tensorflow):
        raise NotRun(f"{found.path} has TensorFlow {found.tensorflow}; --tf1-python needs 1.15 (or use --compare)")
    return found


def _find(name: str, advice: str) -> Interpreter:
    path = shutil.which(os.path.expanduser(name))
    if path is None:
        raise NotRun(f"{name} is not an interpreter that can be run")
    path = os.path.abspath(path)  # not resolved: a virtual environment's python is a link
    try:
        answer = subprocess.run(
            [path, "-c", _QUESTION], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_TO_ANSWER
        )
        version, import_path, prefix, is_python2 = json.loads(answer.stdout.splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired, IndexError, TypeError, ValueError):
        raise NotRun(f"{path} does not answer as Python 2.7, or 3.6 and later, does") from None
    if version is None:
        raise NotRun(f"{path} has no TensorFlow; {advice}")
    folders = [Path(folder).resolve() for folder in import_path]
    outside = [each for each in folders if not each.is_relative_to(Path(prefix).resolve())]
    return Interpreter(path, version, outside, is_python2)
