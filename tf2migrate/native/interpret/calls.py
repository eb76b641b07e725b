"""Follows calls: into the project's functions and classes, or to what is known of TensorFlow and Python."""

from __future__ import annotations

import ast

from tf2migrate.native.interpret import python_library
from tf2migrate.native.interpret.expressions import Expressions, member
from tf2migrate.native.record import shapes
from tf2migrate.native.record.machine import Argument
from tf2migrate.native.record.trace import Binding, Blocked, Frame, Namespace, Trace
from tf2migrate.native.record.values import (
    NONE,
    Class,
    Const,
    Container,
    Function,
    Handle,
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
)
from tf2migrate.native.tf import api
from tf2migrate.semantic.module import Module

_DEEPEST_CALL = 25
_FOLLOW_THEIR_FUNCTION = {"builtins.map", "builtins.callable", "builtins.dict", "functools.partial", "absl.app.run"}


class Calls(Expressions):
    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self._stack: list[ast.AST] = []

    def run_frame(self, frame: Frame, body: list[ast.stmt]) -> None:
        raise NotImplementedError

    def call(self, callee: Value, args: list[Argument], keywords: dict[str, Argument], node: ast.AST) -> Value:
        match callee:
            case Function():
                return self.call_function(callee, args, keywords, node)
            case Partial():
                bound = {name: Argument(value) for name, value in callee.keywords.items()}
                return self.call(callee.function, [*map(Argument, callee.args), *args], bound | keywords, node)
            case Class():
                instance = Instance(callee, Namespace(self.region))
                self.trace.instances.append(instance)
                if initializer := member(callee, "__init__"):
                    self.call(initializer.value, [Argument(instance), *args], keywords, node)
                else:
                    python_library.call(self, Unknown(), args, keywords, node)
                return instance
            case Instance() if method := member(callee.of, "__call__"):
                return self.call(method.value, [Argument(callee), *args], keywords, node)
            case Method(owner=Tensor() | Handle()) | Handle():
                return api.call(self, callee, args, keywords, node)
            case Symbol() if api.covers(callee.name):
                return api.call(self, callee, args, keywords, node)
        result = python_library.call(self, callee, args, keywords, node)
        if not (isinstance(callee, Symbol) and callee.name in _FOLLOW_THEIR_FUNCTION) and not isinstance(
            getattr(callee, "owner", None), Container
        ):
            for argument in (*args, *keywords.values()):
                self._call_back(argument.value, node)
        return result

    def _call_back(self, value: Value, node: ast.AST) -> None:
        """Code that isn't followed may call a function that it is given, any number of times."""
        function = value.function if isinstance(value, Partial) else value
        if isinstance(function, Function) and function.node not in self._stack:
            for _ in range(2):
                with self.uncertain():
                    self.call(value, [], {"**": Argument(Unknown())}, node)

    def call_function(
        self, function: Function, args: list[Argument], keywords: dict[str, Argument], node: ast.AST
    ) -> Value:
        definition, module = function.node, function.closure.module
        if definition in self._stack or len(self._stack) > _DEEPEST_CALL:
            circle = self._stack[self._stack.index(definition) :] if definition in self._stack else [definition]
            if any(map(shapes.may_use_a_session, circle)):
                raise Blocked(node, "a function that runs the graph calls itself, or is nested too deeply to follow")
            return python_library.call(self, Unknown(), args, keywords, node)
        frame = Frame(self.region, module=module, node=definition, closure=function.closure, function=function)
        frame.caller, frame.call = self.step, node
        callee = self.values.get(node.func) if isinstance(node, ast.Call) else None
        frame.direct = getattr(callee, "function", callee) is function or isinstance(callee, Class | Instance)
        frame.instance = args[0].value if function.owner and args and isinstance(args[0].value, Instance) else None
        self.step.frames.append(frame)
        for name, (value, argument) in self._bind_parameters(function, args, keywords).items():
            binding = Binding(name, value, frame, None, None, self.region)
            frame.bindings[name] = frame.parameters[name] = binding
            if argument is not None:
                frame.arguments[name] = argument
                binding.origin = self.read_from.get(argument)
        body = definition.body if isinstance(definition.body, list) else [module.memo(_lambda_bodies)[definition]]
        self._stack.append(definition)
        self.run_frame(frame, body)
        self._stack.pop()
        if any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in module.memo(_yields).get(definition, ())):
            self.step.side_effects.append(node)
            return Unknown()
        ends = [] if isinstance(body[-1], ast.Return | ast.With | ast.If | ast.Try) and frame.returns else [NONE]
        return self.join([*(value for _, value in frame.returns), *ends])

    def _bind_parameters(
        self, function: Function, args: list[Argument], keywords: dict[str, Argument]
    ) -> dict[str, Argument]:
        signature = function.node.args
        positional = [arg.arg for arg in (*signature.posonlyargs, *signature.args)]
        names = positional + [arg.arg for arg in signature.kwonlyargs]
        loose = [keywords[star].value for star in ("*", "**") if star in keywords]
        if any(holds(value, lambda leaf: not is_plain(leaf) and not isinstance(leaf, Container)) for value in loose):
            raise Blocked(self.step.node, "TensorFlow values are passed through `*` or `**` in unknown number")
        bound = {name: Argument(Unknown() if loose else function.defaults.get(name, Unknown())) for name in names}
        bound |= dict(zip(positional, args, strict=False)) | {k: v for k, v in keywords.items() if k in names}
        if signature.vararg:
            rest = [arg.value for arg in args[len(positional) :]]
            bound[signature.vararg.arg] = Argument(Seq(rest, self.region, not loose, kind=tuple))
        if signature.kwarg:
            extra = {name: arg.value for name, arg in keywords.items() if name not in names}
            keys: list[Value] = [*map(Const, extra)]
            bound[signature.kwarg.arg] = Argument(Map(list(extra.values()), self.region, not loose, keys=keys))
        return bound


def _lambda_bodies(module: Module) -> dict[ast.AST, ast.stmt]:
    return {node: ast.copy_location(ast.Return(node.body), node.body) for node in module.nodes(ast.Lambda)}


def _yields(module: Module) -> dict[ast.AST | None, list[ast.AST]]:
    return {module.function(node): [node] for node in module.nodes(ast.Yield, ast.YieldFrom)}
