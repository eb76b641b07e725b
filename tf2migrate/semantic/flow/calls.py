"""Which function a call runs, which calls run a function, and how arguments become parameters."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.semantic.flow import objects
from tf2migrate.semantic.flow.edges import EACH, MEMBER, Edge, Path, Slot, function_name, position_of
from tf2migrate.semantic.flow.walk import GAVE_UP, Site, Value, Walker, remembered
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.scopes import FUNCTIONS
from tf2migrate.semantic.syntax import Function
from tf2migrate.semantic.values import argument, call_receiving, has_decorator, self_class

_PARTIAL = "functools.partial"
# These return something that calls their first argument, perhaps with other arguments than it was given.
_WRAPPERS = (_PARTIAL, "tensorflow.function")
_PLAIN_DECORATORS = (
    "abstractmethod", "cache", "cached_property", "classmethod", "contextmanager", "lru_cache", "property", "setter",
    "staticmethod", "wraps",
)  # fmt: skip
# A call that may run more functions than this, overrides aside, would hand each one's arguments to all the others.
_MOST_DISPATCHED = 40
_ITEM_METHODS: dict[str, Path] = {"__getitem__": (Slot("pk"),), "__iter__": (), "__next__": MEMBER}


class Callee(NamedTuple):
    module: Module
    function: Function
    skipped: int = 0  # leading parameters that are not among the call's arguments, such as `self`
    preset: tuple[str, ...] = ()  # the keywords that a `partial` has given
    is_plain: bool = True  # no decorator or wrapper stands between the call and the body

    def arguments(self, call: ast.Call) -> Iterator[tuple[ast.arg, ast.expr | None]]:
        declared = self.function.args
        for index, parameter in enumerate([*declared.posonlyargs, *declared.args][self.skipped :]):
            yield parameter, argument(call, parameter.arg, index)
        for parameter in declared.kwonlyargs:
            yield parameter, argument(call, parameter.arg)

    def parameter(self, call: ast.Call, value: ast.expr) -> ast.arg | None:
        return next((parameter for parameter, given in self.arguments(call) if given is value), None)


class Invocation(NamedTuple):
    """A call that gives arguments to a function: `f(x)`, `partial(f, x)` or `map(f, xs)`."""

    call: Value
    callee: Callee
    through: str = ""  # the name of `partial` or `map`

    def edges(self) -> Iterator[Edge]:
        """From the caller's expressions to the parameters."""
        call, declared = self.call.node, self.callee.function.args
        positional = [*declared.posonlyargs, *declared.args][self.callee.skipped :]
        named = {parameter.arg: parameter for parameter in (*positional, *declared.kwonlyargs)}
        take, star = EACH if self.through == "map" else (), None
        for index, given in enumerate(call.args[bool(self.through) :]):
            if isinstance(given, ast.Starred):
                rest = positional[index if star is None else star :]
                for offset, parameter in enumerate(rest):
                    yield Edge(given.value, parameter, position_of(offset) if star is None else EACH)
                if declared.vararg:
                    yield (
                        Edge(given.value, declared.vararg, contents_only=True)
                        if not index and not positional
                        else Edge(given.value, declared.vararg, EACH, MEMBER)
                    )
                star = index if star is None else star
            elif star is not None:
                yield from (Edge(given, parameter, take) for parameter in positional[star:])
            elif index < len(positional):
                yield Edge(given, named.pop(positional[index].arg), take)
            elif declared.vararg:
                yield Edge(given, declared.vararg, take, position_of(index - len(positional)))
        for keyword in sorted(call.keywords, key=lambda keyword: keyword.arg is None):
            if keyword.arg in named:
                yield Edge(keyword.value, named.pop(keyword.arg))
            elif keyword.arg is None:
                yield from (Edge(keyword.value, each, (Slot("k", (name,)),)) for name, each in named.items())
                yield from [Edge(keyword.value, declared.kwarg, contents_only=True)] if declared.kwarg else ()
            elif declared.kwarg:
                yield Edge(keyword.value, declared.kwarg, put=(Slot("k", (keyword.arg,)),))

    def takes_default(self, parameter: ast.arg, edges: list[Edge]) -> bool:
        declared = self.callee.function.args
        is_skipped = parameter in [*declared.posonlyargs, *declared.args][: self.callee.skipped]
        is_given = any(edge.end is parameter and (not edge.take or self.through) for edge in edges)
        return not (is_skipped or is_given or self.through == _PARTIAL or parameter.arg in self.callee.preset)


