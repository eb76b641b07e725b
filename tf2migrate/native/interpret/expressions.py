"""Follows Python expressions."""

from __future__ import annotations

import ast
import builtins
import operator
from collections.abc import Callable
from typing import Any

from tf2migrate.native.record.machine import Argument, Machine
from tf2migrate.native.record.trace import Binding, Blocked, Frame
from tf2migrate.native.record.values import (
    NONE,
    Class,
    Const,
    Container,
    Either,
    Function,
    Handle,
    Instance,
    Map,
    Method,
    Partial,
    Placeholder,
    Seq,
    Symbol,
    Tensor,
    Unknown,
    Value,
    constant,
    holds,
    is_plain,
    known,
    tensors_in,
)
from tf2migrate.native.tf import api
from tf2migrate.semantic.names import without_compat

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.USub: operator.neg, ast.Eq: operator.eq,
    ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.In: lambda a, b: a in b, ast.NotIn: lambda a, b: a not in b,
}  # fmt: skip
_LARGEST_NUMBER = 10_000


def is_symbolic(value: Value) -> bool:
    return isinstance(value, Tensor) and value.form != "static"


def _is_tensorflow_function(value: Value) -> bool:
    return isinstance(value, Symbol) and value.name.startswith("tensorflow.") and ".FLAGS" not in value.name


def wrap(value: Any) -> Value:
    if isinstance(value, list | tuple):
        return Seq([wrap(item) for item in value], kind=type(value))
    return Const(value)


def member(of: Class, name: str) -> Binding | None:
    inherited = (member(base, name) for base in of.bases if isinstance(base, Class))
    return of.members.bindings.get(name) or next(filter(None, inherited), None)


