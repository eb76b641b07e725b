"""The files that a module opens, and whether it puts text or bytes through them."""

from __future__ import annotations

import ast
from enum import Enum

from tf2migrate.facts.libraries.python_version import builtin_calls
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, has_star_arguments, reads, targets

_SERIALIZERS = ("pickle", "cPickle", "_pickle", "six.moves.cPickle", "marshal", "dill", "struct")
_BINARY_FUNCTIONS = (
    *(f"numpy.{name}" for name in ("load", "save", "savez", "savez_compressed", "frombuffer")),
    *("PIL.Image.open", "matplotlib.pyplot.imsave", "matplotlib.pyplot.savefig"),
)
_BINARY_METHODS = ("ParseFromString", "SerializeToString", "savefig", "tobytes", "tostring")
_TEXT_FUNCTIONS = ("csv.reader", "csv.writer", "csv.DictReader", "csv.DictWriter", "json.dump")


class Content(Enum):
    BYTES = "bytes"
    TEXT = "text"


def opened_files(module: Module) -> list[tuple[ast.Call, str, list[ast.expr]]]:
    """Each call of `open` whose mode is written in it, that mode, and the expressions that are the file."""
    return module.memo(_opened_files)


def content_of(module: Module, uses: list[ast.expr]) -> Content | None:
    """None unless the uses show one and only one."""
    found = {_content(module, use) for use in uses} - {None}
    return found.pop() if len(found) == 1 else None


def reads_lines(module: Module, uses: list[ast.expr]) -> bool:
    """Whether the file is read, and only line by line."""
    methods = {parent.attr for use in uses if isinstance(parent := module.parent(use), ast.Attribute)}
    loops = any(isinstance(module.parent(use), ast.For | ast.comprehension) for use in uses)
    return (loops or bool(methods & {"readline", "readlines"})) and not methods & {"read", "seek", "tell"}


def _opened_files(module: Module) -> list[tuple[ast.Call, str, list[ast.expr]]]:
    found = []
    for call in builtin_calls(module, "open", "file"):
        mode = argument(call, "mode", 1) or ast.Constant("r")
        if isinstance(mode, ast.Constant) and isinstance(mode.value, str) and not has_star_arguments(call):
            holder = module.parent(call)
            names = [holder.optional_vars] if isinstance(holder, ast.withitem) else list(targets(module, call))
            found.append((call, mode.value, [call, *(use for name in names if name for use in reads(module, name))]))
    return found


def _content(module: Module, file: ast.expr) -> Content | None:
    match module.parent(file):
        case ast.Call() as taker:
            return Content.TEXT if module.called(taker) in _TEXT_FUNCTIONS else _if_binary(module, taker)
        case ast.keyword(arg="file") as keyword if module.parent(keyword) in builtin_calls(module, "print"):
            return Content.TEXT
        case ast.Attribute(attr="read") as method if call := module.call_of(method):
            return _if_binary(module, module.parent(call))
        case ast.Attribute(attr="write") as method if (call := module.call_of(method)) and call.args:
            return Content.TEXT if _is_text(module, call.args[0]) else _if_binary(module, call.args[0])
    return None


def _if_binary(module: Module, call: ast.AST | None) -> Content | None:
    if not isinstance(call, ast.Call):
        return None
    name = module.called(call) or ""
    is_method = isinstance(call.func, ast.Attribute) and call.func.attr in _BINARY_METHODS
    saves_image = isinstance(call.func, ast.Attribute) and call.func.attr == "save" and argument(call, "format", 1)
    is_function = name in _BINARY_FUNCTIONS or name.rpartition(".")[0] in _SERIALIZERS
    return Content.BYTES if is_method or is_function or (saves_image and not name) else None


def _is_text(module: Module, node: ast.expr) -> bool:
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr() | ast.Call(func=ast.Name(id="str" | "repr")):
            return True
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str()), attr="format" | "join")):
            return True
        case ast.BinOp(left=left, op=ast.Add() | ast.Mod() as operator, right=right):
            is_suffixed = isinstance(operator, ast.Add) and isinstance(right, ast.Constant) and _is_text(module, right)
            return is_suffixed or _is_text(module, left)
    return module.called(node) == "json.dumps"
