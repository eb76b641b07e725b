"""The files that a module opens, and whether it puts text or bytes through them."""

from __future__ import annotations

import ast
from enum import Enum

from tf2migrate.facts.libraries.builtin_names import builtin_calls
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, has_star_arguments, last_word

_SERIALIZERS = ("pickle", "cPickle", "_pickle", "six.moves.cPickle", "marshal", "dill", "struct")
_BINARY_FUNCTIONS = (
    *(f"numpy.{name}" for name in ("load", "save", "savez", "savez_compressed", "frombuffer")),
    *("PIL.Image.open", "matplotlib.pyplot.imsave", "matplotlib.pyplot.savefig"),
)
_BINARY_METHODS = ("ParseFromString", "SerializeToString", "savefig", "tobytes", "tostring")
_BYTE_LIBRARIES = ("base64.", "binascii.", "ctypes.", "hashlib.", "hmac.", "io.BytesIO", "struct.", "zlib.")
_TAKE_BYTES = ("bytearray", "communicate", "len", "put", "send", "sendall", "update")
_TEXT_FUNCTIONS = ("csv.reader", "csv.writer", "csv.DictReader", "csv.DictWriter", "json.dump")


class Content(Enum):
    BYTES = "bytes"
    TEXT = "text"


def opened_files(module: Module) -> list[tuple[ast.Call, str]]:
    """Each call of `open` whose mode is written in it, and that mode."""
    calls = (call for call in builtin_calls(module, "open", "file") if not has_star_arguments(call))
    modes = ((call, argument(call, "mode", 1) or ast.Constant("r")) for call in calls)
    return [
        (call, mode.value) for call, mode in modes if isinstance(mode, ast.Constant) and isinstance(mode.value, str)
    ]


def content_of(module: Module, file: ast.expr) -> Content | None:
    """None unless the file's uses show one and only one."""
    found = {_content(*use) for use in flow.copies(module, file)} - {None}
    return found.pop() if len(found) == 1 else None


def reads_lines(module: Module, file: ast.expr) -> bool:
    """Whether the file is read, and only line by line."""
    holders = [home.parent(use) for home, use in flow.copies(module, file)]
    methods = {holder.attr for holder in holders if isinstance(holder, ast.Attribute)}
    loops = any(isinstance(holder, ast.For | ast.comprehension) for holder in holders)
    return (loops or bool(methods & {"readline", "readlines"})) and not methods & {"read", "seek", "tell"}


def needs_bytes(module: Module, value: ast.expr) -> bool:
    """Whether the value, or a list of it, reaches something that takes only bytes or that counts them."""
    uses = flow.sinks(module, value, derive=flow.arithmetic_on).values
    return any(_takes_bytes(use.module, use.node, is_item=bool(use.path)) for use in uses)


def _takes_bytes(module: Module, node: ast.AST, is_item: bool) -> bool:
    holder = module.parent(node)
    match module.parent(holder) if isinstance(holder, ast.keyword) else holder:
        case ast.BinOp(left=ast.Constant(value=bytes())) | ast.BinOp(right=ast.Constant(value=bytes())):
            return True
        case ast.Call(func=ast.Attribute(attr="write", value=file)):
            modes = [
                mode for home, made in flow.origins(module, file) for call, mode in opened_files(home) if call is made
            ]
            return not modes or "b" in "".join(modes)
        case ast.Call() as call:
            word = last_word(call.func)
            is_library = (module.called(call) or "").startswith(_BYTE_LIBRARIES)
            return is_library or word == "BytesList" or (word in _TAKE_BYTES and not is_item)
    return False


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
