"""The comparison: does the migrated program compute what the original does?"""

import argparse
import itertools
import math
from collections.abc import Hashable
from functools import cache, partial
from typing import NamedTuple

from tf2migrate.config import Settings
from tf2migrate.errors import UsageError
from tf2migrate.facts.era.dialect import Dialect, verdict_of
from tf2migrate.report.terminal import counted
from tf2migrate.run import migration
from tf2migrate.semantic.project import Project
from tf2migrate.verify import noise, options
from tf2migrate.verify.attribution import Attribution, drift
from tf2migrate.verify.comparison import Check, Comparison
from tf2migrate.verify.examination import Examination, Examiner, Lockstep
from tf2migrate.verify.execution import failure_of, skipped_magics
from tf2migrate.verify.failure import Failure
from tf2migrate.verify.interpreter import Interpreter
from tf2migrate.verify.program import Program
from tf2migrate.verify.recording import Recording, read_recording
from tf2migrate.verify.reference.original import reference_for
from tf2migrate.verify.result import Compared, Difference, Excuse, Result
from tf2migrate.verify.tree import Tree, original_tree
from tf2migrate.verify.workspace import Workspace

_WEAKER = (
    "The reference was the original on TensorFlow 2, not on TensorFlow 1. That is weaker evidence: it can't show what "
    "TensorFlow itself has changed. For the real thing, use --tf1."
)
_UNSHARED_CHANCE = "threads, the clock, the order of a set or of a Python 2 dict, or files outside the project"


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
        if self._tf1 and not self._args.original and self._is_migrated(program):
            return "these files are migrated already; name the code from before with --original DIR_OR_GIT_REV"
        if not self._tf1 and self._is_tf1(program):
            return "the original does not run on compat.v1, so it needs --tf1 or --tf1-python"
        if self._tf1 and not self._is_tf1(program):
            return "the original does not run on TensorFlow 1; if it was written for TensorFlow 2, use --compare"
        return "the original does not run"

    def _record(
        self,
        program: Program,
        tree: Tree,
        reference: Recording | None = None,
        jitter: float = 0,
        lockstep: Lockstep = None,
    ) -> _Run:
        folder = self._space.folder / f"recording{next(self._numbers)}"
        folder.mkdir()
        is_original = tree is self._original
        plan = {
            "follows": reference is not None and not is_original,
            "folder": str(folder),
            "reference": reference and str(reference.folder),
            "steps": self._steps,
            "jitter": jitter,
            "lockstep": lockstep,
        }
        python = self._tf1 if is_original and self._tf1 else self._python
        as_compat_v1 = is_original and not self._tf1 and self._is_tf1(program)
        hash_seed = noise.JITTERS.index(jitter) + 1 if jitter in noise.JITTERS else 0
        self._space.load(tree)
        finished = self._space.run(program, python, recording=plan, as_compat_v1=as_compat_v1, hash_seed=hash_seed)
        recording = read_recording(folder)
        failed = finished.status != 0 and not recording.fault
        return _Run(recording, failure_of(finished, program, tree, self._space) if failed else None, finished.seconds)

    def _whole(
        self,
        program: Program,
        tree: Tree,
        reference: Recording | None = None,
        jitter: float = 0,
        lockstep: Lockstep = None,
    ) -> Recording | None:
        run = self._record(program, tree, reference, jitter, lockstep)
        return run.recording if run.is_whole else None

    def _judge(self, result: Result, program: Program, old: Recording, new: Recording) -> None:
        examiner = Examiner(self._original, old, partial(self._whole, program), self._tolerance)
        found = examiner.examine(self._migrated, new)
        self._describe(result, found, old, new)
        if found.real and not found.free.laid_out_differently:
            result.verdict, result.differences = "differs", self._first_of_each(found.real)
            result.intended_by, without_them = self._intended_by(program, examiner)
            result.excused = self._excuses(without_them) if without_them else []
        elif reason := _why_not_compared(found.decisive, old, new):
            result.reason = reason
        elif self._args.strict and found.excused:
            result.verdict = "differs"
            result.differences = self._first_of_each(
                [each for each in found.decisive.differences if not each.is_residue]
            )
            result.notes.append(f"Without --strict, this would be excused: {'; '.join(found.excused)}.")
        elif self._args.strict and result.training == "not reached":
            result.reason = "the program has an optimizer, and --strict wants an update compared"
        else:
            result.verdict, result.excused = "same", self._excuses(found)

    def _describe(self, result: Result, found: Examination, old: Recording, new: Recording) -> None:
        free = found.free
        result.compared = Compared(
            steps=free.steps,
            variables=len(free.variables),
            initializers=sum(check.kind == "initializer" for check in free.checks),
            values=len(free.values),
            finished=old.ending == new.ending == "finished",
            reruns=found.reruns,
        )
        result.training = "compared" if free.steps else "not reached" if old.expects_training else "none"
        result.in_lockstep = found.decisive is not free
        result.loss, result.drift = self._attribution.loss(free), drift(free)
        measured = [check for check in found.decisive.checks if not check.gap.too_large] + found.real
        if largest := _largest(measured):
            result.largest = self._attribution.difference(largest)
        result.notes += _limits(found, old)

    def _first_of_each(self, checks: list[Check]) -> list[Difference]:
        first: dict[Hashable, Check] = {}
        for check in checks:
            first.setdefault((check.name, check.old_place) if check.kind == "weights" else check.series, check)
        return [self._attribution.difference(check) for check in first.values()]

    def _excuses(self, found: Examination) -> list[Excuse]:
        return [
            Excuse(reason, len(checks), self._attribution.difference(max(checks, key=lambda each: each.gap.relative)))
            for reason, checks in found.excused.items()
        ]

    def _intended_by(self, program: Program, examiner: Examiner) -> tuple[list[str], Examination | None]:
        """The bug-fixing rules, if the fix without them gives the original's results, and with them the user's."""
        ours = self._our_fix()
        codes = ours.migration.result_changing_codes if ours.migration else []
        without_them = self._agreement(program, self._fixed(tuple(codes)), examiner) if codes else None
        if without_them and ours is not self._migrated:
            fixed = self._whole(program, ours)
            record = partial(self._whole, program)
            if not fixed or not self._agreement(
                program, self._migrated, Examiner(ours, fixed, record, self._tolerance)
            ):
                return [], None
        return codes if without_them else [], without_them

    def _agreement(self, program: Program, tree: Tree, examiner: Examiner) -> Examination | None:
        new = self._whole(program, tree, examiner.old)
        if new is None:
            return None
        found = examiner.examine(tree, new)
        is_refused = found.real or (self._args.strict and found.excused)
        return None if is_refused or _why_not_compared(found.decisive, examiner.old, new) else found

    def _fixed(self, without: tuple[str, ...]) -> Tree:
        root = self._original.root
        settings = self._settings._replace(root=root, ignore=self._settings.ignore + without)
        own = self._migrated.migration
        paths = list(own.files) if own and root == self._migrated.root else [root]
        return Tree(root, migration.plan(paths, settings))

    def _is_migrated(self, program: Program) -> bool:
        root = self._original.root
        if (path := program.file_in(root)) is None:
            return False
        project = Project(self._settings._replace(root=root), [path])
        return project.any_has(project.program(path), lambda module: module.references("tf1_support"), "tf1_support")

    def _is_tf1(self, program: Program) -> bool:
        root = self._original.root
        if (path := program.file_in(root)) is None:
            return True
        project = Project(self._settings._replace(root=root), [path])
        return any(verdict_of(project, each).dialect is Dialect.TF1 for each in project.program(path))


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
        return f"two runs of the original differ as much as these do ({_UNSHARED_CHANCE}?)"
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


