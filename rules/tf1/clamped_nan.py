"""`tf.maximum(floor, a / b)` gave the floor for 0 / 0, and now gives NaN."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import ran_on_tf1
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, last_word, value_of

_CLAMPS = [f"tensorflow.{home}{name}" for home in ("", "math.") for name in ("maximum", "minimum")]
_SUMS = ("reduce_sum", "reduce_mean", "count_nonzero", "segment_sum", "unsorted_segment_sum")


@rule("TFM226", "clamped-nan")
def check(module: Module) -> Iterator[Finding]:
    for call in module.calls(*_CLAMPS):
        clamped = argument(call, "y", 1)
        if clamped and _may_be_zero_by_zero(module, value_of(module, clamped)) and ran_on_tf1(module):
            name = (module.called(call) or "").rpartition(".")[2]
            fix = Fix("keep dropping the NaN", partial(_use_support, call, name))
            yield Finding(call, f"where this divides 0 by 0, {name} gave its first operand, and now gives NaN", fix)


def _may_be_zero_by_zero(module: Module, node: ast.expr) -> bool:
    """A quotient of two sums, such as a weighted mean: an empty mask makes both zero."""
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Div):
        return False
    sides = (value_of(module, side) for side in (node.left, node.right))
    return all(isinstance(side, ast.Call) and last_word(side.func) in _SUMS for side in sides)


def _use_support(call: ast.Call, name: str, edit: Editor) -> None:
    edit.replace(call.func, edit.name(f"tf1_support.nans.{name}", call))
