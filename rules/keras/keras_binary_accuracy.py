"""The "accuracy" of a TF1-era multi-label model is now another metric."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_imports import spell_home
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_version import in_graph
from tf2migrate.facts.models.keras_models import compile_calls, output_units, receiver
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant


@rule("TFM428", "keras-binary-accuracy")
def check(module: Module) -> Iterator[Finding]:
    for call in compile_calls(module):
        metrics = argument(call, "metrics", 2)
        if constant(module, argument(call, "loss", 1)) != "binary_crossentropy" or not isinstance(metrics, ast.List):
            continue
        if (
            dialect_of(module) is Dialect.TF1
            and (output_units(module, receiver(call)) or 1) > 1
            and not in_graph(module)
        ):
            for metric in metrics.elts:
                if constant(module, metric) in ("accuracy", "acc"):
                    message = (
                        "with this loss, TF1 counted every label; with several units, TF2 counts only the likeliest"
                    )
                    yield Finding(metric, message, Fix("use BinaryAccuracy", partial(_name_metric, metric)))


def _name_metric(metric: ast.expr, edit: Editor) -> None:
    edit.wrap(metric, f"{spell_home(edit, 'metrics.BinaryAccuracy', metric)}(name=", ")")
