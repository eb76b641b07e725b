"""Which way a test of TensorFlow's version goes, worked out without running the user's code."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from tf2migrate.api import routes
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import dotted, value_of

VERSION_NAMES = ("tensorflow.__version__", "tensorflow.VERSION", "tensorflow.version.VERSION")
TF1_VERSION = "1.15.5"

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, group: item in group,
    ast.NotIn: lambda item, group: item not in group,
}
_BUILTINS: dict[str, Any] = {"int": int, "float": float, "str": str, "tuple": tuple, "list": list, "map": map}
_STRING_METHODS = {"split", "rsplit", "startswith", "partition", "replace", "join"}
_VERSION_PARSERS = {"LooseVersion", "StrictVersion", "Version", "parse", "parse_version"}


class _Unknown(Exception):
    pass


def outcome(module: Module, test: ast.expr, version: str) -> bool | None:
    """The test's truth on that TensorFlow, or None if it depends on anything else."""
    try:
        return bool(_Evaluator(module, version).value(test, {}))
    except (_Unknown, ValueError, TypeError, LookupError, RecursionError):
        return None


def target_outcome(module: Module, test: ast.expr) -> bool | None:
    return outcome(module, test, module.settings.target_version + ".0")


def _parsed(version: Any) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", re.sub(r"(\.0)+$", "", version))))


class _Evaluator:
    def __init__(self, module: Module, version: str) -> None:
        self.module, self.version = module, version

    def value(self, node: ast.expr | None, local: dict[str, Any]) -> Any:
        if node is None:
            return None
        if self.module.symbol(node) in VERSION_NAMES:
            return self.version
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name) if name in local:
                return local[name]
            case ast.Name():
                return self.variable(node)
            case ast.Tuple(elts=items):
                return tuple(self.value(item, local) for item in items)
            case ast.List(elts=items):
                return [self.value(item, local) for item in items]
            case ast.Subscript(value=whole, slice=index):
                return self.value(whole, local)[self.value(index, local)]
            case ast.Slice(lower=lower, upper=upper, step=None):
                return slice(self.value(lower, local), self.value(upper, local))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return not self.value(operand, local)
            case ast.BoolOp(op=kind, values=values):
                return (all if isinstance(kind, ast.And) else any)(self.value(item, local) for item in values)
            case ast.Compare(left=left, ops=kinds, comparators=rest):
                sides = [self.value(item, local) for item in (left, *rest)]
                return all(self.compare(kind, *sides[index : index + 2]) for index, kind in enumerate(kinds))
            case ast.ListComp() | ast.GeneratorExp():
                match node.generators:
                    case [ast.comprehension(target=ast.Name(id=name), iter=source, ifs=[])]:
                        return [self.value(node.elt, {**local, name: item}) for item in self.value(source, local)]
            case ast.Call(keywords=[]):
                return self.call(node, local)
        raise _Unknown

    def compare(self, kind: ast.cmpop, left: Any, right: Any) -> Any:
        if {type(left), type(right)} == {tuple, str} and not isinstance(kind, ast.In | ast.NotIn):
            left, right = (_parsed(side) if isinstance(side, str) else side for side in (left, right))
        return _COMPARISONS[type(kind)](left, right)

    def variable(self, node: ast.Name) -> Any:
        bindings = self.module.bindings(node)
        if not bindings and node.id in _BUILTINS:
            return _BUILTINS[node.id]
        if (value := value_of(self.module, node)) is not node:
            return self.value(value, {})
        group = self.module.parent(bindings[0]) if len(bindings) == 1 else None
        if isinstance(group, ast.Tuple) and (whole := self.module.assigned(group)):
            return list(self.value(whole, {}))[group.elts.index(bindings[0])]  # type: ignore[arg-type]
        raise _Unknown

    def call(self, node: ast.Call, local: dict[str, Any]) -> Any:
        arguments = [self.value(item, local) for item in node.args]
        if (dotted(node.func) or "").rpartition(".")[2] in _VERSION_PARSERS:
            return _parsed(*arguments)
        if isinstance(node.func, ast.Attribute) and node.func.attr in _STRING_METHODS:
            return getattr(str, node.func.attr)(self.value(node.func.value, local), *arguments)
        return self.value(node.func, local)(*arguments)


def branch_taken(test: ast.If | ast.IfExp, result: bool) -> list[ast.AST]:
    branch = test.body if result else test.orelse
    return list(branch) if isinstance(branch, list) else [branch]


def lost_names_in(module: Module, parts: list[Any]) -> dict[str, bool]:
    """The installed names that these nodes use, and for each whether the target lacks it."""
    version = module.settings.target_version
    inside = {node for part in parts for node in ast.walk(part)}
    names = (name for name, group in module.names.references.items() if any(use.node in inside for use in group))
    return {name: routes.loss(name, version) is not None for name in names}


def is_spared(module: Module, node: ast.AST) -> bool:
    """Whether a guard keeps a lost name from doing harm. One that only told TF 0.x from 1.x doesn't."""
    if not is_guarded(module, node):
        return False
    child, guards = node, []
    for outer in module.ancestors(node):
        if isinstance(outer, ast.Try) and child not in outer.finalbody:
            guards.append(_try_spares(module, outer, child))
        elif isinstance(outer, ast.If | ast.IfExp) and child is not outer.test and _is_guard(module, outer, child):
            result = target_outcome(module, outer.test)
            guards.append(result is None or child not in branch_taken(outer, result))
        child = outer
    return not guards or any(guards)


def _is_guard(module: Module, choice: ast.If | ast.IfExp, child: ast.AST) -> bool:
    return is_guarded(module, child) and not is_guarded(module, choice)


def _try_spares(module: Module, attempt: ast.Try, child: ast.AST) -> bool:
    if not is_guarded(module, child) or is_guarded(module, attempt):
        return is_guarded(module, child)
    if isinstance(child, ast.ExceptHandler):
        # The handler runs if the body names something that stays lost.
        version = module.settings.target_version
        tried = lost_names_in(module, attempt.body)
        return not any(is_lost and not routes.routes(name, version) for name, is_lost in tried.items())
    if all(_changes_nothing(module, statement) for statement in attempt.body):
        return True
    fallback = lost_names_in(module, attempt.handlers)
    alternatives = [name for name in fallback if name.startswith(("tensorflow", "tf_", "keras", "tf1_"))]
    imports = any(isinstance(item, ast.Import | ast.ImportFrom) for h in attempt.handlers for item in h.body)
    return bool(alternatives or imports) and not any(fallback.values())


def _changes_nothing(module: Module, statement: ast.stmt) -> bool:
    """A probe for a name, or a switch to what TF2 does anyway."""
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Attribute) or module.called(value) == "tensorflow.enable_eager_execution"
