"""Runs a script, a module or a notebook's code as `__main__`, recording it if the plan asks for that."""

import __future__

import ast
import builtins
import codecs
import importlib
import os
import runpy
import sys
import threading
import traceback
import types
from typing import Any, Dict

from . import hooks, stack


def run(plan: Dict[str, Any]) -> None:
    stack.set_project(plan["root"])
    if plan["as_compat_v1"]:
        _serve_compat_v1()
    if not plan["recording"]:
        _run_main(plan, {})
        return

    from . import eager, generators, gradients, inputs, keras_models, kinks, random_ops, scipy_steps, sessions, workers
    from .recorder import Recorder

    recorder = Recorder(**plan["recording"])
    generators.install(recorder.draws)
    recorder.when_imported("tensorflow", lambda tf: sessions.install(tf, recorder))
    recorder.when_imported("tensorflow", lambda tf: eager.install(tf, recorder))
    recorder.when_imported("tensorflow", lambda tf: random_ops.install(tf, recorder))
    recorder.when_imported("tensorflow", lambda tf: inputs.install(recorder))
    keras_models.install(recorder)
    scipy_steps.install(recorder)
    workers.install()
    if recorder.lockstep:
        gradients.install(recorder)
        recorder.when_imported("tensorflow", lambda tf: kinks.install(tf, recorder))
    try:
        _run_main(plan, generators.ORDERED_BUILTINS)
    except SystemExit as stop:
        if stop.code not in (None, 0):
            if not isinstance(stop.code, int):
                print(stop.code, file=sys.stderr)
            recorder.finish("raised", stop.code if isinstance(stop.code, int) else 1)
    except BaseException:
        traceback.print_exc()
        recorder.finish("raised", 1)
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread() and not _is_a_pools(thread):
            thread.join()
    recorder.finish("finished")


def _is_a_pools(thread: threading.Thread) -> bool:
    """An executor's idle threads end only when the interpreter does."""
    return thread.name.startswith("ThreadPoolExecutor") or "Manager" in type(thread).__name__


def _run_main(plan: Dict[str, Any], names: Dict[str, Any]) -> None:
    target = plan["target"]
    sys.argv = [target] + plan["arguments"]
    if plan["kind"] in ("module", "import"):
        sys.path.insert(0, os.getcwd())
        if plan["kind"] == "import":
            importlib.import_module(target)
        else:
            runpy.run_module(target, names, "__main__", alter_sys=True)
        return
    path = os.path.abspath(target)
    sys.path.insert(0, os.path.dirname(path))
    if plan["kind"] == "script":
        _run_script(path, names)
    else:
        _run_notebook(path, plan["notebook"], names)


def _new_main(names: Dict[str, Any]) -> Dict[str, Any]:
    # Python 2 empties a module that is no longer referred to, and the launcher is still running.
    sys.modules["_tf2migrate_launcher"] = sys.modules["__main__"]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main).update(names)
    return vars(main)


def _run_script(path: str, names: Dict[str, Any]) -> None:
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    sys.argv[0] = path
    exec(code, _new_main(dict(names, __file__=path)))


def _run_notebook(path: str, notebook: Dict[str, Any], names: Dict[str, Any]) -> None:
    """`path` holds the notebook's cells, joined, with a name of underscores in the place of each magic."""
    from .magics import ReplaceMagics, run_magic

    exec(notebook["setup"], {})
    main = _new_main(dict(names, display=print, __run_magic__=run_magic))
    with open(path, "rb") as file:
        code = codecs.BOM_UTF8 + file.read() if sys.version_info[0] == 2 else file.read().decode()
    tree = ReplaceMagics(notebook["magics"]).visit(ast.parse(code, path))
    flags = 0
    # One statement at a time, because any cell may import from __future__.
    for statement in ast.fix_missing_locations(tree).body:
        tree.body = [statement]
        exec(compile(tree, path, "exec", flags, dont_inherit=True), main)
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            for alias in statement.names:
                flags |= getattr(__future__, alias.name).compiler_flag


def _serve_compat_v1() -> None:
    """Gives `compat.v1` and Keras 2 to the project's own imports, so that unmigrated code can run on TF2."""
    has_keras2 = importlib.import_module("importlib.util").find_spec("tf_keras") is not None
    if has_keras2:
        os.environ["TF_USE_LEGACY_KERAS"] = "1"
    hooks.when_imported("tensorflow", lambda tf: tf.compat.v1.disable_v2_behavior())
    real_import = builtins.__import__

    def import_v1(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        is_users = not level and stack.is_users(sys._getframe(1).f_code.co_filename)
        if is_users and has_keras2 and name.partition(".")[0] == "keras":
            name = "tf_" + name
        module = real_import(name, globals, locals, fromlist, level)
        return module.compat.v1 if is_users and name == "tensorflow" else module

    builtins.__import__ = import_v1
