"""Working out a property of a value, such as its rank, from every place where it may be made."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

from tf2migrate.semantic.flow.walk import Step, Value, Walker

# None stands for a source of which the domain knows nothing.
Answers = frozenset[Any]
_UNKNOWN: Answers = frozenset([None])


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


def solve(walker: Walker, start: Value, domain: Domain) -> Answers:
    settled: dict[Value, Answers] = walker.settled.setdefault(domain, {})
    rules: dict[Value, tuple[Step, Hashable | Derived]] = {}

    def take(value: Value) -> Step:
        if value in settled:
            return Step([])
        step = Step([], is_end=True) if domain.stops_at(value) else walker.before(value)
        rule = domain.of(value) if step.is_end else NEVER
        rules[value] = step, rule
        return Step([*step.following, *rule.operands] if isinstance(rule, Derived) else step.following)

    met, _ = walker.walk(start, take)
    answers: dict[Value, Answers] = dict.fromkeys(rules, frozenset())
    dependents: dict[Value, dict[Value, None]] = defaultdict(dict)
    for value, step in met.items():
        for other in step.following:
            dependents[other][value] = None

    def known(value: Value) -> Answers:
        found = answers.get(value)
        return settled.get(value, _UNKNOWN) if found is None else found

    pending = dict.fromkeys(rules)  # the furthest come off first
    while pending:
        value, _ = pending.popitem()
        step, rule = rules[value]
        own = rule.combine(*map(known, rule.operands)) if isinstance(rule, Derived) else [rule]
        found = answers[value].union(own, *map(known, step.following), () if step.is_complete else [None])
        if found != answers[value]:
            answers[value] = found
            pending.update(dependents[value])
    settled.update(answers)
    return known(start)