class Expressions(Machine):
    def assign(self, target: ast.expr, value: Value, source: ast.expr | None = None) -> None:
        raise NotImplementedError

    def submodule(self, package: Frame, name: str) -> Value:
        raise NotImplementedError

    def evaluate(self, node: ast.expr) -> Value:
        name = self.module.qualname(node) if isinstance(node, ast.Name | ast.Attribute) else None
        if name:
            value: Value = Symbol(without_compat(name))
        else:
            value = getattr(self, f"_{type(node).__name__}", self._other)(node)
        self.values[node] = value
        return value

    def _other(self, node: ast.expr) -> Value:
        parts = [self.evaluate(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        return api.leave_tensorflow(self, parts, node, "Python code")

    def _Constant(self, node: ast.Constant) -> Value:
        return Const(node.value)

    def _Name(self, node: ast.Name) -> Value:
        binding = self.frame.bindings.get(node.id) or self.space_of(node.id).bindings.get(node.id)
        if binding:
            return self.note_read(node, binding, binding.value)
        return Symbol(f"builtins.{node.id}") if hasattr(builtins, node.id) else Unknown()

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        value = self.evaluate(node.value)
        self.assign(node.target, value)
        return value

    def _Attribute(self, node: ast.Attribute) -> Value:
        return self.each(self.evaluate(node.value), lambda owner: self.attribute(owner, node.attr, node))

    def attribute(self, owner: Value, name: str, node: ast.expr) -> Value:
        match owner:
            case Symbol():
                return Symbol(without_compat(f"{owner.name}.{name}"))
            case Frame():
                binding = owner.bindings.get(name)
                return self.note_read(node, binding, binding.value) if binding else self.submodule(owner, name)
            case Instance() if binding := owner.members.bindings.get(name):
                return self.note_read(node, binding, binding.value)
            case Instance() | Class():
                binding = member(owner.of if isinstance(owner, Instance) else owner, name)
                return self.bound(owner, self.note_read(node, binding, binding.value), node) if binding else Unknown()
            case Tensor() | Handle():
                return api.attribute(self, owner, name, node)
            case Unknown():
                is_method = self.module.call_of(node) is not None
                return Method(owner, name) if is_method else Unknown(changed_at=owner.changed_at)
        return Method(owner, name)

    def bound(self, owner: Instance | Class, value: Value, node: ast.expr) -> Value:
        if not isinstance(value, Function) or value.decorator == "staticmethod":
            return value
        if value.decorator == "classmethod":
            return Partial(value, [owner.of if isinstance(owner, Instance) else owner])
        if isinstance(owner, Class):
            return value
        method = Partial(value, [owner])
        return self.call(method, [], {}, node) if value.decorator == "property" else method

    def _Subscript(self, node: ast.Subscript) -> Value:
        owner, key = self.evaluate(node.value), self.evaluate(node.slice)
        value = self.each(owner, lambda option: self.item(option, key, node))
        if isinstance(value, Placeholder):
            value.name = value.name or str(known(key, ""))
            self.note_read(node, None, value)
        return value

    def item(self, owner: Value, key: Value, node: ast.AST) -> Value:
        if isinstance(owner, Tensor):
            return api.derived(self, "item", [owner, key], node)
        if isinstance(owner, Map):
            self.use_as_key(key, getattr(node, "slice", node))
            if owner.exact and key in owner.keys:
                return owner.items[owner.keys.index(key)]
        elif holds(key, is_symbolic):
            raise Blocked(node, "a tensor is used as an index of Python data")
        if isinstance(owner, Seq) and owner.exact and isinstance(index := known(key), int | slice):
            if isinstance(index, slice):
                return Seq(owner.items[index], self.region, kind=owner.kind, after=owner.after)
            if -len(owner.items) <= index < len(owner.items):
                return owner.items[index]
        if isinstance(owner, Seq) and isinstance(getattr(node, "slice", None), ast.Slice):
            return Seq(list(owner.items), self.region, exact=False, after=owner.after)
        if isinstance(owner, Container):
            return self.join(owner.items) if owner.items else Unknown()
        if isinstance(owner, Unknown) and not tensors_in(key):
            return Unknown(owner.dtype, owner.changed_at)
        return self.compute(operator.getitem, [owner, key], node)

    def _Slice(self, node: ast.Slice) -> Value:
        parts = [self.evaluate(part) if part else NONE for part in (node.lower, node.upper, node.step)]
        return self.compute(slice, parts, node) if not tensors_in(*parts) else Seq(parts, exact=False)

    def use_as_key(self, key: Value, node: ast.AST) -> None:
        if isinstance(key, Placeholder):
            self.trace.feed_keys.add(node)
            self.rewrite(node, api.feed_key(key))
        elif holds(key, is_symbolic):
            fed = "a computed tensor or a variable is fed, or used as a dictionary key"
            raise Blocked(node, f"{fed}; only placeholders become parameters")

    def _List(self, node: ast.List | ast.Tuple | ast.Set) -> Value:
        items, exact = self.spread(node.elts)
        if isinstance(node, ast.Set):
            return api.leave_tensorflow(self, [item.value for item in items], node, "a set")
        kind = list if isinstance(node, ast.List) else tuple
        return Seq([item.value for item in items], self.region, exact, kind=kind)

    _Tuple = _Set = _List

    def spread(self, nodes: list[ast.expr]) -> tuple[list[Argument], bool]:
        items: list[Argument] = []
        exact = True
        for node in nodes:
            if isinstance(node, ast.Starred):
                inner, inner_exact = self.elements(self.evaluate(node.value), node)
                items += map(Argument, inner)
                exact &= inner_exact
            else:
                items.append(Argument(self.evaluate(node), node))
        return items, exact

    def elements(self, value: Value, node: ast.AST) -> tuple[list[Value], bool]:
        """What iterating gives, and whether that is exactly known."""
        match value:
            case Container():
                return list(value.keys if isinstance(value, Map) else value.items), value.exact
            case Const(value=str() | range() as items) if len(items) <= 64:
                return [Const(item) for item in items], True
            case Either():
                return [item for option in value.options for item in self.elements(option, node)[0]], False
            case Tensor():
                return [api.derived(self, "item", [value], node)], False
            case Handle():
                raise Blocked(node, f"a {value.kind} is iterated")
        return [Unknown(changed_at=value.changed_at) if isinstance(value, Unknown) else Unknown()], False

    def _Dict(self, node: ast.Dict) -> Value:
        result = Map([], self.region)
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            if key_node is None:
                self.update(result, self.evaluate(value_node))
                continue
            key = self.evaluate(key_node)
            self.use_as_key(key, key_node)
            self.store(result, key, self.evaluate(value_node))
        return result

    def store(self, into: Map, key: Value, value: Value) -> None:
        if isinstance(value, Placeholder) and not value.name:
            value.name = str(known(key, ""))
        into.exact &= isinstance(key, Const | Placeholder)
        if into.exact and key in into.keys:
            into.items[into.keys.index(key)] = value
        else:
            into.keys.append(key)
            into.items.append(value)

    def update(self, into: Map, other: Value) -> None:
        into.exact &= isinstance(other, Map) and other.exact
        if isinstance(other, Map):
            for key, value in zip(list(other.keys), list(other.items), strict=True):
                self.store(into, key, value)
        else:
            self.store(into, Unknown(), self.join([other, Unknown()]))

    def _ListComp(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp) -> Value:
        result = Map([], self.region) if isinstance(node, ast.DictComp) else Seq([], self.region)
        outer = dict(self.frame.bindings)
        writes = len(self.step.writes)
        replaced = {binding: binding.replaced_at for binding in outer.values()}
        self._comprehend(node, node.generators, result)
        self.frame.bindings = outer
        for binding, time in replaced.items():
            binding.replaced_at = time
        for binding in self.step.writes[writes:]:
            if isinstance(binding.value, Tensor) and binding.value.binding is binding:
                binding.value.binding = None
            binding.node = None
        del self.step.writes[writes:]
        if isinstance(node, ast.SetComp):
            return api.leave_tensorflow(self, [result], node, "a set")
        api.simplify_selection(self, node, result)
        return result

    _GeneratorExp = _SetComp = _DictComp = _ListComp

    def _comprehend(self, node: Any, generators: list[ast.comprehension], result: Container) -> None:
        if not generators:
            if isinstance(result, Map):
                key = self.evaluate(node.key)
                self.use_as_key(key, node.key)
                self.store(result, key, self.evaluate(node.value))
            else:
                result.items.append(self.evaluate(node.elt))
            return
        source = self.evaluate(generators[0].iter)
        items, exact = self.elements(source, node)
        result.exact &= exact
        result.after = result.after or getattr(source, "after", None)
        outer = self.region
        self.region = outer if exact else (*outer, self.now())
        for item in items if exact else [self.join(items or [Unknown()])] * 2:
            self.assign(generators[0].target, item)
            tests = [self.truth(self.evaluate(test), test) for test in generators[0].ifs]
            result.exact &= None not in tests
            if False not in tests:
                self._comprehend(node, generators[1:], result)
        self.region = outer

    def _BinOp(self, node: ast.BinOp) -> Value:
        return self.binary(node.op, self.evaluate(node.left), self.evaluate(node.right), node)

    def binary(self, op: ast.operator, left: Value, right: Value, node: ast.AST) -> Value:
        if isinstance(op, ast.Mod) and isinstance(known(left), str):
            api.leave_tensorflow(self, [right], node, "a string")
        elif isinstance(op, ast.Add) and isinstance(left, Seq) and isinstance(right, Seq):
            after = [side.after for side in (left, right) if side.after]
            both = self.tensor("built", after, node, form="static") if after else None
            return Seq(left.items + right.items, self.region, left.exact and right.exact, kind=left.kind, after=both)
        elif isinstance(left, Seq) and isinstance(op, ast.Mult) and not is_symbolic(right):
            count = known(right)
            exact = left.exact and isinstance(count, int) and count <= 64
            return Seq(left.items * count if exact else [*left.items, right], self.region, exact, kind=left.kind)
        return self.compute(_OPERATORS.get(type(op)), [left, right], node)

    def compute(self, function: Callable[..., Any] | None, operands: list[Value], node: ast.AST) -> Value:
        if tensors_in(*operands):
            return api.derived(self, "arithmetic", operands, node)
        try:
            values = [constant(operand) for operand in operands]
            is_huge = function is operator.mul and any(isinstance(v, str) for v in values)
            is_huge = is_huge and any(isinstance(v, int) and v > _LARGEST_NUMBER for v in values)
            if function and not is_huge:
                return wrap(function(*values))
        except (LookupError, ArithmeticError, TypeError, ValueError):
            pass
        result = api.leave_tensorflow(self, operands, node, "Python code")
        dtypes = {getattr(operand, "dtype", None) for operand in operands if not isinstance(operand, Const)}
        if isinstance(result, Unknown) and isinstance(node, ast.BinOp) and dtypes == {"float32"}:
            result.dtype = "float32"
        return result

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        operand = self.evaluate(node.operand)
        if not isinstance(node.op, ast.Not):
            return self.compute(_OPERATORS.get(type(node.op)), [operand], node)
        truth = self.truth(operand, node)
        return self._undecided([operand], node) if truth is None else Const(not truth)

    def _undecided(self, operands: list[Value], node: ast.AST) -> Value:
        shapes = [operand for operand in operands if isinstance(operand, Tensor) and operand.form == "static"]
        return api.derived(self, "arithmetic", list(shapes), node) if shapes else Unknown()

    def _Compare(self, node: ast.Compare) -> Value:
        operands = [self.evaluate(part) for part in (node.left, *node.comparators)]
        op = node.ops[0]
        if isinstance(op, ast.Eq | ast.NotEq | ast.In | ast.NotIn) and any(holds(v, is_symbolic) for v in operands):
            by_key = isinstance(op, ast.In | ast.NotIn) and isinstance(operands[1], Map) and is_plain(operands[0])
            if by_key:
                return Unknown()
            if self._is_tensor_against_number(node, operands):
                always = isinstance(op, ast.NotEq)
                remark = f"# In TF1, `{ast.unparse(node)}` was always {always}. tf.equal compares the elements."
                self.trace.remarks[node] = [[remark]]
                self.rewrite(node, str(always))
                return Const(always)
            if len(operands) > 2 or operands[1] != NONE or not isinstance(operands[0], Tensor):
                raise Blocked(node, "this compares tensors by identity in TF1, and would compare their elements in TF2")
            op = ast.Is() if isinstance(op, ast.Eq) else ast.IsNot()
            self.rewrite(node, node.left, " is None" if isinstance(op, ast.Is) else " is not None")
        if len(operands) > 2 or not isinstance(op, ast.Is | ast.IsNot):
            result = self.compute(_OPERATORS.get(type(op)) if len(operands) == 2 else None, operands, node)
            if isinstance(result, Tensor):
                result.dtype = "bool"
            return result
        # A gradient may be None, and so may a dimension.
        maybe = [v for v in operands if isinstance(v, Tensor) and (v.form == "static" or v.op in ("gradient", "item"))]
        if maybe or any(isinstance(operand, Unknown | Either | Symbol | Method) for operand in operands):
            is_function = _is_tensorflow_function(operands[0])
            if not (is_function and operands[1] == NONE):
                return self._undecided(operands, node)
        return Const((operands[0] == operands[1]) == isinstance(op, ast.Is))

    def _is_tensor_against_number(self, node: ast.Compare, operands: list[Value]) -> bool:
        """Outside any function, so that the operands are the same kinds each time."""
        is_simple = isinstance(node.left, ast.Name) and isinstance(node.comparators[0], ast.Constant)
        is_equality = len(operands) == 2 and isinstance(node.ops[0], ast.Eq | ast.NotEq) and operands[1] != NONE
        return is_simple and is_equality and is_symbolic(operands[0]) and self.frame.function is None

    def truth(self, value: Value, node: ast.AST) -> bool | None:
        match value:
            case Const():
                return bool(value.value)
            case Container():
                return bool(value.items) if value.exact else None
            case Tensor(form="tensor" | "op"):
                raise Blocked(node, "a tensor is used as a Python condition")
            case Function() | Class() | Handle() | Partial():
                return True
            case Symbol() if _is_tensorflow_function(value):
                return True
        return None

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        possible = []
        for operand in node.values:
            value = self.evaluate(operand)
            truth = None if operand is node.values[-1] else self.truth(value, operand)
            if truth is not isinstance(node.op, ast.And):
                possible.append(value)
            if truth is isinstance(node.op, ast.Or):
                break
        return self.join(possible)

    def _IfExp(self, node: ast.IfExp) -> Value:
        truth = self.truth(self.evaluate(node.test), node.test)
        if truth is None:
            with self.uncertain():
                return self.join([self.evaluate(node.body), self.evaluate(node.orelse)])
        self.skip([node.orelse if truth else node.body])
        return self.evaluate(node.body if truth else node.orelse)

    def skip(self, nodes: list[Any]) -> None:
        """Code that doesn't run with today's constants still has to find its names after conversion."""
        for node in (inner for outer in nodes for inner in ast.walk(outer)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and not self.module.qualname(node):
                self.values[node] = self._Name(node)
        for node in (inner for outer in nodes for inner in ast.walk(outer) if isinstance(inner, ast.Attribute)):
            owner = self.values.get(node.value)
            if isinstance(owner, Instance) and (binding := owner.members.bindings.get(node.attr)):
                self.note_read(node, binding, binding.value)

    def _JoinedStr(self, node: ast.JoinedStr) -> Value:
        parts = [self.evaluate(part) for part in node.values]
        return self.compute(lambda *texts: "".join(texts), parts, node)

    def _FormattedValue(self, node: ast.FormattedValue) -> Value:
        parts = [self.evaluate(node.value), self.evaluate(node.format_spec) if node.format_spec else Const("")]
        api.leave_tensorflow(self, parts, node, "a string")
        return self.compute(format if node.conversion == -1 else None, parts, node)

    def _Lambda(self, node: ast.Lambda | ast.FunctionDef) -> Function:
        args = node.args
        positional = [*args.posonlyargs, *args.args]
        pairs = [*zip(reversed(positional), reversed(args.defaults), strict=False)]
        pairs += [(arg, default) for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True) if default]
        closure = self.frame.closure if isinstance(self.frame.node, ast.ClassDef) else self.frame
        assert closure is not None
        return Function(node, closure, {arg.arg: self.evaluate(default) for arg, default in pairs}, self.step)

    def _Yield(self, node: ast.Yield | ast.YieldFrom) -> Value:
        value = self.evaluate(node.value) if node.value else NONE
        return api.leave_tensorflow(self, [value], node, "a generator")

    _YieldFrom = _Yield

    def _Call(self, node: ast.Call) -> Value:
        callee = self.evaluate(node.func)
        args, exact = self.spread(node.args)
        keywords = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg:
                keywords[keyword.arg] = Argument(value, keyword.value)
            elif isinstance(value, Map) and value.exact:
                keywords.update({str(known(k)): Argument(v) for k, v in zip(value.keys, value.items, strict=True)})
            else:
                keywords["**"] = Argument(value)
        if not exact:
            args, keywords["*"] = [], Argument(Seq([arg.value for arg in args], exact=False))
        return self.each(callee, lambda option: self.call(option, args, keywords, node))
