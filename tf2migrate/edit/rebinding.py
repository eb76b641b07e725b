"""Carries out the plans of `analysis.lost_names`."""

from __future__ import annotations

import ast
from collections import defaultdict

from tf2migrate.api import routes
from tf2migrate.api.support_modules import PACKAGE
from tf2migrate.api.table import in_compat_v1, lookup
from tf2migrate.edit.editor import Editor
from tf2migrate.facts.packaging.support_location import support_package
from tf2migrate.facts.tf1.lost_names import Rebinding, Respelling, deferred_places, plan_of
from tf2migrate.semantic.names import is_under
from tf2migrate.semantic.scopes import bound_name
from tf2migrate.semantic.syntax import position


def spell(edit: Editor, target: str, at: ast.AST) -> str:
    """How to write one of `routes`' targets here."""
    module = edit.module
    for rebinding in module.memo(plan_of).rebindings:
        # A name that is about to be bound to the stand-in saves importing that a second time.
        if rebinding.target and is_under(target, rebinding.target) and _is_usable(edit, rebinding, at):
            return bound_name(rebinding.binding) + target[len(rebinding.target) :]
    if target.startswith(("tensorflow.python.", "tensorflow.core.", "tensorboard.")):
        return _spell_imported(edit, target, at)
    return edit.name(_qualified(target), at)


def _qualified(target: str) -> str:
    return in_compat_v1(target) if lookup(target) else target


def _is_usable(edit: Editor, rebinding: Rebinding, at: ast.AST) -> bool:
    module, binding = edit.module, rebinding.binding
    name = bound_name(binding)
    is_earlier = position(module.statement(binding)) < position(module.statement(at))
    is_certain = module.parent(module.statement(binding)) is module.tree
    return name != "*" and is_earlier and is_certain and module.scope(at).owner(name).bindings.get(name) == [binding]


def _spell_imported(edit: Editor, target: str, at: ast.AST) -> str:
    """These modules aren't attributes of their package, so the name needs an import of its own."""
    module, parts = edit.module, target.split(".")
    depth = next((index for index, part in enumerate(parts) if not part.islower()), len(parts) - 1)
    for reference in module.references(".".join(parts[:depth])):
        is_import = isinstance(reference.node, ast.alias) and is_under(target, reference.name)
        visible = is_import and module.names.visible(bound_name(reference.node), module.scope(at))
        if visible and visible.name == reference.name:
            return bound_name(reference.node) + target[len(reference.name) :]
    name = parts[depth]
    while module.is_bound(name):
        name = f"tf_{name}"
    renamed = f" as {name}" if name != parts[depth] else ""
    edit.add_import(f"from {'.'.join(parts[:depth])} import {parts[depth]}{renamed}", at)
    return ".".join([name, *parts[depth + 1 :]])


def respell(move: Respelling, edit: Editor) -> None:
    assert move.target
    edit.replace(move.node, spell(edit, move.target, move.node))


def _import_parts(edit: Editor, target: str, local: str) -> tuple[str, str]:
    """What goes after `from`, and after `import`."""
    owner, _, name = _qualified(target).rpartition(".")
    if is_under(owner, PACKAGE):
        owner = support_package(edit.module.project, edit.module.path) + owner.removeprefix(PACKAGE)
    return owner, name if local in (name, "*") else f"{name} as {local}"


def rebind_assignment(rebinding: Rebinding, edit: Editor) -> None:
    module, target = edit.module, rebinding.target
    statement, value = module.statement(rebinding.binding), module.assigned(rebinding.binding)
    assert value
    is_alone = isinstance(statement, ast.Assign) and statement.targets == [rebinding.binding]
    for move in rebinding.respelled:
        respell(move, edit)
    if target is None and is_alone:
        edit.remove(statement)
    elif target is None:
        edit.replace(value, "None")
    elif is_alone and not is_under(target, "tensorflow") and routes.can_import(target):
        owner, imported = _import_parts(edit, target, bound_name(rebinding.binding))
        name = bound_name(rebinding.binding)
        if (
            statement in module.tree.body
            and len(module.index.top.bindings[name]) == 1
            and _follows_imports(edit, statement)
        ):
            edit.add_import(f"from {owner} import {imported}", statement)
            edit.remove(statement)
        else:
            edit.replace_statement(statement, f"from {owner} import {imported}")
    else:
        edit.replace(value, spell(edit, target, value))


def _follows_imports(edit: Editor, statement: ast.stmt) -> bool:
    """Whether the statement has an import of TensorFlow to join, and no comment to leave behind."""
    module = edit.module
    line = module.source.text[module.span(statement)[1] :].partition("\n")[0]
    earlier = module.tree.body[: module.tree.body.index(statement)]
    return "#" not in line and any(isinstance(item, ast.Import | ast.ImportFrom) for item in earlier)


def rebind_imports(statement: ast.Import | ast.ImportFrom, rebindings: list[Rebinding], edit: Editor) -> None:
    module = edit.module
    imports: defaultdict[str, list[str]] = defaultdict(list)
    lines: list[str] = []
    leaving: list[ast.alias] = []
    for rebinding in rebindings:
        alias, target, local = rebinding.binding, rebinding.target, bound_name(rebinding.binding)
        assert isinstance(alias, ast.alias)
        for move in rebinding.respelled:
            respell(move, edit)
        if target and (local == "*" or routes.can_import(target)):
            owner, imported = _import_parts(edit, target + ".*" * (local == "*"), local)
            imports[owner].append(imported)
        elif target:
            lines.append(f"{local} = {spell(edit, target, statement)}")
        elif rebinding.stranded or rebinding.is_shared:
            places = deferred_places(module, rebinding)
            if not places:
                continue
            for place in places:
                edit.insert_before(place, _import_of(statement, alias))
        elif local == "tensorflow" and local in module.index.loads and len(module.scope(alias).bindings[local]) == 1:
            lines.append("import tensorflow")
        leaving.append(alias)
    same_names = [[module.text(alias) for alias in statement.names]]
    if isinstance(statement, ast.ImportFrom) and list(imports.values()) == same_names:
        # Only the module's name changes, so that the layout and the comments stay.
        start, end = module.span(statement)
        keyword = start + module.source.text[start:end].index(" import")
        edit.replace_range(start, keyword, f"from {next(iter(imports))}")
        return
    lines = [f"from {owner} import {', '.join(names)}" for owner, names in imports.items()] + lines
    if lines and len(leaving) == len(statement.names):
        edit.replace_statement(statement, "\n".join(lines))
        return
    edit.remove_import(*leaving)
    if lines:
        edit.insert_after(statement, "\n".join(lines))


def _import_of(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    start = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
    return f"{start}import {ast.unparse(alias)}"
