"""Recognising the variable that counts training steps, and what else the program does with it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.facts.graphs.variable_code import GET_VARIABLE, VARIABLE
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Site, copies
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import (
    argument,
    call_receiving,
    constant,
    dotted,
    last_word,
    targets,
    value_of,
    words_in,
)

_NAME = re.compile(r"globalsteps?(var|variable|tensor|op|counter|count|[a-z]|\d+)?$")
_SCHEDULE = re.compile(r"(_decay|_decay_restarts|^piecewise_constant)$")
# The position at which these take the counter.
_STEP_POSITIONS = {"minimize": 1, "apply_gradients": 1, "optimize_loss": 1, "create_train_op": 2}
_CONVERSIONS = {"cast", "to_float", "to_double", "to_int32", "to_int64", "identity", "minimum", "maximum", "multiply"}
_DIFFERENTIATES = {"minimize": "loss", "compute_gradients": "loss", "gradients": "ys", "gradient": "target"}


class Declaration(NamedTuple):
    """A call of `Variable` or `get_variable`."""

    call: ast.Call
    is_get_variable: bool

    @property
    def trainable_position(self) -> int:
        return 5 if self.is_get_variable else 1

    @property
    def trainable(self) -> ast.expr | None:
        return argument(self.call, "trainable", self.trainable_position)

    @property
    def name(self) -> ast.expr | None:
        return argument(self.call, "name", 0 if self.is_get_variable else None)

    @property
    def initial(self) -> ast.expr | None:
        return argument(self.call, *(("initializer", 3) if self.is_get_variable else ("initial_value", 0)))


def declarations(module: Module) -> list[Declaration]:
    plain = [Declaration(call, False) for call in module.calls(*VARIABLE)]
    return plain + [Declaration(call, True) for call in module.calls(*GET_VARIABLE)]


def counter_evidence(module: Module, variable: Declaration) -> str | None:
    """Why this variable is a step counter, as words for a message."""
    if not _may_be_scalar(module, variable):
        return None
    if any(_NAME.search(re.sub(r"[^a-z0-9]", "", name.lower())) for name in _names(module, variable)):
        return "is named as a step counter"
    collections = argument(variable.call, "collections")
    if collections and "GLOBAL_STEP" in words_in(collections):
        return "is in the GLOBAL_STEP collection"
    start = _start(module, variable)
    if variable.initial and start is None and not _is_integer(module, variable):
        # Without a plain number to start from, only the keyword is proof.
        by_keyword = (home.parent(node) for home, node in copies(module, variable.call))
        return "is passed as global_step" if any(getattr(k, "arg", "") == "global_step" for k in by_keyword) else None
    sites = flow.sinks(module, variable.call, derive=_converted if start in (0, 1) else None).sites
    return next(filter(None, (_use_as_counter(*site) for site in sites)), None)


def loss_built_on(module: Module, variable: Declaration) -> Site | None:
    """The call that differentiates something computed from the variable."""
    for home, node in flow.sinks(module, variable.call, derive=_differentiable).sites:
        call = call_receiving(home, node)
        name = _called_name(home, call) if call else ""
        if call and name in _DIFFERENTIATES and argument(call, _DIFFERENTIATES[name], 0) is node:
            return Site(home, call)
    return None


def _differentiable(module: Module, node: ast.expr) -> Iterator[ast.AST]:
    holder, call = module.parent(node), call_receiving(module, node)
    if call and (module.called(call) or "").startswith("tensorflow.") and not _use_as_counter(module, node):
        name = _called_name(module, call)
        yield from [call] * (name not in ("stop_gradient", "gradients") and not name.endswith("Optimizer"))
    yield from [holder] if isinstance(holder, ast.List | ast.Tuple) else flow.arithmetic_on(module, node)


def is_differentiated(module: Module, variable: Declaration) -> bool:
    """Whether the program asks by name for the variable's gradient."""
    for home, listed, _, _ in flow.sinks(module, variable.call).values:
        call = call_receiving(home, listed)
        name = call and _called_name(home, call)
        keyword = {"gradients": "xs", "gradient": "sources"}.get(name or "", "var_list")
        if call and name in _DIFFERENTIATES and argument(call, keyword, 2 if name == "minimize" else 1) is listed:
            return True
    return False


