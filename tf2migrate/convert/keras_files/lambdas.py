"""A Lambda layer is stored as the bytecode of the Python that saved it, which no later Python can load.

Most are one expression, so this runs straight-line bytecode of Python 2.7 to 3.10 itself. Only `--trust` gets here.
"""

import base64
import io
import math
import operator
import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
import tf_keras

from tf2migrate.convert.job import Refusal
from tf2migrate.convert.keras_files.screening import objects

# The file doesn't say what a global name was, but programs agree on these.
_GLOBALS = {"K": tf_keras.backend, "backend": tf_keras.backend, "keras": tf_keras, "tf": tf.compat.v1}
_GLOBALS |= {"np": np, "math": math, "int": int, "float": float, "len": len, "abs": abs, "True": True, "False": False}
_BINARY = {16: "matmul", 19: "pow", 20: "mul", 21: "truediv", 22: "mod", 23: "add", 24: "sub", 25: "getitem"}
_BINARY |= {26: "floordiv", 27: "truediv", 55: "add", 56: "sub", 57: "mul", 29: "truediv"}
_NEGATE, _RETURN, _UNPACK, _CONST, _TUPLE, _LIST, _ATTR, _GLOBAL = 11, 83, 92, 100, 102, 103, 106, 116
_LOAD, _STORE, _CALL, _SLICE, _CLOSURE, _CALL_KW, _METHOD, _CALL_METHOD = 124, 125, 131, 133, 136, 141, 160, 161
_FIRST_WITH_ARGUMENT = 90


class _Code(NamedTuple):
    argument_count: int
    instructions: bytes
    constants: tuple[Any, ...]
    names: tuple[str, ...]
    variables: tuple[str, ...]


def revive(layout: dict[str, Any], custom: dict[str, Any]) -> None:
    """Points each old Lambda at a function in `custom`. One of the layer's name there is preferred."""
    for config in [item["config"] for item in objects(layout) if item["class_name"] == "Lambda"]:
        name = config["name"]
        if name not in custom and config["function_type"] == "lambda":
            stored = config["function"]
            text, defaults, closure = stored["items"] if isinstance(stored, dict) else stored
            code = _read_code(text)
            if code:  # Keras itself loads that of Python 3.11 and later
                custom[name] = _function(name, code, defaults or (), closure or (), _GLOBALS | custom)
        if name in custom:
            custom[name] = partial(custom[name])  # Keras 2 would look a plain function up twice, and fail
            config |= {"function": name, "function_type": "function"}
        config |= {"output_shape": None, "output_shape_type": "raw", "module": None, "output_shape_module": None}


def _read_code(text: str) -> _Code | None:
    is_base64 = text.isascii() and "\0" not in text
    stream = io.BytesIO(base64.b64decode(text) if is_base64 else text.encode("latin-1"))
    kept: list[Any] = [None] * (stream.read(1)[0] >> 7)

    def number(form: str) -> Any:
        return struct.unpack(form, stream.read(struct.calcsize(form)))[0]

    def read() -> Any:
        tag, place = number("B"), len(kept)
        kind = chr(tag & 127)
        kept.extend([None] * (tag >> 7))
        if kind in "rR":
            return kept[number("<i")]
        if kind in "()":
            value: Any = tuple(read() for _ in range(number("<i" if kind == "(" else "B")))
        elif kind in "stuaAzZ":
            value = stream.read(number("B" if kind in "zZ" else "<i"))
            value = value if kind == "s" else value.decode()
        elif kind in "ig":
            value = number("<i" if kind == "i" else "<d")
        else:
            value = {"N": None, "T": True, "F": False, ".": ...}[kind]
        if tag >> 7:
            kept[place] = value
        elif kind == "t":  # Python 2 keeps each interned string
            kept.append(value)
        return value

    try:
        counts = [number("<i") for _ in range(4)]
        while len(counts) < 6 and stream.getvalue()[stream.tell()] & 127 != ord("s"):
            counts.append(number("<i"))
        code = _Code(counts[0], read(), read(), read(), read())
        return None if isinstance(read(), bytes) else code
    except (KeyError, IndexError, struct.error, UnicodeDecodeError):
        return _Code(0, b"\0", (), (), ())


def _instructions(code: bytes) -> Iterator[tuple[int, int]]:
    """Since Python 3.6, each is two bytes long."""
    stream = iter(code)
    for op in stream:
        if code[-1] != _RETURN:
            yield op, next(stream, 0)
        else:
            yield op, next(stream) + 256 * next(stream) if op >= _FIRST_WITH_ARGUMENT else 0


def _function(layer: str, code: _Code, defaults: Any, closure: Any, known: dict[str, Any]) -> Callable[..., Any]:
    advice = f"define a function {layer} in a file, and pass it with --custom"
    parameters = code.variables[: code.argument_count]

    def run(x: Any, **arguments: Any) -> Any:
        local = dict(zip(reversed(parameters), reversed(defaults), strict=False)) | arguments
        local |= dict.fromkeys(parameters[:1], x)
        stack: list[Any] = []

        def pop(count: int) -> list[Any]:
            return [stack.pop() for _ in range(count)][::-1]

        for op, n in _instructions(code.instructions):
            if op == _RETURN:
                return stack.pop()
            if op == _GLOBAL and code.names[n] not in known:
                raise Refusal(f"the Lambda layer {layer} uses {code.names[n]}, which is not in the file; {advice}")
            if op in _BINARY:
                stack.append(getattr(operator, _BINARY[op])(*pop(2)))
            elif op in (_CALL, _CALL_KW, _CALL_METHOD):
                pairs = pop(2 * (n >> 8))  # before Python 3.6, each keyword came with its value
                keys = stack.pop() if op == _CALL_KW else ()
                options = dict(zip([*pairs[::2], *keys], pairs[1::2] + pop(len(keys)), strict=True))
                function, *args = pop((n & 255) - len(keys) + 1)
                stack.append(function(*args, **options))
            elif op == _STORE:
                local[code.variables[n]] = stack.pop()
            elif op == _UNPACK:
                stack += reversed(stack.pop())
            elif op in pushes:
                stack.append(pushes[op](n, pop, local))
            else:
                break
        raise Refusal(f"the Lambda layer {layer} holds more than a formula, in an old Python's bytecode; {advice}")

    pushes: dict[int, Callable[[int, Any, dict[str, Any]], Any]] = {
        _CONST: lambda n, pop, local: _text(code.constants[n]),
        _LOAD: lambda n, pop, local: local[code.variables[n]],
        _GLOBAL: lambda n, pop, local: known[code.names[n]],
        _CLOSURE: lambda n, pop, local: closure[n],
        _ATTR: lambda n, pop, local: getattr(pop(1)[0], code.names[n]),
        _METHOD: lambda n, pop, local: getattr(pop(1)[0], code.names[n]),
        _TUPLE: lambda n, pop, local: tuple(pop(n)),
        _LIST: lambda n, pop, local: pop(n),
        _SLICE: lambda n, pop, local: slice(*pop(n)),
        _NEGATE: lambda n, pop, local: -pop(1)[0],
    }
    return run


def _text(constant: Any) -> Any:
    return constant.decode() if isinstance(constant, bytes) else constant
