"""Orders the statements of each step function, and finds the groups that they can share."""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import Any

from tf2migrate.native.plan.decisions import COMPOUND, Plan
from tf2migrate.native.plan.naming import name_read
from tf2migrate.native.plan.slices import Needs, Slice, is_op
from tf2migrate.native.plan.staging import is_structure
from tf2migrate.native.plan.step_function import Group, NameClash, StepFunction
from tf2migrate.native.record.trace import Blocked, Read, Step
from tf2migrate.native.record.values import (
    Placeholder,
    Tensor,
    Variable,
    ancestors,
    holds,
    is_deferred,
    tensors_in,
)

# These change state too, but nothing else in a run can tell when.
_UNOBSERVED = ("moving_average", "metric_update", "get_next", "py_func", "summary")


def arrange(plan: Plan, *, share: bool) -> None:
    users: defaultdict[ast.AST, set[StepFunction]] = defaultdict(set)
    forward = {function: _schedule(plan, function) for function in plan.functions}
    unshareable = {
        unit.node for function in plan.functions for unit in function.first.units if unit not in forward[function]
    }
    for function in plan.functions:
        for unit in function.first.units:
            users[unit.node].add(function)
    groups: dict[Any, Group] = {}
    for function in plan.functions:
        members: defaultdict[Any, list[Step]] = defaultdict(list)
        for unit in function.first.units:
            is_foreign = unit.frame is not function.host
            if is_foreign and unit.node in unshareable and not (is_structure(unit) and _gathers_ops(unit)):
                raise Blocked(
                    function.first.node,
                    f"this runs the update of line {unit.node.lineno} with tensors from another function or module",
                )
            if unit.node not in unshareable and (share or is_foreign):
                members[unit.frame.node, frozenset(users[unit.node])].append(unit)
        function.members = {}
        for key, units in members.items():
            lines = sum((unit.node.end_lineno or 0) - unit.node.lineno + 1 for unit in units)
            if units[0].frame is not function.host or (len(key[1]) > 1 and lines > 1):
                function.members[groups.setdefault(key, Group(units))] = units
    plan.groups = list(groups.values())
    for function in plan.functions:
        _order(plan, function)
        _connect(plan, function)
    for function in plan.functions:
        _check_names(plan, function)


def _gathers_ops(unit: Step) -> bool:
    return any(holds(binding.value, is_op) for binding in unit.writes)


def _closure(units: dict[Step, Needs], roots: list[Step]) -> set[Step]:
    found = [root for root in roots if root in units]
    for unit in found:
        found += [other for other in units[unit].units if other not in found]
    return set(found)


def _schedule(plan: Plan, function: StepFunction) -> set[Step]:
    """TF1 computes everything that a run fetches from the old weights. Returns the units that only compute."""
    units = function.first.units
    function.gradients = {}
    for gradient in plan.trace.gradients:
        if gradient.step not in units:
            continue
        if gradient.step.frame is not function.host or isinstance(gradient.step.node, COMPOUND):
            # `tf.gradients` works in a traced function as it is.
            if gradient.kind != "list":
                raise Blocked(gradient.node, "this gradient is taken in another function than the step that uses it")
        elif function.gradients.setdefault(gradient.step, gradient) is not gradient:
            raise Blocked(gradient.node, "two gradients are taken in one statement")
    late: set[Step] = set()
    special: set[Step] = set()
    for unit, needs in units.items():
        if any(t.writes and t.op not in _UNOBSERVED for t in needs.tensors) or late & set(needs.units):
            late.add(unit)
        if (
            unit in late
            or unit in function.gradients
            or unit.node in plan.trace.metric_pairs
            or special & set(needs.units)
            or _gathers_ops(unit)
        ):
            special.add(unit)
    function.updates = [unit for unit in units if unit in late]
    check_races(function.first, [*(units[unit] for unit in function.updates), function.first.fetch])
    return set(units) - special


def check_races(found: Slice, ordered: list[Needs]) -> None:
    done: list[Tensor] = []
    for needs in ordered:
        for tensor in needs.tensors:
            read = [source for source in tensor.inputs[tensor.op == "assign" :] if isinstance(source, Variable)]
            earlier = [effect for effect in done if any(variable in effect.writes for variable in read)]
            if earlier and tensor.form != "static" and not set(earlier) <= set(ancestors([tensor])):
                raise Blocked(tensor.node, "this reads a variable that the same run changes, in no fixed order")
            done += [tensor] if tensor.writes and tensor.op not in _UNOBSERVED else []


