"""Pointing imports at another Keras package or module, under the names that the file already uses."""

from __future__ import annotations

import ast
import re

from tf2migrate.analysis.keras_uses import KERAS2, STANDALONE
from tf2migrate.analysis.scopes import bound_name
from tf2migrate.edit.editor import Editor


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


def repoint(edit: Editor, statement: ast.Import | ast.ImportFrom, targets: dict[ast.alias, str]) -> None:
    """Makes each alias import its target, a full dotted name."""
    by_package: dict[str, list[str]] = {}
    for alias, target in targets.items():
        package, _, leaf = (f"{target}.*" if alias.name == "*" else target).rpartition(".")
        bound = bound_name(alias)
        by_package.setdefault(package, []).append(leaf if leaf == bound else f"{leaf} as {bound}")
    moves_whole = len(targets) == len(statement.names)
    same_names = all(target.endswith(f".{alias.name}") or alias.name == "*" for alias, target in targets.items())
    if isinstance(statement, ast.ImportFrom) and moves_whole and same_names and len(by_package) == 1:
        _set_module(edit, statement, next(iter(by_package)))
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


def _set_module(edit: Editor, statement: ast.ImportFrom, name: str) -> None:
    written = re.compile(r"from[\s\\]+([\w.]+)").match(edit.module.source.text, edit.module.span(statement)[0])
    assert written is not None
    edit.replace_range(*written.span(1), name)
