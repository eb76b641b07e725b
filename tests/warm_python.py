"""Run programs on real TensorFlow without paying for its import each time.

A server imports TensorFlow once and forks for each program. It runs no op itself, so forking is safe.
The server half also runs on the Python 3.7 of TensorFlow 1.15.
"""

import atexit
import contextlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import traceback
from importlib.util import find_spec
from pathlib import Path

TIMEOUT_SECONDS = 300


def clean_environment():
    """The environment of a user who has set nothing."""
    names = set(os.environ) - {"TF_USE_LEGACY_KERAS", "PYTHONPATH"}
    return dict({name: os.environ[name] for name in names}, TF_CPP_MIN_LOG_LEVEL="3", MPLBACKEND="Agg")


class WarmPython:
    def __init__(self, python=sys.executable, legacy_keras=False):
        env = clean_environment()
        if legacy_keras and find_spec("tf_keras"):  # TensorFlow 2.15 has Keras 2 without it
            env["TF_USE_LEGACY_KERAS"] = "1"
        pipe = subprocess.PIPE
        self._server = subprocess.Popen(
            [python, __file__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env, text=True
        )
        atexit.register(self._server.communicate)

    def run(self, folder, *argv):
        with tempfile.TemporaryDirectory() as scratch:
            out, err = Path(scratch, "out"), Path(scratch, "err")
            request = {"folder": str(folder), "argv": [str(word) for word in argv], "out": str(out), "err": str(err)}
            print(json.dumps(request), file=self._server.stdin, flush=True)
            status = int(self._server.stdout.readline())
            return subprocess.CompletedProcess(argv, status, out.read_text(), err.read_text())


def run_program(folder, argv, out, err):
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in ((1, out), (2, err)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    signal.alarm(TIMEOUT_SECONDS)
    sys.dont_write_bytecode = True
    try:
        if argv[0] == "-m":
            sys.argv, sys.path[0] = argv[1:], folder
            runpy.run_module(argv[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv, sys.path[0] = argv, os.path.dirname(os.path.abspath(argv[0]))
            runpy.run_path(argv[0], run_name="__main__")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def preload():
    import gc

    import tensorflow  # noqa: F401

    if os.environ.get("TF_USE_LEGACY_KERAS"):
        with contextlib.suppress(ImportError):
            import tf_keras.api._v1.keras  # noqa: F401
    gc.freeze()


def run_forked(request):
    child = os.fork()
    if child == 0:
        status = 1
        try:
            status = run_program(**request)
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(status)
    status = os.waitpid(child, 0)[1]
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)


if __name__ == "__main__":
    preload()
    for line in sys.stdin:
        print(run_forked(json.loads(line)), flush=True)
