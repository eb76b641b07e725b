"""On Keras 3, `metrics_names` doesn't name what `evaluate` returns."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_version import on_keras2
from tf2migrate.facts.models.keras_models import compile_calls
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.values import argument, constant, dotted


@rule("TFM431", "keras-metrics-names")
def check(module: Module) -> Iterator[Finding]:
    for node in module.attributes("metrics_names"):
        if not near_keras(module) or program_says(module, ".metrics_names=", "def metrics_names", "'compile_metrics'"):
            return
        if module.symbol(node):  # the fix's own function
            continue
        is_fault = written_for_keras2(module) or (
            _labels_scores(module, node)
            and not _labels_metrics(module, node)
            and program_has(module, _has_metrics, "compile")
        )
        if is_fault and not on_keras2(module):
            message = 'Keras 3 lists "compile_metrics" once for all the metrics, so the scores get wrong names or none'
            yield Finding(node, message, Fix("list each metric", partial(_list_each, node), changes_results=True))


def _labels_scores(module: Module, node: ast.expr) -> bool:
    match module.parent(node):
        case ast.Call(func=function):
            return dotted(function) in ("zip", "enumerate", "len")
        case ast.Subscript(slice=index):
            return constant(module, index) != 0
        case ast.Attribute(attr="index") | ast.For() | ast.comprehension() | ast.Assign():
            return True
    return False


def _labels_metrics(module: Module, node: ast.Attribute) -> bool:
    """The names do match the model's `metrics`, one for one."""
    beside = (each for each in module.attributes("metrics") if module.function(each) is module.function(node))
    return any(dotted(each.value) == dotted(node.value) for each in beside)


def _has_metrics(module: Module) -> bool:
    return any(argument(call, "metrics", 2) for call in compile_calls(module))


def _list_each(node: ast.Attribute, edit: Editor) -> None:
    edit.replace(node, f"{edit.name('tf1_support.keras_logs.metrics_names', node)}({edit.module.text(node.value)})")
