"""What reaches Keras at one remove: a name in a parameter or a setting, and a class that is passed around."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tf2migrate.api import keras_results, keras_table
from tf2migrate.api.keras_results import Origin, Target, Verdict
from tf2migrate.facts.era.dialect import Dialect, dialect_of
from tf2migrate.facts.keras.keras_optimizers import (
    STANDALONE_DEFAULTS,
    is_standalone,
    optimizer_arguments,
    optimizer_classes,
)
from tf2migrate.facts.keras.keras_sites import OLD_DEFAULTS, naming_arguments, sites
from tf2migrate.facts.models.keras_uses import V1_KERAS, Cause, keras_uses, near_keras
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import call_receiving, constant, dotted, has_star_arguments, is_asked_for

TAKE_OTHER_STEPS = frozenset(name.lower() for name in (*STANDALONE_DEFAULTS, "RMSprop"))
_GATED = frozenset(("gru", "grucell", "lstm", "lstmcell"))


class Choice(NamedTuple):
    node: ast.expr
    names: list[str]  # those that the code shows, also inside a list or a dictionary
    is_open: bool  # it may also come from the command line, a file or a caller that can't be seen

    def may_be(self, names: frozenset[str]) -> bool:
        return self.is_open or any(name.lower() in names for name in self.names)


def choice_at(module: Module, node: ast.expr) -> Choice:
    """Empty for one name that is written out in place, and for an object."""
    is_made_here = (module.called(node) or "").startswith(("keras", "tensorflow", "tf_keras", "tf1_support"))
    if isinstance(constant(module, node, ...), str | None) or is_made_here or module.symbol(node):
        return Choice(node, [], is_open=False)
    found = [flow.sources(module, node, path) for path in ((), flow.EACH, flow.VALUE)]
    words = {made.value for each in found for _, made in each.sites if isinstance(made, ast.Constant)}
    return Choice(node, sorted(word for word in words if isinstance(word, str)), not found[0].complete)


def is_called_elsewhere(module: Module, name: ast.AST) -> bool:
    """Whether a class is passed on, to be called under another name or through `functools.partial`."""
    if module.call_of(name):
        return False
    return any(
        home.call_of(copy) or home.called(call_receiving(home, copy)) == "functools.partial"
        for home, copy in flow.copies(module, name)
    )


def is_inspected(module: Module, name: ast.AST) -> bool:
    """Whether code asks which class this is, so that a function can't take its place."""
    for home, copy in flow.copies(module, name):
        holder = home.parent(copy)
        is_compared = isinstance(holder, ast.Compare) and None not in (
            constant(home, each, ...) for each in holder.comparators
        )
        if is_asked_for(home, copy) or is_compared or isinstance(holder, ast.Attribute | ast.ClassDef):
            return True
    return False


def chosen_optimizers(module: Module, in_graph: bool = False) -> Iterator[Choice]:
    """The names and classes that may make an optimizer whose steps have changed, where no call shows its settings."""
    for node in optimizer_arguments(module) if near_keras(module) else ():
        if (choice := choice_at(module, node)).may_be(TAKE_OTHER_STEPS):
            yield choice._replace(names=[name for name in choice.names if name.lower() in TAKE_OTHER_STEPS])
    for use, name in optimizer_classes(module):
        call = module.call_of(use.node)
        clips = is_standalone(module, use) and program_says(module, "clipnorm=", "'clipnorm'")
        if call and has_star_arguments(call):
            is_hidden = clips or (name in STANDALONE_DEFAULTS and is_standalone(module, use))
        else:
            has_changed = clips or in_graph or name.lower() in TAKE_OTHER_STEPS
            is_hidden = has_changed and is_called_elsewhere(module, use.node)
        if is_hidden and not _is_restored(module, use.node):
            yield Choice(use.node, [name], is_open=False)  # type: ignore[arg-type]
    for call in _looked_up(module, "optimizers"):
        if not _is_restored(module, call):
            yield Choice(call, [], is_open=True)


def chosen_recurrent_layers(module: Module) -> Iterator[ast.expr]:
    """The `layers` in each `getattr(layers, name)` that may give an LSTM or a GRU."""
    for call in _looked_up(module, "layers"):
        if str(constant(module, call.args[1])).lower() in _GATED or choice_at(module, call.args[1]).may_be(_GATED):
            yield call.args[0]


def choice_causes(module: Module, origin: Origin) -> Iterator[Cause]:
    is_tf1 = dialect_of(module) is Dialect.TF1
    for choice in chosen_optimizers(module) if is_tf1 else ():
        yield Cause(choice.node, "an optimizer chosen at run time", "may take other steps on Keras 3")
    for layers in chosen_recurrent_layers(module) if is_tf1 else ():
        yield Cause(layers, "a layer chosen at run time", "may have other defaults on Keras 3")
    for site in (site for site in sites(module) if site.name in OLD_DEFAULTS):
        if has_star_arguments(site.call) if site.call else is_called_elsewhere(module, site.node):
            yield Cause(site.node, f"the defaults of {site.leaf}", "are others on Keras 3")
    for family, node, _ in naming_arguments(module):
        _, names, is_open = choice_at(module, node)
        if is_open and family == "activations" and is_tf1:
            yield Cause(node, "an activation chosen at run time", "may be hard_sigmoid, which Keras 3 has changed")
        for word in names:
            verdicts = keras_results.verdicts(keras_table.home(f"{family}.{word}"), origin, Target.KERAS3)
            if verdicts.get("by name", Verdict.EQUAL) is not Verdict.EQUAL:
                yield Cause(node, f"the name {word}", "means something else, or nothing, on Keras 3")


def _looked_up(module: Module, home: str) -> Iterator[ast.Call]:
    for use in keras_uses(module):
        call = call_receiving(module, use.node) if use.home == home else None
        is_old_layer = home == "layers" and use.root == V1_KERAS
        if call and dotted(call.func) == "getattr" and call.args[1:] and call.args[0] is use.node and not is_old_layer:
            yield call


def _is_restored(module: Module, node: ast.AST) -> bool:
    return (module.called(module.parent(node)) or "").startswith("tf1_support.keras_optimizers.")
