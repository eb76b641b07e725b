"""Imports and aliases of compat.v1, and the other lines that kept a program in graph mode."""

from __future__ import annotations

import ast

from tf2migrate.native.record.trace import Blocked
from tf2migrate.native.tf import symbols
from tf2migrate.native.write.speller import Speller
from tf2migrate.semantic.names import V1, is_under


def converted(speller: Speller, node: ast.Import | ast.ImportFrom) -> str:
    """The import's new text, which is empty if nothing is left of it."""
    module, plan = speller.module, speller.plan
    is_from = isinstance(node, ast.ImportFrom)
    kept, moved = [], []
    for alias in node.names:
        target = module.names.target(alias)
        name = target.name if target and target.path is None and target.lender is None else ""
        local = alias.asname or alias.name.partition(".")[0]
        if alias in plan.dropped:
            continue
        if name == V1 and alias.name != "*" and (alias.asname or is_from):
            moved.append("tensorflow" + (f" as {local}" if local != "tensorflow" else ""))
            kept += [] if is_from else [moved.pop()]
        elif is_under(name, V1):
            if module.project.graph.is_imported_from(module.path, local):
                raise Blocked(alias, "another module takes this compat.v1 name from here")
            kept += ["tensorflow"] if not is_from and not alias.asname else []
        else:
            kept.append(speller.text(alias))
    kept += speller.additions(node)
    if kept == [module.text(alias) for alias in node.names]:
        return speller.source[slice(*module.span(node))]
    start = f"from {'.' * node.level}{node.module or ''} import " if isinstance(node, ast.ImportFrom) else "import "
    return "; ".join([*(f"import {name}" for name in moved), *([start + ", ".join(kept)] if kept else [])])


def is_scaffolding(speller: Speller, node: ast.stmt) -> bool:
    module = speller.module
    match node:
        case (
            ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value="TF_USE_LEGACY_KERAS"))])
            | ast.Expr(value=ast.Call(args=[ast.Constant(value="TF_USE_LEGACY_KERAS"), *_]))
        ):
            return speller.has_graph
        case ast.Expr(value=ast.Call(args=[], keywords=[]) as call):
            return module.called(call) == "tensorflow.enable_eager_execution"
    if not (isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name)):
        return False
    name = module.qualname(node.value) or ""
    if module.symbol(node.value) == "tensorflow":
        return speller.text(node.value) == target.id
    # The alias's uses are all written out in full.
    is_own = not module.project.graph.is_imported_from(module.path, target.id)
    is_package = name.startswith("tensorflow") and symbols.is_package(module.symbol(node.value) or "")
    return is_under(name, V1) and is_package and is_own and all(map(module.qualname, module.uses(target)))
