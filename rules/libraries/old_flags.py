"""Flags are used as TensorFlow allowed until 1.4: set without a definition, parsed by hand, or of the wrong type."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import Any

from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.values import argument, call_receiving, constant, last_word, self_class

_HOMES = ("tensorflow.flags", "tensorflow.app.flags", "tensorflow.python.platform.flags")
_FLAGS = [f"{home}.FLAGS" for home in _HOMES]
_ABSL_HAS = ("alsologtostderr", "log_dir", "logtostderr", "stderrthreshold", "v", "verbosity")


@rule("TFM230", "old-flags")
def check(module: Module) -> Iterator[Finding]:
    found = [
        *_undefined(module),
        *_parsed_by_hand(module),
        *_dictionaries(module),
        *_values(module),
        *_defaults(module),
    ]
    return (each for each in found if isinstance(each.at, ast.AST) and will_break(module, each.at))


def _undefined(module: Module) -> Iterator[Finding]:
    stores = [
        node
        for node in module.nodes(ast.Attribute)
        if isinstance(node.ctx, ast.Store) and isinstance(module.parent(node), ast.Assign | ast.Tuple)
        if _is_flags(module, node.value)
    ]
    if not stores:
        return
    project = module.project
    others = (path for path in project.program(module.path)[1:] if project.mentions(path, "DEFINE_"))
    defined = [_defined(module), *(project.fact(path, _defined) or set() for path in others)]
    declared = _names_in(module, module.calls("tf1_support.flags.declare"))
    missing = [node for node in stores if not any(node.attr in names for names in (*defined, declared, _ABSL_HAS))]
    fix = Fix("declare it", partial(_declare, missing))
    for node in missing:
        yield Finding(node, f"the flag {node.attr} is set here and defined nowhere, which now raises an error", fix)


def _is_flags(module: Module, node: ast.expr) -> bool:
    if name := module.symbol(node):
        return name in _FLAGS
    is_passed = not self_class(module, node) and program_has(module, _passes_flags, "FLAGS")
    return is_passed and any(home.symbol(made) in _FLAGS for home, made in flow.origins(module, node))


def _passes_flags(module: Module) -> bool:
    return any(call_receiving(module, each.node) for each in module.references(*_FLAGS) if each.name in _FLAGS)


def _defined(module: Module) -> set[object]:
    """A definition with a computed name is unknown; declaring that flag again does no harm."""
    calls = (call for call in module.nodes(ast.Call) if "DEFINE_" in module.text(call.func)[-24:])
    return {constant(module, argument(call, "name", 0) or argument(call, "flag_name"), "") for call in calls}


def _names_in(module: Module, calls: list[ast.Call]) -> set[object]:
    return {constant(module, name, "") for call in calls for name in call.args}


def _parsed_by_hand(module: Module) -> Iterator[Finding]:
    for call in module.calls(*(f"{flags}._parse_flags" for flags in _FLAGS)):
        if not call.args and not call.keywords:
            yield Finding(call, "FLAGS no longer has _parse_flags", Fix("call FLAGS itself", partial(_parse, call)))


def _dictionaries(module: Module) -> Iterator[Finding]:
    for reference in module.references(*(f"{flags}.__dict__" for flags in _FLAGS)):
        match module.parent(reference.node):
            case ast.Subscript(value=ast.Attribute(value=flags), slice=ast.Constant(value="__flags")) as node:
                fix = Fix(
                    "ask for their values",
                    partial(Editor.replace, node=node, new=f"{module.text(flags)}.flag_values_dict()"),
                )
                yield Finding(node, "FLAGS no longer keeps its values there", fix)


def _values(module: Module) -> Iterator[Finding]:
    """`FLAGS.__flags` is still there, with Flag objects where it had their values."""
    for node in module.attributes("__flags"):
        loop: Any = module.enclosing(node, ast.For, ast.comprehension)
        if not loop or not module.contains(loop.iter, node) or module.symbol(node.value) not in _FLAGS:
            continue
        flags = loop.target.elts[1:] if isinstance(loop.target, ast.Tuple) else []
        uses = [(home.parent(use), use) for flag in flags for home, use in flow.copies(module, flag)]
        is_kept = any(isinstance(holder, ast.Assign | ast.DictComp) and holder.value is use for holder, use in uses)
        is_opened = any(isinstance(holder, ast.Attribute) for holder, _ in uses)
        if is_kept and not is_opened and not _opens_a_flag(module):
            new = f"{module.text(node.value)}.flag_values_dict()"
            fix = Fix("ask for their values", partial(Editor.replace, node=node, new=new))
            yield Finding(node, "__flags now holds Flag objects, and this code takes them for values", fix)


def _opens_a_flag(module: Module) -> bool:
    """As in `settings.batch_size.value`, in a program that was brought up to TensorFlow 1.5."""
    project = module.project
    paths = project.program(module.path)
    defined = {"getattr", *(name for path in paths for name in project.fact(path, _defined) or ())}
    return any(defined & (project.fact(path, _asked_for_value) or set()) for path in paths)


def _asked_for_value(module: Module) -> set[object]:
    """The names before `.value`. "getattr" stands for any."""
    owners = [getattr(node.value, "func", node.value) for node in module.attributes("value")]
    names = {constant(module, each.slice) if isinstance(each, ast.Subscript) else last_word(each) for each in owners}
    return names - {""}


def _defaults(module: Module) -> Iterator[Finding]:
    for call in module.calls(*(f"{home}.DEFINE_{kind}" for home in _HOMES for kind in ("integer", "string"))):
        default = argument(call, "default_value", 1) or argument(call, "default")
        value = constant(module, default)
        is_integer = (module.called(call) or "").endswith("integer")
        if is_integer and default and module.symbol(default) in ("numpy.inf", "numpy.Inf"):
            value = float("inf")
        new = "DEFINE_float" if isinstance(value, float) else "DEFINE_boolean" if isinstance(value, bool) else None
        new = new or ("DEFINE_string" if isinstance(value, str) and not value.lstrip("-").isdigit() else None)
        new = new if is_integer else "DEFINE_integer" if type(value) is int else None if new == "DEFINE_string" else new
        if new and default and isinstance(call.func, ast.Attribute):
            message = "a flag's default must now be of the flag's type"
            if is_integer and isinstance(value, float) and value.is_integer():
                yield Finding(
                    default, message, Fix("convert it", partial(Editor.wrap, node=default, before="int(", after=")"))
                )
            else:
                yield Finding(
                    default, message, Fix(f"use {new}", partial(Editor.rename_attribute, node=call.func, new=new))
                )


def _declare(stores: list[ast.Attribute], edit: Editor) -> None:
    """Once in each function, before the statement that holds the first of its assignments."""
    module = edit.module
    for function in dict.fromkeys(map(module.function, stores)):
        own = [node for node in stores if module.function(node) is function]
        body = function.body if isinstance(function, ast.FunctionDef) else module.tree.body
        first = next(statement for statement in body if module.contains(statement, own[0]))
        names = ", ".join(dict.fromkeys(edit.string(node.attr) for node in own))
        edit.insert_before(first, f"{edit.name('tf1_support.flags.declare', first)}({names})")


def _parse(call: ast.Call, edit: Editor) -> None:
    assert isinstance(call.func, ast.Attribute)
    edit.replace(call, f"{edit.module.text(call.func.value)}({edit.name('sys.argv', call)}, known_only=True)")
