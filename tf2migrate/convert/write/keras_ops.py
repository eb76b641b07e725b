"""TensorFlow's ops as `keras.ops`, where the two mean the same."""

from collections.abc import Callable

from tf2migrate.convert.network import Code, Node
from tf2migrate.convert.write.operators import operation
from tf2migrate.convert.write.text import called, snake_case

_SAME = (
    "Abs Ceil Cos Cosh Equal Erf Exp Expm1 Floor Log Log1p LogicalNot Maximum Minimum NotEqual OnesLike Reciprocal "
    "Round Rsqrt Sign Sin Sinh Sqrt Square StopGradient Tan ZerosLike Relu Relu6 Sigmoid Tanh Softplus"
)
_PLAIN = {op: snake_case(op) for op in _SAME.split()} | {"Pow": "power", "SelectV2": "where", "Atan": "arctan"}
_NAMED = {"Add": "add", "Sub": "subtract", "Mul": "multiply", "RealDiv": "divide"}
_REDUCTIONS = ("Sum", "Mean", "Max", "Min", "Prod", "Any", "All")
_TYPES = ("float32", "int32", "int64", "bool")  # Keras promotes the others differently
_WRITERS: dict[str, Callable[[Node, list[Code]], Code | None]] = {}


def expression(node: Node, operands: list[Code]) -> Code | None:
    if node.op != "Cast" and any(tensor.dtype not in _TYPES for tensor in (*node.inputs, *node.outputs)):
        return None
    if any(tensor.shape is None for tensor in node.inputs):
        return None
    first = node.inputs[0].value if node.inputs else None
    if first is not None and first.ndim and node.op not in _WRITERS and node.op not in _PLAIN:
        # NumPy would take the operator for its own.
        return called(f"ops.{_NAMED[node.op]}", *operands) if node.op in _NAMED else None
    if node.op in _PLAIN:
        return called(f"ops.{_PLAIN[node.op]}", *operands)
    return _WRITERS[node.op](node, operands) if node.op in _WRITERS else operation(node, operands)


def _writes(*ops: str) -> Callable[[Callable[[Node, list[Code]], Code | None]], None]:
    return lambda writer: _WRITERS.update(dict.fromkeys(ops, writer))


def _axis(axes: list[int]) -> int | tuple[int, ...]:
    return axes[0] if len(axes) == 1 else tuple(axes)


@_writes(*_REDUCTIONS)
def _reduction(node: Node, operands: list[Code]) -> Code | None:
    axes, options = node.inputs[1].ints, {"keepdims": True} if node.attrs["keep_dims"] else {}
    if not axes or (node.op in ("Mean", "Sum", "Prod") and node.output.dtype not in ("float32", "int32")):
        return None
    if node.op == "Mean" and not node.output.is_float:
        return None
    return called(f"ops.{node.op.lower()}", operands[0], axis=_axis(axes), **options)


@_writes("ArgMax", "ArgMin")
def _position(node: Node, operands: list[Code]) -> Code | None:
    if node.inputs[1].scalar is None:
        return None
    found = called(f"ops.{node.op.lower()}", operands[0], axis=node.inputs[1].scalar)
    return found if node.output.dtype == "int32" else called("ops.cast", found, node.output.dtype)


@_writes("Cast")
def _cast(node: Node, operands: list[Code]) -> Code | None:
    return called("ops.cast", operands[0], node.output.dtype)


@_writes("MatMul", "BatchMatMul")
def _product(node: Node, operands: list[Code]) -> Code | None:
    flags = ("transpose_a", "transpose_b") if node.op == "MatMul" else ("adj_x", "adj_y")
    pairs = zip(operands, flags, strict=True)
    return called("ops.matmul", *(called("ops.swapaxes", x, -1, -2) if node.attrs[flag] else x for x, flag in pairs))


@_writes("Einsum")
def _einsum(node: Node, operands: list[Code]) -> Code | None:
    return called("ops.einsum", node.attrs["equation"], *operands)


@_writes("SquaredDifference")
def _squared_difference(node: Node, operands: list[Code]) -> Code | None:
    return called("ops.square", called("ops.subtract", *operands))


@_writes("ClipByValue")
def _clip(node: Node, operands: list[Code]) -> Code | None:
    return called("ops.clip", *operands) if all(bound.scalar is not None for bound in node.inputs[1:]) else None


