"""The findings of the rules about names that a library has dropped."""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from tf2migrate.api.libraries import Change, Changes
from tf2migrate.edit.moved_names import reimport, respell
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module
from tf2migrate.semantic.names import Reference
from tf2migrate.semantic.scopes import bound_name
from tf2migrate.semantic.values import argument

# A fix for a name that has no plain replacement, from the expression and the name that it has.
Rewrite = Callable[[Module, ast.expr, str], Fix | None]
_TYPE_FAMILIES = {
    "numpy.complex": "numpy.complexfloating",
    "numpy.float": "numpy.floating",
    "numpy.int": "numpy.signedinteger",
}


def findings(module: Module, changes: Changes, library: str, rewrite: Rewrite | None = None) -> Iterator[Finding]:
    dropped = list(_dropped(module, changes))
    imports: dict[ast.stmt, dict[ast.alias, str]] = defaultdict(dict)
    stranded: dict[ast.AST, str] = {}  # the uses that no fix mends
    for reference, change in dropped:
        node, message = reference.node, f"{change.name} is not in current {library}"
        if change.new is None:
            if isinstance(node, ast.expr) and not _is_assigned_alias(module, node):
                fix = rewrite(module, node, reference.name) if rewrite else None
                if fix is None:
                    stranded[node] = change.advice
                if fix or not isinstance(node, ast.Name):
                    yield Finding(node, message, fix, None if fix else change.advice)
        elif isinstance(node, ast.alias):
            new = change.new + reference.name[len(change.name) :]
            if node.name == "*":
                yield Finding(node, message, why_no_fix=f"import what you use from {new}")
                continue
            moves = imports[module.statement(node)]
            moves[node] = new
            yield Finding(node, message, Fix(f"import {_shown(new)}", partial(reimport, moves)))
        elif owner := _part_naming(module, node, change.name):
            yield Finding(owner, message, Fix(f"use {_shown(change.new)}", partial(respell, owner, change.new)))
    for reference, change in dropped:
        if change.new is None and isinstance(reference.node, ast.alias):
            yield from _dead_import(module, reference.node, change, library, stranded)
    for word, change in _starred(module, changes):
        fix = Fix(f"use {change.new}", partial(respell, word, change.new or ""))
        yield Finding(word, f"{change.name} is not in current {library}", fix)


def _dead_import(
    module: Module, alias: ast.alias, change: Change, library: str, stranded: dict[ast.AST, str]
) -> Iterator[Finding]:
    """The import fails even if nothing uses it. One whose uses are being mended goes in a later pass."""
    message = f"{change.name} is not in current {library}"
    uses = [each.node for each in module.references(module.qualname(alias) or "") if isinstance(each.node, ast.expr)]
    is_shared = alias.name == "*" or module.project.graph.is_imported_from(module.path, bound_name(alias))
    if advice := next((stranded[use] for use in uses if use in stranded), is_shared and not uses and change.advice):
        yield Finding(alias, message, why_no_fix=advice)
    elif not uses:
        yield Finding(alias, message, Fix("remove it, since nothing needs it", partial(_remove_import, alias)))


def _remove_import(alias: ast.alias, edit: Editor) -> None:
    if "." in alias.name and not alias.asname and edit.module.uses(alias):
        edit.replace(alias, alias.name.partition(".")[0])
    else:
        edit.remove_import(alias)
        edit.claim(edit.module.statement(alias))


def type_family_tests(module: Module) -> Iterator[tuple[ast.Call, ast.expr, str]]:
    """Until NumPy 1.19, `issubdtype(dtype, float)` held for every size of float. Gives what says that today."""
    for call in module.calls("numpy.issubdtype"):
        kind = argument(call, "arg2", 1)
        if kind is None:
            continue
        name = module.symbol(kind) or ""
        if isinstance(kind, ast.Name) and not module.bindings(kind) and dialect_of(module) is Dialect.TF1:
            name = f"numpy.{kind.id}"
        if name in _TYPE_FAMILIES:
            yield call, kind, _TYPE_FAMILIES[name]


def _starred(module: Module, changes: Changes) -> Iterator[tuple[ast.Name, Change]]:
    """The words that a star import used to bring."""
    for source in {module.qualname(alias) for alias in module.nodes(ast.alias) if alias.name == "*"} - {None}:
        for name, words in module.index.loads.items():
            change = changes.lookup(f"{source}.{name}")
            is_moved = change and change.new and change.name == f"{source}.{name}"
            if change and is_moved and not hasattr(builtins, name) and _is_only_star(module):
                yield from ((word, change) for word in words if not module.bindings(word) and will_break(module, word))


def _is_only_star(module: Module) -> bool:
    """Another star import might bring the same word."""
    return sum(alias.name == "*" for alias in module.nodes(ast.alias)) == 1


def _is_assigned_alias(module: Module, node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and not any(isinstance(each, ast.alias) for each in module.bindings(node))


def _dropped(module: Module, changes: Changes) -> Iterator[tuple[Reference, Change]]:
    for name, references in module.names.references.items():
        change = changes.lookup(name)
        if change and not _is_restored(module, change.name) and not _may_be_the_projects(module, change.name):
            for reference in references:
                is_read = isinstance(getattr(reference.node, "ctx", ast.Load()), ast.Load)
                if is_read and will_break(module, reference.node):
                    yield reference, change


def _may_be_the_projects(module: Module, name: str) -> bool:
    """Python has dropped modules with such names as `parser` and `commands`, which projects use too."""
    return "." not in name and any(name in (path.stem, path.parent.name) for path in module.project.graph.files)


def _is_restored(module: Module, name: str) -> bool:
    """Whether the file puts the name back itself, as in `np.float = float`."""
    stores = (reference.node for reference in module.names.references.get(name, ()))
    return any(isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) for node in stores)


def _part_naming(module: Module, node: ast.expr, name: str) -> ast.Attribute | None:
    """The attribute that is the dropped name. A bare word is mended where it is imported or assigned."""
    while isinstance(node, ast.Attribute):
        if module.symbol(node) == name:
            return node
        node = node.value
    return None


def _shown(name: str) -> str:
    return name.removeprefix("builtins.")
