"""Decides where a model starts and ends, or tells the user what there is to choose from."""

import difflib
import re
import shlex
from collections.abc import Callable, Iterable

import tensorflow as tf

from tf2migrate.convert.graphs.excerpt import End, needed, shape_of
from tf2migrate.convert.graphs.files import Stored
from tf2migrate.convert.job import Refusal
from tf2migrate.convert.network import shown_shape
from tf2migrate.convert.tf_ops import (
    VARIABLES,
    NodeDef,
    data_inputs,
    ends_pipeline,
    obstacle,
    output_types,
    split_name,
)

_TRAINING_SCOPE = re.compile(r"(^|/)(gradients(_\d+)?|save(_\d+)?|report_uninitialized_\w+|Initializer)/")
_TRAINING_OP = re.compile(r"Apply|Assign|Scatter(Add|Sub|Update)$|Summary|^Save|^Restore|^Assert$|^NoOp$|Initialized")
_LOSS_OP = re.compile(r"CrossEntropy|^CTCLoss|^L2Loss|^InTopK")
_WEIGHTED = re.compile(r"MatMul|^Conv|^Depthwise|Gather(V2)?$|^Einsum|LSTM|GRU|^Cudnn|^FusedBatchNorm")
_ENDS_A_LAYER = re.compile(r"BiasAdd|Add(V2)?|Identity|Softmax|Sigmoid|Tanh|Relu6?|Softplus|Reshape|Squeeze")
_PREPARES_LOSS = ("Log", "LogSoftmax", "ArgMax", "Cast", "Round", "Greater", "Neg", "TopKV2")
_SHAPE_OPS = ("Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike")
_MOST_LISTED = 30


def named(stored: Stored, names: Iterable[str], side: int) -> list[End]:
    """The tensors that the user named, by a signature's key or the graph's own name. Side 0 is the inputs."""
    keys = {key: name for signature in stored.signatures.values() for key, name in signature[side].items()}
    ends = []
    for name in names:
        end = split_name(name if split_name(name)[0] in stored.nodes else keys.get(name, name))
        if end[0] not in stored.nodes:
            known = [*keys, *stored.nodes]
            near = [each for each in known if each.endswith("/" + name)] or difflib.get_close_matches(name, known)
            hint = f"; did you mean {' or '.join(near[:3])}?" if near else "; the candidates are:"
            listed = [] if near else _listing(stored, _candidates(stored) if side else _sources(stored))
            raise Refusal(f"the graph has no node {name}{hint}", *listed)
        if end[1] >= len(output_types(stored.nodes[end[0]]) or [None] * (end[1] + 1)) or not _yields(stored, end):
            raise Refusal(f"{name} is not a tensor: the node {end[0]} has no such output")
        ends.append(end)
    return list(dict.fromkeys(ends))


def signature(stored: Stored) -> tuple[dict[str, str], dict[str, str]]:
    """An Estimator's `predict` returns numbers where its default signature returns class names."""
    for key in ("predict", "serving_default", *(stored.signatures if len(stored.signatures) == 1 else ())):
        if key in stored.signatures:
            return stored.signatures[key]
    return {}, {}


def infer_outputs(stored: Stored) -> list[End]:
    stated = named(stored, signature(stored)[1].values(), 1)
    if stated:
        return [end for end in stated if _dtype(stored, end) != tf.string] or stated
    found = _candidates(stored)
    if stored.checkpoint:
        # One that needs all the weights of the others is the end, and they are views of its inside.
        weights = [
            {node.name for node in needed(stored, [end])[0] if node.op in VARIABLES} for end in found[:_MOST_LISTED]
        ]
        whole = [
            end for end, own in zip(found, weights, strict=False) if sum(not other < own for other in weights) == 1
        ]
        found = whole if len(found) <= _MOST_LISTED and len(whole) == 1 else found
    # Freezing keeps only what its author named, but a checkpoint has all that the program ever made.
    if len(found) == 1 or (found and not _has_training(stored) and stored.checkpoint is None):
        return found
    if not found:
        raise Refusal("nothing in the graph is computed from an input; name the ends with --inputs and --outputs")
    raise Refusal("it isn't clear where the model ends; pass --outputs with some of these:", *_listing(stored, found))


