"""How to spell a name at a place in a file, and where an import that it needs belongs."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.api import table
from tf2migrate.facts.packaging.support_location import support_package
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import V1, V2, is_under, keras_name, without_compat
from tf2migrate.semantic.scopes import Scope, bound_name
from tf2migrate.semantic.syntax import position

IMPORTS = (ast.Import, ast.ImportFrom)
_USUAL_ALIASES = {"tensorflow": "tf", V1: "tf", "numpy": "np", "tf_slim": "slim", "tensorflow_probability": "tfp"}


class Spelling(NamedTuple):
    text: str
    new_import: str | None = None


def spell(module: Module, name: str, at: ast.AST, submodule: str | None = None) -> Spelling:
    """`tensorflow.X` asks for TF2's X, and `tensorflow.compat.v1.X` for TF1's."""
    options = [
        alias + wanted[len(meaning) :]
        for alias, meaning in _aliases(module, at)
        for wanted in _equivalents(name)
        if is_under(wanted, meaning) and (submodule is None or _loads(module, meaning, submodule))
    ]
    if options:
        return Spelling(min(options, key=lambda text: (text.count("."), len(text), text)))
    parts = name.split(".")
    if parts[0] == SUPPORT_PACKAGE:
        alias = _free_name(module, parts[1], f"tf1_{parts[1]}")
        statement = f"from {support_package(module.project, module.path)} import {parts[1]}"
        return Spelling(".".join([alias, *parts[2:]]), statement + (f" as {alias}" if alias != parts[1] else ""))
    imported = submodule or (V1 if is_under(name, V1) else parts[0])
    usual = _USUAL_ALIASES.get(imported, imported)
    is_taken = module.is_bound(usual.partition(".")[0]) and not (
        usual == imported and _imports_package(module, parts[0])
    )
    alias = _free_name(module, "tf1" if imported == V1 else imported.replace(".", "_")) if is_taken else usual
    statement = f"import {imported}" + (f" as {alias}" if alias != imported else "")
    return Spelling(alias + name[len(imported) :], statement)


def _equivalents(name: str) -> list[str]:
    if not is_under(name, "tensorflow"):
        return [name]
    plain = without_compat(name)
    tail = plain.removeprefix("tensorflow")
    symbol = table.lookup(plain)
    if keras_name(plain) is not None or (symbol and symbol.status is table.Status.SAME and not symbol.is_module):
        return [plain, V1 + tail, V2 + tail]
    return [name, f"{V2}.compat.v1{tail}"] if is_under(name, V1) else [plain, V2 + tail, f"{V1}.compat.v2{tail}"]


def _aliases(module: Module, at: ast.AST) -> Iterator[tuple[str, str]]:
    """The names that stand for something installed by the time that `at` runs."""
    scope = module.scope(at)
    for name in module.memo(_alias_names):
        target = module.names.visible(name, scope)
        if target and target.path is None and _is_bound_before(module, name, scope, at):
            yield name, target.name


def _alias_names(module: Module) -> list[str]:
    names = {bound_name(alias) for alias in module.nodes(ast.alias)}
    return sorted((names | set(module.names.alias_names())) - {"*"})


def _is_bound_before(module: Module, name: str, scope: Scope, at: ast.AST) -> bool:
    owner = scope.owner(name)
    bindings = owner.bindings.get(name)
    if not bindings or module.function(at) is not module.function(bindings[0]):
        return True
    return position(module.statement(bindings[0])) < position(module.statement(at))


def _loads(module: Module, meaning: str, submodule: str) -> bool:
    """Whether the file imports this submodule, which importing its package may not do."""
    imported = (module.qualname(alias) or "" for alias in module.nodes(ast.alias))
    return is_under(meaning, submodule) or any(is_under(name, submodule) for name in imported)


def _imports_package(module: Module, name: str) -> bool:
    """Whether the name is bound only by `import name` or `import name.x`."""
    bindings = [binding for scope in module.index.scopes.values() for binding in scope.bindings.get(name, ())]
    return bool(bindings) and all(
        isinstance(binding, ast.alias) and isinstance(module.parent(binding), ast.Import) and not binding.asname
        for binding in bindings
    )


def _free_name(module: Module, *wishes: str) -> str:
    name = next((wish for wish in wishes if not module.is_bound(wish)), wishes[-1])
    while module.is_bound(name):
        name += "_"
    return name


def import_anchor(module: Module, statement: str, at: ast.AST) -> tuple[ast.stmt, bool]:
    """The statement that a new import goes beside, and whether it goes after it."""
    package = statement.split()[1].partition(".")[0]
    own = module.statement(at)
    around = [own, *(outer for outer in module.ancestors(own) if isinstance(outer, ast.stmt))]
    top = around[-1]
    earlier = [item for item in module.tree.body if isinstance(item, IMPORTS) and position(item) <= position(top)]
    if package in sys.stdlib_module_names:
        return _standard_anchor(module, package, [item for item in earlier if item is not top], top)
    # Beside TensorFlow's own import, which may be inside a function on purpose.
    for holder in around:
        block = module.block(holder)
        before = [item for item in block[: block.index(holder)] if isinstance(item, IMPORTS)]
        installed = [item for item in before if _package_of(item) in ("tensorflow", "keras", "tf_keras")]
        support = [item for item in before if _package_of(item) == SUPPORT_PACKAGE]
        if installed or support:
            last = max(installed + support, key=position)
            if package == SUPPORT_PACKAGE or last not in support:
                return last, True
            return (installed[-1], True) if installed else (support[0], False)
    if earlier and earlier[-1] is not top:
        return earlier[-1], True
    return top, False


def _standard_anchor(
    module: Module, package: str, earlier: list[ast.Import | ast.ImportFrom], top: ast.stmt
) -> tuple[ast.stmt, bool]:
    leading = []
    for item in earlier:
        if _package_of(item) not in sys.stdlib_module_names:
            break
        leading.append(item)
    standard = [item for item in leading if _package_of(item) != "__future__"]
    if standard:
        following = next((item for item in standard if _package_of(item) > package), None)
        return (following, False) if following else (standard[-1], True)
    if len(earlier) > len(leading):
        return earlier[len(leading)], False
    return (leading[-1], True) if leading else (top, False)


def _package_of(statement: ast.Import | ast.ImportFrom) -> str:
    name = statement.names[0].name if isinstance(statement, ast.Import) else statement.module or ""
    return name.partition(".")[0]


def last_of_imports(module: Module, statement: ast.stmt) -> ast.stmt:
    """The last import in the unbroken run of them that this statement is part of."""
    block = module.block(statement)
    for following in block[block.index(statement) + 1 :]:
        if not isinstance(following, IMPORTS):
            break
        statement = following
    return statement
