"""Symbolic Keras tensors (what `Input` gives, and all that is computed from it), and what is done with them."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from tf2migrate.api import keras_table, table
from tf2migrate.api.keras_table import Api
from tf2migrate.facts.models import keras_models
from tf2migrate.facts.models.keras_uses import called_home, keras_calls, near_keras
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Derived, Value
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.reach import Holders, holders_of
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.values import call_receiving, constant

_TAKES_ANYTHING = (
    "tensorflow.nest.",
    "tensorflow.is_tensor",
    "tensorflow.type_spec_from_value",
    "backend.int_shape",
    "backend.ndim",
)
# Functions of floats to floats that keep no state, so that a Lambda layer computes the same.
_PLAIN_MATH = frozenset(
    """abs add add_n batch_dot batch_flatten clip clip_by_value concat concatenate cos cumsum depth_to_space divide dot
    elu exp expand_dims l2_normalize leaky_relu log log1p log_softmax matmul max maximum mean min minimum multiply
    negative norm pad permute_dimensions pow prod reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod
    reduce_sum relu relu6 reshape reverse rsqrt selu sigmoid sign sin softmax softplus space_to_depth sqrt square
    squared_difference squeeze stack std stop_gradient subtract sum tanh tile transpose var""".split()  # noqa: SIM905
)
_INPUTS = ("Input", "layers.Input")
_ENDS = ("input", "inputs", "output", "outputs")
_CONTAINERS = (ast.List, ast.Tuple)


class Operation(NamedTuple):
    """An outermost TensorFlow call on symbolic tensors. `inputs` is empty if a Lambda layer can't stand in."""

    call: ast.Call
    inputs: list[ast.expr]


def is_symbolic(module: Module, node: ast.AST) -> bool:
    """Whether the expression may be a symbolic tensor, or a list of them."""
    if not isinstance(node, ast.expr) or not _is_in_reach(module, node):
        return False
    return any(True in flow.infer(module, node, _SYMBOLIC, path) for path in ((), flow.EACH))


def operations(module: Module) -> list[Operation]:
    if module.path not in _reach(module):
        return []
    named = (module.call_of(each.node) for each in module.references("tensorflow", "keras", "tf_keras"))
    calls = [call for call in named if call and _is_operation(module, call) and is_symbolic(module, call)]
    found: list[Operation] = []
    covered: set[ast.AST] = set()
    for call in sorted(calls, key=lambda call: (position(call), -module.span(call)[1])):
        if call not in covered:
            found.append(Operation(call, _lambda_inputs(module, call, covered)))
    return found


def captured_by_loss(module: Module) -> Iterator[ast.Name]:
    """Symbolic tensors that a function of (y_true, y_pred) takes from around it."""
    for function in module.nodes(ast.FunctionDef, ast.Lambda) if keras_models.compile_calls(module) else ():
        assert isinstance(function, ast.FunctionDef | ast.Lambda)
        if len(function.args.args) != 2 or function.args.args[0].arg == "self":
            continue
        names = [
            node for node in ast.walk(function) if isinstance(node, ast.Name) and module.function(node) is function
        ]
        outer = (name for name in names if module.scope(name).owner(name.id).node is not function)
        yield from (name for name in outer if is_symbolic(module, name) and not flow.callers(module, function))


class _Symbolic(flow.Domain):
    """True for a symbolic tensor, or for a list of them that Keras made."""

    def stops_at(self, value: Value) -> bool:
        """A layer's `call` gets real tensors, whatever the layer is called with."""
        module, node = value.module, value.node
        if isinstance(node, ast.Call) and (found := flow.callee(module, node.func)):
            return _is_layer_call(found.module, found.function)
        return _is_layer_parameter(module, node)

    def of(self, made: Value) -> Hashable | Derived:
        module, node = made.module, made.node
        match node:
            case _ if made.path:
                return Derived([made.at(node)], _if_any)
            case ast.Constant(value=None):
                return flow.NEVER
            case ast.Attribute(attr="input" | "inputs" | "output" | "outputs", value=owner):
                return keras_models.is_model(module, owner) or keras_models.is_layer(module, owner) or None
            case ast.UnaryOp(operand=inner) | ast.Subscript(value=inner):
                return Derived([made.at(inner)], _if_any)
            case ast.Call() if called_home(module, node) in _INPUTS:
                return True
            case ast.Call() if _computes(module, node):
                given = [
                    getattr(each, "value", each) if isinstance(each, ast.Starred | ast.keyword) else each
                    for each in (*node.args, *node.keywords)
                ]
                return Derived([made.at(each, path) for each in given for path in ((), flow.EACH)], _if_any)
        sides = flow.operation(made)
        return Derived([sides[0], sides[2]], _if_any) if sides and not isinstance(sides[1], ast.Mod) else None


_SYMBOLIC = _Symbolic()


def _if_any(*operands: frozenset[object]) -> Iterator[bool | None]:
    if any(True in answers for answers in operands):
        yield True
    if all(None in answers for answers in operands):
        yield None


