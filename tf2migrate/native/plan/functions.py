"""Turns slices into step functions: which runs share one, where it goes, and what it takes."""

from __future__ import annotations

import ast
from typing import Any

from tf2migrate.native.plan.decisions import Plan, identifier
from tf2migrate.native.plan.naming import name_functions, name_locals
from tf2migrate.native.plan.schedule import arrange, check_races, returned_bindings
from tf2migrate.native.plan.slices import Slice, Slicer, is_eager
from tf2migrate.native.plan.staging import is_structure
from tf2migrate.native.plan.step_function import NameClash, StepFunction
from tf2migrate.native.record import shapes
from tf2migrate.native.record.trace import Blocked, Frame, Step
from tf2migrate.native.record.values import (
    NONE,
    Placeholder,
    Tensor,
    same,
)
from tf2migrate.native.tf.data import Iterator, restarted_iterators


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
            check_races(found, [found.fetch])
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
    for found in slices:
        _check_iterators(found)
    _check_seeds(plan, slices)
    _check_global_seed(plan, slices)
    name_locals(plan)
    try:
        arrange(plan, share=True)
    except NameClash:
        arrange(plan, share=False)
    name_functions(plan)
    for group in plan.groups:
        group.inputs |= dict.fromkeys(iterator.name for iterator in restarted_iterators(group.units))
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
    origins += [found.run.node] if found.run.summary else []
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
        if shapes.may_use_a_session(step.parent.node):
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
        if outer not in around and not isinstance(outer.node, ast.With) and not shapes.is_main_guard(outer.node):
            raise Blocked(
                outer.node,
                "part of the graph is built in a branch or a loop that also holds a placeholder, an update or a run",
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


def _check_iterators(found: Slice) -> None:
    """An iterator that is made anew is passed by name, from the run to the step function."""
    frames = {found.fetch.step.frame, found.function.host} if found.function else set()
    if any(frames != {iterator.home} for iterator in restarted_iterators(found.units)):
        raise Blocked(found.node, "this reads an iterator that another function initializes more than once")
    fetched = (state for tensor in found.fetch.tensors for state in tensor.writes)
    if any(isinstance(state, Iterator) and state.restarts for state in fetched):
        raise Blocked(found.node, "`get_next` is called inside a run's fetches; give its result a name first")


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


def _check_global_seed(plan: Plan, slices: list[Slice]) -> None:
    """TF2 numbers the ops of each traced function, branch and loop from 0, and seeds them by that number."""
    if not plan.trace.is_seeded:
        return
    streams: dict[object, Tensor] = {}
    for found in (found for found in slices if found.run and found.function):
        for tensor in (tensor for tensor in found.required if tensor.seed == NONE and not tensor.initial_value):
            streams[tensor if tensor.in_branch else (found.function, found.last)] = tensor
    if len(streams) > 1:
        raise Blocked(
            max(streams.values(), key=lambda tensor: tensor.step.time).node,
            "with a global seed, two step functions or branches would draw the same random numbers",
        )
