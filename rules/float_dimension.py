"""A shape holds a float such as `width / 2`, which TF1 took if it was whole."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.analysis.values import argument, dotted, value_of
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule

_SHAPE_POSITIONS = {
    "tensorflow.get_variable": 1,
    "tensorflow.get_local_variable": 1,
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
            is_float = _is_float(module, size) or (is_required and _is_given_a_float(module, size))
            if is_float and module.dialect is Dialect.TF1:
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


def _is_given_a_float(module: Module, size: ast.expr) -> bool:
    """Whether it is a parameter, and a call in this module or one that imports it passes a quotient for it."""
    match module.bindings(size) if isinstance(size, ast.Name) else []:
        case [ast.arg() as parameter] if function := module.enclosing(parameter, ast.FunctionDef):
            names = [item.arg for item in function.args.args if item.arg != "self"]
            place = names.index(parameter.arg) if parameter.arg in names else None
            wanted = {(function.name, parameter.arg), (function.name, place)}
            project = module.project
            callers = [path for path in project.graph.importers(module.path) if project.mentions(path, function.name)]
            passed = [module.memo(_quotients_passed), *(project.fact(path, _quotients_passed) for path in callers)]
            return any(wanted & found for found in passed if found)
    return False


def _quotients_passed(module: Module) -> set[tuple[str, str | int | None]]:
    """Each called name with the keyword or position at which it gets a quotient."""
    found: set[tuple[str, str | int | None]] = set()
    for quotient in (node for node in module.nodes(ast.BinOp) if isinstance(node.op, ast.Div)):
        holder = module.parent(quotient)
        call = module.parent(holder) if isinstance(holder, ast.keyword) else holder
        if isinstance(call, ast.Call) and call.func is not quotient:
            place = holder.arg if isinstance(holder, ast.keyword) else call.args.index(quotient)
            found.add(((dotted(call.func) or "").rpartition(".")[2], place))
    return found


def _convert(size: ast.expr, edit: Editor) -> None:
    edit.wrap(size, "int(", ")")
