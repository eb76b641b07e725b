"""What each run needs: statements, placeholders and effects, and whether moving them keeps their meaning."""

from __future__ import annotations

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from tf2migrate.native.plan.decisions import Plan
from tf2migrate.native.plan.staging import called_in_fetches, is_inside, is_structure, outer_binding
from tf2migrate.native.record.trace import Binding, Blocked, Read, Run, Step
from tf2migrate.native.record.values import (
    Const,
    Container,
    Placeholder,
    Tensor,
    Value,
    ancestors,
    holds,
    is_deferred,
    leaves,
    same,
    tensors_in,
)

if TYPE_CHECKING:
    from tf2migrate.native.plan.step_function import StepFunction

NEEDS_TRACING = ("cond", "gradient")


def is_op(value: Value) -> bool:
    return isinstance(value, Tensor) and value.form == "op"


@dataclass(eq=False)
class Needs:
    """What a statement, or the fetches of a run, take from outside."""

    step: Step
    tensors: list[Tensor] = field(default_factory=list)
    placeholders: list[Read] = field(default_factory=list)
    computed: list[Read] = field(default_factory=list)
    captured: list[Read] = field(default_factory=list)
    units: dict[Step, None] = field(default_factory=dict)


@dataclass(eq=False)
class Slice:
    """One run, or for tensors that nothing runs, the bindings that stand in for its fetches."""

    run: Run | None
    fetch: Needs
    unused: list[Binding] = field(default_factory=list)
    units: dict[Step, Needs] = field(default_factory=dict)
    required: set[Tensor] = field(default_factory=set)
    placeholders: list[Placeholder] = field(default_factory=list)
    # Fetches whose results nobody looks at, and the targets that received them.
    omitted: dict[ast.AST, ast.AST | None] = field(default_factory=dict)
    # Names in the fetches whose contents are written out instead.
    listings: dict[ast.AST, Value] = field(default_factory=dict)
    function: StepFunction | None = None

    @property
    def node(self) -> ast.AST:
        return self.run.node if self.run else self.fetch.step.node

    @cached_property
    def last(self) -> Step:
        steps = [*self.units] or [placeholder.step for placeholder in self.placeholders] or [self.fetch.step]
        return max(steps, key=lambda step: step.time)