def _names(module: Module, variable: Declaration) -> Iterator[str]:
    for target in targets(module, variable.call):
        key = constant(module, target.slice) if isinstance(target, ast.Subscript) else dotted(target)
        yield key if isinstance(key, str) else ""
    if variable.name:
        name = value_of(module, variable.name)
        while isinstance(name, ast.BinOp) and isinstance(name.op, ast.Add):
            name = name.right
        text = constant(module, name)
        yield text if isinstance(text, str) else (module.symbol(name) or "")


def _may_be_scalar(module: Module, variable: Declaration) -> bool:
    shape = argument(variable.call, "shape", 1) if variable.is_get_variable else None
    if shape:
        return constant(module, shape) in ([], (), [1], (1,), 1, None) and len(getattr(shape, "elts", "")) < 2
    initial = variable.initial
    if initial is None:  # with neither a shape nor an initializer, get_variable fetches an existing variable
        return False
    initial = value_of(module, initial)
    return len(getattr(initial, "elts", "")) < 2 and not re.search(
        "random|normal|uniform", module.called(initial) or ""
    )


def _start(module: Module, variable: Declaration) -> object:
    """The number that the variable starts from, if it can be read off."""
    initial = variable.initial and value_of(module, variable.initial)
    name = (module.called(initial) or (initial and module.symbol(initial)) or "").rpartition(".")[2].lower()
    if name.startswith(("zeros", "ones")):
        shape = initial.args[0] if isinstance(initial, ast.Call) and initial.args and "_" not in name else None
        return int(name.startswith("ones")) if constant(module, shape, ()) in ([], ()) else None
    if isinstance(initial, ast.Call) and name.startswith(("constant", "int", "float")):
        initial = argument(initial, "value", 0) or ast.Constant(0)
    number = constant(module, initial)
    return number if isinstance(number, int | float) else None


def _is_integer(module: Module, variable: Declaration) -> bool:
    dtype = argument(variable.call, "dtype", 2 if variable.is_get_variable else None)
    return dtype is not None and "int" in ast.unparse(dtype)


def _converted(module: Module, node: ast.expr) -> list[ast.AST]:
    """What arithmetic and casts make of a counter: `batch * BATCH_SIZE`."""
    call = call_receiving(module, node)
    return [call] if call and _called_name(module, call) in _CONVERSIONS else flow.arithmetic_on(module, node)


def _use_as_counter(module: Module, node: ast.expr) -> str | None:
    holder, call = module.parent(node), call_receiving(module, node)
    if isinstance(holder, ast.Assign) and any(getattr(t, "attr", "") == "iterations" for t in holder.targets):
        return "counts an optimizer's iterations"
    if call is None:
        return None
    name, symbol = _called_name(module, call), module.called(call) or ""
    is_ours = symbol.startswith(("tensorflow.", "tf1_support.", "tf_slim."))
    if is_ours and _SCHEDULE.search(name):
        given = argument(call, "x", 0) if name.startswith("piecewise") else argument(call, "global_step", 1)
        return f"drives {name}" if given is node else None
    position = None if name == "minimize" and _takes_variables_second(module, call) else _STEP_POSITIONS.get(name)
    if argument(call, "global_step", position) is node:
        return f"is the global_step of {name}"
    if is_ours and name == "global_step":
        return "is read by tf.train.global_step"
    if name == "add_to_collection" and call.args and "global_step" in ast.unparse(call.args[0]).lower():
        return "is in the GLOBAL_STEP collection"
    is_schedule = not symbol and any(".optimizers.schedules." in maker for maker in flow.makers(module, call.func))
    return "drives a learning-rate schedule" if is_schedule else None


def _takes_variables_second(module: Module, minimize: ast.Call) -> bool:
    """Keras's `minimize` and SciPy's take a function, and then what to optimize."""
    optimizer = max(flow.makers(module, getattr(minimize.func, "value", minimize.func)), default="")
    if optimizer.startswith("tensorflow.train."):
        return False
    loss = value_of(module, minimize.args[0]) if minimize.args else minimize
    is_function = isinstance(loss, ast.Lambda) or (isinstance(loss, ast.Name) and module.definition(loss) is not None)
    return is_function or ".optimizers." in optimizer or module.called(minimize) is not None


def _called_name(module: Module, call: ast.Call) -> str:
    return (module.called(call) or last_word(call.func)).rpartition(".")[2]
