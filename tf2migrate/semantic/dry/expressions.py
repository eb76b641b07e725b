"""The expressions of a dry run. See run.py."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from tf2migrate.semantic.dry.values import (
    UNKNOWN,
    Call,
    Class,
    Frame,
    Function,
    Instance,
    Partial,
    Place,
    ProjectModule,
    Value,
)
from tf2migrate.semantic.names import Target, without_compat

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, container: item in container,
}
_OPPOSITES = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.LtE: ast.Gt, ast.Lt: ast.GtE, ast.NotIn: ast.In}
_MOST_STEPS = 30_000


class TooLong(Exception):
    """The run has used up its share of time."""


class Expressions:
    def __init__(self, choose: Callable[[], bool]) -> None:
        self._choose = choose
        self._known: dict[object, Value] = {}
        self._truths: dict[Hashable, bool] = {}
        self._negations: dict[Value, Value] = {}
        self.steps = 0
        self.none = self.constant(None)

    @property
    def has_guessed(self) -> bool:
        return bool(self._truths)

    def call(self, function: Value, call: Call) -> Value:
        raise NotImplementedError

    def call_method(self, receiver: Value, name: str, call: Call) -> Value:
        raise NotImplementedError

    def from_target(self, target: Target | None) -> Value | None:
        raise NotImplementedError

    def assign(self, target: ast.expr, value: Value, frame: Frame) -> None:
        raise NotImplementedError

    def branch(self, test: ast.expr, frame: Frame, then: Callable[[bool], Value]) -> Value:
        """Runs `then` with the outcome of the test."""
        return then(self.truth(self.evaluate(test, frame)))

    def is_graph_value(self, value: Value) -> bool:
        """Whether `and` and `or` build an operation on this value, in place of choosing an operand."""
        return False

    def constant(self, constant: Any) -> Value:
        return self._known.setdefault((type(constant), constant), Value(constant, is_python=True))

    def installed(self, symbol: str) -> Value:
        symbol = without_compat(symbol)
        return self._known.setdefault(("installed", symbol), Value(symbol=symbol))

    def computed(self, how: object, operands: Sequence[Value]) -> Value:
        """The same computation on the same operands gives the same value."""
        key = (how, *(operand.identity for operand in operands))
        if key not in self._known:
            self._known[key] = Value(
                parts=list(operands),
                marks=frozenset().union(*(operand.marks for operand in operands)),
                is_python=bool(operands) and all(operand.is_python for operand in operands),
            )
        return self._known[key]

    def sequence(self, items: list[Value]) -> Value:
        return Value(parts=list(items), items=items, marks=frozenset().union(*(item.marks for item in items)))

    def truth(self, value: Value) -> bool:
        """Guessed when unknown, and then the same for the rest of the run."""
        if value.constant is not UNKNOWN:
            return bool(value.constant)
        if value in self._negations:
            return not self.truth(self._negations[value])
        if value.items is not None:
            return bool(value.items)
        if value.above is not None and value.above >= 0:
            return True
        if value.identity not in self._truths:
            self._truths[value.identity] = self._choose()
        return self._truths[value.identity]

    def negation(self, value: Value) -> Value:
        if value.constant is not UNKNOWN:
            return self.constant(not value.constant)
        negated = self.computed(ast.Not, [value])
        self._negations[negated] = value
        return negated

    def elements(self, iterable: Value, rounds: int) -> list[Value]:
        """Every item if they are few and known, and otherwise some that stand for the rest."""
        if iterable.items is not None and len(iterable.items) <= 8:
            return iterable.items
        if iterable.made_by in ("enumerate", "zip") and iterable.parts:
            is_zip = iterable.made_by == "zip"
            columns = [self.elements(part, rounds) for part in (iterable.parts if is_zip else iterable.parts[:1])]
            start = iterable.parts[1] if iterable.parts[1:] else self.constant(0)
            counters = [] if is_zip else [self._counters(iterable, start, len(columns[0]))]
            return [self.sequence(list(row)) for row in zip(*counters, *columns, strict=False)]
        if iterable.made_by == "range" and iterable.parts:
            start, stop = [self.constant(0), *iterable.parts][-2:] if len(iterable.parts) < 3 else iterable.parts[:2]
            if isinstance(start.constant, int) and isinstance(stop.constant, int) and len(iterable.parts) < 3:
                rounds = max(0, min(rounds, stop.constant - start.constant))
            return self._counters(iterable, start, rounds)
        return [iterable.member(("element", index)) for index in range(rounds)]

    def _counters(self, iterable: Value, start: Value, count: int) -> list[Value]:
        later = [iterable.member(("counter", index)) for index in range(1, count)]
        rises = isinstance(start.constant, int) and len(iterable.parts) < 3
        for counter in later:
            counter.is_python, counter.owner, counter.marks = True, None, frozenset()
            counter.above = start.constant if rises else None
        return [start, *later][:count]

    def count_step(self, weight: int = 1) -> None:
        self.steps += weight
        if self.steps > _MOST_STEPS:
            raise TooLong

    def evaluate(self, node: ast.expr, frame: Frame) -> Value:
        self.count_step()
        match node:
            case ast.Constant():
                return self.constant(node.value)
            case ast.Name():
                return self._look_up(node, frame)
            case ast.Attribute():
                return self.attribute(self.evaluate(node.value, frame), node.attr, Place(frame.module, node))
            case ast.Subscript():
                return self._item(self.evaluate(node.value, frame), self.evaluate(node.slice, frame))
            case ast.Call():
                return self._call(node, frame)
            case ast.Lambda():
                return Function(node=node, closure=frame)
            case ast.List() | ast.Tuple() | ast.Set():
                return self.sequence(self._spread(node.elts, frame))
            case ast.Dict():
                values = [self.evaluate(value, frame) for value in node.values]
                keys = [key and self.evaluate(key, frame) for key in node.keys]
                return Value(parts=values, members=dict(zip(keys, values, strict=True)), made_by="dict")
            case ast.UnaryOp(op=ast.Not()):
                return self.negation(self.evaluate(node.operand, frame))
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
                return self.constant(-number)
            case ast.BoolOp():
                return self._either(node, [self.evaluate(value, frame) for value in node.values])
            case ast.Compare(ops=[comparison], comparators=[right]):
                return self._comparison(type(comparison), self.evaluate(node.left, frame), self.evaluate(right, frame))
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self.branch(test, frame, lambda holds: self.evaluate(body if holds else orelse, frame))
            case ast.NamedExpr():
                value = self.evaluate(node.value, frame)
                self.assign(node.target, value, frame)
                return value
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehend(node, node.generators, Frame(frame.module, node, frame))
        operands = [self.evaluate(child, frame) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        given = tuple(getattr(node, name) is None for name in node._fields)
        result = self.computed((type(getattr(node, "op", node)), given), operands)
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add):
            result.marks = frozenset()  # arithmetic, where + may be joining lists
        return result

    def attribute(self, owner: Value, name: str, place: Place) -> Value:
        if name in owner.members:
            return owner.members[name]
        if owner.symbol:
            return self.installed(f"{owner.symbol}.{name}")
        if isinstance(owner, ProjectModule):
            return self.from_target(place.module.project.export(owner.path, name)) or owner.member(name)
        kind = owner.kind if isinstance(owner, Instance) else owner
        found = kind.find(name) if isinstance(kind, Class) else None
        return self.bind(found, owner, place) if found else owner.member(name)

    def is_method(self, value: Value) -> bool:
        return isinstance(value, Function)

    def bind(self, member: Value, owner: Value, place: Place) -> Value:
        decorated_as = getattr(member, "decorated_as", "")
        if not self.is_method(member) or decorated_as == "staticmethod":
            return member
        if decorated_as == "classmethod":
            return Partial(function=member, arguments=[getattr(owner, "kind", owner)])
        if isinstance(owner, Class):
            return member
        if decorated_as == "property":
            return self.call(member, Call(place, [owner], {}))
        return Partial(function=member, arguments=[owner])

    def _look_up(self, node: ast.Name, frame: Frame) -> Value:
        for outer in frame.outward():
            if node.id in outer.variables:
                return outer.variables[node.id]
        return self.from_target(frame.module.names.target(node)) or self.installed(node.id)

    def _item(self, container: Value, key: Value) -> Value:
        items, index = container.items, key.constant
        if items is not None and isinstance(index, int) and -len(items) <= index < len(items):
            return items[index]
        if key not in container.members and key.constant is UNKNOWN and container.made_by == "dict":
            return self.computed(ast.Subscript, [container, key])
        item = container.member(key)
        item.is_python = item.is_python or bool(items and all(each.is_python for each in items))
        return item

    def _spread(self, nodes: list[ast.expr], frame: Frame) -> list[Value]:
        values = []
        for node in nodes:
            value = self.evaluate(node.value if isinstance(node, ast.Starred) else node, frame)
            if not isinstance(node, ast.Starred):
                values.append(value)
            else:
                values += self.elements(value, 2) if value.items is None else value.items
        return values

    def _either(self, node: ast.BoolOp, operands: list[Value]) -> Value:
        decisive = isinstance(node.op, ast.Or)
        chosen = next((operand for operand in operands[:-1] if self.truth(operand) == decisive), operands[-1])
        if not any(map(self.is_graph_value, operands)):
            return chosen
        combined = self.computed(type(node.op), operands)
        self._truths[combined.identity] = self.truth(chosen)
        return combined

    def _comparison(self, kind: type, left: Value, right: Value) -> Value:
        if kind in _OPPOSITES:
            return self.negation(self._comparison(_OPPOSITES[kind], left, right))
        first, second = left.constant, right.constant
        if right.items is not None and all(item.constant is not UNKNOWN for item in right.items):
            second = tuple(item.constant for item in right.items)
        if left.above is not None and isinstance(second, int) and second <= left.above:
            first = left.above + 1
        if second is None and (left.made_by or type(left) is not Value or left.items is not None):
            return self.constant(False)
        if first is not UNKNOWN and second is not UNKNOWN:
            try:
                return self.constant(_COMPARISONS[kind](first, second))
            except TypeError:
                pass
        operands = [left, right if second is UNKNOWN else self.constant(second)]
        result = self.computed(kind, operands)
        result.is_python = any(each.is_python and each.constant is UNKNOWN for each in operands)
        return result

    def _comprehend(self, node: Any, loops: list[ast.comprehension], frame: Frame) -> Value:
        if not loops:
            return self.evaluate(node.value if isinstance(node, ast.DictComp) else node.elt, frame)

        def filtered(tests: list[ast.expr]) -> Value:
            if not tests:
                return self._comprehend(node, loops[1:], frame)
            return self.branch(tests[0], frame, lambda holds: filtered(tests[1:]) if holds else self.none)

        source, made = self.evaluate(loops[0].iter, frame), []
        for element in self.elements(source, 2):
            self.assign(loops[0].target, element, frame)
            made.append(filtered(loops[0].ifs))
        result = self.computed(node, [source, *made])
        result.marks = frozenset().union(*(item.marks for item in made))
        return result

    def _call(self, node: ast.Call, frame: Frame) -> Value:
        def arguments() -> Call:
            positional, keywords = self._spread(node.args, frame), {}
            for keyword in node.keywords:
                value = self.evaluate(keyword.value, frame)
                named = {getattr(key, "constant", None): member for key, member in value.members.items()}
                spread = {name: member for name, member in named.items() if isinstance(name, str)}
                keywords.update({keyword.arg: value} if keyword.arg else spread)
            return Call(Place(frame.module, node), positional, keywords)

        match node.func:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr=name):
                return self._call_inherited(name, arguments(), frame)
            case ast.Attribute(value=receiver, attr=name):
                return self.call_method(self.evaluate(receiver, frame), name, arguments())
        return self.call(self.evaluate(node.func, frame), arguments())

    def call_library_method(self, receiver: Value, name: str, call: Call) -> Value:
        raise NotImplementedError

    def _call_inherited(self, name: str, call: Call, frame: Frame) -> Value:
        receiver = next(iter(frame.variables.values()), None)
        if not isinstance(receiver, Instance):
            return Value()
        # The class whose method is running is the one that was defined by the statement around it.
        around = frame.module.parent(frame.node)
        current = next((kind for kind in receiver.kind.lineage() if getattr(kind, "node", None) is around), None)
        found = receiver.kind.find(name, after=current) if current else None
        if found:
            return self.call(self.bind(found, receiver, call.place), call)
        return self.call_library_method(receiver, name, call)
