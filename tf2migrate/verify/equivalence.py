"""The comparison: does the migrated program compute what the original does?"""

import argparse
import itertools
import math
from functools import cache
from typing import NamedTuple

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.facts.era.dialect import Dialect, verdict_of
from tf2migrate.report.terminal import counted
from tf2migrate.run import migration
from tf2migrate.semantic.project import Project
from tf2migrate.verify import noise, options
from tf2migrate.verify.attribution import Attribution
from tf2migrate.verify.comparison import Check, Comparison, compare
from tf2migrate.verify.execution import failure_of, skipped_magics
from tf2migrate.verify.failure import Failure
from tf2migrate.verify.interpreter import Interpreter
from tf2migrate.verify.program import Program
from tf2migrate.verify.recording import Recording, read_recording
from tf2migrate.verify.reference.original import reference_for
from tf2migrate.verify.result import Compared, Result
from tf2migrate.verify.tree import Tree, original_tree
from tf2migrate.verify.workspace import Workspace

_WEAKER = (
    "The reference was the original on TensorFlow 2, not on TensorFlow 1. That is weaker evidence: it can't show what "
    "TensorFlow itself has changed. For the real thing, use --tf1."
)


class _Run(NamedTuple):
    recording: Recording
    failure: Failure | None
    seconds: float

    @property
    def is_whole(self) -> bool:
        return self.failure is None and self.recording.ending is not None


class Equivalence:
    def __init__(
        self, migrated: Tree, space: Workspace, python: Interpreter, args: argparse.Namespace, settings: Settings
    ) -> None:
        self._migrated, self._space, self._python, self._settings = migrated, space, python, settings
        self._args = args
        self._tf1: Interpreter | None = None
        self._steps = args.steps or options.DEFAULT_STEPS
        self._tolerance = options.tolerance(args)
        self._original = Tree(settings.root)
        if args.original:
            self._original = original_tree(args.original, settings.root, space.folder / "original", space.copier)
        self._our_fix = cache(lambda: self._fixed(()) if args.original else migrated)
        self._attribution = Attribution(self._original, migrated, self._our_fix)
        self._numbers = itertools.count()

    def verify(self, program: Program) -> Result:
        if program.kind in ("script", "notebook") and not (self._original.root / program.target).is_file():
            raise UsageError(f"the original has no {program.target}; --original stands for {self._settings.root}")
        reference = reference_for(program, self._original.root, self._args, self._settings, self._space)
        self._tf1 = reference.python
        result = Result("not compared", str(program), self._python.tensorflow)
        result.reference = "tf1" if self._tf1 else "compat.v1"
        result.reference_tensorflow = (self._tf1 or self._python).tensorflow
        result.notes = ([*reference.notes] if self._tf1 else [_WEAKER]) + skipped_magics(program, self._migrated)
        old = self._record(program, self._original)
        if not old.is_whole:
            result.failure = reference.explained(old.failure)
            result.reason = self._why_the_original_fails(program) if old.failure else _trouble(old.recording)
            return result
        new = self._record(program, self._migrated, old.recording)
        result.seconds = new.seconds
        if new.failure:
            result.verdict, result.failure = "failed", new.failure
        elif not new.recording.ending:
            result.reason = _trouble(new.recording)
        else:
            self._judge(result, program, old.recording, new.recording)
        return result

    def _why_the_original_fails(self, program: Program) -> str:
        if not self._tf1 and self._is_tf1(program):
            return "the original does not run on compat.v1, so it needs --tf1 or --tf1-python"
        if self._tf1 and not self._is_tf1(program):
            return "the original does not run on TensorFlow 1; if it was written for TensorFlow 2, use --compare"
        return "the original does not run"

    def _record(self, program: Program, tree: Tree, reference: Recording | None = None, rerun: int = 0) -> _Run:
        folder = self._space.folder / f"recording{next(self._numbers)}"
        folder.mkdir()
        is_original = tree is self._original
        plan = {
            "follows": reference is not None and not is_original,
            "folder": str(folder),
            "reference": reference and str(reference.folder),
            "steps": self._steps,
            "jitter": noise.JITTERS[rerun - 1] if rerun else 0,
        }
        python = self._tf1 if is_original and self._tf1 else self._python
        as_compat_v1 = is_original and not self._tf1 and self._is_tf1(program)
        self._space.load(tree)
        finished = self._space.run(program, python, recording=plan, as_compat_v1=as_compat_v1, hash_seed=rerun)
        recording = read_recording(folder)
        failed = finished.status != 0 and not recording.fault
        return _Run(recording, failure_of(finished, program, tree, self._space) if failed else None, finished.seconds)

    def _judge(self, result: Result, program: Program, old: Recording, new: Recording) -> None:
        comparison = compare(old, new, self._tolerance)
        own_noise = noise.Noise()
        real = self._real_differences(comparison, program, self._migrated, old, own_noise)
        result.compared = Compared(
            steps=comparison.steps,
            variables=len(comparison.variables),
            initializers=sum(check.kind == "initializer" for check in comparison.checks),
            values=len(comparison.values),
            finished=old.ending == new.ending == "finished",
            reruns=own_noise.reruns,
        )
        result.loss = self._attribution.loss(comparison)
        excused = [check for check in comparison.differences if own_noise.covers(check)]
        measured = [check for check in comparison.checks if not check.gap.too_large] + real
        if largest := _largest(measured):
            result.largest = self._attribution.difference(largest)
        result.notes += _limits(comparison, old, excused)
        if real and not comparison.laid_out_differently:
            first = {check.series: check for check in reversed(real)}
            result.differences = [self._attribution.difference(check) for check in real if first[check.series] is check]
            result.verdict = "differs"
            result.intended_by = self._intended_by(program, old)
        else:
            result.reason = _why_not_compared(comparison, old, new)
            result.verdict = "not compared" if result.reason else "same"

    def _real_differences(
        self, comparison: Comparison, program: Program, tree: Tree, old: Recording, own_noise: noise.Noise
    ) -> list[Check]:
        real = own_noise.real(comparison)
        while real and real[0].kind not in ("variable", "order") and own_noise.reruns < len(noise.JITTERS):
            if own_noise.reruns and real[0].gap.relative > noise.SMALL:
                break
            again = self._record(program, self._original, old, own_noise.reruns + 1)
            if not again.is_whole:
                break
            own_noise.add(compare(old, again.recording, self._tolerance))
            real = own_noise.real(comparison)
            if real and real[0].gap.relative <= noise.SMALL and _same_variables(old, again.recording):
                repeat = self._record(program, tree, old, own_noise.reruns)
                if repeat.is_whole:
                    own_noise.add_repeat(compare(again.recording, repeat.recording, self._tolerance))
                    real = own_noise.real(comparison)
        return real

    def _intended_by(self, program: Program, old: Recording) -> list[str]:
        """The bug-fixing rules, if the fix without them gives the original's results, and with them the user's."""
        ours = self._our_fix()
        codes = ours.migration.result_changing_codes if ours.migration else []
        if not codes or not self._agrees(program, self._fixed(tuple(codes)), old, noise.Noise()):
            return []
        if ours is not self._migrated:
            fixed = self._record(program, ours)
            if not fixed.is_whole or not self._agrees(program, self._migrated, fixed.recording, None):
                return []
        return codes

    def _agrees(self, program: Program, tree: Tree, old: Recording, own_noise: noise.Noise | None) -> bool:
        run = self._record(program, tree, old)
        if not run.is_whole:
            return False
        comparison = compare(old, run.recording, self._tolerance)
        real = comparison.differences
        if own_noise:
            real = self._real_differences(comparison, program, tree, old, own_noise)
        return not real and not _why_not_compared(comparison, old, run.recording)

    def _fixed(self, without: tuple[str, ...]) -> Tree:
        root = self._original.root
        settings = self._settings._replace(root=root, ignore=self._settings.ignore + without)
        own = self._migrated.migration
        paths = list(own.files) if own and root == self._migrated.root else [root]
        return Tree(root, migration.plan(paths, settings))

    def _is_tf1(self, program: Program) -> bool:
        root = self._original.root
        if (path := program.file_in(root)) is None:
            return True
        project = Project(self._settings._replace(root=root), [path])
        return any(verdict_of(project, each).dialect is Dialect.TF1 for each in project.program(path))


