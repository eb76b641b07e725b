"""What built-in functions, containers and other libraries do to the values being followed."""

from __future__ import annotations

import ast
import builtins

from tf2migrate.native.interpret.expressions import Expressions, is_symbolic, member
from tf2migrate.native.record.machine import Argument
from tf2migrate.native.record.trace import Binding, Blocked, Namespace
from tf2migrate.native.record.values import (
    NONE,
    Class,
    Const,
    Container,
    Instance,
    Map,
    Method,
    Partial,
    Seq,
    Symbol,
    Tensor,
    Unknown,
    Value,
    holds,
    is_plain,
    known,
    leaves,
    tensors_in,
)
from tf2migrate.native.tf import api

_COMPUTED = {"int", "float", "str", "bool", "abs", "min", "max", "round", "range", "len", "sum", "pow", "divmod"}
_PURE_BUILTINS = _COMPUTED | {
    "isinstance",
    "type",
    "callable",
    "any",
    "all",
    "sorted",
    "set",
    "repr",
    "format",
    "slice",
}
_PURE_METHODS = {
    "astype", "reshape", "transpose", "flatten", "ravel", "tolist", "copy", "sum", "mean", "std", "max", "min", "dot",
    "format", "join", "split", "startswith", "endswith", "lower", "upper", "strip", "replace", "index", "count", "get",
    "keys", "values", "items", "find", "squeeze",
}  # fmt: skip
_CHANGING_METHODS = {
    "append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse", "fill", "put", "resize", "update",
    "setdefault", "itemset", "add", "popitem", "partition",
}  # fmt: skip
_CHANGE_THEIR_ARGUMENT = ("shuffle", "copyto", "put", "place", "putmask", "fill_diagonal", "at", "heappush", "heappop")
_VIEWS = (
    "reshape", "ravel", "transpose", "squeeze", "asarray", "asanyarray", "ascontiguousarray", "expand_dims", "swapaxes",
    "moveaxis", "atleast_1d", "atleast_2d", "broadcast_to", "flip", "diagonal", "get", "values", "items",
)  # fmt: skip
_IMPURE_NUMPY = ("numpy.random", "numpy.load", "numpy.save", "numpy.genfromtxt", "numpy.fromfile", "numpy.empty")
_ONLY_READ = ("builtins.", "matplotlib.", "logging.", "numpy.", "os.", "time.", "tensorflow.", "sklearn.metrics.")
_SPLIT_TEXT = {"split", "rsplit", "splitlines", "readlines", "findall"}
_REFLECTION = {"eval", "exec", "globals", "locals", "vars"}


def call(m: Expressions, callee: Value, args: list[Argument], keywords: dict[str, Argument], node: ast.AST) -> Value:
    values = [arg.value for arg in args]
    named = {name: arg.value for name, arg in keywords.items()}
    name = callee.name if isinstance(callee, Symbol | Method) else ""
    result = None
    if isinstance(callee, Method) and isinstance(callee.owner, Container) and "*" not in named:
        result = _container_method(m, callee.owner, name, values, named, node)
    elif name.startswith("builtins.") and "*" not in named:
        result = _builtin(m, name.removeprefix("builtins."), values, named, node)
    elif name == "functools.partial" and values:
        result = Partial(values[0], values[1:], named)
    elif name == "collections.OrderedDict":
        result = _builtin(m, "dict", values, named, node)
    elif name in ("absl.app.run",):
        result = api.run_main(m, values[0] if values else None, node)
    if result is not None:
        return result
    operands = [*values, *named.values(), *([callee.owner] if isinstance(callee, Method) else [])]
    what = f"`{m.module.text(node.func)}`" if isinstance(node, ast.Call) else "code that isn't followed"
    result = api.leave_tensorflow(m, operands, node, what)
    if isinstance(callee, Method) and name in _CHANGING_METHODS:
        scramble(m, callee.owner, node)
    for changed in [*values[: name.rpartition(".")[2] in _CHANGE_THEIR_ARGUMENT], *filter(None, [named.get("out")])]:
        scramble(m, changed, node)
    m.trace.splits_text |= name.startswith("csv.") or (isinstance(callee, Method) and name in _SPLIT_TEXT)
    if not _is_pure(callee) or "inplace" in named:
        m.step.side_effects.append(node)
        if not name.startswith(_ONLY_READ):
            _may_change(m, operands, result)
    elif isinstance(callee, Method) and isinstance(text := known(callee.owner), str) and not named:
        return m.compute(getattr(text, name, None), values, node)
    if isinstance(result, Unknown):
        _describe_array(result, callee, values, named)
    return result


