"""Pooling over windows, and over whole axes."""

from tf2migrate.convert.matching import axes_of
from tf2migrate.convert.network import Layer, Network, call
from tf2migrate.convert.patterns.weights import outside_loops
from tf2migrate.convert.patterns.windows import short, window


def windows(network: Network) -> None:
    for node in outside_loops(network, "MaxPool", "AvgPool", "MaxPool3D", "AvgPool3D"):
        size, strides, padding = node.attrs["ksize"], node.attrs["strides"], node.attrs["padding"].lower()
        spatial = size[2:] if node.attrs["data_format"].startswith("NC") else size[1:-1]
        view = window(network, node, node.inputs[0], len(spatial), dict(enumerate(spatial)))
        others = [axis for axis in range(len(size)) if axis not in view.axes]
        if padding == "explicit" or any(size[axis] != 1 for axis in others):
            continue
        options = {"strides": short(view.of(strides))} if view.of(strides) != view.of(size) else {}
        kind = f"{'Max' if node.op.startswith('Max') else 'Average'}Pooling{view.rank}D"
        call(Layer(kind, (short(view.of(size)),), options | view.options(padding=padding)), [view.x], view.result)


def whole_axes(network: Network) -> None:
    # The 1-D layer would heed the mask that a recurrent layer passes on.
    is_masked = any(node.attrs.get("is_masked") for node in network.nodes())
    data = network.computed_from("Placeholder")
    for node in outside_loops(network, "Mean", "Max"):
        x, axes = node.inputs[0], axes_of(node.inputs[1], node.inputs[0])
        if x.rank not in (3, 4, 5) or not x.is_float or node not in data or (is_masked and x.rank == 3):
            continue
        is_first = x.rank > 3 and axes == list(range(2, x.rank))
        if is_first or axes == list(range(1, x.rank - 1)):
            options: dict[str, object] = {"data_format": "channels_first"} if is_first else {}
            options |= {"keepdims": True} if node.attrs["keep_dims"] else {}
            kind = f"Global{'Max' if node.op == 'Max' else 'Average'}Pooling{x.rank - 2}D"
            call(Layer(kind, (), options), [x], node.output)
