"""A generator's batches are lists, or its number of steps is a fraction."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.facts.keras.keras_evidence import written_for_keras2
from tf2migrate.facts.keras.keras_model_causes import FEEDING_METHODS, is_fed_model
from tf2migrate.facts.libraries.number_kinds import Kind, kind_of
from tf2migrate.facts.libraries.python_version import ran_on_python2
from tf2migrate.facts.models.keras_uses import near_keras
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.rule import Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.values import argument, call_receiving, last_word, value_of

_GIVE_BATCHES = ("__getitem__", "__next__", "next")
_STEPS = ("steps", "steps_per_epoch", "validation_steps")


@rule("TFM432", "keras-batch-form")
def check(module: Module) -> Iterator[Finding]:
    for call in module.method_calls(*FEEDING_METHODS):
        by_position = call.args[1:2] if last_word(call.func).endswith("_generator") else []
        for steps in (*by_position, *filter(None, (argument(call, name) for name in _STEPS))):
            if _is_fraction(module, steps) and is_fed_model(module, call) and _is_old(module):
                message = "Keras rounded a fraction of steps up; now it raises, or divides the loss by the fraction"
                yield Finding(steps, message, Fix("round it up", partial(_round_up, steps)))
    for batch in _lists_in_feeders(module):
        if _is_trained_on(module, batch):
            message = "Keras took this list for inputs and targets, and now takes a list for inputs"
            yield Finding(batch, message, Fix("make it a tuple", partial(_as_tuple, batch)))


def _lists_in_feeders(module: Module) -> list[ast.List]:
    """Those of a batch's length, in a generator or in a class that is indexed or iterated."""
    feeders: set[ast.AST | None] = {module.function(node) for node in module.nodes(ast.Yield)}
    feeders |= {module.parent(each) for each in module.nodes(ast.FunctionDef) if each.name in _GIVE_BATCHES}
    if not feeders or not program_says(module, ".fit_generator(", ".evaluate_generator("):
        return []
    lists = (node for node in module.nodes(ast.List) if len(node.elts) in (2, 3) and type(node.ctx) is ast.Load)
    return [node for node in lists if not feeders.isdisjoint(module.ancestors(node))]


def _is_old(module: Module) -> bool:
    return near_keras(module) and written_for_keras2(module)


def _is_fraction(module: Module, steps: ast.expr) -> bool:
    made = value_of(module, steps)
    if isinstance(made, ast.BinOp) and isinstance(made.op, ast.Div):
        return not ran_on_python2(module) or kind_of(module, steps) is Kind.FLOAT
    is_whole = bool(flow.makers(module, steps) & {"math.ceil", "math.floor"})  # floats only on Python 2
    return not is_whole and kind_of(module, steps) is Kind.FLOAT


def _is_trained_on(module: Module, batch: ast.List) -> bool:
    """For `predict_generator`, a list is the inputs."""
    holders = (each for each in flow.sinks(module, batch).values if len(each.path) == 1)
    calls = (call_receiving(each.module, each.node) for each in holders)
    return any(call and last_word(call.func) in ("fit_generator", "evaluate_generator") for call in calls)


def _round_up(steps: ast.expr, edit: Editor) -> None:
    edit.wrap(steps, f"{edit.name('math.ceil', steps)}(", ")")


def _as_tuple(batch: ast.List, edit: Editor) -> None:
    start, end = edit.module.span(batch)
    edit.replace_range(start, start + 1, "(")
    edit.replace_range(end - 1, end, ")")
