"""Turns slices into step functions: where each goes, what they share, and the order of their statements."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from tf2migrate.native.interpreter import RUNS
from tf2migrate.native.plan import Plan, identifier
from tf2migrate.native.slices import Needs, Slice, Slicer, is_eager, is_op
from tf2migrate.native.staging import is_structure
from tf2migrate.native.trace import Blocked, Frame, Gradient, Read, Step
from tf2migrate.native.values import (
    NONE,
    Placeholder,
    Tensor,
    Variable,
    ancestors,
    holds,
    is_deferred,
    same,
    tensors_in,
)

# These change state too, but nothing else in a run can tell when.
_UNOBSERVED = ("moving_average", "metric_update", "get_next", "py_func")


@dataclass(eq=False)
class Group:
    """Statements that several step functions need, or that live in another scope than the function does."""

    units: list[Step]
    name: str = ""
    inputs: dict[str, None] = field(default_factory=dict)
    outputs: dict[str, None] = field(default_factory=dict)

    @property
    def time(self) -> int:
        return self.units[0].time


@dataclass(eq=False)
class StepFunction:
    slices: list[Slice]
    parameters: list[Placeholder]
    position: Step
    name: str = ""
    # Recorded on the tape; then what still sees the old weights; then the updates.
    taped: list[Step | Group] = field(default_factory=list)
    untaped: list[Step | Group] = field(default_factory=list)
    updates: list[Step] = field(default_factory=list)
    gradients: dict[Step, Gradient] = field(default_factory=dict)
    # The calls of each group in this function's first slice.
    members: dict[Group, list[Step]] = field(default_factory=dict)

    @property
    def host(self) -> Frame:
        return self.position.frame

    @property
    def first(self) -> Slice:
        return self.slices[0]


class NameClash(Blocked):
    pass


def plan_functions(plan: Plan, slicer: Slicer) -> None:
    slices = [slicer.of_run(run) for run in plan.trace.runs]
    for found in slices:
        assert found.run is not None
        plan.runs[found.run.node].append(found)
        plan.dropped.update(filter(None, found.omitted.values()))
    slices += _unused(plan, slicer, slices)
    by_key: dict[Any, StepFunction] = {}
    for found in slices:
        if is_eager(found):
            _check_races(found, [found.fetch])
            continue
        parameters = _parameters(found)
        position = _position(plan, found, parameters)
        key = (
            position.node,
            tuple(u.node for u in found.units),
            _shape(plan, found),
            tuple(p.name for p in parameters),
        )
        found.function = by_key.setdefault(key, StepFunction([], parameters, position))
        found.function.slices.append(found)
    plan.functions = list(by_key.values())
    for node, executions in plan.runs.items():
        if len({found.function for found in executions}) > 1:
            raise Blocked(node, "this one run fetches or feeds different things at different times")
    for function in plan.functions:
        _check_fetch_captures(plan, slicer, function)
    _check_seeds(plan, slices)
    _name_locals(plan)
    try:
        _arrange(plan, share=True)
    except NameClash:
        _arrange(plan, share=False)
    _name_functions(plan)
    for group in plan.groups:
        plan.after[_outside_scopes(group.units[-1]).node][group] = None
    for function in plan.functions:
        plan.after[function.position.node][function] = None


def _unused(plan: Plan, slicer: Slicer, slices: list[Slice]) -> list[Slice]:
    """Nothing runs these statements, but they are the user's code, so they become functions too."""
    covered = {unit.node for found in slices for unit in found.units}
    extra = []
    for step in reversed(plan.trace.steps):
        if step.node in plan.deferred and step.node not in covered and not is_structure(step):
            extra.append(slicer.of_unused(step))
            covered.update(unit.node for unit in extra[-1].units)
    if extra and not slices:
        raise Blocked(extra[0].node, "this builds a graph that nothing in the project runs")
    return extra[::-1]


def _parameters(found: Slice) -> list[Placeholder]:
    parameters = list(found.placeholders)
    if found.run and found.run.feed:
        fed: list[Any] = list(found.run.fed)
        display = found.run.feed
        if isinstance(display, ast.Dict) and None not in display.keys and len(display.keys) == len(fed):
            # A value that isn't needed still has to be computed if that could have an effect.
            fed = [
                key
                for key, node in zip(fed, display.values, strict=True)
                if any(isinstance(n, ast.Call) for n in ast.walk(node))
            ]
        parameters += [key for key in fed if key not in parameters]
    for placeholder in parameters:
        placeholder.name = identifier(placeholder.name) if placeholder.name else ""
        if not placeholder.name or sum(other.name == placeholder.name for other in parameters) > 1:
            raise Blocked(placeholder.node, "this placeholder has no name of its own to give to a parameter")
    return sorted(parameters, key=lambda item: (item.default is not None, item.step.time))