@_writes("Select")
def _select(node: Node, operands: list[Code]) -> Code | None:
    condition, rank = operands[0], node.output.rank or 0
    if node.inputs[0].rank == 1 and rank > 1:  # TF1's where chooses whole rows
        condition = called("ops.reshape", condition, (-1, *[1] * (rank - 1)))
    return called("ops.where", condition, *operands[1:])


@_writes("Reshape")
def _reshape(node: Node, operands: list[Code]) -> Code | None:
    shape = node.output.shape
    if shape is None or shape.count(None) > 1 or 0 in shape:
        return None
    if shape and None not in shape and node.attrs.get("is_data"):
        shape = (None, *shape[1:])  # so that a fixed batch may change
    return called("ops.reshape", operands[0], tuple(-1 if dim is None else dim for dim in shape))


@_writes("Transpose", "Tile")
def _by_list(node: Node, operands: list[Code]) -> Code | None:
    numbers = node.inputs[1].ints
    return called(f"ops.{node.op.lower()}", operands[0], tuple(numbers)) if numbers else None


@_writes("ExpandDims", "ReverseV2")
def _by_axis(node: Node, operands: list[Code]) -> Code | None:
    axis = node.inputs[1].scalar
    return (
        None
        if axis is None
        else called(f"ops.{'flip' if node.op == 'ReverseV2' else 'expand_dims'}", operands[0], axis)
    )


@_writes("Squeeze")
def _squeeze(node: Node, operands: list[Code]) -> Code | None:
    shape = node.inputs[0].shape or ()
    axes = node.attrs["squeeze_dims"] or [axis for axis, dim in enumerate(shape) if dim == 1]
    is_known = axes and all(shape[axis] == 1 for axis in axes)
    return called("ops.squeeze", operands[0], axis=_axis(axes)) if is_known else None


@_writes("ConcatV2")
def _concatenate(node: Node, operands: list[Code]) -> Code | None:
    axis = node.inputs[-1].scalar
    return None if axis is None else called("ops.concatenate", operands[:-1], axis=axis)


@_writes("Pack")
def _stack(node: Node, operands: list[Code]) -> Code | None:
    return called("ops.stack", operands, axis=node.attrs["axis"]) if all(t.op != "Const" for t in node.inputs) else None


@_writes("Unpack")
def _unstack(node: Node, operands: list[Code]) -> Code | None:
    axis = node.attrs["axis"]
    return called("ops.unstack", operands[0], len(node.outputs), axis=axis) if len(node.outputs) > 1 else None


@_writes("Split", "SplitV")
def _split(node: Node, operands: list[Code]) -> Code | None:
    place = int(node.op == "Split")
    axis, shape = node.inputs[0 if place else 2].scalar, node.inputs[place].shape or ()
    if axis is None or len(node.outputs) == 1 or shape[axis] is None:
        return None
    sizes = [] if place else node.inputs[1].ints
    if sizes is None:
        return None
    sizes = [size if size >= 0 else shape[axis] - sum(sizes) - 1 for size in sizes]
    starts = [sum(sizes[:count]) for count in range(1, len(sizes))]
    return called("ops.split", operands[place], starts or len(node.outputs), axis=axis)


@_writes("Gather")
def _take(node: Node, operands: list[Code]) -> Code | None:
    axis = node.inputs[2].scalar if len(node.inputs) > 2 else 0
    if axis is None or node.attrs.get("batch_dims") or node.inputs[0].op == "Const":
        return None
    return called("ops.take", *operands[:2], axis=axis)


@_writes("OneHot")
def _one_hot(node: Node, operands: list[Code]) -> Code | None:
    depth, on, off = (tensor.scalar for tensor in node.inputs[1:])
    is_plain = depth and (on, off, node.attrs["axis"], node.output.dtype) == (1, 0, -1, "float32")
    return called("ops.one_hot", operands[0], depth) if is_plain else None


@_writes("Pad", "MirrorPad")
def _pad(node: Node, operands: list[Code]) -> Code | None:
    options = {"mode": node.attrs["mode"].lower()} if node.op == "MirrorPad" else {}
    amounts = node.inputs[1].value
    return None if amounts is None else called("ops.pad", operands[0], amounts, **options)
