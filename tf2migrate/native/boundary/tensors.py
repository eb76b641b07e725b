"""Which expressions hold tensors or other parts of the model, as far as their sources show."""

from __future__ import annotations

import ast

from tf2migrate.native.boundary import vocabulary
from tf2migrate.native.boundary.project_code import COMMON_METHODS, Code
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module

# These give plain Python values.
_PLAIN_MEMBERS = {"eval", "run", "shape", "get_shape", "name", "dtype", "numpy", "save", "restore", "load", "trainable"}
_PASSIVE_METHODS = {*COMMON_METHODS, "debug", "info", "warning", "write", "add_summary", "put"}
_IDENTITY = (ast.Is, ast.IsNot, ast.Eq, ast.NotEq, ast.In, ast.NotIn)


class Tensors:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._known: dict[tuple[ast.AST, object], bool] = {}

    def is_one(self, module: Module, node: ast.AST, path: flow.Path = ()) -> bool:
        """Whether any source is the model's, and none is the result of running it."""
        if (node, path) not in self._known:
            self._known[node, path] = False
            sources = flow.sources(module, node, path).values
            is_fetched = any(_member(each.node) in ("run", "eval") for each in sources)
            self._known[node, path] = not is_fetched and any(self._made(each.module, each.node) for each in sources)
        return self._known[node, path]

    def holds_any(self, module: Module, node: ast.AST) -> bool:
        return any(self.is_one(module, node, path) for path in ((), flow.MEMBER, flow.VALUE))

    def computes(self, module: Module, node: ast.AST) -> bool:
        """Whether this very expression makes an op without naming TensorFlow: an operator, an index or a method."""
        match node:
            case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
                is_text = isinstance(left, ast.Constant) and isinstance(left.value, str)
                is_old = isinstance(node, ast.AugAssign)
                operands = [right] if is_old else [left, right]
                return not is_text and any(self.is_one(module, side) for side in operands)
            case ast.UnaryOp(op=ast.USub() | ast.Invert(), operand=operand) | ast.Subscript(value=operand):
                return self.is_one(module, operand)
            case ast.Compare(ops=[operator], left=left, comparators=[right]) if not isinstance(operator, _IDENTITY):
                return self.is_one(module, left) or self.is_one(module, right)
            case ast.Attribute(attr="initializer", value=owner):
                return self.is_one(module, owner)
            case ast.Call(func=ast.Name(id="sum" | "abs"), args=[operand, *_]):
                return self.holds_any(module, operand)
            case ast.Call(func=function) if not module.qualname(function) and not self._code.callees(module, function):
                if isinstance(function, ast.Attribute) and function.attr in _PLAIN_MEMBERS:
                    return False
                is_method = isinstance(function, ast.Attribute) and function.attr not in _PASSIVE_METHODS
                is_given_one = is_method and any(self.is_one(module, part) for part in node.args)
                return is_given_one or self.is_one(module, function) or self._is_tensorflow_function(module, function)
        return False

    def _made(self, module: Module, node: ast.AST) -> bool:
        if isinstance(node, ast.Call) and module.qualname(node.func):
            return vocabulary.gives_model_parts(vocabulary.called(module, node))
        if isinstance(node, ast.Attribute):
            if node.attr in _PLAIN_MEMBERS or module.qualname(node):
                return False
            return self.is_one(module, node.value) or self._is_stored_somewhere(module, node)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            return self._is_unpacked(module, node)
        if isinstance(node, ast.Call):
            callees = self._code.callees(module, node.func)
            results = ((home, value) for home, function in callees for value in flow.returned(home, function))
            if any(self.holds_any(*result) for result in results):
                return True
        return self.computes(module, node)

    def _is_stored_somewhere(self, module: Module, read: ast.Attribute) -> bool:
        """Nothing shows whose attribute this is, so it may be any that has its name."""
        if any(home.called(made) for home, made in flow.origins(module, read.value)):
            return False
        stores = ((home, each) for home in self._code.modules.values() for each in home.attributes(read.attr))
        return any(self.is_one(home, each) for home, each in stores if isinstance(each.ctx, ast.Store))

    def _is_unpacked(self, module: Module, target: ast.Name) -> bool:
        statement = module.statement(target)
        return isinstance(statement, ast.AugAssign) and self.is_one(module, statement.value)

    def _is_tensorflow_function(self, module: Module, function: ast.expr) -> bool:
        names = (home.symbol(node) or "" for home, node in flow.origins(module, function))
        return any(name.startswith("tensorflow.") and vocabulary.builds(vocabulary.short(name)) for name in names)


def _member(node: ast.AST) -> str:
    return getattr(getattr(node, "func", None), "attr", "")
