"""Stateless ops, shapes, control flow and assignments."""

from __future__ import annotations

import ast
from typing import Any

from tf2migrate.native.record.machine import Argument, Machine
from tf2migrate.native.record.trace import Blocked, Pieces
from tf2migrate.native.record.values import (
    NONE,
    Const,
    Container,
    Either,
    Handle,
    Placeholder,
    Seq,
    Symbol,
    Tensor,
    Unknown,
    Value,
    Variable,
    ancestors,
    is_deferred,
    is_initializer,
    known,
    leaves,
    tensors_in,
)
from tf2migrate.native.tf import symbols
from tf2migrate.native.tf.calls import Call, Operand, dtype_name, handles, listed

DISTRIBUTIONS = ("distributions.", "tensorflow_probability.distributions.")
_SEVERAL = {
    "split", "unstack", "moments", "weighted_moments", "top_k", "unique", "unique_with_counts", "meshgrid", "svd", "qr",
    "clip_by_global_norm", "decode_csv", "dynamic_partition", "identity_n", "shape_n", "fused_batch_norm", "setdiff1d",
    "max_pool_with_argmax", "self_adjoint_eig", "eigh", "normalize_moments", "parse_example", "parse_single_example",
}  # fmt: skip
_RESULT_DTYPES = {
    "to_float": "float32", "to_double": "float64", "to_int32": "int32", "to_int64": "int64", "argmax": "int64",
    "argmin": "int64", "arg_max": "int64", "arg_min": "int64", "shape": "int32", "size": "int32", "rank": "int32",
    "equal": "bool", "not_equal": "bool", "less": "bool", "less_equal": "bool", "greater": "bool",
    "greater_equal": "bool", "multinomial": "int64", "count_nonzero": "int64", "in_top_k": "bool",
    "sequence_mask": "bool", "resize_images": "float32", "resize": "float32", "resize_bilinear": "float32",
}  # fmt: skip
_TAKE_SHARDS = ("embedding_lookup", "embedding_lookup_sparse", "nce_loss", "sampled_softmax_loss")
_FLOAT_BY_DEFAULT = {"zeros", "ones", "eye", "one_hot", "normal", "uniform", "truncated_normal"}
_KEEP_RANK = {
    "arithmetic", "add", "subtract", "multiply", "relu", "tanh", "sigmoid", "leaky_relu", "elu", "selu", "dropout",
    "matmul", "bias_add", "identity", "cast", "softmax", "concat", "xw_plus_b", "square", "softplus", "conv2d",
}  # fmt: skip


def derived(m: Machine, op: str, inputs: list[Value], node: ast.AST) -> Tensor:
    """The result of a Python operator."""
    tensors = tensors_in(*inputs)
    if all(tensor.form == "static" for tensor in tensors):
        return m.tensor(op, inputs, node, form="static")
    if op == "item" and tensors[0].form == "many":
        return m.tensor(op, inputs, node, form="many" if tensors[0].op in NESTED else "tensor")
    return m.tensor(op, inputs, node, rank=_rank(op, tensors))


NESTED = {"clip_by_global_norm", "get_next"}


def _rank(op: str, tensors: list[Tensor]) -> int | None:
    ranks = [tensor.rank for tensor in tensors if tensor.rank is not None]
    return max(ranks) if op in _KEEP_RANK and ranks and tensors[0].rank is not None else None


def literal_dtype(value: Value) -> str | None:
    """The dtype that converting this to a tensor gives."""
    found = set()
    for leaf in leaves(value):
        kind = type(leaf.value).__name__ if isinstance(leaf, Const) else ""
        found.add({"float": "float32", "int": "int32", "bool": "bool"}.get(kind) or getattr(leaf, "dtype", None))
    return "float32" if found == {"float32", "int32"} else found.pop() if len(found) == 1 else None


