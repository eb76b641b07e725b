"""Whether a number, an array or a tensor holds integers or floats."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from enum import Enum

from tf2migrate.facts.libraries.builtin_names import has_future
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Derived, Value, derived
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, constant, dotted


class Kind(Enum):
    INTEGER = "integer"
    FLOAT = "float"


def _names(module: str, words: str) -> set[str]:
    return {f"{module}.{word}" for word in words.split()}


_FUNCTIONS = "ceil cos exp floor log log10 log1p log2 sin sqrt tan tanh"
_FLOATS = {
    *_names("math", "ceil cos e exp fabs floor hypot log log10 pi pow sin sqrt tan"),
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
_INTEGERS = {
    "int",
    "len",
    "long",
    "ord",
    "range",
    "xrange",
    "os.path.getsize",
    "random.randint",
    "tensorflow.size",
    "tensorflow.shape",
}
# These give floats if any of their positional arguments does, or else if the first does.
_MIX = {
    *_names("tensorflow", "add matmul maximum minimum multiply pow squared_difference subtract"),
    "numpy.dot",
    "tf1_support.py2.div",
}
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


def kind_of(module: Module, node: ast.AST) -> Kind | None:
    """None unless every source agrees."""
    kinds = flow.infer(module, node, _KINDS)
    return next(iter(kinds)) if len(kinds) == 1 else None


class _Kinds(flow.Domain):
    """An array's elements are of the array's kind, so the path to one doesn't matter to what makes arrays."""

    def stops_at(self, value: Value) -> bool:
        return isinstance(value.node, ast.Attribute) and value.node.attr == "shape"

    def of(self, made: Value) -> Hashable | Derived:
        match made.node:
            case ast.Constant(value=None):
                return flow.NEVER
            case ast.Constant(value=int() | float() as number):
                return Kind.FLOAT if isinstance(number, float) else Kind.INTEGER
            case ast.UnaryOp(op=ast.USub(), operand=operand) | ast.Subscript(value=operand):
                return derived(_mixed, made.at(operand))
            case ast.Attribute(attr="shape"):
                return Kind.INTEGER
            case ast.Attribute():
                return Kind.FLOAT if made.module.symbol(made.node) in _FLOATS else None
            case ast.Call():
                return _of_call(made)
        sides = None if made.path else flow.operation(made)  # it may have joined two lists
        if sides is None:
            return None
        left, operator, right = sides
        if isinstance(operator, ast.Div) and has_future(made.module, "division"):
            return Kind.FLOAT
        is_root = isinstance(operator, ast.Pow) and constant(made.module, right.node) not in range(100)
        return derived(_float_or_unknown if is_root else _mixed, left, right)


_KINDS = _Kinds()


def _of_call(made: Value) -> Hashable | Derived:
    module, call = made.module, made.node
    match call:
        case ast.Call(func=ast.Attribute(attr="astype"), args=[wanted]):
            return _of_type(module, wanted)
        case ast.Call(func=ast.Attribute(attr="mean" | "std" | "total_seconds")) if not module.called(call):
            return Kind.FLOAT
        case ast.Call(func=ast.Attribute(attr="run"), args=[fetches, *_]) if not module.called(call):
            return derived(_float_or_unknown, made.at(fetches, made.path))
    name = (module.called(call) or dotted(call.func) or "").replace("tensorflow.math.", "tensorflow.")
    dtype = argument(call, "dtype", _TAKE_A_TYPE.get(name))
    if dtype and (name in _TAKE_A_TYPE or name in _KEEP):
        return _of_type(module, dtype)
    if name in _FLOATS or (name in _TAKE_A_TYPE and name.endswith(("ones", "zeros", "empty"))):
        return Kind.FLOAT
    if (name in _MIX or name in _KEEP) and call.args:
        return derived(_mixed, *map(made.at, call.args[: 2 if name in _MIX else 1]))
    return Kind.INTEGER if name in _INTEGERS else None


def _mixed(*kinds: Kind | None) -> Kind | None:
    return Kind.FLOAT if Kind.FLOAT in kinds else None if None in kinds else Kind.INTEGER


def _float_or_unknown(*kinds: Kind | None) -> Kind | None:
    return Kind.FLOAT if Kind.FLOAT in kinds else None


def _of_type(module: Module, dtype: ast.expr) -> Kind | None:
    word = str(dtype.value) if isinstance(dtype, ast.Constant) else module.symbol(dtype) or dotted(dtype) or ""
    word = word.rpartition(".")[2].rstrip("0123456789")
    return Kind.FLOAT if word in ("float", "double") else Kind.INTEGER if word in ("int", "uint") else None
