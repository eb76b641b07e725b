"""Pointing import statements at compat.v1."""

from __future__ import annotations

import ast
import re

from tf2migrate.api.table import in_compat_v1
from tf2migrate.edit.editor import Editor


def import_from_compat(edit: Editor, aliases: list[ast.alias]) -> None:
    module = edit.module
    for statement in dict.fromkeys(map(module.statement, aliases)):
        if isinstance(statement, ast.ImportFrom):
            _switch_from_import(edit, statement, [alias for alias in statement.names if alias in aliases])
        elif isinstance(statement, ast.Import):
            for alias in filter(aliases.__contains__, statement.names):
                # `import tensorflow.nn` binds the whole of TensorFlow, which loads its submodules by itself.
                name = in_compat_v1(alias.name if alias.asname else "tensorflow")
                edit.replace(alias, f"{name} as {alias.asname or 'tensorflow'}")


def _switch_from_import(edit: Editor, statement: ast.ImportFrom, moving: list[ast.alias]) -> None:
    if len(moving) == len(statement.names):
        start = edit.module.span(statement)[0]
        package = re.compile(r"from[\s\\]+tensorflow").match(edit.module.source.text, start)
        assert package is not None
        edit.replace_range(package.end() - 1, package.end(), "w.compat.v1")
    else:
        edit.remove_import(*moving)
        names = ", ".join(map(edit.module.text, moving))
        edit.insert_after(statement, f"from {in_compat_v1(statement.module or '')} import {names}")