def stateless(call: Call) -> Value:
    m, op = call.m, call.name.rpartition(".")[2].removeprefix("random_")
    bound = dict(zip(symbols.parameters(call.name), call.args, strict=False)) | call.keywords
    for leaf in (leaf for value in call.values for leaf in leaves(value)):
        if isinstance(leaf, Handle) or (isinstance(leaf, Tensor) and leaf.form == "op"):
            raise call.blocked("is given something that isn't a tensor")
    table = bound.get("params") or bound.get("weights")
    if op.endswith(_TAKE_SHARDS) and table and isinstance(table.value, Container | Either) and tensors_in(table.value):
        raise call.blocked("is given a list of shards, and TF2 spreads the ids over them differently")
    tensors = [tensor for tensor in tensors_in(*call.values) if tensor.form != "static"]
    details: dict[str, Any] = {"dtype": _dtype(op, bound, tensors, call), "rank": _rank(op, tensors)}
    shape = bound["shape"].value if "shape" in bound else None
    if isinstance(shape, Seq) and shape.exact:
        details["rank"] = len(shape.items)
    if op in _SEVERAL and not call.name.startswith("strings."):
        details["form"] = "many"
    elif op[0].isupper() or op.endswith(("split", "_sampler")) or ("sparse" in call.name and "logits" not in op):
        details["form"] = "tensor" if op.endswith(("matmul", "to_dense")) else "object"
    if symbols.role(call.name) == "random" or op == "nce_loss":
        seed = bound["seed"].value if "seed" in bound else NONE
        details |= {"varies": True, "seed": seed}
    if op == "softmax_cross_entropy_with_logits" and "labels" in bound and call.is_direct:
        learned = any(isinstance(tensor, Variable) for tensor in ancestors(tensors_in(bound["labels"].value)))
        if not learned and set(call.keywords) == {"labels", "logits"} and not call.args:
            m.rewrite(call.node.func, "{tf}.nn.softmax_cross_entropy_with_logits")
    return m.tensor(op, call.values, call.node, **details)


def _dtype(op: str, bound: dict[str, Argument], tensors: list[Tensor], call: Call) -> str | None:
    for name in ("dtype", "out_type", "output_type", "output_dtype"):
        if name in bound and bound[name].value != NONE:
            return dtype_name(bound[name].value)
    if op in _RESULT_DTYPES or op in _FLOAT_BY_DEFAULT:
        return _RESULT_DTYPES.get(op, "float32")
    if op == "range":
        return literal_dtype(Seq([argument.value for argument in call.args]))
    main = next((bound[name].value for name in ("logits", "x", "value") if name in bound), None)
    main = main or next(iter(call.values), NONE)
    same_types = op in _KEEP_RANK
    return literal_dtype(main) if tensors_in(main) or not (tensors and same_types) else tensors[0].dtype


def method(call: Call) -> Value:
    """Of a shape, or of an object such as a distribution."""
    if call.owner.form == "static":
        return call.m.tensor("shape", [call.owner, *call.values], call.node, form="static")
    random = {"varies": True, "seed": call.keywords["seed"].value if "seed" in call.keywords else NONE}
    details: dict[str, Any] = random if call.name.endswith(".sample") else {}
    return call.m.tensor("method", [call.owner, *call.values], call.node, **details)


def _shape_of(m: Machine, tensor: Tensor, node: ast.AST) -> Tensor:
    lazy = isinstance(tensor, Variable) and tensor.pending is not None
    return m.tensor("shape", [tensor], node, form="static", varies=is_deferred(tensor) or lazy)


@handles("<tensor>.get_shape")
def get_shape(call: Call) -> Value:
    call.rewrite(*Operand(call.receiver).pieces(), ".shape")
    return _shape_of(call.m, call.owner, call.node)


def attribute(m: Machine, owner: Tensor, name: str, node: ast.expr) -> Value | None:
    assert isinstance(node, ast.Attribute)
    if m.module.call_of(node):
        return None
    if owner.form == "static":
        if name == "value":
            m.rewrite(node, *Operand(node.value).pieces())
        return m.tensor("shape", [owner], node, form="static") if name != "dims" else None
    if name in ("shape", "dtype"):
        return _shape_of(m, owner, node)
    if owner.form in ("many", "object"):
        return m.tensor("item", [owner], node, dtype=None)
    if isinstance(owner, Variable) and name == "name":
        return variable_name(m, owner, node, ":0")
    if isinstance(owner, Variable) and name == "initializer":
        return m.tensor("initialize", [], node, form="op", writes=[owner], record=False)
    return VariableOp(variable=owner) if isinstance(owner, Variable) and name == "op" else None


def variable_name(m: Machine, variable: Variable, node: ast.AST, suffix: str) -> Value:
    if variable.name is None:
        raise Blocked(node, "this reads the name of a variable, and that name is computed at run time")
    if variable.name != variable.eager_name:
        m.trace.objections[node] = f"this reads the name of the variable {variable.name}, which would change"
    return Const(variable.name + suffix)


