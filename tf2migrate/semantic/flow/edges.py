"""How one piece of syntax hands values on. Each edge is written once, and followed in both directions."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tf2migrate.semantic.module import Module


class Slot(NamedTuple):
    """A place in a container. `kinds` holds p for a position, k for a key's value, and i for the keys themselves."""

    kinds: str
    labels: tuple[object, ...] = ()  # the index or key; none if it may be any

    def overlaps(self, other: Slot) -> bool:
        is_same_label = not self.labels or not other.labels or any(label in other.labels for label in self.labels)
        return is_same_label and any(kind in other.kinds for kind in self.kinds)


Path = tuple[Slot, ...]
EACH: Path = (Slot("pi"),)  # what a loop gets
MEMBER: Path = (Slot("p"),)
VALUE: Path = (Slot("k"),)
KEY: Path = (Slot("i"),)


class Edge(NamedTuple):
    """What `start` holds at `take` is what `end` holds at `put`."""

    start: ast.AST
    end: ast.AST
    take: Path = ()
    put: Path = ()
    contents_only: bool = False  # `end` is a new container, with the same things in the same places

    def forward(self, path: Path) -> Path | None:
        return _moved(path, self.take, self.put) if path or not self.contents_only else None

    def backward(self, path: Path) -> Path | None:
        return _moved(path, self.put, self.take) if path or not self.contents_only else None


@lru_cache(4096)
def _moved(path: Path, old: Path, new: Path) -> Path | None:
    return new + path[len(old) :] if len(path) >= len(old) and all(map(Slot.overlaps, path, old)) else None


DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SEQUENCES = (
    "list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "collections.deque", "itertools.cycle",
    "itertools.islice", "random.sample", "tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.notebook.tqdm", "tqdm.tqdm_notebook",
)  # fmt: skip
_ROWS = ("zip", "itertools.izip", "itertools.product", "six.moves.zip")
_MAPPINGS = ("dict", "collections.OrderedDict", "collections.defaultdict")
_PICKS_ONE = ("next", "min", "max", "random.choice")
_COPIES = ("copy.copy", "copy.deepcopy")
_MAKES_CONTAINER = (*_SEQUENCES, *_ROWS, *_MAPPINGS, "enumerate", "filter", "itertools.chain")
REORDERS = ("insert", "appendleft", "pop", "popleft", "remove", "reverse", "sort")


def position_of(index: int, length: int | None = None) -> Path:
    return (Slot("p", (index,) if length is None else (index, index - length)),)


def function_name(module: Module, call: ast.Call) -> str:
    """The installed function or the builtin that is called, or ""."""
    function = call.func
    name = module.symbol(function)
    return name or (function.id if isinstance(function, ast.Name) and not module.bindings(function) else "")


def is_container(module: Module, node: ast.AST) -> bool:
    """Whether the node makes one of Python's own containers, whose contents the edges account for."""
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Add | ast.Mult) and any(
            isinstance(side, DISPLAYS) for side in (node.left, node.right)
        )
    if isinstance(node, ast.Name):
        return node.id in _MAKES_CONTAINER and _is_factory(module, node)
    return isinstance(node, DISPLAYS) or (
        isinstance(node, ast.Call) and function_name(module, node) in _MAKES_CONTAINER
    )


def _is_factory(module: Module, node: ast.AST) -> bool:
    """The `list` of `defaultdict(list)` stands for the lists that it makes."""
    call = module.parent(node)
    return isinstance(call, ast.Call) and call.args[:1] == [node] and module.called(call) == "collections.defaultdict"


def joined(module: Module, node: ast.AST) -> list[ast.AST]:
    """The operands of `a + b`, `a += b` or `a[i:j]`. If they are lists, so is the result; arrays compute."""
    match node:
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return [left, right]
        case ast.Subscript(value=whole, slice=ast.Slice(), ctx=ast.Load()):
            return [whole]
    match module.parent(node):
        case ast.AugAssign(op=ast.Add(), target=target, value=value) as statement if target is node:
            return [value, statement]
    return []


