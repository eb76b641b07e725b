"""A dry run that also knows `compile`, `fit` and callbacks. Keras's training step is one more traced function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from tf2migrate.facts.toggles.toggle_causes import Causes
from tf2migrate.facts.toggles.toggle_flags import SUPPORT, WeightList, is_layer, is_optimizer, may_overlap
from tf2migrate.facts.toggles.toggle_traces import Problems, Traced, TraceRun
from tf2migrate.semantic.dry.values import Call, Instance, Place, Value
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import keras_name

_BEFORE_STEP = ("on_epoch_begin", "on_train_batch_begin", "on_batch_begin")
_AFTER_STEP = ("on_train_batch_end", "on_batch_end", "on_epoch_end")


@dataclass(eq=False, repr=False)
class _TrainFunction(Traced):
    """Its site is the `compile` call, or the first `fit` of a model that was loaded compiled."""

    model: Value | None = None
    is_eager: bool = False


class FitRun(TraceRun):
    def __init__(self, home: Module, choose: Callable[[], bool], problems: Problems) -> None:
        super().__init__(home, choose, problems)
        self._stale_fits = problems.stale_fits
        self._train_functions: dict[Value, _TrainFunction] = {}
        self._compiled_after: dict[Value, set[Value]] = {}  # the models compiled since each layer's last toggle

    def toggle(self, layer: Value, value: Value, place: Place) -> None:
        super().toggle(layer, value, place)
        self._compiled_after[layer] = set()

    def report_toggle(self, traced: Traced, toggle: Place, layers: set[Value], causes: Causes) -> None:
        if not isinstance(traced, _TrainFunction) or causes.found or causes.obstacle:
            super().report_toggle(traced, toggle, layers, causes)
        elif traced.model and not traced.retraces and self._is_meant_for(traced.model, layers):
            self._stale_fits.setdefault(traced.site.node, (traced.site, toggle))

    def _is_meant_for(self, model: Value, toggled: set[Value]) -> bool:
        """Not in a GAN, which freezes one model in order to compile another, and counts on the first not to notice."""
        is_frozen = (model, False) in self.flags_of(model)
        return not is_frozen and any(self._compiled_after[layer] <= {model} for layer in toggled)

    def set_attribute(self, owner: Value, name: str, value: Value, place: Place) -> None:
        if name == "train_function" and owner in self._train_functions:
            self._train_functions[owner].traces.clear()
        super().set_attribute(owner, name, value, place)

    def call_library(self, function: Value, call: Call) -> Value:
        if function.symbol == f"{SUPPORT}.follow_toggles" and call.arguments:
            self._train_function(call.arguments[0], call).retraces = True
            self.build_over_all(call.arguments[0].member("optimizer"))
        elif function.symbol and function.symbol.endswith(".LambdaCallback"):
            return Value(made_by=function.symbol, members={**call.keywords})  # type: ignore[dict-item]
        return super().call_library(function, call)

    def call_library_method(self, receiver: Value, name: str, call: Call) -> Value:
        if name == "compile":
            self._compile(receiver, self._as_called(name, call))
        elif name in ("fit", "train_on_batch") and (is_layer(receiver) or receiver in self._train_functions):
            self._fit(receiver, self._as_called(name, call))
        elif name == "train_step" and receiver in self._train_functions:
            self._usual_train_step(receiver, call)
        elif name == "make_train_function" and receiver in self._train_functions and call.given:
            self._train_functions[receiver].traces.clear()
        else:
            return super().call_library_method(receiver, name, call)
        return Value()

    def call(self, function: Value, call: Call) -> Value:
        if function.made_by == "train_step" and function.owner:
            return self.call_method(function.owner, "train_step", call)
        return super().call(function, call)

    def _as_called(self, name: str, call: Call) -> Call:
        """Placed at `model.fit()` rather than at the `super().fit()` inside it."""
        outer = self.stack[-1] if self.stack else call.place
        is_override = getattr(getattr(outer.node, "func", None), "attr", "") == name
        return call._replace(place=outer) if is_override else call

    def _train_function(self, model: Value, call: Call) -> _TrainFunction:
        step = Value(made_by="train_step", owner=model)
        return self._train_functions.setdefault(model, _TrainFunction(site=call.place, function=step, model=model))

    def _compile(self, model: Value, call: Call) -> None:
        self.effects += 1
        self._train_functions.pop(model, None)
        eagerly, optimizer = call.argument("run_eagerly"), call.argument("optimizer", 0)
        self._train_function(model, call).is_eager = bool(eagerly and self.truth(eagerly))
        is_named = optimizer is None or optimizer.is_python
        model.members["optimizer"] = optimizer if optimizer and not is_named else Value(made_by="keras.optimizers.get")
        for layer, models in self._compiled_after.items():
            if may_overlap(layer, model):
                models.add(model)

    def _fit(self, model: Value, call: Call) -> None:
        self._train_function(model, call)
        given = call.argument("callbacks", 5)
        found = filter(_is_callback, given.contents(through_owners=False)) if given else ()
        callbacks = sorted(found, key=lambda callback: callback.serial)

        def notify(hooks: tuple[str, ...], *arguments: Value) -> None:
            for hook in hooks:
                for callback in callbacks:
                    self.call_method(callback, hook, call.passing(*arguments, Value()))

        for callback in callbacks:
            callback.members["model"] = model
        notify(("on_train_begin",))
        for epoch in self.elements(self.call(self.installed("range"), call.passing(Value())), 3 if callbacks else 1):
            notify(_BEFORE_STEP, epoch)
            function = self._train_functions[model]
            self.call(function.function if function.is_eager and function.function else function, call.passing(Value()))
            notify(_AFTER_STEP, epoch)

    def _usual_train_step(self, model: Value, call: Call) -> None:
        self.call(model, call.passing(Value(), training=self.constant(True)))
        flags, site = self.flags_of(model), self._train_functions[model].site
        self.depends_on(model, flags, site)
        if is_optimizer(model.member("optimizer")):
            self.hand_over(model.member("optimizer"), [WeightList(model, flags)], site)


def _is_callback(value: Value) -> bool:
    if isinstance(value, Instance):
        return any((keras_name(base.symbol or "") or "").startswith("callbacks.") for base in value.kind.lineage())
    return value.made_by.endswith(".LambdaCallback")