class VariableOp(Handle):
    def __init__(self, variable: Variable) -> None:
        super().__init__("variable's op")
        self.variable = variable

    def attribute(self, m: Any, name: str, node: Any) -> Value | None:
        if name != "name" or not isinstance(node.value, ast.Attribute):
            return None
        m.rewrite(node, node.value.value, ".name.split(", symbols.quoted(":"), ")[0]")
        return variable_name(m, self.variable, node, "")


@handles("<tensor>.initialized_value", "<tensor>.read_value", "<tensor>.value")
def read_value(call: Call) -> Value:
    if not isinstance(call.owner, Variable) or call.owner.layer:
        raise call.blocked("is used on something other than a variable")
    call.rewrite(call.receiver, ".read_value()")
    return call.m.tensor("identity", [call.owner], call.node)


_SCATTERS = ("scatter_update", "scatter_add", "scatter_sub")


@handles(*(f"{where}assign{how}" for where in ("", "<tensor>.") for how in ("", "_add", "_sub")), *_SCATTERS)
def assign(call: Call) -> Value:
    name = call.name.rpartition(".")[2]
    target: Pieces
    if call.owner:
        given = call.given("value !use_locking name" if name == "assign" else "delta !use_locking name")
        variable, target = call.owner, [call.receiver]
    else:
        given = call.given("ref indices updates" if name in _SCATTERS else "ref value name")
        variable, target = given.value("ref"), given.operand("ref")
    written = list(leaves(variable))
    if not all(isinstance(item, Variable) for item in written):
        raise call.blocked("is applied to something that isn't plainly a variable")
    if name in _SCATTERS:
        value = ["{tf}.IndexedSlices(", given.node("updates"), ", ", given.node("indices"), ")"]
        if not all(tensors_in(given.value(part)) for part in ("updates", "indices")):
            raise call.blocked("needs tensors as its indices and updates")
        call.rewrite(*target, f".{name}(", *value, ")")
    elif not call.owner:
        call.rewrite(*target, f".{name}(", given.node("value"), ")")
    return call.m.tensor("assign", [variable, *call.values], call.node, writes=written)


@handles("group", "no_op")
def group(call: Call) -> Value:
    members = tensors_in(*(argument.value for argument in call.args))
    if members and all(map(is_initializer, members)):
        written = [state for member in members for state in member.writes]
        return call.m.tensor("initialize", [], call.node, form="op", writes=written, record=False)
    if any(map(is_initializer, members)):
        raise call.blocked("mixes an initializer with other ops")
    inline = [arg for arg in call.node.args if not is_path(arg.value if isinstance(arg, ast.Starred) else arg)]
    call.rewrite(*(["{tf}.group(", *listed(list(inline)), ")"] if inline else ["None"]))
    return call.m.tensor("group", list(members), call.node, form="op", varies=True)


def is_path(node: ast.AST) -> bool:
    """Whether the expression only names things that exist already."""
    if isinstance(node, ast.List | ast.Tuple):
        return all(map(is_path, node.elts))
    if isinstance(node, ast.Attribute) or (isinstance(node, ast.Subscript) and is_path(node.slice)):
        return is_path(node.value)
    return isinstance(node, ast.Name | ast.Constant)


def _branch(call: Call, function: Value, values: list[Value]) -> Value:
    m = call.m
    variables, tensors = len(m.graph.default.variables), len(m.trace.tensors)
    with m.uncertain():
        result = m.call(function, [Argument(value) for value in values], {}, call.node)
    for tensor in m.trace.tensors[tensors:]:
        tensor.in_branch = True
    if len(m.graph.default.variables) > variables:
        raise call.blocked("makes a variable inside one of its functions")
    return result


def _like(call: Call, op: str, example: Value, inputs: list[Value]) -> Value:
    if isinstance(example, Container):
        if not (isinstance(example, Seq) and example.exact and len(example.items) > 1):
            raise call.blocked("returns a structure that TF1 and TF2 unpack differently")
        return Seq([_like(call, op, item, inputs) for item in example.items], kind=example.kind)
    form = example.form if isinstance(example, Tensor) else "tensor"
    return call.m.tensor(op, inputs, call.node, varies=True, form=form, dtype=literal_dtype(example))


