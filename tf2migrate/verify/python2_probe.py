"""The probe as Python 2.7 can read it. Its source keeps to what both Pythons share, but for what is rewritten here."""

import ast
from pathlib import Path

PROBE = Path(__file__).with_name("probe")
# TensorFlow requires functools32 on Python 2.
_MODULES = {"functools": "functools32", "builtins": "__builtin__"}
_HEADER = "from __future__ import absolute_import, division, print_function\n__metaclass__ = type\n"


def write(folder: Path) -> Path:
    """Returns `folder`, which then stands for `PROBE`."""
    folder.mkdir(exist_ok=True)
    for path in PROBE.glob("*.py"):
        tree = _Lowering().visit(ast.parse(path.read_bytes()))
        (folder / path.name).write_text(_HEADER + ast.unparse(ast.fix_missing_locations(tree)), encoding="ascii")
    return folder


class _Lowering(ast.NodeTransformer):
    def __init__(self) -> None:
        self._types: set[str] = set()

    def visit_Import(self, node: ast.Import) -> ast.AST:
        for alias in node.names:
            if alias.name in _MODULES:
                alias.name, alias.asname = _MODULES[alias.name], alias.name
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        if node.module != "typing":
            return node
        self._types.update(alias.name for alias in node.names)
        return None

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        is_type = isinstance(node.value, ast.Name) and node.value.id in self._types
        return ast.Constant(None) if is_type else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self.generic_visit(ast.Assign([node.target], node.value)) if node.value else ast.Pass()
