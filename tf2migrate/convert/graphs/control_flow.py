"""TF1 writes a cond as Switch and Merge nodes, and a loop as a cycle. Here each becomes one node with no cycle.

`If` reads a condition and the results of both branches. `While` reads each variable's first value, the condition, and
each variable's next value; the last two are computed from its `LoopVar` nodes.
"""

from tf2migrate.convert.network import Network, Node, Tensor, ancestors, blank, redefine

# The conds and loops around a node: (condition, side) or (None, the loop's name).
Context = tuple[tuple[Tensor | None, int | str], ...]
_PASSES_ON = ("Identity", "Snapshot", "CheckNumerics", "PreventGradient", "EnsureShape", "LoopCond", "NextIteration")


def structure(network: Network, controls: dict[Node, list[Node]]) -> None:
    """`controls` has every node, after its inputs, with its control inputs."""
    contexts = _contexts(controls)
    same: dict[Tensor, Tensor] = {}
    loops: dict[str, list[Node]] = {}
    exits = {node.inputs[0].node.inputs[0].node: node for node in controls if node.op == "Exit"}
    conditions = {node.attrs["context"][-1][1]: node.output for node in controls if node.op == "LoopCond"}
    for node in controls:
        if node.op in (*_PASSES_ON, "Enter", "Switch"):
            same |= dict.fromkeys(node.outputs, node.inputs[0])
        elif node.op == "IdentityN":
            same |= zip(node.outputs, node.inputs, strict=True)
        elif node.op == "Merge" and any(tensor.op == "NextIteration" for tensor in node.inputs):
            loops.setdefault(node.attrs["context"][-1][1], []).append(node)
        elif node.op == "Merge":
            sides = {contexts[tensor][-1][1]: tensor for tensor in node.inputs if contexts[tensor]}
            if len(node.inputs) == 2 and set(sides) == {0, 1}:
                condition = contexts[sides[0]][-1][0]
                assert condition is not None
                redefine(node.output, "If", [condition, sides[1], sides[0]], context=node.attrs["context"])
    for name, merges in loops.items():
        _make_loop(merges, conditions[name], exits)

    def resolved(tensor: Tensor) -> Tensor:
        while tensor in same:
            tensor = same[tensor]
        return tensor

    for node in ancestors([tensor for each in controls for tensor in each.outputs]):
        node.inputs = [resolved(tensor) for tensor in node.inputs]
        around = node.attrs.get("context", ())
        node.attrs["context"] = tuple((condition and resolved(condition), side) for condition, side in around)
    network.outputs = [resolved(tensor) for tensor in network.outputs]


def inside_loops(network: Network) -> set[Node]:
    """The nodes that are computed anew in each turn of a loop."""
    turns: dict[Node, set[Tensor]] = {}
    for node in network.nodes():
        variables = set(node.outputs) if node.op == "LoopVar" else set()
        variables.update(*(turns.get(tensor.node, ()) for tensor in node.inputs))
        variables.difference_update(node.attrs["variables"] if node.op == "While" else ())
        if variables:
            turns[node] = variables
    return set(turns)


def loop_parts(loop: Node) -> tuple[list[Tensor], Tensor, list[Tensor]]:
    """The first values, the condition, and the next values."""
    count = len(loop.outputs)
    return loop.inputs[:count], loop.inputs[count], loop.inputs[count + 1 :]


def _contexts(controls: dict[Node, list[Node]]) -> dict[Tensor, Context]:
    contexts: dict[Tensor, Context] = {}
    for node, before in controls.items():
        around = [contexts.get(tensor, ()) for tensor in node.inputs] + [each.attrs["context"] for each in before]
        context: Context = max(around, key=len, default=())
        if node.op == "Enter":
            context = (*context, (None, node.attrs["frame_name"]))
        elif node.op == "Exit" or (node.op == "Merge" and all(tensor.op != "Enter" for tensor in node.inputs)):
            context = context[:-1]
        node.attrs["context"] = context
        opens_branch = node.op == "Switch" and node.inputs[1].op != "LoopCond"
        for side, tensor in enumerate(node.outputs):
            contexts[tensor] = (*context, (node.inputs[1], side)) if opens_branch else context
    return contexts


def _make_loop(merges: list[Node], condition: Tensor, exits: dict[Node, Node]) -> None:
    firsts, nexts = ([next(t for t in m.inputs if t.op == op) for m in merges] for op in ("Enter", "NextIteration"))
    results = [exits[merge].output if merge in exits else blank(merge.output, None) for merge in merges]
    context = merges[0].attrs["context"]
    variables = [redefine(merge.output, "LoopVar", [], context=context).output for merge in merges]
    redefine(results, "While", [*firsts, condition, *nexts], variables=variables, context=context[:-1])