def edges_of(module: Module, construct: ast.AST) -> Iterator[Edge]:
    match construct:
        case ast.Assign(targets=targets, value=value):
            yield from (Edge(value, target) for target in targets)
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            yield Edge(value, target)
        case ast.withitem(optional_vars=ast.expr() as target, context_expr=value):
            yield Edge(value, target)
        case ast.NamedExpr(target=target, value=value):
            yield from (Edge(value, target), Edge(value, construct))
        case ast.AugAssign(target=target, op=ast.Add(), value=value) if isinstance(value, DISPLAYS):
            # The statement stands for what its target held before.
            yield from (Edge(construct, target), Edge(value, target, EACH, MEMBER))
        case ast.AugAssign(target=target, op=ast.Add(), value=value):
            yield from (Edge(construct, target, contents_only=True), Edge(value, target, MEMBER, MEMBER))
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            yield Edge(construct.iter, construct.target, EACH)
        case ast.IfExp(body=body, orelse=orelse):
            yield from (Edge(body, construct), Edge(orelse, construct))
        case ast.BoolOp(values=values):
            yield from (Edge(value, construct) for value in values)
        case ast.Await(value=value):
            yield Edge(value, construct)
        case ast.Tuple(ctx=ast.Store()) | ast.List(ctx=ast.Store()):
            yield from _unpacked(construct, construct.elts)
        case ast.Tuple() | ast.List() | ast.Set():
            yield from _packed(construct, construct.elts)
        case ast.ListComp(elt=item) | ast.SetComp(elt=item) | ast.GeneratorExp(elt=item):
            yield Edge(item, construct, put=MEMBER)
        case ast.DictComp(key=key, value=value):
            yield from (Edge(key, construct, put=KEY), Edge(value, construct, put=VALUE))
        case ast.Dict(keys=keys, values=values):
            for label, value in zip(keys, values, strict=True):
                yield (
                    Edge(value, construct, put=_at(label, "k")) if label else Edge(value, construct, contents_only=True)
                )
                yield from [Edge(label, construct, put=KEY)] if label else ()
        case ast.Subscript(value=whole, slice=ast.Slice(), ctx=ast.Load()):
            yield Edge(whole, construct, MEMBER, MEMBER)
        case ast.Subscript(value=whole, slice=index, ctx=ast.Load()) if _is_plain_index(module, index):
            yield Edge(whole, construct, _at(index, "pk"))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            yield from (Edge(side, construct, MEMBER, MEMBER) for side in (left, right))
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            yield from (Edge(side, construct, MEMBER, MEMBER) for side in (left, right) if isinstance(side, DISPLAYS))
        case ast.Call():
            yield from _through_builtin(module, construct)


def additions(construct: ast.AST | None) -> Iterator[Edge]:
    """What a statement or call puts into a container. Each edge ends at the expression that names the container."""
    match construct:
        case ast.Subscript(value=whole, slice=ast.Slice(), ctx=ast.Store()):
            yield Edge(construct, whole, EACH, MEMBER)
        case ast.Subscript(value=whole, slice=index, ctx=ast.Store()):
            label = _at(index, "pk")[0].labels
            yield Edge(construct, whole, put=(Slot("pk", label if label and isinstance(label[0], str) else ()),))
        case ast.Call(func=ast.Attribute(value=whole, attr=method), args=given, keywords=keywords):
            if method in ("append", "appendleft", "add", "insert") and given:
                yield Edge(given[-1], whole, put=MEMBER)
            elif method == "extend" and given:
                yield Edge(given[0], whole, EACH, MEMBER)
            elif method == "setdefault" and len(given) == 2:
                yield Edge(given[1], whole, put=_at(given[0], "k"))
            elif method == "update":
                yield from _entries(whole, given, keywords)


def _at(index: ast.expr, kinds: str) -> Path:
    match index:
        case ast.Constant(value=label):
            return (Slot(kinds, (label,)),)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as label)):
            return (Slot(kinds, (-label,)),)
    return (Slot(kinds),)


def _is_plain_index(module: Module, index: ast.expr) -> bool:
    """Not one of an array's, which may pick along several axes or add one."""
    is_special = isinstance(index, ast.Constant) and index.value in (None, ...)
    return not (is_special or isinstance(index, DISPLAYS) or module.symbol(index))


