"""Symbolic Keras tensors (what `Input` gives, and all that is computed from it), and what is done with them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.api import keras_table, table
from tf2migrate.api.keras_table import Api
from tf2migrate.facts.models import keras_models
from tf2migrate.facts.models.keras_uses import called_home, keras_calls, keras_uses
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.value_flow import Callee, call_receiving, callee, local_calls
from tf2migrate.semantic.values import constant, reads, targets, value_of, writes

_TAKES_ANYTHING = ("tensorflow.nest.", "tensorflow.is_tensor", "tensorflow.type_spec_from_value", "backend.int_shape")
# Functions of floats to floats that keep no state, so that a Lambda layer computes the same.
_PLAIN_MATH = frozenset(
    """abs add add_n batch_dot batch_flatten clip clip_by_value concat concatenate cos cumsum depth_to_space divide dot
    elu exp expand_dims l2_normalize leaky_relu log log1p log_softmax matmul max maximum mean min minimum multiply
    negative norm pad permute_dimensions pow prod reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod
    reduce_sum relu relu6 reshape reverse rsqrt selu sigmoid sign sin softmax softplus space_to_depth sqrt square
    squared_difference squeeze stack std stop_gradient subtract sum tanh tile transpose var""".split()  # noqa: SIM905
)
_CONTAINERS = (ast.List, ast.Tuple)


class Operation(NamedTuple):
    """An outermost TensorFlow call on symbolic tensors. `inputs` is empty if a Lambda layer can't stand in."""

    call: ast.Call
    inputs: list[ast.expr]


def symbolic(module: Module) -> set[ast.AST]:
    """Every expression that may be a symbolic tensor, or a list of them."""
    return module.memo(_symbolic)


def operations(module: Module) -> list[Operation]:
    tensors = symbolic(module)
    calls = [node for node in tensors if isinstance(node, ast.Call) and _is_operation(module, node)]
    found: list[Operation] = []
    covered: set[ast.AST] = set()
    for call in sorted(calls, key=lambda call: (position(call), -module.span(call)[1])):
        if call not in covered:
            found.append(Operation(call, _lambda_inputs(module, call, covered)))
    return found


def captured_by_loss(module: Module) -> Iterator[ast.Name]:
    """Symbolic tensors that a function of (y_true, y_pred) takes from around it."""
    for name in sorted((node for node in symbolic(module) if isinstance(node, ast.Name)), key=position):
        function = module.function(name)
        if function is None or len(function.args.args) != 2 or function.args.args[0].arg == "self":
            continue
        is_outer = not any(module.contains(function, binding) for binding in module.bindings(name))
        if is_outer and not keras_models.callers(module, function) and keras_models.compile_calls(module):
            yield name


def _symbolic(module: Module) -> set[ast.AST]:
    if not keras_uses(module):
        return set()
    pending: list[ast.expr] = [*keras_calls(module, "Input", "layers.Input")]
    for end in module.attributes("input", "inputs", "output", "outputs"):
        if isinstance(end.ctx, ast.Load) and (
            keras_models.is_model(module, end.value) or keras_models.is_layer(module, end.value)
        ):
            pending.append(end)
    return _spread(module, pending)


def passed_to_operations(module: Module) -> Iterator[ast.Call]:
    """Calls that hand a symbolic tensor to another module's function, which applies a TensorFlow operation to it."""
    for node in sorted(symbolic(module), key=position):
        call = call_receiving(module, node)  # type: ignore[arg-type]
        found = call and _helper(module, call)
        parameter = call and found and found.module is not module and found.parameter(call, node)  # type: ignore[arg-type]
        if call and found and parameter:
            reached = _spread(found.module, [*found.module.uses(parameter)])
            if any(isinstance(each, ast.Call) and _is_operation(found.module, each) for each in reached):
                yield call


def _helper(module: Module, call: ast.Call) -> Callee | None:
    """The project's function that gets the call's arguments as they are. A layer's `call` gets real tensors."""
    found = callee(module, call.func)
    is_layer = found and keras_models.base_homes(found.module, found.module.parent(found.function))
    return None if found and is_layer and found.function.name in ("call", "__call__") else found


