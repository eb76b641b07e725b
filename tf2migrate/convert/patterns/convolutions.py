"""Plain, depthwise, separable and transposed convolutions in one to three dimensions."""

from tf2migrate.convert.network import SHAPE_OPS, Layer, Network, Node, Parameter, ancestors, call
from tf2migrate.convert.patterns.weights import changed, claim, outside_loops, parameter
from tf2migrate.convert.patterns.windows import Window, short, window


def convolutions(network: Network) -> None:
    for node in outside_loops(network, "Conv2D", "Conv3D", "DepthwiseConv2dNative"):
        found = _parts(network, node, 0)
        if found is None:
            continue
        view, kernel = found
        *size, depth, filters = kernel.value.shape
        channels = (view.x.shape or (None,) * 2)[1 if view.is_first else -1]
        padding, dilation = _dilated(network, view, size) or (node.attrs["padding"].lower(), _dilation(node, view))
        padding = "valid" if padding == "same" and set(size) == {1} else padding  # which is the same
        options = view.options(strides=view.of(node.attrs["strides"]), padding=padding, dilation_rate=dilation)
        if channels is None or padding == "explicit" or {"strides", "dilation_rate"} <= set(options):
            continue
        if node.op == "DepthwiseConv2dNative":
            options |= {"depth_multiplier": filters} if filters > 1 else {}
            layer = Layer(f"DepthwiseConv{view.rank}D", (short(tuple(size)),), options)
        else:
            options |= {"groups": channels // depth} if channels != depth else {}
            layer = Layer(f"Conv{view.rank}D", (filters, short(tuple(size))), options)
        _call(network, node, view, layer, kernel)


def transposed(network: Network) -> None:
    for node in outside_loops(network, "Conv2DBackpropInput", "Conv3DBackpropInputV2"):
        found = _parts(network, node, 2)
        if found is None or not _follows_input(node):
            continue
        view, kernel = found
        size, strides, padding = kernel.value.shape[:-2], view.of(node.attrs["strides"]), node.attrs["padding"].lower()
        # How much longer the result is than Keras's shortest.
        extras = {
            tuple(
                after - (before - 1) * stride - width + (width // 2 * 2 if padding == "same" else 0)
                for before, after, stride, width in zip(*lengths, strides, size, strict=True)
            )
            for lengths in zip(view.lengths(view.x), view.lengths(view.result), strict=False)
        }
        if len(extras) != 1 or padding == "explicit" or set(_dilation(node, view)) != {1}:
            continue
        extra, pairs = extras.pop(), list(zip(strides, size, strict=True))
        options = view.options(strides=strides, padding=padding)
        if extra != tuple(s - k % 2 if padding == "same" else max(s - k, 0) for s, k in pairs):
            if not all(0 <= more < stride for more, stride in zip(extra, strides, strict=True)):
                continue
            options["output_padding"] = short(extra)
        layer = Layer(f"Conv{view.rank}DTranspose", (kernel.value.shape[-2], short(size)), options)
        _call(network, node, view, layer, kernel)


def separable(network: Network) -> None:
    calls = network.calls()
    for first, nodes in calls.items():
        users = [network.only_user(node.output) for node in nodes]
        if not first.kind.startswith("Depthwise") or not all(user and user.op == "Layer" for user in users):
            continue
        second = users[0].attrs["layer"]  # type: ignore[union-attr]
        is_pointwise = second.kind == first.kind.removeprefix("Depthwise") and second.args[1] == 1
        is_plain = set(second.options) <= {"use_bias", "padding", "data_format"} and "trainable" not in first.options
        if is_pointwise and is_plain and set(calls[second]) == set(users):
            first.kind, first.args = "Separable" + second.kind, (second.args[0], *first.args)
            first.weights = {"depthwise_kernel": first.weights["kernel"], "pointwise_kernel": second.weights["kernel"]}
            network.owners |= {root: first for root, owner in network.owners.items() if owner is second}
            for user in calls[second]:
                call(first, user.inputs[0].node.inputs, user.output)


def _parts(network: Network, node: Node, place: int) -> tuple[Window, Parameter] | None:
    kernel = parameter(node.inputs[1])
    if kernel is None:
        return None
    size = kernel.value.shape[:-2]
    view = window(network, node, node.inputs[place], len(size), dict(enumerate(size)))
    kept = [size[axis - 1 - view.is_first] for axis in view.axes]
    return view, changed(kernel, lambda value: value.reshape(*kept, *value.shape[-2:]))


def _call(network: Network, node: Node, view: Window, layer: Layer, kernel: Parameter) -> None:
    layer.options["use_bias"], layer.weights = False, {"kernel": kernel}
    if owner := claim(network, layer):
        owner.scope = owner.scope or node.scope or layer.kind.lower()
        call(owner, [view.x], view.result)


def _dilation(node: Node, view: Window) -> tuple[int, ...]:
    return view.of(node.attrs.get("dilations") or [1] * 5)


def _dilated(network: Network, view: Window, size: list[int]) -> tuple[str, tuple[int, ...]] | None:
    """Takes in the SpaceToBatch and BatchToSpace around a convolution, and gives its padding and rate."""
    user = network.only_user(view.result)
    if view.x.op != "SpaceToBatchND" or user is None or user.op != "BatchToSpaceND":
        return None
    x, block, padded = view.x.node.inputs
    rate = (block.ints or [])[-view.rank :]
    if len(rate) != view.rank or block.ints != user.inputs[1].ints or not (x.sizes and user.output.sizes):
        return None
    lost = {
        tuple(a - b for a, b in zip(*pair, strict=True))
        for pair in zip(view.lengths(x), view.lengths(user.output), strict=True)
    }
    reach = tuple((width - 1) * step for width, step in zip(size, rate, strict=True))
    is_centred = padded.value is None or padded.value[-view.rank :, 0].tolist() == [each // 2 for each in reach]
    padding = "valid" if lost == {reach} else "same" if lost == {(0,) * view.rank} and is_centred else None
    if padding is None:
        return None
    view.x, view.result = x, user.output
    return padding, tuple(rate)


def _follows_input(node: Node) -> bool:
    """A size that is taken from another tensor, such as a skip connection, is none that Keras would compute."""
    wanted, _, x = node.inputs
    if None not in (node.output.shape or (None,) * 2)[1:]:
        return True
    measures = ancestors([wanted], lambda each: each.op in SHAPE_OPS)
    measured = {t.node.inputs[0] for each in measures for t in each.inputs if t.op in SHAPE_OPS}
    return wanted.op not in SHAPE_OPS and measured <= {x, *(x.node.inputs if x.op == "ExpandDims" else ())}
