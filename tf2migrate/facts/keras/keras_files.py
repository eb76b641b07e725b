"""Saved models and weights whose file names or formats only Keras 2 handles."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.models.keras_models import LOADERS, TRAINING_METHODS, is_model, receiver
from tf2migrate.facts.models.keras_uses import Cause, called_home, keras_calls
from tf2migrate.facts.models.phrases import says
from tf2migrate.semantic.flow import origins
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, constant, value_of

_MODEL_ENDINGS = (".keras", ".h5", ".hdf5")
_WEIGHT_ENDINGS = (".weights.h5", ".weights.json")
_NEVER_NAME_A_MODEL_FILE = ("tempfile.mkdtemp", "tempfile.gettempdir", "time.time")
_PLAIN_PATH = re.compile(r"[\w.][\w./ -]{0,200}")
_OLD_LAYOUT = b'"batch_input_shape"'  # Keras 3 writes batch_shape
_LAYOUT_BYTES = 1 << 20  # an .h5 file has its layout before its weights
_METHOD_ENDINGS = {
    "save": _MODEL_ENDINGS,
    "save_weights": _WEIGHT_ENDINGS,
    "load_weights": (*_MODEL_ENDINGS, ".weights.json"),
}


def file_causes(module: Module) -> Iterator[Cause]:
    """Other programs and earlier runs know these files by name, so they keep their names and formats."""
    for call, what, path, endings in file_calls(module):
        if argument(call, "zipped"):
            continue
        fits = ends_with(module, path, endings) if path else True
        if not fits and constant(module, argument(call, "save_format")) == "tf":
            yield Cause(call, f"{what} with save_format", "writes a format that Keras 3 lacks")
        if fits is False:
            yield Cause(call, f"{what} with this file name", f"raises on Keras 3, which wants {' or '.join(endings)}")
        elif fits is None and written_for_keras2(module):
            yield Cause(call, f"{what} with any file name", f"works only on Keras 2 (Keras 3 wants {endings[0]})")
    for call in keras_calls(module, *LOADERS):
        if _resumes_from_h5(module, call):
            yield Cause(call, "training on from an .h5 file", "raises on Keras 3, which can't restore the optimizer")
        if written_for_keras2(module) or _names_old_file(module, call):
            problem = (
                "reads a Keras 2 model, which Keras 3 can't rebuild with its optimizer and activations "
                "(`tf2migrate convert` makes a Keras 3 model of the file)"
            )
            yield Cause(call, called_home(module, call).rpartition(".")[2], problem)


def _names_old_file(module: Module, load: ast.Call) -> bool:
    """Whether a file beside the program, and named in it, holds a layout that only Keras 2 wrote and reads."""
    endings = (".json",) if called_home(module, load).endswith("json") else _MODEL_ENDINGS[1:]
    texts = {node.value for node in module.nodes(ast.Constant) if isinstance(node.value, str)}
    names = {text if text.endswith(endings) else text + ending for text in texts for ending in endings if text}
    folders = {module.path.parent, module.project.root}
    paths = (folder / name for folder in folders for name in names if _PLAIN_PATH.fullmatch(name))
    return any(os.path.isfile(path) and _OLD_LAYOUT in _head(path) for path in paths)


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_LAYOUT_BYTES)
    except OSError:
        return b""


def _resumes_from_h5(module: Module, load: ast.Call) -> bool:
    def is_used_by(*methods: str) -> bool:
        return any(
            made is load for call in module.method_calls(*methods) for _, made in origins(module, receiver(call))
        )

    path = argument(load, "filepath", 0)
    is_h5 = path is not None and _tail(module, path)[0].endswith(_MODEL_ENDINGS[1:])
    return is_h5 and is_used_by(*TRAINING_METHODS) and not is_used_by("compile")


def file_calls(module: Module) -> Iterator[tuple[ast.Call, str, ast.expr | None, tuple[str, ...]]]:
    for name, endings in _METHOD_ENDINGS.items():
        for call in module.method_calls(name):
            if is_model(module, receiver(call)) or (name != "save" and written_for_keras2(module)):
                yield call, name, argument(call, "filepath", 0), endings
    for call in keras_calls(module, "models.save_model", "saving.save_model"):
        yield call, "save_model", argument(call, "filepath", 1), _MODEL_ENDINGS
    if not says(module, "zipped="):
        for call in keras_calls(module, *LOADERS[:2]):
            yield call, "load_model", argument(call, "filepath", 0), _MODEL_ENDINGS
    for call in keras_calls(module, "callbacks.ModelCheckpoint"):
        flag = argument(call, "save_weights_only", 4)
        only_weights = constant(module, flag) if flag else False
        endings = {True: _WEIGHT_ENDINGS[:1], False: _MODEL_ENDINGS[:2]}.get(bool(only_weights), ())
        yield (
            call,
            "ModelCheckpoint",
            argument(call, "filepath", 0),
            _MODEL_ENDINGS if only_weights is None else endings,
        )


def ends_with(module: Module, path: ast.expr, endings: tuple[str, ...]) -> bool | None:
    """None if the name's end isn't known."""
    tail, is_whole = _tail(module, path)
    if tail.endswith(endings) or "://" in tail:
        return True
    return False if is_whole or not any(ending.endswith(tail) for ending in endings) else None


def _tail(module: Module, node: ast.expr) -> tuple[str, bool]:
    """The known end of a path, and whether that holds all of its last part."""
    is_whole = True
    while True:
        match value_of(module, node):
            case ast.Constant(value=str() as text):
                return text, is_whole
            case ast.Constant(value=int()):
                return "0", is_whole
            case ast.FormattedValue(value=inner) | ast.Call(func=ast.Name(id="str"), args=[inner]):
                node = inner
            case ast.Call(func=ast.Name(id="int")):
                return "0", is_whole
            case ast.Call() as call if module.called(call) in _NEVER_NAME_A_MODEL_FILE:
                return "0", is_whole
            case ast.JoinedStr(values=[ast.Constant(value=str() as start), *_]) if "://" in start:
                return start, False
            case ast.JoinedStr(values=[*_, last]) | ast.BinOp(op=ast.Add(), right=last):
                node, is_whole = last, False
            case ast.BinOp(op=ast.Div(), right=last):
                node = last
            case ast.Call(args=[*_, last]) as call if module.called(call) in ("os.path.join", "pathlib.Path"):
                node = last
            case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str() as text)):
                return text.rpartition("%")[2].lstrip("0123456789.")[1:], False
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str() as text), attr="format")):
                return text.rpartition("}")[2], False
            case _:
                return "", False
