"""Everything that can be compared between two recordings, in the order in which it happened."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tf2migrate.verify import distance
from tf2migrate.verify.alignment import pair_values
from tf2migrate.verify.distance import Gap, Sketch
from tf2migrate.verify.initializers import between_initializers
from tf2migrate.verify.loss_weights import reweighted
from tf2migrate.verify.options import Tolerance
from tf2migrate.verify.recording import Recording, Stage, Value, Variable
from tf2migrate.verify.tree import Place

Kind = Literal["variable", "initializer", "start", "value", "weights", "steps", "order"]


class Check(NamedTuple):
    kind: Kind
    name: str
    step: int  # the number of updates so far
    gap: Gap
    series: Hashable  # the same for one variable or value at every step
    old_place: Place | None = None
    new_place: Place | None = None
    old_inputs: tuple[Place, ...] = ()
    new_update: Place | None = None
    size: int = 0  # of a trainable variable that moved
    is_gradient: bool = False

    @property
    def is_residue(self) -> bool:
        """Whether it is a gradient that differs by less than the rounding of the larger ones beside it."""
        return self.is_gradient and self.gap.too_large and self.gap.relative < Tolerance().relative


@dataclass
class Comparison:
    checks: list[Check] = field(default_factory=list)
    steps: int = 0
    variables: list[tuple[Variable, Variable]] = field(default_factory=list)
    values: list[tuple[int, Value, Value]] = field(default_factory=list)
    unpaired_values: list[Value] = field(default_factory=list)
    unpaired_variables: list[Variable] = field(default_factory=list)
    unchecked_initializers: list[Variable] = field(default_factory=list)
    laid_out_differently: bool = False

    @property
    def differences(self) -> list[Check]:
        return [check for check in self.checks if check.gap.too_large]


def compare(old: Recording, new: Recording, tolerance: Tolerance) -> Comparison:
    return _Comparer(old, new, tolerance).run()


class _Comparer:
    def __init__(self, old: Recording, new: Recording, tolerance: Tolerance) -> None:
        self.old, self.new, self.tolerance = old, new, tolerance
        self.result = Comparison(steps=min(old.updates, new.updates))
        self.result.variables = [(old.variables[v.partner], v) for v in new.variables if v.partner is not None]
        self._started: set[int] = set()
        kinds = [{step.kind for stage in side.stages for step in stage.steps} for side in (old, new)]
        self._are_sessions = kinds[0] == {"session"} and kinds[1] <= {"session"} and self._all_in_graphs(new)

    def run(self) -> Comparison:
        self._unpaired_variables()
        for old, new in self.result.variables:
            self._declaration(old, new)
        for old, new in self.result.variables:
            self._initializer(old, new)
        spare: list[Value] = []
        for step, (old_stage, new_stage) in enumerate(zip(self.old.stages, self.new.stages, strict=False)):
            pairs, spare = pair_values(old_stage, new_stage, spare, self.tolerance)
            weights = (old_stage.weights, new_stage.weights) if old_stage.weights and new_stage.weights else None
            if weights:
                self._starts(step - 1, *weights)
            # What a training step returns is computed before its update.
            self._values(step, [pair for pair in pairs if pair[0].step.updates], old_stage, new_stage)
            for term, now, gap in reweighted(old_stage.terms, new_stage.terms, self.tolerance):
                series = "term", term.name
                self.result.checks.append(Check("value", term.name, step, gap, series, term.place, now.place))
            self._gradients(step, old_stage, new_stage)
            if weights:
                self._weights(step, *weights, old_stage, new_stage)
            self._values(step, [pair for pair in pairs if not pair[0].step.updates], old_stage, new_stage)
        self._ending()
        if self.old.shuffles and not self.new.shuffles:
            gap = distance.mismatch("the original shuffles it, and the migrated program doesn't")
            self.result.checks.append(Check("order", "", 0, gap, "order", self.old.shuffle_place))
        return self.result

    @staticmethod
    def _all_in_graphs(recording: Recording) -> bool:
        return all(variable.in_graph for variable in recording.variables)

    def _note(self, kind: Kind, old: Variable | None, new: Variable | None, step: int, gap: Gap) -> None:
        named = old or new
        assert named
        series = kind, named.index, old is None
        places = old.place if old else None, new.place if new else None
        self.result.checks.append(Check(kind, named.name, step, gap, series, *places))

    def _unpaired_variables(self) -> None:
        paired = {variable for pair in self.result.variables for variable in pair}
        lost = [variable for variable in self.old.variables if variable not in paired]
        gained = [variable for variable in self.new.variables if variable not in paired and self.old.ending != "idle"]
        self.result.unpaired_variables = lost + gained
        lost = [variable for variable in lost if self._matters(variable, self.old, self.new)]
        gained = [variable for variable in gained if self._matters(variable, self.new, self.old)]
        for variable in lost:
            self._note("variable", variable, None, 0, distance.mismatch(f"{_summary(variable)} has no counterpart now"))
        for variable in gained:
            self._note("variable", None, variable, 0, distance.mismatch(f"{_summary(variable)} is new"))
        # Such as an RNN cell's one kernel, which Keras keeps as two.
        if lost and gained and any(variable.from_keras for variable in gained):
            self.result.laid_out_differently = _size(lost, self.old) == _size(gained, self.new)

    def _matters(self, variable: Variable, side: Recording, other: Recording) -> bool:
        """Whether the other side should have this variable too."""
        if variable.initial is None and any(variable.name == each.name for each in other.variables):
            return False  # one more copy of a model, restored from a checkpoint
        if variable.from_keras and variable.name.endswith("/biased"):
            return False  # standalone Keras's running sum behind a moving statistic, which is itself compared
        if variable.trainable and variable.in_graph:
            return variable.used or (self._all_in_graphs(side) and self._all_in_graphs(other))
        # Eager code shows no graph, so a variable is known to be in use only once it changes.
        first, last = side.first_weights.get(variable.index), side.last_weights.get(variable.index)
        if first is None or last is None or first.fields == last.fields:
            return False
        return variable.trainable or (last.kind == "float" and last.size > 1 and side is self.old)

    def _declaration(self, old: Variable, new: Variable) -> None:
        # A graph's names and counters are in its checkpoints. Keras and eager code name variables in their own way.
        exact = old.in_graph and new.in_graph and not old.from_keras and not new.from_keras
        changes = []
        if exact and old.name != new.name:
            changes.append(f"it is named {new.name} now, so checkpoints won't load")
        if old.shape != new.shape:
            changes.append(f"its shape {tuple(old.shape or ())} became {tuple(new.shape or ())}")
        if old.dtype != new.dtype and (exact or "float" in old.dtype):
            changes.append(f"its dtype {old.dtype} became {new.dtype}")
        if old.trainable != new.trainable and (exact or not (old.from_keras or new.from_keras)):
            changes.append("it is trainable now" if new.trainable else "it is no longer trainable")
        self._note("variable", old, new, 0, distance.mismatch("; ".join(changes)) if changes else distance.NONE)

    def _initializer(self, old: Variable, new: Variable) -> None:
        if old.initial and new.initial and old.shape == new.shape:
            gap = between_initializers(old.initial, new.initial, self.tolerance)
            if gap is None:
                self.result.unchecked_initializers.append(old)
            else:
                self._note("initializer", old, new, 0, gap)

    def _starts(self, step: int, weights: dict[int, Sketch], new_weights: dict[int, Sketch]) -> None:
        """Weights that were loaded or assigned before training."""
        for old, new in self.result.variables:
            if old.trainable and old.index in weights and new.index in new_weights and old.index not in self._started:
                self._started.add(old.index)
                first = self.old.first_weights[old.index], self.new.first_weights[new.index]
                self._note("start", old, new, step, distance.between_values(*first, self.tolerance))

    def _gradients(self, step: int, stage: Stage, new_stage: Stage) -> None:
        checks = []
        for (index, turn), gradient in new_stage.gradients.items():
            new = self.new.variables[index]
            if new.partner is not None and (own := stage.gradients.get((new.partner, turn))):
                old = self.old.variables[new.partner]
                gap = distance.between_gradients(own.sketch, gradient.sketch, own.scale, self.tolerance)
                check = self._of_update(old, new, step, gap, stage, new_stage)
                checks.append(
                    check._replace(series=("gradient", old.index, turn), size=own.sketch.size, is_gradient=True)
                )
        self.result.checks += sorted(checks, key=lambda check: -check.gap.relative)

    @staticmethod
    def _of_update(old: Variable, new: Variable, step: int, gap: Gap, stage: Stage, new_stage: Stage) -> Check:
        updated_at = stage.places.get(old.index)
        inputs, update = (updated_at,) if updated_at else (), new_stage.places.get(new.index) or new_stage.place
        return Check("weights", old.name, step, gap, ("weights", old.index), old.place, new.place, inputs, update)

    def _weights(
        self, step: int, weights: dict[int, Sketch], new_weights: dict[int, Sketch], stage: Stage, new_stage: Stage
    ) -> None:
        checks = []
        for old, new in self.result.variables:
            if old.index not in weights or new.index not in new_weights:
                continue
            now, new_now = weights[old.index], new_weights[new.index]
            if old.trainable:
                start, new_start = self.old.first_weights[old.index], self.new.first_weights[new.index]
            elif old.initial:
                start = new_start = Sketch(old.initial["own"])
            else:
                start = new_start = self.old.first_weights[old.index]
            gap = distance.between_updates((start, now), (new_start, new_now), step, self.tolerance)
            size = now.size if old.trainable and now.fields != start.fields else 0
            checks.append(self._of_update(old, new, step, gap, stage, new_stage)._replace(size=size))
        self.result.checks += sorted(checks, key=lambda check: -check.gap.relative)

    def _values(self, step: int, pairs: list[tuple[Value, Value | None]], stage: Stage, new_stage: Stage) -> None:
        for old, new in pairs:
            if new is not None:
                gap = distance.between_values(old.sketch, new.sketch, self.tolerance)
                self.result.values.append((step, old, new))
            elif not old.step.direct or new_stage.has_gap or self.new.ending == "raised":
                continue
            elif self._are_sessions and (self.result.values or self.result.variables) and not stage.has_gap:
                gap = distance.mismatch("it is no longer computed")
            else:
                self.result.unpaired_values.append(old)
                continue
            series = old.name, old.place, old.position
            place = new.place if new else None
            self.result.checks.append(Check("value", old.name, step, gap, series, old.place, place, tuple(old.inputs)))

    def _ending(self) -> None:
        old, new, steps = self.old, self.new, self.result.steps
        if {old.ending, new.ending} & {"idle", "raised"} and (old.ending == "idle" or new.updates <= old.updates):
            return
        if (old.updates, old.ending) != (new.updates, new.ending):
            counts = [f"{'more than ' * (side.ending == 'stopped')}{side.updates}" for side in (old, new)]
            gap = distance.mismatch(f"the original makes {counts[0]}, and the migrated program {counts[1]}")
            places = old.stages[-1].place, new.stages[-1].place
            self.result.checks.append(Check("steps", "", steps + 1, gap, "steps", *places))
        elif old.ending == "finished":
            self._starts(steps, old.last_weights, new.last_weights)
            self._weights(steps, old.last_weights, new.last_weights, Stage(), Stage())


def _summary(variable: Variable) -> str:
    return f"this {'trainable ' * variable.trainable}{variable.dtype} variable of shape {tuple(variable.shape or ())}"


def _size(variables: list[Variable], side: Recording) -> int:
    return sum(side.last_weights[each.index].size for each in variables if each.index in side.last_weights)