class Slicer:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._needs: dict[Step, Needs] = {}
        self.writes: defaultdict[tuple[object, str], list[Binding]] = defaultdict(list)
        for step in plan.trace.steps:
            for binding in step.writes:
                if not plan.moves(binding) and step.node not in plan.trace.erased and binding.node not in plan.dropped:
                    self.writes[binding.space, binding.name].append(binding)

    def replaced(self, binding: Binding, start: float, end: float) -> Binding | None:
        """An assignment of another value to the same name, between these times."""
        later = (
            other for other in self.writes[binding.space, binding.name] if other.step and start < other.step.time < end
        )
        return next((other for other in later if not same(other.value, binding.value)), None)

    def needs(self, unit: Step) -> Needs:
        if unit not in self._needs:
            plan, steps = self.plan, list(self.plan.traced(unit))
            self._check_movable(unit, steps)
            tensors = [t for step in steps for t in step.tensors if t.node in plan.live and t.node not in plan.hoisted]
            used = plan.used_with_state(steps)
            reads = [r for step in steps for r in plan.reads(step) if r.node not in plan.hoisted or r.node in used]
            if is_structure(unit) and any(holds(binding.value, is_op) for binding in unit.writes):
                reads = []
            self._needs[unit] = self._gather(unit, tensors, reads, set(steps))
        return self._needs[unit]

    def _check_movable(self, unit: Step, steps: list[Step]) -> None:
        plan = self.plan
        for step in steps:
            for node in step.side_effects:
                is_own_result = isinstance(node, ast.Attribute) and step.frame is unit.frame
                if node not in plan.hoisted and not is_own_result:
                    raise Blocked(
                        node, "this would move into a step function, and run at another time than it does now"
                    )
            for changed in step.changes:
                first_change = changed.changed_by[0]  # type: ignore[attr-defined]
                made_here = any(changed in leaves_and_containers(b.value) for s in steps for b in s.writes)
                if not holds(changed, is_deferred) and not made_here:
                    raise Blocked(
                        first_change.node, "a list or dictionary is changed by a statement that moves into a step"
                    )
        for outer in unit.outwards():
            for item in outer.node.items if isinstance(outer.node, ast.With) else ():
                if outer.frame.module.called(item.context_expr) == "tensorflow.device":
                    raise Blocked(
                        item.context_expr, "ops are placed on a device, and the step functions would lose that"
                    )

    def _gather(self, step: Step, tensors: list[Tensor], reads: list[Read], inside: set[Step]) -> Needs:
        plan, needs = self.plan, Needs(step, tensors)
        for read in reads:
            binding = outer_binding(read)
            sources = binding.sources() if binding else []
            outside = [s for s in sources if not is_inside(s, inside, step.frame) and (s.node or s.step is None)]
            if not outside:
                continue
            moved = [root for source in outside for root in plan.roots(source) if plan.moves(root)]
            if isinstance(read.value, Placeholder) and not moved:
                needs.placeholders.append(read)
            elif moved and read.binding:
                needs.computed.append(read)
                changers = [s for s in getattr(read.value, "changed_by", ()) if s.time < read.time]
                needs.units.update(
                    dict.fromkeys(plan.unit(s) for s in (*(root.step for root in moved), *changers) if s)
                )
            elif holds(read.value, lambda leaf: isinstance(leaf, Placeholder) or is_deferred(leaf)):
                if not moved:
                    raise Blocked(
                        read.node, "placeholders or tensors reach this in a collection, or by a way that isn't followed"
                    )
            elif not self._is_collected(read):
                needs.captured.append(read)
        own = set(tensors)
        pending = list(tensors)
        for tensor in pending:
            for source in (*tensor.inputs, *tensor.control):
                if source.op == "either" and source not in own:
                    own.add(source)
                    pending.append(source)
                elif source not in own and is_deferred(source):
                    needs.units[plan.unit(source.step)] = None
        needs.units = {unit: None for unit in needs.units if unit is not step and unit.node in plan.deferred}
        return needs

    def _is_collected(self, read: Read) -> bool:
        """Whether a loop gets this from a list of what each round made."""
        name = read.binding.name if read.binding else ""
        return any(name in self.plan.collected.get(outer.node, ()) for outer in read.step.outwards())

    def of_run(self, run: Run) -> Slice:
        plan, fetched = self.plan, run.values[run.fetch]
        omitted = _omitted(plan, run)
        live = set(plan.remaining([run.fetch]))
        if any(node in plan.sites or node in plan.trace.updates for node in live):
            raise Blocked(run.node, "variables or an optimizer are made inside a run's fetches")
        inside = called_in_fetches(run)
        if any(s.sites for s in inside):
            raise Blocked(run.node, "a function that makes state is called inside a run's fetches")
        skipped = {inner for node in omitted for inner in ast.walk(node)}
        listings = {node: run.values[node] for node in live - skipped if _is_listing(run, node)}
        skipped |= {inner for node in listings for inner in ast.walk(node)}
        reads = [*plan.reads(run.step, live - skipped), *(read for s in inside for read in plan.reads(s))]
        tensors = [t for s in (run.step, *inside) for t in s.tensors if t.node in live or s in inside]
        fetch = self._gather(run.step, tensors, reads, inside)
        for tensor in tensors_in(fetched):
            if tensor.initial_value and tensor.varies:
                raise Blocked(run.node, "this fetches a random value that is also a variable's initial value")
            if tensor.form in ("object", "static") and tensor.op != "built":
                raise Blocked(run.node, "this fetches a sparse tensor or another structure that has no `.numpy()`")
            for source in _through_joins(tensor):
                if is_deferred(source) and source not in tensors:
                    fetch.units[plan.unit(source.step)] = None
        found = self._close(Slice(run, fetch, omitted=omitted, listings=listings), tensors_in(fetched))
        for placeholder in found.placeholders:
            if placeholder not in run.fed and placeholder.default is None:
                raise Blocked(
                    run.node, f"this doesn't feed `{placeholder.name}`, which a statement that it needs also uses"
                )
        effects = [node for s in (run.step, *inside) for node in s.side_effects if node in live or s in inside]
        if effects and not is_eager(found):
            raise Blocked(effects[0], "this would move into a step function, and run at another time than it does now")
        self._check_effects(found)
        self._check_captures(found, run.time)
        return found

    def of_unused(self, unit: Step) -> Slice:
        bindings = {b.name: b for step in unit.nested() for b in step.writes if holds(b.value, is_deferred)}
        made = [tensor for step in unit.walk() for tensor in step.tensors if is_deferred(tensor)]
        if not bindings and not any(tensor.writes for tensor in made):
            raise Blocked(unit.node, "this looks at a tensor while the graph is built, and no run needs it; remove it")
        unused = [binding for binding in bindings.values() if not holds(binding.value, is_op)]
        return self._close(Slice(None, Needs(unit, units={unit: None}), unused), made)

    def _close(self, found: Slice, fetched: list[Tensor]) -> Slice:
        plan = self.plan
        found.required = set(ancestors(fetched))
        pending = list(found.fetch.units)
        for unit in pending:
            if unit.node not in plan.deferred:
                raise Blocked(unit.node, "a tensor is computed in a statement that can't move into a step function")
            if unit not in found.units:
                idle = unit.node in plan.trace.metric_pairs and not any(
                    t.writes and t in found.required for t in unit.tensors
                )
                found.units[unit] = Needs(unit) if idle else self.needs(unit)
                pending += found.units[unit].units
        found.units = dict(sorted(found.units.items(), key=lambda item: item[0].time))
        seen: set[ast.AST] = set()
        for unit in found.units:
            if unit.node in seen:
                raise Blocked(
                    found.node, f"this needs line {unit.node.lineno} more than once: from a loop, or from two objects"
                )
            seen.add(unit.node)
        reads = [read for needs in (*found.units.values(), found.fetch) for read in needs.placeholders]
        placeholders = {read.value: None for read in reads if isinstance(read.value, Placeholder)}
        found.placeholders = sorted(placeholders, key=lambda item: item.step.time)
        return found

    def _check_effects(self, found: Slice) -> None:
        assert found.run is not None
        for needs in (*found.units.values(), found.fetch):
            for tensor in needs.tensors:
                if not tensor.writes or tensor in found.required:
                    continue
                if tensor.op == "summary" and not found.run.summary:
                    continue
                if tensor.op != "moving_average":
                    line = tensor.step.node.lineno
                    raise Blocked(found.node, f"this needs line {line}, but not the update that is made there too")
                switches = list(tensor.inputs[1:])
                if not switches or not all(found.run.fed.get(switch) == Const(False) for switch in switches):
                    raise Blocked(
                        found.node,
                        "this may run batch norm in training mode without its UPDATE_OPS; Keras would always update",
                    )

    def _check_captures(self, found: Slice, time: int) -> None:
        for needs in found.units.values():
            for read in needs.captured:
                self.check_capture(read, time)

    def check_capture(self, read: Read, time: int) -> None:
        """A step function looks its names up when it is first called, not where the graph was built."""
        name = (
            read.step.frame.module.text(read.node)
            if not isinstance(read.node, ast.Call)
            else read.binding and read.binding.name
        )
        while read.binding and (later := self.replaced(read.binding, read.time, time)):
            if later.node is read.binding.node or not self._rename(later):
                reason = f"`{name}` is part of the graph, and is given another value before a run"
                raise Blocked(later.node or read.node, reason)
        for part in leaves_and_containers(read.value):
            if any(read.time < changed < time for changed in getattr(part, "changed_at", ())):
                raise Blocked(read.node, f"`{name}` is part of the graph, and is changed in place before a run")

    def _rename(self, binding: Binding) -> bool:
        """Gives an assignment, and the reads that see only it, a name of their own."""
        plan, target = self.plan, binding.node
        if not isinstance(target, ast.Name) or binding.step is None or isinstance(binding.step.node, ast.AugAssign):
            return False
        module = binding.step.frame.module
        reads = [read for step in plan.trace.steps for read in step.reads if read.binding]
        sees = {read.node for read in reads if read.binding and any(s.node is target for s in read.binding.sources())}
        others = [
            read
            for read in reads
            if read.node in sees and read.binding and any(s.node is not target for s in read.binding.sources())
        ]
        unfollowed = set(module.uses(target)) - {read.node for read in reads}
        is_shared = module.project.graph.is_imported_from(module.path, target.id)
        if others or unfollowed or is_shared or not all(isinstance(node, ast.Name) for node in sees):
            return False
        name = plan.fresh(module, target.id)
        plan.renamed.update(dict.fromkeys([target, *sees], name))
        for key, bindings in list(self.writes.items()):
            for other in [other for other in bindings if other.node is target]:
                bindings.remove(other)
                other.name = name
                self.writes[key[0], name].append(other)
        return True


