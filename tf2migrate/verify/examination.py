"""Tells real differences from rounding, by running the two programs again."""

import math
from collections.abc import Callable
from functools import cache
from itertools import takewhile
from typing import Literal, NamedTuple

from tf2migrate.verify import noise
from tf2migrate.verify.comparison import Check, Comparison, compare
from tf2migrate.verify.options import Tolerance
from tf2migrate.verify.recording import Recording
from tf2migrate.verify.tree import Tree

Lockstep = Literal["leads", "follows", "strays"] | None
# Takes the tree, the run to start from, the jitter, and its part in lockstep. None if the run failed.
Record = Callable[[Tree, Recording | None, float, Lockstep], Recording | None]


class Examination(NamedTuple):
    free: Comparison  # of the two programs, each left to itself
    decisive: Comparison  # that one, or the one in lockstep
    real: list[Check]
    excused: dict[str, list[Check]]  # by reason
    residues: list[Check]
    reruns: int
    lockstep_failed: bool


class Examiner:
    def __init__(self, original: Tree, old: Recording, record: Record, tolerance: Tolerance) -> None:
        self.old = old
        self._record, self._tolerance = record, tolerance
        self._leader = cache(lambda jitter=0: record(original, None, jitter, "leads"))
        self._nudged = cache(lambda reference, jitter, part: record(original, reference, jitter, part))

    def examine(self, tree: Tree, new: Recording) -> Examination:
        reference = self.old
        comparison = free = compare(reference, new, self._tolerance)
        own_noise, early = None, _before_training(free)
        if early:
            own_noise = self._measure_noise(free, tree, reference)
        wants_lockstep = len(early) < len(free.differences) and all(
            own_noise and own_noise.excuse(each) for each in early
        )
        leader = self._leader() if wants_lockstep else None
        if leader and (follower := self._record(tree, leader, 0, "follows")):
            reference, comparison = leader, compare(leader, follower, self._tolerance)
        if own_noise is None or comparison is not free:
            own_noise = self._measure_noise(comparison, tree, reference)
        excused: dict[str, list[Check]] = {}
        for check in comparison.differences:
            if not check.is_residue and (reason := own_noise.excuse(check)):
                excused.setdefault(reason, []).append(check)
        residues = [check for check in comparison.differences if check.is_residue and own_noise.excuse(check)]
        reruns = own_noise.reruns + (comparison is not free)
        return Examination(
            free,
            comparison,
            own_noise.real(comparison),
            excused,
            residues,
            reruns,
            wants_lockstep and comparison is free,
        )

    def _measure_noise(self, comparison: Comparison, tree: Tree, reference: Recording) -> noise.Noise:
        own_noise, in_step = noise.Noise(), reference is not self.old
        for jitter in (noise.JITTERS[0], noise.SHIFT, noise.JITTERS[1]):
            real = own_noise.real(comparison)
            if not real or not _may_be_noise(real[0], comparison):
                break
            if real[0].gap.relative > _largest_explained(jitter, real[0]):
                break
            if jitter == noise.SHIFT:
                if repeat := self._repeat(tree, in_step):
                    own_noise.add_repeat(repeat)
            elif again := self._nudged(reference, jitter, "strays" if in_step else None):
                own_noise.add(compare(reference, again, self._tolerance))
            else:
                break
        return own_noise

    def _repeat(self, tree: Tree, in_step: bool) -> Comparison | None:
        """Both programs from another start. In lockstep they need a leader of their own, whose kinks they share."""
        if in_step:
            again = self._leader(noise.SHIFT)
            repeat = again and self._record(tree, again, noise.SHIFT, "follows")
        else:
            again = self._nudged(self.old, noise.SHIFT, None)
            is_alike = again is not None and _same_variables(self.old, again)
            repeat = self._record(tree, self.old, noise.SHIFT, None) if is_alike else None
        return compare(again, repeat, self._tolerance) if again and repeat else None


def _largest_explained(jitter: float, check: Check) -> float:
    """Beyond this, the run is spared. One flipped ReLU can be a good part of a small network's gradient."""
    if jitter == noise.JITTERS[0]:
        return math.inf
    return 0.3 if check.is_gradient and jitter == noise.SHIFT else noise.SMALL


def _before_training(comparison: Comparison) -> list[Check]:
    """The differences that no update can have caused."""
    early = takewhile(lambda check: check.kind not in ("weights", "steps") and check.step <= 1, comparison.checks)
    checks = [*early, *(check for check in comparison.checks if check.kind == "order")]
    return [check for check in checks if check.gap.too_large] if comparison.steps else comparison.differences


def _may_be_noise(check: Check, comparison: Comparison) -> bool:
    """Not so an update that was made from the same weights and the same gradient."""
    if check.kind == "weights" and not check.is_gradient:
        gradients = (other for other in comparison.checks if other.is_gradient and other.step == check.step)
        return not any(other.name == check.name for other in gradients)
    return check.kind not in ("variable", "order")


def _same_variables(old: Recording, rerun: Recording) -> bool:
    return [variable.index for variable in old.variables] == [variable.partner for variable in rerun.variables]