@handles("cond")
def cond(call: Call) -> Value:
    given = call.given("pred true_fn false_fn !strict name fn1 fn2")
    names = [
        next((name for name in pair if name in given), pair[0]) for pair in (("true_fn", "fn1"), ("false_fn", "fn2"))
    ]
    results = [_branch(call, given.value(name), []) for name in names]
    if any(tensor.form == "op" for tensor in tensors_in(*results)):
        raise call.blocked("chooses between ops that have no value")
    call.m.rewrite(call.node.func, "{tf}.cond")
    for keyword in call.node.keywords:
        if keyword.arg in ("fn1", "fn2"):
            call.m.rewrite(keyword, "true_fn=" if keyword.arg == "fn1" else "false_fn=", keyword.value)
    return _like(call, "cond", results[0], [given.value("pred"), *results])


@handles("while_loop")
def while_loop(call: Call) -> Value:
    given = call.given(
        "cond body loop_vars shape_invariants parallel_iterations back_prop swap_memory name maximum_iterations"
    )
    start = given.value("loop_vars")
    if not (isinstance(start, Seq) and start.exact) or not given.constant("back_prop", True):
        raise call.blocked("needs its loop variables written out, and back_prop left on")
    state = [_like(call, "while_loop", item, [item]) for item in start.items]
    results = [_branch(call, given.value(name), state) for name in ("cond", "body")]
    options = given.keywords("shape_invariants", "parallel_iterations", "swap_memory", "maximum_iterations", "name")
    call.rewrite("{tf}.while_loop(", *listed([*map(given.node, ("cond", "body", "loop_vars")), *options]), ")")
    return _like(call, "while_loop", start, [*call.values, *results])


@handles("map_fn")
def map_fn(call: Call) -> Value:
    given = call.given("fn elems dtype parallel_iterations name")
    if isinstance(given.value("elems"), Container) and tensors_in(given.value("elems")):
        raise call.blocked("maps over several tensors at once")
    function, element = given.value("fn"), call.m.tensor("item", [given.value("elems")], call.node)
    is_op = isinstance(function, Symbol) and symbols.role(symbols.public_name(function.name)) == "op"
    result = element if is_op else _branch(call, function, [element])
    options = given.keywords("dtype:fn_output_signature", "parallel_iterations", "name")
    call.rewrite("{tf}.map_fn(", *listed([given.node("fn"), given.node("elems"), *options]), ")")
    mapped = _like(call, "map_fn", result, [result, element])
    if isinstance(mapped, Tensor) and (is_op or "dtype" in given):
        mapped.dtype = dtype_name(given.value("dtype"))
    return mapped


@handles("py_func")
def py_func(call: Call) -> Value:
    given = call.given("func inp Tout stateful name")
    call.rewrite(
        "{tf}.numpy_function(", *listed([*map(given.node, ("func", "inp", "Tout")), *given.keywords("name")]), ")"
    )
    form = "many" if isinstance(given.value("Tout"), Seq) else "tensor"
    dtype = dtype_name(given.value("Tout"))
    return call.m.tensor("py_func", [given.value("inp")], call.node, writes=[Unknown()], form=form, dtype=dtype)


@handles("placeholder", "placeholder_with_default")
def placeholder(call: Call) -> Value:
    m = call.m
    given = call.given("dtype shape name" if call.name == "placeholder" else "input shape name")
    shape = given.value("shape")
    if any(is_deferred(tensor) for tensor in tensors_in(*call.values)):
        raise call.blocked("takes its shape or its default from a computed tensor")
    dtype, default = dtype_name(given.value("dtype")), None
    if "input" in given:
        if not isinstance(literal := given.node("input"), ast.Constant) or isinstance(literal.value, str):
            raise call.blocked("has a default that isn't a literal number")
        dtype, default = literal_dtype(given.value("input")), m.module.text(literal)
    spelled = [
        given.node("shape") if "shape" in given else "None",
        f"{{tf}}.{dtype}" if default else given.node("dtype"),
    ]
    call.rewrite("{tf}.TensorSpec(", *listed([*spelled, *given.keywords("name")]), ")")
    m.anchor()
    rank = len(shape.items) if isinstance(shape, Seq) and shape.exact else None
    made = Placeholder("placeholder", [], m.step, call.node, True, dtype, rank, default=default)
    made.is_ragged = rank is None or any(size == NONE for size in getattr(shape, "items", ())[1:])
    m.graph.default.unique(known(given.value("name")) or "Placeholder")
    return made
