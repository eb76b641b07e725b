"""An array is compared with `[]`, which used to be false and now raises ValueError."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow


@rule("TFM325", "empty-list-comparison")
def check(module: Module) -> Iterator[Finding]:
    for test in filter(compares_with_empty_list, module.nodes(ast.Compare)):
        if will_break(module, test) and any(name.startswith("numpy.") for name in flow.makers(module, test.left)):
            yield empty_list_finding(test)


def compares_with_empty_list(test: ast.Compare) -> bool:
    match test:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[ast.List(elts=[])]):
            return isinstance(test.left, ast.Name | ast.Attribute | ast.Subscript) and not any(
                isinstance(part, ast.Call) for part in ast.walk(test.left)
            )
    return False


def empty_list_finding(test: ast.Compare) -> Finding:
    fix = Fix("first ask whether it is a list", partial(_ask_for_a_list, test))
    return Finding(test, "NumPy no longer lets an array be compared with an empty list", fix)


def _ask_for_a_list(test: ast.Compare, edit: Editor) -> None:
    module = edit.module
    value = module.text(test.left)
    is_empty = f"isinstance({value}, list) and not {value}"
    if isinstance(test.ops[0], ast.NotEq):
        is_empty = f"not ({is_empty})"
    edit.replace(test, is_empty if isinstance(module.parent(test), ast.If | ast.While) else f"({is_empty})")
