"""A small layer around a TensorFlow op, with the arithmetic on shapes that it needs, or around a whole loop."""

from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import Any

import tensorflow as tf

from tf2migrate.convert.evaluation import op_arguments
from tf2migrate.convert.graphs.control_flow import loop_parts
from tf2migrate.convert.matching import beneath
from tf2migrate.convert.network import Code, Node, Tensor
from tf2migrate.convert.tf_ops import RANDOM, definition
from tf2migrate.convert.write.operators import Operation, operation
from tf2migrate.convert.write.text import Names, called, literal, snake_case

RESERVED = ("tf", "np", "keras", "layers", "ops", "self", "training", "dropout_rate", "hard_sigmoid")
# Functions of `tf` that take the op's inputs in the same order.
_SAME = (
    "Abs Exp Equal Fill Floor Maximum Minimum NotEqual OnesLike Pow Range Reshape Shape Sigmoid Size Slice Sqrt Square "
    "Tanh Tile Transpose ZerosLike ExpandDims BroadcastTo Pad GatherNd"
)
_POSITIONAL = {op: snake_case(op) for op in _SAME.split()} | {"SelectV2": "where", "ReverseV2": "reverse"}
_POSITIONAL |= {"Select": "compat.v1.where"}
_POSITIONAL |= {"Relu": "nn.relu", "Softmax": "nn.softmax", "Log": "math.log", "Rsqrt": "math.rsqrt"}
DRAWS = dict(zip(RANDOM, ("uniform", "normal", "truncated_normal"), strict=True))
_RESIZES = {"ResizeBilinear": "bilinear", "ResizeNearestNeighbor": "nearest_neighbor", "ResizeBicubic": "bicubic"}
_TAKE_LISTS = ("Reshape", "Fill", "Tile", "Slice", "BroadcastTo", "Conv2DBackpropInput", *_RESIZES, *RANDOM)
_SPECIAL: dict[str, Callable[[Node, list[Code]], Code]] = {
    "Array": lambda n, x: called("tf.TensorArray", n.attrs["dtype"], x[0], **n.attrs["options"]),
    "ArrayWrite": lambda n, x: called(f"{x[0]}.write", *x[1:]),
    "ArrayStack": lambda n, x: called(f"{x[0]}.{n.attrs.get('method', 'stack')}"),
    "Cast": lambda n, x: called("tf.cast", x[0], n.output.dtype),
    "ConcatV2": lambda n, x: called("tf.concat", x[:-1], x[-1]),
    "Dropout": lambda n, x: Operation(f"{called('tf.nn.dropout', x[0], n.attrs['rate'])} if training else {x[0]}"),
    "HardSigmoid": lambda n, x: called("hard_sigmoid", *x),
    "If": lambda n, x: called("tf.cond", x[0], Code(f"lambda: {x[1]}"), Code(f"lambda: {x[2]}")),
    "Item": lambda n, x: called("tf.gather", *x),
    "Pack": lambda n, x: called("tf.stack", x, **{"axis": n.attrs["axis"]} if n.attrs["axis"] else {}),
    "SequenceMask": lambda n, x: called("tf.sequence_mask", x[0], Code(f"tf.shape({x[1]})[1]")),
    "Split": lambda n, x: called("tf.split", x[1], len(n.outputs), x[0]),
    "Unpack": lambda n, x: called("tf.unstack", x[0], len(n.outputs), n.attrs["axis"]),
}
_LONGEST_NESTED = 60


def can_write(node: Node) -> bool:
    if node.op in (*_SPECIAL, *_POSITIONAL, "While", "LoopVar", "Const"):
        return True
    is_control = node.op in ("Merge", "Exit") or node.op.startswith("TensorArray")
    return not is_control and hasattr(tf.raw_ops, node.tf_op or node.op)


