"""A transposed convolution no longer takes its static batch size from `output_shape`."""

import ast
from collections.abc import Callable, Iterator
from functools import partial

from tf2migrate.facts.era.dialect import ran_on_tf1
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, call_receiving, last_word, value_of

_FUNCTIONS = [f"tensorflow.nn.{name}_transpose" for name in ("conv1d", "conv2d", "atrous_conv2d")]


@rule("TFM219", "transposed-shape")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls(*_FUNCTIONS):
        shape = argument(call, "output_shape", 2)
        if shape and ran_on_tf1(module) and _is_static(module, shape) and _shape_is_read(module, call):
            message = "its static shape is read, and on TF2 that has the input's batch size, which may be unknown"
            yield Finding(call, message, Fix("reshape it to output_shape", partial(_reshape, call, shape)))


def _is_static(module: Module, shape: ast.expr) -> bool:
    """Whether TF1 knew the batch size from it, and it can be written a second time."""
    value = value_of(module, shape)
    batch = value_of(module, value.elts[0]) if isinstance(value, ast.List | ast.Tuple) and value.elts else value
    is_computed = any((module.called(node) or "").startswith("tensorflow") for node in ast.walk(batch))
    calls = [node for node in ast.walk(shape) if isinstance(node, ast.Call)]
    return not is_computed and all(last_word(call.func).endswith(("int", "shape", "as_list")) for call in calls)


def _shape_is_read(module: Module, call: ast.Call) -> bool:
    def attributes(derive: Callable[[Module, ast.expr], list[ast.AST]] | None) -> set[str]:
        return {last_word(home.parent(node)) for home, node in flow.sinks(module, call, derive=derive).sites}

    return "set_shape" not in attributes(None) and bool({"shape", "get_shape"} & attributes(_with_same_batch))


def _with_same_batch(module: Module, node: ast.expr) -> list[ast.AST]:
    """What is computed from the value and keeps its batch size."""
    call = call_receiving(module, node)
    is_operation = (
        call and (module.called(call) or "").startswith("tensorflow.nn.") and module.called(call) not in _FUNCTIONS
    )
    return [call] if call and is_operation else flow.arithmetic_on(module, node)


def _reshape(call: ast.Call, shape: ast.expr, edit: Editor) -> None:
    edit.wrap(call, f"{edit.name('tensorflow.reshape', call)}(", f", {edit.module.text(shape)})")
