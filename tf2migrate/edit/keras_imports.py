"""Pointing imports at another Keras package or module, under the names that the file already uses."""

from __future__ import annotations

import ast
import re

from tf2migrate.edit.editor import Editor
from tf2migrate.edit.imports import last_of_imports
from tf2migrate.facts.models.keras_uses import KERAS2, PRIVATE, STANDALONE, TF_KERAS, V1_KERAS, Use, keras_uses
from tf2migrate.facts.packaging.support_location import support_package
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import V1, is_under
from tf2migrate.semantic.scopes import bound_name
from tf2migrate.semantic.syntax import position

_LINE_WIDTH = 88


def spell(edit: Editor, name: str, at: ast.AST) -> str:
    """How to write a full Keras name. On Keras 2, compat.v1.keras has other classes than tf.keras."""
    return edit.name(V1, at) + name.removeprefix(V1) if is_under(name, V1_KERAS) else edit.name(name, at)


def spell_home(edit: Editor, home: str, at: ast.AST) -> str:
    """How to write a public Keras name, from the package that the file takes Keras from."""
    roots = {use.root for use in keras_uses(edit.module)}
    return edit.name(f"{next((root for root in (KERAS2, STANDALONE) if root in roots), TF_KERAS)}.{home}", at)


def spell_beside(edit: Editor, use: Use, home: str) -> str:
    """How to write another name from the same Keras as `use`."""
    return spell(edit, f"{TF_KERAS if use.root == PRIVATE else use.root}.{home}", use.node)


def use_legacy_optimizer(use: Use, name: str, edit: Editor) -> None:
    edit.replace(use.node, spell_beside(edit, use, f"optimizers.legacy.{name}"))


def switch_to_tf_keras(edit: Editor, aliases: list[ast.alias]) -> None:
    module = edit.module
    for statement in dict.fromkeys(map(module.statement, aliases)):
        if isinstance(statement, ast.ImportFrom) and (statement.module or "").partition(".")[0] == STANDALONE:
            _set_module(edit, statement, "tf_" + (statement.module or ""))
    has_package: set[int] = set()
    for alias in aliases:
        statement = module.statement(alias)
        if not isinstance(statement, ast.Import):
            continue
        if alias.asname:
            edit.replace(alias, "tf_" + module.text(alias))
        elif id(module.block(statement)) in has_package and len(statement.names) == 1:
            edit.remove(statement)
        else:
            # Also for `import keras.callbacks`: tf_keras loads all of its public modules.
            edit.replace(alias, f"{KERAS2} as {STANDALONE}")
            has_package.add(id(module.block(statement)))


def switch_to_tensorflow_keras(edit: Editor, aliases: list[ast.alias]) -> None:
    module = edit.module
    for statement in dict.fromkeys(map(module.statement, aliases)):
        if isinstance(statement, ast.ImportFrom):
            _set_module(edit, statement, f"tensorflow.{statement.module}")
        elif isinstance(statement, ast.Import):
            own = (alias for alias in statement.names if alias in aliases)
            repoint(
                edit, statement, {alias: f"tensorflow.{alias.name if alias.asname else STANDALONE}" for alias in own}
            )


def repoint(edit: Editor, statement: ast.Import | ast.ImportFrom, targets: dict[ast.alias, str]) -> None:
    """Makes each alias import its target, a full dotted name."""
    by_package: dict[str, list[str]] = {}
    for alias, target in targets.items():
        package, _, leaf = (f"{target}.*" if alias.name == "*" else target).rpartition(".")
        package, bound = _located(edit.module, package), bound_name(alias)
        by_package.setdefault(package, []).append(leaf if leaf == bound else f"{leaf} as {bound}")
    moves_whole = len(targets) == len(statement.names)
    if isinstance(statement, ast.ImportFrom) and (home := _whole_move(statement, targets)):
        _set_module(edit, statement, _located(edit.module, home))
        return
    code = "\n".join(
        f"from {package} import {', '.join(names)}" if package else "\n".join(f"import {name}" for name in names)
        for package, names in by_package.items()
    )
    if moves_whole:
        edit.replace_statement(statement, code)
    else:
        edit.remove_import(*targets)
        edit.insert_after(statement, code)


def import_lazily(alias: ast.alias, places: list[ast.stmt], edit: Editor) -> None:
    statement = edit.module.statement(alias)
    start = f"from {statement.module} import" if isinstance(statement, ast.ImportFrom) else "import"
    edit.remove_import(alias)
    for place in places:
        edit.insert_before(place, f"{start} {edit.module.text(alias)}")


def _located(module: Module, package: str) -> str:
    if not is_under(package, SUPPORT_PACKAGE):
        return package
    return support_package(module.project, module.path) + package.removeprefix(SUPPORT_PACKAGE)


def merges(module: Module, moves: dict[ast.stmt, dict[ast.alias, str]]) -> dict[ast.stmt, ast.stmt]:
    """For each `from` import that moves to the same module as one just above it, the line that has room for it."""
    hosts: dict[tuple[ast.stmt, str], tuple[ast.stmt, int]] = {}
    merged = {}
    for statement in sorted(moves, key=position):
        package = _whole_move(statement, moves[statement])
        line = module.source.text.split("\n", statement.lineno)[statement.lineno - 1]
        if not package or line.strip() != module.text(statement) or any(sign in line for sign in "(*"):
            continue
        key = last_of_imports(module, statement), package
        width = len(line.partition(" import ")[2]) + 2
        if key in hosts and hosts[key][1] + width <= _LINE_WIDTH:
            merged[statement] = hosts[key][0]
            hosts[key] = hosts[key][0], hosts[key][1] + width
        else:
            hosts[key] = statement, statement.col_offset + len(f"from {package} import") + width
    return merged


def merge(edit: Editor, statement: ast.Import | ast.ImportFrom, host: ast.stmt) -> None:
    edit.insert(edit.module.span(host)[1], "".join(f", {edit.module.text(alias)}" for alias in statement.names))
    edit.remove(statement)


def _whole_move(statement: ast.stmt, targets: dict[ast.alias, str]) -> str | None:
    """The one module that all of a `from` import's names move to, unchanged."""
    if not isinstance(statement, ast.ImportFrom) or len(targets) != len(statement.names):
        return None
    packages = {target if alias.name == "*" else target.rpartition(".")[0] for alias, target in targets.items()}
    same_names = all(target.endswith(f".{alias.name}") or alias.name == "*" for alias, target in targets.items())
    return packages.pop() if same_names and len(packages) == 1 else None


def _set_module(edit: Editor, statement: ast.ImportFrom, name: str) -> None:
    written = re.compile(r"from[\s\\]+(\w+(?:\s*\.\s*\w+)*)").match(
        edit.module.source.text, edit.module.span(statement)[0]
    )
    assert written is not None
    edit.replace_range(*written.span(1), name)
