"""The one decision about a program's era. A program is a script, with the code of the project that it runs."""

from __future__ import annotations

from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from tf2migrate.facts.era import evidence
from tf2migrate.facts.era.marks import Dialect, Mark, graph_parts, keras2_parts, marks_in, work_in
from tf2migrate.facts.packaging.pins import pinned_era
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import Holders, does_something, runs


class Verdict(NamedTuple):
    dialect: Dialect
    reason: str  # completes "because of"
    witness: Path | None = None  # the file that shows it
    is_mixed: bool = False  # unknown because the evidence conflicts, not because there is none

    @classmethod
    def by(cls, project: Project, mark: Mark) -> Verdict:
        return cls(mark.dialect, mark.described(project), mark.path)


def era_of(project: Project, script: Path) -> Verdict:
    return project.memo((era_of, script), lambda: overruled(project, script) or _judge(project, script))


def overruled(project: Project, path: Path) -> Verdict | None:
    """What the user has said of this file. The last pattern that matches counts."""
    for pattern, era in reversed(project.settings.era):
        if fnmatchcase(project.shown(path), pattern) or project.shown(path).startswith(pattern.rstrip("/") + "/"):
            return Verdict(Dialect(era), f"--era {pattern}={era}")
    return None


def shown_by(project: Project, script: Path, path: Path) -> Mark | None:
    """The file's strongest mark. TF1 code that this program never runs shows nothing about it."""
    marks = marks_in(project, path)
    return next(
        (each for each in marks if each.dialect is not Dialect.TF1 or runs(project, script, path, each.holders)), None
    )


def computes(project: Project, script: Path, path: Path) -> bool:
    """Whether the program computes anything with TensorFlow or Keras in this file."""
    return any(runs(project, script, path, holders) for holders in work_in(project, path))


def may_run_today(project: Project, script: Path) -> bool:
    """Whether the program may be correct TF2 code, whose results a fix for another program must not change."""

    def judge() -> bool:
        dialect = era_of(project, script).dialect
        if dialect in (Dialect.TF1, Dialect.TF2):
            return dialect is Dialect.TF2
        is_started = script.suffix == ".ipynb" or "test" in script.stem or project.fact(script, does_something)
        is_stale = _runs_any(project, script, keras2_parts) or _runs_any(project, script, graph_parts)
        return bool(is_started) and not is_stale and _runs_any(project, script, work_in)

    return project.memo((may_run_today, script), judge)


def _runs_any(project: Project, script: Path, parts_of: Callable[[Project, Path], set[Holders]]) -> bool:
    paths = project.graph.used(script)
    return any(runs(project, script, path, part) for path in paths for part in parts_of(project, path))


def _judge(project: Project, script: Path) -> Verdict:
    own, imported = shown_by(project, script, script), project.graph.used(script)[1:]
    if own and own.dialect is Dialect.TF2:
        return Verdict.by(project, own)
    marks = {own.dialect: own} if own else {}
    for path in imported:
        strongest = next(marks_in(project, path), None)
        if strongest and strongest.dialect not in marks and (mark := shown_by(project, script, path)):
            marks.setdefault(mark.dialect, mark)
    old, new = marks.get(Dialect.TF1), marks.get(Dialect.TF2)
    said = project.settings.from_version
    if old and new and (old is not own or runs(project, script, new.path, new.holders)):
        conflict = f"{old.described(project)} beside {new.described(project)}"
        return Verdict(Dialect(said), f"--from {said}") if said else Verdict(Dialect.UNKNOWN, conflict, old.path, True)
    if mark := old or new:
        return Verdict.by(project, mark)
    paths = [script, *imported]
    unused = next((each for path in paths for each in marks_in(project, path) if each.dialect is Dialect.TF1), None)
    if unused and not own and not _runs_any(project, script, work_in):
        return Verdict.by(project, unused)
    if project.any_has([script], evidence.traces_functions, "function"):
        return Verdict(Dialect.TF2, "its use of tf.function", script)
    if said:
        return Verdict(Dialect(said), f"--from {said}")
    if pin := pinned_era(project, script):
        return Verdict(Dialect(f"tf{pin[0]}"), f"the pin in {project.shown(pin[1])}")
    if (compat := own or marks.get(Dialect.COMPAT)) and (own or _runs_any(project, script, graph_parts)):
        return Verdict.by(project, compat)
    return Verdict(Dialect.UNKNOWN, f"{unused.described(project)}, which it never runs" if unused else "")
