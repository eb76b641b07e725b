"""A Session exists only to call a frozen graph, which TF2 does with a pruned function."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import count

from tf2migrate.edit import layout
from tf2migrate.edit.with_blocks import drop_item
from tf2migrate.facts.graphs.frozen_loaders import Loader, Run, frozen_loaders
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic.names import V1
from tf2migrate.semantic.values import argument


@rule("TFM133", "frozen-graph-session", Stage.RECIPES)
def check(module: Module) -> Iterator[Finding]:
    for loader in frozen_loaders(module):
        message = "this Session only calls an imported graph; TF2 has no Session, and calls a pruned function instead"
        yield Finding(loader.session, message, Fix("call the graph as a function", partial(_rewrite, loader)))


def _rewrite(loader: Loader, edit: Editor) -> None:
    module, session = edit.module, loader.session
    item, given = module.parent(session), argument(session, "graph", 1)
    graph = module.text(loader.graph) if loader.graph else _free_name(module, "graph")
    if not (given or loader.default_from):
        graph = f"{edit.name(V1 + '.get_default_graph', session)}()"
    elif loader.default_from and not loader.graph:
        edit.insert(module.span(loader.default_from.context_expr)[1], f" as {graph}")
    if not isinstance(item, ast.withitem):
        edit.remove(module.statement(session))
        _replace_uses(loader, graph, edit)
    elif given and (loader.needs_default or not loader.graph):
        entered = f"{module.text(given)}.as_default()" + ("" if loader.graph else f" as {graph}")
        edit.replace_range(module.span(session)[0], module.span(item.optional_vars)[1], entered)
        _replace_uses(loader, graph, edit)
    else:
        drop_item(edit, item, partial(_replace_uses, loader, graph))


def _replace_uses(loader: Loader, graph: str, edit: Editor) -> None:
    for run in loader.runs:
        _replace_run(run, graph, edit)
    for read in loader.graph_reads:
        edit.replace(read, graph)
    for statement in loader.closes:
        edit.remove(statement)


def _replace_run(run: Run, graph: str, edit: Editor) -> None:
    module, feed = edit.module, run.feed
    if isinstance(feed, ast.Name):
        inputs, values = f"list({feed.id})", f"*{feed.id}.values()"
    else:
        inputs = f"[{', '.join(module.text(key) for key in feed.keys if key) if feed else ''}]"
        values = ", ".join(map(module.text, feed.values)) if feed else ""
    function = (
        f"{edit.name('tf1_support.pruning.frozen_function', run.call)}({graph}, {inputs}, {module.text(run.fetches)})"
    )
    statement = module.statement(run.call)
    is_whole_value = isinstance(statement, ast.Assign | ast.Return) and statement.value is run.call
    if is_whole_value and layout.starts_line(module, statement) and "\n" not in function:
        name = _free_name(module, "predict")
        margin = layout.indentation(module, statement)
        edit.insert(module.span(statement)[0], f"{name} = {function}\n{margin}")
        function = name
    edit.replace(run.call, f"{function}({values})")


def _free_name(module: Module, wanted: str) -> str:
    names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in names if not module.is_bound(name))
