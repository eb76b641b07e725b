"""The outcome of verifying one program."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tf2migrate.verify.failure import Failure
from tf2migrate.verify.tree import Spot

Verdict = Literal["passed", "failed", "not run", "same", "differs", "not compared"]


class Difference(NamedTuple):
    kind: str
    name: str
    step: int
    detail: str
    relative: float
    spot: Spot | None = None
    update: Spot | None = None  # the line that updated the variable
    edited_inputs: tuple[Spot, ...] = ()


class Compared(NamedTuple):
    steps: int
    variables: int
    initializers: int
    values: int
    finished: bool  # both programs ran to their end
    reruns: int


class Curve(NamedTuple):
    name: str
    points: list[tuple[int, float, float]]  # step, original, migrated


class Drift(NamedTuple):
    """How far apart a variable is after each step, as a share of how far it has moved."""

    name: str
    points: list[tuple[int, float]]


class Excuse(NamedTuple):
    """Differences above the tolerance that were not held against the migration."""

    reason: str
    differences: int
    largest: Difference


@dataclass
class Result:
    verdict: Verdict
    program: str
    tensorflow: str | None = None
    seconds: float | None = None
    reason: str | None = None
    failure: Failure | None = None
    reference: str | None = None  # "tf1" or "compat.v1"
    reference_tensorflow: str | None = None
    compared: Compared | None = None
    largest: Difference | None = None
    differences: list[Difference] = field(default_factory=list)  # the first for each variable or value, in order
    intended_by: list[str] = field(default_factory=list)  # bug-fixing rules that account for every difference
    excused: list[Excuse] = field(default_factory=list)
    training: Literal["compared", "not reached", "none"] | None = None  # "none": the program has no optimizer
    in_lockstep: bool = False  # each step was judged from the original's state; `loss` and `drift` never are
    loss: Curve | None = None
    drift: list[Drift] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return 0 if self.verdict in ("passed", "same") else 2 if self.verdict == "not run" else 1
