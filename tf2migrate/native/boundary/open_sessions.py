"""Two Sessions of one graph have their own values for its variables. A model has one set, so they can't overlap."""

from __future__ import annotations

import ast
from itertools import combinations

from tf2migrate.native.boundary import vocabulary
from tf2migrate.native.boundary.plan import Plan
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Site
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, self_class

_LOOPS = (ast.For, ast.While, ast.ListComp, ast.DictComp, ast.GeneratorExp)
_REASON = "this Session may be open together with another, each with its own values for the variables"
_ADVICE = "give each its own `tf.Graph()`, or share one Session"


def check_one_at_a_time(plan: Plan, sessions: list[Site]) -> None:
    for module, call in sessions:
        holder = module.parent(call)
        is_stored = isinstance(holder, ast.Assign) and any(isinstance(each, ast.Attribute) for each in holder.targets)
        if (is_stored or isinstance(holder, ast.Return)) and _may_pile_up(plan, module, call, set()):
            plan.decline(module, call, _REASON, _ADVICE)
    for one, other in combinations(sessions, 2):
        if one.module is other.module and _overlap(one.module, one.node, other.node):
            plan.decline(other.module, other.node, _REASON, _ADVICE)
    has_one_shots = any(module.method_calls("make_one_shot_iterator") for module in plan.code.modules.values())
    for script in plan.code.scripts if has_one_shots else ():
        live = [site for site in sessions if plan.code.unit(*site) in plan.code.live(script)]
        if len(live) > 1 and not all(_has_its_own_graph(*site) for site in live):
            plan.decline(*live[1], "a second Session starts each one-shot iterator again", "use one Session")


def _has_its_own_graph(module: Module, node: ast.AST) -> bool:
    around = module.enclosing(node, ast.ClassDef) or module.function(node) or module.enclosing(node, *_LOOPS)
    starts = vocabulary.calls(module, "Graph", "reset_default_graph")
    return any(module.contains(around or module.tree, call) for call in starts)


def _may_pile_up(plan: Plan, module: Module, node: ast.AST, seen: set[ast.AST]) -> bool:
    """Whether this may run again on one graph, while what it made before is still in use."""
    function, loop = module.function(node), module.enclosing(node, *_LOOPS)
    if _has_its_own_graph(module, node):
        return False
    if loop and module.function(loop) is function:
        return True
    if function is None or function in seen:
        return False
    callers = [site for site in flow.callers(module, function) if plan.covers(*site)]
    if getattr(function, "name", "") == "__init__" and _replace_each_other(callers):
        return False
    for script in plan.code.scripts:
        live = [site for site in callers if plan.code.unit(*site) in plan.code.live(script)]
        pairs = (pair for pair in combinations(live, 2) if not all(_has_its_own_graph(*site) for site in pair))
        if any(not _are_alternatives(*pair) for pair in pairs):
            return True
    return any(_may_pile_up(plan, *site, seen | {function}) for site in callers)


def _replace_each_other(calls: list[Site]) -> bool:
    """Whether each object is kept in one variable and nowhere else, so that nothing uses it after the next is made."""
    names = set()
    for module, call in calls:
        match module.parent(call):
            case ast.Assign(targets=[ast.Name() as target]):
                names.add((module.scope(target).owner(target.id), target.id))
            case _:
                return False
        uses = (site for site in flow.copies(module, call) if site.node is not call)
        if not all(isinstance(home.parent(node), ast.Attribute) or self_class(home, node) for home, node in uses):
            return False
    return len(names) == 1


def _are_alternatives(one: Site, other: Site) -> bool:
    """Whether they are in the two branches of one `if`."""
    module = one.module

    def branches(choice: ast.If, node: ast.AST) -> list[bool]:
        return [any(module.contains(statement, node) for statement in block) for block in (choice.body, choice.orelse)]

    choices = (outer for outer in module.ancestors(one.node) if isinstance(outer, ast.If) and other.module is module)
    sides = (sorted([branches(choice, one.node), branches(choice, other.node)]) for choice in choices)
    return [[False, True], [True, False]] in sides


def _overlap(module: Module, first: ast.expr, second: ast.expr) -> bool:
    """Whether the first Session is used again after a second one is opened on its graph."""
    function = module.function(second)
    if module.function(first) is not function or _are_alternatives(Site(module, first), Site(module, second)):
        return False
    graphs = [argument(call, "graph", 1) for call in (first, second) if isinstance(call, ast.Call)]
    starts = vocabulary.calls(module, "Graph", "reset_default_graph")
    is_renewed = any(module.span(first) < module.span(call) < module.span(second) for call in starts)
    if len({graph and module.text(graph) for graph in graphs}) > 1 or is_renewed:
        return False
    uses = (node for home, node in flow.copies(module, first) if home is module and module.function(node) is function)
    later = (use for use in uses if module.span(use) > module.span(second))
    return any(getattr(module.parent(use), "attr", "") != "close" for use in later)
