"""Pointing import statements at compat.v1."""

from __future__ import annotations

import ast
import re

from tf2migrate.api.table import in_compat_v1
from tf2migrate.edit.editor import Editor
from tf2migrate.edit.imports import last_of_imports

# Importing this as a package loads a stale copy of the cells, which then replaces tf.nn.rnn_cell for everyone.
_CELLS = "tensorflow.nn.rnn_cell"
_IMPORT_CELLS = "from tensorflow.compat.v1.nn import rnn_cell"


def import_from_compat(edit: Editor, aliases: list[ast.alias]) -> None:
    module = edit.module
    for statement in dict.fromkeys(map(module.statement, aliases)):
        if isinstance(statement, ast.ImportFrom) and statement.module == _CELLS:
            _take_cells_by_attribute(edit, statement)
        elif isinstance(statement, ast.ImportFrom):
            _switch_from_import(edit, statement, [alias for alias in statement.names if alias in aliases])
        elif isinstance(statement, ast.Import):
            for alias in filter(aliases.__contains__, statement.names):
                if alias.name == _CELLS and alias.asname:
                    edit.remove_import(alias)
                    renamed = f" as {alias.asname}" if alias.asname != "rnn_cell" else ""
                    edit.insert_after(statement, _IMPORT_CELLS + renamed)
                    continue
                # `import tensorflow.nn` binds the whole of TensorFlow, which loads its submodules by itself.
                name = in_compat_v1(alias.name if alias.asname else "tensorflow")
                edit.replace(alias, f"{name} as {alias.asname or 'tensorflow'}")


def _take_cells_by_attribute(edit: Editor, statement: ast.ImportFrom) -> None:
    module = edit.module
    names = {alias.asname or alias.name: alias.name for alias in statement.names}
    if "*" in names:
        used = (reference.name.split(".") for reference in module.references(_CELLS))
        names = {parts[3]: parts[3] for parts in used if len(parts) > 3}
    is_taken = module.is_bound("rnn_cell")
    cells = "v1_rnn_cell" if is_taken else "rnn_cell"
    edit.replace_statement(statement, _IMPORT_CELLS + (f" as {cells}" if is_taken else ""))
    assignments = "".join(f"\n{local} = {cells}.{name}" for local, name in names.items())
    edit.insert_after(last_of_imports(module, statement), assignments)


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
