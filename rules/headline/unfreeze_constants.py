"""contrib.graph_editor, used here to turn a frozen graph's constants back into variables, is gone."""

import ast
from collections.abc import Iterator
from functools import partial

from tf2migrate.edit import rebinding
from tf2migrate.facts.graphs.freezes import FREEZES
from tf2migrate.facts.graphs.frozen_loaders import IMPORT_GRAPH
from tf2migrate.facts.graphs.variable_code import GET_VARIABLE, VARIABLE, calls_within, reached_calls
from tf2migrate.facts.keras import keras_version
from tf2migrate.facts.tf1.lost_names import plan_of
from tf2migrate.rule import CannotFix, Editor, Finding, Fix, Module, rule
from tf2migrate.semantic import flow
from tf2migrate.semantic.names import V1, is_under
from tf2migrate.semantic.programs import others_use, program_uses
from tf2migrate.semantic.syntax import position
from tf2migrate.semantic.values import argument, constant, last_word, value_of

_CONTRIB, _SUPPORT = "tensorflow.contrib.graph_editor", "tf1_support.graph_editor"
_REWIRES = ("swap_", "reroute_", "connect", "graph_replace")
_INITIALIZES = ("variables_initializer", "initialize_", "restore", "Monitored", "Supervisor")


@rule("TFM134", "unfreeze-constants")
def check(module: Module) -> Iterator[Finding]:
    names = {reference.name for reference in module.references(_CONTRIB, _SUPPORT)}
    rewirings = module.calls(*(name for name in names if name.rpartition(".")[2].startswith(_REWIRES)))
    if not (rewirings and module.calls(*VARIABLE, *GET_VARIABLE) and program_uses(module, "import_graph_def")):
        return
    for call in module.calls(_CONTRIB + ".Graph", _SUPPORT + ".Graph"):
        match call.args:
            case [
                ast.Call(func=ast.Attribute(attr="as_graph_def", value=graph))
                | ast.Attribute(attr="graph_def", value=graph)
            ]:
                message = "this rewires a copy of the graph, in which the new variables can't be initialized or trained"
                yield Finding(call, message, Fix("rewire the graph itself", partial(_replace, call.args[0], graph)))
    if any("/Read/ReadVariableOp" in str(text.value) for text in module.strings) and keras_version.in_graph(module):
        for call in module.calls("tensorflow.Variable"):
            if position(call) > position(min(module.calls(*IMPORT_GRAPH), key=position, default=call)) and not argument(
                call, "use_resource"
            ):
                message = (
                    "the rewiring looks up this variable's Read/ReadVariableOp, which only a resource variable has"
                )
                yield Finding(call, message, Fix("pass use_resource=True", partial(_make_resource, call)))
    if is_under(module.called(rewirings[0]) or "", _CONTRIB):
        message = (
            "this un-freezes constants with contrib.graph_editor, which is not in TF2 "
            "(`tf2migrate convert` makes a trainable Keras model of the file)"
        )
        yield Finding(rewirings[0], message, Fix("rewire with tf1_support.graph_editor", _use_support))
    for test, loop in _picks_of_every_constant(module):
        message = (
            "this makes variables of all constants, so epsilons, scale factors and moving statistics are trained too"
        )
        fix = Fix("take only the former weights", partial(_pick_weights, test, loop), changes_results=True)
        yield Finding(test, message, fix)
    first_run = _first_run_after(module, rewirings[-1])
    if first_run and not _may_initialize(module):
        message = "the variables that took the constants' place are never initialized, so this fails"
        yield Finding(first_run[0], message, Fix("initialize them first", partial(_initialize, *first_run)))


def _replace(old: ast.expr, new: ast.expr, edit: Editor) -> None:
    edit.replace(old, edit.module.text(new))


def _make_resource(variable: ast.Call, edit: Editor) -> None:
    edit.replace(variable.func, edit.name(V1 + ".Variable", variable))
    edit.add_argument(variable, "use_resource=True")


def _use_support(edit: Editor) -> None:
    module = edit.module
    plan = module.memo(plan_of)
    imports = [item for item in plan.rebindings if is_under(item.name, _CONTRIB)]
    moves = [move for move in plan.respellings if is_under(move.name, _CONTRIB)]
    if any(not move.target for move in moves):
        raise CannotFix("the file also uses parts of graph_editor that have no replacement")
    for statement in dict.fromkeys(module.statement(item.binding) for item in imports):
        together = [item for item in plan.rebindings if module.statement(item.binding) is statement]
        if isinstance(statement, ast.Import | ast.ImportFrom):
            rebinding.rebind_imports(statement, together, edit)
        else:
            rebinding.rebind_assignment(together[0], edit)
    for move in moves:
        rebinding.respell(move, edit)