def _shape(plan: Plan, found: Slice) -> Any:
    """What tells two runs' results apart."""
    if found.run is None:
        return found.node
    fetch = found.run.fetch
    parts = fetch.elts if isinstance(fetch, ast.List | ast.Tuple) else [fetch]
    kept = tuple(ast.dump(part) for part in parts if part not in found.omitted)
    unpacked = any(found.omitted.values()) and len(kept) == 1
    origins = [
        root.node
        for read in (*found.fetch.computed, *found.fetch.captured)
        for root in plan.roots(read.binding)
        if plan.moves(root) or isinstance(root.value, Tensor)
    ]
    origins += [binding.node for binding in returned_bindings(found)]
    return (
        type(fetch) if kept and not unpacked else None,
        kept,
        tuple(origins),
        tuple(bool(n.tensors) for n in found.units.values()),
    )


def _in_frame(step: Step, frame: Frame) -> Step | None:
    return next((outer for outer in step.outwards() if outer.frame is frame), None)


def _outside_scopes(step: Step) -> Step:
    while step.parent and isinstance(step.parent.node, ast.With):
        if RUNS.search(step.frame.module.text(step.parent.node)):
            break
        step = step.parent
    return step


def _position(plan: Plan, found: Slice, parameters: list[Placeholder]) -> Step:
    """The statement that the function is written after."""
    if not found.units and not parameters:
        raise Blocked(found.node, "control flow or a gradient is built inside a run's fetches; give it a name first")
    last = found.last
    if not found.units:
        last = max((parameter.step for parameter in parameters), key=lambda step: step.time)
    specs = [_in_frame(parameter.step, last.frame) for parameter in parameters]
    position = _outside_scopes(max([last, *filter(None, specs)], key=lambda step: step.time))
    around = set(position.outwards())
    for unit in found.units:
        _check_conditions(unit, around if unit.frame is position.frame else set())
    return position


def _check_conditions(unit: Step, around: set[Step]) -> None:
    outer = unit.parent
    while outer:
        is_main = isinstance(outer.node, ast.If) and "__name__" in ast.dump(outer.node.test)
        if outer not in around and not isinstance(outer.node, ast.With) and not is_main:
            raise Blocked(
                outer.node,
                "part of the graph is built under a condition or a loop that also holds a placeholder, an optimizer or a run",
            )
        outer = outer.parent


def _check_fetch_captures(plan: Plan, slicer: Slicer, function: StepFunction) -> None:
    """Python values inside the fetches are traced once, so each run must have the same ones."""
    firsts: dict[Step, Slice] = {}
    for found in function.slices:
        first = firsts.setdefault(found.last, found)
        for read, original in zip(found.fetch.captured, first.fetch.captured, strict=False):
            is_owner = not isinstance(read.value, Tensor) and isinstance(
                read.step.frame.module.parent(read.node), ast.Attribute
            )
            if not same(read.value, original.value) and not (is_owner and not hasattr(read.value, "changed_at")):
                raise Blocked(read.node, "this goes into the fetched tensor, and differs from one run to the next")
            if found.run and original.value is read.value and hasattr(read.value, "changed_at"):
                slicer.check_capture(original._replace(binding=None), found.run.time)


def _check_seeds(plan: Plan, slices: list[Slice]) -> None:
    """TF1 gave each op a stream of its own. Eagerly, ops with one seed share theirs, and each function restarts it."""
    eager: list[Any] = []
    for tensor in plan.trace.tensors:
        if tensor.seed is None or tensor.seed == NONE:
            continue
        users = {found.function or found for found in slices if tensor in found.required}
        if tensor.initial_value or any(isinstance(user, Slice) for user in users):
            if any(
                not hasattr(seed, "value") or seed == tensor.seed or not hasattr(tensor.seed, "value") for seed in eager
            ):
                raise Blocked(
                    tensor.node, "two random ops have the same seed, and would share one stream when run eagerly"
                )
            eager.append(tensor.seed)
        elif len(users) > 1:
            raise Blocked(tensor.node, "a seeded random op is in two kinds of run, and each would restart its stream")


def _name_locals(plan: Plan) -> None:
    """A local of a step function may not hide a name that the function takes from outside."""
    for function in plan.functions:
        everything = [*function.first.units.values(), function.first.fetch]
        reads = [read for needs in everything for read in needs.captured if isinstance(read.node, ast.Name)]
        outside = {read.node.id for read in reads if read.step.frame is function.host or plan.is_open(read.step.frame)}  # type: ignore[attr-defined]
        outside |= {
            plan.state_names[site.node]
            for unit in function.first.units
            for s in unit.nested()
            for site in s.sites
            if site.node in plan.state_names
        }
        for parameter in function.parameters:
            if parameter.name in outside:
                raise Blocked(
                    parameter.node,
                    f"`{parameter.name}` names both this placeholder and something else that a step uses",
                )
        owners = {p.name: plan.key(p.binding) if p.binding else None for p in function.parameters}
        for unit in function.first.units:
            for binding in (
                b for step in unit.nested() for b in step.writes if plan.moves(b) and not holds(b.value, is_op)
            ):
                key, name = plan.key(binding), plan.local(binding)
                if name in outside or owners.setdefault(name, key) != key:
                    if (
                        isinstance(binding.step.node, ast.AugAssign | ast.FunctionDef | ast.For)
                        or unit is not binding.step
                    ):  # type: ignore[union-attr]
                        raise Blocked(
                            binding.node or unit.node,
                            f"`{name}` names both a computed tensor and something that it is computed from",
                        )
                    plan.local_names[key] = plan.fresh(unit.frame.module, f"{name}_value")
    for function in plan.functions:
        for found in function.slices:
            _rename_nodes(plan, found)


