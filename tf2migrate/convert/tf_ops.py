"""What TensorFlow's ops are: their definitions, and which of them may be run."""

import re
from functools import cache
from typing import Any

import tensorflow as tf

NodeDef = Any
VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
RANDOM = ("RandomUniform", "RandomStandardNormal", "TruncatedNormal")
# What ends an input pipeline: its results become the model's inputs.
_PIPELINE = re.compile(
    r"QueueDequeue.*|IteratorGetNext(Sync)?|Unstage|Parse(Single)?(Sequence)?Example(V2)?|Decode(Jpeg|Png|Bmp|Gif|Image)"
    r"|Mfcc|AudioSpectrogram"
)
_CALLS_PYTHON = ("PyFunc", "PyFuncStateless", "EagerPyFunc")
_READS_FILES = ("ReadFile", "MatchingFiles")
# Not all of these are marked as stateful.
_REACHES_OUT = re.compile(
    r"File|^Save|^Restore|Checkpoint|Reader|Writer|Dataset|^Debug|Rpc|Proto|^Immutable|Remap|^Abort|^Xla|Summary|^_"
    r"|Collective|Nccl|TPU|CandidateSampler|^Send|^Recv|SessionTensor|SessionHandle"
)
_HARMLESS_STATE = re.compile(
    r"TensorArray(Read|Write|Scatter|Gather|Concat|Size)?V3|ReadVariableOp|ResourceGather|VariableShape|Print|CheckNumerics"
    r"|" + "|".join((*VARIABLES, *RANDOM))
)
_CONTROL_FLOW = re.compile(r"(Ref)?(Switch|Merge|Enter|Exit|NextIteration)")


@cache
def definition(op: str) -> Any:
    """The OpDef, or None if this TensorFlow lacks the op."""
    try:
        return tf.Graph().op_def_for_type(op) if op.isidentifier() else None
    except (tf.errors.NotFoundError, RuntimeError):
        return None


def ends_pipeline(op: str) -> bool:
    return bool(_PIPELINE.fullmatch(op))


def obstacle(node: NodeDef, trusted: bool = False) -> str | None:
    """Why a node can't be run and converted."""
    op, known = node.op, definition(node.op)
    if op in _CALLS_PYTHON:
        return "calls Python code that is not in the file"
    if op in _READS_FILES:
        return None if trusted else "reads files, which needs --trust"
    if known is None:
        return "is not an op of this TensorFlow"
    if _REACHES_OUT.search(op):
        return "reaches outside the model"
    if any(attr.type in ("func", "list(func)") for attr in known.attr):
        return "runs a function of the graph's library"
    if op.startswith("CudnnRNN"):
        return "runs only on a GPU"
    if _HARMLESS_STATE.fullmatch(op) or _CONTROL_FLOW.fullmatch(op):
        return None
    if known.is_stateful or any(argument.is_ref for argument in known.input_arg):
        return "keeps or changes state"
    return None


def split_name(name: str) -> tuple[str, int]:
    """The node and output that an input names."""
    node, colon, index = name.lstrip("^").rpartition(":")
    return (node, int(index)) if colon and index.isdecimal() else (name.lstrip("^"), 0)


def data_inputs(node: NodeDef) -> list[str]:
    return [name for name in node.input if not name.startswith("^")]


def argument_types(node: NodeDef, argument: Any) -> list[int]:
    """The type of each tensor of one of an op's inputs or outputs, which may be a list."""
    if argument.type_list_attr:
        return list(node.attr[argument.type_list_attr].list.type)
    dtype = argument.type
    if argument.type_attr:
        default = next(attr.default_value for attr in definition(node.op).attr if attr.name == argument.type_attr)
        dtype = node.attr.get(argument.type_attr, default).type
    return [dtype] * (node.attr[argument.number_attr].i if argument.number_attr else 1)


def output_types(node: NodeDef) -> list[int]:
    known = definition(node.op)
    return [dtype for argument in known.output_arg for dtype in argument_types(node, argument)] if known else []
