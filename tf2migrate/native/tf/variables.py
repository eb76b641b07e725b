"""Variables, their TF1 names and sharing, and templates."""

from __future__ import annotations

import ast
import math
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from tf2migrate.native.record.graph import UNKNOWN_NAME, Scope, joined
from tf2migrate.native.record.machine import Argument, Machine
from tf2migrate.native.record.trace import Frame, Late, Pieces
from tf2migrate.native.record.values import (
    Const,
    Function,
    Handle,
    Partial,
    Placeholder,
    Seq,
    Symbol,
    Tensor,
    Value,
    Variable,
    ancestors,
    is_deferred,
    known,
    tensors_in,
)
from tf2migrate.native.tf import initializers, scopes, symbols
from tf2migrate.native.tf.calls import Arguments, Call, Operand, dtype_name, handles, listed, text_of
from tf2migrate.native.tf.collections import variable_list
from tf2migrate.native.tf.initializers import Initializer
from tf2migrate.native.tf.ops import literal_dtype


def new_variable(m: Machine, node: ast.AST, name: str, eager_name: str | None, **details: Any) -> Variable:
    known_name = None if UNKNOWN_NAME in name else name
    variable = Variable("variable", [], m.step, node, True, name=known_name, eager_name=eager_name, **details)
    variable.region, variable.size = m.region, _guess_size(m, node)
    sources = tensors_in(*(m.values[part] for part in ast.walk(node) if part is not node and part in m.values))
    if "layer" not in details and any(isinstance(source, Variable) for source in ancestors(sources)):
        variable.copied_after = len(m.trace.runs)
    m.graph.default.variables.append(variable)
    return variable


def _guess_size(m: Machine, node: ast.AST) -> int:
    """The largest product of a row of integers in the call, or in the calls that made its arguments."""
    arguments = tensors_in(*(m.values[part] for part in ast.walk(node) if part in m.values))
    calls = [node, *(tensor.node for tensor in arguments if not is_deferred(tensor) or tensor.initial_value)]
    rows: list[list[Any]] = []
    for part in (part for call in calls for part in ast.walk(call)):
        if isinstance(value := m.values.get(part), Seq):
            rows.append(value.items)
        elif isinstance(part, ast.Call):
            rows.append([m.values.get(argument) for argument in part.args])
    shapes = ([known(item) for item in row] for row in rows)
    return max((math.prod(shape) for shape in shapes if all(isinstance(n, int) for n in shape)), default=0)


def _starts_from(call: Call, value: Value) -> None:
    """What an initial value is computed from is computed once, where it is written."""
    for tensor in ancestors(tensors_in(value), control=False):
        if not isinstance(tensor, Variable) and not _needs_a_run(tensor):
            tensor.initial_value = True


def _note_if_lazy(call: Call, made: Variable) -> None:
    """A variable whose shape comes from a computed tensor can be made only when that is traced."""
    needed = [tensor for tensor in tensors_in(*call.values) if is_deferred(tensor)]
    shapes = [tensor for tensor in ancestors(needed) if tensor.form == "static"]
    if needed and all(map(_needs_only_shapes, needed)):
        made.pending = call.m.tensor("built", list(shapes), call.node, form="static")
        call.m.trace.lazy.add(call.node)


def _needs_only_shapes(tensor: Tensor) -> bool:
    if tensor.form == "static" or not tensor.varies:
        return True
    return is_deferred(tensor) and not tensor.writes and all(map(_needs_only_shapes, tensor.inputs))


def _needs_a_run(tensor: Tensor) -> bool:
    pending = [tensor]
    for current in pending:
        if isinstance(current, Placeholder) or current.writes or getattr(current, "layer", None):
            return True
        pending += [source for source in current.inputs if source.varies and source not in pending]
    return False


@handles("Variable")
def variable(call: Call) -> Value:
    given = call.given(
        "initial_value trainable !collections !validate_shape !caching_device name !variable_def dtype use_resource"
    )
    start, graph = given.value("initial_value"), call.m.graph.default
    if isinstance(start, Function):
        raise call.blocked("starts from a function")
    _starts_from(call, start)
    trainable = given.value("trainable")
    if not isinstance(trainable, Const):
        raise call.blocked("needs a `trainable` that is known without running the program")
    name = text_of(given.value("name"), UNKNOWN_NAME if "name" in given else "Variable")
    made = new_variable(
        call.m,
        call.node,
        graph.unique(joined(graph.name_scope, name)),
        joined(call.m.graph.eager_scope, name),
        dtype=dtype_name(given.value("dtype")) if "dtype" in given else literal_dtype(start),
        rank=getattr(start, "rank", None),
        trainable=trainable != Const(False),
    )
    _note_if_lazy(call, made)
    if not call.is_direct:
        raise call.blocked("is called through another name")
    if len(call.args) <= 2 and "use_resource" not in call.keywords:
        call.m.rewrite(call.node.func, "{tf}.Variable")
        call.site(made, True, [], name)
    else:
        options = given.keywords("trainable", "name", "dtype")
        call.site(made, True, ["{tf}.Variable(", *listed([given.node("initial_value"), *options]), ")"], name)
    return made


