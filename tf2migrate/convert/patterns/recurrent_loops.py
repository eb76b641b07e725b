"""The while loop of `dynamic_rnn` or of a Keras 2 recurrent layer, with one or more cells in it."""

from dataclasses import dataclass, field

from tf2migrate.convert.graphs.control_flow import inside_loops, loop_parts
from tf2migrate.convert.matching import beneath, is_filled_with, match
from tf2migrate.convert.network import Network, Node, Tensor, ancestors, blank, constant, make, redefine
from tf2migrate.convert.patterns.cells import Step, block_step, step_of
from tf2migrate.convert.patterns.recurrent_layers import claim_step, joined, recurrence, swapped
from tf2migrate.convert.patterns.weights import outside_loops

_SELECTS = ("Select", "SelectV2")


@dataclass
class _Loop:
    node: Node
    first: dict[Tensor, Tensor]
    after: dict[Tensor, Tensor]
    counters: set[Tensor] = field(default_factory=set)
    steps: dict[Tensor, Step] = field(default_factory=dict)  # by output
    masks: set[Tensor | None] = field(default_factory=set)  # the lengths, or the time-major mask
    zeros: bool = False
    sequences: dict[Tensor, Tensor] = field(default_factory=dict)

    def last(self, variable: Tensor) -> Tensor:
        return self.node.outputs[self.node.attrs["variables"].index(variable)]


def loops(network: Network) -> None:
    inside = inside_loops(network)
    for node in network.each("While"):
        first, _, after = loop_parts(node)
        variables = node.attrs["variables"]
        loop = _Loop(node, dict(zip(variables, first, strict=True)), dict(zip(variables, after, strict=True)))
        outputs = None if node in inside else _understand(network, loop)
        if outputs is None:
            continue
        owners = dict(network.owners)
        for step in loop.steps.values():
            step.layer = claim_step(network, step)  # type: ignore[assignment]
        if not all(step.layer for step in loop.steps.values()):
            network.owners = owners
            continue
        stacks = {
            output: [u for u in loop.last(array).users if u.op == "ArrayStack"] for array, output in outputs.items()
        }
        picks = {output: _picks_of_last(loop, array) for array, output in outputs.items()}
        for output in (*loop.steps, *outputs.values()):
            _sequence(loop, output)
        for output, nodes in stacks.items():
            for stack in nodes:
                redefine(stack.output, "Transpose", [loop.sequences[output], constant([1, 0, 2])])
            for pick in picks[output]:
                index = [constant(each) for each in ([0, -1], [0, 0], [1, 1])]
                masks = {"begin_mask": 1, "end_mask": 1, "ellipsis_mask": 0, "new_axis_mask": 0, "shrink_axis_mask": 2}
                redefine(pick.output, "StridedSlice", [loop.sequences[output], *index], **masks)


def fused(network: Network) -> None:
    """LSTMBlockFusedCell has the loop inside one op."""
    data = network.computed_from("Placeholder")
    for node in outside_loops(network, "BlockLSTM"):
        is_plain = node.inputs[0].node not in data and not any(map(network.is_used, node.outputs[:6]))
        step = block_step(node) if is_plain else None
        if step and (layer := claim_step(network, step)):
            lasts = [blank(step.results[0], state.shape) for state in step.states]
            sequence = recurrence(layer, swapped(step.inputs[0]), step.states, lasts)
            redefine(step.results[0], "Transpose", [sequence, constant([1, 0, 2])])


def _understand(network: Network, loop: _Loop) -> dict[Tensor, Tensor] | None:
    """What is written to each array, if cells account for the whole loop."""
    loop.counters = {v for v, new in loop.after.items() if match(new, ("Add", "v", 1)) == {"v": v}}
    loop.counters = {variable for variable in loop.counters if loop.first[variable].scalar == 0}
    arrays = [variable for variable, new in loop.after.items() if new.op == "ArrayWrite"]
    states = {v for v, new in loop.after.items() if new is not loop.first[v]} - loop.counters - set(arrays)
    news = {variable: _unmasked(loop, loop.after[variable], variable) for variable in states}
    for variable, new in news.items():
        step = step_of(new, states)
        if step and step.states[0] is variable and [news[state] for state in step.states] == step.results:
            loop.steps[new] = step
    idle = states - {state for step in loop.steps.values() for state in step.states}
    if not loop.steps or any(network.is_used(loop.last(variable)) for variable in idle):
        return None
    outputs = {}
    for array in arrays:
        target, index, value = loop.after[array].node.inputs
        users = [user for user in loop.last(array).users if user.op != "TensorArraySizeV3"]
        if target is not array or index not in loop.counters:
            return None
        if {user for user in users if user.op != "ArrayStack"} != set(_picks_of_last(loop, array)):
            return None
        outputs[array] = _unmasked(loop, value, None)
    reads = [*outputs.values(), *(x for step in loop.steps.values() for x in step.inputs)]
    is_whole = len(loop.masks) == 1 and _runs_to_the_end(loop) and all(_is_liftable(loop, t) for t in reads)
    return outputs if is_whole else None