def _unpacked(whole: ast.AST, targets: list[ast.expr]) -> Iterator[Edge]:
    shift = 0
    for index, target in enumerate(targets):
        if isinstance(target, ast.Starred):
            shift = len(targets)
            yield Edge(whole, target.value, MEMBER, MEMBER)
        else:
            yield Edge(whole, target, position_of(index - shift))


def _packed(whole: ast.AST, items: list[ast.expr]) -> Iterator[Edge]:
    is_counted = not any(isinstance(item, ast.Starred) for item in items)
    for index, item in enumerate(items):
        if isinstance(item, ast.Starred):
            yield Edge(item.value, whole, EACH, MEMBER)
        else:
            yield Edge(item, whole, put=position_of(index, len(items)) if is_counted else MEMBER)


def _entries(whole: ast.AST, given: list[ast.expr], keywords: list[ast.keyword]) -> Iterator[Edge]:
    for other in given:
        if isinstance(other, ast.List | ast.ListComp | ast.GeneratorExp) or _calls(other, "zip"):
            yield Edge(other, whole, EACH + position_of(1), VALUE)
        else:
            yield Edge(other, whole, contents_only=True)
    for keyword in keywords:
        put = (Slot("k", (keyword.arg,)),) if keyword.arg else ()
        yield Edge(keyword.value, whole, put=put, contents_only=not put)


def _calls(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == name


def _through_builtin(module: Module, call: ast.Call) -> Iterator[Edge]:
    name, given = function_name(module, call), call.args
    if name == "collections.defaultdict" and given:
        yield Edge(given[0].body if isinstance(given[0], ast.Lambda) else given[0], call, put=VALUE)
        yield from _entries(call, given[1:], call.keywords)
    elif name in _MAPPINGS:
        yield from _entries(call, given, call.keywords)
    elif name in _ROWS and name != "itertools.product" and len(given) == 1 and isinstance(given[0], ast.Starred):
        yield from _columns(module, call, given[0].value)
    elif any(isinstance(item, ast.Starred) for item in given):
        yield from (Edge(item, call, EACH, MEMBER) for item in given if name in _MAKES_CONTAINER)
    elif name in _SEQUENCES and given:
        yield Edge(given[0], call, EACH, MEMBER)
    elif name in _PICKS_ONE and len(given) == 1:
        yield Edge(given[0], call, EACH)
    elif name in _COPIES and given:
        yield Edge(given[0], call)
    elif name == "enumerate" and given:
        yield from (
            Edge(given[0], call, EACH, MEMBER + position_of(1, 2)),
            Edge(call.func, call, EACH, MEMBER + position_of(0, 2)),
        )
    elif name in _ROWS:
        for at, item in enumerate(given):
            yield Edge(item, call, EACH, MEMBER + (MEMBER if call.keywords else position_of(at, len(given))))
    elif name in ("filter", "itertools.chain"):
        yield from (Edge(item, call, EACH, MEMBER) for item in given[name == "filter" :])
    elif not name and isinstance(call.func, ast.Attribute):
        yield from _through_method(call, call.func.value, call.func.attr)


def _columns(module: Module, call: ast.Call, rows: ast.expr) -> Iterator[Edge]:
    """`a, b = zip(*rows)`. Without the unpacking, any column may be any part of a row."""
    match module.parent(call):
        case ast.Assign(targets=[ast.Tuple(elts=parts)]) if not any(isinstance(part, ast.Starred) for part in parts):
            places = [position_of(at) for at in range(len(parts))]
        case _:
            places = [MEMBER]
    return (Edge(rows, call, EACH + place, place + MEMBER) for place in places)


def _through_method(call: ast.Call, whole: ast.expr, method: str) -> Iterator[Edge]:
    given = call.args
    if method in ("get", "pop", "setdefault") and given:
        yield Edge(whole, call, _at(given[0], "pk" if method == "pop" else "k"))
        yield from (Edge(default, call) for default in given[1:])
    elif given:
        return
    elif method in ("pop", "popleft", "next"):
        yield Edge(whole, call, MEMBER)
    elif method in ("values", "itervalues"):
        yield Edge(whole, call, VALUE, MEMBER)
    elif method in ("items", "iteritems"):
        yield Edge(whole, call, KEY, MEMBER + position_of(0, 2))
        yield Edge(whole, call, VALUE, MEMBER + position_of(1, 2))
    elif method == "copy":
        yield Edge(whole, call)