def require_convertible(stored: Stored, outputs: list[End], cuts: list[End], problems: dict[str, str]) -> None:
    """Names every node in `problems`, and the ends that would leave them out."""
    if not problems:
        return
    nodes, reached = needed(stored, outputs, cuts)
    names = {node.name for node in nodes}
    lines = [f"  {name} ({stored.nodes[name].op}) {why}" for name, why in problems.items()]
    spoiled = _downstream(stored, problems)
    starts = [name for name, _ in (*_sources(stored), *reached)]
    computed = _downstream(stored, starts, lambda node: node.op in _SHAPE_OPS) - set(starts) - _in_branches(stored)
    readers = [node for node in nodes if node.name in spoiled and not node.op.startswith("TensorArray")]
    reads = [*(split_name(name) for node in readers for name in data_inputs(node)), *outputs]
    before = [end for end in dict.fromkeys(reads) if end[0] in computed - spoiled and end[0] in names]
    if before:
        lines.append(f"To cut the model before {'it' if len(problems) == 1 else 'them'}: --outputs {_words(before)}")
    if not any(_WEIGHTED.search(node.op) for node in needed(stored, before, cuts)[0]):
        reads = [split_name(name) for node in nodes if node.name not in problems for name in data_inputs(node)]
        feeders = {node.name for node in needed(stored, [(name, 0) for name in problems], cuts)[0]}
        last = _downstream(stored, [name for name in problems if name in _downstream(stored, starts)] or problems)
        after = [end for end in dict.fromkeys(reads) if end[0] in problems and end[0] in last]
        after = [end for end in after if not all(user.name in feeders for user in stored.users[end[0]])]
        lines += [f"To start it afterwards: --inputs {_words(after)}"] if after else []
    raise Refusal(f"{len(problems)} op{'s' if len(problems) > 1 else ''} can't be converted:", *lines)


def obstacles(nodes: Iterable[NodeDef], trusted: bool) -> dict[str, str]:
    return {node.name: why for node in nodes if (why := obstacle(node, trusted))}


def shown(end: End) -> str:
    return f"{end[0]}:{end[1]}" if end[1] else end[0]


def _candidates(stored: Stored) -> list[End]:
    """The last tensors that are computed from inputs, but for losses, metrics and training."""
    sources = [name for name, _ in _sources(stored)]
    seeds = [n.name for n in stored.nodes.values() if _TRAINING_SCOPE.search(n.name) or _TRAINING_OP.search(n.op)]
    training = _downstream(stored, seeds, lambda node: node.op == "Merge")
    forward = _downstream(stored, sources, lambda node: node.op in _SHAPE_OPS or node.name in training) - training
    hidden = _in_branches(stored)
    if not _has_training(stored) and stored.checkpoint is None:
        controls = {name[1:] for node in stored.nodes.values() for name in node.input if name.startswith("^")}
        unused = _downstream(stored, sources) - training - hidden - controls - set(sources) - stored.inner
        return [(name, 0) for name in stored.nodes if name in unused and not stored.users[name]]
    variables = [name for name, node in stored.nodes.items() if node.op in VARIABLES]
    weights = (_downstream(stored, variables) if variables else set(stored.nodes)) - forward
    weighted = [name for name in forward if _is_weighted(stored.nodes[name], weights)]
    feeds, fed = needed(stored, [(name, 0) for name in weighted])
    model = {node.name for node in feeds} | {name for name, _ in fed}
    labels = [name for name in sources if name not in model and not _is_switch(stored.nodes[name])]
    labels += [u.name for name in sources for u in stored.users[name] if _reads_label(stored, u, fed)]
    losses = _downstream(stored, [*labels, *(name for name in forward if _LOSS_OP.search(stored.nodes[name].op))])
    after_weights = _downstream(stored, weighted) & forward - losses - hidden
    sinks = [(name, 0) for name in stored.nodes if name in after_weights and not stored.users[name]]
    sinks = [end for end in sinks if end[0] not in stored.inner]
    sinks = [end for end in sinks if _dtype(stored, end).is_floating and shape_of(stored, end) != ()]
    sinks = [end for end in sinks if not re.search(r"moments|[mM]oving|Switch", end[0])]
    read = [
        split_name(name)
        for node in stored.nodes.values()
        if node.name in losses and node.name in forward
        for name in node.input
    ]
    judged = [_before_loss(stored, end) for end in read if end[0] in after_weights]
    found = [end for end in dict.fromkeys(judged) if _dtype(stored, end).is_floating and shape_of(stored, end) != ()]
    if not found:  # no labels: the loss compares with an input
        inner = [split_name(name) for layer in weighted for name in data_inputs(stored.nodes[layer])]
        heads = set(weighted) - {node.name for node in needed(stored, inner)[0]} - losses - hidden
        found = [_end_of_layer(stored, name, after_weights) for name in stored.nodes if name in heads]
    found = list(dict.fromkeys(sinks + found))
    earlier = {node.name for end in found for node in needed(stored, [end])[0] if node.name != end[0]}
    return [end for end in found if end[0] not in earlier]


