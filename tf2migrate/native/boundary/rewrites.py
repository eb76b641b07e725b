"""The calls that are replaced where they stand: inputs, gradients, graphs, savers and writers."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from typing import Any

from tf2migrate.edit.editor import Editor
from tf2migrate.native.boundary import vocabulary
from tf2migrate.native.boundary.plan import TRACED, Plan
from tf2migrate.native.boundary.sessions import Sessions
from tf2migrate.native.tf.saver import loads_meta_graphs
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, constant, has_star_arguments

# Outside a model, each of these does what the old name did.
_RENAMED = {
    "placeholder": "Input", "placeholder_with_default": "OptionalInput", "sparse_placeholder": "SparseInput",
    "sparse.placeholder": "SparseInput", "set_random_seed": "set_seed", "random.set_random_seed": "set_seed",
    "random.set_seed": "set_seed", "train.ExponentialMovingAverage": "MovingAverage",
    "data.make_one_shot_iterator": "iterator",
}  # fmt: skip
_GRAPHS = {
    "Graph": "Model", "get_default_graph": "current_model", "reset_default_graph": "reset",
    "python.framework.ops.reset_default_graph": "reset",
}  # fmt: skip
_SAVER_OPTIONS = {
    "var_list", "max_to_keep", "keep_checkpoint_every_n_hours", "write_version", "save_relative_paths",
    "pad_step_number", "name", "allow_empty",
}  # fmt: skip
_NO_SUCH_MEMBER = "has no TF2 form"


def plan_files(plan: Plan, sessions: Sessions) -> None:
    for module, call in plan.calls("train.Saver"):
        _saver(plan, module, call)
    for module, call in [*plan.calls(*vocabulary.WRITERS), *_indirect_calls(plan, *vocabulary.WRITERS)]:
        _writer(plan, module, call)
    for module in plan.code.modules.values():
        for call in module.method_calls("save", "restore", "load"):
            is_load = call.func.attr == "load"  # type: ignore[attr-defined]
            session = argument(call, "session", 1) if is_load else argument(call, "sess", 0)
            is_given_one = len(call.args) + len(call.keywords) > 1 and sessions.is_one(module, session)
            if is_given_one and plan.covers(module, call) and not _is_own(plan, module, call):
                assert session is not None
                _without_session(plan, module, call, session)


def plan_libraries(plan: Plan) -> None:
    """TensorFlow's own functions that take a Session."""
    for module, call in plan.calls(*vocabulary.QUEUE_STARTS):
        if len(call.args) > 3 or not {keyword.arg for keyword in call.keywords} <= {"sess", "coord", "daemon"}:
            plan.decline(module, call, "these queue runners are started with options", "remove them")
        plan.rename(module, call.func, f"{TRACED}.start_queue_runners")
        _drop_session(plan, module, call)
    for names, new in ((vocabulary.GRAPH_WRITERS, "write_graph"), (vocabulary.FREEZERS, "freeze")):
        for module, call in plan.calls(*names):
            plan.boundaries.add(call)
            plan.rename(module, call.func, f"{TRACED}.{new}", suits_sessions=new == "write_graph")
    for module, call in plan.calls("train.global_step"):
        if len(call.args) == 2:
            plan.change(module, call, partial(Editor.replace, node=call.func, new="int"))
            _drop_session(plan, module, call)
    for module in plan.code.modules.values():
        for call in (call for call in module.method_calls("minimize") if plan.covers(module, call)):
            assert isinstance(call.func, ast.Attribute)
            if any(name.endswith(".ScipyOptimizerInterface") for name in flow.makers(module, call.func.value)):
                _minimize_with_scipy(plan, module, call)


def _drop_session(plan: Plan, module: Module, call: ast.Call) -> None:
    given = [keyword for keyword in call.keywords if keyword.arg == "sess"] or call.args[:1]
    plan.taken.update(given)
    plan.boundaries.add(call)
    plan.change(module, call, partial(_drop, call, given))


def _minimize_with_scipy(plan: Plan, module: Module, call: ast.Call) -> None:
    assert isinstance(call.func, ast.Attribute)
    session, optimizer = argument(call, "session", 0), module.text(call.func.value)
    plan.boundaries.add(call)
    if session is None:
        plan.change(module, call, partial(_method_to_function, call, "minimize_with_scipy"))
    elif call.args:
        plan.taken.add(session)
        plan.rename(module, call.func, f"{TRACED}.minimize_with_scipy")
        plan.change(module, call, lambda edit: edit.replace(session, optimizer))


