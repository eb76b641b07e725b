"""From `Recurrence` nodes, which loops and unrolled steps have become, to Keras's recurrent layers.

A `Recurrence` reads a batch-major sequence, its first states and perhaps a mask. It gives its output at every step,
then its last states.
"""

from dataclasses import replace
from typing import Any

from tf2migrate.convert.matching import is_filled_with, match
from tf2migrate.convert.network import Layer, Network, Node, Tensor, as_list, blank, call, constant, make, redefine
from tf2migrate.convert.patterns.cells import Step
from tf2migrate.convert.patterns.weights import claim

_CELL_SCOPES = ("cell", "gates", "candidate", "linear", "while", "recurrent")


def claim_step(network: Network, step: Step) -> Layer | None:
    layer = claim(network, step.layer)
    if layer:
        parts = (layer.scope or layer.kind.lower()).split("/")
        while len(parts) > 1 and parts[-1].lower().endswith(_CELL_SCOPES) and parts[-1] != "cell":
            parts.pop()
        layer.scope = "/".join(parts)
    return layer


def recurrence(
    layer: Layer,
    x: Tensor,
    states: list[Tensor],
    results: list[Tensor],
    mask: Tensor | None = None,
    zeros: bool = False,
) -> Tensor:
    """Makes `results` the last states, and gives the whole sequence. `zeros` is what masked steps put out."""
    sequence = blank(results[0], x.shape and (*x.shape[:2], layer.args[0]))
    sequence.sizes = tuple((*size[:2], layer.args[0]) for size in x.sizes)
    inputs = [x, *states, *([mask] if mask else [])]
    redefine([sequence, *results], "Recurrence", inputs, layer=layer, zeros=zeros, backwards=False)
    return sequence


def swapped(x: Tensor) -> Tensor:
    """With time and batch exchanged."""
    result = make(
        "Transpose", [x, constant([1, 0, *range(2, x.rank or 3)])], x.shape and (*x.shape[1::-1], *x.shape[2:])
    )
    result.sizes = tuple((*size[1::-1], *size[2:]) for size in x.sizes)
    return result


def joined(parts: list[Tensor]) -> Tensor:
    if len(parts) == 1:
        return parts[0]
    widths = [part.shape[-1] if part.shape else None for part in parts]
    shape = parts[0].shape and (*parts[0].shape[:-1], None if None in widths else sum(filter(None, widths)))
    return make("ConcatV2", [*parts, constant(-1)], shape)


def reversed_inputs(network: Network) -> None:
    """Reading a reversed sequence is `go_backwards`. A mask makes Keras skip the padding, wherever that lies."""
    for node in network.each("Recurrence"):
        sequence, x, mask = node.output, node.inputs[0], _mask(node)
        source = _unreversed(x, mask)
        if source is None or (mask and mask.op != "SequenceMask" and _unreversed(mask, None) is None):
            continue
        if x.op == "ReverseSequence":
            if sequence in network.outputs or any(_unreversed(u.output, mask) is not sequence for u in sequence.users):
                continue
            for user in list(sequence.users):
                redefine(user.output, "ReverseV2", [sequence, constant([1])])
        elif mask:
            if mask.op == "SequenceMask":
                continue
            node.inputs[-1] = _unreversed(mask, None) or mask
        node.inputs[0], node.attrs["backwards"] = source, True


def last_steps(network: Network) -> None:
    """`outputs[:, -1]` is the last state, unless masked steps put out zeros."""
    for node in network.each("Recurrence"):
        if node.attrs["zeros"]:
            continue
        sequence = node.output
        views = [(sequence, 1)] + [(user.output, 0) for user in sequence.users if _is_swap(user.output)]
        for view, axis in views:
            for user in list(view.users):
                if last := _last_along(user, view, axis):
                    network.replace(last, node.outputs[1])


def layers(network: Network) -> None:
    groups: dict[Layer, list[Node]] = {}
    for node in network.each("Recurrence"):
        groups.setdefault(node.attrs["layer"], []).append(node)
    for node in network.each("ConcatV2"):
        _bidirectional(network, node, groups)
    for layer, nodes in groups.items():
        if len({(node.attrs["backwards"], node.attrs["zeros"]) for node in nodes}) > 1:
            continue  # one layer can't do both
        wants_sequence = any(network.is_used(node.output) for node in nodes)
        wants_states = any(network.is_used(t) for node in nodes for t in node.outputs[2 - wants_sequence :])
        layer.options |= _flags(nodes[0], return_sequences=wants_sequence, return_state=wants_states)
        for node in nodes:
            sequence, *states = node.outputs
            first = sequence if wants_sequence else blank(sequence, states[0].shape) if wants_states else states[0]
            _call(layer, [node], [first, *(states if wants_states else ())])


