"""Metrics that are compiled under one name and read under the name that TF1-era Keras gave them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf2migrate.facts.models.keras_models import compile_calls
from tf2migrate.facts.models.keras_uses import all_keras_calls
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, dotted, value_of

OLD_KEYS = {
    "accuracy": "acc",
    "mae": "mean_absolute_error",
    "mape": "mean_absolute_percentage_error",
    "mse": "mean_squared_error",
    "msle": "mean_squared_logarithmic_error",
}
_METRIC_KEYS = {*OLD_KEYS, *OLD_KEYS.values()}
_FIELD = re.compile(r"\{(\w+)[:}]")


def compiled_metrics(module: Module) -> list[ast.Constant]:
    """The strings in each `metrics=` list."""
    lists = (each for call in compile_calls(module) if (each := argument(call, "metrics", 2)))
    items = (made for each in lists for home, made in flow.sources(module, each, flow.EACH).sites if home is module)
    return list(dict.fromkeys(item for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)))


def key_reads(module: Module) -> Iterator[tuple[ast.Constant, str]]:
    """Each string that names a key of a history or of a callback's logs, with the key less its `val_`."""
    for node in module.nodes(ast.Constant):
        if not isinstance(node.value, str):
            continue
        if "{epoch" in node.value or "{val_" in node.value:
            yield from ((node, key.removeprefix("val_")) for key in _FIELD.findall(node.value))
        elif node.value.isidentifier() and _is_key(module, node) and not _is_optional(module, node):
            yield node, node.value.removeprefix("val_")


def keys_read(module: Module) -> dict[str, str]:
    """Where each key is first read."""
    return {key: module.place(node) for node, key in reversed(list(key_reads(module)))}


def keys_listed(module: Module) -> str | None:
    """Where the program goes through all of a history's keys, or a model's metric names."""
    for node in module.attributes("history", "metrics_names"):
        match module.parent(node):
            case ast.Attribute(attr="keys" | "items") | ast.For() | ast.comprehension():
                return module.place(node)
            case ast.Subscript() if node.attr == "metrics_names":
                return module.place(node)
            case ast.Call(func=ast.Name(id="print" | "sorted" | "list" | "zip")):
                return module.place(node)
    return None


def is_own_key(module: Module, key: str) -> bool:
    """Whether the program has a metric of its own under this key, or logs one."""
    if program_says(module, f"def {key}", f"['{key}']=", f"['val_{key}']="):
        return True
    project = module.project
    paths = (path for path in project.program(module.path) if project.mentions(path, f"{key}'", f'{key}"'))
    return any(key in (project.fact(path, _given_names) or ()) for path in paths)


def _given_names(module: Module) -> set[object]:
    """What is passed as `name=`, or first to a metric's class."""
    names = [keyword.value for keyword in module.nodes(ast.keyword) if keyword.arg == "name"]
    metrics = (call for use, call in all_keras_calls(module) if use.home.startswith("metrics."))
    names += [call.args[0] for call in metrics if call.args]
    return {each.value for each in names if isinstance(each, ast.Constant)}


def _is_key(module: Module, node: ast.Constant) -> bool:
    word = str(node.value)
    is_metric = word.removeprefix("val_") in _METRIC_KEYS
    for home, place in flow.copies(module, node) if is_metric else [(module, node)]:
        match home.parent(place):
            case ast.keyword(arg="monitor"):
                return True
            case ast.Subscript(value=holder, ctx=ast.Load()) | ast.Call(func=ast.Attribute(value=holder, attr="get")):
                is_in_table = place is node and word in ("acc", "val_acc") and _may_be_a_table(module)
                if (is_key := _holds_metrics(home, holder) or is_in_table) or place is node:
                    return is_key
    return word.startswith("val_") and isinstance(module.parent(node), ast.Call | ast.Assign | ast.List | ast.Tuple)


def _may_be_a_table(module: Module) -> bool:
    """A history is often read back from a DataFrame, or from a file."""
    return bool(module.references("pandas", "pickle")) and bool(module.attributes("history"))


def _is_optional(module: Module, key: ast.Constant) -> bool:
    """Whether the code asks if the key is there, or has another to fall back on."""
    tests = (test for test in module.nodes(ast.Compare) if isinstance(test.ops[0], ast.In | ast.NotIn))
    stem = str(key.value).removeprefix("val_")
    is_asked = any(getattr(test.left, "value", None) in (stem, f"val_{stem}") for test in tests)
    attempt = module.enclosing(key, ast.Try)
    has_fallback = attempt and any(each.type and "KeyError" in ast.unparse(each.type) for each in attempt.handlers)
    # `if "acc" in logs:` alone would skip its block in silence, so the key still counts.
    others = {
        text.value for text in module.strings if not isinstance(module.parent(module.parent(text) or text), ast.keyword)
    }
    return bool(is_asked or has_fallback) and any(
        new in others or f"val_{new}" in others for new, old in OLD_KEYS.items() if old == stem
    )


def _holds_metrics(module: Module, node: ast.expr) -> bool:
    value = value_of(module, node)
    if isinstance(value, ast.Call) and len(value.args) == 1:  # DataFrame(history.history)
        value = value.args[0]
    return (isinstance(value, ast.Attribute) and value.attr == "history") or dotted(node) == "logs"