def plan_model_code(plan: Plan) -> None:
    for module in plan.code.modules.values():
        for group in module.names.references.values():
            for reference in (each for each in group if _is_left(plan, module, each.node)):
                _reference(plan, module, reference.node, reference.name)
        for call in module.method_calls("make_one_shot_iterator"):
            if _is_left(plan, module, call) and not module.qualname(call.func):
                plan.change(module, call, partial(_method_to_function, call, "iterator"), suits_sessions=True)
    if not _has_own_gradients(plan):
        _use_the_tape(plan)


def _is_left(plan: Plan, module: Module, node: ast.AST) -> bool:
    return not isinstance(node, ast.alias) and plan.covers(module, node) and not plan.is_taken(module, node)


def _is_own(plan: Plan, module: Module, call: ast.Call) -> bool:
    """Whether it is something other than a Saver's method, such as `model.save(sess, path)`."""
    owner = call.func.value  # type: ignore[attr-defined]
    if module.qualname(call.func):
        return True
    return "tensorflow.train.Saver" not in flow.makers(module, owner) and bool(plan.code.callees(module, call.func))


def _indirect_calls(plan: Plan, *names: str) -> list[tuple[Module, ast.Call]]:
    """Calls through a variable that may also hold something else, as after `try: Writer = ...`."""
    found: dict[ast.Call, Module] = {}
    for module in plan.code.modules.values():
        for reference in module.references(*(f"tensorflow.{name}" for name in names)):
            uses = flow.copies(module, reference.node) if not module.call_of(reference.node) else []
            calls = ((home, home.call_of(use)) for home, use in uses if plan.covers(home, use))
            found |= {call: home for home, call in calls if call and not home.called(call)}
    return [(home, call) for call, home in found.items()]


def _members(plan: Plan, module: Module, call: ast.Call) -> Iterator[tuple[Module, ast.Attribute]]:
    """Each `result.name` that is still there."""
    for home, node in flow.copies(module, call):
        holder = home.parent(node)
        if isinstance(holder, ast.Attribute) and plan.covers(home, node) and holder not in plan.taken:
            yield home, holder


def _reference(plan: Plan, module: Module, node: ast.AST, name: str) -> None:
    short, call = vocabulary.short(name), module.call_of(node)
    if not name.startswith("tensorflow."):
        return
    if short in _RENAMED:
        plan.rename(module, node, f"{TRACED}.{_RENAMED[short]}", suits_sessions=True)
    elif short in _GRAPHS and call:
        plan.rename(module, node, f"{TRACED}.{_GRAPHS[short]}")
        plan.boundaries.update([call] if short != "get_default_graph" else [])
        for home, member in _members(plan, module, call):
            _graph_member(plan, home, member)


def _graph_member(plan: Plan, module: Module, member: ast.Attribute) -> None:
    call, statement = module.call_of(member), module.statement(member)
    if member.attr == "as_default" and call:
        plan.boundaries.add(call)
    elif member.attr == "finalize" and call and module.parent(call) is statement:
        plan.erase(module, statement)
    elif not plan.is_taken(module, member) and member.attr != "as_graph_def":
        reason = f"`.{member.attr}` of a graph {_NO_SUCH_MEMBER}"
        plan.decline(module, member, reason, "keep the tensors in variables, and use the functions of `tf`")


def _saver(plan: Plan, module: Module, call: ast.Call) -> None:
    options = {keyword.arg for keyword in call.keywords}
    if len(call.args) > 1 or has_star_arguments(call) or not options <= _SAVER_OPTIONS:
        plan.decline(module, call, "this Saver has options that checkpoints don't", "remove them")
    plan.rename(module, call.func, f"{TRACED}.checkpoints", suits_sessions=True)
    for home, member in _members(plan, module, call):
        if member.attr not in ("save", "restore"):
            plan.decline(home, member, f"`.{member.attr}` of a Saver {_NO_SUCH_MEMBER}", "remove it")
        elif not home.call_of(member):
            plan.decline(home, member, f"a Saver's `{member.attr}` is handed on", "call it where it is named")