def _bidirectional(network: Network, concat: Node, groups: dict[Layer, list[Node]]) -> None:
    if len(concat.inputs) != 3 or concat.inputs[2].scalar not in (-1, (concat.output.rank or 0) - 1):
        return
    ahead, behind = concat.inputs[:2]
    is_sequence = behind.op == "ReverseV2"
    behind = _unreversed(behind, None) or behind
    pair = [ahead.node, behind.node]
    if any(n.op != "Recurrence" or groups.get(n.attrs["layer"]) != [n] for n in pair):
        return
    if [ahead.index, behind.index] != [1 - is_sequence] * 2 or [n.attrs["backwards"] for n in pair] != [False, True]:
        return
    first, second = (node.attrs["layer"] for node in pair)
    if (first.kind, first.args, first.options) != (second.kind, second.args, second.options):
        return
    if not (_is_same(pair[0].inputs[0], pair[1].inputs[0]) and _is_same(_mask(pair[0]), _mask(pair[1]))):
        return
    if not all(network.only_user(tensor) for tensor in (ahead, behind, concat.inputs[1])):
        return
    wants_states = any(network.is_used(t) for node in pair for t in node.outputs if t not in (ahead, behind))
    # Keras's wrapper puts out zeros at masked steps.
    if (wants_states and not is_sequence) or (is_sequence and _mask(pair[0]) and not pair[0].attrs["zeros"]):
        return
    flags = {"return_sequences": is_sequence, "return_state": wants_states}
    inner = replace(first, options=first.options | {k: v for k, v in flags.items() if v}, weights={}, scope="")
    weights = {
        f"{side}_{name}": w for side, half in (("fw", first), ("bw", second)) for name, w in half.weights.items()
    }
    shared = [a for a, b in zip(first.scope.split("/"), second.scope.split("/"), strict=False) if a == b][:1]
    layer = Layer("Bidirectional", (inner,), {}, weights, "/".join(_common(first.scope, second.scope) or shared))
    layer.scope = layer.scope or "bidirectional"
    del groups[first], groups[second]
    _call(layer, pair, [concat.output, *(t for node in pair for t in node.outputs[1:] if wants_states)])


def _common(first: str, second: str) -> list[str]:
    pairs = list(zip(first.split("/"), second.split("/"), strict=False))
    return [a for a, _ in pairs[: next((i for i, (a, b) in enumerate(pairs) if a != b), len(pairs))]]


def _call(layer: Layer, nodes: list[Node], results: list[Tensor]) -> None:
    states = [state for node in nodes for state in node.inputs[1 : len(node.outputs)]]
    states = [] if all(is_filled_with(state, 0) for state in states) else states
    mask = _mask(nodes[0])

    def arguments(names: list[str]) -> str:
        given = [f"initial_state={as_list(names[1 : 1 + len(states)])}"] if states else []
        return ", ".join([names[0], *given, *([f"mask={names[-1]}"] if mask else [])])

    inputs = [nodes[0].inputs[0], *states, *([mask] if mask else [])]
    call(layer, inputs, results, arguments).attrs["is_masked"] = bool(mask)


def _flags(node: Node, **flags: Any) -> dict[str, Any]:
    flags |= {"go_backwards": node.attrs["backwards"]}
    flags |= {"zero_output_for_mask": node.attrs["zeros"] and flags["return_sequences"]}
    return {name: True for name, is_set in flags.items() if is_set}


def _mask(node: Node) -> Tensor | None:
    return node.inputs[-1] if len(node.inputs) > len(node.outputs) else None


def _is_same(first: Tensor | None, second: Tensor | None) -> bool:
    if first is None or second is None or first is second:
        return first is second
    if first.op != second.op or first.op not in ("SequenceMask", "Transpose", "Const"):
        return False
    if first.op == "Const":
        return first.ints is not None and first.ints == second.ints
    # Both masks are as long as the sequence.
    return all(map(_is_same, first.node.inputs[: 1 if first.op == "SequenceMask" else 2], second.node.inputs))


def _is_swap(tensor: Tensor) -> bool:
    return tensor.op == "Transpose" and (tensor.node.inputs[1].ints or [])[:2] == [1, 0]


def _unreversed(tensor: Tensor, mask: Tensor | None) -> Tensor | None:
    """The batch-major sequence that this one is the reverse of."""
    node = tensor.node
    if node.op == "ReverseV2" and node.inputs[1].ints == [1]:
        return node.inputs[0]
    if node.op == "ReverseSequence" and (node.attrs["seq_dim"], node.attrs["batch_dim"]) == (1, 0) and mask:
        lengths = [match(each, [("Cast", "x"), "x"]) for each in (node.inputs[1], *mask.node.inputs[:1])]
        return node.inputs[0] if mask.op == "SequenceMask" and lengths[0] == lengths[1] else None
    found = match(tensor, ("Transpose", ("ReverseV2", ("swap=Transpose", "x", "_"), "axis"), "_"))
    return found["x"] if found and _is_swap(tensor) and _is_swap(found["swap"]) and found["axis"].ints == [0] else None


def _last_along(node: Node, x: Tensor, axis: int) -> Tensor | None:
    """The node's result, if that is the last step of x."""
    length = (x.shape or (None,) * 2)[axis]
    ends = (-1, length and length - 1)
    if node.op == "Unpack" and node.attrs["axis"] == axis and not any(t.users for t in node.outputs[:-1]):
        return node.outputs[-1]
    if node.op == "StridedSlice" and node.attrs["shrink_axis_mask"] == 1 << axis and node.output.rank == 2:
        is_whole = node.output.dims == [dim for place, dim in enumerate(x.dims) if place != axis] or not x.sizes
        begin, steps = node.inputs[1].ints, node.inputs[3].ints
        if is_whole and begin and steps and set(steps) == {1} and not node.attrs["ellipsis_mask"]:
            return node.output if begin[axis] in ends and not any(begin[:axis] + begin[axis + 1 :]) else None
    if node.op == "Gather" and axis == 0 and node.inputs[0] is x and all(t.scalar == 0 for t in node.inputs[2:]):
        return node.output if node.inputs[1].rank == 0 and node.inputs[1].scalar == (ends[1] or -1) else None
    return None
