"""A run, as the probe wrote it down."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tf2migrate.verify.distance import Sketch
from tf2migrate.verify.tree import Place


class Value(NamedTuple):
    """Something that left TensorFlow: a fetch, a function's result, a tensor read, a result of a Keras model."""

    sketch: Sketch
    name: str
    place: Place | None  # where it was made
    inputs: list[Place]  # the lines that it was computed from, where a graph shows them
    step: "Step"
    position: int


@dataclass(eq=False)
class Step:
    kind: str
    place: Place | None
    direct: bool  # the user's own code asked for it
    updates: bool
    values: list[Value] = field(default_factory=list, repr=False)


class Gradient(NamedTuple):
    sketch: Sketch
    scale: float  # the typical element of the largest gradient that the optimizer was given with it


class Term(NamedTuple):
    """A loss is the sum of each term's weight times its value."""

    name: str
    place: Place | None
    weight: float
    value: float


@dataclass
class Stage:
    """An update of the weights, and what the program did before the next. The first has no update."""

    place: Place | None = None
    places: dict[int, Place | None] = field(default_factory=dict)  # by variable: the line that updated it
    weights: dict[int, Sketch] | None = None  # None where a long run is kept thinly
    steps: list[Step] = field(default_factory=list)
    has_gap: bool = False
    terms: list[Term] = field(default_factory=list)
    gradients: dict[tuple[int, int], Gradient] = field(default_factory=dict)  # by variable and turn, in lockstep


@dataclass(eq=False)
class Variable:
    index: int
    name: str
    shape: list[int | None] | None
    dtype: str
    trainable: bool
    in_graph: bool
    from_keras: bool
    place: Place | None
    used: bool
    initial: dict[str, Any] | None = None
    partner: int | None = None


@dataclass(eq=False)
class Recording:
    folder: Path
    variables: list[Variable] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=lambda: [Stage()])
    first_weights: dict[int, Sketch] = field(default_factory=dict)
    last_weights: dict[int, Sketch] = field(default_factory=dict)
    ending: str | None = None  # finished, raised, stopped (enough updates) or idle (too long without one)
    expects_training: bool = False
    trains_in_threads: bool = False
    shuffles: bool = False
    shuffle_place: Place | None = None
    fault: str | None = None  # a traceback of the probe's own

    @property
    def updates(self) -> int:
        return len(self.stages) - 1


def read_recording(folder: Path) -> Recording:
    recording = Recording(folder)
    if (folder / "events.jsonl").exists():
        with (folder / "events.jsonl").open() as file:
            for line in file:
                if line.endswith("\n"):
                    _add(recording, json.loads(line))
    if recording.ending:
        for fields in json.loads((folder / "variables.json").read_text()):
            recording.variables.append(Variable(**{**fields, "place": _place(fields["place"])}))
    return recording


def _add(recording: Recording, event: dict[str, Any]) -> None:
    stage = recording.stages[-1]
    match event["event"]:
        case "update":
            places = {int(index): _place(place) for index, place in event["places"].items() if index.isdecimal()}
            terms = [Term(name, _place(place), *numbers) for name, place, *numbers in event["terms"]]
            recording.stages.append(Stage(_place(event["place"]), places, terms=terms))
        case "weights":
            changed = {int(index): Sketch(sketch) for index, sketch in event["changed"].items() if sketch}
            recording.first_weights = changed | recording.first_weights
            recording.last_weights = recording.last_weights | changed
            if event["when"] == "after":
                stage.weights = recording.last_weights
        case "gradients":
            for each in (each for each in event["gradients"] if each["sketch"]):
                stage.gradients[each["index"], each["turn"]] = Gradient(Sketch(each["sketch"]), each["scale"])
        case "step":
            step = Step(event["kind"], _place(event["place"]), event["direct"], event["updates"])
            for position, value in enumerate(event["values"]):
                inputs = [(name, line) for name, line in value.get("inputs", ())]
                place = _place(value["place"]) or step.place
                step.values.append(Value(Sketch(value["sketch"]), value["name"], place, inputs, step, position))
            stage.steps.append(step)
        case "gap":
            stage.has_gap = True
        case "shuffle":
            recording.shuffles, recording.shuffle_place = True, _place(event["place"])
        case "threads":
            recording.trains_in_threads = True
        case "fault":
            recording.fault = event["traceback"]
        case "end":
            recording.ending, recording.expects_training = event["how"], event["expects_training"]


def _place(pair: list[Any] | None) -> Place | None:
    return (pair[0], pair[1]) if pair else None
