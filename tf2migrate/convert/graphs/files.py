"""Reads a graph and its weights as data. Nothing in the file is run."""

import contextlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import message, text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tf2migrate.convert.graphs.functions import bypass_results, inline_calls
from tf2migrate.convert.job import Refusal, first_line
from tf2migrate.convert.locate import Files
from tf2migrate.convert.tf_ops import VARIABLES, NodeDef, split_name

v1 = tf.compat.v1
_LARGEST_KEPT_IN_GRAPH = 256  # elements; shape inference needs to see the small constants
_LARGEST_CONSTANT = 2**31  # elements; a few bytes of a file can ask for any number of equal ones


@dataclass
class Stored:
    nodes: dict[str, NodeDef]
    producer: int
    values: dict[str, Any] = field(default_factory=dict)  # of large constants, and of variables once read
    checkpoint: Path | None = None
    inner: set[str] = field(default_factory=set)  # nodes of inlined functions, which are no ends of the graph
    notes: list[str] = field(default_factory=list)
    trainable: set[str] | None = None  # None: the file doesn't say
    signatures: dict[str, tuple[dict[str, str], dict[str, str]]] = field(default_factory=dict)

    @cached_property
    def users(self) -> dict[str, list[NodeDef]]:
        users: dict[str, list[NodeDef]] = {name: [] for name in self.nodes}
        for node in self.nodes.values():
            for name in node.input:
                if not name.startswith("^"):
                    users[split_name(name)[0]].append(node)
        return users

    def read_variables(self, names: list[str]) -> None:
        names = [name for name in names if name not in self.values]
        if not names:
            return
        if self.checkpoint is None:
            raise Refusal(f"the graph is not frozen: {names[0]} is a variable. Name its checkpoint with --weights")
        keys = self._checkpoint_keys()
        try:
            reader = tf.train.load_checkpoint(str(self.checkpoint))
            for name in names:
                key, part = keys.get(name, (name, ""))
                if not reader.has_tensor(key):
                    raise Refusal(f"the checkpoint {self.checkpoint} has no value for the variable {name}")
                self.values[name] = _aligned(np.asarray(reader.get_tensor(key))[_slices(part)])
        except (tf.errors.OpError, ValueError, RuntimeError, IndexError) as error:
            raise Refusal(f"the checkpoint {self.checkpoint} is damaged or incomplete: {first_line(error)}") from None

    def _checkpoint_keys(self) -> dict[str, tuple[str, str]]:
        """A Saver may store a variable under another name, or as part of a larger one."""
        keys: dict[str, tuple[str, str]] = {}
        for node in self.nodes.values():
            if node.op in ("Assign", "AssignVariableOp") and len(node.input) > 1:
                maker, index = split_name(node.input[1])
                if self.nodes[maker].op == "Identity":
                    maker, index = split_name(self.nodes[maker].input[0])
                if self.nodes[maker].op == "RestoreV2":
                    key, part = (
                        self._strings(split_name(name)[0])[index].decode() for name in self.nodes[maker].input[1:3]
                    )
                    variable = split_name(node.input[0])[0]
                    if variable not in keys or key == variable:
                        keys[variable] = key, part
        return keys

    def _strings(self, name: str) -> Any:
        if name not in self.values:
            self.values[name] = tf.make_ndarray(self.nodes[name].attr["value"].tensor)
        return self.values[name]


def read(files: Files) -> Stored:
    if files.kind == "graph":
        return of_graph(_parse(files.structure, v1.GraphDef(), "TensorFlow graph"), files.structure, files.weights)
    if files.kind == "checkpoint":
        meta = _parse(files.structure, v1.MetaGraphDef(), ".meta file")
    else:
        metas = _parse(files.structure, SavedModel(), "SavedModel").meta_graphs
        if not metas:
            raise Refusal(f"{files.structure} is not a SavedModel, or is cut short")
        meta = next((each for each in metas if "serve" in each.meta_info_def.tags), metas[0])
    stored = of_graph(meta.graph_def, files.structure, files.weights)
    if "trainable_variables" in meta.collection_def:
        from tensorflow.core.framework.variable_pb2 import VariableDef

        listed = meta.collection_def["trainable_variables"]
        names = [VariableDef.FromString(each).variable_name for each in listed.bytes_list.value]
        stored.trainable = {split_name(name)[0] for name in (*names, *listed.node_list.value)}
    for key, signature in meta.signature_def.items():
        inputs, outputs = ({k: side[k].name for k in sorted(side)} for side in (signature.inputs, signature.outputs))
        if not key.startswith("__"):
            stored.signatures[key] = inputs, outputs
    return stored


def of_graph(graph: Any, path: Path, checkpoint: Path | None = None) -> Stored:
    stored = Stored({}, graph.versions.producer, checkpoint=checkpoint)
    for node, is_inner in inline_calls(graph):
        stored.inner.update([node.name] * is_inner)
        if node.op == "Const":
            _take_large_value(node, stored, path)
        # A copy, because any part of a parsed message keeps all of its memory.
        stored.nodes[node.name] = v1.NodeDef.FromString(node.SerializeToString())
    if not stored.nodes or not all(node.name and node.op for node in stored.nodes.values()):
        raise Refusal(f"{path} is not a TensorFlow graph, or is cut short")
    stored.inner |= bypass_results(stored.nodes)
    for node in stored.nodes.values():
        kept = [name for name in node.input if not name.startswith("^") or name[1:] in stored.nodes]
        node.input[:] = kept
        for name in kept:
            if split_name(name)[0] not in stored.nodes:
                raise Refusal(f"{path} is damaged or cut short: {node.name} reads {name}, which is not in it")
        if node.op in VARIABLES and "dtype" not in node.attr:
            node.attr["dtype"].type = tf.float32.as_datatype_enum
    return stored


def _take_large_value(node: NodeDef, stored: Stored, path: Path) -> None:
    tensor = node.attr["value"].tensor
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    size = np.prod(shape, dtype=float)
    if size > _LARGEST_CONSTANT:
        raise Refusal(f"{path} is damaged or too large: the constant {node.name} has the shape {tuple(shape)}")
    if size > _LARGEST_KEPT_IN_GRAPH:
        try:
            stored.values[node.name] = _aligned(tf.make_ndarray(tensor))
        except (ValueError, TypeError, KeyError):
            raise Refusal(f"{path} is damaged: the constant {node.name} does not fit its shape") from None
        del node.attr["value"]


def _aligned(array: Any) -> Any:
    """In memory of TensorFlow's own, which it can be fed without making a copy."""
    with tf.device("CPU"):
        return np.asarray(memoryview(tf.constant(array))) if array.dtype == np.float32 and array.ndim else array


def _parse(path: Path, parsed: Any, what: str) -> Any:
    content = path.read_bytes()
    with contextlib.suppress(message.DecodeError):
        parsed.ParseFromString(content)
        if parsed.ListFields():
            return parsed
    parsed.Clear()
    try:
        return text_format.Parse(content.decode("utf-8-sig"), parsed, allow_unknown_field=True)
    except (text_format.ParseError, UnicodeDecodeError, RecursionError):
        raise Refusal(f"{path} is not a {what}, or is cut short") from None


def _slices(part: str) -> Any:
    """Reads a Saver's "10 4 0,5:-": the whole shape, then the start and length on each axis."""
    spans = [span.split(",") for span in part.split()[-1].split(":")] if part else []
    return (*(slice(None) if len(s) == 1 else slice(int(s[0]), int(s[0]) + int(s[1])) for s in spans), ...)
