"""Follows each Session to its uses. The calls on it become steps, and whatever only hands it on goes."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from tf2migrate.edit import layout
from tf2migrate.edit.editor import Editor
from tf2migrate.native.boundary import markers, vocabulary
from tf2migrate.native.boundary.open_sessions import check_one_at_a_time
from tf2migrate.native.boundary.plan import TRACED, Plan
from tf2migrate.native.boundary.project_code import Unit, installed_bases
from tf2migrate.native.outcome import involves_tensorflow
from tf2migrate.native.record import shapes
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import Site
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.values import argument, call_receiving, has_star_arguments, self_class

_SETTINGS_ARE_GONE = "# The ConfigProto went with the Session. TF2 takes such settings from tf.config."
_TEST_SESSIONS = ("test_session", "cached_session", "session")


def sessions_made(module: Module) -> list[Site]:
    calls = vocabulary.calls(module, *vocabulary.SESSIONS) + _of_test_cases(module, *_TEST_SESSIONS)
    return [Site(module, call) for call in calls]


def _of_test_cases(module: Module, *methods: str) -> list[ast.Call]:
    owners = ((call, self_class(module, getattr(call.func, "value", call))) for call in module.method_calls(*methods))
    return [call for call, owner in owners if owner and "tensorflow.test.TestCase" in installed_bases(module, owner)]


class Sessions:
    """If some use can't simply go, such as `if sess is None`, the model is handed on in the Session's place."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.made = [site for m in plan.code.modules.values() for site in sessions_made(m) if plan.covers(*site)]
        self.has_graphs = bool(plan.calls("Graph", "reset_default_graph"))
        starts = [*self.made, *plan.calls("get_default_session")]
        self.sites = {site for start in starts for site in flow.copies(*start) if plan.covers(*site)}
        self._erasures: list[Callable[[], object]] = []
        self._is_erasable = True

    def is_one(self, module: Module, node: ast.expr | None) -> bool:
        """Also by its name, for a function that nothing is seen to call."""
        return node is not None and (Site(module, node) in self.sites or shapes.is_named_session(node))

    def plan(self) -> None:
        """The runs, savers and writers have been planned, and have taken the arguments that they drop."""
        check_one_at_a_time(self._plan, self.made)
        for module in self._plan.code.modules.values():
            for call in _of_test_cases(module, "evaluate"):
                self._plan.decline(module, call, "`self.evaluate` runs a Session of its own", "use `sess.run`")
        uses = sorted(self.sites, key=lambda site: (site.module.path, site.module.span(site.node)))
        uses = [site for site in uses if not self._plan.is_taken(*site) and not self._is_finished_with(*site)]
        for site in uses:
            self._hand_on(*site)
        for erase in self._erasures if self._is_erasable else ():
            erase()
        for module, node in uses if not self._is_erasable else ():
            self._replace_with_model(module, node)
        for site in self.made:
            self._drop_settings(*site)

    def _is_finished_with(self, module: Module, node: ast.expr) -> bool:
        """Plans the uses that are the same whether or not the Session is handed on."""
        plan, holder, statement = self._plan, module.parent(node), module.statement(node)
        if Site(module, node) in self.made:
            assert isinstance(node, ast.Call)
            is_bound = argument(node, "graph", 1) and vocabulary.called(module, node) == "InteractiveSession"
            if argument(node, "target", 0) or is_bound or has_star_arguments(node):
                plan.decline(module, node, "this Session has a target, or a default graph", "remove its arguments")
        if vocabulary.called(module, call_receiving(module, node)) in vocabulary.FREEZERS:
            self._name_the_model(module, node, node)
            return True
        if not isinstance(holder, ast.Attribute):
            return False
        outer = module.parent(holder)
        is_written = vocabulary.called(module, call_receiving(module, holder)) in vocabulary.GRAPH_WRITERS
        if holder.attr == "graph_def" or (holder.attr == "graph" and (is_written or _is_exported(outer))):
            self._name_the_model(module, node, holder, ".as_graph_def()" * (holder.attr == "graph_def"))
            return True
        last = outer if holder.attr == "graph" and getattr(outer, "attr", "") == "finalize" else holder
        if getattr(last, "attr", "") in ("close", "finalize") and module.parent(module.call_of(last)) is statement:  # type: ignore[arg-type]
            plan.erase(module, statement)
            return True
        is_block = holder.attr == "as_default" or (
            holder.attr == "graph" and getattr(outer, "attr", "") == "as_default"
        )
        item = module.enclosing(node, ast.withitem)
        if is_block and item and not item.optional_vars and (holder.attr == "as_default" or not self.has_graphs):
            plan.change(module, node, lambda edit: edit.replace(item.context_expr, markers.ERASED))
        elif is_block and holder.attr == "graph":
            self._is_erasable = False
            plan.boundaries.add(module.call_of(outer))  # type: ignore[arg-type]
            plan.change(module, node, lambda edit: edit.replace(holder, module.text(node)))
        else:
            reason = f"`.{holder.attr}` of a Session has no TF2 form"
            plan.decline(module, holder, reason, "keep the tensors in variables, and run those")
        return True

    def _name_the_model(self, module: Module, session: ast.expr, replaced: ast.expr, suffix: str = "") -> None:
        self._is_erasable &= not self.has_graphs

        def apply(edit: Editor) -> None:
            model = (
                edit.name(f"{TRACED}.current_model", session) + "()" if self._is_erasable else _model_of(edit, session)
            )
            edit.replace(replaced, model + suffix)

        self._plan.change(module, session, apply)

    def _hand_on(self, module: Module, node: ast.expr) -> None:
        plan, holder = self._plan, module.parent(node)
        call = call_receiving(module, node)
        match holder:
            case ast.Assign(targets=targets) if all(isinstance(each, ast.Name | ast.Attribute) for each in targets):
                deleted = (shapes.last_name(each) for gone in module.nodes(ast.Delete) for each in gone.targets)
                self._is_erasable &= set(map(shapes.last_name, targets)).isdisjoint(deleted)
                self._erasures.append(partial(plan.erase, module, holder))
            case ast.withitem():
                self._is_erasable &= isinstance(node, ast.Call) or not self.has_graphs
                self._erasures.append(partial(self._open_block, module, holder, None))
            case _ if call and (callees := plan.code.callees(module, call.func)):
                self._pass(module, call, node, callees)
            case _ if call and module.qualname(call.func) != "functools.partial":
                reason = f"a Session is given to `{module.text(call.func)}`, which isn't the project's"
                plan.decline(module, node, reason, "move this to a script of its own")
            case _:
                self._is_erasable = False

    def _pass(self, module: Module, call: ast.Call, node: ast.expr, callees: list[Unit]) -> None:
        found, _ = flow.callees(module, call.func)
        parameters = [(callee, callee.parameter(call, node)) for callee in found]
        self._is_erasable &= len(found) == len(callees) and not any(isinstance(a, ast.Starred) for a in call.args)
        self._erasures.append(lambda: self._plan.change(module, call, partial(_drop_argument, call, node)))
        for callee, parameter in parameters:
            is_covered = Unit(callee.module, callee.function) in self._plan.units
            is_covered &= involves_tensorflow(self._plan.code.project, callee.module.path)
            if parameter is None or not callee.is_plain or not is_covered:
                self._is_erasable = False
                continue
            uses = callee.module.uses(parameter)
            self._is_erasable &= self._is_always_given_one(callee, parameter)
            self._is_erasable &= all(Site(callee.module, use) in self.sites for use in uses)
            self._erasures.append(partial(self._drop_parameter, callee, parameter))

    def _is_always_given_one(self, callee: flow.Callee, parameter: ast.arg) -> bool:
        for module, call in flow.callers(callee.module, callee.function):
            assert isinstance(call, ast.Call)
            for other in (each for each in flow.callees(module, call.func)[0] if each.function is callee.function):
                given = dict(other.arguments(call)).get(parameter)
                if given is None or Site(module, given) not in self.sites:
                    return False
        return True

    def _drop_parameter(self, callee: flow.Callee, parameter: ast.arg) -> None:
        if parameter not in self._plan.taken:
            self._plan.taken.add(parameter)
            drop = partial(_drop_parameter, callee.function, parameter)
            self._plan.change(callee.module, callee.function.body[0], drop)  # type: ignore[index]

    def _open_block(self, module: Module, item: ast.withitem, name: ast.expr | None) -> None:
        """`with Session() as name`, where `name` is None if nothing needs it."""
        session = item.context_expr
        graph = argument(session, "graph", 1) if isinstance(session, ast.Call) else None
        span = module.span(session)[0], module.span(item.optional_vars or session)[1]
        self._plan.taken.add(session)
        self._plan.boundaries.update([session] if graph or name else [])

        def apply(edit: Editor) -> None:
            if graph is None and name is None and (isinstance(session, ast.Call) or self._is_erasable):
                edit.replace_range(*span, markers.ERASED)
            else:
                target = f" as {module.text(name)}" if name else ""
                edit.replace_range(*span, f"{_model_of(edit, session)}.as_default(){target}")

        self._plan.change(module, session, apply)

    def _replace_with_model(self, module: Module, node: ast.expr) -> None:
        holder = module.parent(node)
        if isinstance(holder, ast.withitem):
            self._open_block(module, holder, holder.optional_vars)
        elif vocabulary.called(module, node) or Site(module, node) in self.made:
            self._plan.taken.add(node)
            self._plan.change(module, node, lambda edit: edit.replace(node, _model_of(edit, node)))

    def _drop_settings(self, module: Module, call: ast.expr) -> None:
        """The statements that only fill a ConfigProto for this Session."""
        statement = module.statement(call)
        if isinstance(call, ast.Call) and argument(call, "config", 2) and layout.starts_line(module, statement):
            self._plan.change(module, call, lambda edit: edit.insert_before(statement, _SETTINGS_ARE_GONE))
        names = [node for node in ast.walk(call) if isinstance(node, ast.Name) and not module.qualname(node)]
        for name in names:
            bindings = module.bindings(name)
            made = [module.assigned(binding) for binding in bindings]
            if not made or any(vocabulary.called(module, value) not in vocabulary.SETTINGS for value in made):
                continue
            uses = [use for binding in bindings for use in module.uses(binding) if not self._plan.is_taken(module, use)]
            if all(_is_assigned_into(module, use) for use in uses):
                for node in (*bindings, *uses):
                    self._plan.erase(module, module.statement(node))
                found = (node for value in made for node in ast.walk(value))  # type: ignore[arg-type]
                names += [node for node in found if isinstance(node, ast.Name) and not module.qualname(node)]


