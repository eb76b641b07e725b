"""How many axes a NumPy array is sure to have, from the calls and the graph that made it."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Derived, Value, derived
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, constant, last_word, words_in

_MOST_AXES = 8  # keeps a loop that adds an axis from having answers without end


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
    *_names("numpy", "abs array asarray ceil clip exp floor log mod real round sign sqrt square"),
    *_names("tensorflow", "Variable abs add cast constant exp identity multiply round sigmoid sqrt square subtract"),
    *_names("tensorflow.nn", "bias_add relu sigmoid softmax tanh"),
}
_DROP_AN_AXIS = {*_names("numpy", "argmax argmin"), *_names("tensorflow", "argmax argmin")}
_SIZES = {"shape", "size", "ndim"}
_PLAIN_TYPES = {"bool", "bytes", "float", "int", "str", "six", "string_types", "integer_types"}
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)


class Rank(NamedTuple):
    least: int
    is_tensor: bool = False


def ranks(module: Module, node: ast.expr) -> frozenset[Rank | None]:
    return flow.infer(module, node, _RANKS)


def shape_rank(module: Module, call: ast.AST) -> int:
    """The length of the shape written in a call such as `np.zeros((2, 3))`, or 0."""
    place = _SHAPED.get(module.called(call) or "")
    shape = argument(call, *place) if place and isinstance(call, ast.Call) else None
    found = flow.sources(module, shape) if shape else None
    return min((_length(made) for _, made in found.sites), default=0) if found and found.complete else 0


def has_one_element(module: Module, call: ast.AST) -> bool:
    """For a call such as `np.random.choice(numbers, 1)`."""
    place = _SHAPED.get(module.called(call) or "")
    return (
        isinstance(call, ast.Call) and place is not None and constant(module, argument(call, *place)) in (1, (1,), [1])
    )


def _length(shape: ast.AST) -> int:
    match shape:
        case ast.List(elts=sizes) | ast.Tuple(elts=sizes):
            return 0 if any(isinstance(size, ast.Starred) for size in sizes) else len(sizes)
        case ast.Constant(value=int()) | ast.Call(func=ast.Name(id="len" | "int")):
            return 1
    return 0


def _known_to_be_plain(module: Module) -> set[ast.AST]:
    """The reads under an `if isinstance(x, str)`, which no array gets to."""
    found: set[ast.AST] = set()
    for choice in module.nodes(ast.If) if "isinstance" in module.index.loads else ():
        match choice.test:
            case ast.Call(func=ast.Name(id="isinstance"), args=[ast.Name() as tested, kinds]):
                if words_in(kinds) <= _PLAIN_TYPES:
                    inside = (node for statement in choice.body for node in ast.walk(statement))
                    reads = (node for node in inside if isinstance(node, ast.Name) and type(node.ctx) is ast.Load)
                    found.update(read for read in reads if module.bindings(read) == module.bindings(tested) != [])
    return found


class _Ranks(flow.Domain):
    def stops_at(self, value: Value) -> bool:
        return getattr(value.node, "attr", "") in _SIZES or value.node in value.module.memo(_known_to_be_plain)

    def of(self, made: Value) -> Hashable | Derived:
        module, node = made.module, made.node
        match node:
            case ast.Call(func=ast.Attribute(attr="run"), args=[fetches, *_]) if not module.called(node):
                return derived(_fetched, made.at(fetches, made.path))
            case ast.Call() if made.path and module.called(node) == "scipy.io.loadmat":
                is_squeezed = argument(node, "squeeze_me") or argument(node, "simplify_cells")
                return None if is_squeezed else Rank(max(3 - len(made.path), 0))
            case _ if made.path:
                return derived(partial(_shifted, -len(made.path)), made.at(node))
            case ast.Constant(value=None):
                return flow.NEVER
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return derived(partial(_shifted, 0), made.at(operand))
            case ast.Subscript(value=array, slice=index):
                parts = index.elts if isinstance(index, ast.Tuple) else [index]
                added = sum(
                    constant(module, part, 0) is None or module.symbol(part) == "numpy.newaxis" for part in parts
                )
                dropped = sum(not isinstance(part, ast.Slice) for part in parts) - added
                return derived(partial(_shifted, added - dropped), made.at(array))
            case ast.Call():
                return _of_function(made, name) if (name := module.called(node)) else _of_method(made)
        sides = flow.operation(made)
        return derived(_broadcast, sides[0], sides[2]) if sides and isinstance(sides[1], _ARITHMETIC) else None


_RANKS = _Ranks()


def _of_function(made: Value, name: str) -> Hashable | Derived:
    module, call, is_tensor = made.module, made.node, not name.startswith("numpy.")
    if rank := shape_rank(module, call) or 2 * (name in _MATRICES):
        return Rank(rank, is_tensor)
    if name in ("numpy.random.rand", "numpy.random.randn"):
        return Rank(sum(not isinstance(size, ast.Starred) for size in call.args)) if call.args else None
    if name in ("numpy.arange", "numpy.linspace"):
        return Rank(1)
    if name == "numpy.searchsorted" and call.args[1:]:
        return derived(partial(_shifted, 0), made.at(call.args[1]))
    if name in _KEEP_RANK and call.args:
        least = int(isinstance(call.args[0], ast.List))
        return derived(lambda given: Rank(max(given.least if given else 0, least), is_tensor), made.at(call.args[0]))
    axis = constant(module, argument(call, "axis", 1)) if name in _DROP_AN_AXIS and call.args else None
    if isinstance(axis, int):
        return derived(
            lambda given: Rank(max(axis, given.least - 1 if given else 0, 0), is_tensor), made.at(call.args[0])
        )
    return None


def _of_method(made: Value) -> Hashable | Derived:
    match made.node:
        case ast.Call(func=ast.Attribute(attr="eval" | "numpy", value=tensor)):
            return derived(_fetched, made.at(tensor))
        case ast.Call(func=ast.Attribute(attr="flatten" | "ravel"), args=[]):
            return Rank(1)
        case ast.Call(func=ast.Attribute(attr="reshape"), args=[_, _, *_] as sizes):
            return Rank(sum(not isinstance(size, ast.Starred) for size in sizes))
        case ast.Call(func=ast.Attribute(attr="predict", value=model)):
            models = [
                (home, each.func) for home, each in flow.origins(made.module, model) if isinstance(each, ast.Call)
            ]
            if any(home.keras_symbol(maker) and last_word(maker) == "Sequential" for home, maker in models):
                return Rank(2)
    return None


def _fetched(tensor: Rank | None) -> Rank | None:
    return Rank(tensor.least) if tensor and tensor.is_tensor else None


def _shifted(axes: int, rank: Rank | None) -> Rank | None:
    return rank and rank._replace(least=rank.least and min(max(rank.least + axes, 0), _MOST_AXES))


def _broadcast(*sides: Rank | None) -> Rank | None:
    known = [side for side in sides if side]
    return Rank(max(side.least for side in known), any(side.is_tensor for side in known)) if known else None
