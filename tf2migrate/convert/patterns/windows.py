"""What convolutions and pooling share: TF1 builds their 1-D and dilated forms out of the 2-D op."""

from dataclasses import dataclass
from typing import Any

from tf2migrate.convert.network import Network, Node, Tensor


@dataclass
class Window:
    x: Tensor
    result: Tensor
    axes: list[int]  # the spatial axes of the op's own input that are real
    is_first: bool  # channels come first

    @property
    def rank(self) -> int:
        return len(self.axes)

    def of(self, values: list[int]) -> tuple[int, ...]:
        """The spatial part of an attribute such as `strides`."""
        return tuple(values[axis] for axis in self.axes)

    def lengths(self, tensor: Tensor) -> list[tuple[int, ...]]:
        """The spatial shape of `x` or `result` in each trial run."""
        return [size[2:] if self.is_first else size[1:-1] for size in tensor.sizes]

    def options(self, **options: Any) -> dict[str, Any]:
        """Leaves out what is Keras's default."""
        options["data_format"] = "channels_first" if self.is_first else None
        return {name: short(value) for name, value in options.items() if short(value) not in (1, "valid", None)}


def window(network: Network, node: Node, x: Tensor, rank: int, size: dict[int, int]) -> Window:
    """`size` is that of the window along each spatial axis, counted from 0."""
    is_first = node.attrs.get("data_format", "").startswith("NC")
    found = Window(x, node.output, [axis + 1 + is_first for axis in range(rank)], is_first)
    user = network.only_user(node.output)
    if x.op == "ExpandDims" and user and user.op == "Squeeze" and rank == 2:
        added = (x.node.inputs[1].scalar or 0) % 4
        if [axis % 4 for axis in user.attrs["squeeze_dims"]] == [added] and size.get(added - 1 - is_first) == 1:
            found.axes.remove(added)
            found.x, found.result = x.node.inputs[0], user.output
    return found


def short(value: Any) -> Any:
    return value[0] if isinstance(value, tuple) and len(set(value)) == 1 else value