def _is_exported(holder: ast.AST | None) -> bool:
    return isinstance(holder, ast.Attribute) and holder.attr == "as_graph_def"


def _model_of(edit: Editor, session: ast.expr) -> str:
    if not isinstance(session, ast.Call):
        return edit.module.text(session)
    graph = argument(session, "graph", 1)
    if graph is None or vocabulary.called(edit.module, graph) == "get_default_graph":
        return edit.name(f"{TRACED}.current_model", session) + "()"
    is_new = vocabulary.called(edit.module, graph) == "Graph"
    return edit.name(f"{TRACED}.Model", session) + "()" if is_new else edit.module.text(graph)


def _is_assigned_into(module: Module, name: ast.Name) -> bool:
    statement = module.statement(name)
    return isinstance(statement, ast.Assign) and any(module.contains(target, name) for target in statement.targets)


def _drop_argument(call: ast.Call, value: ast.expr, edit: Editor) -> None:
    edit.remove_argument(call, next((keyword for keyword in call.keywords if keyword.value is value), value))


def _drop_parameter(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, gone: ast.arg, edit: Editor) -> None:
    module, declared = edit.module, function.args
    parts = [node for node in ast.iter_child_nodes(declared) if module.span(node) > module.span(gone)]
    following = min((node for node in parts if isinstance(node, ast.arg)), key=module.span, default=None)
    start, end = module.span(gone)
    limit = module.span(following)[0] if following else len(module.source.text)
    end = max([end, *(module.span(node)[1] for node in parts if module.span(node)[0] < limit)])
    text = module.source.text
    rest = text[end:].lstrip()
    if rest.startswith(","):
        end = len(text) - len(rest[1:].lstrip())
    elif text[:start].rstrip().endswith(","):
        start = len(text[:start].rstrip()) - 1
    edit.replace_range(start, end, "")
