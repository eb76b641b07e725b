"""A Session exists only to call a frozen graph, which TF2 does with a pruned function."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from tf2migrate.edit import layout
from tf2migrate.edit.fragments import code_of
from tf2migrate.edit.with_blocks import drop_item
from tf2migrate.facts.graphs.frozen_loaders import Loader, Run, frozen_loaders
from tf2migrate.rule import Editor, Finding, Fix, Module, Stage, rule
from tf2migrate.semantic.names import V1
from tf2migrate.semantic.values import argument


@rule("TFM133", "frozen-graph-session", Stage.RECIPES)
def check(module: Module) -> Iterator[Finding]:
    for loader in frozen_loaders(module):
        message = (
            "this Session only calls an imported graph; TF2 has no Session, and calls a pruned function instead "
            "(`tf2migrate convert` makes a Keras model of the file)"
        )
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
    from tf2migrate.edit import trees

    module, feed = edit.module, run.feed
    inputs: trees.Tree
    if isinstance(feed, ast.Name):
        inputs = trees.call("list", feed.id)
        values: list[Any] = [trees.starred(trees.call(trees.member(edit.cst(feed), "values")))]
    else:
        inputs = trees.listed(*(edit.cst(key) for key in (feed.keys if feed else ()) if key))
        values = [edit.cst(value) for value in (feed.values if feed else ())]
    maker = edit.name("tf1_support.pruning.frozen_function", run.call)
    function: trees.Tree = trees.call(maker, graph, inputs, edit.cst(run.fetches))
    statement = module.statement(run.call)
    is_whole_value = isinstance(statement, ast.Assign | ast.Return) and statement.value is run.call
    if is_whole_value and layout.starts_line(module, statement) and "\n" not in code_of(function):
        name = _free_name(module, "predict")
        named = code_of(trees.assignment(name, function))
        edit.insert(module.span(statement)[0], f"{named}\n{layout.indentation(module, statement)}")
        function = trees.parsed(name)
    edit.replace(run.call, trees.call(function, *values))


def _free_name(module: Module, wanted: str) -> str:
    names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in names if not module.is_bound(name))
