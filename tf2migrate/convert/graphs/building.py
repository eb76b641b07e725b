"""Turns an imported graph into a network: weights become constants with a role, and control flow becomes nodes."""

import re
from typing import Any

import numpy as np
import tensorflow as tf

from tf2migrate.convert.graphs import control_flow
from tf2migrate.convert.graphs.files import Stored
from tf2migrate.convert.network import Network, Node, Role, Tensor
from tf2migrate.convert.tf_ops import VARIABLES, NodeDef, data_inputs, split_name

_COMMON_NAMES = {
    "AddV2": "Add",
    "BatchMatMulV2": "BatchMatMul",
    "BatchMatMulV3": "BatchMatMul",
    "BiasAddV1": "BiasAdd",
    "FusedBatchNormV2": "FusedBatchNorm",
    "FusedBatchNormV3": "FusedBatchNorm",
    "Inv": "Reciprocal",
    "GatherV2": "Gather",
}
_READ = re.compile(r"(/read|ReadVariableOp)(_\d+)?$")
_UNNAMED = re.compile(r"(^|/)(Const|params|zeros|ones|x|y)(_\d+)?$")
_TAKE_KERNELS = ("MatMul", "Conv2D", "Conv3D", "DepthwiseConv2dNative", "Conv2DBackpropInput")
_STATISTIC = re.compile(r"(moving|running|pop(ulation)?)_?(mean|var)|MovingAverage|/(mean|variance)$|global_step", re.I)
_WEIGHT = re.compile(
    r"(^|/|_)(weights?|kernel|filters?|bias(es)?|gamma|beta|embeddings?|Variable|W|b)(_\d+)?(/read.*)?$"
)


def build(stored: Stored, graph: Any, outputs: list[str]) -> Network:
    position = {name: index for index, name in enumerate(stored.nodes)}
    operations = graph.get_operations()
    nodes = {operation.name: _node(operation, position.get(operation.name, 0)) for operation in operations}
    for operation in operations:
        node = nodes[operation.name]
        node.inputs = [nodes[tensor.op.name].outputs[tensor.value_index] for tensor in operation.inputs]
        if node.op == "Concat":
            node.op, node.tf_op, node.inputs = "ConcatV2", "", [*node.inputs[1:], node.inputs[0]]
    network = Network([], [nodes[name].outputs[index] for name, index in map(split_name, outputs)])
    _assign_roles(stored, nodes, network)
    controls = {nodes[each.name]: [nodes[other.name] for other in each.control_inputs] for each in operations}
    control_flow.structure(network, controls)
    return network


def _node(operation: Any, position: int) -> Node:
    definition, stated = operation.op_def, operation.node_def.attr
    attrs = {attr.name: _plain(operation.get_attr(attr.name)) for attr in definition.attr if attr.name in stated}
    attrs["defaults"] = {attr.name for attr in definition.attr if stated.get(attr.name) == attr.default_value}
    op = _COMMON_NAMES.get(operation.type, operation.type)
    node = Node(op, [], attrs, operation.name, position, tf_op="Reciprocal" if op == "Reciprocal" else operation.type)
    for tensor in operation.outputs:
        shape = None if tensor.shape.rank is None else tuple(tensor.shape.as_list())
        node.outputs.append(Tensor(node, tensor.dtype.base_dtype.name, shape, tensor.name))
    return node


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if hasattr(value, "tensor_shape"):
        return tf.make_ndarray(value)
    return tf.TensorShape(value) if hasattr(value, "unknown_rank") else value


def _assign_roles(stored: Stored, nodes: dict[str, Node], network: Network) -> None:
    constants = [node for name, node in nodes.items() if node.op == "Const" or name in stored.values]
    for node in constants:
        node.op, node.attrs = "Const", {"value": stored.values.get(node.name, node.attrs.get("value"))}
    has_resources = any("ReadVariableOp" in name for name in nodes)
    variables = {node for node in constants if _was_variable(stored, node.name, has_resources)}
    # Tools that optimize a frozen graph remove the traces of its variables, or of all but a new head's.
    kernels = {node.inputs[1].node for node in nodes.values() if node.op in _TAKE_KERNELS} & set(constants)
    marked = [node for node in variables if node.attrs["value"].ndim > 1]
    network.marks_weights = bool(variables) and len(kernels - variables) <= len(marked)
    for node in constants:
        is_weight = node in variables or (not network.marks_weights and _looks_trained(node))
        node.attrs["role"] = _role(stored, node) if is_weight else "constant"
        if node.attrs["role"] == "statistic":
            node.attrs["momentum"] = _momentum(stored, node.name)
        if node in variables and node.output.dtype == "bool" and not node.attrs["value"].ndim:
            node.op, node.attrs = "Placeholder", {"default": node.attrs["value"]}


def _was_variable(stored: Stored, name: str, has_resources: bool) -> bool:
    """Freezing leaves in place the op that read the variable. A resource may have been read by a lookup, or later."""
    if name not in stored.nodes or stored.nodes[name].op in VARIABLES:
        return name in stored.nodes
    users = [user for user in stored.users[name] if split_name(user.input[0])[0] == name]
    if any(user.op == "Identity" and _READ.search(user.name) for user in users):
        return True
    is_named = has_resources and not _UNNAMED.search(name)
    return is_named and any(user.op in ("Gather", "GatherV2", "Switch", "Enter") for user in users)


def _looks_trained(node: Node) -> bool:
    return bool(node.attrs["value"].ndim and (_WEIGHT.search(node.name) or _STATISTIC.search(node.name)))


def _role(stored: Stored, node: Node) -> Role:
    if not node.output.is_float:
        return "constant"
    if stored.trainable is not None and stored.nodes[node.name].op in VARIABLES:
        return "weight" if node.name in stored.trainable and "global_step" not in node.name else "statistic"
    return "statistic" if _STATISTIC.search(node.name) else "weight"


def _momentum(stored: Stored, name: str) -> float | None:
    """A graph that was not frozen still has the update of a moving average, with its decay or one minus that."""
    users = stored.users[name]
    users = users + [later for user in users if user.op.endswith("Switch") for later in stored.users[user.name]]
    level: list[NodeDef] = [user for user in users if user.op.startswith("Assign") and "Avg" in user.name]
    for _ in range(7):
        level = [stored.nodes[split_name(each)[0]] for node in level for each in data_inputs(node)]
        for node in level:
            if node.op == "Const" and "value" in node.attr and not node.attr["value"].tensor.tensor_shape.dim:
                value = tf.make_ndarray(node.attr["value"].tensor)
                if np.issubdtype(value.dtype, np.floating) and 0 < value < 1:
                    return round(float(max(value, 1 - value)), 6)
        level = [node for node in level if node.op in ("AssignSub", "Mul", "Sub", "Merge", "Cast", "Switch")]
    return None
