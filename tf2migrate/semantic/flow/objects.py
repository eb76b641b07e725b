"""Classes and their instances: which assignments an attribute may read."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tf2migrate.semantic.flow.edges import Edge, function_name, position_of
from tf2migrate.semantic.flow.walk import Step, Value, Walker, remembered
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, constant, has_decorator, self_class

Class = tuple[Module, ast.ClassDef]
# What these are made with may be overridden from a file or the command line.
_SETTINGS = ("tensorflow.contrib.training.HParams", "easydict.EasyDict")
_NAMESPACES = ("types.SimpleNamespace", "argparse.Namespace", *_SETTINGS)
_TUPLE_FACTORIES = ("collections.namedtuple", "typing.NamedTuple")


class Owner(NamedTuple):
    """An object that has attributes: what made it, and its classes in the project, nearest first."""

    made: Value
    classes: list[Class]

    @property
    def is_self(self) -> bool:
        """If so, it may be any instance of its class or of a subclass."""
        return isinstance(self.made.node, ast.arg) and bool(self.classes)

    def may_be(self, other: Owner) -> bool:
        if self.made.node is other.made.node:
            return True
        return bool(self.classes and other.classes) and (self._covers(other) or other._covers(self))

    def _covers(self, other: Owner) -> bool:
        return self.classes[0] in other.classes and type(self.made.node) in (ast.arg, ast.ClassDef)


def member_read(module: Module, node: ast.AST) -> tuple[ast.expr, str] | None:
    """The object and the name, for `a.name` and `getattr(a, "name")`."""
    match node.target if isinstance(node, ast.AugAssign) else node:
        case ast.Attribute(value=owner, attr=name):
            return owner, name
        case ast.Call(func=ast.Name(id="getattr"), args=[owner, ast.Constant(value=str() as name), *_]):
            return owner, name
    return None


@remembered([])
def classes_named(walker: Walker, value: Value) -> list[Class]:
    return [(each.module, each.node) for each in walker.sources(value).values if _is_class(each)]


def _is_class(value: Value) -> bool:
    return isinstance(value.node, ast.ClassDef) and not value.path


@remembered([])
def lineage(walker: Walker, start: Class) -> list[Class]:
    """The class and those of its ancestors that the project defines, nearest first."""
    home, definition = start
    parents = [parent for base in definition.bases for parent in classes_named(walker, Value(home, base))]
    listed = [start, *(each for parent in parents for each in lineage(walker, parent))]
    return list(dict.fromkeys(reversed(listed)))[::-1]  # a shared ancestor comes after all of its children


def has_foreign_base(walker: Walker, start: Class) -> bool:
    bases = ((home, base) for home, each in lineage(walker, start) for base in each.bases)
    return any(
        getattr(base, "id", "") != "object" and not classes_named(walker, Value(home, base)) for home, base in bases
    )


def declared(classes: list[Class], name: str) -> list[Value]:
    """What the nearest class that has the name binds to it."""
    for home, definition in classes:
        if bindings := home.index.scopes[definition].bindings.get(name):
            return [Value(home, binding) for binding in bindings if not is_only_annotated(home, binding)]
    return []


def is_only_annotated(module: Module, binding: ast.AST) -> bool:
    statement = module.index.parents[binding]
    return type(statement) is ast.AnnAssign and statement.value is None


@remembered(([], False))
def owners(walker: Walker, value: Value) -> tuple[list[Owner], bool]:
    flow = walker.sources(value)
    made = [each for each in flow.values if not each.path and getattr(each.node, "value", 0) is not None]
    return [owner for each in made for owner in _as_owners(walker, each)], flow.complete


@remembered([])
def _as_owners(walker: Walker, made: Value) -> list[Owner]:
    module, node = made.module, made.node
    classes: list[Class] = []
    if isinstance(node, ast.ClassDef):
        classes = [(module, node)]
    elif isinstance(node, ast.arg) and (holder := self_class(module, node)):
        classes = [(module, holder)]
    elif isinstance(node, ast.Call) and function_name(module, node) == "super":
        holder = module.enclosing(node, ast.ClassDef)
        return [Owner(made, lineage(walker, (module, holder))[1:] if holder else [])]
    elif isinstance(node, ast.Call):
        classes = classes_made(walker, made)
    return [Owner(made, lineage(walker, each)) for each in classes] or [Owner(made, [])]


def classes_made(walker: Walker, call: Value) -> list[Class]:
    """The project's classes that a call may instantiate, also as `cls(...)`."""
    found = []
    for module, node, path, _ in walker.sources(call.at(call.node.func)).values:
        is_cls = isinstance(node, ast.arg) and has_decorator(module.enclosing(node, ast.FunctionDef), "classmethod")
        definition = self_class(module, node) if is_cls else node
        if isinstance(definition, ast.ClassDef) and not path:
            found.append((module, definition))
    return found


