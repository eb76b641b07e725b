"""The "accuracy" of a TF1-era model is now another metric than its loss chose."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_imports import spell_home
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_choices import choice_at
from tf2migrate.facts.keras.keras_conditions import loss_names, written_loss
from tf2migrate.facts.keras.keras_sites import items
from tf2migrate.facts.keras.keras_version import in_graph
from tf2migrate.facts.models.keras_models import compile_calls, output_units, receiver
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic.values import argument, constant, value_of

_BY_LOSS = {
    "binary_crossentropy": "BinaryAccuracy",
    "categorical_crossentropy": "CategoricalAccuracy",
    "sparse_categorical_crossentropy": "SparseCategoricalAccuracy",
}


@rule("TFM428", "keras-binary-accuracy")
def check(module: Module) -> Iterator[Finding]:
    for call in compile_calls(module):
        yield from _weighted(module, call)
        yield from _at_one_remove(module, call) if dialect_of(module) is Dialect.TF1 else ()
        named = [
            each
            for each in items(module, argument(call, "metrics", 2))
            if constant(module, each) in ("accuracy", "acc")
        ]
        chosen = _chosen_by_loss(module, call) if named and dialect_of(module) is Dialect.TF1 else None
        for metric in named if chosen else ():
            message = f"TF1 chose {chosen} for this loss; now the choice goes by the output's width"
            yield Finding(
                metric,
                message,
                Fix(f"use {chosen}", partial(_name_metric, metric, chosen, "acc" if in_graph(module) else None)),
            )


def _at_one_remove(module: Module, call: ast.Call) -> Iterator[Finding]:
    """The loss or the metrics are passed in, so other calls may need another accuracy."""
    loss, metrics = written_loss(module, call), argument(call, "metrics", 2)
    if loss is None or metrics is None:
        return
    losses, written = loss_names(module, call), [constant(module, each) for each in items(module, metrics)]
    is_binary = "binary_crossentropy" in (*losses, *choice_at(module, loss).names)
    has_accuracy = any(name in ("accuracy", "acc") for name in (*written, *choice_at(module, metrics).names))
    is_hidden = None in losses or (None in written and not {"accuracy", "acc"} & set(map(str, written)))
    units = output_units(module, receiver(call)) if is_binary and has_accuracy and is_hidden else 1
    if units != 1 and not (in_graph(module) and None in losses):
        message = "beside binary_crossentropy, TF1 chose binary accuracy; now the choice goes by the output's width"
        why = 'for an output of several units, ask for "binary_accuracy"'
        yield Finding(metrics, message, why_no_fix=why, note=units is None)


def _weighted(module: Module, call: ast.Call) -> Iterator[Finding]:
    """TF1 always logged a weighted accuracy as `weighted_acc`. Now the prefix only tells two metrics apart."""
    for metric in items(module, argument(call, "weighted_metrics")):
        is_read = program_says(module, "'weighted_acc'", "'val_weighted_acc'")
        if constant(module, metric) in ("accuracy", "acc") and is_read and not in_graph(module):
            message = 'this metric is no longer logged as "weighted_acc", which the program looks for'
            kinds = {_BY_LOSS.get(name or "") for name in loss_names(module, call)}
            if len(kinds) == 1 and (chosen := kinds.pop()):
                yield Finding(
                    metric, message, Fix(f"use {chosen}", partial(_name_metric, metric, chosen, "weighted_acc"))
                )
            else:
                yield Finding(metric, message, why_no_fix='pass the accuracy\'s class with name="weighted_acc"')


def _chosen_by_loss(module: Module, call: ast.Call) -> str | None:
    """The metric that TF1 took, where today's Keras may take another."""
    losses = set(loss_names(module, call))
    # In graph mode Keras still goes by the loss, if that is its own.
    loss = argument(call, "loss", 1)
    called = (getattr(loss, "func", call), *(value_of(module, each) for each in items(module, loss)))
    if in_graph(module) and not any((module.symbol(each) or "").startswith("tf1_support.") for each in called):
        return None
    if losses == {"binary_crossentropy"} and output_units(module, receiver(call)) != 1:
        return "BinaryAccuracy"
    return "SparseCategoricalAccuracy" if losses == {"sparse_categorical_crossentropy"} and in_graph(module) else None


def _name_metric(metric: ast.expr, chosen: str | None, key: str | None, edit: Editor) -> None:
    name = edit.string(key) if key else edit.module.text(metric)
    edit.claim(metric)
    edit.replace(metric, f"{spell_home(edit, f'metrics.{chosen}', metric)}(name={name})")