def _rename_nodes(plan: Plan, found: Slice) -> None:
    for needs in (*found.units.values(), found.fetch):
        for read in (*needs.placeholders, *needs.computed):
            if isinstance(read.node, ast.Name | ast.Attribute | ast.Subscript):
                names = plan.parameter_reads if read in needs.placeholders else plan.renamed
                _rename(names, read.node, name_read(plan, read))
    for unit in found.units:
        for step in plan.traced(unit):
            for binding in step.writes if step.frame is unit.frame else ():
                if isinstance(binding.node, ast.Name | ast.Attribute):
                    _rename(plan.renamed, binding.node, plan.local(binding))
            for read in plan.reads(step) if step.frame is unit.frame else ():
                if (
                    isinstance(read.node, ast.Attribute)
                    and read.binding
                    and any(map(plan.moves, plan.roots(read.binding)))
                ):
                    _rename(plan.renamed, read.node, plan.local(read.binding))


def _rename(names: dict[ast.AST, str], node: ast.AST, name: str) -> None:
    if names.setdefault(node, name) != name:
        raise Blocked(node, "this stands for different placeholders or tensors at different times")


def name_read(plan: Plan, read: Read) -> str:
    moved = read.binding is not None and any(map(plan.moves, plan.roots(read.binding)))
    return plan.local(read.binding) if moved and read.binding else read.value.name  # type: ignore[attr-defined]


def _arrange(plan: Plan, *, share: bool) -> None:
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
                    f"this runs the update of line {unit.node.lineno} together with tensors from another function or module",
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
        if (
            gradient.step in units
            and gradient.step.frame is function.host
            and not isinstance(gradient.step.node, ast.For)
        ):
            if function.gradients.setdefault(gradient.step, gradient) is not gradient:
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
    _check_races(function.first, [*(units[unit] for unit in function.updates), function.first.fetch])
    return set(units) - special


def _check_races(found: Slice, ordered: list[Needs]) -> None:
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
            if root.step and plan.unit(root.step) is not needs.step or root.step is None
        ]
        writers = [plan.unit(root.step) for root in roots if root.step and plan.moves(root)]
        if len(writers) < len(roots) and not all(
            plan.moves(r) or (isinstance(r.value, Placeholder) and r.value.name == plan.local(read.binding))
            for r in roots
        ):  # type: ignore[arg-type]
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


def _name_functions(plan: Plan) -> None:
    for function in plan.functions:
        found, module = function.first, function.host.module
        results = [plan.local(read.binding) for read in found.fetch.computed if read.binding]
        results = results or [binding.name for binding in found.unused]
        results = list(dict.fromkeys(re.sub(r"_op$", "", name) for name in results))
        summary = "_and_".join(results) if 0 < len(results) <= 2 else ""
        effects = [t for unit in function.updates for t in found.units[unit].tensors if t.writes]
        if any(tensor.op == "update" for tensor in effects):
            named = [
                t.binding.name for t in effects if t.binding and re.sub("train|optimizer|step|op|_", "", t.binding.name)
            ]
            several = sum(bool(other.gradients) for other in plan.functions) > 1 and len(effects) == 1
            wishes = (
                [f"{name}_step" for name in named if several]
                + ["train_step"]
                + [f"train_step_with_{summary}"] * bool(summary)
            )
        elif effects or (found.omitted and not summary):
            wishes = [f"run_{b.name}" for unit in function.updates or found.units for b in unit.writes][-1:] or [
                "update"
            ]
        elif summary:
            plain = isinstance(found.run.fetch, ast.Name | ast.Attribute | ast.List | ast.Tuple) if found.run else True
            outer = [tensor.op for tensor in found.fetch.tensors[-1:] if tensor.op not in ("arithmetic", "item")]
            wishes = [f"compute_{summary}" if plain or not outer else f"compute_{outer[0]}_{summary}"]
        else:
            wishes = ["evaluate"]
        function.name = plan.fresh(module, *wishes)
    for group in plan.groups:
        last = re.sub(r"_op$", "", [*group.outputs, "tensors"][len(group.outputs) - 1])
        group.name = plan.fresh(group.units[0].frame.module, f"build_{last}")
