"""How compat.v1 names that need no analysis are written in TF2."""

from __future__ import annotations

import ast
from functools import cache
from typing import Any

from tf2migrate.api import table
from tf2migrate.native.record.trace import Late, Pieces
from tf2migrate.semantic.module import Module

_TABLE = table.Table("native.tsv")
CONTRIB_LAYERS = ("tf1_support.layers", "tf1_support.slim", "tf_slim")
SUPPORT_WITHOUT_A_GRAPH = tuple(
    f"tf1_support.{name}"
    for name in ("flags", "hparams", "input_data", "old_", "preprocessing", "py2", "ragged", "scipy_misc")
)
TEMPLATE_CLASSES = ("tf1_support.template.TemplateModule", "tf1_support.template_layer.TemplateLayer")

# TF2 functions that compute the same as their v1 namesakes, once each argument is matched by name.
_SAME_NAME = """
argmax argmin boolean_mask constant convert_to_tensor expand_dims gather gather_nd norm ones_like pad shape size
squeeze transpose zeros_like reverse_sequence scalar_mul reduce_all reduce_any reduce_logsumexp reduce_max
reduce_mean reduce_min reduce_prod reduce_sum math.argmax math.argmin math.count_nonzero math.reduce_all
math.reduce_any math.reduce_logsumexp math.reduce_max math.reduce_mean math.reduce_min math.reduce_prod
math.reduce_sum math.confusion_matrix math.l2_normalize math.softmax math.log_softmax linalg.norm nn.avg_pool nn.conv1d
nn.conv2d nn.conv3d nn.conv2d_transpose nn.embedding_lookup nn.in_top_k nn.l2_normalize nn.log_softmax nn.max_pool
nn.moments nn.softmax nn.softplus nn.sigmoid_cross_entropy_with_logits nn.sparse_softmax_cross_entropy_with_logits
nn.weighted_cross_entropy_with_logits nn.dropout nn.softmax_cross_entropy_with_logits nn.nce_loss nn.depth_to_space
nn.space_to_depth strings.to_number io.decode_raw io.decode_csv io.parse_example io.parse_single_example
"""
ADAPTED = {name: name for name in _SAME_NAME.split()} | {
    "arg_max": "argmax", "arg_min": "argmin", "count_nonzero": "math.count_nonzero", "nn.max_pool": "nn.max_pool2d",
    "confusion_matrix": "math.confusion_matrix", "multinomial": "random.categorical", "math.softmax": "nn.softmax",
    "random.multinomial": "random.categorical", "string_to_number": "strings.to_number", "decode_raw": "io.decode_raw",
    "nn.softmax_cross_entropy_with_logits_v2": "nn.softmax_cross_entropy_with_logits", "decode_csv": "io.decode_csv",
    "parse_example": "io.parse_example", "parse_single_example": "io.parse_single_example",
    "nn.avg_pool": "nn.avg_pool2d", "math.log_softmax": "nn.log_softmax",
}  # fmt: skip
_RENAMED_PARAMETERS = {
    "reduction_indices": "axis", "keep_dims": "keepdims", "dim": "axis", "dimension": "axis", "squeeze_dims": "axis",
    "filter": "filters", "value": "input", "targets": "labels", "tensor": "input", "output_dtype": "dtype",
    "input_tensor": "input", "string_tensor": "input", "keep_prob": "rate", "preferred_dtype": "dtype_hint",
}  # fmt: skip
_WITHOUT_EFFECT = {"use_cudnn_on_gpu", "optimize", "validate_indices", "verify_shape"}
# Safe to pass around as functions of one tensor.
_ACTIVATIONS = {"nn.softmax", "nn.softplus", "nn.log_softmax"}
_CASTS = {"to_float": "float32", "to_double": "float64", "to_int32": "int32", "to_int64": "int64"}
# Renamed without a change to their positional parameters.
_MOVED = {
    "gfile.Exists": "exists", "gfile.MakeDirs": "makedirs", "gfile.MkDir": "mkdir", "gfile.Glob": "glob",
    "gfile.IsDirectory": "isdir", "gfile.ListDirectory": "listdir", "gfile.Remove": "remove", "gfile.Copy": "copy",
    "gfile.Rename": "rename", "gfile.DeleteRecursively": "rmtree", "gfile.Stat": "stat", "gfile.Walk": "walk",
    "gfile.FastGFile": "GFile",
}  # fmt: skip
_LOGGING = {"info", "warn", "warning", "error", "debug", "fatal"}
_LEVELS = {"DEBUG", "INFO", "WARN", "ERROR", "FATAL"}
_ORDINARY = (
    "gfile.", "io.gfile.", "logging.", "flags.", "app.flags.", "errors.", "compat.as_", "python_io.", "get_logger",
    "train.latest_checkpoint", "train.get_checkpoint_state", "train.Example", "train.Feature", "train.BytesList",
    "train.Int64List", "train.FloatList", "io.TFRecord", "test.is_", "test.gpu_", "train.summary_iterator",
    "FixedLenFeature", "VarLenFeature", "io.FixedLenFeature", "io.VarLenFeature", "TensorShape", "as_dtype",
    "__version__", "VERSION", "config.", "keras.datasets.", "keras.utils.to_categorical",
)  # fmt: skip
_RUN_EAGERLY = (
    "losses.",
    "distributions.",
    "tensorflow_probability.",
    "train.",
    "data.",
    "Tensor",
    "nest.",
    "tf1_support.datasets",
    "tf1_support.seq2seq_loss",
)
_GRAPH_ONLY_WORDS = ("get_", "add_", "queue", "Queue", "producer", "Session", "Saver", "Supervisor", "Iterator")
_PRIVATE_HOMES = ("python.framework.ops", "python.ops.math_ops", "python.ops.array_ops", "python.ops.control_flow_ops")
HARMLESS = ("device", "name_scope", "print", "is_tensor", "executing_eagerly", "function")


