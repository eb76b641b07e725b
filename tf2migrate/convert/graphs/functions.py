"""Writes a graph's own functions out as the ops that they hold: plain calls, such as TF1's swish, conds and loops."""

from collections.abc import Iterator, Sequence
from typing import Any

import tensorflow as tf

from tf2migrate.convert.job import Refusal
from tf2migrate.convert.tf_ops import NodeDef, argument_types, data_inputs, definition, split_name

v1 = tf.compat.v1
_DEEPEST = 30
_MOST_NODES = 1_000_000
_CALLS = {"PartitionedCall": ("f",), "If": ("else_branch", "then_branch"), "While": ("cond", "body")}


def inline_calls(graph: Any) -> Iterator[tuple[NodeDef, bool]]:
    """Each node, and whether it came out of a function. A call's own name goes to an IdentityN of its results."""
    library = {function.signature.name: function for function in graph.library.function}
    for node in graph.node:
        inliner = _Inliner(library)
        inliner.add(node, 0)
        yield from ((each, each.name != node.name) for each in inliner.nodes)


class _Inliner:
    def __init__(self, library: dict[str, Any]) -> None:
        self._library = library
        self.nodes: list[NodeDef] = []

    def add(self, node: NodeDef, depth: int) -> None:
        kind = _kind(node)
        names = [node.attr[key].func.name for key in _CALLS[kind]] if kind in _CALLS else [node.op]
        functions = [self._library[name] for name in names if name in self._library]
        ops = {inner.op for function in functions for inner in function.node_def}
        if len(functions) < len(names) or not all(definition(op) or op in self._library for op in ops):
            self.nodes.append(node)
            return
        if depth > _DEEPEST or len(self.nodes) > _MOST_NODES:
            raise Refusal(f"the graph's functions call each other too deeply, at {node.name[:200]}")
        controls = [name for name in node.input if name.startswith("^")] if depth else []
        if kind in ("If", "While"):
            results = (self._cond if kind == "If" else self._loop)(node, functions, controls, depth + 1)
        else:
            results = self._body(functions[0], node.name, data_inputs(node), controls, depth + 1)
        result = v1.NodeDef(name=node.name, op="IdentityN", input=results)
        result.attr["T"].list.type.extend(each.type for each in functions[-1].signature.output_arg)
        self.nodes.append(result)

    def _body(self, function: Any, scope: str, given: Sequence[str], controls: list[str], depth: int) -> list[str]:
        """`controls` place the function's first nodes in a branch or loop."""
        names = dict(zip((each.name for each in function.signature.input_arg), given, strict=False))
        for inner in function.node_def:
            arguments = (definition(inner.op) or self._library[inner.op].signature).output_arg
            outputs = [f"{a.name}:{offset}" for a in arguments for offset in range(len(argument_types(inner, a)))]
            names |= {f"{inner.name}:{output}": f"{scope}/{inner.name}:{i}" for i, output in enumerate(outputs)}
        for inner in function.node_def:
            inputs = [names.get(name, name) for name in data_inputs(inner)]
            is_call = _kind(inner) in _CALLS or inner.op in self._library
            inputs += controls if is_call or not any(":" in name for name in data_inputs(inner)) else []
            self.add(v1.NodeDef(name=f"{scope}/{inner.name}", op=inner.op, input=inputs, attr=inner.attr), depth)
        return [names.get(function.ret[each.name], "") for each in function.signature.output_arg]

    def _cond(self, node: NodeDef, branches: list[Any], controls: list[str], depth: int) -> list[str]:
        condition, *given = data_inputs(node)
        types = [tf.bool.as_datatype_enum, *node.attr["Tin"].list.type]
        pairs = enumerate(zip([condition, *given], types, strict=False))
        pivot, *switches = (
            self._new(node, f"switch_{i}", "Switch", [x, condition, *controls], t) for i, (x, t) in pairs
        )
        sides = []
        for side, branch in enumerate(branches):
            taken = self._new(node, f"taken_{side}", "Identity", [f"{pivot}:{side}"], types[0])
            inputs = [f"{switch}:{side}" for switch in switches]
            sides.append(self._body(branch, f"{node.name}/{('else', 'then')[side]}", inputs, ["^" + taken], depth))
        results = enumerate(zip(*sides, node.attr["Tout"].list.type, strict=False))
        return [self._new(node, f"merge_{i}", "Merge", [a, b], dtype) for i, (a, b, dtype) in results]

    def _loop(self, node: NodeDef, functions: list[Any], controls: list[str], depth: int) -> list[str]:
        cond, body = functions
        results, types = data_inputs(node), node.attr["T"].list.type
        changing = [place for place in range(len(results)) if not _is_passed_on(body, place)]
        values = []
        for place, (first, dtype) in enumerate(zip(results, types, strict=False)):
            values.append(self._new(node, f"enter_{place}", "Enter", [first, *controls], dtype))
            self.nodes[-1].attr["frame_name"].s = node.name.encode()
            self.nodes[-1].attr["is_constant"].b = place not in changing
        for place in changing:
            following = f"{node.name}/next_{place}"
            values[place] = self._new(node, f"merge_{place}", "Merge", [values[place], following], types[place])
        goes_on = self._body(cond, f"{node.name}/cond", values, ["^" + values[i] for i in changing[:1]], depth)
        self.nodes.append(v1.NodeDef(name=f"{node.name}/goes_on", op="LoopCond", input=goes_on))
        for place in changing:
            inputs = [values[place], f"{node.name}/goes_on"]
            switch = self._new(node, f"switch_{place}", "Switch", inputs, types[place])
            results[place] = self._new(node, f"exit_{place}", "Exit", [switch], types[place])
            values[place] = self._new(node, f"value_{place}", "Identity", [f"{switch}:1"], types[place])
        pivots = ["^" + values[place] for place in changing[:1]]
        afterwards = self._body(body, f"{node.name}/body", values, pivots, depth)
        for place in changing:
            self._new(node, f"next_{place}", "NextIteration", [afterwards[place], *pivots], types[place])
        return results

    def _new(self, call: NodeDef, name: str, op: str, inputs: list[str], dtype: int) -> str:
        node = v1.NodeDef(name=f"{call.name}/{name}", op=op, input=inputs)
        node.attr["T"].type = dtype
        if op == "Merge":
            node.attr["N"].i = len(inputs)
        self.nodes.append(node)
        return str(node.name)


def _kind(node: NodeDef) -> str:
    return str(node.op).removeprefix("Stateless").removeprefix("Stateful")


def _is_passed_on(body: Any, place: int) -> bool:
    """Whether a loop only reads this variable."""
    copies = {inner.name: inner.input[0] for inner in body.node_def if inner.op == "Identity"}
    name = body.ret[body.signature.output_arg[place].name]
    while name.partition(":")[0] in copies:
        name = copies.pop(name.partition(":")[0])
    return bool(name == body.signature.input_arg[place].name)


def bypass_results(nodes: dict[str, NodeDef]) -> set[str]:
    """Reads each result of a call directly, so that those not read aren't needed. Returns the calls that are read."""
    read = set()
    for node in nodes.values():
        for place in range(len(data_inputs(node))):
            for _ in range(2 * _DEEPEST):
                name, index = split_name(node.input[place])
                if name not in nodes or nodes[name].op != "IdentityN" or index >= len(data_inputs(nodes[name])):
                    break
                read.add(name)
                node.input[place] = nodes[name].input[index]
    return read
