"""Decides which statements stay where they are, which move into step functions, and which go."""

from __future__ import annotations

import ast
from collections import defaultdict

from tf2migrate.native.plan.decisions import COMPOUND, Plan
from tf2migrate.native.record.trace import Binding, Blocked, Frame, Late, Read, Run, Step
from tf2migrate.native.record.values import (
    Container,
    Placeholder,
    Seq,
    Tensor,
    Value,
    holds,
    is_deferred,
    is_erased,
    is_initializer,
    leaves,
)
from tf2migrate.native.tf.ops import is_path


def vanishes(value: Value) -> bool:
    """Whether no object stands for this outside the step functions."""
    return holds(value, lambda leaf: is_deferred(leaf) or is_erased(leaf))


def stage(plan: Plan) -> None:
    plan.find_live()
    _drop_unread_listings(plan)
    _erase_assignments(plan)
    plan.find_live()
    for step in reversed(plan.trace.steps):
        if _computes(plan, step):
            plan.graph.add(step.node)
    _erase_passing(plan)
    plan.find_live()
    for step in plan.trace.steps:
        if step.node in plan.graph and step.node not in plan.trace.erased and plan.is_open(step.frame):
            unit = plan.unit(step)
            if not _stays(plan, unit):
                plan.deferred.add(unit.node)
    _move_closures(plan)


def _lists_initializers(value: Value) -> bool:
    return isinstance(value, Seq) and bool(value.items) and all(map(is_initializer, value.items))


def _stays(plan: Plan, step: Step) -> bool:
    if isinstance(step.node, ast.Return) and not step_update(plan, step):
        return True
    if isinstance(step.node, ast.With | ast.Import | ast.ImportFrom) or any(map(plan.is_open, step.frames)):
        return True
    trains = any(gradient.step is step for gradient in plan.trace.gradients) or step_update(plan, step) is not None
    return step.node in plan.trace.anchored and not trains


def step_update(plan: Plan, step: Step) -> ast.AST | None:
    value = getattr(step.node, "value", None)
    return value if value in plan.trace.updates else None


def _computes(plan: Plan, step: Step) -> bool:
    if any(is_deferred(tensor) and tensor.node in plan.live for tensor in step.tensors):
        return True
    if any(holds(read.value, is_deferred) for read in step.reads if read.node in plan.live):
        return True
    if any(holds(value, is_deferred) for value in (*(binding.value for binding in step.writes), *step.changes)):
        return True
    node = step.node
    is_alias = isinstance(node, ast.Assign) and all(isinstance(n, ast.Name) for n in (node.targets[0], node.value))
    if (is_alias or isinstance(node, ast.If)) and any(isinstance(b.value, Placeholder) for b in step.writes):
        return True
    inner = [*step.children, *(first for frame in step.frames for first in frame.steps)]
    return any(child.node in plan.graph for child in inner)


def _drop_unread_listings(plan: Plan) -> None:
    read = {
        source for step in plan.trace.steps for r in plan.reads(step) if r.binding for source in r.binding.sources()
    }
    fetched = {r.binding for run in plan.trace.runs for r in run.step.reads}
    statements: defaultdict[ast.AST, list[Binding]] = defaultdict(list)
    for step in plan.trace.steps:
        if isinstance(step.node, ast.Assign) and step.node.value in plan.trace.listings:
            statements[step.node] += step.writes
    plan.trace.erased.update(node for node, writes in statements.items() if not (read | fetched) & set(writes))


def _erase_assignments(plan: Plan) -> None:
    """`sess = tf.Session()`, `init = ...`, `self.sess = sess`."""
    for step in plan.trace.steps:
        assigns = isinstance(step.node, ast.Assign | ast.AnnAssign) and step.writes and not step.frames
        if any(run.step is step for run in plan.trace.runs if run.summary):
            plan.dropped.update(b.node for b in step.writes if b.node and is_erased(b.value))
        elif assigns and all(is_erased(b.value) or _lists_initializers(b.value) for b in step.writes):
            plan.trace.erased.add(step.node)
        for item in step.node.items if isinstance(step.node, ast.With) else ():
            if item.optional_vars and any(
                binding.node is item.optional_vars and is_erased(binding.value) for binding in step.writes
            ):
                plan.dropped.add(item.optional_vars)


def _erase_passing(plan: Plan) -> None:
    """Sessions and computed tensors are no longer handed from one place to the next."""
    frames = defaultdict(list)
    for frame in plan.trace.frames:
        if frame.function:
            frames[frame.node].append(frame)
    for calls in frames.values():
        is_open = any(
            plan.is_open(frame) or not any(step.node in plan.graph for step in frame.steps) for frame in calls
        )
        for name in calls[0].parameters:
            _erase_parameter(plan, calls, name, is_open)
        for frame in calls:
            if plan.is_open(frame) or any(holds(value, is_erased) for _, value in frame.returns):
                _erase_results(plan, frame)
    for step in plan.trace.steps:
        passed = [binding for binding in step.writes if vanishes(binding.value) and binding.origin]
        if isinstance(step.node, ast.ImportFrom):
            plan.dropped.update(b.node for b in passed if isinstance(b.node, ast.alias) and b.node.name != "*")
        elif (
            passed
            and passed == step.writes
            and all(isinstance(b.node, ast.Attribute) for b in passed)
            and not step.frames
            and plan.unit(step) is step
            and plan.is_open(step.frame)
        ):
            plan.trace.erased.add(step.node)


