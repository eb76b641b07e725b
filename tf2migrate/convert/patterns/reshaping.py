"""Layers without weights that move, scale or drop values."""

import numpy as np

from tf2migrate.convert.matching import beneath, match
from tf2migrate.convert.network import Code, Layer, Network, Node, Tensor, call
from tf2migrate.convert.patterns.weights import outside_loops
from tf2migrate.convert.patterns.windows import short


def dropouts(network: Network) -> None:
    for node in outside_loops(network, "Dropout"):
        x, noise = node.inputs[0], node.attrs["noise"]
        shared = [dim == 1 and size != 1 for dim, size in zip(noise or (), x.shape or (), strict=False)]
        options = {"noise_shape": tuple(1 if each else None for each in shared)} if any(shared) else {}
        call(
            Layer("Dropout", (node.attrs["rate"],), options, scope=node.scope.removesuffix("/cond/dropout")),
            [x],
            node.output,
        )
    for node in outside_loops(network, "GaussianNoise"):
        call(Layer("GaussianNoise", (node.attrs["deviation"],)), node.inputs, node.output)


def rescaling(network: Network) -> None:
    """Arithmetic with numbers on an input is its preprocessing."""
    network.nodes()
    for source in network.inputs:
        user = network.only_user(source)
        start = user.output if user and user.op == "Cast" else source
        x, scale, offset = start, 1.0, 0.0
        while x.is_float and (user := network.only_user(x)) and user.op in ("Add", "Sub", "Mul", "RealDiv"):
            number = user.inputs[user.inputs[0] is x].scalar
            if not number or (user.op in ("Sub", "RealDiv") and user.inputs[0] is not x):
                break
            if user.op in ("Mul", "RealDiv"):
                factor = number if user.op == "Mul" else 1 / number
                scale, offset = scale * factor, offset * factor
            else:
                offset += number if user.op == "Add" else -number
            x = user.output
        if x is not start:
            divisor = round(1 / scale, 6) or 1
            shown = Code(f"1 / {divisor:.10g}") if len(repr(scale)) > 10 and 1 / divisor == scale else scale
            layer = Layer("Rescaling", (shown,), {"offset": offset} if offset else {}, scope="rescaling")
            call(layer, [source if start.dtype == "float32" else start], x)


def reshapes(network: Network) -> None:
    data = network.computed_from("Placeholder")
    for node in outside_loops(network, "Reshape", "Squeeze", "Transpose"):
        x, result = node.inputs[0], node.output
        if node not in data or not (x.shape and result.shape and len(result.shape) > 1):
            continue
        order = node.inputs[1].ints if node.op == "Transpose" else None
        if order and order[0] == 0:
            call(Layer("Permute", (tuple(order[1:]),)), [x], result)
        elif node.op == "Transpose" or x.dims[0] != result.dims[0] or not x.is_float:
            continue
        elif result.rank == 2 and (result.shape[1] is not None or None in x.shape[1:]):
            is_flat = None not in x.shape[1:] or result.shape[1] is None
            call(Layer("Flatten") if is_flat else Layer("Reshape", (result.shape[1:],)), [x], result)
        elif node.op == "Reshape" and result.shape[1:].count(None) <= 1:
            call(Layer("Reshape", (tuple(-1 if dim is None else dim for dim in result.shape[1:]),)), [x], result)


def borders(network: Network) -> None:
    for node in outside_loops(network, "Pad"):
        x, amounts = node.inputs[0], node.inputs[1].value
        if amounts is None or len(amounts) not in (3, 4, 5) or amounts[0].any() or not x.is_float:
            continue
        if not amounts[-1].any() or (len(amounts) > 3 and amounts[2].any() and not amounts[1].any()):
            is_first = amounts[-1].any()
            pairs = tuple(map(tuple, (amounts[2:] if is_first else amounts[1:-1]).tolist()))
            padding = pairs[0][0] if len(set(np.ravel(pairs))) == 1 else pairs[0] if len(pairs) == 1 else pairs
            options = {"data_format": "channels_first"} if is_first else {}
            call(Layer(f"ZeroPadding{len(pairs)}D", (padding,), options), [x], node.output)


def crops(network: Network) -> None:
    for node in outside_loops(network, "StridedSlice"):
        x, result, (begin, _, steps) = node.inputs[0], node.output, (each.ints for each in node.inputs[1:])
        marks = [node.attrs[f"{name}_mask"] for name in ("ellipsis", "new_axis", "shrink_axis")]
        if x.rank not in (4, 5) or not (x.sizes and result.sizes and begin and set(steps or ()) == {1}) or any(marks):
            continue
        starts = [0 if node.attrs["begin_mask"] >> axis & 1 else start for axis, start in enumerate(begin)]
        starts += [0] * (x.rank - len(starts))
        sizes = zip(x.sizes, result.sizes, strict=True)
        cuts = {tuple((start, a - b - start) for start, a, b in zip(starts, *pair, strict=True)) for pair in sizes}
        first, *spatial, last = min(cuts)
        if len(cuts) == 1 and first == last == (0, 0) and min(starts) >= 0 and node.inputs[2].ints and x.is_float:
            call(Layer(f"Cropping{len(spatial)}D", (tuple(spatial),)), [x], result)


def resizes(network: Network) -> None:
    """TF1's other ways to resize place the pixels differently from Keras's layers, and stay TensorFlow ops."""
    for node in outside_loops(network, "ResizeNearestNeighbor", "ResizeBilinear"):
        x, result, is_nearest = node.inputs[0], node.output, node.op == "ResizeNearestNeighbor"
        is_centred = node.attrs.get("half_pixel_centers")
        if node.attrs["align_corners"] or not (is_nearest or is_centred) or not x.is_float:
            continue
        factors = {(b[1] / a[1], b[2] / a[2]) for a, b in zip(x.sizes, result.sizes, strict=False)}
        if len(factors) == 1 and all(f.is_integer() for f in min(factors)) and _is_own_size(node, x):
            size = short(tuple(map(int, factors.pop())))
            call(Layer("UpSampling2D", (size,), {} if is_nearest else {"interpolation": "bilinear"}), [x], result)
        elif is_centred and node.inputs[1].ints:
            options = {"interpolation": "nearest"} if is_nearest else {}
            call(Layer("Resizing", tuple(node.inputs[1].ints), options), [x], result)


def _is_own_size(node: Node, x: Tensor) -> bool:
    """Whether the new size is a multiple of the tensor's own for any input, and not that of another tensor."""
    if None not in (x.shape or (None,))[1:3]:
        return True
    found = match(node.inputs[1], ("Mul", ("size=StridedSlice", "_", "_", "_", "_"), "_"))
    sizes = [found["size"]] if found else []
    for part in node.inputs[1].node.inputs if node.inputs[1].op == "Pack" else ():
        found = match(part, ("Mul", ("size=StridedSlice", "_", "_", "_", "_"), "_"))
        sizes.append(found["size"] if found else part)
    return bool(sizes) and all(beneath(size, "StridedSlice").node.inputs == [x] for size in sizes)
