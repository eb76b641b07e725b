"""A step function, and a group of statements that several of them share."""

from __future__ import annotations

from dataclasses import dataclass, field

from tf2migrate.native.plan.slices import Slice
from tf2migrate.native.record.trace import Blocked, Frame, Gradient, Step
from tf2migrate.native.record.values import (
    Placeholder,
)
from tf2migrate.native.tf.data import restarted_iterators


@dataclass(eq=False)
class Group:
    """Statements that several step functions need, or that live in another scope than the function does."""

    units: list[Step]
    name: str = ""
    inputs: dict[str, None] = field(default_factory=dict)
    outputs: dict[str, None] = field(default_factory=dict)

    @property
    def time(self) -> int:
        return self.units[0].time


@dataclass(eq=False)
class StepFunction:
    slices: list[Slice]
    parameters: list[Placeholder]
    position: Step
    name: str = ""
    # Recorded on the tape; then what still sees the old weights; then the updates.
    taped: list[Step | Group] = field(default_factory=list)
    untaped: list[Step | Group] = field(default_factory=list)
    updates: list[Step] = field(default_factory=list)
    gradients: dict[Step, Gradient] = field(default_factory=dict)
    # The calls of each group in this function's first slice.
    members: dict[Group, list[Step]] = field(default_factory=dict)

    @property
    def host(self) -> Frame:
        return self.position.frame

    @property
    def first(self) -> Slice:
        return self.slices[0]

    @property
    def iterators(self) -> list[str]:
        """The parameters that come before the placeholders'."""
        return [iterator.name for iterator in restarted_iterators(self.first.units)]


class NameClash(Blocked):
    pass
