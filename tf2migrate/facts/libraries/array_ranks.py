"""How many axes a NumPy array is sure to have, from the calls and the graph that made it."""

from __future__ import annotations

import ast

from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, constant, value_of, writes

_MOST_STEPS_FOLLOWED = 24  # a fork costs three


def _names(package: str, words: str) -> list[str]:
    return [f"{package}.{word}" for word in words.split()]


# Each gives the keyword and the position of its shape.
_SHAPED = {
    **dict.fromkeys(_names("numpy", "zeros ones empty full"), ("shape", 0)),
    **dict.fromkeys(_names("numpy.random", "random random_sample standard_normal"), ("size", 0)),
    **dict.fromkeys(_names("numpy.random", "normal uniform randint binomial"), ("size", 2)),
    "numpy.random.choice": ("size", 1),
    **dict.fromkeys(_names("tensorflow", "zeros ones random_normal random_uniform truncated_normal"), ("shape", 0)),
    **dict.fromkeys(_names("tensorflow.random", "normal uniform truncated_normal"), ("shape", 0)),
    **dict.fromkeys(_names("tensorflow", "get_variable placeholder reshape"), ("shape", 1)),
    "tensorflow.constant": ("shape", 2),
}
_MATRICES = {
    *_names("tensorflow", "matmul layers.dense multinomial random.categorical contrib.layers.fully_connected"),
    *_names("tf1_support", "layers.fully_connected slim.fully_connected"),
}
_KEEP_RANK = {
    *_names("numpy", "abs array asarray ceil clip exp floor log real round sign sqrt square"),
    *_names("tensorflow", "Variable abs add cast constant exp identity multiply round sigmoid sqrt square subtract"),
    *_names("tensorflow.nn", "bias_add relu sigmoid softmax tanh"),
}
_DROP_AN_AXIS = {*_names("numpy", "argmax argmin"), *_names("tensorflow", "argmax argmin")}


def least_rank(module: Module, node: ast.expr, in_graph: bool = False, depth: int = _MOST_STEPS_FOLLOWED) -> int:
    """0 unless the value is an array with axes. With `in_graph`, the same for a tensor."""
    if depth <= 0:
        return 0
    if fetch := _unpacked_fetch(module, node) or _callback_fetch(module, node):
        return least_rank(module, fetch, True, depth - 1)
    match value_of(module, node):
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow(), right=right):
            return max(least_rank(module, side, in_graph, depth - 3) for side in (left, right))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return least_rank(module, operand, in_graph, depth - 1)
        case ast.Subscript(value=array, slice=index):
            parts = index.elts if isinstance(index, ast.Tuple) else [index]
            if (file := value_of(module, array)) in module.calls("scipy.io.loadmat"):
                return 0 if in_graph or "squeeze" in module.text(file) or "simplify" in module.text(file) else 2
            added = sum(module.text(part) == "None" or module.symbol(part) == "numpy.newaxis" for part in parts)
            dropped = sum(not isinstance(part, ast.Slice) for part in parts) - added
            rank = least_rank(module, array, in_graph, depth - 1)
            return rank and max(rank - dropped + added, 0)
        case ast.Call() as call:
            return _rank_of_call(module, call, in_graph, depth - 1)
        case ast.Attribute(attr=attribute) as read if in_graph and not module.symbol(read):
            # A model's tensor, read from outside its class.
            stored = [module.assigned(use) for use in module.attributes(attribute) if isinstance(use.ctx, ast.Store)]
            return min((least_rank(module, value, True, depth - 3) if value else 0 for value in stored), default=0)
    return 0


def shape_rank(module: Module, call: ast.expr) -> int:
    """The length of the shape written in a call such as `np.zeros((2, 3))`, or 0."""
    place = _SHAPED.get(module.called(call) or "")
    shape = argument(call, *place) if place and isinstance(call, ast.Call) else None
    match shape and value_of(module, shape):
        case ast.List(elts=sizes) | ast.Tuple(elts=sizes):
            return 0 if any(isinstance(size, ast.Starred) for size in sizes) else len(sizes)
        case ast.Constant(value=int()) | ast.Call(func=ast.Name(id="len" | "int")):
            return 1
    return 0


def _rank_of_call(module: Module, call: ast.Call, in_graph: bool, depth: int) -> int:
    name = module.called(call) or ""
    if not name:
        return 0 if in_graph else _rank_of_method_call(module, call, depth)
    if name.startswith("numpy.") == in_graph:
        return 0
    if rank := shape_rank(module, call) or 2 * (name in _MATRICES):
        return rank
    if name in ("numpy.random.rand", "numpy.random.randn"):
        return sum(not isinstance(size, ast.Starred) for size in call.args)
    if name == "numpy.searchsorted" and call.args[1:]:
        return least_rank(module, call.args[1], depth=depth)
    if name in _KEEP_RANK and call.args:
        return least_rank(module, call.args[0], in_graph, depth) or int(isinstance(call.args[0], ast.List))
    axis = constant(module, argument(call, "axis", 1)) if name in _DROP_AN_AXIS and call.args else None
    return max(axis, least_rank(module, call.args[0], in_graph, depth) - 1, 0) if isinstance(axis, int) else 0


def _rank_of_method_call(module: Module, call: ast.Call, depth: int) -> int:
    match call:
        case ast.Call(func=ast.Attribute(attr="run"), args=[tensor, *_]):
            return least_rank(module, tensor, True, depth)
        case ast.Call(func=ast.Attribute(attr="eval" | "numpy", value=tensor)):
            return least_rank(module, tensor, True, depth)
        case ast.Call(func=ast.Attribute(attr="flatten" | "ravel"), args=[]):
            return 1
        case ast.Call(func=ast.Attribute(attr="reshape"), args=[_, _, *_] as sizes):
            return sum(not isinstance(size, ast.Starred) for size in sizes)
        case ast.Call(func=ast.Attribute(attr="predict", value=model)):
            made = value_of(module, model)
            name = module.keras_symbol(made.func) if isinstance(made, ast.Call) else None
            return 2 if name and name.endswith("Sequential") else 0
    return 0


def _unpacked_fetch(module: Module, node: ast.expr) -> ast.expr | None:
    """For `b` after `a, b = sess.run([x, y])`, the tensor `y`."""
    match writes(module, node) if isinstance(node, ast.Name) else []:
        case [ast.Name() as target]:
            match module.statement(target):
                case ast.Assign(
                    targets=[ast.Tuple(elts=names) | ast.List(elts=names)],
                    value=ast.Call(
                        func=ast.Attribute(attr="run"), args=[ast.List(elts=fetches) | ast.Tuple(elts=fetches), *_]
                    ),
                ) if target in names and len(names) == len(fetches):
                    return fetches[names.index(target)]
    return None


def _callback_fetch(module: Module, node: ast.expr) -> ast.expr | None:
    """For a parameter of the `loss_callback` of SciPy's optimizer interface, the tensor that is fetched for it."""
    match module.bindings(node) if isinstance(node, ast.Name) else []:
        case [ast.arg() as parameter] if function := module.enclosing(parameter, ast.FunctionDef):
            parameters = [each for each in function.args.args if each.arg != "self"]
            for call in module.method_calls("minimize"):
                callback, fetches = argument(call, "loss_callback"), argument(call, "fetches")
                is_called = callback and module.text(callback).rpartition(".")[2] == function.name
                if is_called and isinstance(fetches, ast.List) and parameter in parameters[: len(fetches.elts)]:
                    return fetches.elts[parameters.index(parameter)]
    return None
