"""Takes converted scripts out of graph mode, and keeps in it the scripts that share modules with them."""

from __future__ import annotations

import ast
from functools import partial

from tf2migrate.edit.editor import Editor
from tf2migrate.native.boundary import vocabulary
from tf2migrate.native.boundary.plan import Plan
from tf2migrate.semantic.flow import Site
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import V1


def remove_switches(plan: Plan) -> list[Site]:
    found = plan.calls(*vocabulary.GRAPH_SWITCHES)
    for module, call in found:
        plan.erase(module, module.statement(call), suits_sessions=True)
    return [Site(*each) for each in found]


def keep_working(plan: Plan, script: Module, removed: list[Site]) -> None:
    """The script isn't converted, so it has to go on building a graph with the modules that it shares."""
    live = plan.code.live(script.path)
    reason = f"{script.path.name} uses this too, and isn't converted"
    advice = "clear that script's obstacles, or give it its own copy of this code"
    changes = [change for change in plan.changes if change.unit in live]
    for change in {change.unit: change for change in reversed(changes) if not change.suits_sessions}.values():
        plan.decline(change.unit.module, change.node, reason, advice)
    lost = [site for site in removed if plan.code.unit(*site) in live]
    has_its_own = any(not plan.is_taken(script, call) for call in vocabulary.calls(script, *vocabulary.GRAPH_SWITCHES))
    guard = next((unit.node for unit in live if isinstance(unit.node, ast.If)), None)
    builds_on_import = any(unit in live and unit.node is unit.module.tree for unit in plan.hosts)
    if lost and (builds_on_import or not (has_its_own or guard)):
        plan.decline(*lost[0], reason, advice)
    elif lost and guard and not has_its_own:
        plan.change(script, guard.body[0], partial(_switch_to_graphs, guard.body[0]), suits_sessions=True)


def _switch_to_graphs(first: ast.stmt, edit: Editor) -> None:
    edit.insert_before(first, edit.name(f"{V1}.disable_v2_behavior", first) + "()")