def _spread(module: Module, pending: list[ast.expr]) -> set[ast.AST]:
    found: set[ast.AST] = set()
    while pending:
        node = pending.pop()
        if node not in found:
            found.add(node)
            pending += _computed_from(module, node)
    return found


def _computed_from(module: Module, node: ast.expr) -> Iterator[ast.expr]:
    parent = module.parent(node)
    for target in targets(module, node):
        yield from reads(module, target)
    match parent:
        case ast.BinOp(op=ast.Mod()):
            pass  # formatting
        case ast.BinOp() | ast.UnaryOp() | ast.List(ctx=ast.Load()) | ast.Tuple(ctx=ast.Load()):
            yield parent
        case ast.Subscript(value=value) if value is node:
            yield parent
        case ast.Assign(targets=[ast.Tuple(elts=names)]) if not isinstance(node, _CONTAINERS):
            yield from (read for name in names for read in reads(module, name))
        case ast.AugAssign(target=target):
            yield from reads(module, target)
        case ast.Return():
            function = module.function(parent)
            yield from local_calls(module, function) if isinstance(function, ast.FunctionDef) else ()
        case ast.ListComp():
            yield parent
        case ast.For(target=ast.Name() as name) | ast.comprehension(target=ast.Name() as name) if parent.iter is node:
            yield from reads(module, name)
        case ast.Call(func=ast.Attribute(value=holder, attr="append" | "extend")) if parent.func is not node:
            yield from (read for store in writes(module, holder) for read in reads(module, store))
        case ast.keyword(arg=name) if isinstance(call := module.parent(parent), ast.Call):
            yield from _result_of(module, call, name)
        case ast.Call(args=arguments) if node in arguments:
            yield from _result_of(module, parent, arguments.index(node))


def _result_of(module: Module, call: ast.Call, passed_as: int | str | None) -> Iterator[ast.expr]:
    home = called_home(module, call)
    found = None if home else _helper(module, call)
    if found:
        for index, parameter in enumerate(found.function.args.args[found.is_bound :] if found.module is module else ()):
            if passed_as in (index, parameter.arg):
                yield from module.uses(parameter)
    elif home.startswith(("ops.", "losses.", "activations.", "layers.")):
        if home.rpartition(".")[2].islower():
            yield call
    elif _is_operation(module, call) or (not home and isinstance(value_of(module, call.func), ast.Call)):
        yield call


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
    tensors = symbolic(module)
    inputs: list[ast.expr] = []
    pending: list[ast.expr] = [call]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call) and node in tensors and _is_operation(module, node):
            if _operation_name(module, node).rpartition(".")[2] not in _PLAIN_MATH:
                return []
            covered.add(node)
            pending += [*node.args, *(keyword.value for keyword in node.keywords)]
        elif node not in tensors:
            if constant(module, node, default=...) is ... or any(_may_change(module, part) for part in ast.walk(node)):
                return []
        elif isinstance(node, _CONTAINERS):
            pending += node.elts
        elif isinstance(node, ast.BinOp):
            pending += [node.left, node.right]
        elif _may_be_other(module, node):
            return []
        else:
            inputs.append(node)
    return sorted(inputs, key=position)


def _may_change(module: Module, node: ast.AST) -> bool:
    """A lambda reads a variable when the model runs, not when it is built."""
    return isinstance(node, ast.Name) and len(module.scope(node).owner(node.id).bindings.get(node.id, ())) > 1


def _may_be_other(module: Module, node: ast.expr) -> bool:
    """Whether this may also be a list, or a parameter that other callers pass a real tensor in."""
    if isinstance(value_of(module, node), (*_CONTAINERS, ast.ListComp)):
        return True
    functions = [
        module.enclosing(binding, ast.FunctionDef)
        for binding in (module.bindings(node) if isinstance(node, ast.Name) else ())
        if isinstance(binding, ast.arg)
    ]
    if any(isinstance(module.parent(function), ast.ClassDef) for function in functions if function):
        return True
    tensors = symbolic(module)
    return any(
        not any(value in tensors for value in (*call.args, *(keyword.value for keyword in call.keywords)))
        for function in functions
        for call in keras_models.callers(module, function)
    )