def _unmasked(loop: _Loop, tensor: Tensor, old: Tensor | None) -> Tensor:
    """The new value in a choice between it and the old state, or zeros for an output."""
    mask = None
    if tensor.op in _SELECTS:
        condition, chosen, other = tensor.node.inputs
        past = match(condition, ("GreaterEqual", "time", "lengths"))
        item = beneath(condition, "Tile", "ExpandDims", "Reshape", "Cast")
        if past and past["time"] in loop.counters:
            mask, chosen, other = past["lengths"], other, chosen
        elif item.op == "Item" and item.node.inputs[1] in loop.counters:
            mask = item.node.inputs[0]
        if mask and (other is old or (old is None and (other.op == "LoopVar" or is_filled_with(other, 0)))):
            loop.zeros |= old is None and other.op != "LoopVar"
            tensor = chosen
        else:
            mask = None
    loop.masks.add(mask)
    return tensor


def _runs_to_the_end(loop: _Loop) -> bool:
    tests = ancestors([loop_parts(loop.node)[1]], lambda node: node.op == "Less")
    condition = loop_parts(loop.node)[1]
    bounds = [t for t in (condition, *(t for node in tests for t in node.inputs)) if t.op == "Less"]
    return all(node.op == "LogicalAnd" for node in tests) and all(t.node.inputs[0] in loop.counters for t in bounds)


def _picks_of_last(loop: _Loop, array: Tensor) -> list[Node]:
    """Keras 2.2 reads the array's last element."""
    reads = [user for user in loop.last(array).users if user.op == "TensorArrayReadV3"]
    return [n for n in reads if (found := match(n.inputs[1], ("Sub", "end", 1))) and found["end"].node is loop.node]


def _is_liftable(loop: _Loop, tensor: Tensor) -> bool:
    if tensor in loop.steps:
        return True
    if tensor.op == "Item":
        sequence, index = tensor.node.inputs
        return index in loop.counters and sequence.rank == 3
    return tensor.op in ("Dropout", "Add") and all(_is_liftable(loop, each) for each in tensor.node.inputs)


def _sequence(loop: _Loop, tensor: Tensor) -> Tensor:
    """A value of one step, for all steps."""
    if tensor not in loop.sequences:
        if step := loop.steps.get(tensor):
            x = joined([_sequence(loop, each) for each in step.inputs])
            firsts, lasts = [loop.first[s] for s in step.states], [loop.last(s) for s in step.states]
            for last in lasts:
                last.shape = last.shape or (None, step.layer.args[0])
            result = recurrence(step.layer, x, firsts, lasts, _mask(loop, x), loop.zeros)
        elif tensor.op == "Item":
            result = swapped(tensor.node.inputs[0])
        else:
            parts = [_sequence(loop, each) for each in tensor.node.inputs]
            attrs = {"rate": tensor.node.attrs["rate"], "noise": None} if tensor.op == "Dropout" else {}
            result = redefine(blank(tensor, parts[0].shape), tensor.op, parts, **attrs).output
            result.sizes = parts[0].sizes
        loop.sequences[tensor] = result
    return loop.sequences[tensor]


def _mask(loop: _Loop, x: Tensor) -> Tensor | None:
    [mask] = loop.masks
    if mask is None or mask in loop.sequences:
        return mask and loop.sequences[mask]
    shape = x.shape and x.shape[:2]
    if mask.dtype != "bool":
        result = make("SequenceMask", [mask, x], shape, "bool")
    else:
        result = swapped(mask)
        swap = ("Transpose", [("ExpandDims", "mask", "_"), "mask"], "_")
        if (found := match(mask, [swap, ("reverse=ReverseV2", swap, 0)])) and found["mask"].rank == 2:
            result = make("ReverseV2", [found["mask"], constant([1])], shape) if "reverse" in found else found["mask"]
        elif mask.rank == 3:
            result = make("Squeeze", [result], shape, squeeze_dims=[2])
    loop.sequences[mask] = result
    return result
