"""A dry run that compares each model's flags at `compile` with those at its training calls."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator

from tf2migrate.facts.models.keras_models import TRAINING_METHODS
from tf2migrate.facts.toggles.mismatch import Mismatch
from tf2migrate.facts.toggles.toggle_flags import is_layer
from tf2migrate.semantic.dry.run import DryRun
from tf2migrate.semantic.dry.values import Call, Place, Value
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import last_word

Flags = dict[Value, bool | None]  # None: not known


class CompileRun(DryRun):
    interesting_words = (".trainable", "compile", *TRAINING_METHODS)

    def __init__(self, home: Module, choose: Callable[[], bool]) -> None:
        super().__init__(home, choose)
        self.agreeing: set[ast.Call] = set()
        self.toggled: set[tuple[ast.AST, Value | None]] = set()  # None: some of a model's layers
        self.trained_as: set[tuple[ast.Call, bool | None]] = set()  # by the call that makes the layer
        self._flags: Flags = {}
        self._compiled: dict[Value, tuple[Flags, Module]] = {}
        self._trained: dict[Value, set[ast.AST]] = {}  # the calls that have trained each model
        self._differing: list[tuple[Value, Mismatch]] = []
        self._made_at: dict[Value, ast.Call] = {}
        self._layers: dict[Value, list[Value]] = defaultdict(list)

    def mismatches(self) -> Iterator[Mismatch]:
        for part, found in self._differing:
            seen = [self._compiled[model][0] for model in self._trained]
            is_shared = part in self._trained and sum(part in flags for flags in seen) > 1
            was_other = any(flags.get(part) is (not found.compiled_as) for flags in seen)
            is_gan = is_shared and found.compiled_as is found.is_whole_model
            yield found._replace(is_adversarial=is_gan or (found.is_first_step and was_other))

    def toggles_one_part(self) -> bool:
        return len({part for _, part in self.toggled} | {part for part, _ in self._differing}) <= 1

    def is_opaque(self, value: Value) -> bool:
        return super().is_opaque(value) and not any(map(is_layer, value.contents(through_owners=False)))

    def result_of(self, function: Value, call: Call) -> Value:
        made = super().result_of(function, call)
        self._made_at[made] = call.place.node
        if made.made_by.endswith(".Sequential") and call.given:
            self._add_layers(made, call.given[0].items or [])
        return made

    def _add_layers(self, model: Value, added: list[Value]) -> None:
        """A Sequential doesn't list its input among its layers."""
        self._layers[model] += [each for each in added if not each.made_by.endswith((".Input", ".InputLayer"))]

    def attribute(self, owner: Value, name: str, place: Place) -> Value:
        found = super().attribute(owner, name, place)
        if found.owner is owner and name in ("output", "outputs"):
            return Value(parts=[owner])
        for at, layer in enumerate(layers := self._layers[owner] if name == "layers" else []):
            found.members[self.constant(at)] = found.members[self.constant(at - len(layers))] = layer
        return found

    def set_attribute(self, owner: Value, name: str, value: Value, place: Place) -> None:
        if name != "trainable":
            super().set_attribute(owner, name, value, place)
            return
        self.effects += 1
        model = owner.owner and owner.owner.owner if _sets_every_layer(place) else None
        self.toggled.add((place.node, None if model else owner))
        whole = model or owner
        for part in self._contents(whole):
            if part is whole or is_layer(part) or part in self._compiled:
                self._flags[part] = value.constant if isinstance(value.constant, bool) else None

    def _contents(self, whole: Value) -> set[Value]:
        return whole.contents(through_owners=False)

    def call_library_method(self, receiver: Value, name: str, call: Call) -> Value:
        if name == "add":
            self._add_layers(receiver, call.given[:1])
        elif name == "compile" and not receiver.symbol:
            self.effects += 1
            flags = {part: self._flags.get(part, True) for part in self._contents(receiver)}
            self._compiled[receiver] = flags, call.place.module
            self._trained.get(receiver, set()).clear()
        elif name in TRAINING_METHODS and receiver in self._compiled:
            self.effects += 1
            self._train(receiver, call.place)
        return super().call_library_method(receiver, name, call)

    def _train(self, model: Value, place: Place) -> None:
        (flags, compiled_in), is_first_step = self._compiled[model], model not in self._trained
        now = {part: self._flags.get(part, True) for part in flags}
        self.trained_as.update(
            (self._made_at[part], each[part]) for part in flags.keys() & self._made_at for each in (flags, now)
        )
        here = next((each for each in (place, *self.stack[::-1]) if each.module is self.home), place)
        calls = self._trained.setdefault(model, set())
        # A later round of a loop runs what the first one traced.
        if here.node in calls or not isinstance(here.node, ast.Call):
            return
        calls.add(here.node)
        if place.module is not self.home and (place.module is compiled_in or here is place):
            return  # that module answers for itself
        changed = {part for part, was in flags.items() if {was, now[part]} == {True, False}}
        outermost = changed - {inner for part in changed for inner in self._contents(part) - {part}}
        names = self.names_in_reach(place)[0][1] if changed and here is place else {}
        for part in sorted(outermost, key=lambda part: part.serial):
            found = Mismatch(here.node, names.get(part), bool(flags[part]), part is model, is_first_step)
            self._differing.append((part, found))
        if not changed:
            self.agreeing.add(here.node)


def _sets_every_layer(toggle: Place) -> bool:
    """`for layer in model.layers: layer.trainable = ...` comes to setting the model's flag."""
    loop = toggle.module.parent(toggle.module.statement(toggle.node))
    is_over_layers = isinstance(loop, ast.For) and last_word(loop.iter) == "layers"
    return is_over_layers and last_word(loop.target) == last_word(getattr(toggle.node, "value", None))  # type: ignore[union-attr]
