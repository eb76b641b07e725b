"""Sessions that do nothing but call an imported GraphDef."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from typing import NamedTuple

from tf2migrate.facts.graphs.freezes import SESSION
from tf2migrate.facts.graphs.variable_code import reached_calls
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Site, copies
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.names import is_under
from tf2migrate.semantic.programs import program_has, program_uses
from tf2migrate.semantic.values import (
    argument,
    dotted,
    has_star_arguments,
    last_word,
    own_attributes,
    reads,
    value_of,
    writes,
)

IMPORT_GRAPH = ("tensorflow.import_graph_def", "tensorflow.graph_util.import_graph_def")
# Whatever else TensorFlow is asked for may add to the graph, and need the Session for more than calls.
_ADDS_NOTHING = (
    *IMPORT_GRAPH,
    *(
        f"tensorflow.{name}"
        for name in (
            "Graph", "GraphDef", "Session", "app", "disable_eager_execution", "disable_v2_behavior", "flags",
            "get_default_graph", "gfile", "io.gfile", "logging", "python.platform.gfile", "core.framework.graph_pb2",
        )
    ),
)  # fmt: skip


class Run(NamedTuple):
    call: ast.Call
    fetches: ast.expr
    feed: ast.Dict | ast.Name | None


class Loader(NamedTuple):
    session: ast.Call
    graph: ast.expr | None  # how the runs can name the graph, if anything does yet
    default_from: ast.withitem | None  # the `with` that makes it the default graph, if the Session relies on that
    runs: list[Run]
    graph_reads: list[ast.Attribute]
    closes: list[ast.stmt]
    needs_default: bool  # whether the Session's block relies on its graph being the default one


def frozen_loaders(module: Module) -> list[Loader]:
    sessions = module.calls(SESSION)
    if not sessions or not program_uses(module, "import_graph_def"):
        return []
    if program_has(module, _needs_session, "get_default_session", ".eval", ".run", "get_operation_by_name"):
        return []
    return [loader for session in sessions if (loader := _loader(module, session))]


def _needs_session(module: Module) -> bool:
    """Whether it counts on a default Session, or may run an operation for its effect."""
    operations = module.method_calls("get_operation_by_name")
    bare_runs = [call for call in module.method_calls("run") if not (call.args or call.keywords or module.called(call))]
    return bool(module.references("tensorflow.get_default_session") or module.method_calls("eval") or bare_runs) or any(
        not isinstance(module.parent(call), ast.Attribute) for call in operations
    )


def _loader(module: Module, session: ast.Call) -> Loader | None:
    given = argument(session, "graph", 1)
    holder, block = module.parent(session), module.statement(session)
    target = holder.optional_vars if isinstance(holder, ast.withitem) else _only_target(holder)
    if target is None or len(session.args) + len(session.keywords) > bool(given) or _escapes(module, target):
        return None
    inside = list(reached_calls(module, block)) if isinstance(block, ast.With) else []
    default_from = None if given else _default_graph_item(module, session)
    graph = given
    if default_from:
        graph = default_from.optional_vars or default_from.context_expr.func.value  # type: ignore[attr-defined]
    building = _calls_building(module, graph) if graph else _all_calls(module, session)
    if building is None or not _only_import(building + inside):
        return None
    if graph and not dotted(graph):
        if module.called(graph) != "tensorflow.Graph" or not isinstance(holder, ast.withitem):
            return None
        graph = None
    needs_default = any(home.called(call) in (*IMPORT_GRAPH, "tensorflow.get_default_graph") for home, call in inside)
    loader = Loader(session, graph, default_from, [], [], [], needs_default)
    if not all(_record_use(module, use, loader) for use in reads(module, target)):
        return None
    return loader if loader.runs and all(_can_name_graph(module, loader, run.call) for run in loader.runs) else None


def _only_target(holder: ast.AST | None) -> ast.expr | None:
    return holder.targets[0] if isinstance(holder, ast.Assign) and len(holder.targets) == 1 else None


def _escapes(module: Module, target: ast.expr) -> bool:
    """Whether code that `reads` doesn't find may use the session, or the reads may be of another one."""
    if isinstance(target, ast.Attribute):
        own = own_attributes(module, target)
        is_private = len(own) == len(module.attributes(target.attr)) and len(writes(module, target)) == 1
        return not is_private or any(home is not module for home, _ in copies(module, target))
    if not isinstance(target, ast.Name) or isinstance(module.scope(target).node, ast.ClassDef):
        return True
    is_global = module.scope(target).owner(target.id) is module.index.top
    is_imported = is_global and module.project.graph.is_imported_from(module.path, target.id)
    return is_imported or any(module.bindings(use) != [target] for use in module.uses(target))


def _default_graph_item(module: Module, node: ast.AST) -> ast.withitem | None:
    for outer in module.ancestors(node):
        if isinstance(outer, ast.FunctionDef):
            break
        for item in reversed(outer.items) if isinstance(outer, ast.With) else ():
            if getattr(getattr(item.context_expr, "func", None), "attr", None) == "as_default":
                return item
    return None


