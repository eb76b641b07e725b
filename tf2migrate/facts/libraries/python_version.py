"""Whether a file ran on Python 2, where `/`, `map` and `import` mean something else."""

from __future__ import annotations

import ast
import re
from pathlib import Path

from tf2migrate.facts.era.dialect import is_being_migrated
from tf2migrate.facts.libraries.builtin_names import builtin_calls, has_future, is_builtin, print_statements
from tf2migrate.facts.libraries.file_uses import Content, content_of, opened_files
from tf2migrate.facts.libraries.provisions import is_provided_for
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import is_run
from tf2migrate.source.python2 import Converted

_OLD_BUILTINS = ("xrange", "raw_input", "execfile")
_OLD_METHODS = ("iteritems", "iterkeys", "itervalues", "has_key")
_OLD_NAMES = ("cPickle", "cStringIO", "StringIO", "ConfigParser", "Queue", "urllib2", "itertools.izip", "sys.maxint")
_NEW_NAMES = ("_pickle", "configparser", "queue", "urllib.request", "pathlib", "typing", "functools.lru_cache")
_NEW_NODES = (ast.JoinedStr, ast.Nonlocal, ast.AnnAssign, ast.YieldFrom, ast.AsyncFunctionDef, ast.NamedExpr)
# These only choose the files that are worth parsing.
_OLD_WORDS = (
    *_OLD_BUILTINS,
    *_OLD_METHODS,
    "Pickle",
    "pickle",
    "StringIO",
    "ConfigParser",
    "import Queue",
    "urllib2",
    "izip",
)
_OLD_STATEMENTS = tuple(map(re.compile, (r"print[ \t]*(?:[\"'>]|(?<=[ \t])\w)", r"except [\w.]+ *,")))


def ran_on_python2(module: Module) -> bool:
    """Judged on the text before any fix: by the file's own syntax, and then by the program that it runs in."""
    project, path = module.project, module.path
    return project.memo((ran_on_python2, path), lambda: _judge(project, path))


def may_have_floored(module: Module) -> bool:
    """Whether `/` may have had Python 2's meaning in this file, although nothing shows it."""
    is_new = has_future(module, "division") or program_has(module, _needs_python3, "")
    return not is_new and not ran_on_python2(module)


def _judge(project: Project, path: Path) -> bool:
    if project.fact(path, _has_old_syntax):
        return True
    if project.fact(path, _needs_python3):
        return False
    program = project.graph.circle(path)
    return project.memo((_ran_on_python2, id(program)), lambda: _ran_on_python2(project, program))


def _ran_on_python2(project: Project, program: list[Path]) -> bool:
    is_shown = any(_shows_python2(project, path) for path in program)
    return is_shown and not any(project.fact(path, _needs_python3) for path in program)


def _shows_python2(project: Project, path: Path) -> bool:
    def judge() -> bool:
        may_have_syntax = any(pattern.search(project.text(path)) for pattern in _OLD_STATEMENTS)
        if may_have_syntax and project.fact(path, _has_old_syntax):
            return True
        return project.mentions(path, *_OLD_WORDS) and bool(project.fact(path, _runs_old_names))

    return project.memo((_shows_python2, path), judge)


def _has_old_syntax(module: Module) -> bool:
    return isinstance(module.source, Converted)


def _runs_old_names(module: Module) -> bool:
    """A function that nothing calls is no evidence: projects that moved to Python 3 long ago still have some."""
    words = [word for name in _OLD_BUILTINS for word in module.index.loads.get(name, ()) if is_builtin(module, word)]
    nodes: list[ast.AST] = [*words, *(reference.node for reference in module.references(*_OLD_NAMES))]
    nodes += [statement for statement in print_statements(module) if not isinstance(statement.value, ast.Name)]
    if module.references("pickle"):  # Python 3 can't put a pickle through a text file
        in_text_mode = (call for call, mode in opened_files(module) if "b" not in mode)
        nodes += [call for call in in_text_mode if content_of(module, call) is Content.BYTES]
    if not module.references("pandas"):
        nodes += [call for call in module.method_calls(*_OLD_METHODS) if not module.symbol(call.func)]
    unguarded = (node for node in nodes if not is_provided_for(module, node))
    if _is_written_for_both(module):  # then an old name in a function is an oversight
        unguarded = (node for node in unguarded if not module.function(node))
    return any(not module.function(node) or is_run(module, node) for node in unguarded) and is_being_migrated(module)


def _is_written_for_both(module: Module) -> bool:
    is_prepared = has_future(module, "division") and has_future(module, "print_function")
    return is_prepared and program_has(module, _asks_six, ".PY2", ".PY3")


def _asks_six(module: Module) -> bool:
    return bool(module.references("six.PY2", "six.PY3"))


def _needs_python3(module: Module) -> bool:
    if _has_old_syntax(module):
        return False
    nodes: list[ast.AST] = [*module.nodes(*_NEW_NODES), *(each.node for each in module.references(*_NEW_NAMES))]
    nodes += [parameter for parameter in module.nodes(ast.arg) if parameter.annotation]
    nodes += [call for call in builtin_calls(module, "super") if not call.args]
    with_keywords = builtin_calls(module, "open") + module.calls("pickle.load", "os.makedirs")
    nodes += [call for call in with_keywords if any(each.arg in ("encoding", "exist_ok") for each in call.keywords)]
    if not has_future(module, "print_function"):
        nodes += [call for call in builtin_calls(module, "print") if call.keywords]
    return any(not is_provided_for(module, node) for node in nodes)
