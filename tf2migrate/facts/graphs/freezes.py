"""Calls that freeze a Session, and the two recipes among them that are really about a model or a function."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tf2migrate.facts.graphs.mode import has_graph_switch
from tf2migrate.facts.graphs.variable_code import calls_within
from tf2migrate.semantic import flow
from tf2migrate.semantic.flow import callee, copies
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_quotes, program_uses
from tf2migrate.semantic.values import (
    argument,
    call_receiving,
    constant,
    dotted,
    has_star_arguments,
    last_word,
    targets,
    value_of,
    words_in,
)

PUBLIC_FREEZE = "tensorflow.graph_util.convert_variables_to_constants"
FREEZES = (
    PUBLIC_FREEZE,
    *(
        f"{package}.python.{home}.convert_variables_to_constants"
        for package in ("tensorflow", "tensorflow_core")
        for home in ("framework.graph_util", "framework.graph_util_impl", "client.graph_util")
    ),
    "tensorflow.python.framework.convert_to_constants.convert_variables_to_constants",
)
SESSION = "tensorflow.Session"

_BUILDS = (
    "tensorflow.placeholder", "tensorflow.get_variable", "tensorflow.train.import_meta_graph",
    "tensorflow.saved_model.loader",
)  # fmt: skip
# All that a helper may call and still be nothing but a freeze.
_HARMLESS = {
    "as_default", "as_graph_def", "global_variables", "remove_training_nodes", "convert_variables_to_constants",
    "difference", "list", "set",
}  # fmt: skip
_MAKES_MODEL = re.compile(r"(^|\.)(Model|Sequential|load_model|model_from_json)$|^applications\.")
_MODEL_METHODS = ("compile", "fit", "load_weights", "set_weights", "predict")
_LAYER_OPERATION = re.compile(r"[\w.-]+/[A-Z]\w*")


class Recipe(NamedTuple):
    """A call that can freeze `subject` directly, and what is then left with no purpose."""

    call: ast.Call
    subject: str
    names: ast.expr
    leftovers: list[ast.stmt | ast.withitem]


class _Freeze(NamedTuple):
    call: ast.Call
    session: ast.expr
    graph_def: ast.expr | None  # None: a helper takes it from the session
    names: ast.expr
    helper: Any = None


def keras_recipes(module: Module) -> list[Recipe]:
    found = []
    of_functions = [recipe.call for recipe in module.memo(function_recipes)]
    for freeze in module.memo(_freezes):
        if freeze.call in of_functions:
            continue
        opened = _opening(module, freeze.session)
        model = _model_in(module, freeze.names)
        if (module.keras_symbol(getattr(opened, "func", opened)) or "").endswith("backend.get_session"):
            model = model or _only_model(module, freeze)
        elif (
            module.called(opened) != SESSION
            or not _is_eager(module)
            or not module.references("tensorflow.keras", "keras")
        ):
            continue
        leftovers = _leftovers(module, freeze, opened, may_initialize=module.called(opened) == SESSION)
        if model and leftovers is not None and not program_quotes(module, "learning_phase(:0)?$", "learning_phase"):
            found.append(Recipe(freeze.call, model, freeze.names, leftovers + _orphaned_helper(module, freeze)))
    return found


def serves_only_a_freeze(module: Module, use: ast.AST) -> bool:
    """Whether this `get_session()` or `.op` goes away when its model is frozen directly, and so needs no old Keras."""
    for recipe in module.memo(keras_recipes):
        if any(module.contains(part, use) for part in (recipe.call, *recipe.leftovers)):
            return True
        tensors = [tensor for node in named_tensors(module, recipe.subject) for _, tensor in _tensors_of(module, node)]
        if getattr(use, "value", None) in tensors:
            return True
    return False


def function_recipes(module: Module) -> list[Recipe]:
    """A SavedModel's signature, or another concrete function, frozen through a Session that knows nothing of it."""
    found = []
    for freeze in module.memo(_freezes):
        opened = _opening(module, freeze.session)
        if module.called(opened) != SESSION or not _is_eager(module):
            continue
        function = _concrete_function(module, freeze, opened)
        leftovers = _leftovers(module, freeze, opened, may_initialize=True) if function else None
        if function and leftovers is not None:
            found.append(Recipe(freeze.call, function, freeze.names, leftovers + _orphaned_helper(module, freeze)))
    return found


def freezes_empty_graph(module: Module, call: ast.Call) -> bool:
    """Whether the Session can't hold what is to be frozen, because nothing but TF2's `load` supplies a model."""
    session = argument(call, "sess", 0)
    is_own = session is not None and module.called(_opening(module, session)) == SESSION
    return is_own and bool(tf2_loads(module)) and not module.references(*_BUILDS, "tensorflow.import_graph_def")


