"""A test of TensorFlow's version goes another way on 2.x, where the code isn't ready for that."""

import ast
from collections.abc import Iterator

from tf2migrate.facts.era.dialect import dialect_of
from tf2migrate.facts.versions import version_checks
from tf2migrate.facts.versions.version_checks import TF1_VERSION, outcome
from tf2migrate.rule import Dialect, Finding, Module, rule
from tf2migrate.semantic.values import dotted

_STOPS = {"exit", "quit", "sys.exit", "os._exit"}


@rule("TFM217", "version-check")
def check(module: Module) -> Iterator[Finding]:
    if not any(name.startswith(version_checks.VERSION_NAMES) for name in module.names.references):
        return
    target = module.settings.target_version
    tests: list[ast.If | ast.IfExp | ast.Assert] = [*module.nodes(ast.If), *module.nodes(ast.IfExp)]
    for choice in [*tests, *module.nodes(ast.Assert)]:
        now = version_checks.target_outcome(module, choice.test)
        if now is None or outcome(module, choice.test, TF1_VERSION) in (None, now):
            continue
        if problem := _problem(module, choice, now):
            message = f"this is {not now} on TensorFlow 1.15 and {now} on {target}, {problem}"
            advice = "only you know what the check was for; remove it, or make it accept 2.x"
            yield Finding(choice.test, message, why_no_fix=advice)


def _problem(module: Module, choice: ast.If | ast.IfExp | ast.Assert, now: bool) -> str | None:
    if isinstance(choice, ast.Assert):
        return None if now else "so the assertion fails"
    branch = version_checks.branch_taken(choice, now)
    if any(map(_stops, branch)):
        return "so the program stops"
    if (
        dialect_of(module) is not Dialect.TF2
        and outcome(module, choice.test, f"1{module.settings.target_version[1:]}.0") == now
    ):
        return "because it ignores the major version"
    is_for_tf0 = outcome(module, choice.test, "0.12.1") == now
    if is_for_tf0 and any(version_checks.lost_names_in(module, branch).values()):
        return "so the branch for TensorFlow 0.x runs"
    return None


def _stops(statement: ast.AST) -> bool:
    match statement:
        case ast.Raise() | ast.Assert(test=ast.Constant(value=False)):
            return True
        case ast.Expr(value=ast.Call(func=function)):
            return dotted(function) in _STOPS
    return False