def _is_layer_call(module: Module, function: ast.AST | None) -> bool:
    is_call = isinstance(function, ast.FunctionDef) and function.name in ("call", "__call__")
    return is_call and bool(keras_models.base_homes(module, module.parent(function)))  # type: ignore[arg-type]


def _computes(module: Module, call: ast.Call) -> bool:
    """Whether the call gives a symbolic tensor for one: a layer, a model, or an operation."""
    if home := called_home(module, call):
        is_function = (
            home.startswith(("ops.", "losses.", "activations.", "layers.")) and home.rpartition(".")[2].islower()
        )
        return is_function or _is_operation(module, call)
    if module.called(call):
        return _is_operation(module, call)
    return keras_models.is_layer(module, call.func) or any(
        isinstance(made, ast.Call) for _, made in flow.origins(module, call.func)
    )


def _is_in_reach(module: Module, node: ast.AST) -> bool:
    """There are far fewer inputs than operations, so they are followed first, to the functions that they get to."""
    parts = _reach(module).get(module.path)
    return parts is not None and holders_of(module, node) in parts


def _reach(module: Module) -> dict[Path, set[Holders]]:
    project, program = module.project, module.project.graph.circle(module.path)

    def gather() -> dict[Path, set[Holders]]:
        found = defaultdict(set)
        for path in project.mentioning(program, "Input", ".input", ".output") if near_keras(module) else ():
            for reached, holders in project.fact(path, _parts_reached) or ():
                found[reached].add(holders)
        return found

    return project.memo((_reach, id(program)), gather)


def _parts_reached(module: Module) -> set[tuple[Path, Holders]]:
    ends = (end for end in module.attributes(*_ENDS) if isinstance(end.ctx, ast.Load))
    seeds = [*keras_calls(module, *_INPUTS), *(end for end in ends if _SYMBOLIC.of(Value(module, end)))]
    reached = flow.spread(module, seeds, _computed_from, _is_layer_parameter)
    statements = {
        (home, home.enclosing(node, ast.FunctionDef) or node)
        for home, node, _, _ in reached
        if not _is_layer_parameter(home, node)
    }
    return {
        (home.path, holders_of(home, each.body[0] if isinstance(each, ast.FunctionDef) else each))
        for home, each in statements
    }


def _computed_from(module: Module, node: ast.AST) -> list[ast.AST]:
    holder = module.parent(node)
    call = call_receiving(module, holder if isinstance(holder, ast.Starred) else node)
    if call:
        return [call] * (_SYMBOLIC.stops_at(Value(module, call)) or _computes(module, call))
    if isinstance(holder, ast.Assign) and not isinstance(node, _CONTAINERS):  # `a, b = layer(x)`
        return [each for target in holder.targets for each in getattr(target, "elts", ())]
    if isinstance(holder, ast.For | ast.comprehension) and holder.iter is node:
        return [holder.target]
    return (
        [holder]
        if isinstance(holder, ast.Subscript) and holder.value is node and isinstance(holder.ctx, ast.Load)
        else flow.arithmetic_on(module, node)
    )


def _is_layer_parameter(module: Module, node: ast.AST) -> bool:
    return isinstance(node, ast.arg) and _is_layer_call(module, module.enclosing(node, ast.FunctionDef))


def _operation_name(module: Module, call: ast.Call) -> str:
    return called_home(module, call) or module.called(call) or ""


def _is_operation(module: Module, call: ast.Call) -> bool:
    name = _operation_name(module, call)
    if name.startswith(_TAKES_ANYTHING):
        return False
    if name.startswith("backend."):
        entry = keras_table.exact(name)
        return entry is not None and not entry.is_in(Api.KERAS3)
    symbol = table.lookup(name) if name else None
    return symbol is not None and symbol.kind == "function"


def _lambda_inputs(module: Module, call: ast.Call, covered: set[ast.AST]) -> list[ast.expr]:
    inputs: list[ast.expr] = []
    pending: list[ast.expr] = [call]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call) and _is_operation(module, node) and is_symbolic(module, node):
            if _operation_name(module, node).rpartition(".")[2] not in _PLAIN_MATH:
                return []
            covered.add(node)
            pending += [*node.args, *(keyword.value for keyword in node.keywords)]
        elif not is_symbolic(module, node):
            if constant(module, node, default=...) is ... or any(_may_change(module, part) for part in ast.walk(node)):
                return []
        elif isinstance(node, _CONTAINERS):
            pending += node.elts
        elif isinstance(node, ast.BinOp):
            pending += [node.left, node.right]
        elif flow.infer(module, node, _SYMBOLIC) != {True}:  # it may also be a list, or a real tensor
            return []
        else:
            inputs.append(node)
    return sorted(inputs, key=position)


def _may_change(module: Module, node: ast.AST) -> bool:
    """A lambda reads a variable when the model runs, not when it is built."""
    return isinstance(node, ast.Name) and len(module.scope(node).owner(node.id).bindings.get(node.id, ())) > 1
