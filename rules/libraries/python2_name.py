"""A built-in or a dictionary method that only Python 2 had, such as xrange or iteritems."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.moved_names import respell, spell
from tf2migrate.facts.libraries.library_guards import project_defines, will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule

_BUILTINS = {
    "basestring": "builtins.str",
    "long": "builtins.int",
    "raw_input": "builtins.input",
    "reduce": "functools.reduce",
    "unichr": "builtins.chr",
    "unicode": "builtins.str",
    "xrange": "builtins.range",
}
_MAY_SUPPLY_THEM = ("builtins", "functools", "future", "past", "six")


@rule("TFM305", "python2-name")
def check(module: Module) -> Iterator[Finding]:
    for old, new in _BUILTINS.items():
        for node in module.index.loads.get(old, ()):
            if _is_undefined(module, node) and will_break(module, node):
                fix = Fix(f"use {new.removeprefix('builtins.')}", partial(respell, node, new))
                yield Finding(node, f"{old} is not in Python 3", fix)
    for call in module.method_calls("iteritems", "iterkeys", "itervalues"):
        method = call.func
        assert isinstance(method, ast.Attribute)
        if not call.args and will_break(module, call) and not project_defines(module, method.attr):
            fix = Fix(f"use {method.attr[4:]}", partial(_use_view, call, method))
            yield Finding(method, f"{method.attr} is in neither Python 3 nor current pandas", fix)


def _is_undefined(module: Module, name: ast.Name) -> bool:
    if module.bindings(name) or module.names.target(name):
        return False
    stars = (module.qualname(alias) or "" for alias in module.nodes(ast.alias) if alias.name == "*")
    return not any(source.partition(".")[0] in _MAY_SUPPLY_THEM for source in stars)


def _use_view(call: ast.Call, method: ast.Attribute, edit: Editor) -> None:
    edit.rename_attribute(method, method.attr[4:])
    match edit.module.parent(call):
        case ast.For() | ast.comprehension():
            pass
        case ast.Call(func=ast.Name(id=consumer)) if consumer != "next":
            pass
        case _:
            edit.wrap(call, spell(edit, "builtins.iter", call) + "(", ")")
