"""tf.multiply(x, 2.0, name="y") gives the name to the constant, so fetching or freezing "y" yields 2.0."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.programs import program_quotes, program_uses
from tf2migrate.semantic.values import (
    argument,
    constant,
    has_star_arguments,
)

_EXPORTS_GRAPH = ("convert_variables_to_constants", "freeze_graph", "write_graph")
_MESSAGE = (
    "on current TensorFlow, a second operand that isn't a tensor takes this name and the product is renamed, "
    "so code that fetches or freezes it by name silently gets the operand"
)


@rule("TFM136", "multiply-name")
def check(module: Module) -> Iterator[Finding]:
    calls = module.calls("tensorflow.multiply", "tensorflow.math.multiply")
    for call in calls if module.settings.target_version != "2.15" else ():
        factor, given = argument(call, "y", 1), argument(call, "name", 2)
        if not (factor and given) or has_star_arguments(call) or _is_tensor(module, factor):
            continue
        name = constant(module, given)
        is_fetched = isinstance(name, str) and program_quotes(module, rf"(^|/){re.escape(name)}:0$", name)
        is_exported = dialect_of(module) is not Dialect.TF2 and program_uses(module, *_EXPORTS_GRAPH, in_part=True)
        if is_fetched or (is_exported and (_is_plain(module, factor) or _is_quoted_twice(module, name))):
            yield Finding(call, _MESSAGE, Fix("use raw_ops.Mul, which names the product", partial(_use_raw_op, call)))


def _is_tensor(module: Module, value: ast.expr) -> bool:
    parts = [node for node in ast.walk(value) if isinstance(node, ast.Name | ast.Attribute | ast.Call)]
    return any(
        maker.startswith(("tensorflow.", "tf1_support.")) for part in parts for maker in flow.makers(module, part)
    )


def _is_plain(module: Module, value: ast.expr) -> bool:
    return constant(module, value) is not None or any(
        maker.startswith("numpy.") for maker in flow.makers(module, value)
    )


def _is_quoted_twice(module: Module, name: object) -> bool:
    return isinstance(name, str) and sum(name in re.split("[/,]", str(node.value)) for node in module.strings) > 1


def _use_raw_op(call: ast.Call, edit: Editor) -> None:
    from tf2migrate.edit import trees

    old: Any = edit.cst(call)
    arguments = [
        given
        if given.keyword
        else trees.keyword(name, given.value).with_changes(
            comma=given.comma, whitespace_after_arg=given.whitespace_after_arg
        )
        for name, given in zip(("x", "y", "name"), old.args, strict=True)
    ]
    edit.replace(call, old.with_changes(func=trees.parsed(edit.name("tensorflow.raw_ops.Mul", call)), args=arguments))
