"""The step before the fix loop: a file in Python 2's syntax becomes Python 3, with the rest of its program."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from tf2migrate.facts.libraries.python_version import ran_on_python2
from tf2migrate.rule import Rule, Stage
from tf2migrate.run import engine
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.project import Project
from tf2migrate.source.python2 import Converted

CODE, NAME = "TFM313", "python2-syntax"


def load(project: Project, rules: Sequence[Rule], path: Path) -> Module:
    """Raises SourceError if the file can't be parsed, or only after a conversion that is switched off."""
    module = project.load(path)
    if isinstance(module.source, Converted) and not any(rule.code == CODE for rule in rules):
        raise module.source.error
    return module


def converted(module: Module, rules: Sequence[Rule]) -> tuple[Module, list[Diagnostic]]:
    """The module to fix, and the finding that it fixes already. Its text and offsets are the same."""
    if not isinstance(module.source, Converted):
        return module, []
    found = [each for rule in rules if rule.code == CODE for each in engine.find(module, rule)]
    if not found:  # silenced
        return module, []
    return Module(module.source.converted, module.project), [found[0].diagnostic(module.source)]


def held_back(module: Module, rules: Sequence[Rule]) -> Diagnostic | None:
    """A fixed file no longer shows that its program was Python 2, so it waits for the files that depend on that."""
    project = module.project
    if not ran_on_python2(module):
        return None
    others = (path for path in project.program(module.path) if path not in project.selected)
    waiting = [os.path.relpath(path, project.root) for path in others if _depends_on_evidence(project, rules, path)]
    if not waiting:
        return None
    reason = f"fix it in one run with {', '.join(sorted(waiting))}, which would no longer be known as Python 2"
    return Diagnostic(module.path, CODE, NAME, "this file is part of a Python 2 program", why_no_fix=reason)


def _depends_on_evidence(project: Project, rules: Sequence[Rule], path: Path) -> bool:
    def judge() -> bool:
        module = project.module(path)
        if module is None or isinstance(module.source, Converted) or not ran_on_python2(module):
            return False
        first = (rule for rule in rules if rule.stage is Stage.PYTHON2)
        return any(found.finding.fix for rule in first for found in engine.find(module, rule))

    return project.memo((_depends_on_evidence, path), judge)