def _may_change(m: Expressions, operands: list[Value], result: Value) -> None:
    """Unknown code may change whatever it is given, and return a part of it."""
    for operand in (part for value in operands for part in (value, *leaves(value))):
        if isinstance(operand, Unknown | Container):
            operand.changed_at.append(m.now())
    owner = operands[-1] if operands else None
    if isinstance(result, Unknown) and isinstance(owner, Unknown):
        result.changed_at = owner.changed_at


def _is_pure(callee: Value) -> bool:
    if isinstance(callee, Method):
        return callee.name in _PURE_METHODS
    name = callee.name if isinstance(callee, Symbol) else ""
    if name.startswith("builtins."):
        return name.removeprefix("builtins.") in _PURE_BUILTINS or name.endswith("Error")
    return name.startswith(("numpy.", "math.", "os.path.join")) and not name.startswith(_IMPURE_NUMPY)


def _describe_array(result: Unknown, callee: Value, values: list[Value], named: dict[str, Value]) -> None:
    name = getattr(callee, "name", "")
    result.dtype = api.dtype_name(values[0] if name == "astype" and values else named.get("dtype"))
    source = callee.owner if isinstance(callee, Method) else values[0] if values else None
    if isinstance(source, Unknown) and name.endswith(_VIEWS):
        result.changed_at = source.changed_at
        result.dtype = result.dtype or source.dtype


def scramble(m: Expressions, value: Value, node: ast.AST) -> None:
    """Notes a change in place whose outcome isn't worked out."""
    m.changed(value, node)
    if isinstance(value, Container):
        value.exact = False


def set_item(m: Expressions, owner: Value, key: Value, value: Value, target: ast.Subscript) -> None:
    if not isinstance(owner, Container):
        api.leave_tensorflow(m, [owner, key, value], target, "an object that isn't followed")
    m.changed(owner, target)
    if isinstance(owner, Map):
        m.use_as_key(key, target.slice)
        m.store(owner, key, value)
    elif isinstance(owner, Seq):
        index = known(key)
        if owner.exact and isinstance(index, int) and -len(owner.items) <= index < len(owner.items):
            owner.items[index] = value
        else:
            owner.exact = False
            owner.items.append(value)


def _container_method(
    m: Expressions, owner: Container, name: str, args: list[Value], named: dict[str, Value], node: ast.AST
) -> Value | None:
    if name in _CHANGING_METHODS:
        m.changed(owner, node)
    if name == "copy":
        return _builtin(m, "dict" if isinstance(owner, Map) else "list", [owner], {}, node)
    if isinstance(owner, Map):
        if name in ("keys", "values", "items"):
            pairs: list[Value] = [Seq([k, v], kind=tuple) for k, v in zip(owner.keys, owner.items, strict=True)]
            return Seq(list({"keys": owner.keys, "values": owner.items, "items": pairs}[name]), m.region, owner.exact)
        if name == "update":
            for other in [*args, _keywords(m, named)]:
                m.update(owner, other)
            return NONE
        if name == "get" and args and is_plain(args[0]):
            otherwise = args[1] if len(args) > 1 else NONE
            if owner.exact and isinstance(args[0], Const):
                return m.item(owner, args[0], node) if args[0] in owner.keys else otherwise
            return m.join([*owner.items, otherwise])
    elif name in ("append", "extend", "insert") and args:
        items, exact = m.elements(args[0], node) if name == "extend" else (args[-1:], name == "append")
        owner.items += items
        owner.exact &= exact
        owner.after = owner.after or getattr(args[0], "after", None)
        return NONE
    if name in ("pop", "reverse", "clear") and isinstance(owner, Seq):
        owner.exact = False
        return m.join(owner.items or [Unknown()]) if name == "pop" else NONE
    return None


def _keywords(m: Expressions, named: dict[str, Value]) -> Map:
    result = Map([], m.region)
    for name, value in named.items():
        m.store(result, Unknown() if name == "**" else Const(name), value)
    return result


