"""Separates making state from using it, in statements, loops and helper functions that do both."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from typing import Any

from tf2migrate.native.plan.decisions import COMPOUND, Helper, Plan
from tf2migrate.native.record.trace import Binding, Blocked, Frame, Pieces, Read, Site, Step
from tf2migrate.native.record.values import Function, Handle, Variable, holds, same
from tf2migrate.native.tf.calls import listed
from tf2migrate.native.tf.variables import Template


def separate(plan: Plan) -> None:
    _Separator(plan).run()


def _state(steps: list[Step]) -> list[Site]:
    return [
        site for step in steps for inner in step.walk() for site in inner.sites if not isinstance(site.owner, Frame)
    ]


class _Separator:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.frames: defaultdict[ast.AST, list[Frame]] = defaultdict(list)
        self.executions: defaultdict[ast.AST, list[Step]] = defaultdict(list)
        for frame in plan.trace.frames:
            self.frames[frame.node].append(frame)
        for step in plan.trace.steps:
            self.executions[step.node].append(step)

    def run(self) -> None:
        plan = self.plan
        for node in [node for node in self.executions if node in plan.deferred]:
            steps = self.executions[node]
            if _state(steps):
                self.split(steps, isinstance(node, COMPOUND))
        for node, sites in plan.sites.items():
            firsts = [site for site in sites if not self.is_replayed(site.step)]
            if len({site.created for site in firsts}) > 1:
                raise Blocked(
                    node,
                    "this makes its variables the first time and reuses them later, outside a helper that can own them",
                )
            plan.sites[node] = firsts or sites
        for step in plan.trace.steps:
            for template in (binding.value for binding in step.writes if isinstance(binding.value, Template)):
                if template.step is step and not template.called:
                    raise Blocked(step.node, "this template is never called")
        plan.find_live()

    def is_replayed(self, step: Step) -> bool:
        return any(outer.frame in self.plan.replays for outer in step.outwards())

    def split(self, roots: list[Step], is_block: bool) -> None:
        """Hoists the state out of these statements, and picks the statements that it needs."""
        plan = self.plan
        steps = [inner for root in roots for inner in root.nested() if inner.node not in plan.trace.erased]
        for step in steps:
            if step.node in plan.graph or not is_block:
                self.hoist_calls(step)
        for step in steps:
            for site in step.sites if step.node in plan.graph or not is_block else ():
                if isinstance(step.node, COMPOUND):
                    raise Blocked(site.node, "state is made in the header of a block")
                self.name(site)
        plan.find_live()
        if not is_block:
            return
        inside = set(steps)
        stateful = [step for step in steps if _state([step])]
        plan.split.update(step.node for step in stateful if isinstance(step.node, COMPOUND))
        pending = [step for step in stateful if step.node not in plan.graph and not isinstance(step.node, COMPOUND)]
        plan.setup.update(step.node for step in pending)
        while True:
            needed = [
                writer
                for step in steps
                for read in self.setup_reads(step)
                for writer in _writers(read)
                if writer in inside and writer.node not in plan.setup and not isinstance(writer.node, COMPOUND)
            ]
            fresh = [writer for writer in needed if writer.node not in plan.graph]
            if not fresh:
                break
            plan.setup.update(writer.node for writer in fresh)
            for writer in fresh:
                plan.split.update(outer.node for outer in writer.outwards() if outer in inside and outer is not writer)
        for step in steps:
            if step.node in plan.split:
                self.check_block(step, steps)

    def setup_reads(self, step: Step) -> list[Read]:
        plan = self.plan
        reads = [read for inner in (step, *(s for f in step.frames for s in f.walk())) for read in plan.reads(inner)]
        if step.node in plan.setup:
            return reads
        header = _header(step.node) if step.node in plan.split else set()
        return [read for read in reads if read.node in plan.hoisted or read.node in header]

    def traced_reads(self, step: Step) -> list[Read]:
        plan = self.plan
        is_lazy = any(site.node in plan.trace.lazy for inner in step.nested() for site in inner.sites)
        if step.node in plan.setup or (isinstance(step.node, ast.With) and step.node in plan.split and not is_lazy):
            return []
        reads = [read for inner in (step, *(s for f in step.frames for s in f.walk())) for read in plan.reads(inner)]
        used = plan.used_with_state([step])
        return [read for read in reads if read.node not in plan.hoisted or read.node in used]

    def check_block(self, block: Step, steps: list[Step]) -> None:
        """The block is written twice. What one round of a loop makes is collected in a list for the second."""
        plan, node = self.plan, block.node
        if isinstance(node, ast.Try | ast.While) or any(
            isinstance(n, ast.Break | ast.Continue) for n in ast.walk(node)
        ):
            raise Blocked(node, "variables are made and used inside a block that can't be split in two")
        if not isinstance(node, ast.For):
            return
        inside = set(block.nested()) - {block}
        made = {site.node: site.step for step in inside for site in step.sites if site.node in plan.state_names}
        carried = {plan.state_names[node]: step for node, step in made.items()}
        for read in (read for step in steps for read in self.traced_reads(step)):
            for source in read.binding.sources() if read.binding else ():
                if (
                    source.step in inside
                    and source.step.node in plan.setup
                    and read.step in {s for i in inside for s in i.walk()}
                ):
                    carried[source.name] = source.step
        for name, step in carried.items():
            between = [outer for outer in step.outwards() if outer in inside and outer is not step]
            nested = any(
                isinstance(outer.node, ast.For) and outer.frame is block.frame and outer in steps
                for outer in block.outwards()
                if outer is not block
            )
            if nested or node.orelse or not all(isinstance(outer.node, ast.With) for outer in between):
                raise Blocked(step.node, "state is made under a condition or a second loop, inside a loop")
            if name not in plan.collected[node]:
                plan.collected[node][name] = plan.fresh(
                    block.frame.module, f"{name}s" if name.endswith("layer") else f"{name}_list"
                )

    def name(self, site: Site) -> None:
        plan, module, statement = self.plan, site.step.frame.module, site.step.node
        if not site.created or site.node in plan.state_names or self.is_replayed(site.step):
            return
        repeated = module.enclosing(
            site.node, ast.stmt, ast.Lambda, ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.IfExp
        )
        if repeated is not statement:
            raise Blocked(site.node, "state is made inside a comprehension, a lambda or a conditional expression")
        if any(outer in plan.state_names and plan.sites[outer][0].use is None for outer in module.ancestors(site.node)):
            return
        target = statement.targets[0] if isinstance(statement, ast.Assign) else None
        result = getattr(target, "id", None) or getattr(target, "attr", "")
        kind, wishes = getattr(site.owner, "kind", ""), [site.hint]
        if kind == "optimizer" and "optim" in result.lower() and statement.value in plan.trace.updates:  # type: ignore[attr-defined]
            scope = module.scope(statement)
            if isinstance(target, ast.Attribute) or len(scope.bindings.get(result, ())) == 1:
                plan.state_names[site.node] = (
                    result
                    if not module.is_bound(result) or isinstance(target, ast.Name)
                    else plan.fresh(module, result)
                )
                return
        in_helper = site.step.frame.node in plan.helpers
        if site.node in plan.trace.lazy:
            in_a_loop = any(
                isinstance(outer.node, ast.For) and outer.frame is site.step.frame for outer in site.step.outwards()
            )
            if not (in_helper and plan.helpers[site.step.frame.node].class_name) or in_a_loop:
                raise Blocked(
                    site.node,
                    "this variable's shape comes from a computed tensor; write the size out",
                )
            if result and statement.value is site.node and len(module.scope(statement).bindings.get(result, ())) == 1:  # type: ignore[attr-defined]
                plan.state_names[site.node] = result
                return
        if kind == "optimizer" and result:
            several = sum(getattr(sites[0].owner, "kind", "") == kind for sites in plan.sites.values()) > 1
            wishes.insert(not several, f"{result}_optimizer")
        elif kind == "layer" and not in_helper and len(site.hint) < 5:
            wishes.insert(0, f"{site.hint}_layer")
        elif (
            kind == "layer"
            and result
            and not in_helper
            and re.fullmatch(r"(dense|conv\dd|fully_connected|batch_norm)\w*", site.hint)
        ):
            wishes.insert(0, f"{result.rstrip('_')}_layer")
        elif isinstance(site.owner, Frame):
            creators = {
                s.node
                for sites in plan.sites.values()
                for s in sites
                if getattr(s.owner, "node", None) is site.owner.node and s.created
            }
            helper = plan.helpers.get(site.owner.node)
            if (
                helper
                and helper.class_name not in ("", site.hint)
                and len(creators) == 1
                and module is site.owner.module
            ):
                plan.state_names[site.node] = site.hint
                return
            wishes.insert(0, f"{result}_layer" if result and helper else site.hint + ("_layer" if helper else "_made"))
        if in_helper:
            names = {
                plan.state_names.get(s.node) for frame in self.frames[site.step.frame.node] for s in _own_sites(frame)
            }
            bound = set(module.scope(statement).bindings)
            simple = next(
                (
                    w
                    for w in wishes
                    if w.isidentifier() and w not in names | bound and plan.helpers[site.step.frame.node].class_name
                ),
                None,
            )
            if (
                simple
                and not any(isinstance(outer.node, ast.For) for outer in site.step.outwards())
                and simple != "name"
            ):
                plan.state_names[site.node] = simple
                return
        plan.state_names[site.node] = plan.fresh(module, *wishes)

    def hoist_calls(self, step: Step) -> None:
        for frame in step.frames:
            if not _state(frame.steps) or any(
                site.owner is frame or site.node is frame.call for site in step.sites if isinstance(site.owner, Frame)
            ):
                continue
            if not (frame.direct and isinstance(frame.call, ast.Call) and isinstance(frame.node, ast.FunctionDef)):
                raise Blocked(frame.call or step.node, "variables are made in a function that is called indirectly")
            if any(first.node in self.plan.graph for other in self.frames[frame.node] for first in other.steps):
                self.helper(frame.node)
            else:
                self.add_site(Site(frame.call, step, frame, True, [], None, frame.node.name))

    def add_site(self, site: Site) -> None:
        site.step.sites.append(site)
        self.plan.sites[site.node].append(site)

    def helper(self, node: ast.FunctionDef) -> None:
        plan = self.plan
        if node in plan.helpers:
            return
        frames = self.frames[node]
        helper = plan.helpers[node] = Helper(node, frames)
        module, function = frames[0].module, frames[0].function
        assert function is not None
        helper.is_template = any(frame.template for frame in frames)
        simple = not (node.args.vararg or node.args.kwarg or node.args.posonlyargs or node.decorator_list)
        if (
            not simple
            or node.name.startswith("__")
            or not all(f.direct and bool(f.template) == helper.is_template for f in frames)
        ):
            raise Blocked(node, f"`{node.name}` makes variables and uses them, and its calls can't all be rewritten")
        if not function.owner:
            camel = "".join(word[:1].upper() + word[1:] for word in node.name.split("_"))
            helper.class_name = node.name if camel == node.name else plan.fresh(module, camel, camel + "Module")
        self.find_replays(frames)
        self.split([step for frame in frames for step in frame.steps], True)
        self.check_returns(helper)
        self.sort_parameters(helper)
        for frame in frames:
            self.instantiate(helper, frame)
        self.rename(helper, function)

    def find_replays(self, frames: list[Frame]) -> None:
        made: dict[tuple[Any, ...], Frame] = {}
        for frame in frames:
            sites = _state(frame.steps)
            owners = tuple(site.owner for site in sites)
            if owners in made:
                self.plan.replays[frame] = made[owners]
            elif all(site.created or any(s.owner is site.owner and s.created for s in sites) for site in sites):
                made[owners] = frame
            else:
                raise Blocked(
                    frame.call or frame.node, "this call shares only some of its variables with an earlier one"
                )

    def check_returns(self, helper: Helper) -> None:
        for frame in helper.frames:
            for step, _ in frame.returns:
                later = [s for s in _state(frame.steps) if s.step.time > step.time]
                skipped = any(isinstance(outer.node, ast.If) for outer in step.outwards() if outer.frame is frame)
                state_after = any(
                    site.node.lineno > step.node.lineno for other in helper.frames for site in _own_sites(other)
                )
                if step.node in self.plan.setup or (skipped and (later or state_after)):
                    raise Blocked(step.node, "this returns early from a function that goes on to make variables")

    def sort_parameters(self, helper: Helper) -> None:
        plan = self.plan
        steps = [inner for frame in helper.frames for step in frame.steps for inner in step.nested()]
        steps = [step for step in steps if step.node not in plan.trace.erased]
        setup = {
            source for step in steps for r in self.setup_reads(step) if r.binding for source in r.binding.sources()
        }
        traced = {
            source for step in steps for r in self.traced_reads(step) if r.binding for source in r.binding.sources()
        }
        first = helper.frames[0]
        for name in list(first.parameters)[bool(first.instance) :]:
            bindings = {frame.parameters[name] for frame in helper.frames}
            is_bound_by_template = helper.is_template and name in first.template.keywords  # type: ignore[union-attr]
            if bindings & setup or is_bound_by_template:
                helper.setup_parameters.append(name)
            if bindings & traced and is_bound_by_template:
                helper.attributes.add(name)
            elif bindings & traced:
                helper.call_parameters.append(name)
        made = [binding for step in steps if step.node in plan.setup for binding in step.writes]
        rewritten = {
            b.name for step in steps if step.node not in plan.setup and step.node not in plan.split for b in step.writes
        }
        in_loops = {name for names in plan.collected.values() for name in names}
        for binding in made:
            if binding in traced and (binding.name in rewritten or binding.name in first.parameters):
                raise Blocked(
                    binding.node or helper.node,
                    f"`{binding.name}` is first state and then a computed tensor; give them two names",
                )
            is_state = holds(binding.value, lambda leaf: isinstance(leaf, Variable | Handle))
            if (
                helper.class_name
                and (binding in traced or is_state)
                and binding.name not in in_loops | rewritten | set(first.parameters)
            ):
                helper.attributes.add(binding.name)
        for name in first.module.index.scopes[helper.node].bindings if helper.class_name else ():
            if name in ("self", "name", "variables", "name_scope") and (name == "self" or name in helper.attributes):
                raise Blocked(helper.node, f"`{name}` can't become an attribute of a tf.Module")
        scope = first.module.index.scopes[helper.node]
        for node in ast.walk(helper.node):
            if (
                isinstance(node, ast.Name)
                and node.id in helper.attributes
                and first.module.scope(node).owner(node.id) is scope
            ):
                plan.renamed[node] = f"self.{node.id}"

    def arguments(self, helper: Helper, frame: Frame, names: list[str]) -> list[Pieces]:
        given = dict(frame.arguments)
        if frame.template:
            given |= {name: argument.node for name, argument in frame.template.keywords.items()}  # type: ignore[attr-defined]
        assert isinstance(frame.call, ast.Call) and frame.function
        spelled: list[Pieces] = []
        by_position = True
        for name in names:
            if (
                (name not in given and name not in frame.function.defaults)
                or any(isinstance(a, ast.Starred) for a in frame.call.args)
                or any(k.arg is None for k in frame.call.keywords)
            ):
                raise Blocked(frame.call, "arguments are passed through `*` or `**` to a function that makes variables")
            by_position &= given.get(name) in frame.call.args
            if name in given:
                spelled.append([given[name]] if by_position else [f"{name}=", given[name]])
        return spelled

    def instantiate(self, helper: Helper, frame: Frame) -> None:
        assert isinstance(frame.call, ast.Call) and frame.caller
        first = self.plan.replays.get(frame, frame)
        for name in helper.setup_parameters:
            argument = frame.arguments.get(name)
            if not same(frame.parameters[name].value, first.parameters[name].value):
                raise Blocked(frame.call, f"this shares variables with an earlier call, but passes another `{name}`")
            if argument and (
                frame.template
                or (name in helper.call_parameters and any(isinstance(n, ast.Call) for n in ast.walk(argument)))
            ):
                raise Blocked(argument, f"`{name}` is needed both to make the variables and in each call")
        setup = self.arguments(helper, frame, helper.setup_parameters)
        lifted = self.plan.added.get(frame.call, {}).values()
        passed = listed([*self.arguments(helper, frame, helper.call_parameters), *lifted])
        call, template = frame.call, frame.template
        if template is None:
            site = Site(
                call,
                frame.caller,
                first,
                first is frame,
                [call.func, "(", *listed(list(setup)), ")"],
                lambda name: [name, "(", *passed, ")"],
                helper.node.name,
            )
            self.add_site(site)
            return
        given: Any = template.given  # type: ignore[attr-defined]
        named: Pieces = ["name=", given.node("name_")]
        self.plan.trace.rewrites[given.call.node].append([given.node("func_"), "(", *listed([*setup, named]), ")"])
        self.plan.trace.rewrites[call].append([call.func, "(", *passed, ")"])
        self.plan.templates[first] = template
        if any(
            other.template is not template and self.plan.replays.get(other, other) is first for other in helper.frames
        ):
            raise Blocked(call, "two templates share their variables through a reused scope")

    def rename(self, helper: Helper, function: Function) -> None:
        plan = self.plan
        frames: list[Any] = helper.frames
        callees = {f.template.given.node("func_") if f.template else f.call.func for f in frames}
        for step in plan.trace.steps:
            for read in step.reads:
                if read.value is function and read.node not in callees:
                    raise Blocked(read.node, f"`{helper.node.name}` makes variables, and this use of it isn't followed")
                if read.value is function and helper.class_name:
                    _rename(plan, read, helper)
            for binding in step.writes:
                if binding.value is function and isinstance(binding.node, ast.alias) and binding.node.name != "*":
                    alias = binding.node
                    plan.renamed[alias] = helper.class_name + (f" as {alias.asname}" if alias.asname else "")


def _rename(plan: Plan, read: Read, helper: Helper) -> None:
    node = read.node
    if isinstance(node, ast.Attribute):
        plan.trace.rewrites[node].append([node.value, f".{helper.class_name}"])
    elif isinstance(node, ast.Name) and node.id == helper.node.name:
        plan.renamed[node] = helper.class_name


def _own_sites(frame: Frame) -> list[Site]:
    return [site for step in frame.steps for inner in step.nested() for site in inner.sites]


def _writers(read: Read) -> list[Step]:
    sources: list[Binding] = read.binding.sources() if read.binding else []
    return [*(source.step for source in sources if source.step), *getattr(read.value, "changed_by", ())]


def _header(node: ast.stmt) -> set[ast.AST]:
    parts = [part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.stmt | ast.ExceptHandler)]
    return {inner for part in parts for inner in ast.walk(part)}
