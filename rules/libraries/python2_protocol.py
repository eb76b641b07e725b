"""A special method or a habit that Python 3 ignores or refuses, such as `__metaclass__`, `next` or `sort(cmp)`."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.moved_names import spell
from tf2migrate.facts.libraries.builtin_names import builtin_calls, is_builtin
from tf2migrate.facts.libraries.library_guards import has_python2_meaning, project_defines, will_break
from tf2migrate.facts.libraries.python_version import ran_on_python2
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, targets

_RENAMED_METHODS = {
    "__div__": "__truediv__",
    "__idiv__": "__itruediv__",
    "__nonzero__": "__bool__",
    "__rdiv__": "__rtruediv__",
    "next": "__next__",
}
_IGNORED_METHODS = {"__cmp__": "__lt__", "__getslice__": "__getitem__"}
_FUNCTION_ATTRIBUTES = {
    "func_code": "__code__",
    "func_defaults": "__defaults__",
    "func_name": "__name__",
    "im_func": "__func__",
    "im_self": "__self__",
}


@rule("TFM318", "python2-protocol", Stage.PYTHON2)
def check(module: Module) -> Iterator[Finding]:
    yield from (each for each in _comparisons(module) if isinstance(each.at, ast.AST) and will_break(module, each.at))
    if ran_on_python2(module):
        kinds = (_classes, _streams, _next_calls, _attributes, _leaks, _inputs)
        found = [each for kind in kinds for each in kind(module)]
        yield from (each for each in found if isinstance(each.at, ast.AST) and has_python2_meaning(module, each.at))


def _comparisons(module: Module) -> Iterator[Finding]:
    sorts = [(call, 0) for call in module.method_calls("sort") if not module.symbol(call.func)]
    for call, position in sorts + [(call, 1) for call in builtin_calls(module, "sorted")]:
        given = argument(call, "cmp", position)
        # An array's `sort` takes an axis there.
        if given and (position or argument(call, "cmp") or isinstance(given, ast.Lambda)):
            message = "sorting no longer takes a comparison function"
            if argument(call, "key") or len(call.args) > position + 1:
                yield Finding(given, message, why_no_fix="make one key of it, with functools.cmp_to_key")
            else:
                yield Finding(given, message, Fix("use functools.cmp_to_key", partial(_as_key, call, given)))


def _classes(module: Module) -> Iterator[Finding]:
    for owner in module.nodes(ast.ClassDef):
        names = module.index.scopes[owner].bindings
        for old, new in _RENAMED_METHODS.items():
            if old in names and new not in names and (old != "next" or "__iter__" in names):
                definition = module.statement(names[old][-1])
                fix = Fix(f"also call it {new}", partial(_also_define, definition, f"{new} = {old}"))
                yield Finding(definition, f"Python 3 calls {new}, not {old}", fix)
        for old, new in _IGNORED_METHODS.items():
            if old in names and new not in names:
                yield Finding(names[old][-1], f"Python 3 doesn't call {old}", why_no_fix=f"define {new}")
        if "__eq__" in names and "__hash__" not in names and not owner.bases[1:] and _is_plain(module, owner):
            definition = module.statement(names["__eq__"][-1])
            fix = Fix("keep it hashable", partial(_also_define, definition, "__hash__ = object.__hash__"))
            yield Finding(definition, "in Python 3, a class with __eq__ alone can't be hashed", fix)
        for target in names.get("__metaclass__", ()):
            if (value := module.assigned(target)) and not owner.keywords:
                message = "Python 3 ignores __metaclass__"
                if module.symbol(value) != "abc.ABCMeta":  # which only checks, and would now refuse nothing new
                    yield Finding(target, message, why_no_fix=f"write `metaclass={module.text(value)}` after the bases")


def _streams(module: Module) -> Iterator[Finding]:
    for owner in module.nodes(ast.ClassDef):
        names = module.index.scopes[owner].bindings
        if "write" not in names or {"flush", "__getattr__"} & set(names) or not _is_plain(module, owner):
            continue
        calls = [(home, call) for home, name in flow.copies(module, owner) if (call := home.call_of(name))]
        places = (home.symbol(place) for home, call in calls for place in targets(home, call))
        if any(place in ("sys.stdout", "sys.stderr") for place in places):
            write = module.statement(names["write"][-1])
            fix = Fix("give it a flush method", partial(_also_define, write, "def flush(self):\n    pass"))
            yield Finding(write, "Python 3 flushes its streams, and exits with status 120 if it can't", fix)


def _is_plain(module: Module, owner: ast.ClassDef) -> bool:
    return all(module.text(base) == "object" for base in owner.bases)


def _next_calls(module: Module) -> Iterator[Finding]:
    for call in module.method_calls("next"):
        if not call.args and not call.keywords and not module.symbol(call.func):
            message = "an iterator no longer has a next method"
            if not project_defines(module, "next"):
                yield Finding(call, message, Fix("call next", partial(_call_next, call)))
            elif not module.attributes("__next__"):
                advice = "if this is a generator or a file, rather than a class of the project's, write next(...)"
                yield Finding(call, message, why_no_fix=advice, note=True)


def _attributes(module: Module) -> Iterator[Finding]:
    for node in module.attributes(*_FUNCTION_ATTRIBUTES):
        if not project_defines(module, node.attr):
            new = _FUNCTION_ATTRIBUTES[node.attr]
            fix = Fix(f"use {new}", partial(Editor.rename_attribute, node=node, new=new))
            yield Finding(node, f"{node.attr} is not in Python 3", fix)
    for node in module.attributes("message"):
        bindings = module.bindings(node.value) if isinstance(node.value, ast.Name) else []
        kinds = [each.type for each in bindings if isinstance(each, ast.ExceptHandler)]
        if kinds and isinstance(node.ctx, ast.Load) and all(kind and is_builtin(module, kind) for kind in kinds):
            fix = Fix("use str", partial(Editor.replace, node=node, new=f"str({module.text(node.value)})"))
            yield Finding(node, "an exception no longer has a message attribute", fix)


def _leaks(module: Module) -> Iterator[Finding]:
    for listed in module.nodes(ast.ListComp):
        outer = module.scope(listed)
        for name in module.index.scopes[listed].bindings:
            for read in module.index.loads.get(name, ()):
                if read.lineno > listed.lineno and module.scope(read) is outer and is_builtin(module, read):
                    message = f"{name} no longer outlives its list comprehension on {module.place(listed)}"
                    yield Finding(read, message, why_no_fix="write the comprehension as a loop")


def _inputs(module: Module) -> Iterator[Finding]:
    """`raw_input` becomes `input`, so only the text before the fix can tell."""
    if module.project.fact(module.path, _calls_input):
        for call in builtin_calls(module, "input"):
            if isinstance(module.parent(call), ast.Assign):
                advice = "if a number is expected, convert the text with int or float"
                yield Finding(call, "in Python 2, input evaluated what was typed", why_no_fix=advice, note=True)


def _calls_input(module: Module) -> bool:
    return bool(builtin_calls(module, "input"))


def _as_key(call: ast.Call, given: ast.expr, edit: Editor) -> None:
    is_named = bool(argument(call, "cmp"))
    if is_named:
        edit.rename_keyword(call, "cmp", "key")
    edit.wrap(given, f"{'' if is_named else 'key='}{edit.name('functools.cmp_to_key', call)}(", ")")


def _also_define(definition: ast.stmt, code: str, edit: Editor) -> None:
    edit.insert_after(definition, "\n" + code)


def _call_next(call: ast.Call, edit: Editor) -> None:
    assert isinstance(call.func, ast.Attribute)
    start, end = edit.module.span(call)
    edit.insert(start, spell(edit, "builtins.next", call) + "(")
    edit.replace_range(edit.module.source.text.rindex(".", *edit.module.span(call.func)), end, ")")
    edit.claim(call)
