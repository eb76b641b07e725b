"""Python's operators and slices, which Keras's tensors and TensorFlow's share."""

from collections.abc import Sequence

from tf2migrate.convert.network import Code, Node

_INFIX = {
    "Add": "+",
    "BiasAdd": "+",
    "Sub": "-",
    "Mul": "*",
    "RealDiv": "/",
    "FloorDiv": "//",
    "FloorMod": "%",
    "Less": "<",
    "LessEqual": "<=",
    "Greater": ">",
    "GreaterEqual": ">=",
    "LogicalAnd": "&",
    "LogicalOr": "|",
}
_BINDING = {"<": 0, "<=": 0, ">": 0, ">=": 0, "|": 1, "&": 1, "+": 2, "-": 2, "*": 3, "/": 3, "//": 3, "%": 3}


class Operation(Code):
    """An expression that may need brackets inside another."""

    binding = -1


def operation(node: Node, operands: Sequence[str]) -> Code | None:
    if node.op in _INFIX and node.attrs.get("data_format") != "NCHW" and node.inputs[0].dtype != "string":
        sign = _INFIX[node.op]
        level = _BINDING[sign]
        result = Operation(
            f"{_bracketed(operands[0], max(level, 2))} {sign} {_bracketed(operands[1], max(level + 1, 2))}"
        )
        result.binding = level
        return result
    if node.op == "Neg":
        result = Operation(f"-{_bracketed(operands[0])}")
        result.binding = 3
        return result
    index = _slices(node) if node.op in ("StridedSlice", "Slice") else operands[1] if node.op == "Item" else None
    return None if index is None or node.inputs[0].op == "Const" else Code(f"{_bracketed(operands[0])}[{index}]")


def _bracketed(text: str, level: int = 4) -> str:
    return f"({text})" if isinstance(text, Operation) and text.binding < level else text


def _slices(node: Node) -> str | None:
    bounds = [tensor.ints or [] for tensor in node.inputs[1:]]
    if not all(bounds):
        return None
    if node.op == "Slice":
        whole = node.inputs[0].shape or (None,) * len(bounds[0])
        spans = zip(*bounds, whole, strict=True)
        return _tuple([f"{a or ''}:{'' if size < 0 or a + size == full else a + size}" for a, size, full in spans])
    parts = []
    for axis, (begin, end, step) in enumerate(zip(*bounds, strict=True)):
        marks = {
            name
            for name in ("ellipsis", "new_axis", "shrink_axis", "begin", "end")
            if node.attrs[f"{name}_mask"] >> axis & 1
        }
        if marks & {"ellipsis", "new_axis", "shrink_axis"}:
            parts.append("..." if "ellipsis" in marks else "None" if "new_axis" in marks else str(begin))
        else:
            span = f"{'' if 'begin' in marks else begin}:{'' if 'end' in marks else end}"
            parts.append(span if step == 1 else f"{span}:{step}")
    while len(parts) > 1 and parts[-1] == ":" and "..." not in parts:
        parts.pop()
    return _tuple(parts)


def _tuple(parts: list[str]) -> str:
    """Keras takes no slice or None on its own."""
    return ", ".join(parts + ["..."] * (len(parts) == 1 and not parts[0].lstrip("-").isdecimal() and parts != ["..."]))