def _builtin(m: Expressions, name: str, args: list[Value], named: dict[str, Value], node: ast.AST) -> Value | None:
    if name in _REFLECTION:
        raise Blocked(node, f"`{name}()` reaches names in a way that can't be followed")
    if name == "super":
        return _super(m)
    if name in ("list", "tuple", "reversed") and len(args) <= 1:
        items, exact = m.elements(args[0], node) if args else ([], True)
        kind, after = tuple if name == "tuple" else list, getattr(args[0], "after", None) if args else None
        return Seq(items[::-1] if name == "reversed" else items, m.region, exact, kind=kind, after=after)
    if name in ("zip", "enumerate") and args:
        return _zip(m, name, args, named, node)
    if name == "dict":
        result = Map([], m.region)
        for other in [*args, _keywords(m, named)]:
            if not isinstance(other, Map):
                api.leave_tensorflow(m, [other], node, "a dictionary whose keys aren't written out")
            m.update(result, other)
        return result
    if name == "len" and args and isinstance(args[0], Container | Tensor):
        if isinstance(args[0], Tensor):
            return m.tensor("len", args, node, form="static")
        return Const(len(args[0].items)) if args[0].exact else Unknown()
    if name in ("sum", "abs", "pow") and any(holds(arg, is_symbolic) for arg in args):
        return api.derived(m, "arithmetic", args, node)
    if name in ("getattr", "hasattr", "setattr") and args and isinstance(args[0], Instance | Namespace | Symbol):
        return _reflect(m, name, args, node)
    if (
        name == "isinstance"
        and args
        and not any(isinstance(leaf, Symbol) and "tensorflow" in leaf.name for leaf in args)
    ):
        return Unknown()
    if name == "map" and len(args) == 2 and not (is_plain(args[0]) and not tensors_in(args[1])):
        items, exact = m.elements(args[1], node)
        return Seq([m.call(args[0], [Argument(item)], {}, node) for item in items], m.region, exact)
    if name in _COMPUTED and not named and not any(holds(arg, is_symbolic) for arg in args):
        return m.compute(getattr(builtins, name), args, node)
    return None


def _super(m: Expressions) -> Value:
    """An object with the inherited methods, bound."""
    function, instance = m.frame.function, m.frame.instance
    if not (function and function.owner and instance):
        return Unknown()
    inherited = Instance(Class([], Namespace()), Namespace())
    parents = Class(function.owner.bases, Namespace())
    pending = [parents]
    for current in pending:
        pending += [base for base in current.bases if isinstance(base, Class)]
        for name in current.members.bindings:
            binding = member(parents, name)
            assert binding is not None
            inherited.members.bindings[name] = Binding(
                name, Partial(binding.value, [instance]), parents.members, None, None
            )
    return inherited


def _zip(m: Expressions, name: str, args: list[Value], named: dict[str, Value], node: ast.AST) -> Value:
    columns = [m.elements(arg, node) for arg in (args if name == "zip" else args[:1])]
    if name == "enumerate":
        start = known(args[1] if len(args) > 1 else named.get("start", Const(0)))
        counted = isinstance(start, int) and columns[0][1]
        numbers: list[Value] = [Const(start + i) for i in range(len(columns[0][0]))] if counted else [Unknown()]
        columns.insert(0, (numbers, counted))
    after = next(filter(None, (getattr(arg, "after", None) for arg in args)), None)
    if all(exact for _, exact in columns):
        rows = zip(*(items for items, _ in columns), strict=False)
        return Seq([Seq(list(row), kind=tuple) for row in rows], m.region, after=after)
    example = Seq([m.join(items or [Unknown()]) for items, _ in columns], kind=tuple)
    return Seq([example], m.region, exact=False, after=after)


def _reflect(m: Expressions, name: str, args: list[Value], node: ast.AST) -> Value | None:
    owner, attribute = args[0], known(args[1]) if len(args) > 1 else None
    if isinstance(owner, Symbol):
        if api.covers(owner.name) and name != "hasattr":
            raise Blocked(node, "a TensorFlow name is looked up with `getattr`")
        return Unknown()
    space = owner.members if isinstance(owner, Instance) else owner
    assert isinstance(space, Namespace)

    def check() -> None:
        reached = [b.value for key, b in space.bindings.items() if attribute in (None, key)]
        if any(holds(value, lambda leaf: isinstance(leaf, Tensor)) for value in reached):
            raise Blocked(node, f"`{name}` may reach a tensor")

    m.trace.checks.append(check)
    if name == "setattr":
        api.leave_tensorflow(m, args[2:], node, "`setattr`")
        for key in [key for key in space.bindings if attribute in (None, key)]:
            m.bind(space, key, m.join([space.bindings[key].value, Unknown()]), node)
    return Unknown()
