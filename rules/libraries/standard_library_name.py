"""A name that Python's standard library has dropped, such as collections.Iterable or inspect.getargspec."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.api.libraries import STANDARD_LIBRARY
from tf2migrate.facts.libraries.library_guards import project_defines, will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import constant, reads

from ._library_names import findings

_ASSERTIONS = {
    "assertAlmostEquals": "assertAlmostEqual",
    "assertEquals": "assertEqual",
    "assertNotAlmostEquals": "assertNotAlmostEqual",
    "assertNotEquals": "assertNotEqual",
    "assertNotRegexpMatches": "assertNotRegex",
    "assertRaisesRegexp": "assertRaisesRegex",
    "assertRegexpMatches": "assertRegex",
    "assert_": "assertTrue",
    "failIf": "assertFalse",
    "failUnless": "assertTrue",
}
_ARGSPEC_FIELDS = ("args", "varargs", "keywords", "defaults")


@rule("TFM304", "standard-library-name")
def check(module: Module) -> Iterator[Finding]:
    yield from findings(module, STANDARD_LIBRARY, "Python", _full_argspec)
    for node in module.attributes(*_ASSERTIONS):
        is_on_self = isinstance(node.value, ast.Name) and node.value.id == "self"
        if is_on_self and will_break(module, node) and not project_defines(module, node.attr):
            new = _ASSERTIONS[node.attr]
            yield Finding(node, f"{node.attr} is not in Python 3.12", Fix(f"use {new}", partial(_rename, node, new)))


def _rename(node: ast.Attribute, new: str, edit: Editor) -> None:
    edit.rename_attribute(node, new)


def _full_argspec(module: Module, function: ast.expr, name: str) -> Fix | None:
    call = module.call_of(function)
    if name != "inspect.getargspec" or call is None:
        return None
    results: list[ast.expr] = [call]
    match module.parent(call):
        case ast.Assign(targets=[ast.Name() as target]) if module.bindings(target) in ([], [target]):
            results = reads(module, target)
    if all(_takes_a_field(module, result) or _is_unpacked(module, result) for result in results):
        return Fix("use inspect.getfullargspec", partial(_use_full_argspec, function, results))
    return None


def _takes_a_field(module: Module, result: ast.expr) -> bool:
    match module.parent(result):
        case ast.Attribute(attr=field):
            return field in _ARGSPEC_FIELDS
        case ast.Subscript(slice=index):
            return constant(module, index) in (0, 1, 2, 3)
    return False


def _is_unpacked(module: Module, result: ast.expr) -> bool:
    holder = module.parent(result)
    return isinstance(holder, ast.Assign) and all(isinstance(item, ast.Tuple | ast.List) for item in holder.targets)


def _use_full_argspec(function: ast.expr, results: list[ast.expr], edit: Editor) -> None:
    edit.replace(function, edit.name("inspect.getfullargspec", function))
    for result in results:
        holder = edit.module.parent(result)
        if _is_unpacked(edit.module, result):
            edit.insert(edit.module.span(result)[1], "[:4]")
        elif isinstance(holder, ast.Attribute) and holder.attr == "keywords":
            edit.rename_attribute(holder, "varkw")
