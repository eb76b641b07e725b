"""A model as nodes and tensors. It starts as TensorFlow's ops, which patterns replace with Keras layers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Shape = tuple[int | None, ...]
Role = Literal["weight", "statistic", "constant"]
SHAPE_OPS = ("Shape", "ShapeN", "Size", "Rank")


class Code(str):
    """Source text that we wrote. Every other string is written as a literal."""


@dataclass(eq=False, repr=False)
class Tensor:
    node: Node
    dtype: str
    shape: Shape | None
    name: str | None = None  # under which the original computes the same value
    sizes: tuple[tuple[int, ...], ...] = ()  # its shape in each trial run of the original
    is_measured: bool = False  # those runs told more of its shape than TensorFlow infers
    users: list[Node] = field(default_factory=list)

    @property
    def op(self) -> str:
        return self.node.op

    @property
    def index(self) -> int:
        return self.node.outputs.index(self)

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def dims(self) -> list[Any]:
        """For each axis, something that equals another axis's only if the two are always as long."""
        if not self.sizes:
            return [object() if dim is None else dim for dim in self.shape or ()]
        return [seen if len(set(seen)) > 1 else seen[0] for seen in zip(*self.sizes, strict=True)]

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    @property
    def value(self) -> Any:
        """The array of a constant that is no weight, or None."""
        return self.node.attrs["value"] if self.op == "Const" and self.node.attrs["role"] == "constant" else None

    @property
    def scalar(self) -> Any:
        value = self.value
        return value.item() if value is not None and value.size == 1 and value.ndim <= 1 else None

    @property
    def ints(self) -> list[int] | None:
        return None if self.value is None else self.value.reshape(-1).tolist()


@dataclass(eq=False, repr=False)
class Node:
    op: str
    inputs: list[Tensor]
    attrs: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    position: int = 0  # in the file, which is usually the order of the author's code
    outputs: list[Tensor] = field(default_factory=list)
    tf_op: str = ""  # where `op` is the common name of several versions of an op

    @property
    def output(self) -> Tensor:
        return self.outputs[0]

    @property
    def scope(self) -> str:
        return self.name.rpartition("/")[0]


@dataclass(eq=False)
class Parameter:
    """The value of a layer's weight, and the constants of the graph that it was made of."""

    value: Any
    roots: tuple[Node, ...] = ()


@dataclass(eq=False)
class Layer:
    """A Keras layer. Nodes that hold the same one share its weights."""

    kind: str
    args: tuple[Any, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    weights: dict[str, Parameter] = field(default_factory=dict)  # by attribute, in Keras's order
    scope: str = ""
    body: Network | None = None  # of a nested model
    source: list[str] = field(default_factory=list)  # the `call` method of a class that is written for it
    passes_mask: bool = False
    is_named: bool = False  # the scope is the name that its author gave it


@dataclass(eq=False)
class Network:
    inputs: list[Tensor]
    outputs: list[Tensor]
    name: str = "model"
    output_names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    marks_weights: bool = True  # the file tells weights from other constants
    loose: set[str] = field(default_factory=set)  # weights that no layer may take
    owners: dict[Node, Layer] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)  # of build_model, with their defaults

    def nodes(self) -> list[Node]:
        """Those that the outputs need, each after its inputs. Also brings `Tensor.users` up to date."""
        nodes = ancestors(self.outputs)
        for node in nodes:
            for tensor in node.outputs:
                tensor.users = []
        for node in nodes:
            for tensor in node.inputs:
                tensor.users.append(node)
        return nodes

    def each(self, *ops: str) -> Iterator[Node]:
        """The nodes of these ops, but for those that the caller has replaced meanwhile."""
        return (node for node in self.nodes() if node.op in ops and all(t.node is node for t in node.outputs))

    def calls(self) -> dict[Layer, list[Node]]:
        found: dict[Layer, list[Node]] = {}
        for node in self.each("Layer"):
            found.setdefault(node.attrs["layer"], []).append(node)
        return found

    def computed_from(self, *ops: str) -> set[Node]:
        """The nodes of these ops, and all that depend on their values and not just on their shapes."""
        found: set[Node] = set()
        for node in self.nodes():
            if node.op in ops or (node.op not in SHAPE_OPS and any(tensor.node in found for tensor in node.inputs)):
                found.add(node)
        return found

    def is_used(self, tensor: Tensor) -> bool:
        return bool(tensor.users) or tensor in self.outputs

    def only_user(self, tensor: Tensor) -> Node | None:
        return tensor.users[0] if len(tensor.users) == 1 and tensor not in self.outputs else None

    def replace(self, old: Tensor, new: Tensor) -> None:
        for user in old.users:
            user.inputs = [new if tensor is old else tensor for tensor in user.inputs]
        self.outputs = [new if tensor is old else tensor for tensor in self.outputs]
        new.users = [user for user in new.users if user is not old.node] + old.users
        old.users = []

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def ancestors(tensors: Iterable[Tensor], stop: Callable[[Node], bool] = lambda node: False) -> list[Node]:
    """Depth first, so that a chain of layers stays together. Nodes at which it stops are left out."""
    order: list[Node] = []
    seen: set[Node] = set()
    stack = [(tensor.node, False) for tensor in reversed(list(tensors))]
    while stack:
        node, is_ready = stack.pop()
        if is_ready:
            order.append(node)
        elif node not in seen and not stop(node):
            seen.add(node)
            stack.append((node, True))
            makers = sorted((tensor.node for tensor in reversed(node.inputs)), key=lambda maker: -maker.position)
            stack += [(maker, False) for maker in makers]
    return order


def redefine(tensors: Tensor | Sequence[Tensor], op: str, inputs: Sequence[Tensor], **attrs: Any) -> Node:
    """Gives tensors a new maker. Their users, shapes and names stay."""
    outputs = [tensors] if isinstance(tensors, Tensor) else list(tensors)
    former = outputs[0].node
    node = Node(op, list(inputs), attrs, former.name, former.position, outputs)
    for tensor in outputs:
        tensor.node = node
    for tensor in inputs:
        tensor.users.append(node)
    return node


def blank(like: Tensor, shape: Shape | None, dtype: str | None = None) -> Tensor:
    """A tensor for `redefine` to give a maker, which takes its name and place from that of `like`."""
    return Tensor(like.node, dtype or like.dtype, shape)


def make(op: str, inputs: Sequence[Tensor], shape: Shape | None, dtype: str | None = None, **attrs: Any) -> Tensor:
    return redefine(blank(inputs[0], shape, dtype), op, inputs, **attrs).output


def constant(value: Any, dtype: str = "int32") -> Tensor:
    array = np.asarray(value, dtype)
    node = Node("Const", [], {"value": array, "role": "constant"})
    node.outputs = [Tensor(node, dtype, array.shape)]
    return node.output


def call(
    layer: Layer,
    inputs: Sequence[Tensor],
    outputs: Tensor | Sequence[Tensor],
    arguments: Callable[[list[str]], str] = ", ".join,
) -> Node:
    """Makes `outputs` the result of a layer. `arguments` writes the call's arguments from the inputs' names."""
    layer.scope = layer.scope or (outputs if isinstance(outputs, Tensor) else outputs[0]).node.name
    return redefine(outputs, "Layer", inputs, layer=layer, arguments=arguments)


def as_list(names: list[str]) -> str:
    return f"[{', '.join(names)}]"


def shown_shape(shape: Sequence[int | None] | None) -> str:
    return "of unknown shape" if shape is None else str(tuple(shape))
