"""What is written at one place: a call's arguments, a literal, or the one assignment behind a name.

For fixes that quote or edit that code. What a value may be at run time is a question for `flow`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf2migrate.semantic.syntax import Syntax

_TYPE_TESTS = ("isinstance", "type", "hasattr")


def argument(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    """The argument passed by this keyword, or at this 0-based position."""
    for keyword in call.keywords:
        if keyword.arg == name:
            return keyword.value
    if position is None or position >= len(call.args):
        return None
    return None if any(isinstance(item, ast.Starred) for item in call.args[: position + 1]) else call.args[position]


def has_star_arguments(call: ast.Call) -> bool:
    return any(isinstance(item, ast.Starred) for item in call.args) or any(not item.arg for item in call.keywords)


def dotted(node: ast.AST) -> str | None:
    """`a.b.c` as written, for an expression that is only names and dots."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def own_attributes(module: Syntax, node: ast.Attribute) -> list[ast.Attribute]:
    """For `self.name`, every read and write of `self.name` in the same class; otherwise nothing."""
    owner = self_class(module, node.value)
    return [other for other in module.attributes(node.attr) if owner and self_class(module, other.value) is owner]


def self_class(module: Syntax, node: ast.AST) -> ast.ClassDef | None:
    """The class, if the node is the first parameter of one of its methods, or a read of that."""
    bindings = module.bindings(node) if isinstance(node, ast.Name) else [node]
    return module.receivers.get(bindings[0]) if len(bindings) == 1 else None


def has_decorator(node: ast.AST | None, *names: str) -> bool:
    """By the last word of its name, whether or not it is called."""
    marks = getattr(node, "decorator_list", ())
    return bool(marks) and any(last_word(getattr(mark, "func", mark)) in names for mark in marks)


def last_word(node: ast.AST | None) -> str:
    """`c` for `a.b.c` and for `c`; otherwise ""."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def words_in(node: ast.AST) -> set[str]:
    """The names and attributes in a piece of code."""
    return set(map(last_word, ast.walk(node))) - {""}


def call_receiving(module: Syntax, value: ast.AST) -> ast.Call | None:
    """The call that this expression is an argument of."""
    holder = module.parent(value)
    if isinstance(holder, ast.keyword):
        holder = module.parent(holder)
    return holder if isinstance(holder, ast.Call) and holder.func is not value else None


def writes(module: Syntax, node: ast.AST) -> list[ast.AST]:
    """The bindings of a name, or the stores to a `self.name`."""
    if isinstance(node, ast.Attribute):
        return [other for other in own_attributes(module, node) if isinstance(other.ctx, ast.Store)]
    return module.bindings(node) if isinstance(node, ast.Name) else []


def reads(module: Syntax, target: ast.AST) -> list[ast.expr]:
    """The reads that may see what was stored in this name, parameter or `self.name`."""
    if isinstance(target, ast.Attribute):
        return [other for other in own_attributes(module, target) if isinstance(other.ctx, ast.Load)]
    return list(module.uses(target)) if target in module.index.name_scopes else []


def is_type_tested(module: Syntax, node: ast.AST) -> bool:
    """Whether the code asks what type this value has, and so expects more than one."""
    tests = (module.call_of(word) for name in _TYPE_TESTS for word in module.index.loads.get(name, ()))
    tested = [test.args[0] for test in tests if test and test.args and module.text(test.args[0]) == module.text(node)]
    if not isinstance(node, ast.Name):
        return any(module.function(each) is module.function(node) for each in tested)
    return any(set(module.bindings(each)) & set(module.bindings(node)) for each in tested)  # type: ignore[arg-type]


def is_asked_for(module: Syntax, kind: ast.AST) -> bool:
    """Whether this is given to `isinstance` or `issubclass`, alone or in a tuple."""
    holder = module.parent(kind)
    call = call_receiving(module, holder if isinstance(holder, ast.Tuple) else kind)
    return call is not None and dotted(call.func) in ("isinstance", "issubclass")


def value_of(module: Syntax, node: ast.expr) -> ast.expr:
    """The expression behind a name or `self.name` that only one assignment can reach; else the node itself."""
    seen = set()
    while node not in seen:
        seen.add(node)
        stores = writes(module, node)
        node = (module.assigned(stores[0]) if len(stores) == 1 else None) or node
    return node


def constant(module: Syntax, node: ast.expr | None, default: object = None) -> object:
    """The literal that the expression is known to be, or `default`."""
    if node is None:
        return default
    try:
        return ast.literal_eval(value_of(module, node))
    except (ValueError, TypeError, RecursionError):
        return default


def targets(module: Syntax, value: ast.expr) -> Iterator[ast.expr]:
    """The names, attributes or subscripts that this expression is assigned to."""
    holder = module.parent(value)
    if isinstance(holder, ast.Tuple | ast.List):
        holder = module.parent(holder)
    if isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        for stored in holder.targets if isinstance(holder, ast.Assign) else [holder.target]:
            items = stored.elts if isinstance(stored, ast.Tuple | ast.List) else [stored]
            yield from (item for item in items if module.assigned(item) is value)
