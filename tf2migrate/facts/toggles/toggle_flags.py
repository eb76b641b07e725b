"""A dry run that knows Keras: `.trainable` flags, weight lists and optimizers."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tf2migrate.semantic.dry.run import DryRun
from tf2migrate.semantic.dry.values import Call, Class, Function, Instance, Partial, Place, Value
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import keras_name

SUPPORT = "tf1_support.retrace"
VARIABLES = ("tensorflow.Variable", "tensorflow.get_variable")
_FLAG_LISTS = ("trainable_variables", "trainable_weights", "non_trainable_variables", "non_trainable_weights")
_LAYER_NAMES = ("layers.", "models.", "applications.", "Model", "Sequential", "Layer")

# The flags that bear on one model, in the order that they were set. Empty means all trainable.
Flags = tuple[tuple[Value, bool], ...]


class WeightList(NamedTuple):
    """Marks a value that holds a model's weights, as they were listed under these flags."""

    model: Value
    flags: Flags
    is_complete: bool = False  # frozen weights included


@dataclass
class LateWeights:
    """An optimizer that meets weights which it was not built with."""

    optimizer: Value
    built_with: list[WeightList]
    built_at: Place
    names: list[tuple[Place, dict[Value, str]]]  # see `names_in_reach`
    models: dict[Value, None] = field(default_factory=dict)  # whose weights it lacks


def is_layer(value: Value) -> bool:
    if isinstance(value, Instance):
        return any(_names_layer(base.symbol or "") for base in value.kind.lineage())
    return _names_layer(value.made_by) and not value.made_by.endswith(".Input")


def _names_layer(symbol: str) -> bool:
    return (keras_name(symbol) or "").startswith(_LAYER_NAMES) or symbol == "tensorflow_hub.KerasLayer"


def is_inside(part: Value, whole: Value) -> bool:
    return not whole.contents(through_owners=False).isdisjoint(part.owners())


def may_overlap(one: Value, other: Value) -> bool:
    """Whether two layers or models may share a weight."""
    if one in other.owners() or other in one.owners():
        return True
    shared = one.contents(through_owners=True) & other.contents(through_owners=True)
    return any(is_layer(value) or value in one.owners() or value in other.owners() for value in shared)


