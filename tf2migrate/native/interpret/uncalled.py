"""Functions that the program defines, and that the analysis never saw being called."""

from __future__ import annotations

import ast

from tf2migrate.native.interpret.expressions import member
from tf2migrate.native.interpret.interpreter import Interpreter
from tf2migrate.native.record import shapes
from tf2migrate.native.record.machine import Argument
from tf2migrate.native.record.trace import Frame, Step
from tf2migrate.native.record.values import Function, Tensor, Unknown, Value, holds, is_erased


def follow_uncalled(m: Interpreter) -> None:
    """Callbacks, and functions that only other people call, have to work after conversion too."""
    for function in m.functions:
        if any(frame.node is function.node for frame in m.trace.frames):
            continue
        m.frame, m.step = function.step.frame, function.step
        definition = function.node
        if not shapes.may_use_a_session(definition):
            _check_unfollowed(m, function)
            continue
        owners = [
            i
            for i in m.trace.instances
            if (found := member(i.of, getattr(definition, "name", ""))) and found.value is function
        ]
        for args in [[Argument(owner)] for owner in owners] if function.owner else [[]]:
            m.frame = function.closure
            m.step = Step(ast.copy_location(ast.Pass(), definition), m.frame, None, m.now())
            with m.uncertain():
                m.call_function(function, args, {"**": Argument(Unknown())}, definition)


def _check_unfollowed(m: Interpreter, function: Function) -> None:
    def goes(value: Value) -> bool:
        return is_erased(value) or (isinstance(value, Tensor) and value.varies and value.op != "variable")

    module = function.closure.module
    owners = [i for i in m.trace.instances if function.owner and i.of is function.owner]
    for node in ast.walk(function.node):
        found = []
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            frame: Frame | None = function.closure
            scope = module.index.name_scopes[node].owner(node.id)
            while frame and frame.node is not scope.node:
                frame = frame.closure
            found = [frame.bindings.get(node.id)] if frame else []
        elif isinstance(node, ast.Attribute):
            found = [owner.members.bindings.get(node.attr) for owner in owners]
        if any(binding and holds(binding.value, goes) for binding in found):
            m.trace.objections[node] = "the graph is used by a function whose calls can't be followed"
