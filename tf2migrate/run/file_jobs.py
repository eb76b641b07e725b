"""Checking or fixing one file of a run, from its bytes to plain results that a worker can send back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from tf2migrate.rule import Rule
from tf2migrate.run import engine, python2
from tf2migrate.run.diagnostics import Diagnostic
from tf2migrate.run.file_fix import FileFix
from tf2migrate.run.packages import unknown_packages
from tf2migrate.semantic.module import Module
from tf2migrate.source.text import SourceError

Load = Callable[[Path], Module]


def check_file(load: Load, rules: Sequence[Rule], path: Path) -> tuple[list[Diagnostic], set[str]]:
    try:
        module = python2.allowed(load(path), rules)
    except SourceError as error:
        return [engine.unreadable(path, error)], set()
    problems = [engine.unreadable(path, problem) for problem in module.source.problems]
    return problems + engine.check(module, _rules_for(module, rules)), unknown_packages(module)


def fix_file(load: Load, rules: Sequence[Rule], path: Path) -> FileFix:
    try:
        module = python2.allowed(load(path), rules)
    except SourceError as error:
        return FileFix(path, remaining=[engine.unreadable(path, error)])
    before, unknown = module.source.to_bytes(), unknown_packages(module)
    problems = [engine.unreadable(path, problem) for problem in module.source.problems]
    try:
        converted, fixed = python2.converted(module, rules)
        result = engine.fix(converted, _rules_for(module, rules))
    except engine.RuleCrash as crash:
        return FileFix(path, before, before, remaining=[*problems, crash.diagnostic(path)])
    after = result.module.source
    if result.history:
        result.module.release()
    fixed += [found.diagnostic(module.source) for found in result.applied]
    remaining = problems + [found.diagnostic(after) for found in result.remaining]
    return FileFix(path, before, after.to_bytes(), result.history, fixed, remaining, unknown)


def _rules_for(module: Module, rules: Sequence[Rule]) -> Sequence[Rule]:
    """A build script may import TensorFlow to look at its version, but must not set it up."""
    is_build_script = module.path.name == "setup.py" and module.references("setuptools", "distutils")
    return [rule for rule in rules if rule.code.startswith("TFM3")] if is_build_script else rules