def named_tensors(module: Module, model: str) -> Iterator[ast.Attribute]:
    """The `model.output`, `model.inputs` and so on whose `.op` or `.name` the module reads."""
    for node in module.attributes("input", "inputs", "output", "outputs"):
        if dotted(node.value) == model and any(_reads_name(*site) for site in _tensors_of(module, node)):
            yield node


def _tensors_of(module: Module, node: ast.Attribute) -> list[flow.Site]:
    return [*copies(module, node), *flow.sinks(module, node, flow.MEMBER).sites]


def _reads_name(module: Module, tensor: ast.expr) -> bool:
    return getattr(module.parent(tensor), "attr", None) in ("op", "name")


def _freezes(module: Module) -> list[_Freeze]:
    found = []
    for call in module.calls(*FREEZES):
        session, graph_def = argument(call, "sess", 0), argument(call, "input_graph_def", 1)
        names = argument(call, "output_node_names", 2)
        if session and graph_def and names and len(call.args) + len(call.keywords) == 3:
            found.append(_Freeze(call, session, graph_def, names))
    sessions = [*module.calls(SESSION), *_keras_sessions(module)]
    if sessions and program_uses(module, "convert_variables_to_constants"):
        for opened in sessions:
            users = (call_receiving(module, node) for home, node in copies(module, opened) if home is module)
            found += filter(None, (_through_helper(module, call) for call in users if call))
    return found


def _keras_sessions(module: Module) -> list[ast.Call]:
    references = module.references("tensorflow.keras", "tensorflow.python.keras", "keras", "tf_keras")
    return module.calls(*{r.name for r in references if r.name.endswith("backend.get_session")})


def _through_helper(module: Module, call: ast.Call) -> _Freeze | None:
    """A call of a function that does nothing but freeze the session it is given and return the result."""
    helper = callee(module, call.func)
    if helper is None or helper.skipped or has_star_arguments(call):
        return None
    home, function = helper.module, helper.function
    inner = [freeze for freeze in home.calls(*FREEZES) if home.function(freeze) is function]
    returned = flow.returned(home, function)
    called = {last_word(inner.func) for inner in calls_within(function)}
    if len(inner) != 1 or len(returned) != 1 or value_of(home, returned[0]) is not inner[0]:
        return None
    given = {parameter.arg: value for parameter, value in helper.arguments(call) if value}
    session = given.pop(dotted(argument(inner[0], "sess", 0) or inner[0]) or "", None)
    names = given.pop(dotted(argument(inner[0], "output_node_names", 2) or inner[0]) or "", None)
    only_flags = all(isinstance(value, ast.Constant) and value.value in (None, True, False) for value in given.values())
    if not (session and names and only_flags and called <= _HARMLESS):
        return None
    return _Freeze(call, session, None, names, function if home is module else None)


def _orphaned_helper(module: Module, freeze: _Freeze) -> list[ast.stmt]:
    helper = freeze.helper
    if (
        helper is None
        or len(module.uses(helper)) > 1
        or module.project.graph.is_imported_from(module.path, helper.name)
    ):
        return []
    return [helper]


def _opening(module: Module, session: ast.expr) -> ast.expr:
    """The expression of the same function that made the session, or the expression itself."""
    match flow.origins(module, session):
        case [(home, ast.expr() as made)] if home is module and module.function(made) in (
            None,
            module.function(session),
        ):
            return made
    return session


def _is_eager(module: Module) -> bool:
    is_for_tf2 = bool(tf2_loads(module)) or all(reference.via_v1 for reference in module.references(SESSION))
    return is_for_tf2 and not module.references(*_BUILDS) and not has_graph_switch(module.project, module.path)


def _parts(module: Module, expression: ast.expr) -> Iterator[ast.AST]:
    """The nodes of an expression, and of the values of the names in it."""
    seen, pending = {expression}, [expression]
    while pending:
        for node in ast.walk(pending.pop()):
            yield node
            value = value_of(module, node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) else None
            if value and value not in seen and not isinstance(value, ast.Call):
                seen.add(value)
                pending.append(value)


def _model_in(module: Module, names: ast.expr) -> str | None:
    ends = [node for node in _parts(module, names) if getattr(node, "attr", None) in ("output", "outputs")]
    models = {dotted(node.value) for node in ends if isinstance(node, ast.Attribute)}
    layers = [node for node in ends if isinstance(node, ast.Attribute) and _picks_layer(value_of(module, node.value))]
    model = models.pop() if len(models) == 1 and not layers else None
    return model if model and _is_visible(module, model, names) else None


