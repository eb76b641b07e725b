"""An array of one element is used as a number, which NumPy now refuses."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import is_being_migrated
from tf2migrate.facts.libraries.array_ranks import Rank, has_one_element, ranks, shape_rank
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import last_word, value_of

_CONVERSION = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?(.)")
_MATH = [f"math.{name}" for name in ("ceil", "exp", "fabs", "floor", "isinf", "isnan", "log", "log10", "sqrt")]


@rule("TFM309", "array-as-number", first_look_settles=True)
def check(module: Module) -> Iterator[Finding]:
    if module.settings.target_version == "2.15" or not is_being_migrated(module):
        return
    for value in (*_converted(module), *_formatted(module), *_stored_as_elements(module)):
        found = ranks(module, value)
        if any(rank and rank.least and not rank.is_tensor for rank in found) and will_break(module, value):
            is_array = all(rank and not rank.is_tensor for rank in found)
            message = "NumPy no longer takes an array of one element for a number"
            yield Finding(value, message, Fix("take its item", partial(_take_item, value, is_array)))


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
                if any(isinstance(part, ast.Slice) or isinstance(getattr(part, "value", 0), str) for part in parts):
                    continue
                is_full_index = {shape_rank(*made) for made in flow.origins(module, array)} == {len(parts)}
                # The array may have more axes than is known, but one element fills those as its number does.
                is_full_index |= _is_single(module, node.value) and ranks(module, array) == {Rank(len(parts))}
                if is_full_index and all(_is_integer(module, part) for part in parts):
                    yield node.value


def _is_single(module: Module, value: ast.expr) -> bool:
    return has_one_element(module, value_of(module, value))


def _is_integer(module: Module, index: ast.expr) -> bool:
    made = flow.sources(module, index).values
    return bool(made) and all(
        last_word(getattr(node, "func", node)) in ("range", "xrange", "enumerate")
        if path
        else type(getattr(node, "value", None)) is int
        for _, node, path, _ in made
    )


def _take_item(value: ast.expr, is_array: bool, edit: Editor) -> None:
    if not is_array:  # it may also be a plain number
        edit.wrap(value, f"{edit.name('numpy.asarray', value)}(", ").item()")
        return
    is_atom = isinstance(value, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
    edit.wrap(value, "" if is_atom else "(", ".item()" if is_atom else ").item()")
