"""The terms that a graph's loss adds up, and the constant that each is weighted by.

A term that is a small part of the loss can be wrong by percents, and move no gradient by more than rounding does. Its
weight shows that exactly.
"""

import collections
import functools
import importlib
import sys
from typing import Any, Callable, Dict, List, Optional, Set, Tuple

from . import graphs, hooks

_SUMS = ("Add", "AddV2", "AddN", "Identity", "Sub", "Neg")
_MOST_OPS = 2000


def install(tf: Any) -> None:
    hooks.wrap(importlib.import_module("tensorflow.python.ops.gradients_util"), "_GradientsHelper", _note_loss)


def _note_loss(differentiate: Callable[..., Any], losses: Any, *args: Any, **kwargs: Any) -> Any:
    gradients = differentiate(losses, *args, **kwargs)
    for loss in losses if isinstance(losses, (list, tuple)) else [losses]:
        if isinstance(loss, sys.modules["tensorflow"].Tensor) and loss.shape.num_elements() == 1:
            made = [each.op for each in gradients if each is not None]
            graphs.notes(loss.graph, "losses").setdefault(loss.name, []).extend(made)
    return gradients


def weighted(graph: Any, ops: Set[Any], fed: Any) -> List[Tuple[Any, float]]:
    """The terms of the losses whose gradients are among `ops`, if fetching them too changes nothing."""
    weights: Dict[str, float] = collections.OrderedDict()
    for name, gradients in graphs.notes(graph, "losses").items():
        waiting = [] if ops.isdisjoint(gradients) else [(graph.get_tensor_by_name(name), 1.0)]
        for count, (tensor, weight) in enumerate(waiting):
            if count > _MOST_OPS:
                return []
            parts = None if tensor.name in fed else _parts(tensor.op, fed)
            if parts is None:
                weights[tensor.name] = weights.get(tensor.name, 0.0) + weight
            waiting += [(part, weight * factor) for part, factor in parts or ()]
    terms = [(graph.get_tensor_by_name(name), weight) for name, weight in weights.items() if name not in fed]
    terms = [(tensor, weight) for tensor, weight in terms if graph.is_fetchable(tensor) and tensor.op.type != "Const"]
    more = graphs.ancestors([tensor.op for tensor, _ in terms], fed) - ops
    return terms if len(terms) > 1 and all(map(_is_harmless, more)) else []


def _parts(op: Any, fed: Any) -> Optional[List[Tuple[Any, float]]]:
    """The inputs that `op` is a weighted sum of."""
    inputs = list(op.inputs)
    if op.type in _SUMS:
        negated = inputs[-1:] if op.type in ("Sub", "Neg") else []
        return [(each, 1.0) for each in inputs[: len(inputs) - len(negated)]] + [(each, -1.0) for each in negated]
    if op.type not in ("Mul", "RealDiv"):
        return None
    first, second = map(functools.partial(_constant, fed), inputs)
    if second:
        return [(inputs[0], second if op.type == "Mul" else 1 / second)]
    return [(inputs[1], first)] if first and op.type == "Mul" else None


def _constant(fed: Any, tensor: Any) -> Optional[float]:
    if tensor.op.type != "Const" or tensor.name in fed or not tensor.dtype.is_floating:
        return None
    return float(sys.modules["tensorflow"].make_ndarray(tensor.op.get_attr("value")).item())


def _is_harmless(op: Any) -> bool:
    if op.type == "ReadVariableOp":
        return True
    return not (op.op_def.is_stateful or graphs.is_write(op) or op.type.startswith(("Placeholder", "CheckNumerics")))