def _order(plan: Plan, function: StepFunction) -> None:
    units = function.first.units
    item_of: dict[Step, Step | Group] = {unit: unit for unit in units}
    item_of |= {unit: group for group, members in function.members.items() for unit in members}
    sources: list[Step] = []
    for unit, gradient in function.gradients.items():
        computing = [tensor for tensor in ancestors([gradient.target], control=False) if is_deferred(tensor)]
        sources += [plan.unit(t.step) for t in computing if t.op != "either" and plan.unit(t.step) is not unit]
        inline = set(ast.walk(gradient.target_node))
        sources += [
            plan.unit(root.step)
            for r in units[unit].computed
            if r.node in inline
            for root in plan.roots(r.binding)
            if root.step
        ]
    taped = _closure(units, sources)
    if nested := [unit for unit in taped if unit in function.gradients or unit in function.updates]:
        raise Blocked(nested[0].node, "a loss depends on this gradient or update")
    waiting = [item for item in dict.fromkeys(item_of.values()) if item not in function.updates]
    ordered: list[Step | Group] = []
    needed_on_tape = {item_of[unit] for unit in taped}
    function.taped = []
    while waiting:

        def is_ready(item: Step | Group) -> bool:
            members = function.members[item] if isinstance(item, Group) else [item]
            held_back = item in function.gradients and needed_on_tape & set(waiting)
            return not held_back and all(
                item_of[other] is item or item_of[other] in ordered for m in members for other in units[m].units
            )

        ready = next(filter(is_ready, waiting), None)
        if ready is None:
            raise NameClash(function.first.node, "the statements that this needs can't be put in order")
        waiting.remove(ready)
        ordered.append(ready)
        if ready in needed_on_tape:
            function.taped = list(ordered)
    function.untaped = ordered[len(function.taped) :]


def _expected(plan: Plan, needs: Needs, own: list[Step]) -> list[tuple[str, Any, Read]]:
    """Each name that these statements read, and the placeholder or the statement that it must come from."""
    found: list[tuple[str, Any, Read]] = [(name_read(plan, read), read.value, read) for read in needs.placeholders]
    for read in needs.computed:
        roots = [
            root
            for root in plan.roots(read.binding)
            if (root.step and plan.unit(root.step) is not needs.step) or root.step is None
        ]
        writers = [plan.unit(root.step) for root in roots if root.step and plan.moves(root)]
        name = name_read(plan, read)
        if not all(plan.moves(r) or (isinstance(r.value, Placeholder) and r.value.name == name) for r in roots):
            raise Blocked(read.node, "this may be a computed tensor or an ordinary value")
        if len(set(writers)) > 1 and len({writer in own for writer in writers}) > 1:
            raise NameClash(read.node, "this may come from either of two statements")
        if holds(read.value, is_op):
            raise Blocked(read.node, "an op is used as a value")
        if writers:
            found.append((name_read(plan, read), max(writers, key=lambda unit: unit.time), read))
    return found


def _connect(plan: Plan, function: StepFunction) -> None:
    """Finds what goes in and out of each group."""
    found = function.first
    group_of = {unit: group for group, members in function.members.items() for unit in members}
    for needs in (*found.units.values(), found.fetch):
        reader = group_of.get(needs.step) if needs is not found.fetch else None
        own = function.members[reader] if reader else [unit for unit in found.units if unit not in group_of]
        expected = [(name, source) for name, source, _ in _expected(plan, needs, own)]
        if needs is found.fetch:
            expected += [
                (plan.local(b), plan.unit(b.step)) for b in returned_bindings(found) if b.step and plan.moves(b)
            ]
        for name, source in expected:
            writer = group_of.get(source)
            if reader and writer is not reader:
                reader.inputs[name] = None
            if writer and writer is not reader:
                writer.outputs[name] = None
        for changer in (c for read in needs.computed for c in getattr(read.value, "changed_by", ())):
            if group_of.get(plan.unit(changer)) is not reader and function.members:
                raise NameClash(changer.node, "a list of tensors is filled in one function and read in another")


def returned_bindings(found: Slice) -> list[Any]:
    """What is returned by name, though the fetches don't name it."""
    if found.run is None:
        return found.unused
    return [tensor.binding for tensor in tensors_in(*found.listings.values()) if not is_op(tensor) and tensor.binding]


def _check_names(plan: Plan, function: StepFunction) -> None:
    """Follows the names through the new order, where one assignment might now hide another."""
    found = function.first
    names: dict[str, Any] = {parameter.name: parameter for parameter in function.parameters}

    def visit(needs: Needs, scope: dict[str, Any], own: list[Step]) -> None:
        for name, source, read in _expected(plan, needs, own):
            if scope.get(name) is not source:
                raise NameClash(read.node, f"`{name}` is assigned again before a step can use this value of it")
        for step in needs.step.nested() if needs is not found.fetch else ():
            scope.update(
                {plan.local(b): needs.step for b in step.writes if plan.moves(b) and not holds(b.value, is_op)}
            )

    inline = [unit for unit in found.units if not any(unit in members for members in function.members.values())]
    for item in (*function.taped, *function.untaped, *function.updates):
        if isinstance(item, Group):
            inner = {name: names.get(name) for name in item.inputs}
            for unit in function.members[item]:
                visit(found.units[unit], inner, function.members[item])
            names.update({name: inner[name] for name in item.outputs})
        else:
            visit(found.units[item], names, inline)
    visit(found.fetch, names, inline)
    for binding in filter(plan.moves, returned_bindings(found)):
        if names.get(plan.local(binding)) is not plan.unit(binding.step):
            raise NameClash(found.node, f"`{binding.name}` is assigned again before the step returns it")