def _erase_parameter(plan: Plan, calls: list[Frame], name: str, is_open: bool) -> None:
    goes = [
        holds(f.parameters[name].value, is_erased) or (plan.is_open(f) and vanishes(f.parameters[name].value))
        for f in calls
    ]
    if not any(goes):
        return
    signature = calls[0].node.args  # type: ignore[attr-defined]
    parameter = next(
        (arg for arg in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs) if arg.arg == name), None
    )
    for frame, gone in zip(calls, goes, strict=True):
        argument, binding = frame.arguments.get(name), frame.parameters[name]
        if not (gone and parameter and frame.direct and argument):
            raise Blocked(
                frame.call or frame.node, f"`{name}` is a session or a tensor in a call that can't be rewritten"
            )
        if holds(binding.value, is_deferred) and binding.origin is None:
            raise Blocked(
                argument, "a tensor is computed in the call of a function that builds or runs the graph; name it first"
            )
        holder = frame.caller.frame.module.parent(argument) if frame.caller else None
        plan.dropped.update([parameter, holder if isinstance(holder, ast.keyword) else argument])


def _erase_results(plan: Plan, frame: Frame) -> None:
    if not any(vanishes(value) for _, value in frame.returns):
        return
    step, value = frame.returns[0]
    statement, caller = step.node, frame.caller.node if frame.caller else None
    assert isinstance(statement, ast.Return) and statement.value
    problem = Blocked(
        statement, "this returns tensors from a function that builds or runs the graph, in a form that isn't followed"
    )
    receives = isinstance(caller, ast.Assign | ast.Expr) and caller.value is frame.call
    if len(frame.returns) > 1 or not frame.direct or not receives:
        raise problem
    several = isinstance(statement.value, ast.Tuple) and isinstance(value, Container)
    parts = list(zip(statement.value.elts, value.items, strict=False)) if several else [(statement.value, value)]  # type: ignore[attr-defined]
    targets: list[ast.expr | None] = [None] * len(parts)
    if isinstance(caller, ast.Assign):
        target = caller.targets[0]
        targets = list(target.elts) if several and isinstance(target, ast.Tuple) else [target]
    if len(targets) != len(parts) or (isinstance(caller, ast.Assign) and len(caller.targets) > 1):
        raise problem
    for (node, item), receiver in zip(parts, targets, strict=True):
        if not vanishes(item):
            continue
        is_update = node in plan.trace.updates
        if not (isinstance(node, ast.Name | ast.Attribute) or is_update or is_erased(item)):
            raise problem
        plan.dropped.update(filter(None, [None if is_update else node, receiver]))


def _move_closures(plan: Plan) -> None:
    """A function that reads a tensor from around it gets that as a parameter, or else moves into the step."""
    units = [(step, set(step.walk())) for step in plan.trace.steps if step.node in plan.deferred]
    for unit, inside in [*units, *((run.step, called_in_fetches(run)) for run in plan.trace.runs)]:
        for step in inside:
            for read in plan.reads(step) if step.frame is not unit.frame else ():
                if _reaches_out(plan, read, inside, unit.frame):
                    _lift(plan, read, unit, inside)


def called_in_fetches(run: Run) -> set[Step]:
    nodes = set(ast.walk(run.fetch))
    return {step for frame in run.step.frames if frame.call in nodes for step in frame.walk()}


def outer_binding(read: Read) -> Binding | None:
    """For `inputs["x"]`, that of `inputs`."""
    node = read.node
    while read.binding is None and isinstance(node, ast.Subscript):
        node = node.value
    return read.binding or next((other.binding for other in read.step.reads if other.node is node), None)


def is_inside(binding: Binding, steps: set[Step], host: Frame) -> bool:
    """Whether these statements make the binding, or are the body of the function that it is a parameter of."""
    if binding.step:
        return binding.step in steps
    return binding.space is not host and any(step in steps for step in getattr(binding.space, "steps", ()))


def _reaches_out(plan: Plan, read: Read, inside: set[Step], host: Frame) -> bool:
    binding = outer_binding(read)
    if binding is None or all(is_inside(source, inside, host) for source in binding.sources()):
        return False
    return isinstance(read.value, Placeholder) or any(map(plan.moves, plan.roots(read.binding)))


