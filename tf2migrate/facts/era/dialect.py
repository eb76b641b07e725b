"""What `tf.x` means in one file: by its own marks, and by the eras of the programs that run it."""

from __future__ import annotations

import ast
from pathlib import Path

from tf2migrate.facts.era import evidence
from tf2migrate.facts.era.marks import Dialect, keras2_parts, marks_in, work_in
from tf2migrate.facts.era.programs import Verdict, computes, era_of, may_run_today, overruled, shown_by
from tf2migrate.facts.graphs import mode
from tf2migrate.facts.models.keras_graph import stays_eager
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.semantic.reach import holders_of, runs, scripts_of

__all__ = [
    "Dialect", "dialect_of", "has_old_code", "has_tf1_code", "is_being_migrated", "must_stay_eager",
    "needs_graph_switch", "runs_eagerly", "runs_in_graph", "verdict_at", "verdict_of",
]  # fmt: skip


def dialect_of(module: Module) -> Dialect:
    """Which TensorFlow the file was written for, judged on its text before any fix."""
    return verdict_of(module.project, module.path).dialect


def verdict_of(project: Project, path: Path) -> Verdict:
    return project.memo((verdict_of, path), lambda: overruled(project, path) or _judge(project, path))


def verdict_at(module: Module, node: ast.AST) -> Verdict:
    """The same for one function, in a file that has both TF1 code and code that TF2 programs run."""
    project, path = module.project, module.path
    verdict, own = verdict_of(project, path), next(marks_in(project, path), None)
    has_both = own.dialect is Dialect.TF1 if own else verdict.is_mixed
    if verdict.dialect is Dialect.TF1 or overruled(project, path) or not has_both:
        return verdict
    holders = holders_of(module, node)
    scripts = [script for script in scripts_of(project, path) if runs(project, script, path, holders)]
    old = [era for script in scripts if (era := era_of(project, script)).dialect is Dialect.TF1]
    old += [
        Verdict.by(project, mark)
        for mark in marks_in(project, path)
        if mark.dialect is Dialect.TF1 and mark.holders == holders
    ]
    new = [era_of(project, script) for script in scripts if may_run_today(project, script)]
    return verdict if bool(old) == bool(new) else (old or new)[0]


def _judge(project: Project, path: Path) -> Verdict:
    own, scripts = next(marks_in(project, path), None), scripts_of(project, path)
    if own and (own.dialect is not Dialect.TF1 or not own.holders):
        return Verdict.by(project, own)
    # Each program that depends on the answer has a say. One that doesn't run today has nothing to lose.
    votes: dict[Dialect, tuple[Path, Verdict]] = {}
    for script in scripts:
        era = era_of(project, script)
        if (
            era.dialect is not Dialect.TF1
            and not overruled(project, script)
            and (mark := shown_by(project, script, path))
        ):
            era = Verdict.by(project, mark)
        if era.dialect is Dialect.TF1 or (may_run_today(project, script) and _depends_on(project, script, path)):
            votes.setdefault(era.dialect, (script, era))
    old = votes.pop(Dialect.TF1, None)
    if old and votes:
        other = project.shown(next(iter(votes.values()))[0])
        return Verdict(
            Dialect.UNKNOWN, f"its use by {project.shown(old[0])}, which is TF1 code, and by {other}", old[0], True
        )
    if own and not votes:
        return Verdict.by(project, own)
    verdict = (old or votes.get(Dialect.TF2) or votes.get(Dialect.UNKNOWN) or (path, era_of(project, scripts[0])))[1]
    if verdict.witness is None and project.any_has([path], evidence.traces_functions, "function"):
        return Verdict(Dialect.TF2, "its use of tf.function", path)
    return verdict


def _depends_on(project: Project, script: Path, path: Path) -> bool:
    """A file that computes nothing itself may still lend its `tf` to one that does."""
    return computes(project, script, path) or not work_in(project, path)


def ran_on_tf1(module: Module) -> bool:
    """Also of a file that took up `compat.v1` on TensorFlow 1.13 to 1.15, and still needs `tf.contrib`."""
    if dialect_of(module) is Dialect.COMPAT:
        return bool(module.project.fact(module.path, evidence.needs_removed_package))
    return dialect_of(module) is Dialect.TF1


def is_being_migrated(module: Module) -> bool:
    """Whether any of the project is code for TF1 or Keras 2, or was before an earlier fix."""
    return dialect_of(module) in (Dialect.TF1, Dialect.COMPAT) or has_old_code(module.project)


def has_old_code(project: Project) -> bool:
    files = project.graph.files
    return has_tf1_code(project) or project.memo(has_old_code, lambda: any(keras2_parts(project, f) for f in files))


def has_tf1_code(project: Project) -> bool:
    def search() -> bool:
        firsts = (next(marks_in(project, path), None) for path in project.graph.files)
        is_said = project.settings.from_version == "tf1" or any(era == "tf1" for _, era in project.settings.era)
        return is_said or any(mark and mark.dialect is not Dialect.TF2 for mark in firsts)

    return project.memo(has_tf1_code, search)


def runs_in_graph(module: Module) -> bool:
    """Whether eager execution is off while this module runs, once its program is fixed."""
    if module.calls(*mode.GRAPH_SWITCHES):
        return not module.calls(*mode.EAGER_SWITCHES)
    return needs_graph_switch(module) or mode.has_graph_switch(module.project, module.path)


def runs_eagerly(module: Module) -> bool:
    """Whether the module is known to run with eager execution on. A library with no caller in sight is not."""
    project, path = module.project, module.path
    if mode.enables_eager(project, path):
        return True
    if dialect_of(module) is Dialect.TF1 or runs_in_graph(module):
        return False
    return dialect_of(module) is Dialect.TF2 or any(mode.looks_eager(project, other) for other in project.program(path))


def needs_graph_switch(module: Module) -> bool:
    """Whether the module's program only runs, or only gives TF1's results, with TF2's behaviour turned off."""
    project, path = module.project, module.path
    if ran_on_tf1(module):
        wanted = mode.builds_graph(module)
    else:
        wanted = mode.crashes_eagerly(project, path) and not project.fact(path, evidence.eager_only_uses)
    return wanted and not must_stay_eager(project, path) and not stays_eager(module)


def must_stay_eager(project: Project, path: Path) -> bool:
    """Whether a switch in this file would also reach a program that runs eagerly."""
    if mode.switches_eager_by_choice(project, path):
        return False
    if mode.enables_eager(project, path):
        return True
    others = (script for script in scripts_of(project, path) if script != path)
    return project.memo((must_stay_eager, path), lambda: any(may_run_today(project, script) for script in others))
