"""A TF1-era Keras optimizer takes other steps now, because its defaults or its formula changed."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit.keras_calls import add, drop, rename
from tf2migrate.edit.keras_imports import spell_home, use_legacy_optimizer
from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.keras import keras_optimizers
from tf2migrate.facts.keras.keras_conditions import trains_embedding
from tf2migrate.facts.keras.keras_optimizer_uses import shared_optimizers
from tf2migrate.facts.keras.keras_optimizers import STANDALONE_DEFAULTS, is_legacy, is_standalone
from tf2migrate.facts.keras.keras_version import in_graph, is_keras2, on_keras2
from tf2migrate.facts.models.keras_uses import Use, near_keras
from tf2migrate.rule import Dialect, Editor, Finding, Fix, Module, doubts, rule
from tf2migrate.semantic.values import argument, constant, has_star_arguments

_EMPTY_ACCUMULATOR = "initial_accumulator_value=0.0"
_OTHER_FORMULA = ("Adagrad", "Nadam", "RMSprop")


@rule("TFM423", "keras-optimizer-default")
def check(module: Module) -> Iterator[Finding]:
    for use, call, name in keras_optimizers.optimizer_calls(module):
        yield from _made(module, use, call, name)
    for node, name in keras_optimizers.named_optimizers(module):
        if near_keras(module):
            yield from _named(module, node, name)


def _made(module: Module, use: Use, call: ast.Call, name: str) -> Iterator[Finding]:
    is_tf1 = dialect_of(module) is Dialect.TF1
    epsilon = argument(call, "epsilon")
    if epsilon and constant(module, epsilon, ...) is None:
        yield Finding(
            epsilon, "epsilon=None raises at the first step", Fix("leave it out", partial(drop, call, epsilon))
        )
        return
    lost = _lost_defaults(call, name) if is_standalone(module, use) else {}
    if lost and is_tf1:
        yield Finding(call, _describe(name, lost), Fix("pass the old defaults", partial(add, call, lost)))
        return
    if lost:
        yield from doubts(module, call, _describe(name, lost))
    if is_tf1 and is_standalone(module, use) and (norm := argument(call, "clipnorm")):
        fix = Fix("pass global_clipnorm=", partial(rename, call, "clipnorm", "global_clipnorm"))
        yield Finding(norm, "Keras 2.2 clipped all gradients together; clipnorm= now clips each by itself", fix)
    if is_keras2(module, use):
        is_shared = call in shared_optimizers(module)
        # Today's optimizers ignore lr=, so a program that passes it was written for the legacy ones.
        is_older = is_tf1 or bool(module.project.fact(module.path, _passes_lr))
        needs_legacy = in_graph(module) or is_shared or (is_older and _takes_other_steps(module, name))
        if needs_legacy and not is_legacy(use):
            problem = "doesn't work in graph mode" if in_graph(module) else "takes other steps than it did"
            problem = "can train only one model" if is_shared else problem
            yield Finding(
                use.node,
                f"today's {name} {problem}",
                Fix("use the legacy one", partial(use_legacy_optimizer, use, name)),
            )


def _passes_lr(module: Module) -> bool:
    return any(argument(call, "lr") for _, call, _ in keras_optimizers.optimizer_calls(module))


def _named(module: Module, node: ast.expr, name: str) -> Iterator[Finding]:
    lost = STANDALONE_DEFAULTS.get(name, {}) if is_standalone(module) else {}
    if name == "Adagrad" and not lost and dialect_of(module) is Dialect.TF1:
        fix = Fix("make the optimizer with its old settings", partial(_construct, node, name, _EMPTY_ACCUMULATOR))
        yield Finding(node, f"named by a string, Adagrad had {_EMPTY_ACCUMULATOR}, and now has 0.1", fix)
        return
    if dialect_of(module) is not Dialect.TF1:
        yield from doubts(module, node, _describe(name, lost)) if lost else ()
    elif lost or (on_keras2(module) and not in_graph(module) and _takes_other_steps(module, name)):
        message = _describe(name, lost) if lost else f"today's {name} takes other steps than it did"
        yield Finding(
            node, message, Fix("make the optimizer with its old settings", partial(_construct, node, name, ""))
        )


def _takes_other_steps(module: Module, name: str) -> bool:
    """tf.keras's optimizers also left the rows of an embedding alone that a batch didn't use."""
    return name in _OTHER_FORMULA or (name != "Adam" and not is_standalone(module) and trains_embedding(module))


def _lost_defaults(call: ast.Call, name: str) -> dict[str, str]:
    given = {keyword.arg for keyword in call.keywords} | (
        {"learning_rate"} if call.args or argument(call, "lr") else set()
    )
    defaults = STANDALONE_DEFAULTS.get(name, {}) if not has_star_arguments(call) else {}
    return {keyword: value for keyword, value in defaults.items() if keyword not in given}


def _describe(name: str, lost: dict[str, str]) -> str:
    listed = ", ".join(f"{keyword}={value}" for keyword, value in lost.items())
    return f"standalone Keras 2.2 gave {name} {listed}, which is no longer the default"


def _construct(node: ast.expr, name: str, arguments: str, edit: Editor) -> None:
    """The next pass gives the call its other settings."""
    edit.replace(node, f"{spell_home(edit, f'optimizers.{name}', node)}({arguments})")