def _same_variables(old: Recording, rerun: Recording) -> bool:
    return [variable.index for variable in old.variables] == [variable.partner for variable in rerun.variables]


def _trouble(recording: Recording) -> str:
    if recording.fault:
        return f"recording failed, which is a bug in tf2migrate:\n{recording.fault.rstrip()}"
    if recording.trains_in_threads:
        return "the program updates its weights outside its main thread, in no fixed order"
    return "the program ended before it could be recorded"


def _why_not_compared(comparison: Comparison, old: Recording, new: Recording) -> str | None:
    moved = any(check.size for check in comparison.checks)
    numbers = [number for _, value, _ in comparison.values if value.step.updates for number in value.sketch.numbers]
    if comparison.laid_out_differently:
        return "the same number of weights is kept in variables of other shapes, which can't be paired"
    if not comparison.values and not moved:
        return "the two programs have no step, and no computed value, to compare"
    if noise.drowns(comparison):
        return "two runs of the original differ as much as these do (threads, the clock, or files outside the project?)"
    if "idle" in (old.ending, new.ending) and not comparison.steps and old.expects_training:
        return "no weight update was reached; a larger --steps lets the programs run longer"
    if new.ending == "idle" and new.updates < old.updates:
        return f"the migrated program went too long without an update after step {new.updates}"
    if comparison.unpaired_values and not moved:
        return f"{counted(len(comparison.unpaired_values), 'value')} of the original can't be found in the migrated run"
    if numbers and not any(map(math.isfinite, numbers)):
        return "every training step returned NaN or infinity, on both sides"
    return None


def _largest(checks: list[Check]) -> Check | None:
    numeric = [check for check in checks if check.kind in ("value", "weights", "start") and check.gap.relative]
    return max(numeric, key=lambda check: check.gap.relative, default=None)


def _limits(comparison: Comparison, old: Recording, excused: list[Check]) -> list[str]:
    notes = []
    if worst := _largest(excused):
        notes.append(
            f"Put down to rounding or chance, after running again: {counted(len(excused), 'difference')} "
            f"above the tolerance, up to {worst.gap.relative:.2g} in {worst.name or 'a value'}."
        )
    if comparison.unpaired_values:
        lines = sorted({f"{value.place[0]}:{value.place[1]}" for value in comparison.unpaired_values if value.place})
        notes.append(f"Not compared, having no counterpart: values from {_some(lines)} of the original.")
    if names := [variable.name for variable in comparison.unpaired_variables]:
        notes.append(f"On one side only: {_some(names)}.")
    if names := [variable.name for variable in comparison.unchecked_initializers]:
        notes.append(f"Too small for the initializer to be checked: {_some(names)}.")
    if not comparison.steps:
        notes.append("The program updated no weights, so no training was compared.")
    if any(stage.has_gap for stage in old.stages):
        notes.append("Of a long stretch of steps without an update, only the first were compared.")
    return notes


def _some(names: list[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4:,} more" if len(names) > 4 else "")
