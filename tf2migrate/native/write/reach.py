"""How code in one scope names a variable, a layer or a step function that lives in another."""

from __future__ import annotations

import ast
import math
from collections import defaultdict
from collections.abc import Iterator

from tf2migrate.native.plan.decisions import Plan
from tf2migrate.native.plan.slices import Slicer
from tf2migrate.native.record.trace import Binding, Blocked, Frame, Step
from tf2migrate.native.record.values import Const, Handle, Instance, Map, Seq, Tensor, Value, Variable


class Paths:
    def __init__(self, plan: Plan, slicer: Slicer) -> None:
        self.plan = plan
        self.slicer = slicer
        # Where each object can be found: under which name, followed by which subscripts.
        self._places: defaultdict[Value, list[tuple[Binding, str]]] = defaultdict(list)
        self._owners = {instance.members: instance for instance in plan.trace.instances}
        bindings = [binding for frame in plan.trace.frames for binding in frame.parameters.values()]
        bindings += [binding for some in slicer.writes.values() for binding in some]
        bindings += [
            b for step in plan.trace.steps if step.node in plan.setup for b in step.writes if b not in bindings
        ]
        for binding in sorted(bindings, key=lambda binding: binding.step.time if binding.step else -1):
            for value, suffix in _contents(binding.value, "", 3):
                self._places[value].append((binding, suffix))

    def path(self, value: Value, user: Frame, at: ast.AST, time: float = math.inf) -> str:
        found = self.find(value, user, time, edit=False) or self.find(value, user, time, edit=True)
        if found is None:
            name = getattr(value, "name", None)
            raise Blocked(
                at, f"this needs {f'`{name}`' if name else 'an object'}, which has no name that is visible here"
            )
        return found

    def find(
        self, value: Value, user: Frame, time: float = math.inf, *, edit: bool = False, depth: int = 4
    ) -> str | None:
        plan = self.plan
        if not depth:
            return None
        if isinstance(value, Variable) and value.layer:
            layer = self.find(value.layer, user, time, edit=edit, depth=depth)
            return layer and f"{layer}.{value.attribute}"
        value = plan.templates.get(value, value) if isinstance(value, Frame) else value
        for node, name in plan.state_names.items():
            for site in plan.sites[node]:
                is_maker = isinstance(site.owner, Frame) and site.owner.node not in plan.helpers
                made = [result for _, result in site.owner.returns] if is_maker else [site.owner]  # type: ignore[attr-defined]
                if made == [value] and site.created:
                    return self.named(site.step.frame, self._hoisted(site.step, name), user, site.step, edit, depth)
        for binding, suffix in self._places.get(value, ()):
            since = binding.step.time if binding.step else -1
            if binding.step and (item := self._hoisted(binding.step, binding.name)) != binding.name:
                return self.named(binding.step.frame, item, user, binding.step, edit, depth) if not suffix else None
            if self.slicer.replaced(binding, since, time) or since > time or self._is_dropped(binding):
                continue
            if isinstance(binding.space, Frame):
                found = self.named(binding.space, binding.name, user, binding.step, edit, depth)
            else:
                owner = self._owners.get(binding.space)
                base = owner and self.find(owner, user, time, edit=edit, depth=depth - 1)
                found = f"{base}.{binding.name}" if base else None
            if found:
                return found + suffix
        return None

    def _is_dropped(self, binding: Binding) -> bool:
        helper = self.plan.helpers.get(getattr(binding.space, "node", None))  # type: ignore[arg-type]
        return bool(helper and helper.class_name and binding.name not in helper.attributes)

    def _hoisted(self, step: Step, name: str) -> str:
        loop = next(
            (o for o in step.outwards() if o.frame is step.frame and name in self.plan.collected.get(o.node, ())), None
        )
        if loop is None:
            return name
        rounds = [inner for inner in loop.nested() if inner.node is step.node]
        return f"{self.plan.collected[loop.node][name]}[{rounds.index(step)}]"

    def named(self, home: Frame, name: str, user: Frame, step: Step | None, edit: bool, depth: int = 4) -> str | None:
        """How `user` can write the variable `name` of `home`."""
        plan = self.plan
        helper = plan.helpers.get(home.node)
        if helper and helper.class_name:
            first = plan.replays.get(home, home)
            owner = (
                "self"
                if user.sees(home) or plan.replays.get(user) is first
                else self.find(first, user, edit=edit, depth=depth - 1)
            )
            return owner and f"{owner}.{name}"
        if user.sees(home):
            return None if _is_hidden(name, user, home) else name
        if home.closure is None:
            module = self.find(home, user, depth=depth - 1)
            return f"{module}.{name}" if module else self._imported(home, name, user) if edit else None
        if not (edit and plan.is_open(home)):
            return None
        name, bracket, index = name.partition("[")
        if bracket:
            loop = (
                next((o for o in step.outwards() if name in plan.collected.get(o.node, {}).values()), None)
                if step
                else None
            )
            found = self.named(home, name, user, loop, edit, depth)
            return found and found + bracket + index
        if home.instance and step and (owner := self.find(home.instance, user, depth=depth - 1)):
            self.export(home, name, step)
            return f"{owner}.{name}"
        return self._passed(home, name, user) or self._returned(home, name, user)

    def export(self, home: Frame, name: str, step: Step) -> None:
        """Keeps a method's local as an attribute."""
        self.plan.after[step.node][f"{next(iter(home.parameters))}.{name} = {name}"] = None

    def _imported(self, home: Frame, name: str, user: Frame) -> str | None:
        for step in self.plan.trace.steps:
            takes = isinstance(step.node, ast.ImportFrom) and any(
                b.origin and b.origin.space is home for b in step.writes
            )
            if takes and user.sees(step.frame) and not user.module.is_bound(name):
                if step.node.names[0].name != "*":  # type: ignore[attr-defined]
                    self.plan.added[step.node][name] = name
                return name
        return None

    def _passed(self, home: Frame, name: str, user: Frame) -> str | None:
        """As a new parameter, if `user` is called while the name exists."""
        if not (user.caller and user.direct and isinstance(user.node, ast.FunctionDef) and user.call):
            return None
        callers = {step.frame for step in user.caller.outwards()}
        if home not in callers and not any(
            step.frame in callers for step in (home.caller.outwards() if home.caller else ())
        ):
            return None
        if home.caller and user in {step.frame for step in home.caller.outwards()}:
            return None
        outer = self.named(home, name, user.caller.frame, None, True)
        others = [frame for frame in self.plan.trace.frames if frame.node is user.node and frame.call is not user.call]
        if outer is None or name in user.module.index.scopes[user.node].bindings or any(not f.direct for f in others):
            return None
        self.plan.added[user.node][name] = name
        for frame in (user, *others):
            assert frame.call and frame.caller
            passed = outer if frame is user else self.named(home, name, frame.caller.frame, None, True)
            if passed is None:
                return None
            self.plan.added[frame.call][name] = f"{name}={passed}"
        return name

    def _returned(self, home: Frame, name: str, user: Frame) -> str | None:
        """As a new result, if the function that it is made in is called once."""
        caller, body = home.caller, getattr(home.node, "body", [])
        if not (
            caller and home.direct and isinstance(caller.node, ast.Assign | ast.Expr) and caller.node.value is home.call
        ):
            return None
        only_call = sum(frame.node is home.node for frame in self.plan.trace.frames) == 1
        if (
            not only_call
            or len(home.returns) != 1
            or home.module.index.scopes[
                caller.frame.node if caller.frame.module is home.module else home.node
            ].bindings.get(name)
        ):
            return None
        result = home.returns[0][0].node
        several = isinstance(result.value, ast.Tuple)  # type: ignore[attr-defined]
        if not body or (
            isinstance(caller.node, ast.Assign) and several != isinstance(caller.node.targets[0], ast.Tuple)
        ):
            return None
        self.plan.added[result][name] = name
        self.plan.added[caller.node][name] = name
        if isinstance(caller.node, ast.Expr):
            return None
        return self.named(caller.frame, name, user, caller, True)


def _is_hidden(name: str, user: Frame, home: Frame) -> bool:
    frame: Frame | None = user
    while frame and frame is not home:
        if name in frame.module.index.scopes[frame.node].bindings:
            return True
        frame = frame.closure
    return False


def _contents(value: Value, suffix: str, depth: int) -> Iterator[tuple[Value, str]]:
    if isinstance(value, Tensor | Instance | Frame | Handle):
        yield value, suffix
    elif depth and isinstance(value, Seq) and value.exact:
        for position, item in enumerate(value.items):
            yield from _contents(item, f"{suffix}[{position}]", depth - 1)
    elif depth and isinstance(value, Map) and value.exact:
        for key, item in zip(value.keys, value.items, strict=True):
            if isinstance(key, Const):
                yield from _contents(item, f"{suffix}[{key.value!r}]", depth - 1)
