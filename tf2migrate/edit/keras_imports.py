"""Pointing imports at another Keras package or module, under the names that the file already uses."""

from __future__ import annotations

import ast
import re

from tf2migrate.analysis.keras_uses import KERAS2, PRIVATE, STANDALONE, TF_KERAS, V1_KERAS, Use, keras_uses
from tf2migrate.analysis.names import V1, is_under
from tf2migrate.analysis.scopes import bound_name
from tf2migrate.edit.editor import Editor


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
