"""Finds the files of a model from the prefix, file or folder that names it."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from tf2migrate.errors import UsageError

_HDF5 = b"\x89HDF\r\n\x1a\n"
_CHECKPOINT_PART = re.compile(r"\.(meta|index|data-\d+-of-\d+)$")
_SAVED_MODELS = ("saved_model.pb", "saved_model.pbtxt")
_KERAS_ENDINGS = (".h5", ".hdf5")
_NOT_MODELS = {
    b"version https://git-lfs": "is a Git LFS pointer; fetch the model with `git lfs pull`",
    b"PK\x03\x04": "is a zip archive; unpack it (a .keras file needs no conversion)",
    b"\x1f\x8b": "is compressed with gzip; unpack it",
    b"<!doctype html": "is a web page, not a model",
    b"<html": "is a web page, not a model",
}


class Files(NamedTuple):
    kind: Literal["graph", "checkpoint", "SavedModel", "Keras"]
    structure: Path
    weights: Path | None  # a file, or a checkpoint's prefix


def locate(model: str, weights: str | None = None) -> Files:
    found = _locate(Path(model), weights is not None)
    if weights is None:
        return found
    given = Path(weights) if found.kind == "Keras" else _prefix(Path(weights))
    if not (given.is_file() or _beside(given, ".index").is_file()):
        raise UsageError(f"{weights} does not exist")
    return found._replace(weights=given)


def is_hdf5(path: Path) -> bool:
    return _head(path).startswith(_HDF5)


def _locate(path: Path, has_weights: bool) -> Files:
    if path.is_dir():
        return _locate(_model_in(path), has_weights)
    if path.is_file() and _head(path).startswith(b"model_checkpoint_path") and not _beside(path, ".meta").exists():
        return _locate(path.parent, has_weights)
    prefix = _prefix(path)
    if prefix != path or _beside(prefix, ".meta").is_file() or _beside(prefix, ".index").is_file():
        if not _beside(prefix, ".meta").is_file():
            advice = f"pass a file that has it, with --weights {prefix}"
            raise UsageError(f"{prefix}.meta is missing, and a checkpoint alone has no graph; {advice}")
        if not (has_weights or prefix.is_file() or _beside(prefix, ".index").is_file()):
            raise UsageError(f"{prefix}.index is missing, so there are no weights; name a checkpoint with --weights")
        return Files("checkpoint", _beside(prefix, ".meta"), prefix)
    if not path.is_file():
        raise UsageError(f"{path} does not exist")
    head = _head(path)
    if not head:
        raise UsageError(f"{path} is empty")
    for start, problem in _NOT_MODELS.items():
        if head.lstrip().lower().startswith(start.lower()):
            raise UsageError(f"{path} {problem}")
    if path.name in _SAVED_MODELS:
        return Files("SavedModel", path, path.parent / "variables" / "variables")
    if head.startswith(_HDF5) or path.suffix in _KERAS_ENDINGS:
        return Files("Keras", path, path)
    if path.suffix == ".json":
        return Files("Keras", path, None if has_weights else _weights_beside(path))
    return Files("graph", path, None)


def _model_in(folder: Path) -> Path:
    files = sorted(path for path in folder.iterdir() if path.is_file())
    state = folder / "checkpoint"
    # The path in it is often of another machine, so only the name counts.
    latest = re.search(rb'^model_checkpoint_path: "(?:.*[/\\])?(.+)"', _head(state), re.M) if state in files else None
    for found in (
        [path for path in files if path.name in _SAVED_MODELS][:1],
        [path for path in files if latest and path.name.encode(errors="replace") == latest[1] + b".meta"],
        [path for path in files if path.suffix in (".meta", ".pb", ".pbtxt", *_KERAS_ENDINGS)],
        sorted(folder.glob("*/saved_model.pb*")),
        [path for path in files if path.suffix == ".index"],
    ):
        if len(found) > 1:
            raise UsageError(f"{folder} holds several models; name one of {', '.join(map(str, found))}")
        if found:
            return found[0]
    raise UsageError(f"{folder} holds no model: no .pb, .pbtxt, .meta or .h5 file")


def _weights_beside(layout: Path) -> Path:
    found = sorted(path for path in layout.parent.iterdir() if path.suffix in _KERAS_ENDINGS)
    named = [path for path in found if re.sub(r"[._-]weights$", "", path.stem) == layout.stem]
    if len(named or found) != 1:
        raise UsageError(f"{layout} holds no weights; name their .h5 file with --weights")
    return (named or found)[0]


def _prefix(path: Path) -> Path:
    if path.is_dir():
        return _prefix(_model_in(path))
    return path.with_name(_CHECKPOINT_PART.sub("", path.name) or path.name)


def _beside(prefix: Path, ending: str) -> Path:
    return prefix.with_name(prefix.name + ending)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)
