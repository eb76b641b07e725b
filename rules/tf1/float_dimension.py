"""A shape holds a float such as `width / 2`, which TF1 took if it was whole."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.callers import passed_for
from tf2migrate.semantic.values import argument, value_of

_SHAPE_POSITIONS = {
    "tensorflow.get_variable": 1,
    "tensorflow.get_local_variable": 1,
    "tensorflow.placeholder": 1,
    "tensorflow.placeholder_with_default": 1,
    "tensorflow.ensure_shape": 1,
    "tensorflow.TensorShape": 0,
    "tensorflow.TensorSpec": 0,
}
_CELLS = [f"tensorflow.nn.rnn_cell.{name}Cell" for name in ("BasicLSTM", "BasicRNN", "GRU", "LSTM")]
_GIVE_FLOATS = {"numpy.ceil", "numpy.floor", "numpy.sqrt", "math.sqrt", "math.pow"}


@rule("TFM220", "float-dimension")
def check(module: Module) -> Iterator[Finding]:
    for call, shape in _shapes(module):
        listed = value_of(module, shape)
        for size in listed.elts if isinstance(listed, ast.List | ast.Tuple) else [shape]:
            is_required = module.called(call) == "tensorflow.get_variable" and size is not shape
            given = passed_for(module, size) if is_required else ()
            if dialect_of(module) is Dialect.TF1 and any(_is_float(*site) for site in [(module, size), *given]):
                yield Finding(size, "TF2 refuses a float as a dimension", Fix("convert it", partial(_convert, size)))


def _shapes(module: Module) -> Iterator[tuple[ast.Call, ast.expr]]:
    found = [
        (c, argument(c, "shape", _SHAPE_POSITIONS[module.called(c) or ""])) for c in module.calls(*_SHAPE_POSITIONS)
    ]
    found += [(call, argument(call, "shape", 0)) for call in module.method_calls("set_shape")]
    found += [(call, argument(call, "num_units", 0)) for call in module.calls(*_CELLS)]
    return ((call, shape) for call, shape in found if shape)


def _is_float(module: Module, node: ast.expr, depth: int = 6) -> bool:
    match value_of(module, node):
        case ast.BinOp(op=ast.Div()):
            return True
        case ast.BinOp(left=left, right=right) if depth:
            return _is_float(module, left, depth - 1) or _is_float(module, right, depth - 1)
        case ast.Constant(value=float()):
            return True
        case ast.Call(args=[first, *_]) as call:
            return module.called(call) in _GIVE_FLOATS and not isinstance(first, ast.List | ast.Tuple)
    return False


def _convert(size: ast.expr, edit: Editor) -> None:
    edit.wrap(size, "int(", ")")
