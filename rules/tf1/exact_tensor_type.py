"""`type(x) == tf.Tensor` is never true any more: graph tensors are of a subclass."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of, runs_eagerly
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule

_MESSAGE = "no tensor's type is exactly tf.Tensor on TF2, so this test silently goes the other way"


@rule("TFM221", "exact-tensor-type")
def check(module: Module) -> Iterator[Finding]:
    calls = filter(None, map(module.call_of, module.index.loads.get("type", ())))
    asked: list[tuple[ast.expr, ast.expr]] = [(call, call.args[0]) for call in calls if len(call.args) == 1]
    for kind, value in asked + [(node, node.value) for node in module.attributes("__class__")]:
        test = module.parent(kind)
        if not isinstance(test, ast.Compare) or len(test.ops) != 1:
            continue
        other = test.comparators[0] if test.left is kind else test.left
        classes = other.elts if isinstance(other, ast.List | ast.Tuple | ast.Set) else [other]
        if "tensorflow.Tensor" not in map(module.symbol, classes) or dialect_of(module) is Dialect.TF2:
            continue
        if runs_eagerly(module):
            advice = "use isinstance for any tensor, or tf.is_symbolic_tensor for only a graph's, as on TF1"
            yield Finding(test, _MESSAGE, why_no_fix=advice)
        elif len(classes) > 1 and not all((module.symbol(item) or "").startswith("tensorflow") for item in classes):
            yield Finding(test, _MESSAGE, why_no_fix="use isinstance, if subclasses of the other types may pass too")
        else:
            yield Finding(test, _MESSAGE, Fix("use isinstance", partial(_use_isinstance, test, value, classes)))


def _use_isinstance(test: ast.Compare, value: ast.expr, classes: list[ast.expr], edit: Editor) -> None:
    names = ", ".join(map(edit.module.text, classes))
    negation = "not " if isinstance(test.ops[0], ast.NotEq | ast.IsNot | ast.NotIn) else ""
    edit.replace(test, f"{negation}isinstance({edit.module.text(value)}, {f'({names})' if classes[1:] else names})")