def find_shared(call: Call, name: str, reuse: bool | str) -> Any:
    """The variable or layer that this name already has, if it is to be reused."""
    shared = call.m.graph.default.shared
    if UNKNOWN_NAME in name and reuse:
        raise call.blocked("shares variables under a name that is computed at run time")
    found = shared.get(name) if UNKNOWN_NAME not in name else None
    if found is None and reuse is True:
        raise call.blocked(f"reuses {name}, which the analysis didn't see being made")
    if found is not None and not reuse:
        raise call.blocked(f"seems to make {name} a second time")
    return found


def portable(call: Call, argument: Argument, home: Frame) -> ast.expr:
    """An expression written in `home`, checked to mean the same at this call."""
    m, node = call.m, argument.node
    problem = call.blocked("takes an initializer or a regularizer from its scope that can't be repeated here")
    if node is None or home.module is not m.module:
        raise problem
    inner = {arg.arg for part in ast.walk(node) if isinstance(part, ast.Lambda) for arg in part.args.args}
    for name in (part for part in ast.walk(node) if isinstance(part, ast.Name)):
        if name.id in inner or m.module.qualname(name):
            continue
        binding, frame = None, home
        while binding is None and frame:
            binding, frame = frame.bindings.get(name.id), frame.closure  # type: ignore[assignment]
        if binding and (m.space_of(name.id).bindings.get(name.id) is not binding or binding.replaced_at):
            raise problem
        if binding:
            m.note_read(call.node, binding, binding.value)
    return node


def inherited(call: Call, given: Arguments, name: str, default: str) -> tuple[Argument, Frame] | None:
    """The argument, or else what the variable scope supplies."""
    return (given[name], call.m.frame) if name in given else call.m.graph.default.scope.defaults.get(default)


def _initial_value(call: Call, given: Arguments, dtype: str | None) -> Pieces:
    m = call.m
    found = inherited(call, given, "initializer", "initializer")
    start = found[0].value if found else None
    node = (given.node("initializer") if "initializer" in given else portable(call, *found)) if found else None
    if "shape" not in given:
        if node is None or isinstance(start, Handle | Function):
            raise call.blocked("has neither a shape nor an initial value")
        _starts_from(call, given.value("initializer"))
        return [node]
    shape: Pieces = (
        ["[", given.node("shape"), "]"] if isinstance(known(given.value("shape")), int) else [given.node("shape")]
    )
    typed: Pieces = [", ", given.node("dtype")] if "dtype" in given else []
    family = start.name.removeprefix("tensorflow.").removesuffix("_initializer") if isinstance(start, Symbol) else ""
    if isinstance(start, Initializer) and start.node is node:
        family = start.family
    if family in ("zeros", "ones") or (found is None and not (dtype or "").startswith("float")):
        if dtype is None:
            raise call.blocked("has a dtype that is only known at run time")
        return [f"{{tf}}.{family or 'zeros'}(", *shape, *typed, ")"]
    if family == "constant" and isinstance(start, Initializer) and start.value:
        return ["{tf}.constant(", start.value, *(typed or [", {tf}.float32"]), ", ", *shape, ")"]
    if node is None:
        return [default_text(m), "(", *shape, *typed, ")"]
    if not isinstance(start, Initializer):
        raise call.blocked("has an initializer that isn't one of TensorFlow's own")
    initializers.use(m, start, call.node)
    typed = typed or [", {tf}.float32"] * (start.family == "constant")
    return [*Operand(node).pieces(), "(", *shape, *typed, ")"]


def default_text(m: Machine) -> Any:
    chosen: list[str] = []
    m.graph.decisions.append(lambda: chosen.append(initializers.default_initializer(m)))
    return Late(lambda speller: chosen[0])