class FlagRun(DryRun):
    interesting_words = (".trainable", "tf.function", "apply_gradients")

    def __init__(self, home: Module, choose: Callable[[], bool], late_weights: dict[ast.AST, LateWeights]) -> None:
        super().__init__(home, choose)
        self._late_weights = late_weights
        self._flags: dict[Value, bool] = {}
        self._toggles: list[tuple[Value, Place]] = []
        self._born_frozen: set[Value] = set()
        self._built: dict[Value, LateWeights | None] = {}  # None: over everything

    def flags_of(self, model: Value) -> Flags:
        self.effects += 1
        self.count_step(5 * len(self._flags))
        flags = [(layer, flag) for layer, flag in self._flags.items() if may_overlap(layer, model)]
        # Unfreezing changes nothing, unless something that overlaps was frozen.
        return tuple(
            entry for index, entry in enumerate(flags) if not entry[1] or self._was_frozen(entry[0], flags[:index])
        )

    def _was_frozen(self, layer: Value, flags: Iterable[tuple[Value, bool]]) -> bool:
        frozen = [*self._born_frozen, *(other for other, flag in flags if not flag)]
        return any(may_overlap(layer, other) for other in frozen)

    def last_toggle(self, model: Value) -> Place | None:
        return next((place for layer, place in reversed(self._toggles) if may_overlap(layer, model)), None)

    def toggle(self, layer: Value, value: Value, place: Place) -> None:
        self.effects += 1
        self.count_step(len(self._flags))
        inside = layer.contents(through_owners=False)
        self._flags = {other: flag for other, flag in self._flags.items() if inside.isdisjoint(other.owners())}
        self._flags[layer] = self.truth(value)
        self._toggles.append((layer, place))

    def is_opaque(self, value: Value) -> bool:
        return super().is_opaque(value) and not is_layer(value)

    def depends_on(self, model: Value, flags: Flags, place: Place) -> None:
        """Called whenever what the program does depends on flags."""

    def set_attribute(self, owner: Value, name: str, value: Value, place: Place) -> None:
        if name == "trainable" and _has_flag(owner):
            self.toggle(owner, value, place)
            return
        super().set_attribute(owner, name, value, place)

    def attribute(self, owner: Value, name: str, place: Place) -> Value:
        found = super().attribute(owner, name, place)
        is_complete = name in ("weights", "variables")
        if found.owner is not owner or not (is_complete or name in _FLAG_LISTS or name == "trainable"):
            return found
        flags = () if is_complete else self.flags_of(owner)
        if not is_complete:
            self.depends_on(owner, flags, place)
        if name == "trainable" and not flags:
            return self.constant(owner not in self._born_frozen)
        if name == "trainable" and flags[-1][0] in owner.owners():
            return self.constant(flags[-1][1])
        value = self.computed((name, flags), [owner])
        value.is_python = name == "trainable"
        if value.is_python:
            return value
        return Value(parts=[value], marks=frozenset([WeightList(owner, flags, is_complete)]))

    def result_of(self, function: Value, call: Call) -> Value:
        result = super().result_of(function, call)
        self._note_birth(result, call)
        return result

    def _note_birth(self, made: Value, call: Call) -> None:
        trainable = call.argument("trainable")
        is_frozen = trainable.constant is not True if trainable else made.made_by.endswith(".KerasLayer")
        if is_frozen and is_layer(made):
            self._born_frozen.add(made)

    def call_library(self, function: Value, call: Call) -> Value:
        if function.symbol == f"{SUPPORT}.build_over" and call.arguments:
            self.build_over_all(call.arguments[0])
        return super().call_library(function, call)

    def call_library_method(self, receiver: Value, name: str, call: Call) -> Value:
        if name == "get_layer":
            return receiver.member((name, *call.given))
        if name == "__init__":
            self._note_birth(receiver, call)
        elif name in ("apply_gradients", "apply", "minimize", "build") and is_optimizer(receiver):
            self.hand_over(receiver, weight_lists(call.given), call.place)
        return super().call_library_method(receiver, name, call)

    def build_over_all(self, optimizer: Value) -> None:
        self._built.setdefault(optimizer, None)

    def hand_over(self, optimizer: Value, lists: list[WeightList], place: Place) -> None:
        if optimizer not in self._built:
            self._built[optimizer] = LateWeights(optimizer, lists, place, self.names_in_reach(place)) if lists else None
        if built := self._built[optimizer]:
            built.models.update({listed.model: None for listed in lists if self._is_new(listed, built.built_with)})
            known = self._late_weights.get(built.built_at.node)
            if len(built.models) > len(known.models if known else ()):
                self._late_weights[built.built_at.node] = built

    def _is_new(self, listed: WeightList, built_with: list[WeightList]) -> bool:
        overlapping = [old for old in built_with if may_overlap(old.model, listed.model)]
        if not overlapping:
            return all(_is_known(each.model) for each in [listed, *built_with])
        if any(old.is_complete and is_inside(listed.model, old.model) for old in overlapping):
            return False
        if len(built_with) == 1 and _is_larger(listed.model, overlapping[0].model) and not listed.flags:
            return True
        return any(self._was_unfrozen(old.flags, listed) for old in overlapping if not old.is_complete)

    def _was_unfrozen(self, before: Flags, listed: WeightList) -> bool:
        frozen_now = [layer for layer, flag in listed.flags if not flag]
        thawed = [layer for layer, flag in before if not flag and may_overlap(layer, listed.model)]
        if any(not any(is_inside(layer, other) for other in frozen_now) for layer in thawed):
            return True
        return any(self._was_frozen(entry[0], before) for entry in listed.flags if entry[1] and entry not in before)


def weight_lists(values: Iterable[Value]) -> list[WeightList]:
    found = {mark for value in values for mark in value.marks if isinstance(mark, WeightList)}
    return sorted(found, key=lambda listed: (listed.model.serial, len(listed.flags)))


def _has_flag(value: Value) -> bool:
    """Whether `.trainable` may be Keras's flag, and not some other attribute of that name."""
    if isinstance(value, Instance):
        return is_layer(value)
    return is_layer(value) or not (value.made_by or value.symbol or isinstance(value, Class | Function | Partial))


def _is_known(model: Value) -> bool:
    return is_layer(model) or model.made_by in VARIABLES


def _is_larger(whole: Value, part: Value) -> bool:
    """Whether `whole` holds `part` and some other layer with weights."""
    others = whole.contents(through_owners=False) - part.contents(through_owners=False) - {whole}
    weighted = (".Dense", "Conv1D", "Conv2D", "Conv3D", ".Embedding", ".LSTM", ".GRU")
    return _is_known(part) and is_inside(part, whole) and any(other.made_by.endswith(weighted) for other in others)


def is_optimizer(value: Value) -> bool:
    name = keras_name(value.made_by) or value.made_by.removeprefix("tensorflow.")
    return name.endswith(".LossScaleOptimizer") or (name.startswith("optimizers.") and ".legacy." not in name)
