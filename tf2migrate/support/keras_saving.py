"""Standalone Keras's `engine.saving`, whose functions took a list of layers, on Keras 2."""

import json
from collections.abc import Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

import tensorflow as tf

from .keras_source import private

__all__ = [
    "ModelCheckpoint",
    "load_model",
    "load_weights_from_hdf5_group",
    "load_weights_from_hdf5_group_by_name",
    "model_from_config",
    "model_from_json",
    "model_from_yaml",
    "preprocess_weights_for_loading",
    "save_model",
    "save_weights_to_hdf5_group",
    "to_yaml",
]
UNSUPPORTED = {"load_weights_from_hdf5_group": ("reshape",), "load_weights_from_hdf5_group_by_name": ("reshape",)}

_hdf5 = private("saving.legacy.hdf5_format")
load_model = tf.keras.models.load_model
model_from_config = tf.keras.models.model_from_config
model_from_json = tf.keras.models.model_from_json
preprocess_weights_for_loading = _hdf5.preprocess_weights_for_loading
save_model = tf.keras.models.save_model


class ModelCheckpoint(tf.keras.callbacks.ModelCheckpoint):
    """Writes HDF5 under any name."""

    def _save_model(self, *args: Any, **kwargs: Any) -> None:
        in_hdf5 = {name: partial(getattr(self.model, name), save_format="h5") for name in ("save", "save_weights")}
        own = self.model.__dict__
        own.update(in_hdf5)
        try:
            super()._save_model(*args, **kwargs)
        finally:
            for name in in_hdf5:
                del own[name]


def to_yaml(model: Any, **options: Any) -> str:
    import yaml

    return str(yaml.safe_dump(json.loads(model.to_json()), **options))


def model_from_yaml(yaml_string: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """Builds no Python object but the tuples that old files hold."""
    import yaml

    class Loader(yaml.SafeLoader): ...

    Loader.add_constructor("tag:yaml.org,2002:python/tuple", Loader.construct_sequence)
    Loader.add_constructor("tag:yaml.org,2002:python/unicode", Loader.construct_scalar)
    return model_from_json(json.dumps(yaml.load(yaml_string, Loader)), custom_objects)


def load_weights_from_hdf5_group(f: Any, layers: Iterable[Any], reshape: bool = False) -> None:
    _hdf5.load_weights_from_hdf5_group(f, _as_model(layers))


def load_weights_from_hdf5_group_by_name(
    f: Any, layers: Iterable[Any], skip_mismatch: bool = False, reshape: bool = False
) -> None:
    _hdf5.load_weights_from_hdf5_group_by_name(f, _as_model(layers), skip_mismatch)


def save_weights_to_hdf5_group(f: Any, layers: Iterable[Any]) -> None:
    _hdf5.save_weights_to_hdf5_group(f, _as_model(layers))


def _as_model(layers: Iterable[Any]) -> SimpleNamespace:
    listed = list(layers)
    return SimpleNamespace(
        layers=listed, _flatten_layers=lambda: listed, _trainable_weights=[], _non_trainable_weights=[]
    )
