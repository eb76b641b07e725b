"""Each `sess.run`, `.eval()` and `.run()` becomes a call of a step function that returns what was fetched."""

from __future__ import annotations

import ast
import re
from functools import partial
from typing import NamedTuple

from tf2migrate.edit import layout
from tf2migrate.edit.editor import Editor
from tf2migrate.native.boundary import markers, vocabulary
from tf2migrate.native.boundary.plan import TRACED, Plan
from tf2migrate.native.boundary.project_code import Unit
from tf2migrate.native.boundary.sessions import Sessions
from tf2migrate.native.boundary.tensors import Tensors
from tf2migrate.native.record import shapes
from tf2migrate.semantic import flow
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.scopes import COMPREHENSIONS
from tf2migrate.semantic.values import argument, dotted, has_decorator, has_star_arguments

_BY_NAME = "a tensor is fetched or fed by its name", "keep the tensor in a variable, and use that"
_WIDEST = 100


class Run(NamedTuple):
    module: Module
    call: ast.Call
    fetch: ast.expr
    feed: ast.expr | None


def find_runs(plan: Plan, sessions: Sessions, tensors: Tensors) -> list[Run]:
    runs = []
    for module in plan.code.modules.values():
        for call in sorted(module.method_calls("run", "eval"), key=module.span):
            run = _as_run(plan, sessions, tensors, module, call) if plan.covers(module, call) else None
            if run:
                plan.boundaries.add(call)
                plan.taken.update(node for node in ast.iter_child_nodes(call) if not _holds(node, run.feed))
                runs += [run] * _is_understood(plan, run)
    for run in runs:
        if plan.is_taken(run.module, run.call):
            plan.decline(run.module, run.call, "this runs inside another run's fetches", "give its result a name first")
    return [run for run in runs if not plan.is_taken(run.module, run.call)]


def _holds(node: ast.AST, value: ast.expr | None) -> bool:
    return value is not None and value in (
        node,
        getattr(node, "value", None) if isinstance(node, ast.keyword) else None,
    )


def _as_run(plan: Plan, sessions: Sessions, tensors: Tensors, module: Module, call: ast.Call) -> Run | None:
    assert isinstance(call.func, ast.Attribute)
    owner = call.func.value
    if module.qualname(call.func):
        return None
    if call.func.attr == "run" and sessions.is_one(module, owner) and not flow.callees(module, call.func)[0]:
        fetch = argument(call, "fetches", 0)
        return Run(module, call, fetch or call.func, argument(call, "feed_dict", 1))
    is_sure = tensors.is_one(module, owner) or shapes.looks_like_a_run(call)
    is_likely = call.func.attr == "eval" and not any(other.references("torch", "pandas") for other in [module])
    if flow.callees(module, call.func)[0] or not (is_sure or (is_likely and not plan.code.callees(module, call.func))):
        return None
    first = call.args[0] if call.args else None
    return Run(module, call, owner, None if sessions.is_one(module, first) else argument(call, "feed_dict", 0))


def _is_understood(plan: Plan, run: Run) -> bool:
    module, call, fetch, feed = run
    known = len(plan.problems)
    extra = {keyword.arg for keyword in call.keywords} - {"fetches", "feed_dict", "session"}
    if extra or len(call.args) > 2 or has_star_arguments(call):
        plan.decline(module, call, "this run has options, or arguments that aren't written out", "remove them")
    named = [(fetch, path) for path in ((), flow.MEMBER, flow.VALUE)] + [(feed, flow.KEY)] * bool(feed)
    sources = (each.node for node, path in named for each in flow.sources(module, node, path).sites)  # type: ignore[arg-type]
    if any(isinstance(node, ast.Constant) and isinstance(node.value, str) and ":" in node.value for node in sources):
        plan.decline(module, call, *_BY_NAME)
    is_movable = not any(isinstance(node, ast.Yield | ast.NamedExpr | ast.Await) for node in ast.walk(fetch))
    if not is_movable or isinstance(module.scope(module.statement(call)).node, ast.ClassDef):
        plan.decline(module, call, "these fetches can't move into a function", "give them a name first")
    return len(plan.problems) == known