def members(walker: Walker, holder: Value, name: str) -> Step:
    """The stores, definitions and constructor arguments that `holder.name` may read."""
    module, node = holder.module, holder.node
    if not files_defining(module, name):
        return Step([], is_end=True)  # which spares asking what `x` is in `x.shape`
    if type(node) is ast.Name and (definition := self_class(module, node)):
        return _members(walker, (Value(module, module.memo(_one_receiver)[definition]), name))
    return _members(walker, (walker.fork(holder), name))


def _one_receiver(module: Module) -> dict[ast.ClassDef, ast.arg]:
    """Every method's `self` has the same attributes."""
    return {definition: parameter for parameter, definition in module.receivers.items()}


def files_defining(module: Module, name: str) -> list[Path]:
    """The files of the program that give any object an attribute of this name."""
    project, known = module.project, module.memo(_files_by_attribute)
    if name not in known:
        paths = project.naming(module.path, name)
        known[name] = [path for path in paths if name in (project.fact(path, _attribute_names) or ())]
    return known[name]


def _files_by_attribute(module: Module) -> dict[str, list[Path]]:
    return module.project.memo((files_defining, id(module.project.graph.circle(module.path))), dict)


def _attribute_names(module: Module) -> set[str]:
    names = {node.attr for node in module.nodes(ast.Attribute) if type(node.ctx) is ast.Store}
    names.update(name for each in module.nodes(ast.ClassDef) for name in module.index.scopes[each].bindings)
    names.update(filter(None, map(stored_name, _setattr_calls(module))))
    names.update(keyword.arg or "" for call in module.calls(*_NAMESPACES) for keyword in call.keywords)
    return names.union(*(_tuple_fields(module, call) for call in module.calls(*_TUPLE_FACTORIES)))


def _tuple_fields(module: Module, call: ast.Call) -> list[str]:
    names = constant(module, argument(call, "field_names", 1))
    return names.replace(",", " ").split() if isinstance(names, str) else list(map(str, names or ()))  # type: ignore[call-overload]


@remembered(Step([], True, False))
def _members(walker: Walker, read: tuple[Value, str]) -> Step:
    holder, name = read
    objects, complete = owners(walker, holder)
    homes = filter(None, map(walker.module, files_defining(holder.module, name)))
    stores = [each for home in homes for each in _stores(walker, (home, name))]
    targets = [owners(walker, target)[0] for _, target in stores] if objects else []
    found: list[Value] = []
    is_end = False
    for owner in objects:
        if isinstance(owner.made.node, ast.expr) and owner.made.module.qualname(owner.made.node):
            is_end = True
            continue
        fields = record_fields(walker, owner.made) if not declared(owner.classes, "__init__") else None
        own = [owner.made.at(fields[name])] if fields and name in fields else declared(owner.classes, name)
        own += _overrides(walker, owner, name) if owner.is_self else []
        own += [
            _as_stored_for(owner, store)
            for (store, _), candidates in zip(stores, targets, strict=True)
            if any(map(owner.may_be, candidates))
        ]
        found += own
        # Code that we can't see may have set it too.
        is_open = fields is None or owner.made.module.called(owner.made.node) in _SETTINGS
        is_end = is_end or not own or (not owner.classes and is_open)
    if all(isinstance(owner.made.node, ast.arg) and not owner.classes for owner in objects):
        # Nothing shows what the object is, so any of the project's classes may be meant.
        found += [store for store, target in stores if self_class(target.module, target.node)]
        return Step(found, True, False)
    return Step(list(dict.fromkeys(found)), is_end, complete)


def _as_stored_for(owner: Owner, store: Value) -> Value:
    """What `__init__` stores for one object comes from the arguments that made that object."""
    is_initial = getattr(store.module.function(store.node), "name", "") == "__init__"
    return store._replace(calls=(owner.made,)) if is_initial and isinstance(owner.made.node, ast.Call) else store


