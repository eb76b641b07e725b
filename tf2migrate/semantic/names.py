"""What a name refers to, through aliases, from-imports, star imports, assignments and the project's own modules."""

from __future__ import annotations

import ast
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tf2migrate.api import keras_table, table
from tf2migrate.semantic.import_graph import SUPPORT_PACKAGE
from tf2migrate.semantic.scopes import Scope
from tf2migrate.semantic.syntax import Syntax

if TYPE_CHECKING:
    from tf2migrate.semantic.project import Project

V1 = "tensorflow.compat.v1"
V2 = "tensorflow.compat.v2"
_KERAS_ROOTS = ("tensorflow.keras", "tensorflow.python.keras", "tensorflow.contrib.keras", "tf_keras", "keras")


class Target(NamedTuple):
    """A dotted name in an installed package, or in the project module at `path` ("" is the module itself)."""

    name: str
    path: Path | None = None
    # The project module whose import statement this installed name came through, if not the asking one.
    lender: Path | None = None


class Reference(NamedTuple):
    """A whole dotted expression, such as `tf.nn.relu`, or an import's alias, that names something installed."""

    node: ast.expr | ast.alias
    name: str  # without compat.v1 or compat.v2
    qualname: str  # as imported
    lender: Path | None = None

    @property
    def via_v1(self) -> bool:
        return is_under(self.qualname, V1)

    @property
    def via_compat(self) -> bool:
        return self.name != self.qualname


def is_under(name: str, *prefixes: str) -> bool:
    """Whether the dotted name is one of these, or lies within one."""
    return name.startswith(prefixes) and any((name + ".").startswith(prefix + ".") for prefix in prefixes)


def without_compat(name: str) -> str:
    while is_under(name, V1, V2):
        name = "tensorflow" + name[len(V1) :]
    return name


def keras_name(name: str) -> str | None:
    """`layers.Dense` for that class in any Keras, "" for Keras itself, and None outside Keras."""
    if "keras" not in name:
        return None
    return next((name[len(root) + 1 :] for root in _KERAS_ROOTS if is_under(name, root)), None)


def _installed(name: str, lender: Path | None = None) -> Target:
    # The support package is the same wherever it was copied to, and the last compat in a chain decides.
    if SUPPORT_PACKAGE in name:
        parts = name.split(".")
        if SUPPORT_PACKAGE in parts:
            name = ".".join(parts[parts.index(SUPPORT_PACKAGE) :])
    elif name.startswith((V1 + ".compat.v", V2 + ".compat.v")):
        name = "tensorflow" + name[len(V1) :]
    elif ".tf_keras." in name + ".":  # GPflow and TensorFlow Probability hand Keras 2 on under its own name
        name = name[(name + ".").index(".tf_keras.") + 1 :]
    return Target(name, None, lender)