def _picks_layer(node: ast.expr) -> bool:
    picker = node.value if isinstance(node, ast.Subscript) else getattr(node, "func", None)
    return last_word(picker) in ("layers", "get_layer")


def _is_visible(module: Module, spelling: str, at: ast.AST) -> bool:
    name = spelling.partition(".")[0]
    return name in module.scope(at).owner(name).bindings


def _only_model(module: Module, freeze: _Freeze) -> str | None:
    """For outputs that are named outright: the one Keras model in sight."""
    names = constant(module, freeze.names)
    if not (isinstance(names, list | tuple) and all(_LAYER_OPERATION.fullmatch(str(name)) for name in names)):
        return None
    references = module.references("tensorflow.keras", "tensorflow.python.keras", "keras", "tf_keras")
    made = module.calls(*{r.name for r in references if _MAKES_MODEL.search(module.keras_symbol(r.node) or "")})
    held = [target for call in made for target in targets(module, call)]
    held += [call.func.value for call in module.method_calls(*_MODEL_METHODS) if not module.symbol(call.func)]  # type: ignore[attr-defined]
    models = {name for node in held if (name := dotted(node)) and _is_visible(module, name, freeze.call)}
    has_own_operations = module.calls("tensorflow.identity", "tensorflow.name_scope", "tensorflow.variable_scope")
    return models.pop() if len(models) == 1 and not has_own_operations else None


def tf2_loads(module: Module) -> list[ast.Call]:
    """TF2's loads of a SavedModel. TF1's function of the same name takes a Session, tags and a folder."""
    calls = module.calls("tensorflow.saved_model.load", "tensorflow.saved_model.load_v2")
    return [
        call for call in calls if not argument(call, "sess") and not (call.args and argument(call, "export_dir", 2))
    ]


def _concrete_function(module: Module, freeze: _Freeze, opened: ast.expr) -> str | None:
    made: list[ast.expr] = [*module.method_calls("get_concrete_function")]
    made += [
        holder for node in module.attributes("signatures") if isinstance(holder := module.parent(node), ast.Subscript)
    ]
    held = {dotted(target) for value in made for target in targets(module, value)}
    parts = (node for given in (freeze.names, freeze.graph_def, opened) if given for node in _parts(module, given))
    mentioned = held & {dotted(node) for node in parts}
    candidates = {name for name in mentioned or (held if tf2_loads(module) else ()) if name}
    if not held:
        loaded = {dotted(target) for call in tf2_loads(module) for target in targets(module, call)}
        keys = {module.text(node.slice) for node in made if isinstance(node, ast.Subscript)} or {'"serving_default"'}
        candidates = {f"{name}.signatures[{key}]" for name in loaded if name for key in keys}
    visible = [name for name in candidates if _is_visible(module, name, freeze.call)]
    return visible[0] if len(visible) == 1 else None


def _leftovers(
    module: Module, freeze: _Freeze, opened: ast.expr, may_initialize: bool
) -> list[ast.stmt | ast.withitem] | None:
    """What exists only to serve the freeze; None if the session or the GraphDef has another purpose."""
    gone: list[ast.stmt | ast.withitem] = []
    holder = module.parent(opened)
    pending: list[ast.AST] = []
    if isinstance(holder, ast.withitem):
        gone.append(holder)
        pending += module.uses(holder.optional_vars) if isinstance(holder.optional_vars, ast.Name) else []
    else:
        pending.append(opened)
    if freeze.graph_def:
        source = value_of(module, freeze.graph_def)
        if not {"as_graph_def", "graph_def", "remove_training_nodes"} & words_in(source):
            return None
        pending.append(source)
    while pending:
        node = pending.pop()
        statement = module.statement(node)
        if (module.contains(freeze.call, node) and not module.contains(freeze.names, node)) or statement in gone:
            continue
        match statement:
            case ast.Assign(targets=[ast.Name() as target], value=value) if _only_derives(value, opened):
                pending += module.uses(target)
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr="close"))):
                pass
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr="run"), args=[fetch])) if may_initialize and any(
                "initializer" in word for word in words_in(fetch)
            ):
                pass
            case ast.For(body=[ast.Assign(targets=[ast.Attribute(attr="device")])]):
                pass
            case _:
                return None
        gone.append(statement)
    for block in module.ancestors(freeze.call):
        for item in block.items if isinstance(block, ast.With) else ():
            if "as_default" in words_in(item.context_expr):
                return None
    return gone


def _only_derives(value: ast.expr, opened: ast.expr) -> bool:
    """Whether the expression is the session, its graph or its GraphDef."""
    names = {last_word(call.func) for call in calls_within(value) if call is not opened}
    return value is opened or names <= {"as_graph_def", "get_default_graph", "remove_training_nodes"}
