"""Removing the imports that our own fixes left unused."""

from __future__ import annotations

import ast

from tf2migrate.edit.editor import Editor
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.scopes import bound_name


def remove_orphaned_imports(edit: Editor, names_once_read: set[str]) -> None:
    module = edit.module
    orphaned = names_once_read - module.index.loads.keys()
    aliases = [
        alias
        for alias in module.nodes(ast.alias)
        if bound_name(alias) in orphaned and module.qualname(alias) and not _is_wanted(module, bound_name(alias))
    ]
    edit.remove_import(*aliases)


def _is_wanted(module: Module, name: str) -> bool:
    """Named in a string (`__all__`, an annotation), or taken from here by another module."""
    is_quoted = any(str(text.value).partition(".")[0] == name for text in module.strings)
    return is_quoted or module.source.is_notebook or module.project.graph.is_imported_from(module.path, name)
