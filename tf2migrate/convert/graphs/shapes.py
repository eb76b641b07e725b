"""Learns shapes from trial runs of the original, since TensorFlow infers too few of them for Keras."""

from collections.abc import Sequence

from tf2migrate.convert.graphs.control_flow import loop_parts
from tf2migrate.convert.graphs.switches import Inference
from tf2migrate.convert.network import Network, Node, Tensor

_SIZED_BY_VALUES = ("Where", "Unique", "DynamicPartition", "NonMaxSuppression", "CTC", "Sparse", "Segment", "ListDiff")
_TAKE_SIZES = ("Range", "Fill", "Reshape", "Tile", "Slice", "StridedSlice", "Pad", "TopKV2", "Resize", "OneHot")


def measurable(network: Network, inference: Inference) -> list[Tensor]:
    """The tensors that every run computes, once."""
    return [
        tensor
        for node in network.nodes()
        if node.op != "Const" and all(inference.takes(*branch) for branch in node.attrs.get("context", ()))
        for tensor in node.outputs
        if tensor.name and network.is_used(tensor) and tensor.dtype not in ("resource", "variant")
    ]


def adopt(network: Network, tensors: list[Tensor], runs: Sequence[Sequence[tuple[int, ...]]]) -> None:
    irregular = _sized_by_values(network)
    for tensor, sizes in zip(tensors, zip(*runs, strict=True), strict=True):
        if len(set(map(len, sizes))) > 1:
            continue
        if tensor.node in irregular:
            tensor.shape = tensor.shape or (None,) * len(sizes[0])
        else:
            inferred, tensor.sizes = tensor.shape, sizes
            tensor.shape = tuple(dim if isinstance(dim, int) else None for dim in tensor.dims)
            tensor.is_measured = inferred is None or inferred[1:] != tensor.shape[1:]
    for node in network.nodes():
        if node.op == "Item" and node.inputs[0].shape:
            node.output.shape = node.inputs[0].shape[1:]
        elif node.op == "While":
            for variable, first, last in zip(node.attrs["variables"], loop_parts(node)[0], node.outputs, strict=True):
                if not last.sizes or last.shape == first.shape:
                    variable.shape = first.shape


def _sized_by_values(network: Network) -> set[Node]:
    """Two runs that agree on such a size, as on how many objects were found, prove nothing."""
    data, found = network.computed_from("Placeholder"), set()
    for node in network.nodes():
        is_sized = node.op.startswith(_TAKE_SIZES) and any(
            tensor.node in data and "int" in tensor.dtype for tensor in node.inputs[node.op not in ("Range", "Fill") :]
        )
        if is_sized or node.op.startswith(_SIZED_BY_VALUES) or any(tensor.node in found for tensor in node.inputs):
            found.add(node)
    return found
