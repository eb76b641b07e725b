"""A built-in or a dictionary method that only Python 2 had, such as xrange or iteritems."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.moved_names import respell, spell
from tf2migrate.facts.libraries.builtin_names import is_builtin
from tf2migrate.facts.libraries.library_guards import project_defines, will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule

_BUILTINS = {
    "StandardError": "builtins.Exception",
    "basestring": "builtins.str",
    "cmp": "tf1_support.py2.cmp",
    "intern": "sys.intern",
    "long": "builtins.int",
    "raw_input": "builtins.input",
    "reduce": "functools.reduce",
    "reload": "importlib.reload",
    "unichr": "builtins.chr",
    "unicode": "builtins.str",
    "xrange": "builtins.range",
}
_ONLY_CALLED = {
    "apply": "call the function with * and **",
    "buffer": "use memoryview",
    "execfile": "use runpy.run_path, or exec of the file's text",
}


@rule("TFM305", "python2-name")
def check(module: Module) -> Iterator[Finding]:
    for old in (*_BUILTINS, *_ONLY_CALLED, "file"):
        for node in module.index.loads.get(old, ()):
            if is_builtin(module, node) and will_break(module, node):
                yield from _builtin(module, node)
    for call in module.calls("sys.setdefaultencoding"):
        if isinstance(statement := module.parent(call), ast.Expr) and will_break(module, call):
            fix = Fix("remove it", partial(Editor.remove, statement=statement))
            yield Finding(call, "Python 3 has no default encoding to set", fix)
    for call in module.method_calls("iteritems", "iterkeys", "itervalues", "has_key"):
        method = call.func
        assert isinstance(method, ast.Attribute)
        is_test = method.attr == "has_key"
        if len(call.args) == is_test and will_break(module, call) and not project_defines(module, method.attr):
            if is_test:
                yield Finding(method, "has_key is not in Python 3", Fix("use in", partial(_use_in, call, method)))
            else:
                fix = Fix(f"use {method.attr[4:]}", partial(_use_view, call, method))
                yield Finding(method, f"{method.attr} is in neither Python 3 nor current pandas", fix)


def _builtin(module: Module, word: ast.Name) -> Iterator[Finding]:
    call, new, message = module.call_of(word), _BUILTINS.get(word.id), f"{word.id} is not in Python 3"
    if call and word.id == "unicode" and len(call.args) + len(call.keywords) > 1:
        new = "tf1_support.py2.decode"
    elif call and word.id == "file":
        new = "builtins.open"
    statement = module.statement(word)
    if call and word.id == "reload" and module.text(statement) == "reload(sys)":
        yield Finding(word, message, Fix("remove it", partial(Editor.remove, statement=statement)))
    elif new:
        shown = new.removeprefix("builtins.").removeprefix("tf1_support.")
        yield Finding(word, message, Fix(f"use {shown}", partial(respell, word, new)))
    elif call:
        yield Finding(word, message, why_no_fix=_ONLY_CALLED[word.id])


def _use_in(call: ast.Call, method: ast.Attribute, edit: Editor) -> None:
    module, key = edit.module, call.args[0]
    is_atom = not isinstance(key, ast.BoolOp | ast.Compare | ast.IfExp | ast.Lambda | ast.UnaryOp)
    key_text = module.text(key) if is_atom and "\n" not in module.text(key) else f"({module.text(key)})"
    owner = module.text(method).rpartition(".")[0]
    node, parent, operator = call, module.parent(call), "in"
    if isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not):
        node, parent, operator = parent, module.parent(parent), "not in"  # type: ignore[assignment]
    test = f"{key_text} {operator} {owner}"
    binds_tighter = isinstance(parent, ast.BinOp | ast.Compare | ast.Attribute | ast.UnaryOp) or "\n" in owner
    edit.replace(node, f"({test})" if binds_tighter else test)
    edit.claim(node)


def _use_view(call: ast.Call, method: ast.Attribute, edit: Editor) -> None:
    edit.rename_attribute(method, method.attr[4:])
    match edit.module.parent(call):
        case ast.For() | ast.comprehension():
            pass
        case ast.Call(func=ast.Name(id=consumer)) if consumer != "next":
            pass
        case _:
            edit.wrap(call, spell(edit, "builtins.iter", call) + "(", ")")