def _picks_of_every_constant(module: Module) -> Iterator[tuple[ast.Compare, ast.For | ast.comprehension]]:
    """Each `node.op == "Const"` that, with no look at names, decides what becomes a variable."""
    for test in module.nodes(ast.Compare):
        match test:
            case ast.Compare(
                left=ast.Attribute(attr="op" | "type", value=ast.Name() as node), ops=[ast.Eq() | ast.NotEq()]
            ):
                loops = [module.parent(binding) for binding in module.bindings(node)]
            case _:
                continue
        loop = loops[0] if len(loops) == 1 else None
        if constant(module, test.comparators[0]) == "Const" and isinstance(loop, ast.For | ast.comprehension):
            chain = _loops_fed_by(module, loop)
            made = (home.called(call) for item in chain for home, call in reached_calls(module, item))
            if any(name in (*VARIABLE, *GET_VARIABLE) for name in made) and not any(map(_tests_names, chain)):
                yield test, loop


def _loops_fed_by(module: Module, loop: ast.For | ast.comprehension) -> list[ast.AST]:
    """The loop, and those that go through the list that it makes."""
    whole = module.parent(loop) if isinstance(loop, ast.comprehension) else loop
    assert whole is not None
    lists = [whole] if isinstance(whole, ast.expr) else []
    lists += [value_of(module, c.func.value) for c in calls_within(whole) if getattr(c.func, "attr", "") == "append"]  # type: ignore[attr-defined]
    uses = [read for made in lists for home, read in flow.copies(module, made) if home is module]
    return [
        whole,
        *(module.statement(use) for use in uses if getattr(module.parent(use), "iter", None) is use),
    ]


def _tests_names(loop: ast.AST) -> bool:
    tests = [node.test for node in ast.walk(loop) if isinstance(node, ast.If)]
    tests += [test for node in ast.walk(loop) if isinstance(node, ast.comprehension) for test in node.ifs]
    words = (getattr(node, "attr", None) or getattr(node, "id", "") for test in tests for node in ast.walk(test))
    return any("name" in word for word in words)


def _pick_weights(test: ast.Compare, loop: ast.For | ast.comprehension, edit: Editor) -> None:
    module = edit.module
    assert isinstance(test.left, ast.Attribute)
    arguments = module.text(test.left.value)
    if test.left.attr == "op":
        nodes = loop.iter
        if not (isinstance(nodes, ast.Attribute) and nodes.attr == "node"):
            raise CannotFix("it isn't clear which GraphDef the nodes belong to; pick the weights by name")
        arguments += f", {module.text(nodes.value)}"
    negation = "not " if isinstance(test.ops[0], ast.NotEq) else ""
    edit.replace(test, f"{negation}{edit.name('tf1_support.former_weights.is_former_weight', test)}({arguments})")


def _may_initialize(module: Module) -> bool:
    """An initializer that ran before the graph was frozen, in this same file, doesn't count."""
    freezes = module.calls(*FREEZES)
    start = position(freezes[0]) if freezes and not module.function(freezes[0]) else (0, 0)
    later = {last_word(node) for node in module.nodes(ast.Attribute, ast.Name) if position(node) > start}
    is_here = "initializer" in later or any(part in word for word in later for part in _INITIALIZES)
    return is_here or others_use(module, *_INITIALIZES, in_part=True)


def _first_run_after(module: Module, rewiring: ast.Call) -> tuple[ast.Call, ast.stmt] | None:
    """The first run of a Session opened after the rewiring, and the statement of the Session's block that holds it."""
    for session in module.calls("tensorflow.Session"):
        bound, block = getattr(module.parent(session), "optional_vars", None), module.statement(session)
        if position(session) > position(rewiring) and isinstance(bound, ast.Name) and isinstance(block, ast.With):
            for run in module.method_calls("run"):
                if run.func.value in module.uses(bound):  # type: ignore[attr-defined]
                    return run, next(statement for statement in block.body if module.contains(statement, run))
    return None


def _initialize(run: ast.Call, before: ast.stmt, edit: Editor) -> None:
    initializer = edit.name(V1 + ".global_variables_initializer", run)
    edit.insert_before(before, f"{edit.module.text(run.func)}({initializer}())")