@handles("get_variable")
def get_variable(call: Call) -> Value:
    m, graph = call.m, call.m.graph.default
    given = call.given("name shape dtype initializer regularizer trainable use_resource")
    written = text_of(given.value("name"), UNKNOWN_NAME)
    name = joined(graph.scope.name, written)
    found = find_shared(call, name, graph.scope.reuse)
    if found is not None:
        if not isinstance(found, Variable):
            raise call.blocked("reaches into a layer")
        call.site(found, False, [], written)
        return found
    dtype = dtype_name(given.value("dtype")) if "dtype" in given else "float32"
    start = _initial_value(call, given, dtype)
    shape = given.value("shape")
    made = graph.shared[name] = new_variable(
        m,
        call.node,
        name,
        joined(m.graph.eager_scope, written),
        dtype=dtype if "shape" in given else literal_dtype(given.value("initializer")),
        rank=len(shape.items) if isinstance(shape, Seq) and shape.exact else None,
        trainable=bool(given.constant("trainable", True)),
    )
    graph.op_names[name.lower()] += 1
    _note_if_lazy(call, made)
    regularizer = inherited(call, given, "regularizer", "regularizer")
    if regularizer and regularizer[0].value != Symbol("tensorflow.no_regularizer"):
        graph.collections["regularization_losses"].append((made, *regularizer))
    if not call.is_direct:
        raise call.blocked("is called through another name")
    call.site(made, True, ["{tf}.Variable(", *listed([start, *given.keywords("trainable", "name")]), ")"], written)
    return made


@handles("train.get_or_create_global_step", "train.create_global_step", "train.get_global_step")
def global_step(call: Call) -> Value:
    call.given("")
    graph = call.m.graph.default
    found = next((variable for variable in graph.variables if variable.name == "global_step"), None)
    if found is None and call.name.endswith("get_global_step"):
        raise call.blocked("finds no global step")
    eager_name = joined(call.m.graph.eager_scope, "global_step")
    made = found or new_variable(call.m, call.node, "global_step", eager_name, dtype="int64", trainable=False)
    construct: Pieces = [
        "{tf}.Variable(0, trainable=False, name=",
        symbols.quoted("global_step"),
        ", dtype={tf}.int64)",
    ]
    call.site(made, found is None, construct, "global_step")
    return made


@dataclass(eq=False)
class Template(Handle):
    kind: str = "template"
    name: str = ""
    function: Any = None
    given: Any = None
    keywords: dict[str, Argument] = field(default_factory=dict)
    scope: Scope | None = None
    called: bool = False
    step: Any = None
    eager_scope: str = ""

    def attribute(self, m: Any, name: str, node: ast.expr) -> Value | None:
        if name not in ("variables", "global_variables", "trainable_variables") or not self.called or not self.scope:
            return None
        owned = [v for v in m.graph.default.variables if (v.name or "").startswith(self.scope.name + "/")]
        return variable_list(m, [v for v in owned if v.trainable or name != "trainable_variables"], node)


@handles("make_template", *symbols.TEMPLATE_CLASSES)
def make_template(call: Call) -> Value:
    keywords = {name: value for name, value in call.keywords.items() if not name.endswith("_")}
    call.keywords = {name: value for name, value in call.keywords.items() if name not in keywords}
    given = call.given("name_ func_ create_scope_now_")
    function, statement = given.value("func_"), call.m.step.node
    if not isinstance(function, Function) or isinstance(function.node, ast.Lambda) or function.owner:
        raise call.blocked("wraps something other than a plain function")
    if not (isinstance(statement, ast.Assign) and statement.value is call.node) or "**" in keywords:
        raise call.blocked("isn't assigned to a name")
    template = Template(
        name=given.constant("name_"), function=function, given=given, keywords=keywords, step=call.m.step
    )
    template.eager_scope = call.m.graph.eager_scope
    if given.constant("create_scope_now_", False):
        template.scope = _template_scope(call.m, template)
        call.m.graph.default.scopes_opened[template.scope.name] += 1
    return template


def _template_scope(m: Machine, template: Template) -> Scope:
    graph = m.graph.default
    return replace(graph.scope, name=joined(graph.scope.name, graph.unique_scope(template.name)))


@handles("<template>.__call__")
def call_template(call: Call) -> Value:
    m, template = call.m, call.owner
    with ExitStack() as stack:
        first = template.scope is None
        template.scope = template.scope or _template_scope(m, template)
        scope = replace(template.scope, reuse=template.called or template.scope.reuse)
        scopes.open_scope(m, scope, stack, reentered=not first)
        stack.callback(setattr, m.graph, "eager_scope", m.graph.eager_scope)
        m.graph.eager_scope = joined(template.eager_scope, template.name)
        bound = Partial(template.function, [], {name: arg.value for name, arg in template.keywords.items()})
        result = m.call(bound, call.args, call.keywords, call.node)
    frame = m.step.frames[-1]
    frame.template, frame.direct, template.called = template, True, True
    return result
