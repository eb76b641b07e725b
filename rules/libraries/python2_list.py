"""`map`, `filter`, `zip`, `range` and a dictionary's `keys`, `values` and `items` gave lists in Python 2."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.moved_names import spell
from tf2migrate.facts.libraries.lazy_values import (
    changes_while_iterated,
    is_fine_lazy,
    lazy_calls,
    needs_list,
    producer,
)
from tf2migrate.facts.libraries.library_guards import has_python2_meaning, project_defines, will_break
from tf2migrate.facts.libraries.python_version import ran_on_python2
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic.programs import program_uses
from tf2migrate.semantic.values import constant, dotted


@rule("TFM315", "python2-list", Stage.PYTHON2)
def check(module: Module) -> Iterator[Finding]:
    for call in lazy_calls(module):
        name = producer(call)
        if name == "map" and call.args and constant(module, call.args[0], default=...) is None:
            if will_break(module, call):
                yield Finding(call, "map no longer takes None", why_no_fix="use itertools.zip_longest")
        elif _was_a_list(module, call):
            fix = Fix("make it a list", partial(_listed, call))
            if name == "filter" and _may_filter_text(call):
                fix = Fix("use py2.filter, which keeps a string a string", partial(_filter, call))
            yield Finding(call, f"in Python 2, {name} gave a list", fix)


def _was_a_list(module: Module, call: ast.Call) -> bool:
    if is_fine_lazy(module, call):
        return changes_while_iterated(module, call) and has_python2_meaning(module, call)
    if not will_break(module, call):
        return False
    if isinstance(call.func, ast.Attribute):
        # HParams.values gives a dictionary.
        if producer(call) == "values" and program_uses(module, "HParams"):
            return False
        if project_defines(module, producer(call)):
            return False
    return ran_on_python2(module) or needs_list(module, call)


def _may_filter_text(call: ast.Call) -> bool:
    if len(call.args) != 2:
        return False
    keeps, items = call.args
    return (dotted(keeps) or "").startswith(("str.", "unicode.")) or not isinstance(
        items, ast.List | ast.ListComp | ast.Call
    )


def _listed(call: ast.Call, edit: Editor) -> None:
    edit.wrap(call, spell(edit, "builtins.list", call) + "(", ")")


def _filter(call: ast.Call, edit: Editor) -> None:
    edit.replace(call.func, edit.name("tf1_support.py2.filter", call))
