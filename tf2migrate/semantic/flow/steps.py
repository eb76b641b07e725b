"""One step back from a value, and one step on: through syntax, variables, calls, attributes and imports."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from tf2migrate.semantic.flow import calls, objects
from tf2migrate.semantic.flow.calls import Invocation
from tf2migrate.semantic.flow.edges import MEMBER, REORDERS, Edge, Slot, additions, edges_of, is_container, joined
from tf2migrate.semantic.flow.walk import LOST, Step, Value, Walker, is_target, remembered
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import Target
from tf2migrate.semantic.scopes import FUNCTIONS, bound_name
from tf2migrate.semantic.syntax import Function
from tf2migrate.semantic.values import call_receiving, has_decorator, self_class

_END = Step([], is_end=True)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# Nodes that only stand between an expression and the construct that it is part of.
_JOINTS = (ast.Starred, ast.keyword)


class Steps(Walker):
    @remembered(LOST)
    def before(self, value: Value) -> Step:
        module, node = value.module, value.node
        if type(node) is ast.arg:
            return self._passed_in(value)
        if type(node) is ast.alias:
            return self._global(module.names.target(node), value) or _END
        if is_target(node):
            is_only_declared = objects.is_only_annotated(module, node)
            return Step([]) if is_only_declared else self._along(value, self._construct_around(value))
        if type(node) in _DEFINITIONS or module.qualname(node):
            return _END
        read = node.target if isinstance(node, ast.AugAssign) else node
        if isinstance(read, ast.Name) and not is_container(module, read):
            return self._variable(value, read)
        if member := objects.member_read(module, node):
            return self._attribute(value, *member)
        if isinstance(node, ast.AugAssign):
            return self._along(value.at(node, value.path), None)
        returned = self._returned(value) if isinstance(node, ast.Call) else None
        return returned or self._inside_object(value) or self._along(value, node)

    def _along(self, value: Value, construct: ast.AST | None) -> Step:
        edges = [edge for edge in self._edges((value.module, construct)) if edge.end is value.node]
        if value.path and self._is_container(value):
            value, added = self._changed(value)
            return Step([*_back(value, edges), *added])
        is_arithmetic = value.path and not isinstance(value.node, ast.Subscript) and joined(value.module, value.node)
        following = [] if is_arithmetic else _back(value, edges)
        return Step(following, is_end=not following)

    def _is_container(self, value: Value) -> bool:
        return is_container(value.module, value.node) or self._is_joined_from_container(value[:2])

    @remembered(False)
    def _is_joined_from_container(self, site: tuple[Module, ast.AST]) -> bool:
        made = (each for operand in joined(*site) for each in self.sources(Value(site[0], operand)).values)
        return any(not each.path and self._is_container(each) for each in made)

    def _inside_object(self, value: Value) -> Step | None:
        """What an index or a loop gets from a named tuple, or from an object of the project."""
        if not value.path or not isinstance(value.node, ast.Call) or value.module.called(value.node):
            return None
        made = value.at(value.node)
        following = _back(value, objects.tuple_edges(self, made))
        for home, function, edges in calls.item_results(self, made):
            following += _back(Value(home, function, value.path), edges)
        return Step(following) if following else None

    def _changed(self, value: Value) -> tuple[Value, list[Value]]:
        """For a new container: the question, less a position that may have moved, and what was put there later."""
        if isinstance(value.node, ast.Tuple | ast.GeneratorExp):
            return value, []
        added, is_reordered = self._changes(Value(value.module, value.node))
        if is_reordered and "p" in value.path[0].kinds:
            value = value._replace(path=(Slot(value.path[0].kinds), *value.path[1:]))
        return value, [each for home, edge in added for each in _back(Value(home, edge.end, value.path), [edge])]

    @remembered(([], False))
    def _changes(self, made: Value) -> tuple[list[tuple[Module, Edge]], bool]:
        def step(value: Value) -> Step:
            # What happens after a return is looked for from the call, and only by those who come that way.
            if isinstance(value.module.parent(value.node), ast.Return | ast.Yield | ast.Lambda):
                return Step([])
            following = self.after(value._replace(calls=())).following
            is_first = value is made or is_target(value.node)
            return Step(
                [each._replace(calls=()) for each in following if is_first or len(each.path) <= len(value.path)]
            )

        aliases = [(each.module, each.node) for each in self.walk(made, step)[0] if not each.path]
        added = []
        for home, alias in aliases:
            holder = home.parent(alias)
            change = home.call_of(holder) if isinstance(holder, ast.Attribute) else holder
            added += [(home, edge) for edge in additions(change) if edge.end is alias]
        return added, any(_reorders(*alias) for alias in aliases)

    def _variable(self, value: Value, name: ast.Name) -> Step:
        module = value.module
        bindings = module.bindings(name)
        if not bindings:
            return self._global(module.names.target(name), value) or _END
        if module.scope(name).owner(name.id) is not module.index.top:
            return Step([value.at(binding, value.path) for binding in bindings])
        is_fixed = all(isinstance(binding, (*_DEFINITIONS, ast.alias)) for binding in bindings)
        stores = [
            *(Value(module, each) for each in bindings),
            *(() if is_fixed else self._set_outside(module, name.id)),
        ]
        return Step([store.holding(value.path) for store in stores])

    def _global(self, target: Target | None, value: Value) -> Step | None:
        """What another module of the project has under a name."""
        home = self.module(target.path) if target and target.path and target.name.isidentifier() else None
        if not (home and target and (bindings := home.index.top.bindings.get(target.name))):
            return None
        stores = [*(Value(home, each) for each in bindings), *self._set_outside(home, target.name)]
        return Step([store.holding(value.path) for store in stores])

    def _set_outside(self, module: Module, name: str) -> list[Value]:
        """Each `module.name = ...`."""
        named = self._named_outside((module, name)) if objects.files_defining(module, name) else []
        return [each for each in named if isinstance(each.node, ast.Attribute) and is_target(each.node)]

    @remembered([])
    def _named_outside(self, named: tuple[Module, str]) -> list[Value]:
        """The imports, attributes and star-imported names of other modules that mean this global."""
        module, name = named
        project = module.project
        paths = [path for path in project.naming(module.path, name) if path != module.path]
        meant = project.export(module.path, name) if paths else None
        return [
            Value(other, node)
            for other in filter(None, map(self.module, paths if meant and meant.path else ()))
            for node in (
                *(alias for alias in other.nodes(ast.alias) if alias.name == name),
                *other.attributes(name),
                *(read for read in other.index.loads.get(name, ()) if not other.bindings(read)),
            )
            if other.names.target(node) == meant
        ]

    def _attribute(self, value: Value, holder: ast.expr, name: str) -> Step:
        node = value.node.target if isinstance(value.node, ast.AugAssign) else value.node
        if shared := self._global(value.module.names.target(node), value):
            return shared
        step = objects.members(self, value.at(holder), name)
        following = [value.at(default, value.path) for default in getattr(node, "args", [])[2:]]
        for member in step.following:
            if type(member.node) not in _DEFINITIONS:
                following.append(member.holding(value.path))
            elif has_decorator(member.node, "property", "cached_property"):
                following += _back(member.holding(value.path), calls.results(member.module, member.node))
            elif not has_decorator(member.node, "setter"):
                following.append(member.holding(value.path))
        return Step(following, step.is_end, step.is_complete)

    def _returned(self, value: Value) -> Step | None:
        found, complete = calls.invocations(self, value)
        found = [each for each in found if _gives_result(each)]
        if not found:
            return None
        value, following = self._changed(value) if value.path else (value, [])
        if following and not any(is_container(*made) for made in self.sources(value.at(value.node)).sites):
            following = []
        for each in found:
            home, function = each.callee.module, each.callee.function
            if each.through and not (value.path and value.path[0].overlaps(MEMBER[0])):
                return _END
            inside = Value(
                home, function, value.path[bool(each.through) :], value.within(value.at(value.node)._replace(calls=()))
            )
            following += _back(inside, calls.results(home, function))
        return Step(following, not complete, all(each.callee.is_plain for each in found))

    def _passed_in(self, value: Value) -> Step:
        module, parameter = value.module, value.node
        function: Function = module.index.parents[module.index.parents[parameter]]  # type: ignore[assignment]
        if self_class(module, parameter):
            return _END
        found, complete = self._entered_by(value, function) or calls.callers(self, (module, function))
        following: list[Value] = []
        for each in found:
            edges = [edge for edge in self._passed(each) if edge.end is parameter]
            following += _back(each.call.holding(value.path), edges)
        default = calls.default_of(function, parameter)
        if default and (not complete or any(each.takes_default(parameter, self._passed(each)) for each in found)):
            following.append(Value(module, default, value.path))
        is_made_here = not value.path and parameter in (function.args.vararg, function.args.kwarg)
        complete = complete and all(each.callee.is_plain for each in found)
        return Step(following, is_made_here or not complete, complete)

    @remembered([])
    def _passed(self, invocation: Invocation) -> list[Edge]:
        return list(invocation.edges())

    def _entered_by(self, value: Value, function: Function) -> tuple[list[Invocation], bool] | None:
        """The remembered call that runs the function, with the calls that led to it."""
        for depth in reversed(range(len(value.calls))):
            call = value.calls[depth]._replace(calls=value.calls[:depth])
            found = [each for each in calls.invocations(self, call)[0] if each.callee.function is function]
            # A `partial` has given some of the arguments elsewhere.
            if found and not any(
                each.callee.preset or each.callee.skipped > _is_method(value.module, function) for each in found
            ):
                return found, True
        return None

    @remembered(LOST)
    def after(self, value: Value) -> Step:
        module, node = value.module, value.node
        if isinstance(node, ast.AugAssign):
            return Step(_on(value, self._edges((module, node))))
        if is_target(node) or isinstance(node, _DEFINITIONS):
            return Step(list(self._read_from(value)))
        construct = self._construct_around(value)
        holder = module.parent(construct) if construct else None
        if isinstance(construct, ast.Attribute) and isinstance(holder, ast.Call) and holder.func is construct:
            return Step(_on(value, self._edges((module, holder))))
        following = _on(value, self._edges((module, construct)))
        if isinstance(construct, ast.Return | ast.Yield | ast.YieldFrom | ast.Lambda):
            return self._handed_back(value)
        if isinstance(construct, ast.arguments):
            function: Function = holder  # type: ignore[assignment]
            declared = (*construct.posonlyargs, *construct.args, *construct.kwonlyargs)
            return Step(
                [Value(module, each, value.path) for each in declared if calls.default_of(function, each) is node]
            )
        if isinstance(construct, ast.Call) and construct.func is not node:
            passed = self._passed_on(value, construct)
            return Step(following + passed.following, is_complete=passed.is_complete or bool(following))
        return Step(following)

    def _read_from(self, value: Value) -> Iterator[Value]:
        """Where what is stored in a target is read."""
        module, node, path, _ = value
        if isinstance(node, ast.Attribute):
            target = module.names.target(node)
            home = self.module(target.path) if target and target.path and target.name.isidentifier() else None
            if home and target:
                reads = (
                    read
                    for read in home.index.loads.get(target.name, ())
                    if home.scope(read).owner(read.id) is home.index.top
                )
                yield from (Value(home, read, path) for read in reads)
                yield from self._read_outside(home, target.name, value)
            yield from () if home else objects.readers(self, value, node.attr)
        elif isinstance(node, ast.Subscript):
            yield from self._added(value, node)
        elif isinstance(node, ast.Starred):
            yield value.at(node.value, path)
        elif isinstance(node, ast.Tuple | ast.List):
            yield from _on(value, self._edges((module, node)))
        else:
            name = bound_name(node)
            scope = module.index.name_scopes[node].owner(name)
            is_shared = scope is module.index.top or isinstance(scope.node, ast.ClassDef)
            reads = [*module.uses(node), *module.updates(node)]  # type: ignore[assignment]
            yield from (Value(module, read, path, () if is_shared else value.calls) for read in reads)
            if scope is module.index.top:
                yield from self._read_outside(module, name, value)
            elif is_shared and not has_decorator(node, "property", "cached_property"):
                yield from objects.readers(self, value, name)

    def _read_outside(self, module: Module, name: str, value: Value) -> Iterator[Value]:
        for each in self._named_outside((module, name)):
            if isinstance(each.node, ast.alias) or not is_target(each.node):
                yield each.holding(value.path)

    def _added(self, value: Value, change: ast.AST) -> Iterator[Value]:
        """What is put in a container is there for every name of it, so it goes on from where the container is made."""
        for edge in additions(change):
            path = edge.forward(value.path) if edge.start is value.node else None
            for made in self.sources(value.at(edge.end)).values if path else ():
                if path and not made.path and self._is_container(made):
                    yield Value(made.module, made.node, path)

    def _passed_on(self, value: Value, call: ast.Call) -> Step:
        found, complete = calls.invocations(self, value.at(call))
        following = list(self._added(value, call)) if not found else []
        for each in found:
            inside = Value(each.callee.module, value.node, value.path, value.within(Value(value.module, call)))
            following += _on(inside if _gives_result(each) else inside._replace(calls=()), self._passed(each))
        following += _on(value, objects.tuple_edges(self, value.at(call)))
        fields = objects.record_fields(self, value.at(call)) or {}
        names = [name for name, given in fields.items() if given is value.node]
        names += filter(None, [objects.stored_name(call)] if call.args[2:] == [value.node] else ())
        following += [read for name in names for read in objects.readers(self, value, name)]
        return Step(following, is_complete=complete or bool(following and not found))

    def _handed_back(self, value: Value) -> Step:
        module, function = value.module, value.module.function(value.node)
        if function is None:
            return Step([])
        returned = _on(value, calls.results(module, function))
        if has_decorator(function, "property", "cached_property"):
            return Step([read for each in returned for read in objects.readers(self, each, bound_name(function))])
        if given := _on(value, calls.item_edges(module, function)):
            made = calls.instances(self, module, module.parent(function))  # type: ignore[arg-type]
            return Step([each.holding(item.path) for each in made for item in given], is_complete=False)
        found, complete = self._entered_by(value, function) or calls.callers(self, (module, function))
        following = [
            each.call._replace(path=MEMBER * bool(each.through) + result.path)
            for each in found
            if _gives_result(each)
            for result in returned
        ]
        return Step(following, is_complete=complete)

    def _construct_around(self, value: Value) -> ast.AST | None:
        holder = value.module.parent(value.node)
        return value.module.parent(holder) if isinstance(holder, _JOINTS) else holder

    @remembered([])
    def _edges(self, site: tuple[Module, ast.AST | None]) -> list[Edge]:
        module, construct = site
        return list(edges_of(module, construct)) if construct else []


def _back(value: Value, edges: Iterable[Edge]) -> list[Value]:
    return [value.at(edge.start, path) for edge in edges if (path := edge.backward(value.path)) is not None]


def _on(value: Value, edges: Iterable[Edge]) -> list[Value]:
    edges = (edge for edge in edges if edge.start is value.node)
    return [value.at(edge.end, path) for edge in edges if (path := edge.forward(value.path)) is not None]


def _gives_result(invocation: Invocation) -> bool:
    """Whether the call's value is what the function returns, and not a new object or a `partial`."""
    return getattr(invocation.callee.function, "name", "") != "__init__" and invocation.through in ("", "map")


def _is_method(module: Module, function: ast.AST) -> bool:
    return isinstance(function, FUNCTIONS) and isinstance(module.parent(function), ast.ClassDef)


def _reorders(module: Module, container: ast.expr) -> bool:
    """Whether this use may move what a list holds to other positions."""
    holder, call = module.parent(container), call_receiving(module, container)
    if isinstance(holder, ast.Subscript):
        return isinstance(holder.ctx, ast.Del)
    return getattr(holder, "attr", "") in REORDERS or (module.called(call) or "").endswith("shuffle")