def quoted(text: str) -> Late:
    return Late(lambda speller: speller.quoted(text))


def public_name(name: str) -> str:
    """Without "tensorflow.", and without the private module that some programs take an op from."""
    name = name.removeprefix("tensorflow.")
    home, _, last = name.rpartition(".")
    is_public = role(last) == "op" or last in ("reset_default_graph", "cond")
    return last if home in _PRIVATE_HOMES and is_public else name


@cache
def _row(name: str) -> list[str]:
    return _TABLE.get(name) or ["-", "-", "-"]


def role(name: str) -> str:
    """ "op", "random", "dtype", or "-" for anything else."""
    return _row(name)[0]


def parameters(name: str) -> list[str]:
    return _row(name)[2].split()


def is_ordinary_python(name: str) -> bool:
    """Whether it has nothing to do with a graph."""
    return name.startswith(_ORDINARY) or role(name) == "dtype"


def works_without_a_graph(name: str) -> bool:
    if is_ordinary_python(name) or role(name) != "-" or name.startswith("app."):
        return True
    if name.startswith("train.") and not name.endswith("Optimizer"):
        return False
    return name.startswith(_RUN_EAGERLY) and not any(word in name for word in _GRAPH_ONLY_WORDS)


def respell(name: str, call: ast.Call | None) -> Pieces | None:
    """The reference's new text, where the arguments of `call` can stay as they are."""
    if name in _MOVED and not (call and call.keywords):
        return [f"{{tf}}.io.gfile.{_MOVED[name]}"]
    if name.startswith(("flags", "app.flags")):
        return ["{absl.flags}" + name.removeprefix("app.").removeprefix("flags")]
    if name.startswith("logging."):
        member = name.removeprefix("logging.")
        if member in _LOGGING:
            return [f"{{tf}}.get_logger().{'warning' if member == 'warn' else member}"]
        if member == "set_verbosity":
            return ["{tf}.get_logger().setLevel"]
        if member in _LEVELS:
            return [f"{{logging}}.{member}"]
    if name in ("__version__", "VERSION") or name.startswith(("__version__.", "VERSION.")):
        return ["{tf}.__version__" + name.removeprefix("__version__").removeprefix("VERSION")]
    if _row(name)[1] != "-":
        return [f"{{tf}}.{_row(name)[1]}"]
    if (name in _ACTIVATIONS and not call) or name.startswith(("data.Dataset.", "data.TextLine", "data.TFRecordD")):
        return [f"{{tf}}.{name}"]
    found = table.lookup(f"tensorflow.{name}")
    same = found and found.status is table.Status.SAME and (not found.is_module or found.name.endswith(name))
    return [f"{{tf}}.{name}"] if same else None


