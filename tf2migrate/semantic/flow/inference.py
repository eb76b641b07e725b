"""Working out a property of a value, such as its rank, from every place where it may be made."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

from tf2migrate.semantic.flow.walk import GAVE_UP, Step, Value, Walker

# None stands for a source of which the domain knows nothing.
Answers = frozenset[Any]
_UNKNOWN: Answers = frozenset([None])
_SETTLED, _STOPPED = Step([]), Step([], is_end=True)


class Derived(NamedTuple):
    """An answer that follows from those for other values. `combine` gets a set for each, and only ever adds."""

    operands: Sequence[Value]
    combine: Callable[..., Iterable[Hashable]]


def derived(combine: Callable[..., Hashable], *operands: Value) -> Derived:
    """`combine` of each choice of one answer for each operand."""
    return Derived(operands, lambda *answers: (combine(*choice) for choice in product(*answers)))


# For a source that never gets to be used, such as the None that an attribute starts as.
NEVER = Derived((), tuple)


class Domain:
    """A table of what each kind of expression gives. It does no walking."""

    def of(self, made: Value) -> Hashable | Derived:
        raise NotImplementedError

    def stops_at(self, value: Value) -> bool:
        """Whether to ask `of` here, although the value could be followed further."""
        return False


def operation(made: Value) -> tuple[Value, ast.operator, Value] | None:
    """The sides of `a + b`, or of `a += b`."""
    node, holder = made.node, made.module.parent(made.node)
    if isinstance(node, ast.BinOp):
        return made.at(node.left), node.op, made.at(node.right)
    if isinstance(holder, ast.AugAssign) and holder.target is node:
        return made.at(holder), holder.op, made.at(holder.value)
    return None


class _Cell:
    """What is known so far of one value, and the files that this rests on."""

    __slots__ = ("answers", "copies", "looked_up", "operands", "readers", "rule")

    def __init__(self, answers: Answers, looked_up: int, rule: Derived = NEVER) -> None:
        self.answers, self.looked_up, self.rule = answers, looked_up, rule
        self.copies: Sequence[_Cell] = ()
        self.operands: Sequence[_Cell] = ()
        self.readers: list[_Cell] = []

    def update(self) -> bool:
        """Whether it has learnt anything."""
        answers, looked_up = self.answers, self.looked_up
        if self.rule is not NEVER:
            answers = answers.union(self.rule.combine(*[each.answers for each in self.operands]))
        for each in self.copies:
            answers |= each.answers
        for each in (*self.copies, *self.operands):
            looked_up |= each.looked_up
        has_changed = len(answers) > len(self.answers) or looked_up != self.looked_up
        self.answers, self.looked_up = answers, looked_up
        return has_changed


def solve(walker: Walker, start: Value, domain: Domain) -> Answers:
    shared, own = walker.answers[domain], walker.own[domain]
    cells: dict[Value, _Cell] = {}
    unsettled: list[tuple[Value, _Cell, Step]] = []

    def take(value: Value) -> Step:
        settled = shared.get(value)
        if settled is None or settled[1] & walker.edited:
            settled = own.get(value)
        if settled:
            cells[value] = _Cell(*settled)
            return _SETTLED
        walker.looked_up = 0
        step = _STOPPED if domain.stops_at(value) else walker.before(value)
        rule = domain.of(value) if step.is_end else NEVER
        cell = cells[value] = _Cell(frozenset() if step.is_complete else _UNKNOWN, walker.looked_up)
        unsettled.append((value, cell, step))
        if not isinstance(rule, Derived):
            cell.answers |= {rule}
            return step
        cell.rule = rule
        return Step([*step.following, *rule.operands]) if rule.operands else step

    outer = walker.looked_up
    met, _ = walker.walk(start, take)

    def cell_of(value: Value) -> _Cell:
        return cells.get(value) or _Cell(_UNKNOWN, 0 if value in met else GAVE_UP)

    for _, cell, step in unsettled:
        cell.copies, cell.operands = [*map(cell_of, step.following)], [*map(cell_of, cell.rule.operands)]
        for other in (*cell.copies, *cell.operands):
            other.readers.append(cell)
    pending = dict.fromkeys(cell for _, cell, _ in unsettled)  # the furthest come off first
    while pending:
        cell, _ = pending.popitem()
        if cell.update():
            pending.update(dict.fromkeys(cell.readers))
    for value, cell, _ in unsettled:
        (own if cell.looked_up & walker.edited else shared)[value] = cell.answers, cell.looked_up
        cell.readers.clear()  # which leaves no cycles for the collector
    walker.looked_up = outer | cell_of(start).looked_up
    return cell_of(start).answers