def default_of(function: Function, parameter: ast.arg) -> ast.expr | None:
    declared = function.args
    pairs = zip(reversed([*declared.posonlyargs, *declared.args]), reversed(declared.defaults), strict=False)
    return dict([*pairs, *zip(declared.kwonlyargs, declared.kw_defaults, strict=True)]).get(parameter)


@remembered(([], False))
def callees(walker: Walker, function: Value) -> tuple[list[Callee], bool]:
    """The project's functions that may run when this expression is called, and whether nothing else may."""
    if function.module.qualname(function.node):
        return [], False
    flow = walker.sources(function)
    found = [[] if made.path else _run_by(walker, made, function) for made in flow.values]
    distinct = list(dict.fromkeys(each for some in found for each in some))
    if len({getattr(each.function, "name", each) for each in distinct}) > _MOST_DISPATCHED:
        walker.looked_up |= GAVE_UP
        return [], False
    return distinct, flow.complete and all(found)


def _run_by(walker: Walker, made: Value, function: Value) -> list[Callee]:
    module, node = made.module, made.node
    if isinstance(node, FUNCTIONS):
        is_bound = isinstance(module.parent(node), ast.ClassDef) and not has_decorator(node, "staticmethod")
        if is_bound and not has_decorator(node, "classmethod") and isinstance(function.node, ast.Attribute):
            is_bound = not objects.classes_named(walker, function.at(function.node.value))
        return [_callee(module, node, is_bound)]
    if isinstance(node, ast.Call) and (wrapper := function_name(module, node)) in _WRAPPERS and node.args:
        inner = callees(walker, made.at(node.args[0]))[0]
        if wrapper != _PARTIAL:
            return [each._replace(is_plain=False) for each in inner]
        words = tuple(keyword.arg for keyword in node.keywords if keyword.arg)
        return [each._replace(skipped=each.skipped + len(node.args) - 1, preset=each.preset + words) for each in inner]
    is_cls = isinstance(node, ast.arg) and has_decorator(module.enclosing(node, ast.FunctionDef), "classmethod")
    holder = self_class(module, node) if isinstance(node, ast.arg) else None
    if isinstance(node, ast.ClassDef) or (is_cls and holder):
        return methods(walker, (module, holder or node), "__init__")
    classes = [(module, holder)] if holder else objects.classes_made(walker, made) if isinstance(node, ast.Call) else []
    # A framework's base class calls `call` for its subclasses.
    return [each for owner in classes for each in methods(walker, owner, "__call__") or _via_base(walker, owner)]


def _via_base(walker: Walker, owner: objects.Class) -> list[Callee]:
    return [each._replace(is_plain=False) for each in methods(walker, owner, "call")]


def methods(walker: Walker, owner: objects.Class, name: str) -> list[Callee]:
    found = objects.declared(objects.lineage(walker, owner), name)
    return [
        _callee(each.module, each.node, not has_decorator(each.node, "staticmethod"))
        for each in found
        if isinstance(each.node, FUNCTIONS)
    ]


def _callee(module: Module, function: Function, is_bound: bool) -> Callee:
    marks = getattr(function, "decorator_list", [])
    is_plain = not marks or sum(has_decorator(function, name) for name in _PLAIN_DECORATORS) == len(marks)
    return Callee(module, function, int(is_bound), is_plain=is_plain)