class Steps:
    """A function with builders of its own defines its steps inside itself. Any other gets them beside it."""

    def __init__(self, plan: Plan, runs: list[Run], tensors: Tensors, has_graphs: bool) -> None:
        self._plan, self._tensors, self._has_graphs = plan, tensors, has_graphs
        self._defined: dict[tuple[object, str], list[tuple[ast.stmt, str]]] = {}
        self._runs = [run for run in runs if not self._plan_without_a_step(run, runs)]

    def plan(self) -> None:
        for run in self._runs:
            module = run.module
            function = module.enclosing(run.call, ast.FunctionDef)
            is_outside = function is not None and Unit(module, function) not in self._plan.hosts
            anchor = function if function and is_outside else _outermost_loop(module, run.call)
            holder = module.parent(anchor)
            parameters = _parameters(module, run.fetch, function if is_outside else None)
            receiver = ""
            if isinstance(holder, ast.ClassDef) and function:
                own = [*function.args.posonlyargs, *function.args.args][:1]
                if own and not has_decorator(function, "staticmethod", "classmethod"):
                    receiver = own[0].arg
                    parameters = [name for name in parameters if name != receiver]
                else:
                    anchor = holder
            name = self._define(run, anchor, [receiver] * bool(receiver) + parameters, bool(receiver))
            called = f"{receiver}.{name}" if receiver else name
            self._plan.change(module, run.call, partial(_call, run, called, parameters))

    def _define(self, run: Run, anchor: ast.stmt, parameters: list[str], is_method: bool) -> str:
        """Runs with the same fetches share a step, where the later one can see it."""
        module = run.module
        earlier = self._defined.setdefault((module, f"{parameters}{ast.dump(run.fetch)}"), [])
        for other, name in earlier:
            is_visible = any(module.contains(statement, anchor) for statement in module.block(other))
            if is_visible and module.scope(other) is module.scope(anchor):
                return name
        holder = module.enclosing(anchor, ast.ClassDef) if is_method else None
        name = self._plan.fresh(module, *_names_for(module, run.fetch), holder=holder)
        earlier.append((anchor, name))
        if not layout.starts_line(module, anchor):
            self._plan.decline(module, run.call, "this run shares its line", "give it a line of its own")
        self._plan.change(module, run.call, partial(_define, anchor, name, parameters, run.fetch))
        return name

    def _plan_without_a_step(self, run: Run, runs: list[Run]) -> bool:
        plan, (module, call, fetch, feed) = self._plan, run
        made = flow.sources(module, fetch)
        names = {vocabulary.called(*site) for site in made.sites} if made.complete else {""}
        is_path = isinstance(fetch, ast.Name | ast.Attribute | ast.Subscript)
        if is_path and not feed and names and names <= set(vocabulary.VARIABLES):
            plan.change(module, call, lambda edit: edit.replace(call, f"{module.text(fetch)}.numpy()"))
            return True
        if not feed and self._plan_assignment(module, call, fetch):
            return True
        is_local = names <= set(vocabulary.LOCAL_INITIALIZERS) and not feed
        if not names or not (is_local or names <= set(vocabulary.GLOBAL_INITIALIZERS)):
            return False
        if is_path:
            if not isinstance(fetch, ast.Name) or not self._erase_initializer(module, fetch, runs):
                return False
        elif not isinstance(fetch, ast.Call) or not vocabulary.called(module, fetch):
            return False
        plan.change(module, call, partial(_call, run, f"{TRACED}.initialize{'_local' * is_local}", []))
        return True

    def _plan_assignment(self, module: Module, call: ast.Call, fetch: ast.expr) -> bool:
        """`sess.run(tf.assign(rate, 0.1))` needs no step, which would be traced again for each new number."""
        match fetch:
            case ast.Call(args=[variable, value], keywords=[]) if vocabulary.called(module, fetch) == "assign":
                pass
            case ast.Call(func=ast.Attribute(value=variable, attr="assign"), args=[value], keywords=[]):
                pass
            case _:
                return False
        made = flow.sources(module, variable)
        makers = {vocabulary.called(*site) for site in made.sites}
        is_variable = made.complete and makers and makers <= set(vocabulary.VARIABLES) and dotted(variable)
        parts = [node for node in ast.walk(value) if isinstance(node, ast.expr)]
        is_data = not any(isinstance(node, ast.Call) or self._tensors.holds_any(module, node) for node in parts)
        if not (is_variable and is_data and isinstance(module.parent(call), ast.Expr)):
            return False
        new = f"{module.text(variable)}.assign({_flat(module, value)})"
        self._plan.change(module, call, lambda edit: edit.replace(call, new))
        return True

    def _erase_initializer(self, module: Module, name: ast.Name, runs: list[Run]) -> bool:
        """`init = tf.global_variables_initializer()` goes, if it is only run, and covers the same variables then."""
        fetched = {run.fetch for run in runs}
        match module.bindings(name):
            case [binding] if vocabulary.called(module, module.assigned(binding)):
                uses = module.uses(binding)
                is_same_model = not self._has_graphs or _graph_block(module, binding) is _graph_block(module, name)
                if (
                    is_same_model
                    and len(uses) == 1
                    and set(uses) <= fetched
                    and isinstance(module.parent(binding), ast.Assign)
                ):
                    self._plan.erase(module, module.statement(binding))
                    return True
        return False


def _graph_block(module: Module, node: ast.AST) -> ast.AST | None:
    """The innermost function, or `with` that may make another graph the default."""
    for outer in module.ancestors(node):
        opened = [item.context_expr for item in outer.items] if isinstance(outer, ast.With) else []
        is_plain = (isinstance(each, ast.Call) and not each.args and not argument(each, "graph") for each in opened)
        makers = [vocabulary.called(module, each) for each in opened]
        if isinstance(outer, ast.FunctionDef) or not all(
            maker in vocabulary.SCOPES or (maker in vocabulary.SESSIONS and plain)
            for maker, plain in zip(makers, is_plain, strict=True)
        ):
            return outer
    return None


