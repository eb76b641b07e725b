"""Reads a Keras 1 or 2 file as data: its layout as JSON, and its weights as arrays into a Keras 2 model."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
from tf_keras.src.saving.legacy import hdf5_format

from tf2migrate.convert.job import Refusal, first_line
from tf2migrate.convert.locate import Files, is_hdf5


def read_layout(files: Files) -> dict[str, Any]:
    path = files.structure
    if path.suffix == ".json" and not is_hdf5(path):
        text, version = path.read_bytes(), None
    else:
        with _opened(path) as file:
            text, version = file.attrs.get("model_config"), file.attrs.get("keras_version")
        beside = path.with_name(path.stem.removesuffix("weights").rstrip("._-") + ".json")
        if text is None and not beside.is_file():
            raise Refusal(f"{path} holds only weights; convert the model's .json file, with --weights {path}")
        text = beside.read_bytes() if text is None else text
    try:
        layout = json.loads(text)
    except (ValueError, TypeError, RecursionError):
        raise Refusal(f"{path} does not hold a Keras model's layout, or is cut short") from None
    if not (isinstance(layout, dict) and "class_name" in layout and isinstance(layout.get("config"), dict | list)):
        raise Refusal(f"{path} does not hold the layout of a Keras 1 or 2 model")
    if version is not None:
        layout.setdefault("keras_version", version.decode() if isinstance(version, bytes) else str(version))
    if str(layout.get("keras_version")).startswith("3."):
        raise Refusal(f"Keras 3 wrote {path}, so it needs no conversion")
    return layout


def load_weights(model: Any, path: Path, by_name: bool) -> bool:
    """Returns whether Theano wrote them, whose convolutions flip their kernels."""
    with _opened(path) as file:
        group = file.get("model_weights", file)
        if not any(key.startswith("layer_names") for key in group.attrs):
            raise Refusal(f"{path} does not hold the weights of a Keras 1 or 2 model")
        try:
            (hdf5_format.load_weights_from_hdf5_group_by_name if by_name else hdf5_format.load_weights_from_hdf5_group)(
                group, model
            )
        except (ValueError, AssertionError, IndexError) as error:
            raise Refusal(f"the weights in {path} don't fit the model: {first_line(error)}") from None
        if "backend" in group.attrs:
            return group.attrs["backend"] in ("theano", b"theano")
        # Keras 1 didn't record its backend, but TensorFlow's variables have names that end in ":0".
        names = [name for layer in group.values() for name in layer.attrs.get("weight_names", ())]
        return not any(":" in str(name) for name in names)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with h5py.File(path, "r") as file:
            if outside := _outside_reference(file):
                raise Refusal(f"{path} refers to another file at {outside}, which Keras never writes")
            yield file
    except (OSError, KeyError, RuntimeError, UnicodeDecodeError) as error:
        raise Refusal(f"{path} is not an HDF5 file, or is damaged or cut short ({first_line(error)})") from None


def _outside_reference(file: Any) -> str | None:
    def is_outside(name: str, link: Any) -> str | None:
        if not isinstance(link, h5py.HardLink):
            return name
        item = file[name]
        return name if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual) else None

    return file.visititems_links(is_outside)