def adapt(module: Module, name: str, call: ast.Call) -> dict[ast.AST, Pieces]:
    """New text for the call, or for its parts. Empty if it has to stay as it is."""
    if any(isinstance(arg, ast.Starred) for arg in call.args) or any(k.arg is None for k in call.keywords):
        return {}
    given: dict[str, Any] = dict(zip(parameters(name), call.args, strict=False))
    given |= {str(keyword.arg): keyword for keyword in call.keywords}
    values = {old: part.value if isinstance(part, ast.keyword) else part for old, part in given.items()}
    if name in _CASTS and "x" in values:
        named = [", name=", values["name"]] if "name" in values else []
        return {call: ["{tf}.cast(", values["x"], f", {{tf}}.{_CASTS[name]}", *named, ")"]}
    if name == "nn.xw_plus_b" and len(values) == 3:
        return {
            call: ["{tf}.nn.bias_add({tf}.matmul(", values["x"], ", ", values["weights"], "), ", values["biases"], ")"]
        }
    if name == "where" and list(values) == ["condition"]:
        return {call.func: ["{tf}.where"]}
    if name == "app.run":
        main = [] if call.args or any(k.arg == "main" for k in call.keywords) else ["main"]
        return (
            {call: ["{absl.app}.run(main)"]}
            if main and not call.keywords
            else {}
            if main
            else {call.func: ["{absl.app}.run"]}
        )
    return _match_parameters(name, call, given, values) if name in ADAPTED else {}


def _match_parameters(
    name: str, call: ast.Call, given: dict[str, Any], values: dict[str, ast.expr]
) -> dict[ast.AST, Pieces]:
    new_names = parameters(f"v2.{ADAPTED[name]}")
    parts: dict[ast.AST, Pieces] = {}
    by_position = True
    for position, (old, part) in enumerate(given.items()):
        value: Pieces = [values[old]]
        new = old if old in new_names else _RENAMED_PARAMETERS.get(old, old)
        if old in _WITHOUT_EFFECT or (new not in new_names and getattr(values[old], "value", 0) is None):
            parts[part], by_position = [], False
            continue
        if new not in new_names or (new != old and new in given):
            return {}
        if old == "keep_prob":
            simple = isinstance(values[old], ast.Name | ast.Attribute | ast.Constant | ast.Call | ast.Subscript)
            value, by_position = ["1 - ", *(value if simple else ["(", *value, ")"])], False
        elif old == "labels" and name == "nn.softmax_cross_entropy_with_logits":
            value = ["{tf}.stop_gradient(", *value, ")"]
        by_position &= not isinstance(part, ast.keyword) and new_names[position] == new
        parts[part] = value if by_position else [f"{new}=", *value]
    head: Pieces = [f"{{tf}}.{ADAPTED[name]}"]
    if all(parts.values()) and all(isinstance(part, ast.keyword) or new == [part] for part, new in parts.items()):
        changed: dict[ast.AST, Pieces] = {
            part: new
            for part, new in parts.items()
            if isinstance(part, ast.keyword) and new != [f"{part.arg}=", part.value]
        }
        return {call.func: head, **changed}
    spelled: Pieces = [piece for new in parts.values() if new for piece in (", ", *new)]
    return {call: [*head, "(", *spelled[1:], ")"]}


def is_package(name: str) -> bool:
    found = table.lookup(name)
    return (found.is_module and found.name == name) if found else name.count(".") <= 1
