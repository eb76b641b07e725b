"""A loop reads and writes its sequences through TensorArrays or TensorLists. Both become four plain ops.

`Item` is `x[i]`, `Array` makes an empty array, `ArrayWrite` sets an element, and `ArrayStack` gives the whole.
"""

from tf2migrate.convert.graphs.control_flow import loop_parts
from tf2migrate.convert.matching import match
from tf2migrate.convert.network import Network, redefine

_READ = [
    ("TensorArrayReadV3", "_", "index", ("TensorArrayScatterV3", "_", ("Range", 0, "_", 1), "sequence", "_")),
    ("TensorListGetItem", ("TensorListFromTensor", "sequence", "_"), "index", "_"),
]
_WRITE = [("TensorArrayWriteV3", "_", "index", "value", "array"), ("TensorListSetItem", "array", "index", "value")]
_STACK = [("TensorArrayGatherV3", "_", ("Range", 0, "_", 1), "array"), ("TensorListStack", "array", "_")]


def simplify_arrays(network: Network) -> None:
    for node in network.each("While"):  # TF2 passes what a loop only reads through its variables
        first, _, after = loop_parts(node)
        for variable, value, following in zip(node.attrs["variables"], first, after, strict=True):
            if following is variable:
                network.replace(variable, value)
    for node in network.nodes():
        context = node.attrs.get("context", ())
        if found := match(node.output, _READ):
            redefine(node.output, "Item", [found["sequence"], found["index"]], context=context)
        elif found := match(node.output, _WRITE):
            redefine(node.output, "ArrayWrite", [found["array"], found["index"], found["value"]], context=context)
        elif (found := match(node.output, _STACK)) and found["array"].op == "While":
            redefine(node.output, "ArrayStack", [found["array"]], context=context)
        elif node.op == "TensorArrayConcatV3" and node.inputs[1].op == "While":
            redefine(node.output, "ArrayStack", node.inputs[1:], method="concat", context=context)
        elif node.op in ("TensorArrayV3", "TensorListReserve"):
            options = {"dynamic_size": True} if node.attrs.get("dynamic_size") else {}
            options |= {"infer_shape": False} if any(u.op == "TensorArrayConcatV3" for u in node.output.users) else {}
            dtype = node.attrs.get("dtype") or node.attrs["element_dtype"]
            redefine(node.outputs[-1], "Array", node.inputs[-1:], dtype=dtype, options=options, context=context)
            node.outputs[-1].name = None