def leaves_and_containers(value: Value) -> list[Value]:
    found = [value]
    for item in found:
        found += [
            part
            for part in getattr(item, "items", getattr(item, "options", ()))
            if not any(part is other for other in found[:1]) and not isinstance(part, Const)
        ]
        if len(found) > 10_000:
            break
    return found


def _through_joins(tensor: Tensor) -> list[Tensor]:
    return (
        [found for source in tensor.inputs for found in _through_joins(source)] if tensor.op == "either" else [tensor]
    )


def _is_listing(run: Run, node: ast.AST) -> bool:
    """A name for an op, or for a list that only gathers tensors. No such object exists after conversion."""
    value = run.values.get(node)
    if value is None or not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        return False
    made = [read.binding.step for read in run.step.reads if read.node is node and read.binding and read.binding.step]
    gathers = isinstance(value, Container) and not value.changed_by and any(map(is_structure, made))
    is_named = all(tensor.binding for tensor in tensors_in(value))
    return holds(value, is_op) or (gathers and is_named and holds(value, is_deferred))


def _omitted(plan: Plan, run: Run) -> dict[ast.AST, ast.AST | None]:
    module, statement = run.step.frame.module, run.step.node

    def is_update(node: ast.expr) -> bool:
        named = isinstance(node, ast.Name | ast.Attribute) and isinstance(run.values.get(node), Value)
        return named and all(
            is_op(leaf) or (is_deferred(leaf) and getattr(leaf, "writes", None)) for leaf in leaves(run.values[node])
        )

    parts = run.fetch.elts if isinstance(run.fetch, ast.List | ast.Tuple) else [run.fetch]
    if isinstance(statement, ast.Expr) and statement.value is run.node:
        return {part: None for part in parts if is_update(part)}
    target = statement.targets[0] if isinstance(statement, ast.Assign) and len(statement.targets) == 1 else None
    unpacks = isinstance(target, ast.Tuple | ast.List) and statement.value is run.node and parts != [run.fetch]  # type: ignore[attr-defined]
    if not unpacks or len(target.elts) != len(parts) or any(isinstance(n, ast.Starred) for n in (*target.elts, *parts)):  # type: ignore[union-attr]
        return {}
    pairs = zip(parts, target.elts, strict=True)  # type: ignore[union-attr]
    return {
        part: name
        for part, name in pairs
        if is_update(part) and isinstance(name, ast.Name) and (name in plan.dropped or not module.uses(name))
    }


def is_eager(found: Slice) -> bool:
    """Whether the fetches can simply be evaluated where the run is."""
    feed = found.run.feed if found.run else None
    has_calls = feed is not None and any(isinstance(node, ast.Call) for node in ast.walk(feed))
    in_place = not found.units and not found.placeholders and not has_calls
    return in_place and not any(tensor.op in NEEDS_TRACING for tensor in found.fetch.tensors)
