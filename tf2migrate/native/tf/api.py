"""Sends each use of TensorFlow that the interpreter meets to the code that knows what it does to the graph."""

from __future__ import annotations

import ast
from contextlib import ExitStack

from tf2migrate.native.record.machine import Argument, Machine
from tf2migrate.native.record.trace import Blocked
from tf2migrate.native.record.values import Handle, Method, Symbol, Tensor, Unknown, Value, leaves
from tf2migrate.native.tf import data, layers, losses, ops, saver, scopes, sessions, summaries, symbols, training
from tf2migrate.native.tf.calls import HANDLERS, Call, dtype_name
from tf2migrate.native.tf.collections import simplify_selection
from tf2migrate.native.tf.ops import derived
from tf2migrate.native.tf.sessions import feed_key, run_main

__all__ = ["derived", "dtype_name", "feed_key", "run_main", "simplify_selection"]
_REGISTERED = (data, layers, losses, saver, sessions, summaries, training)
_GRAPH_LIBRARIES = (
    "tensorflow", "tf1_support", "tf_slim", "tensorflow_probability", "keras", "tf_keras", "tflearn", "sonnet",
    "tensorflow_hub", "tensorlayer", "edward", "tensorpack", "prettytensor", "horovod",
)  # fmt: skip
_ADVICE = {
    "queue": "is a queue-based input pipeline; move it to tf.data first",
    "rnn": "keeps its weights in a layout that Keras cells don't share",
    "graph_def": "needs the graph as a protocol buffer",
    "by_name": "looks a tensor up by name",
    "keras": "is Keras used inside a graph",
}
_ADVICE_BY_WORD = {
    "queue": "queue", "Queue": "queue", "Reader": "queue", "_producer": "queue", "Coordinator": "queue",
    "train.batch": "queue", "shuffle_batch": "queue", "rnn": "rnn", "graph_def": "graph_def", "GraphDef": "graph_def",
    "meta_graph": "graph_def", "graph_util": "graph_def", "_by_name": "by_name", "keras": "keras",
}  # fmt: skip


def covers(name: str) -> bool:
    if name.partition(".")[0] not in _GRAPH_LIBRARIES or name.startswith(symbols.SUPPORT_WITHOUT_A_GRAPH):
        return False
    short = name.removeprefix("tensorflow.")
    return short in HANDLERS or not symbols.is_ordinary_python(short)


def unsupported(name: str) -> str:
    kind = next((kind for word, kind in _ADVICE_BY_WORD.items() if word in name), "")
    return _ADVICE.get(kind, "has no TF2 form that the converter knows")


def call(m: Machine, callee: Value, args: list[Argument], keywords: dict[str, Argument], node: ast.AST) -> Value:
    owner = callee.owner if isinstance(callee, Method) else None if isinstance(callee, Symbol) else callee
    if isinstance(callee, Symbol):
        name = symbols.public_name(callee.name)
    else:
        kind = owner.kind if isinstance(owner, Handle) else "tensor"
        name = f"<{kind}>.{callee.name if isinstance(callee, Method) else '__call__'}"
    if not isinstance(node, ast.Call):
        raise Blocked(node, f"`{name}` is called in a way that isn't followed")
    this = Call(m, node, name, args, keywords, owner)
    handler = HANDLERS.get(name) or HANDLERS.get(name.rpartition(".")[0] + ".*")
    if handler:
        return handler(this)
    if symbols.role(name) in ("op", "random") or name.startswith(ops.DISTRIBUTIONS):
        return ops.stateless(this)
    if isinstance(owner, Tensor) and owner.form in ("static", "object"):
        return ops.method(this)
    raise this.blocked(unsupported(name))


def attribute(m: Machine, owner: Tensor | Handle, name: str, node: ast.expr) -> Value:
    kind = owner.kind if isinstance(owner, Handle) else "tensor"
    if m.module.call_of(node) and f"<{kind}>.{name}" in HANDLERS:
        return Method(owner, name)
    found = ops.attribute(m, owner, name, node) if isinstance(owner, Tensor) else owner.attribute(m, name, node)
    if found is None and not m.module.call_of(node):
        raise Blocked(node, f"`.{name}` of a {kind} {unsupported(name)}")
    return found or Method(owner, name)


def enter(m: Machine, value: Value, item: ast.withitem, stack: ExitStack) -> Value:
    """What `with value` binds."""
    if isinstance(value, Handle):
        return scopes.enter(m, value, item, stack)
    return leave_tensorflow(m, [value], item.context_expr, "`with`")


def leave_tensorflow(m: Machine, values: list[Value], node: ast.AST, destination: str) -> Value:
    """The result of handing values to code that isn't followed, which may get nothing that conversion changes."""
    shapes: list[Value] = []
    for leaf in (leaf for value in values for leaf in leaves(value)):
        if isinstance(leaf, Tensor) and leaf.form == "static":
            shapes.append(leaf)
        elif isinstance(leaf, Tensor) and destination in ("`print`", "a string"):
            raise Blocked(node, "this prints a symbolic tensor, and there is none in TF2; remove it or print a value")
        elif isinstance(leaf, Tensor | Handle):
            what = leaf.kind if isinstance(leaf, Handle) else "variable" if leaf.op == "variable" else "tensor"
            raise Blocked(node, f"a {what} escapes into {destination}")
    return derived(m, "arithmetic", shapes, node) if shapes else Unknown()