def _all_calls(module: Module, session: ast.Call) -> list[Site] | None:
    """For the process's default graph: every call of the program might build on it."""
    if program_has(module, _switches_graphs, "as_default", "reset_default_graph") or len(module.calls(SESSION)) > 1:
        return None
    homes = [module, *filter(None, map(module.project.module, module.project.program(module.path)[1:]))]
    return [Site(home, call) for home in homes for call in home.nodes(ast.Call)]


def _calls_building(module: Module, graph: ast.expr) -> list[Site] | None:
    """The calls that are made while this graph is the default one; None if it isn't clear which graph it is."""
    match list(flow.infer(module, graph, _GRAPHS)):
        case [Site() as made]:
            blocks = [
                (home, home.statement(node))
                for home, node in flow.sinks(*made, derive=_as_default).sites
                if _is_entered(home, node)
            ]
            return [call for block in blocks for call in reached_calls(*block)]
    return None


class _Graphs(flow.Domain):
    """The `tf.Graph()` call that a value comes from."""

    def of(self, made: flow.Value) -> Hashable | flow.Derived:
        match made.node:
            case ast.Call(func=ast.Attribute(attr="as_default", value=graph)):
                return flow.derived(lambda call: call, made.at(graph))
        return Site(made.module, made.node) if made.module.called(made.node) == "tensorflow.Graph" else None


_GRAPHS = _Graphs()


def _as_default(module: Module, graph: ast.AST) -> list[ast.AST]:
    method = module.parent(graph)
    return [call] if method and last_word(method) == "as_default" and (call := module.call_of(method)) else []


def _is_entered(module: Module, node: ast.AST) -> bool:
    return last_word(getattr(node, "func", None)) == "as_default" and isinstance(module.parent(node), ast.withitem)


def _switches_graphs(module: Module) -> bool:
    entered = any(_is_entered(module, call) for call in module.method_calls("as_default"))
    return entered or "reset_default_graph" in module.vocabulary


def _only_import(calls: list[Site]) -> bool:
    symbols = {symbol for home, call in calls if (symbol := home.called(call))}
    ours = {symbol for symbol in symbols if symbol.startswith(("tensorflow", "keras", "tf_", "tf1_support"))}
    return bool(ours & set(IMPORT_GRAPH)) and all(any(is_under(s, name) for name in _ADDS_NOTHING) for s in ours)


def _record_use(module: Module, use: ast.expr, loader: Loader) -> bool:
    """Adds a use of the session to the loader. False if a function can't stand in for it."""
    member = module.parent(use)
    if not isinstance(member, ast.Attribute):
        return False
    call = module.call_of(member)
    is_discarded = call is not None and isinstance(module.parent(call), ast.Expr)
    if member.attr == "graph":
        loader.graph_reads.append(member)
        return True
    if member.attr == "close" and is_discarded:
        loader.closes.append(module.statement(member))
        return True
    if member.attr != "run" or call is None or is_discarded or has_star_arguments(call):
        return False
    fetches, feed = argument(call, "fetches", 0), argument(call, "feed_dict", 1)
    if not fetches or len(call.args) + len(call.keywords) > 1 + bool(feed) or _may_name_operation(module, fetches):
        return False
    if isinstance(feed, ast.Dict) and any(key is None or isinstance(key, ast.Tuple) for key in feed.keys):
        return False
    if (
        not isinstance(feed, ast.Dict | ast.Name | None)
        or sum(getattr(node, "attr", "") in ("run", "graph") for node in ast.walk(call)) > 1
    ):
        return False
    loader.runs.append(Run(call, fetches, feed))
    return True


def _may_name_operation(module: Module, fetches: ast.expr) -> bool:
    """A name with no ":0" is an operation, which is run for its effect."""
    value = value_of(module, fetches)
    items = value.values if isinstance(value, ast.Dict) else getattr(value, "elts", [value])
    literals = (getattr(value_of(module, item), "value", None) for item in items)
    return any(isinstance(text, str) and ":" not in text for text in literals)


def _can_name_graph(module: Module, loader: Loader, at: ast.AST) -> bool:
    graph = loader.graph
    if isinstance(graph, ast.Attribute):
        is_settled = len(writes(module, graph)) <= 1
        return is_settled and (module.function(at) is module.function(graph) or bool(own_attributes(module, graph)))
    if isinstance(graph, ast.Name):
        scope = module.scope(graph).owner(graph.id)
        block = module.statement(loader.session)
        rebound = [b for b in scope.bindings.get(graph.id, []) if b is not graph]
        in_reach = [b for b in rebound if module.contains(block, b)] if isinstance(block, ast.With) else rebound[1:]
        return module.scope(at).owner(graph.id) is scope and not in_reach
    return True