class Names:
    def __init__(self, syntax: Syntax, path: Path, project: Project) -> None:
        self._syntax = syntax
        self._path = path
        self._project = project
        self._bound: dict[ast.AST, Target | None] = {}
        self._resolving: set[ast.AST] = set()
        self._may_be_alias: dict[tuple[Scope, str], bool] = {}
        self._starred: dict[str, Target | None] = {}
        self._targets: dict[ast.AST, Target | None] = {}
        self.selections: dict[tuple[str, ...], list[Reference]] = {}

    def target(self, node: ast.AST) -> Target | None:
        """None for a local value, and for a name that is shadowed or ambiguous."""
        if node in self._targets:
            return self._targets[node]
        found = self._resolve(node)
        if not self._resolving and not self._project.exports_underway:
            self._targets[node] = found
        return found

    def _resolve(self, node: ast.AST) -> Target | None:
        attributes = []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        if isinstance(node, ast.alias):
            return self._imported(node, whole=True)
        found = self._name_target(node) if isinstance(node, ast.Name) else None
        while found and attributes:
            found = self._member(found, attributes.pop())
        return found

    def visible(self, name: str, scope: Scope) -> Target | None:
        """What the name would mean if written in this scope."""
        bindings = scope.owner(name).bindings.get(name)
        return self._agreed(bindings) if bindings else self._from_star(name)

    def export(self, name: str) -> Target | None:
        """What another module gets when it takes this name from this one."""
        bindings = self._syntax.index.top.bindings.get(name)
        if not bindings:
            return self._from_star(name)
        return self._agreed(bindings) or Target(name, self._path)

    @cached_property
    def references(self) -> dict[str, list[Reference]]:
        """By name, in order of first appearance."""
        syntax = self._syntax
        parents = syntax.index.parents
        found: list[tuple[ast.expr | ast.alias, Target | None]]
        found = [(alias, self._imported(alias, whole=True)) for alias in syntax.nodes(ast.alias)]
        for name in self.alias_names():
            for load in syntax.index.loads[name]:
                node: ast.expr = load
                target = self._name_target(load)
                while target and type(parent := parents[node]) is ast.Attribute:
                    node, target = parent, self._member(target, parent.attr)
                found.append((node, target))
        by_name = defaultdict(list)
        found.sort(key=lambda item: (item[0].lineno, item[0].col_offset))
        for place, target in found:
            if target and target.path is None:
                name = without_compat(target.name)
                by_name[name].append(Reference(place, name, target.name, target.lender))
        return dict(by_name)

    def alias_names(self) -> list[str]:
        """The names that are read and might stand for an import."""
        index = self._syntax.index
        if self._star_imports:
            return list(index.loads)
        names = {alias.asname or alias.name.partition(".")[0] for alias in self._syntax.nodes(ast.alias)}
        pending = list(names)
        while pending:
            for load in index.loads.get(pending.pop(), ()):
                holder = index.parents[load]
                while type(holder) in (ast.Attribute, ast.Tuple):
                    holder = index.parents[holder]
                if isinstance(holder, ast.Assign | ast.AnnAssign):
                    stored = holder.targets if isinstance(holder, ast.Assign) else [holder.target]
                    fresh = {n.id for item in stored for n in ast.walk(item) if isinstance(n, ast.Name)} - names
                    names |= fresh
                    pending += fresh
        return [name for name in names if name in index.loads]

    def _name_target(self, name: ast.Name) -> Target | None:
        scope = self._syntax.index.name_scopes[name]
        key = (scope, name.id)
        if key not in self._may_be_alias:
            bindings = scope.owner(name.id).bindings.get(name.id)
            self._may_be_alias[key] = not bindings or any(map(self._aliased, bindings))
        if not self._may_be_alias[key]:
            return None
        bindings = self._syntax.bindings(name)
        return self._agreed(bindings) if bindings else self._from_star(name.id)

    def _aliased(self, binding: ast.AST) -> ast.AST | None:
        """The import or dotted name that this binding is another name for."""
        value = binding if isinstance(binding, ast.alias) else self._syntax.assigned(binding)
        return value if isinstance(value, ast.alias | ast.Attribute | ast.Name) else None

    def _agreed(self, bindings: list[ast.AST]) -> Target | None:
        if len(bindings) == 1:
            return self._binding_target(bindings[0])
        # `tf = None` marks a failed import, and `tf = tf.compat.v1` is still being worked out.
        counted = [b for b in bindings if b not in self._resolving and not self._is_none(b)]
        targets = [target for target in map(self._binding_target, counted) if target]
        if len(targets) < len(counted) or len({(t.path, without_compat(t.name)) for t in targets}) != 1:
            return None
        return max(targets, key=lambda target: is_under(target.name, V1))

    def _is_none(self, binding: ast.AST) -> bool:
        value = self._syntax.assigned(binding)
        return isinstance(value, ast.Constant) and value.value is None

    def _binding_target(self, binding: ast.AST) -> Target | None:
        if binding in self._bound:
            return self._bound[binding]
        value = self._aliased(binding)
        if value is None or binding in self._resolving or len(self._resolving) > 50:
            return None
        self._resolving.add(binding)
        try:
            found = self._imported(value, whole=False) if isinstance(value, ast.alias) else self.target(value)
        finally:
            self._resolving.remove(binding)
        self._bound[binding] = found
        return found

    def _imported(self, alias: ast.alias, *, whole: bool) -> Target | None:
        """What the alias names (`whole`), or what it binds: `import a.b` binds `a`."""
        statement = self._syntax.index.parents[alias]
        if not isinstance(statement, ast.ImportFrom):
            return self._module(alias.name if whole or alias.asname else alias.name.partition(".")[0], 0)
        if alias.name == SUPPORT_PACKAGE:
            return Target(SUPPORT_PACKAGE)
        module = self._module(statement.module or "", statement.level)
        return self._member(module, alias.name) if module and alias.name != "*" else module

    def _module(self, name: str, level: int) -> Target | None:
        found = self._project.graph.find(self._path, name, level)
        if found:
            return Target("", found.path)
        return _installed(name) if level == 0 or SUPPORT_PACKAGE in name else None

    def _member(self, owner: Target, name: str) -> Target | None:
        if owner.path is None:
            return _installed(f"{owner.name}.{name}", owner.lender)
        if owner.name:
            return Target(f"{owner.name}.{name}", owner.path)
        found = self._project.export(owner.path, name)
        if found and found.path is None and found.lender is None:
            return found._replace(lender=owner.path)
        return found

    @cached_property
    def _star_imports(self) -> list[ast.alias]:
        return [alias for alias in reversed(self._syntax.nodes(ast.alias)) if alias.name == "*"]

    def _from_star(self, name: str) -> Target | None:
        if not self._star_imports or name.startswith("_"):
            return None
        if name not in self._starred:
            self._starred[name] = None
            self._starred[name] = next(
                filter(None, (self._starred_by(star, name) for star in self._star_imports)), None
            )
        return self._starred[name]

    def _starred_by(self, star: ast.alias, name: str) -> Target | None:
        module = self._imported(star, whole=True)
        if module is None:
            return None
        member = self._member(module, name)
        if module.path is not None or member is None:
            return member
        return member if _star_provides(without_compat(member.name)) else None


def _star_provides(name: str) -> bool:
    if (inner := keras_name(name)) is not None:
        return keras_table.exact(inner) is not None
    symbol = table.lookup(name) if is_under(name, "tensorflow") else None
    return symbol is not None and symbol.name == name
