"""What an input takes, where the file doesn't say, judged by the ops that read it."""

from collections import Counter
from collections.abc import Iterator

from tf2migrate.convert.matching import is_filled_with
from tf2migrate.convert.network import Network, Node, Shape, Tensor
from tf2migrate.convert.samples import Expected

_KEEPS_SHAPE = ("Cast", "Add", "Sub", "Mul", "RealDiv", "Dropout", "Maximum", "Minimum", "Pad", "BiasAdd")
_KEEPS_VALUES = ("Cast", "Reshape", "ExpandDims", "Squeeze", "Transpose", "StridedSlice", "Slice", "Unpack", "Split")
_READS_LENGTHS = ("Max", "ReverseSequence", "Less", "GreaterEqual")


def expected(tensor: Tensor, name: str) -> Expected:
    result = Expected(name, tensor.dtype, tensor.shape)
    implied = _implied_shape(tensor)
    if tensor.shape is None:
        result.shape = implied
    elif implied and len(implied) == tensor.rank and tensor.shape[-1] is None:
        result.shape = (*tensor.shape[:-1], implied[-1])
    readers = list(_readers(tensor, _KEEPS_VALUES))
    limits = [(node.inputs[0].shape or [0])[0] for node, place in readers if (node.op, place) == ("Gather", 1)]
    limits += [node.inputs[1].scalar for node, place in readers if (node.op, place) == ("OneHot", 0)]
    if len(result.shape or ()) <= 1 and any(node.op in _READS_LENGTHS for node, _ in readers):
        result.limit, result.shape = "length", (None,) if result.shape is None else result.shape
    elif any(limits):
        result.limit, result.is_index = min(filter(None, limits)), True
    return result


def likely_batches(network: Network) -> list[int]:
    """A reshape or an RNN's first state may fix the batch where the input leaves it open."""
    data = network.computed_from("Placeholder")
    tensors = [node.output for node in network.nodes() if node in data or is_filled_with(node.output, 0)]
    sizes = Counter(tensor.shape[0] for tensor in tensors if tensor.shape and (tensor.rank != 1 or tensor.node in data))
    return [size for size, _ in sizes.most_common(3) if size]


def _implied_shape(tensor: Tensor) -> Shape | None:
    for node, place in _readers(tensor, _KEEPS_SHAPE):
        other = node.inputs[1] if len(node.inputs) > 1 and place == 0 else None
        if other is None or not other.shape:
            continue
        if node.op in ("Conv2D", "DepthwiseConv2dNative") and node.attrs["data_format"] == "NHWC":
            return None, None, None, other.shape[2]
        if node.op in ("MatMul", "BatchMatMul") and other.rank == 2:
            return None, other.shape[bool(node.attrs.get("transpose_b") or node.attrs.get("adj_y"))]
        if node.op == "Reshape" and other.ints and tensor.shape is None:
            return tuple(None if size < 0 else size for size in other.ints)
    return None


def _readers(tensor: Tensor, through: tuple[str, ...]) -> Iterator[tuple[Node, int]]:
    stack, seen = [tensor], {tensor}
    while stack:
        current = stack.pop()
        for node in current.users:
            yield node, node.inputs.index(current)
            if node.op in through:
                stack += [each for each in node.outputs if each not in seen]
                seen.update(node.outputs)
