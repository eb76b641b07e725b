"""Whether a number, an array or a tensor holds integers or floats."""

from __future__ import annotations

import ast
from enum import Enum

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, dotted, value_of


class Kind(Enum):
    INTEGER = "integer"
    FLOAT = "float"


def _names(module: str, words: str) -> set[str]:
    return {f"{module}.{word}" for word in words.split()}


_FUNCTIONS = "ceil cos exp floor log log10 log1p log2 sin sqrt tan tanh"
_FLOATS = {
    *_names("math", "cos e exp fabs hypot log log10 pi pow sin sqrt tan"),
    *_names("numpy", f"{_FUNCTIONS} average e float float32 float64 linalg.norm linspace mean median pi std var"),
    *_names("numpy.random", "normal rand randn random uniform"),
    *_names("tensorflow", f"{_FUNCTIONS} erf global_norm lgamma norm rsqrt sigmoid to_double to_float"),
    *_names("tensorflow", "random_normal truncated_normal nn.l2_loss nn.sigmoid nn.softmax nn.softplus nn.tanh"),
    *_names("tensorflow.nn", "conv2d l2_normalize log_softmax sigmoid_cross_entropy_with_logits"),
    *_names("tensorflow.nn", "softmax_cross_entropy_with_logits sparse_softmax_cross_entropy_with_logits"),
    *_names("time", "clock perf_counter time"),
    *_names("random", "gauss random uniform"),
    "float",
    "tf1_support.py2.round",
    "timeit.default_timer",
}
_INTEGERS = {"int", "len", "long", "ord", "os.path.getsize", "random.randint", "tensorflow.size", "tensorflow.shape"}
# These give floats if any of their positional arguments does, or else if the first does.
_MIX = {*_names("tensorflow", "add matmul maximum minimum multiply pow squared_difference subtract"), "numpy.dot"}
_KEEP = {
    *_names("tensorflow", "abs expand_dims reduce_max reduce_mean reduce_min reduce_sum reshape square squeeze"),
    *_names("tensorflow", "nn.relu stop_gradient tile transpose"),
    *_names("numpy", "abs array asarray max min reshape square squeeze sum transpose"),
    "abs",
}
_TAKE_A_TYPE = {
    **dict.fromkeys(_names("numpy", "array asarray empty ones zeros"), 1),
    **dict.fromkeys(_names("tensorflow", "cast constant ones zeros"), 1),
    "tensorflow.placeholder": 0,
}


def kind_of(module: Module, node: ast.expr, depth: int = 12) -> Kind | None:
    def inner(part: ast.expr) -> Kind | None:
        return kind_of(module, part, depth - 1) if depth else None

    match value := value_of(module, node):
        case ast.Constant(value=int()):
            return Kind.INTEGER
        case ast.Constant(value=float()):
            return Kind.FLOAT
        case ast.UnaryOp(operand=operand):
            return inner(operand)
        case ast.BinOp(left=left, right=right):
            return _mixed([inner(left), inner(right)])
        case ast.Subscript(value=ast.Attribute(attr="shape"), slice=ast.Constant()):
            return Kind.INTEGER
        case ast.Subscript(value=whole):
            return inner(whole)
        case ast.Attribute():
            return Kind.FLOAT if module.symbol(value) in _FLOATS else None
        case ast.Call(func=ast.Attribute(attr="astype"), args=[wanted]):
            return _of_type(module, wanted)
        case ast.Call(func=ast.Attribute(attr="mean" | "std" | "total_seconds")) if not module.called(value):
            return Kind.FLOAT
        case ast.Call():
            name = (module.called(value) or dotted(value.func) or "").replace("tensorflow.math.", "tensorflow.")
            dtype = argument(value, "dtype", _TAKE_A_TYPE.get(name))
            if dtype and (name in _TAKE_A_TYPE or name in _KEEP):
                return _of_type(module, dtype)
            if name in _FLOATS or (name in _TAKE_A_TYPE and name.endswith(("ones", "zeros", "empty"))):
                return Kind.FLOAT
            if name in _MIX or name in _KEEP:
                return _mixed([inner(part) for part in value.args[: 2 if name in _MIX else 1]] or [None])
            return Kind.INTEGER if name in _INTEGERS else None
    return None


def _mixed(kinds: list[Kind | None]) -> Kind | None:
    return Kind.FLOAT if Kind.FLOAT in kinds else None if None in kinds else Kind.INTEGER


def _of_type(module: Module, dtype: ast.expr) -> Kind | None:
    word = str(dtype.value) if isinstance(dtype, ast.Constant) else module.symbol(dtype) or dotted(dtype) or ""
    word = word.rpartition(".")[2].rstrip("0123456789")
    return Kind.FLOAT if word in ("float", "double") else Kind.INTEGER if word in ("int", "uint") else None