def _lift(plan: Plan, read: Read, unit: Step, inside: set[Step]) -> None:
    value, binding, frame = read.value, read.binding, read.step.frame

    def name(speller: object) -> str:
        return value.name if isinstance(value, Placeholder) else plan.local(binding)  # type: ignore[arg-type]

    while frame is not unit.frame:
        assert frame.function and frame.caller and frame.call
        written_in = frame.function.step
        if written_in in inside or written_in.node in plan.deferred:
            pass
        elif frame.direct and isinstance(frame.node, ast.FunctionDef) and frame.node.name != "__init__":
            if name(None) in frame.module.index.scopes[frame.node].bindings:
                raise Blocked(read.node, f"`{name(None)}` would have to become a parameter, and that name is taken")
            plan.added[frame.node][name(None)] = Late(name)
            plan.added[frame.call][name(None)] = Late(lambda speller: f"{name(speller)}={name(speller)}")
        elif written_in.frame is unit.frame and plan.unit(written_in) is written_in:
            plan.deferred.add(written_in.node)
        else:
            raise Blocked(read.node, "a function that TensorFlow calls reads a tensor from another scope")
        frame = frame.caller.frame


def pull_in_starting_values(plan: Plan) -> None:
    """`total = 0` moves with the loop that goes on to add tensors to it."""
    readers = defaultdict(list)
    for step in plan.trace.steps:
        for read in step.reads:
            for source in (
                read.binding.sources()
                if read.binding and (read.node in plan.live or step.node in plan.trace.anchored)
                else ()
            ):
                readers[source].append(step)
    moved = {plan.key(b) for step in plan.trace.steps for b in step.writes if plan.moves(b)}
    for binding, steps in readers.items():
        made = binding.step
        if made is None or plan.key(binding) not in moved or plan.moves(binding) or not plan.is_open(made.frame):
            continue
        is_simple = isinstance(made.node, ast.Assign) and len(made.writes) == 1 and plan.unit(made) is made
        is_pure = (
            not any(inner.sites or inner.side_effects for inner in made.walk()) and made.node not in plan.trace.anchored
        )
        if is_simple and is_pure and all(plan.unit(reader).node in plan.deferred for reader in steps):
            plan.deferred.add(made.node)


def check_what_stays(plan: Plan) -> None:
    """Nothing outside the step functions may need what now exists only inside them."""
    traced = {inner for step in plan.trace.steps if step.node in plan.deferred for inner in plan.traced(step)}
    traced.update(*map(called_in_fetches, plan.trace.runs))
    for step in plan.trace.steps:
        for read in plan.reads(step):
            if holds(read.value, is_erased):
                kind = next(getattr(leaf, "kind", "initializer op") for leaf in leaves(read.value) if is_erased(leaf))
                raise Blocked(read.node, f"this use of a {kind} has no TF2 form")
            if step in traced and read.node not in plan.hoisted:
                continue
            moved = any(root.step in traced and root.step.node not in plan.split for root in plan.roots(read.binding))
            if holds(read.value, is_deferred) or moved:
                raise Blocked(read.node, _why_needed(plan, read))
        for tensor in step.tensors:
            if is_deferred(tensor) and tensor.node in plan.live and (step not in traced or tensor.node in plan.hoisted):
                raise Blocked(tensor.node, "a tensor is computed in a statement that can't move into a step function")
    _check_nothing_is_lost(plan)
    for tensor in plan.trace.tensors:
        drawn = [source for source in tensor.inputs if source.initial_value and source.varies]
        if drawn and is_deferred(tensor):
            raise Blocked(drawn[0].node, "this is both a variable's initial value and part of a step")


def _check_nothing_is_lost(plan: Plan) -> None:
    """A call that draws a random number, say, has to happen as often as before."""
    kept = plan.live.union(*(plan.remaining([run.fetch]) for run in plan.trace.runs))
    for step in plan.trace.steps:
        callers = (
            [outer.frame for outer in step.outwards() if isinstance(outer.frame.call, ast.Call)]
            if step.side_effects
            else []
        )
        is_skipped = any(frame in plan.replays or frame.call not in kept for frame in callers)
        for node in step.side_effects:
            if isinstance(node, ast.Call) and (is_skipped or node not in kept):
                raise Blocked(node, "this call may have an effect, and the converted program would make it less often")


def _why_needed(plan: Plan, read: Read) -> str:
    name = read.step.frame.module.text(read.node)
    if read.node in plan.hoisted or read.step.node in plan.setup:
        return f"a variable's shape or initial value depends on `{name}`, which is only known inside a step"
    return f"`{name}` is needed outside a run, and it only exists inside a step"


def is_structure(step: Step) -> bool:
    """Whether the statement only gathers or renames things that exist already."""
    node = step.node
    if isinstance(node, COMPOUND) or step.frames or not isinstance(node, ast.Assign | ast.Expr):
        return False
    made = [tensor for tensor in step.tensors if isinstance(tensor, Tensor)]
    return is_path(node.value) or (bool(made) and all(tensor.op in ("group", "built") for tensor in made))
