"""The findings of the rules about names that a library has dropped."""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from tf2migrate.api.libraries import Changes
from tf2migrate.edit.moved_names import reimport, respell
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.libraries.library_guards import will_break
from tf2migrate.rule import Dialect, Finding, Fix, Module
from tf2migrate.semantic.names import Reference
from tf2migrate.semantic.values import argument

# A fix for a name that has no plain replacement, from the expression and the table's key.
Rewrite = Callable[[Module, ast.expr, str], Fix | None]
_TYPE_FAMILIES = {
    "numpy.complex": "numpy.complexfloating",
    "numpy.float": "numpy.floating",
    "numpy.int": "numpy.signedinteger",
}


def findings(module: Module, changes: Changes, library: str, rewrite: Rewrite | None = None) -> Iterator[Finding]:
    imports: dict[ast.stmt, dict[ast.alias, str]] = defaultdict(dict)
    for reference, key in _dropped(module, changes):
        node, message = reference.node, f"{key} is not in current {library}"
        if key in changes.gone:
            if _is_assigned_alias(module, node):
                continue
            if isinstance(node, ast.expr):
                fix = rewrite(module, node, key) if rewrite and reference.name == key else None
                yield Finding(node, message, fix, None if fix else changes.gone[key])
            elif not module.uses(node):
                yield Finding(node, message, why_no_fix=changes.gone[key])
            continue
        new = changes.moved[key] + reference.name[len(key) :]
        if isinstance(node, ast.alias):
            if node.name == "*":
                yield Finding(node, message, why_no_fix=f"import what you use from {new}")
                continue
            moves = imports[module.statement(node)]
            moves[node] = new
            yield Finding(node, message, Fix(f"import {_shown(new)}", partial(reimport, moves)))
        elif owner := _part_naming(module, node, key):
            new = changes.moved[key]
            yield Finding(owner, message, Fix(f"use {_shown(new)}", partial(respell, owner, new)))
    for word, key in _starred(module, changes):
        new = changes.moved[key]
        yield Finding(word, f"{key} is not in current {library}", Fix(f"use {new}", partial(respell, word, new)))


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


def _starred(module: Module, changes: Changes) -> Iterator[tuple[ast.Name, str]]:
    """The words that a star import used to bring."""
    for source in {module.qualname(alias) for alias in module.nodes(ast.alias) if alias.name == "*"}:
        for name, words in module.index.loads.items():
            if f"{source}.{name}" in changes.moved and not hasattr(builtins, name) and _is_only_star(module):
                for word in words:
                    if not module.bindings(word) and will_break(module, word):
                        yield word, f"{source}.{name}"


def _is_only_star(module: Module) -> bool:
    """Another star import might bring the same word."""
    return sum(alias.name == "*" for alias in module.nodes(ast.alias)) == 1


def _is_assigned_alias(module: Module, node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and not any(isinstance(each, ast.alias) for each in module.bindings(node))


def _dropped(module: Module, changes: Changes) -> Iterator[tuple[Reference, str]]:
    for name, references in module.names.references.items():
        key = name if name.startswith(changes.packages) else ""
        while key and key not in changes.moved and key not in changes.gone:
            key = key.rpartition(".")[0]
        for reference in references if key else ():
            is_read = isinstance(getattr(reference.node, "ctx", ast.Load()), ast.Load)
            if is_read and not _is_restored(module, key) and will_break(module, reference.node):
                yield reference, key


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