@remembered([])
def _stores(walker: Walker, named: tuple[Module, str]) -> list[tuple[Value, Value]]:
    """Each assignment to an attribute of this name in one module, with the object that it is made on."""
    module, name = named
    stores = [(node, node.value) for node in module.attributes(name) if isinstance(node.ctx, ast.Store)]
    stores += [(call.args[2], call.args[0]) for call in _setattr_calls(module) if stored_name(call) == name]  # type: ignore[misc]
    return [(Value(module, store), Value(module, target)) for store, target in stores]


def _setattr_calls(module: Module) -> Iterator[ast.Call]:
    return filter(None, map(module.call_of, module.index.loads.get("setattr", ())))


def stored_name(call: ast.Call) -> str | None:
    match call:
        case ast.Call(func=ast.Name(id="setattr"), args=[_, ast.Constant(value=str() as name), _]):
            return name
    return None


def _overrides(walker: Walker, owner: Owner, name: str) -> list[Value]:
    """What subclasses bind to the name."""
    base = owner.classes[0]
    return [
        member
        for other in filter(None, map(walker.module, files_defining(base[0], name)))
        for each in other.nodes(ast.ClassDef)
        if name in other.index.scopes[each].bindings and base in lineage(walker, (other, each))[1:]
        for member in declared([(other, each)], name)
    ]


def record_fields(walker: Walker, made: Value) -> dict[str, ast.expr] | None:
    """For a call that makes a namespace, a named tuple or a dataclass, the argument that each attribute gets."""
    call = made.node
    if not isinstance(call, ast.Call):
        return None
    if made.module.called(call) in _NAMESPACES:
        return {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    names = _fields_made(walker, made)
    return {name: given for at, name in enumerate(names) if (given := argument(call, name, at))} if names else None


def tuple_edges(walker: Walker, made: Value) -> list[Edge]:
    """From a record's arguments to its positions. Only a named tuple is ever read that way."""
    names = _fields_made(walker, made)
    given = [argument(made.node, name, at) for at, name in enumerate(names)]
    return [Edge(each, made.node, put=position_of(at, len(names))) for at, each in enumerate(given) if each]


@remembered([])
def _fields_made(walker: Walker, made: Value) -> list[str]:
    makers = walker.sources(made.at(made.node.func)).values if not made.module.called(made.node) else ()
    found = (_field_names(walker, Value(maker.module, maker.node)) for maker in makers if not maker.path)
    return next(filter(None, found), [])


@remembered([])
def _field_names(walker: Walker, maker: Value) -> list[str]:
    module, node = maker.module, maker.node
    if isinstance(node, ast.Call) and module.called(node) in _TUPLE_FACTORIES:
        return _tuple_fields(module, node)
    classes = lineage(walker, (module, node)) if _is_class(maker) else []
    if declared(classes, "__init__"):
        return []
    fields = (item.target for _, each in reversed(classes) for item in each.body if isinstance(item, ast.AnnAssign))
    inherited = (
        _field_names(walker, Value(home, base))
        for home, each in classes
        for base in each.bases
        if isinstance(base, ast.Call)
    )
    return next(inherited, None) or list(dict.fromkeys(field.id for field in fields if isinstance(field, ast.Name)))


def readers(walker: Walker, stored: Value, name: str) -> list[Value]:
    """The reads of `anything.name` that may get what this node stores or defines."""
    return [
        read.holding(stored.path)
        for path in stored.module.project.naming(stored.module.path, name)
        if (other := walker.module(path))
        for read, holder in _reads(walker, (other, name))
        if any(each.node is stored.node for each in members(walker, holder, name).following)
    ]


@remembered([])
def _reads(walker: Walker, named: tuple[Module, str]) -> list[tuple[Value, Value]]:
    """Each read of an attribute of this name in one module, with the object that it is read from."""
    module, name = named
    updates = [module.parent(node) for node in module.attributes(name) if not isinstance(node.ctx, ast.Load)]
    reads: list[ast.AST] = [node for node in module.attributes(name) if isinstance(node.ctx, ast.Load)]
    reads += [node for node in updates if isinstance(node, ast.AugAssign)]
    reads += filter(None, map(module.call_of, module.index.loads.get("getattr", ())))
    return [
        (Value(module, read), Value(module, member[0]))
        for read in reads
        if (member := member_read(module, read)) and member[1] == name and not module.qualname(read)
    ]
