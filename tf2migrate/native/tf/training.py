"""Optimizers, gradients and learning-rate schedules."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any

from tf2migrate.native.record.trace import Frame, Gradient, Late, Pieces, Site, Update
from tf2migrate.native.record.values import (
    Const,
    Handle,
    Seq,
    Tensor,
    Value,
    Variable,
    ancestors,
    known,
    leaves,
    tensors_in,
)
from tf2migrate.native.tf.calls import Arguments, Call, handles, listed
from tf2migrate.native.tf.collections import once_built

# The TF1 class: the Keras one, and its parameters as old[:new][=default that Keras lacks].
_KERAS = {
    "GradientDescent": ("SGD", "learning_rate"),
    "Momentum": ("SGD", "learning_rate momentum !use_locking name use_nesterov:nesterov"),
    "Adam": ("Adam", "learning_rate beta1:beta_1 beta2:beta_2 epsilon=1e-8"),
    "Adadelta": ("Adadelta", "learning_rate rho epsilon=1e-8"),
    "Adagrad": ("Adagrad", "learning_rate initial_accumulator_value epsilon=0.0"),
}
_KEPT = {
    "RMSProp": "Keras's RMSprop starts its accumulator at 0, not 1",
    "Ftrl": "Keras has no exact equal of this optimizer",
    "ProximalAdagrad": "Keras has no exact equal of this optimizer",
    "ProximalGradientDescent": "Keras has no exact equal of this optimizer",
}
# From about this many weights, Keras's Adam costs a noticeable part of a step.
_MANY_WEIGHTS = 2**16
_SPARSE_READS = (
    "gather",
    "embedding_lookup",
    "nce_loss",
    "sampled_softmax_loss",
    "gather_nd",
    "embedding_lookup_sparse",
    "safe_embedding_lookup_sparse",
    "batch_gather",
    "boolean_mask",
)


@dataclass(eq=False)
class Optimizer(Handle):
    kind: str = "optimizer"
    family: str = ""
    rate: Tensor | None = None
    rate_node: ast.expr | None = None
    site: Site | None = None
    # The variables of each update that it makes.
    updates: list[list[Variable]] = field(default_factory=list)
    sparse: bool = False
    is_keras: bool = False
    asked_its_name: bool = False
    is_saved: bool = False
    is_scoped: bool = False
    # The program itself pairs gradients with a Keras layer's weights.
    is_given_layer_weights: bool = False
    # Where it is applied, and for a compat.v1 optimizer, the variable that a computed rate is assigned to.
    frames: set[Frame] = field(default_factory=set)
    rate_variable: Late | None = None

    @property
    def has_slots(self) -> bool:
        return bool(self.updates) and self.family != "GradientDescent"


def _why_not_keras(optimizer: Optimizer, call: Call) -> str | None:
    if optimizer.family in _KEPT:
        return _KEPT[optimizer.family]
    if (
        optimizer.asked_its_name
        or not call.is_direct
        or any(arg.node is None for arg in [*call.args, *call.keywords.values()])
    ):
        return ""
    if optimizer.is_saved:
        return "its state is in the program's checkpoints"
    if len(optimizer.updates) > 1:
        return "a Keras optimizer serves one list of variables"
    if optimizer.family == "Momentum" and optimizer.rate:
        return "Keras folds a changing rate into the momentum"
    if optimizer.family != "GradientDescent" and optimizer.sparse:
        return "Keras treats the rows that a sparse gradient leaves out differently"
    return None


def _is_parameter(call: Call, node: ast.expr) -> bool:
    """If so, the next call may pass an int, which Keras refuses."""
    return isinstance(node, ast.Name) and any(isinstance(binding, ast.arg) for binding in call.module.bindings(node))


def _keras_class(optimizer: Optimizer) -> str:
    weights = sum(variable.size for variables in optimizer.updates for variable in variables)
    if optimizer.family == "Adam" and weights >= _MANY_WEIGHTS:
        return "{tf1_support.fused_adam}.FusedAdam"
    return f"{{tf}}.keras.optimizers.{_KERAS[optimizer.family][0]}"


def _keras_arguments(optimizer: Optimizer, call: Call) -> list[Pieces]:
    parameters = _KERAS[optimizer.family][1].split()
    old_names = [parameter.partition("=")[0].partition(":")[0] for parameter in parameters]
    given = call.given(" ".join(dict.fromkeys([*old_names, "name"])))
    arguments: list[Pieces] = []
    for old, parameter in zip(old_names, parameters, strict=True):
        new, _, default = parameter.rpartition(":")[2].partition("=")
        if old == "name" or (old == "learning_rate" and optimizer.rate):
            continue
        if old in given:
            is_float = isinstance(known(given.value(old)), float) or old not in ("learning_rate", "momentum")
            is_float &= old not in ("learning_rate", "momentum") or not _is_parameter(call, given.node(old))
            arguments.append([f"{new}=", *([given.node(old)] if is_float else ["float(", given.node(old), ")"])])
        elif default:
            arguments.append([f"{new}={default}"])
    return arguments


@handles(*(f"train.{family}Optimizer" for family in (*_KERAS, *_KEPT)))
def new_optimizer(call: Call) -> Value:
    m = call.m
    optimizer = Optimizer(family=call.name.removeprefix("train.").removesuffix("Optimizer"))
    rate = call.args[0] if call.args else call.keywords.get("learning_rate")
    if rate and isinstance(rate.value, Tensor) and rate.value.varies:
        optimizer.rate, optimizer.rate_node = rate.value, rate.node
    if any(tensor.varies for tensor in tensors_in(*call.values) if tensor is not optimizer.rate):
        raise call.blocked("has a setting, other than its learning rate, that is a tensor")
    site = optimizer.site = call.site(optimizer, True, [], "optimizer")

    def choose() -> None:
        reason = _why_not_keras(optimizer, call)
        optimizer.is_keras = reason is None
        if reason is None:
            site.construct += [_keras_class(optimizer), "(", *listed(list(_keras_arguments(optimizer, call))), ")"]
            return
        if optimizer.is_given_layer_weights:
            raise call.blocked("has to stay a compat.v1 optimizer, which doesn't take a Keras layer's weights")
        above = m.trace.remarks[call.node] = [[f"# Kept from TF1: {reason}."]] if reason else []
        if optimizer.rate and not isinstance(optimizer.rate, Variable):
            rate = optimizer.rate_node
            if rate is None or not call.is_direct or optimizer.frames != {site.step.frame}:
                raise call.blocked("has a computed learning rate, and can't become a Keras optimizer")
            name = optimizer.rate_variable = Late(
                lambda speller: speller.fresh(call.node, "learning_rate", "current_rate")
            )
            above.append([name, " = {tf}.Variable(0.0, trainable=False)"])
            others = [
                part for part in (*call.node.args, *call.node.keywords) if rate not in (part, getattr(part, "value", 0))
            ]
            site.construct += [call.node.func, "(", *listed([name, *others]), ")"]

    m.graph.decisions.append(choose)
    return optimizer


@handles("<optimizer>.get_name")
def optimizer_name(call: Call) -> Value:
    call.owner.asked_its_name = True
    return Const(call.owner.family)


def _variables(call: Call, given: Arguments, name: str) -> list[Variable]:
    if name not in given:
        return [variable for variable in call.m.graph.default.variables if variable.trainable]
    found = [leaf for leaf in leaves(given.value(name)) if getattr(leaf, "op", "") != "built"]
    variables = [leaf for leaf in found if isinstance(leaf, Variable) and leaf.trainable]
    if len(variables) < len(found) or not variables:
        raise call.blocked("is given a list that can't be shown to hold only trainable variables")
    return variables


def _gradient(call: Call, given: Arguments, kind: str) -> Gradient:
    target = given.value("loss")
    if not isinstance(target, Tensor):
        raise call.blocked("is given a loss that can't be traced back to the graph")
    variables = _variables(call, given, "var_list")
    listing = given.node("var_list") if "var_list" in given else None
    gradient = Gradient(call.node, call.m.step, kind, target, given.node("loss"), list(variables), listing, call.owner)
    call.m.trace.gradients.append(gradient)
    call.m.anchor()
    reads = [tensor for tensor in ancestors([target]) if tensor.op in _SPARSE_READS]
    if call.owner and any(source in variables for source in ancestors(reads)):
        call.owner.sparse = True
    return gradient


def _update(call: Call, given: Arguments, variables: list[Variable], inputs: list[Value]) -> tuple[Tensor, list[Any]]:
    """The op, and the expressions that its code will use."""
    m, optimizer = call.m, call.owner
    statement = m.step.node
    if not isinstance(statement, ast.Assign | ast.Expr | ast.Return) or statement.value is not call.node:
        raise call.blocked("is part of a larger expression; give its result a name first")
    counter = given.value("global_step")
    if "global_step" in given and not isinstance(counter, Variable):
        raise call.blocked("counts its steps in something that isn't plainly a variable")
    if optimizer.has_slots and optimizer not in m.graph.default.optimizers:
        raise call.blocked("uses one optimizer in several graphs, where TF1 gave it fresh state each time")
    if optimizer not in m.graph.default.optimizers:
        m.graph.default.optimizers.append(optimizer)
    optimizer.updates.append(variables)
    optimizer.frames.add(m.frame)
    optimizer.is_scoped |= bool(m.graph.default.scope.name or m.graph.default.name_scope)
    used: list[Any] = [call.receiver, *([given.node("global_step")] if "global_step" in given else [])]
    rate: Any = None
    if optimizer.rate:
        if optimizer.site.step is m.step and optimizer.rate_node:
            rate = optimizer.rate_node
        elif binding := optimizer.rate.binding:
            m.note_read(call.node, binding, optimizer.rate)
            rate = Late(lambda speller: speller.local(binding))
        else:
            raise call.blocked("has a learning rate that is computed inside the optimizer's call; give it a name first")
        used.append(rate)
        is_shapeless = any(t.op == "placeholder" and t.rank is None for t in ancestors([optimizer.rate]))
        rate = ["{tf}.reshape(", rate, ", [])"] if is_shapeless else [rate]
    m.trace.updates[call.node] = Update(
        call.receiver, rate, given.node("global_step") if "global_step" in given else None, optimizer
    )
    m.anchor()
    written: list[Value] = [*variables, *tensors_in(counter)]
    op = m.tensor(
        "update", [*inputs, *filter(None, [optimizer.rate])], call.node, form="op", writes=written or [optimizer]
    )
    return op, used


@handles("<optimizer>.minimize")
def minimize(call: Call) -> Value:
    given = call.given("loss global_step var_list gate_gradients aggregation_method colocate_gradients_with_ops name")
    gradient = _gradient(call, given, "minimize")
    reached = set(ancestors([gradient.target], control=False))
    gradient.variables = [variable for variable in gradient.variables if variable in reached]
    after = getattr(given.value("var_list"), "after", None)
    op, used = _update(call, given, gradient.variables, [gradient.target, *filter(None, [after])])
    call.rewrite(gradient.target_node, gradient.variables_node, *used)
    return op


def _slopes(call: Call, gradient: Gradient, after: Tensor | None) -> list[Value]:
    inputs = [gradient.target, *filter(None, [after])]
    return [call.m.tensor("gradient", inputs, call.node, varies=True, dtype=v.dtype) for v in gradient.variables]


@handles("<optimizer>.compute_gradients")
def compute_gradients(call: Call) -> Value:
    given = call.given("loss var_list gate_gradients aggregation_method colocate_gradients_with_ops")
    gradient = _gradient(call, given, "pairs")
    if "var_list" not in given and not all(call.m.is_certain(variable.region) for variable in gradient.variables):
        raise call.blocked("lists variables that are made under a condition, or in a loop of unknown length")
    call.rewrite(gradient.target_node, gradient.variables_node)
    after = once_built(call.m, gradient.variables, call.node) if "var_list" not in given else None
    slopes = _slopes(call, gradient, after)
    pairs: list[Value] = [Seq([slope, v], kind=tuple) for slope, v in zip(slopes, gradient.variables, strict=True)]
    return Seq(pairs, call.m.region, getattr(given.value("var_list"), "exact", True))


@handles("<optimizer>.apply_gradients")
def apply_gradients(call: Call) -> Value:
    given = call.given("grads_and_vars global_step name")
    pairs = given.value("grads_and_vars")
    if not isinstance(pairs, Seq) or not all(isinstance(pair, Seq) and len(pair.items) == 2 for pair in pairs.items):
        raise call.blocked("is given pairs that can't be traced back to the graph")
    variables = [v for pair in pairs.items for v in tensors_in(pair.items[1]) if isinstance(v, Variable)]  # type: ignore[attr-defined]
    if not any(gradient.optimizer is call.owner for gradient in call.m.trace.gradients):
        call.owner.is_given_layer_weights |= any(variable.layer for variable in variables)
    call.owner.sparse |= any(tensor.op in _SPARSE_READS for tensor in ancestors(tensors_in(pairs)))
    slopes = [pair.items[0] for pair in pairs.items]  # type: ignore[attr-defined]
    op, used = _update(call, given, variables, [*slopes, *filter(None, [pairs.after])])
    call.m.trace.updates[call.node].pairs = given.node("grads_and_vars")
    call.rewrite(given.node("grads_and_vars"), *used)
    return op


@handles("gradients")
def gradients(call: Call) -> Value:
    m = call.m
    given = call.given("ys xs grad_ys name")
    target, sources = given.value("ys"), given.value("xs")
    m.rewrite(call.node.func, "{tf}.gradients")
    items = sources.items if isinstance(sources, Seq) else [sources]
    trained = [item for item in tensors_in(*items) if isinstance(item, Variable) and item.trainable]
    if isinstance(target, Tensor) and len(trained) == len(items) and "grad_ys" not in given:
        gradient = Gradient(call.node, m.step, "list", target, given.node("ys"), list(trained), given.node("xs"))
        gradient.single = not isinstance(sources, Seq)
        m.trace.gradients.append(gradient)
    elif any(getattr(item, "layer", None) for item in items):
        raise call.blocked("mixes a layer's weights with other sources")
    slopes: list[Value] = [m.tensor("gradient", call.values, call.node, varies=True) for _ in items]
    return Seq(slopes, m.region, getattr(sources, "exact", True))


# The function: the Keras schedule, and the parameters after the rate and the step.
_SCHEDULES = {
    "exponential_decay": ("ExponentialDecay", "decay_steps decay_rate staircase"),
    "inverse_time_decay": ("InverseTimeDecay", "decay_steps decay_rate staircase"),
    "polynomial_decay": ("PolynomialDecay", "decay_steps end_learning_rate power cycle"),
    "cosine_decay": ("CosineDecay", "decay_steps alpha"),
}


@handles(*(f"train.{name}" for name in _SCHEDULES), "train.piecewise_constant", "train.piecewise_constant_decay")
def schedule(call: Call) -> Value:
    kind = call.name.removeprefix("train.")
    if kind in _SCHEDULES:
        keras_class, options = _SCHEDULES[kind]
        given = call.given(f"learning_rate global_step {options} name")
        arguments, step = [given.node("learning_rate"), *given.keywords(*options.split())], "global_step"
    else:
        keras_class, given, step = "PiecewiseConstantDecay", call.given("x boundaries values name"), "x"
        arguments = [given.node("boundaries"), given.node("values")]
    if tensors_in(*(argument.value for name, argument in given.items() if name not in (step, "learning_rate"))):
        raise call.blocked("has a tensor among its settings")
    call.rewrite(f"{{tf}}.keras.optimizers.schedules.{keras_class}(", *listed(arguments), ")(", given.node(step), ")")
    return call.m.tensor("schedule", call.values, call.node, dtype="float32")
