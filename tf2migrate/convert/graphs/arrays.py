"""A loop reads and writes its sequences through TensorArrays or TensorLists. Both become four plain ops.

`Item` is `x[i]`, `Array` makes an empty array, `ArrayWrite` sets an element, and `ArrayStack` gives the whole.
"""

from tf2migrate.convert.matching import match
from tf2migrate.convert.network import Network, redefine

_READ = [
    ("TensorArrayReadV3", "_", "index", ("TensorArrayScatterV3", "_", ("Range", 0, "_", 1), "sequence", "_")),
    ("TensorListGetItem", ("TensorListFromTensor", "sequence", "_"), "index", "_"),
]
_WRITE = [("TensorArrayWriteV3", "_", "index", "value", "array"), ("TensorListSetItem", "array", "index", "value")]
_STACK = [("TensorArrayGatherV3", "_", ("Range", 0, "_", 1), "array"), ("TensorListStack", "array", "_")]


def simplify_arrays(network: Network) -> None:
    for node in network.nodes():
        context = node.attrs.get("context", ())
        if found := match(node.output, _READ):
            redefine(node.output, "Item", [found["sequence"], found["index"]], context=context)
        elif found := match(node.output, _WRITE):
            redefine(node.output, "ArrayWrite", [found["array"], found["index"], found["value"]], context=context)
        elif (found := match(node.output, _STACK)) and found["array"].op == "While":
            redefine(node.output, "ArrayStack", [found["array"]], context=context)
        elif node.op in ("TensorArrayV3", "TensorListReserve"):
            dtype, grows = node.attrs.get("dtype") or node.attrs["element_dtype"], node.attrs.get("dynamic_size")
            redefine(node.outputs[-1], "Array", node.inputs[-1:], dtype=dtype, grows=bool(grows), context=context)
            node.outputs[-1].name = None