def _limits(found: Examination, old: Recording) -> list[str]:
    notes, comparison = [], found.free
    if found.decisive is not comparison:
        worst = _largest(comparison.differences)
        apart = f"{worst.gap.relative:.2g} apart, in {worst.name or 'a value'}" if worst else "apart"
        notes.append(
            f"Left to themselves, the two runs get {apart}. Training magnifies rounding, so the verdict is from a run "
            "in which each step starts from the original's weights and gradients."
        )
    if found.lockstep_failed:
        notes.append("The programs could not be run in lockstep, so training may have magnified their rounding.")
    if names := list(dict.fromkeys(check.name for check in found.residues)):
        notes.append(f"The gradient is what rounding left of much larger ones, on both sides: {_some(names)}.")
    if comparison.unpaired_values:
        lines = sorted({f"{value.place[0]}:{value.place[1]}" for value in comparison.unpaired_values if value.place})
        notes.append(f"Not compared, having no counterpart: values from {_some(lines)} of the original.")
    if names := [variable.name for variable in comparison.unpaired_variables]:
        notes.append(f"On one side only: {_some(names)}.")
    if names := [variable.name for variable in comparison.unchecked_initializers]:
        notes.append(f"Too small for the initializer to be checked: {_some(names)}.")
    if any(stage.has_gap for stage in old.stages):
        notes.append("Of a long stretch of steps without an update, only the first were compared.")
    return notes


def _some(names: list[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4:,} more" if len(names) > 4 else "")
