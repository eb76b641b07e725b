"""Cells outside a loop: a chain of them, as `static_rnn` makes, is rolled up. Others stay calls of one shared cell."""

from tf2migrate.convert.matching import match
from tf2migrate.convert.network import Layer, Network, Node, Tensor, ancestors, as_list, blank, call, constant, redefine
from tf2migrate.convert.patterns.cells import Step, step_of
from tf2migrate.convert.patterns.recurrent_layers import claim_step, joined, recurrence
from tf2migrate.convert.patterns.weights import outside_loops


def cells(network: Network) -> None:
    plain: dict[Tensor, Step] = {}
    for node in outside_loops(network, "Mul", "Add", "LSTMBlockCell", "Tanh", "Relu", "Sigmoid"):
        step = step_of(node.outputs[-1])
        if step and step.layer.kind == "SimpleRNN":
            plain[node.output] = step
        elif step:
            _make_step(network, step)
    # A Dense layer on two inputs looks the same, unless it feeds itself.
    for step in plain.values():
        earlier = plain.get(step.states[0])
        if earlier and earlier.layer.weights["kernel"].roots == step.layer.weights["kernel"].roots:
            for each in (earlier, step):
                if each.results[0].op != "Step":
                    _make_step(network, each)


def _make_step(network: Network, step: Step) -> None:
    if layer := claim_step(network, step):
        redefine(step.results, "Step", [joined(step.inputs), *step.states], layer=layer)


def unrolled(network: Network) -> None:
    groups: dict[Layer, list[Node]] = {}
    for node in network.each("Step"):
        groups.setdefault(node.attrs["layer"], []).append(node)
    for layer, nodes in groups.items():
        network.nodes()
        chains = _chains(nodes)
        if all(_can_roll(network, chain) for chain in chains):
            for chain in chains:
                _roll(network, layer, chain)
            continue
        layer.kind += "Cell"
        for node in nodes:
            count = len(node.outputs)
            results = [blank(node.output, node.output.shape), *node.outputs]
            made = call(layer, node.inputs, results, lambda names: f"{names[0]}, {as_list(names[1:])}")
            made.attrs["targets"] = lambda names, count=count: f"{names[0]}, {as_list(names[1 : 1 + count])}"


def _chains(nodes: list[Node]) -> list[list[Node]]:
    chains: list[list[Node]] = []
    for node in nodes:
        chain = next((each for each in chains if each[-1].outputs == node.inputs[1:]), None)
        if chain is None:
            chains.append([node])
        else:
            chain.append(node)
    return chains


def _can_roll(network: Network, chain: list[Node]) -> bool:
    feeds_itself = not set(ancestors(node.inputs[0] for node in chain)).isdisjoint(chain)
    shows_memory = any(not network.only_user(tensor) for node in chain[:-1] for tensor in node.outputs[1:])
    return len(chain) > 1 and not feeds_itself and not shows_memory


def _roll(network: Network, layer: Layer, chain: list[Node]) -> None:
    outputs, last = [node.output for node in chain], chain[-1].outputs
    x = stacked([node.inputs[0] for node in chain])
    final = blank(outputs[-1], outputs[-1].shape)
    sequence = recurrence(layer, x, chain[0].inputs[1:], [final, *last[1:]])
    redefine(outputs, "Unpack", [sequence], axis=1, num=len(outputs))
    # Whoever gathers all the outputs again can have the sequence.
    for node in network.each("Pack", "ConcatV2"):
        parts = node.inputs if node.op == "Pack" else node.inputs[:-1]
        axis = node.attrs["axis"] if node.op == "Pack" else node.inputs[-1].scalar
        whole = _whole(parts) if len(parts) == len(outputs) and axis in (0, 1) else None
        if whole and whole.rank == 3 and node.output.shape:
            if axis == 0:
                whole = redefine(blank(whole, None), "Transpose", [whole, constant([1, 0, 2])]).output
            if node.op == "Pack":
                whole.shape, whole.sizes = node.output.shape, node.output.sizes
                network.replace(node.output, whole)
            elif node.output.shape[1]:
                redefine(node.output, "Reshape", [whole, constant([-1, node.output.shape[1]])])


def stacked(steps: list[Tensor]) -> Tensor:
    """The steps as one batch-major sequence."""
    return _whole(steps) or _along_time(steps, "Pack", steps, axis=1)


def _whole(steps: list[Tensor]) -> Tensor | None:
    """The sequence that the steps were taken from, or computed from by the same op."""
    nodes = [step.node for step in steps]
    if len({node.op for node in nodes}) > 1:
        return None
    if nodes[0].op in ("Dropout", "Add", "ConcatV2") and steps[0].rank == 2:
        count = len(nodes[0].inputs) - (nodes[0].op == "ConcatV2")
        if any(len(n.inputs) != len(nodes[0].inputs) or any(t.scalar == 0 for t in n.inputs[count:]) for n in nodes):
            return None
        parts = [part for place in range(count) if (part := _whole([node.inputs[place] for node in nodes]))]
        attrs = {"rate": nodes[0].attrs["rate"], "noise": None} if nodes[0].op == "Dropout" else {}
        axis = [constant(-1)] * (nodes[0].op == "ConcatV2")
        return _along_time(steps, nodes[0].op, parts + axis, **attrs) if len(parts) == count else None
    origins = [_origin(step) for step in steps]
    if not origins[0] or any(not each or each[:2] != origins[0][:2] for each in origins):
        return None
    x, axis_of_time, _ = origins[0]
    order, places = list(range(len(steps))), [each[2] for each in origins if each]
    if not x.shape or x.rank != 3 or x.shape[axis_of_time] != len(steps) or places not in (order, order[::-1]):
        return None
    if axis_of_time != 1:
        others = [axis for axis in range(3) if axis != axis_of_time]
        x = _along_time(steps, "Transpose", [x, constant([others[0], axis_of_time, others[1]])])
    return x if places == order else _along_time(steps, "ReverseV2", [x, constant([1])])


def _origin(step: Tensor) -> tuple[Tensor, int, int] | None:
    """The tensor that a step is a slice of, the axis, and the index."""
    node = step.node
    if node.op == "Unpack":
        return node.inputs[0], node.attrs["axis"] % 3, step.index
    if node.op in ("Squeeze", "Reshape") and node.inputs[0].op == "Split" and step.rank == 2:
        along, x = node.inputs[0].node.inputs
        return (x, along.scalar % 3, node.inputs[0].index) if along.scalar is not None else None
    found = match(step, ("StridedSlice", "x", "begin", "_", "_"))
    axis = {1: 0, 2: 1}.get(node.attrs["shrink_axis_mask"]) if found else None
    if found and axis is not None and found["begin"].ints and step.dims[-1:] == found["x"].dims[-1:]:
        return found["x"], axis, found["begin"].ints[axis]
    # The tutorials' way: time first, flattened, and split by rows.
    found = match(step, ("Split", 0, ("Reshape", "x", "_")))
    if found and found["x"].dims[1:] == step.dims:
        return found["x"], 0, step.index
    return None


def _along_time(steps: list[Tensor], op: str, inputs: list[Tensor], **attrs: object) -> Tensor:
    first = steps[0]
    result = blank(first, first.shape and (first.shape[0], len(steps), *first.shape[1:]))
    result.sizes = tuple((size[0], len(steps), *size[1:]) for size in first.sizes)
    return redefine(result, op, inputs, **attrs).output
