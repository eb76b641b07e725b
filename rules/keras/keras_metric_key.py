"""A history, log or monitor is read under a key that Keras no longer gives it."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras.keras_version import in_graph, on_keras2
from tf2migrate.facts.models.keras_metric_keys import (
    OLD_KEYS,
    compiled_metrics,
    is_own_key,
    key_reads,
    keys_listed,
    keys_read,
)
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, rule


@rule("TFM410", "keras-metric-key")
def check(module: Module) -> Iterator[Finding]:
    metrics = compiled_metrics(module)
    for metric in metrics:
        name = str(metric.value)
        old = OLD_KEYS.get(name)
        if old is None or any(other.value == old for other in metrics) or not near_keras(module):
            continue
        place = _where_read(module, old) or (keys_listed(module) if dialect_of(module) is Dialect.TF1 else None)
        if place and not _is_read_or_given(module, name, old) and not in_graph(module):
            message = f'this metric is now logged as "{name}", and {place} looks for "{old}"'
            yield Finding(metric, message, Fix(f'compile it as "{old}"', partial(_write, metric, old)))
    if "lr" in module.source.text and module.attributes("history") + module.method_calls("get"):
        for node, key in key_reads(module):
            if key == node.value == "lr" and _is_rate_renamed(module):
                fix = Fix('read "learning_rate"', partial(_write, node, "learning_rate"))
                yield Finding(node, 'Keras 3 logs the rate as "learning_rate"', fix)


def _where_read(module: Module, key: str) -> str | None:
    project = module.project
    for path in project.program(module.path):
        place = (project.fact(path, keys_read) or {}).get(key) if key in project.text(path) else None
        if place:
            return place if path == module.path else f"{path.name}, {place},"
    return None


def _is_read_or_given(module: Module, name: str, old: str) -> bool:
    """Whether the program also knows the new key, or has a metric of its own under the old one."""
    return _where_read(module, name) is not None or is_own_key(module, old)


def _is_rate_renamed(module: Module) -> bool:
    changes_rate = program_says(module, "ReduceLROnPlateau", "LearningRateScheduler")
    if not changes_rate or program_says(module, "['lr']=", "def lr") or not near_keras(module):
        return False
    return "learning_rate" not in module.memo(keys_read) and not on_keras2(module)


def _write(literal: ast.Constant, value: str, edit: Editor) -> None:
    edit.replace(literal, edit.module.text(literal).replace(str(literal.value), value))