def method(inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> list[str]:
    """The lines of a `call` that computes the outputs from the inputs."""
    names = Names(RESERVED)
    letters = chain("xyz", repeat("x"))
    body = _Body({tensor: names.variable(_role(tensor) or next(letters)) for tensor in inputs}, names)
    results = [body.tensor(tensor) for tensor in outputs]
    for place, tensor in enumerate(outputs):
        if tensor.shape and (tensor.is_measured or tensor.op in ("While", "ArrayStack")):
            results[place] = called("tf.ensure_shape", results[place], (None, *tensor.shape[1:]))
    lines = [*body.lines, f"return {', '.join(results)}"]
    parameters = [body.known[tensor] for tensor in inputs] or [Code("_")]
    flag = ["training=False"] * any(" if training else " in line for line in lines)
    return [f"def call({', '.join(['self', *parameters, *flag])}):", *_indented(lines)]


def _role(tensor: Tensor) -> str | None:
    layer = tensor.node.attrs.get("layer")
    return layer.scope.rpartition("/")[2][-20:] if layer and layer.kind in ("Weight", "Constant", "WeightOf") else None


class _Body:
    def __init__(self, known: dict[Tensor, Code], names: Names) -> None:
        self.known, self.names = known, names
        self.lines: list[str] = []

    def tensor(self, tensor: Tensor) -> Code:
        """As `value`, where a plain number or list won't do."""
        is_plain = tensor.op == "Const" and tensor not in self.known
        if not is_plain:
            return self.value(tensor)
        value = tensor.node.attrs["value"]
        is_implied = value.size and tensor.dtype in ("float32", "int32", "bool")
        return called("tf.constant", value, *(() if is_implied else (tensor.dtype,)))

    def value(self, tensor: Tensor) -> Code:
        node = tensor.node
        if tensor in self.known:
            return self.known[tensor]
        if node.op == "Const":
            value = node.attrs["value"]
            return Code(literal(value)) if tensor.dtype in ("float32", "int32") and value.size else self.tensor(tensor)
        if node.op == "While":
            self._loop(node)
            return self.known[tensor]
        text = self._expression(node)
        is_list = _returns_list(node)
        is_size = beneath(tensor, "StridedSlice").op == "Shape"
        if not is_list and (len(tensor.users) <= 1 or is_size) and (len(text) <= _LONGEST_NESTED or not tensor.users):
            return text
        targets = [self.names.variable(node.name.rpartition("/")[2] or node.op) for _ in node.outputs]
        self.known |= {each: name for each, name in zip(node.outputs, targets, strict=True) if each.node is node}
        self.lines.append(f"{', '.join(targets)}{',' * (is_list and len(targets) == 1)} = {text}")
        return self.known[tensor]

    def _expression(self, node: Node) -> Code:
        operands = [self.value(tensor) for tensor in node.inputs]
        if node.op == "If":
            operands = [self.tensor(t) if t.op == "Const" else x for t, x in zip(node.inputs, operands, strict=True)]
        users = {user.op for user in node.output.users}
        if node.op == "Pack" and node.output.rank == 1 and users and users <= set(_TAKE_LISTS):
            return Code(literal(operands))
        if text := operation(node, operands):
            return text
        if node.op in _SPECIAL:
            return _SPECIAL[node.op](node, operands)
        if node.op in DRAWS:
            return called(f"tf.random.{DRAWS[node.op]}", *operands, **_typed(node))
        if node.op in _POSITIONAL and (node.op not in ("Shape", "Size") or node.output.dtype == "int32"):
            return called(f"tf.{_POSITIONAL[node.op]}", *operands)
        arguments = op_arguments(node, operands)
        if node.op in _RESIZES:
            return called(f"tf.compat.v1.image.resize_{_RESIZES[node.op]}", arguments.pop("images"), **arguments)
        if node.op == "MatMul":
            return called("tf.matmul", arguments.pop("a"), arguments.pop("b"), **arguments)
        return called(f"tf.raw_ops.{node.tf_op or node.op}", **arguments)

    def _loop(self, node: Node) -> None:
        first, condition, after = loop_parts(node)
        starts = [self.tensor(tensor) for tensor in first]
        kinds = ["array" if t.op == "Array" else "state" if t.is_float else "counter" for t in first]
        variables = [self.names.variable(kind) for kind in kinds]
        functions = []
        for name, results in (("goes_on", [condition]), ("step", after)):
            inner = _Body(self.known | dict(zip(node.attrs["variables"], variables, strict=True)), self.names)
            returned = [inner.tensor(tensor) for tensor in results]
            functions.append(self.names.variable(name))
            self.lines += [f"def {functions[-1]}({', '.join(variables)}):", *_indented(inner.lines)]
            self.lines += [f"    return {returned[0] if name == 'goes_on' else literal(returned)}", ""]
        self.known |= zip(node.outputs, variables, strict=True)
        self.lines.append(f"{literal(variables)} = {called('tf.while_loop', *functions, starts)}")


def _returns_list(node: Node) -> bool:
    known = definition(node.tf_op or node.op) if node.op not in ("If", "Dropout") else None
    return len(node.outputs) > 1 or bool(known and any(a.number_attr or a.type_list_attr for a in known.output_arg))


def _typed(node: Node) -> dict[str, Any]:
    return {} if node.output.dtype == "float32" else {"dtype": node.output.dtype}


def _indented(lines: list[str]) -> list[str]:
    return [line and f"    {line}" for line in lines]