def invocations(walker: Walker, call: Value) -> tuple[list[Invocation], bool]:
    through = function_name(call.module, call.node)
    is_indirect = through in (_PARTIAL, "map") and bool(call.node.args)
    found, complete = callees(walker, call.at(call.node.args[0] if is_indirect else call.node.func))
    return [Invocation(call, each, through if is_indirect else "") for each in found], complete


@remembered(([], False))
def callers(walker: Walker, defined: tuple[Module, Function]) -> tuple[list[Invocation], bool]:
    """The calls that may run the function, and whether there are no others."""
    module, function = defined
    flow = walker.sinks(Value(module, function), _wrapped)
    sites, complete = flow.sites[1:] if not isinstance(function, ast.Lambda) else flow.sites, flow.complete
    holder, name = module.parent(function), getattr(function, "name", "")
    if isinstance(holder, ast.ClassDef):
        if name in ("__init__", "__call__", "call"):
            sites += [
                site
                for call in instances(walker, module, holder)
                for site in (walker.sinks(call).sites if name != "__init__" else [Site(call.module, call.node.func)])
            ]
        is_special = name.startswith("__") and name.endswith("__") and name != "__call__"
        complete = complete and (
            name == "__init__" or not (is_special or objects.has_foreign_base(walker, (module, holder)))
        )
    found = []
    for home, node in sites:
        call = home.call_of(node) or call_receiving(home, node)
        known = invocations(walker, Value(home, call))[0] if call else []
        found += [each for each in known if each.callee.function is function]
        # Handed to code that we can't see, it may be called with anything.
        complete = complete and (call is None or bool(known))
    return list(dict.fromkeys(found)), complete and bool(found)


def instances(walker: Walker, module: Module, holder: ast.ClassDef) -> list[Value]:
    """The calls that make an object of the class or of a subclass, also as `cls(...)`."""
    named = walker.sinks(Value(module, holder), _subclassed).sites
    named += [Site(module, use) for use in module.index.loads.get("cls", ()) if module.contains(holder, use)]
    return [Value(home, call) for home, node in named if (call := home.call_of(node))]


def _wrapped(module: Module, node: ast.expr) -> Iterator[ast.AST]:
    call = call_receiving(module, node)
    if call and call.args[:1] == [node] and function_name(module, call) in _WRAPPERS:
        yield call


def _subclassed(module: Module, node: ast.expr) -> Iterator[ast.AST]:
    holder = module.parent(node)
    if isinstance(holder, ast.ClassDef) and node in holder.bases:
        yield holder


def results(module: Module, function: Function) -> list[Edge]:
    """From what the function returns or yields, to the function, which stands for its call."""
    if isinstance(function, ast.Lambda):
        return [Edge(function.body, function)]
    return module.memo(_results).get(function, [])


def item_edges(module: Module, function: Function) -> list[Edge]:
    """For a method behind indexing or iteration: from its results to the function, which stands for the object."""
    put = _ITEM_METHODS.get(getattr(function, "name", ""))
    if put is None or not isinstance(module.parent(function), ast.ClassDef):
        return []
    # `return self` leaves the items to `__next__`.
    given = (edge for edge in results(module, function) if not self_class(module, edge.start))
    return [edge._replace(put=put + edge.put) for edge in given]


def item_results(walker: Walker, made: Value) -> Iterator[tuple[Module, Function, list[Edge]]]:
    for owner in objects.classes_made(walker, made):
        for each in (each for name in _ITEM_METHODS for each in methods(walker, owner, name)):
            yield each.module, each.function, item_edges(each.module, each.function)


def _results(module: Module) -> dict[ast.AST | None, list[Edge]]:
    found: dict[ast.AST | None, list[Edge]] = {}
    for leave in module.nodes(ast.Return, ast.Yield, ast.YieldFrom):
        function, value = module.function(leave), leave.value  # type: ignore[attr-defined]
        if function and value:
            is_whole = isinstance(leave, ast.Return) or has_decorator(function, "contextmanager")
            take = EACH if isinstance(leave, ast.YieldFrom) else ()
            found.setdefault(function, []).append(Edge(value, function, take, () if is_whole else MEMBER))
    return found
