"""Names for the step functions and for their locals."""

from __future__ import annotations

import ast
import re

from tf2migrate.native.plan.decisions import Plan
from tf2migrate.native.plan.slices import Slice, is_op
from tf2migrate.native.record.trace import Blocked, Read
from tf2migrate.native.record.values import (
    holds,
)


def name_locals(plan: Plan) -> None:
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
                    if unit is not binding.step or isinstance(unit.node, ast.AugAssign | ast.FunctionDef | ast.For):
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


def name_functions(plan: Plan) -> None:
    for function in plan.functions:
        found, module = function.first, function.host.module
        results = [plan.local(read.binding) for read in found.fetch.computed if read.binding]
        results = results or [binding.name for binding in found.unused]
        results = list(dict.fromkeys(re.sub(r"_op$|_$", "", name) for name in results))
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