def _outermost_loop(module: Module, node: ast.AST) -> ast.stmt:
    """The statement that a step is defined before, so that it is defined once."""
    found = module.statement(node)
    for outer in module.ancestors(found):
        if isinstance(outer, ast.FunctionDef | ast.AsyncFunctionDef):
            break
        is_on_its_line = isinstance(outer, ast.stmt) and not layout.starts_line(module, found)
        is_elif = (
            isinstance(found, ast.If)
            and module.text(found).startswith("elif")
            and found in getattr(outer, "orelse", ())
        )
        if isinstance(outer, ast.For | ast.While) or is_on_its_line or is_elif:
            found = outer  # type: ignore[assignment]
    return found


def _parameters(module: Module, fetch: ast.expr, function: ast.AST | None) -> list[str]:
    """The names in the fetches that the step can't see where it is defined."""
    names = sorted((node for node in ast.walk(fetch) if isinstance(node, ast.Name)), key=module.span)
    owners = ((name.id, module.scope(name).owner(name.id).node) for name in names)
    return list(
        dict.fromkeys(
            name
            for name, owner in owners
            if owner is function
            or (isinstance(owner, (ast.Lambda, *COMPREHENSIONS)) and not module.contains(fetch, owner))
        )
    )


def _names_for(module: Module, fetch: ast.expr) -> list[str]:
    """The best first."""
    parts = getattr(fetch, "elts", [fetch])
    words = [word for part in parts if (word := _word_for(part))]
    for part in parts:
        made = (each.node for path in ((), flow.MEMBER, flow.VALUE) for each in flow.sources(module, part, path).values)
        makers = {shapes.last_name(getattr(node, "func", node)) for node in made}
        if makers & {"minimize", "apply_gradients"}:
            return ["train_step", f"run_{_word_for(part) or 'training'}"]
        if any(maker.startswith(("assign", "group", "op")) or "initial" in maker for maker in makers):
            return [f"run_{_word_for(part) or 'update'}"]
    return ["compute_" + "_and_".join(words)] if 0 < len(words) < 3 else ["evaluate_step"]


def _word_for(node: ast.AST) -> str:
    match node:
        case ast.Subscript(slice=ast.Constant(value=str() as key)):
            return re.sub(r"\W", "_", key)
        case ast.Subscript(value=inner) | ast.Call(func=inner) | ast.Attribute(attr="op", value=inner):
            return _word_for(inner)
    return shapes.last_name(node).strip("_")


def _define(anchor: ast.stmt, name: str, parameters: list[str], fetch: ast.expr, edit: Editor) -> None:
    module = edit.module
    result = module.text(fetch)
    if "\n" in result or len(result) > _WIDEST:
        is_row = isinstance(fetch, ast.List | ast.Tuple)
        parts = [_flat(module, part) for part in getattr(fetch, "elts", ())]
        opening, closing = "[]" if isinstance(fetch, ast.List) else "()"
        result = _flat(module, fetch)
        if is_row and len(result) > _WIDEST - 20:
            result = "".join([opening, *(f"\n        {part}," for part in parts), f"\n    {closing}"])
    decorator = edit.name(f"{TRACED}.step", anchor)
    edit.insert_before(
        anchor, f"{markers.APART}\n@{decorator}\ndef {name}({', '.join(parameters)}):\n    return {result}"
    )


def _flat(module: Module, node: ast.expr) -> str:
    return ast.unparse(node) if "\n" in module.text(node) else module.text(node)


def _call(run: Run, function: str, arguments: list[str], edit: Editor) -> None:
    """The feed's text stays where it is."""
    module, call, _, feed = run
    name = edit.name(function, call) if function.startswith(TRACED) else function
    if feed is None:
        edit.replace(call, f"{name}({', '.join(arguments)})")
        return
    (start, end), (feed_start, feed_end) = module.span(call), module.span(feed)
    edit.replace_range(start, feed_start, f"{name}({''.join(f'{each}, ' for each in arguments)}")
    edit.replace_range(feed_end, end, ")")
    if isinstance(feed, ast.Dict) and "\n" in module.text(feed) and feed.keys and feed.keys[0]:
        _hang(edit, feed)


def _hang(edit: Editor, feed: ast.Dict) -> None:
    """A dictionary that was aligned with its old place gets one level of indentation."""
    module, text = edit.module, edit.module.source.text
    margin = layout.indentation(module, module.statement(feed)) + edit.indent
    starts = [module.span(key)[0] for key in feed.keys if key]
    for start in starts:
        before = text[layout.line_start(text, start) : start]
        if not before.strip():
            edit.replace_range(start - len(before), start, margin)
        elif start == starts[0]:
            edit.replace_range(module.span(feed)[0] + 1, module.span(feed)[0] + 1, f"\n{margin}")
