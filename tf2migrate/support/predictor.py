"""`tf.contrib.predictor`: a SavedModel as a function from a dict of arrays to a dict of arrays."""

from __future__ import annotations

import os
from typing import Any

import tensorflow.compat.v1 as tf

__all__ = ["Predictor", "from_saved_model"]


class Predictor:
    def __init__(self, session: tf.Session, inputs: dict[str, str], outputs: dict[str, str]) -> None:
        self.session = session
        self.graph = session.graph
        self.feed_tensors = {key: self.graph.get_tensor_by_name(name) for key, name in inputs.items()}
        self.fetch_tensors = {key: self.graph.get_tensor_by_name(name) for key, name in outputs.items()}

    def __call__(self, input_dict: dict[str, Any]) -> dict[str, Any]:
        if unexpected := set(input_dict) - set(self.feed_tensors):
            raise ValueError(f"Got unexpected keys in input_dict: {unexpected}; expected {set(self.feed_tensors)}")
        feeds = {self.feed_tensors[key]: value for key, value in input_dict.items() if value is not None}
        return self.session.run(self.fetch_tensors, feeds)


def from_saved_model(
    export_dir: Any,
    signature_def_key: str | None = None,
    signature_def: Any = None,
    input_names: dict[str, str] | None = None,
    output_names: dict[str, str] | None = None,
    tags: str | None = None,
    graph: tf.Graph | None = None,
    config: tf.ConfigProto | None = None,
) -> Predictor:
    """`tags` is separated by commas. Without a key, a signature or names, the default serving signature is used."""
    if sum(choice is not None for choice in (signature_def_key, signature_def, input_names or output_names)) > 1:
        raise ValueError("Pass only one of signature_def_key, signature_def, and input_names with output_names")
    with (graph or tf.Graph()).as_default():
        session = tf.Session(config=config)
        loaded = tf.saved_model.load(session, (tags or tf.saved_model.SERVING).split(","), os.fsdecode(export_dir))
    if input_names and output_names:
        return Predictor(session, input_names, output_names)
    if signature_def is None:
        key = signature_def_key or tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY
        if key not in loaded.signature_def:
            raise ValueError(f"No signature {key!r} in {export_dir}; it has {sorted(loaded.signature_def)}")
        signature_def = loaded.signature_def[key]
    inputs = {key: tensor.name for key, tensor in signature_def.inputs.items()}
    return Predictor(session, inputs, {key: tensor.name for key, tensor in signature_def.outputs.items()})