def _without_session(plan: Plan, module: Module, call: ast.Call, session: ast.expr) -> None:
    method = call.func.attr  # type: ignore[attr-defined]
    keywords = {keyword.arg: keyword for keyword in call.keywords}
    known = {"sess", "session", "value", "save_path", "global_step", "write_meta_graph"}
    if len(call.args) > 3 or has_star_arguments(call) or not keywords.keys() <= known:
        plan.decline(module, call, f"this `{method}` has options that checkpoints don't", "remove them")
    writes_graph = method == "save" and constant(module, argument(call, "write_meta_graph"), True)
    if writes_graph and loads_meta_graphs(module.project) and "write_meta_graph" not in keywords:
        plan.change(module, call, lambda edit: edit.add_argument(call, "write_meta_graph=True"))
    plan.taken.add(session)
    plan.boundaries.add(call)
    plan.change(module, call, partial(_drop, call, [keywords.get("sess") or keywords.get("session") or session]))


def _writer(plan: Plan, module: Module, call: ast.Call) -> None:
    graphs = [*call.args[1:], *(keyword for keyword in call.keywords if keyword.arg in ("graph", "graph_def"))]
    if len(call.args) > 2 or has_star_arguments(call) or argument(call, "session"):
        plan.decline(module, call, "this FileWriter has arguments that aren't followed", "pass them by keyword")
    plan.taken.update(graphs)
    plan.boundaries.add(call)
    plan.rename(module, call.func, f"{TRACED}.SummaryWriter")
    plan.change(module, call, partial(_drop, call, graphs))
    for home, member in _members(plan, module, call):
        statement = home.statement(member)
        if member.attr == "add_graph" and isinstance(statement, ast.Expr):
            plan.erase(home, statement)
        elif member.attr in ("add_graph", "add_meta_graph"):
            plan.decline(home, member, f"`.{member.attr}` of a FileWriter {_NO_SUCH_MEMBER}", "remove it")


def _drop(call: ast.Call, arguments: list[Any], edit: Editor) -> None:
    for each in arguments:
        edit.remove_argument(call, each)


def _has_own_gradients(plan: Plan) -> bool:
    """A tape can't be told of a gradient that is taken under another name."""
    calls = plan.calls("gradients", "hessians")
    return any(len(call.args) > 3 or has_star_arguments(call) or argument(call, "name") for _, call in calls)


def _use_the_tape(plan: Plan) -> None:
    """Any other way to a gradient stays: `tf.gradients` works inside a `tf.function`."""
    for module, call in plan.calls("gradients"):
        has_two = len(call.args) + len(call.keywords) == 2
        if has_two and argument(call, "xs", 1) and _is_left(plan, module, call):
            plan.rename(module, call.func, f"{TRACED}.gradients", suits_sessions=True)
    for module in plan.code.modules.values():
        for call in module.method_calls("minimize", "compute_gradients"):
            method, optimizer = call.func.attr, call.func.value  # type: ignore[attr-defined]
            parameters = ["loss", *["global_step"] * (method == "minimize"), "var_list"]
            is_plain = len(call.args) <= len(parameters) and {k.arg for k in call.keywords} <= {*parameters}
            is_optimizer = any(name.endswith("Optimizer") for name in flow.makers(module, optimizer))
            if is_plain and is_optimizer and not has_star_arguments(call) and _is_left(plan, module, call):
                plan.change(module, call, partial(_method_to_function, call, method), suits_sessions=True)


def _method_to_function(call: ast.Call, name: str, edit: Editor) -> None:
    """`owner.method(arguments)` becomes `name(owner, arguments)`."""
    module, text = edit.module, edit.module.source.text
    assert isinstance(call.func, ast.Attribute)
    end = module.span(call.func)[1]
    dot = text.rindex(".", 0, end)
    dot = len(text[:dot].rstrip(" \t\n\\")) if "#" not in text[module.span(call.func.value)[1] : dot] else dot
    opened = text.index("(", end) + 1
    separator = ("," if text[opened] == "\n" else ", ") if call.args or call.keywords else ""
    edit.insert(module.span(call)[0], edit.name(f"{TRACED}.{name}", call) + "(")
    edit.replace_range(dot, opened, separator)


def check_names(plan: Plan) -> None:
    for module, call in _indirect_calls(
        plan, *vocabulary.SESSIONS, *_GRAPHS, "train.Saver", "train.start_queue_runners"
    ):
        plan.decline(module, call, "this may call more than one thing", "name TensorFlow's function here")
    for module in plan.code.modules.values():
        for name, group in module.names.references.items():
            problem = vocabulary.unsupported(name)
            for reference in (each for each in group if problem and not isinstance(each.node, ast.alias)):
                assert problem is not None
                plan.decline(module, reference.node, f"`{module.text(reference.node)}` {problem[0]}", problem[1])