def _is_weighted(node: NodeDef, weights: set[str]) -> bool:
    return bool(_WEIGHTED.search(node.op)) and any(split_name(name)[0] in weights for name in node.input)


def _before_loss(stored: Stored, end: End) -> End:
    """The prediction behind what a loss or metric reads."""
    while True:
        node = stored.nodes[end[0]]
        is_of_loss = re.search(r"loss|entropy|accuracy|clip_by_value", node.name, re.I) and not _WEIGHTED.search(
            node.op
        )
        inputs = [each for each in map(split_name, data_inputs(node)) if stored.nodes[each[0]].op != "Const"]
        is_shifted = node.op in ("Add", "AddV2", "Sub") and len(inputs) == 1
        is_normalised = node.op == "RealDiv" and stored.nodes[inputs[-1][0]].op == "Sum"
        if not inputs or not (is_of_loss or is_shifted or is_normalised or node.op in _PREPARES_LOSS):
            return end
        end = inputs[-1 if node.op.startswith("Select") else 0]


def _reads_label(stored: Stored, node: NodeDef, fed: list[End]) -> bool:
    """A queue hands out labels beside the model's inputs."""
    ends = [split_name(name) for name in data_inputs(node)]
    return any(ends_pipeline(stored.nodes[end[0]].op) and end not in fed for end in ends)


def _is_switch(node: NodeDef) -> bool:
    return "dtype" in node.attr and node.attr["dtype"].type == tf.bool.as_datatype_enum


def _end_of_layer(stored: Stored, name: str, allowed: set[str]) -> End:
    while True:
        users = [user for user in stored.users[name] if user.name in allowed and _ENDS_A_LAYER.fullmatch(user.op)]
        users = [user for user in users if not re.search("loss|entropy", user.name, re.I)]
        if len(users) != 1 or stored.nodes[name].op in ("Softmax", "Sigmoid"):
            return name, 0
        name = users[0].name


def _sources(stored: Stored) -> list[End]:
    ends = [(node.name, 0) for node in stored.nodes.values() if node.op == "Placeholder" or ends_pipeline(node.op)]
    defaults = [(node.name, 0) for node in stored.nodes.values() if node.op == "PlaceholderWithDefault"]
    return ends + [end for end in defaults if stored.nodes[end[0]].attr["shape"].shape.dim]


def _has_training(stored: Stored) -> bool:
    return any("Apply" in node.op or _LOSS_OP.search(node.op) for node in stored.nodes.values())


def _in_branches(stored: Stored) -> set[str]:
    """Nodes inside a cond or loop, which can't be fetched."""
    openers = [name for name, node in stored.nodes.items() if node.op.endswith(("Switch", "Enter"))]
    loops = [user.name for name in openers if "Enter" in stored.nodes[name].op for user in stored.users[name]]
    return _downstream(stored, [*openers, *loops], lambda node: node.op in ("Merge", "Exit"))


def _downstream(stored: Stored, names: Iterable[str], stop: Callable[[NodeDef], bool] = lambda node: False) -> set[str]:
    found = set(names)
    stack = list(found)
    while stack:
        for user in stored.users[stack.pop()]:
            if user.name not in found and not stop(user):
                found.add(user.name)
                stack.append(user.name)
    return found


def _yields(stored: Stored, end: End) -> bool:
    node = stored.nodes[end[0]]
    return bool(output_types(node)) or (obstacle(node) is not None and node.op != "NoOp")


def _dtype(stored: Stored, end: End) -> tf.DType:
    types = output_types(stored.nodes[end[0]])
    return tf.as_dtype(types[end[1]]) if end[1] < len(types) and types[end[1]] else tf.float32


def _listing(stored: Stored, ends: list[End]) -> list[str]:
    lines = [f"  {shown(e)}  {_dtype(stored, e).name} {shown_shape(shape_of(stored, e))}" for e in ends[:_MOST_LISTED]]
    return lines + ([f"  and {len(ends) - _MOST_LISTED} more"] if len(ends) > _MOST_LISTED else [])


def _words(ends: list[End]) -> str:
    return shlex.join(map(shown, ends))
