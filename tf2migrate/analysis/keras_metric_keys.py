"""Metrics that are compiled under one name and read under the name that TF1-era Keras gave them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf2migrate.analysis.keras_models import compile_calls
from tf2migrate.analysis.module import Module
from tf2migrate.analysis.values import argument, dotted, value_of

OLD_KEYS = {
    "accuracy": "acc",
    "mae": "mean_absolute_error",
    "mape": "mean_absolute_percentage_error",
    "mse": "mean_squared_error",
    "msle": "mean_squared_logarithmic_error",
}
_FIELD = re.compile(r"\{(\w+)[:}]")


def compiled_metrics(module: Module) -> list[ast.Constant]:
    """The strings in each `metrics=` list."""
    lists = (value_of(module, each) for call in compile_calls(module) if (each := argument(call, "metrics", 2)))
    items = (item for each in lists if isinstance(each, ast.List | ast.Tuple) for item in each.elts)
    return list(dict.fromkeys(item for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)))


def key_reads(module: Module) -> Iterator[tuple[ast.Constant, str]]:
    """Each string that names a key of a history or of a callback's logs, with the key less its `val_`."""
    for node in module.nodes(ast.Constant):
        if not isinstance(node.value, str):
            continue
        if "{epoch" in node.value or "{val_" in node.value:
            yield from ((node, key.removeprefix("val_")) for key in _FIELD.findall(node.value))
        elif node.value.isidentifier() and _is_key(module, node):
            yield node, node.value.removeprefix("val_")


def keys_read(module: Module) -> dict[str, str]:
    """Where each key is first read."""
    return {key: module.place(node) for node, key in reversed(list(key_reads(module)))}


def _is_key(module: Module, node: ast.Constant) -> bool:
    match module.parent(node):
        case ast.keyword(arg="monitor"):
            return True
        case ast.Subscript(value=holder, ctx=ast.Load()) | ast.Call(func=ast.Attribute(value=holder, attr="get")):
            return _holds_metrics(module, holder)
    return str(node.value).startswith("val_") and isinstance(module.parent(node), ast.Call | ast.Assign | ast.List)


def _holds_metrics(module: Module, node: ast.expr) -> bool:
    value = value_of(module, node)
    if isinstance(value, ast.Call) and len(value.args) == 1:  # DataFrame(history.history)
        value = value.args[0]
    return (isinstance(value, ast.Attribute) and value.attr == "history") or dotted(node) == "logs"
