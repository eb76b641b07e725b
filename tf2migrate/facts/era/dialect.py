"""Which TensorFlow a file was written for: by its own evidence, then by its program's, then by the settings."""

from __future__ import annotations

from enum import Enum
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tf2migrate.api.table import Status
from tf2migrate.facts.era import evidence, keras_marks
from tf2migrate.facts.graphs import mode
from tf2migrate.facts.models.keras_graph import stays_eager
from tf2migrate.facts.packaging.notebook_pins import asks_for_tensorflow_1
from tf2migrate.facts.packaging.pins import pinned_version
from tf2migrate.facts.versions.guards import is_guarded
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project

_MAY_HOLD_EVIDENCE = ("tensorflow", "keras", "tf.")
_LOOKS_LIKE_TF1 = ("Session(", ".placeholder(", ".contrib", "variable_scope(", "get_variable(", "tf.layers.")
_MOST_WITNESSES = 10


class Dialect(Enum):
    TF1 = "tf1"  # `tf.x` has TF1's meaning
    COMPAT = "compat"  # says compat.v1 wherever it means TF1
    TF2 = "tf2"
    UNKNOWN = "unknown"


class Verdict(NamedTuple):
    dialect: Dialect
    # The file or setting that decided, when it wasn't this file.
    witness: Path | str | None = None


def dialect_of(module: Module) -> Dialect:
    """Which TensorFlow the file was written for, judged on its text before any fix."""
    return verdict_of(module.project, module.path).dialect


def verdict_of(project: Project, path: Path) -> Verdict:
    return project.memo((verdict_of, path), lambda: _judge(project, path))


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
    if dialect_of(module) is Dialect.TF1 or (
        dialect_of(module) is Dialect.COMPAT and project.fact(path, evidence.needs_removed_package)
    ):
        wanted = mode.builds_graph(module)
    else:
        wanted = mode.crashes_eagerly(project, path) and not project.fact(path, evidence.eager_only_uses)
    return wanted and not _must_stay_eager(project, path) and not stays_eager(module)


def is_being_migrated(module: Module) -> bool:
    """Whether any of the project is TF1 code, or was before an earlier fix."""
    if module.settings.from_version == "tf1" or dialect_of(module) in (Dialect.TF1, Dialect.COMPAT):
        return True
    project = module.project
    return project.memo(
        is_being_migrated,
        lambda: any(_own(project, path) in (Dialect.TF1, Dialect.COMPAT) for path in project.graph.files),
    )


def _must_stay_eager(project: Project, path: Path) -> bool:
    if mode.switches_eager_by_choice(project, path):
        return False
    if mode.enables_eager(project, path):
        return True
    users = project.graph.users(path)[1:]
    return any(mode.looks_eager(project, user) and verdict_of(project, user).dialect is Dialect.TF2 for user in users)


def _judge(project: Project, path: Path) -> Verdict:
    own = _own(project, path)
    if own is not None:
        return Verdict(own)
    inherited = _inherited(project, path)
    if inherited is not None:
        return inherited
    if project.fact(path, evidence.traces_functions):
        return Verdict(Dialect.TF2)
    if project.settings.from_version:
        return Verdict(Dialect(project.settings.from_version), "--from")
    if pinned_version(project) == 1:
        return Verdict(Dialect.TF1, "the project's requirements")
    return Verdict(Dialect.TF1 if project.fact(path, evidence.passes_keep_probability) else Dialect.UNKNOWN)


def _inherited(project: Project, path: Path) -> Verdict | None:
    """A module runs on the TensorFlow of whatever runs with it. Where those disagree, nothing is assumed."""
    users = project.graph.users(path)
    for circle in (users, project.graph.used(path), project.program(path)):
        witnesses = {_own(project, other): other for other in reversed(_worth_asking(project, circle))}
        if Dialect.TF1 in witnesses and Dialect.TF2 in witnesses:
            return Verdict(Dialect.UNKNOWN, witnesses[Dialect.TF1])
        for dialect in (Dialect.TF1, Dialect.TF2):
            if dialect in witnesses:
                return Verdict(dialect, witnesses[dialect])
    return None


def _worth_asking(project: Project, circle: list[Path]) -> list[Path]:
    """The nearest modules, and the nearest that look like TF1: a hook can't parse all of a large program."""
    relevant = (path for path in circle if project.mentions(path, *_MAY_HOLD_EVIDENCE))
    suspects = (path for path in circle if project.mentions(path, *_LOOKS_LIKE_TF1))
    return [*islice(relevant, _MOST_WITNESSES), *islice(suspects, _MOST_WITNESSES)]


def _own(project: Project, path: Path) -> Dialect | None:
    def judge() -> Dialect | None:
        is_relevant = path.suffix == ".ipynb" or project.mentions(path, *_MAY_HOLD_EVIDENCE)
        return project.fact(path, _own_evidence) if is_relevant else None

    return project.memo((_own, path), judge)


def _own_evidence(module: Module) -> Dialect | None:
    uses = module.memo(evidence.tensorflow_uses)
    if any(use.status is Status.V2_ONLY and not use.reference.via_compat for use in uses):
        return Dialect.TF2
    if evidence.eager_only_uses(module) and not mode.could_run_on_tf1(module):
        return Dialect.TF2
    if evidence.has_tf1_names(module) or asks_for_tensorflow_1(module.source):
        return Dialect.TF1
    if any(reference.via_v1 for reference in module.references("tensorflow")):
        return Dialect.COMPAT
    if evidence.needs_removed_package(module):
        return Dialect.TF1
    if keras_marks.tf2_mark(module):
        return Dialect.TF2
    if keras_marks.tf1_mark(module):
        return Dialect.TF1
    if uses and any(not is_guarded(module, node) for node in evidence.tf1_idioms(module)):
        return None if mode.has_graph_switch(module.project, module.path) else Dialect.TF1
    return None
