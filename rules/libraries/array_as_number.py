"""An array of one element is used as a number, which NumPy now refuses."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.array_ranks import least_rank, shape_rank
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import value_of

_CONVERSION = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?(.)")
_MATH = [f"math.{name}" for name in ("ceil", "exp", "fabs", "floor", "isinf", "isnan", "log", "log10", "sqrt")]


@rule("TFM309", "array-as-number")
def check(module: Module) -> Iterator[Finding]:
    if module.settings.target_version == "2.15":
        return
    for value in (*_converted(module), *_formatted(module), *_stored_as_elements(module)):
        if least_rank(module, value) and will_break(module, value):
            message = "NumPy no longer takes an array of one element for a number"
            yield Finding(value, message, Fix("take its item", partial(_take_item, value)))


def _converted(module: Module) -> Iterator[ast.expr]:
    words = [word for name in ("float", "int") for word in module.index.loads.get(name, ())]
    calls = [module.call_of(word) for word in words if not module.bindings(word)]
    return (call.args[0] for call in (*calls, *module.calls(*_MATH)) if call and len(call.args) == 1)


def _formatted(module: Module) -> Iterator[ast.expr]:
    for node in module.nodes(ast.BinOp):
        match node:
            case ast.BinOp(left=ast.Constant(value=str() as text), op=ast.Mod(), right=right):
                kinds = [kind for kind in _CONVERSION.findall(text) if kind != "%"]
                values = right.elts if isinstance(right, ast.Tuple) else [right]
                if len(kinds) == len(values):
                    yield from (value for kind, value in zip(kinds, values, strict=True) if kind in "diueEfFgG")


def _stored_as_elements(module: Module) -> Iterator[ast.expr]:
    for node in module.nodes(ast.Assign):
        match node.targets:
            case [ast.Subscript(value=array, slice=index)]:
                parts = index.elts if isinstance(index, ast.Tuple) else [index]
                rank = shape_rank(module, value_of(module, array))
                if rank == len(parts) and all(_is_integer(module, part) for part in parts):
                    yield node.value


def _is_integer(module: Module, index: ast.expr) -> bool:
    if isinstance(index, ast.Name):
        loops = [module.parent(binding) for binding in module.bindings(index)]
        counts = (isinstance(loop, ast.For) and module.text(loop.iter).startswith("range(") for loop in loops)
        return bool(loops) and all(counts)
    return isinstance(index, ast.Constant) and type(index.value) is int


def _take_item(value: ast.expr, edit: Editor) -> None:
    is_atom = isinstance(value, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
    edit.wrap(value, "" if is_atom else "(", ".item()" if is_atom else ").item()")
