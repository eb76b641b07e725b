"""The findings of the rules about lost names, which differ only in the kind of loss that they report."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from tf2migrate.api import routes
from tf2migrate.api.routes import Loss, short
from tf2migrate.api.support_modules import PACKAGE
from tf2migrate.edit import rebinding as rewrite
from tf2migrate.facts.tf1.lost_names import Rebinding, Respelling, deferred_places, plan_of
from tf2migrate.rule import Editor, Finding, Fix, Module

_MESSAGES = {
    Loss.CONTRIB: "{name} is not in TensorFlow 2",
    Loss.ESTIMATOR: "{name} is not in TensorFlow {version}, which has no Estimator",
    Loss.REMOVED: "{name} is not in TensorFlow {version}, even in compat.v1",
    Loss.UNKNOWN: "{name} is in neither TensorFlow 1.15 nor {version}",
    Loss.PRIVATE: "the private name {name} is not in TensorFlow {version}",
    Loss.APART: "the private name {name} is now a stale copy, which doesn't mix with the public layers and cells",
}
_IN_GRAPH_MODE = ("tensorflow.python.eager.context.in_graph_mode", "tensorflow.contrib.eager.in_graph_mode")


def findings(module: Module, *losses: Loss) -> Iterator[Finding]:
    plan, version = module.memo(plan_of), module.settings.target_version
    for move in plan.respellings:
        if (routes.loss(move.name, version) or Loss.CONTRIB) in losses:
            yield _use_finding(module, move)
    by_statement = defaultdict(list)
    for rebinding in plan.rebindings:
        by_statement[module.statement(rebinding.binding)].append(rebinding)
    for statement, rebindings in by_statement.items():
        if routes.loss(rebindings[0].name, version) in losses:
            yield from _binding_findings(module, statement, rebindings)
    for reference in module.references(PACKAGE, routes.PROBABILITY):
        if reference.name.count(".") > 1 and not routes.exists(reference.name, version):
            former = routes.former_name(reference.name)
            if former and routes.loss(former, version) in losses and isinstance(reference.node, ast.expr):
                yield _stand_in_lacks(module, reference.node, reference.name, former)


def _stand_in_lacks(module: Module, node: ast.expr, name: str, former: str) -> Finding:
    version = module.settings.target_version
    for target in routes.routes(former, version)[:1]:
        fix = Fix(f"use {short(target)}", partial(rewrite.respell, Respelling(node, former, target)))
        return Finding(node, f"{name} doesn't exist", fix)
    message = f"{name} doesn't exist: {short(former)} has no replacement"
    return Finding(node, message, why_no_fix=routes.advice(former, version))


def _message(module: Module, name: str) -> str:
    version = module.settings.target_version
    loss = routes.loss(name, version)
    if loss is None:
        return f"{short(name)} doesn't mix with TensorFlow Probability, which this file's other distributions need"
    return _MESSAGES[loss].format(name=short(name), version=version)


def _use_finding(module: Module, move: Respelling) -> Finding:
    message = _message(module, move.name)
    if move.target:
        return Finding(move.node, message, Fix(f"use {short(move.target)}", partial(rewrite.respell, move)))
    call, listed = module.call_of(move.node), routes.overrides()["list_calls"]
    if call and not call.keywords and (target := listed.get(move.name.removeprefix("tensorflow."))):
        return Finding(move.node, message, Fix(f"use {short(target)}", partial(_call_with_list, call, target)))
    if call and move.name in _IN_GRAPH_MODE:
        return Finding(move.node, message, Fix("use tf.executing_eagerly", partial(_not_eager, call)))
    statement = module.statement(move.node)
    if move.name == "tensorflow.contrib._warning" and isinstance(statement, ast.Assign):
        return Finding(move.node, message, Fix("remove the line", lambda edit: edit.remove(statement)))
    return Finding(move.node, message, why_no_fix=routes.advice(move.name, module.settings.target_version))


def _call_with_list(call: ast.Call, target: str, edit: Editor) -> None:
    items = ", ".join(map(edit.module.text, call.args))
    edit.replace(call, f"{rewrite.spell(edit, target, call)}([{items}])")


def _not_eager(call: ast.Call, edit: Editor) -> None:
    test = f"not {rewrite.spell(edit, 'tensorflow.executing_eagerly', call)}()"
    edit.replace(call, test if isinstance(edit.module.parent(call), ast.stmt | ast.BoolOp) else f"({test})")


def _binding_findings(module: Module, statement: ast.stmt, rebindings: list[Rebinding]) -> Iterator[Finding]:
    titles = {rebinding.binding: _title(module, rebinding) for rebinding in rebindings}
    fixable = [rebinding for rebinding in rebindings if titles[rebinding.binding]]
    for rebinding in rebindings:
        message = _message(module, rebinding.name)
        at = module.assigned(rebinding.binding) or rebinding.binding
        if title := titles[rebinding.binding]:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                yield Finding(at, message, Fix(title, partial(rewrite.rebind_imports, statement, fixable)))
            else:
                yield Finding(at, message, Fix(title, partial(rewrite.rebind_assignment, rebinding)))
        elif not rebinding.stranded:
            yield Finding(at, message, why_no_fix=routes.advice(rebinding.name, module.settings.target_version))


def _title(module: Module, rebinding: Rebinding) -> str | None:
    """What the fix does, or None if there is nothing that it can do."""
    if rebinding.target:
        return f"use {short(rebinding.target)}"
    if rebinding.respelled:
        targets = list(dict.fromkeys(short(move.target or "") for move in rebinding.respelled))
        return f"use {', '.join(targets[:2])}{' and others' if targets[2:] else ''}"
    if rebinding.stranded:
        return "import it only where it is used" if deferred_places(module, rebinding) else None
    return None if rebinding.is_shared else "remove it, since nothing needs it"
