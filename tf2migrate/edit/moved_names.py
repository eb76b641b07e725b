"""Pointing a use or an import of a library's name at its new home."""

from __future__ import annotations

import ast
import builtins

from tf2migrate.edit.editor import Editor
from tf2migrate.facts.packaging.support_location import support_package
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE

# Importing the package doesn't load these.
_SUBMODULES = ("collections.abc", "html.", "http.", "matplotlib.", "urllib.", "scipy.", "sklearn.", "PIL.")


def spell(edit: Editor, name: str, at: ast.AST) -> str:
    word = name.removeprefix("builtins.")
    head = word.partition(".")[0]
    if word != name and not edit.module.scope(at).owner(head).bindings.get(head) and not _star_hides(edit, head):
        return word
    needs_submodule = name.startswith(_SUBMODULES) and name.count(".") > 1
    return edit.name(name, at, ".".join(name.split(".")[:2]) if needs_submodule else None)


def _star_hides(edit: Editor, word: str) -> bool:
    """`from numpy import *` brings NumPy 2's own `bool`."""
    return word == "bool" and any(alias.name == "*" for alias in edit.module.nodes(ast.alias))


def respell(node: ast.expr, name: str, edit: Editor) -> None:
    edit.replace(node, spell(edit, name, node))


def reimport(moves: dict[ast.alias, str], edit: Editor) -> None:
    """Imports the new names under the old ones, so that no use has to change. The aliases share a statement."""
    statement = edit.module.statement(next(iter(moves)))
    by_source: dict[str, list[str]] = {}
    for alias, name in moves.items():
        source, _, member = name.rpartition(".")
        bound = alias.asname or alias.name
        if isinstance(statement, ast.Import) and not alias.asname and "." in bound:
            by_source.setdefault("", []).append(name)
        elif source != "builtins" or bound != member or not hasattr(builtins, member):
            by_source.setdefault(source, []).append(member if member == bound else f"{member} as {bound}")
    package = support_package(edit.module.project, edit.module.path)
    lines = [
        f"from {source.replace(SUPPORT_PACKAGE, package, 1)} import {', '.join(names)}"
        if source
        else f"import {', '.join(names)}"
        for source, names in by_source.items()
    ]
    if lines and len(moves) == len(statement.names):  # type: ignore[attr-defined]
        edit.replace_statement(statement, "\n".join(lines))
        return
    edit.remove_import(*moves)
    if lines:
        edit.insert_after(statement, "\n".join(lines))
