"""Standalone Keras wrote HDF5 under any name, and Keras 2 chooses the format by the name."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_files import ends_with, file_calls
from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, has_star_arguments

_HDF5 = (".h5", ".hdf5")
_CHECKPOINT = "tf1_support.keras_saving.ModelCheckpoint"


@rule("TFM434", "keras-file-format")
def check(module: Module) -> Iterator[Finding]:
    if not module.vocabulary & {"save", "save_weights", "save_model", "ModelCheckpoint"} or not near_keras(module):
        return
    if dialect_of(module) is not Dialect.TF1 or not program_says(module, "import keras") or not on_keras2(module):
        return
    for call, what, path, _ in file_calls(module):
        is_open = path and not what.startswith("load") and not argument(call, "save_format")
        if path and is_open and not has_star_arguments(call) and not ends_with(module, path, _HDF5):
            message = "unless its name ends in .h5, this is no longer one HDF5 file"
            yield Finding(call, message, Fix("keep the format", partial(_keep_format, call, what)))


def _keep_format(call: ast.Call, what: str, edit: Editor) -> None:
    if what == "ModelCheckpoint":
        edit.replace(call.func, edit.name(_CHECKPOINT, call))
    else:
        edit.add_argument(call, f"save_format={edit.string('h5')}")
