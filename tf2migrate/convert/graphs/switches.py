"""A training switch and a keep probability become Keras's `training`: the network keeps the path of inference."""

import re
from dataclasses import dataclass, field
from typing import Any

from tf2migrate.convert.evaluation import Unknown, evaluate
from tf2migrate.convert.matching import Found, match, matches
from tf2migrate.convert.network import Code, Network, Node, Tensor, ancestors, redefine
from tf2migrate.convert.tf_ops import RANDOM

_FED = ("Placeholder", "PlaceholderWithDefault")
_ON_FOR_TRAINING = re.compile(r"train|phase|learning", re.I)
_ON_FOR_INFERENCE = re.compile(r"test|infer|eval|determin", re.I)
_UNIFORM = [("Add", ("Mul", ("noise=RandomUniform", "_"), "_"), 0), ("noise=RandomUniform", "_")]
_KEPT = ("GreaterEqual", _UNIFORM, "rate")
_SCALED = [("scaled=RealDiv", "x", "_"), ("scaled=Div", "x", "_"), ("scaled=Mul", "x", "factor")]
_DROPOUT = [
    ("Mul", _SCALED, ("Floor", ("Add", "keep", _UNIFORM))),
    ("Mul", _SCALED, ("Cast", _KEPT)),
    ("SelectV2", _KEPT, _SCALED, 0),
]
_NOISE = ("Add", "x", ("Add", ("Mul", ("RandomStandardNormal", "_"), "deviation"), 0))
_RATE, _USUAL_RATE = "dropout_rate", 0.5


@dataclass
class Inference:
    """What makes the original graph predict."""

    feeds: dict[Tensor, Any] = field(default_factory=dict)
    bypasses: dict[str, tuple[str, int]] = field(default_factory=dict)  # a dropout, and the input that it scales

    def takes(self, condition: Tensor | None, side: int | str) -> bool:
        """Whether a branch runs, whatever the inputs."""
        try:
            return condition is not None and bool(evaluate(condition, self.feeds)) == side
        except (Unknown, ValueError):
            return False


def resolve(network: Network, chosen: set[str]) -> Inference:
    """`chosen` are the placeholders that the user named as inputs."""
    inference = Inference()
    for node in network.each(*_FED):
        if (value := _value_for_inference(network, node)) is not None:
            inference.feeds[node.output] = value
    training = {tensor: not value for tensor, value in inference.feeds.items()}
    for node in network.nodes():
        for found in matches(node.output, _DROPOUT):
            if _make_dropout(network, node, found, inference, training):
                break
    for tensor, value in inference.feeds.items():
        network.note(f"Keras's `training` takes the place of {tensor.node.name}, which is {value} for inference.")
    _use_defaults(network, inference, chosen)
    for node in network.each("If", "Select", "SelectV2"):
        _choose_branch(network, node, inference)
    for tensor, value in inference.feeds.items():
        redefine(tensor, "Const", [], value=evaluate(tensor, {tensor: value}), role="constant")
    return inference


def _value_for_inference(network: Network, node: Node) -> bool | None:
    tensor = node.output
    if tensor.rank or not (tensor.dtype == "bool" or "learning_phase" in node.name):
        return None
    for other in network.nodes():
        is_for_training = other.op in (*RANDOM, "Mean") or other.attrs.get("is_training")
        for condition, side in other.attrs.get("context", ()) if is_for_training else ():
            for value in (False, True):
                if Inference({tensor: value}).takes(condition, 1 - side) and not Inference().takes(condition, 1 - side):
                    return value
    if _ON_FOR_TRAINING.search(node.name) or _ON_FOR_INFERENCE.search(node.name):
        return not _ON_FOR_TRAINING.search(node.name)
    for choice in network.each("If"):  # between a batch's statistics and the moving ones
        roles = [branch.node.attrs.get("role") == "statistic" for branch in choice.inputs[1:]]
        if choice.inputs[0] is tensor and roles[0] != roles[1]:
            return roles[0]
    return None


def _make_dropout(
    network: Network, node: Node, found: Found, inference: Inference, training: dict[Tensor, Any]
) -> bool:
    level = found.get("rate") or found["keep"]
    fed = [each for each in ancestors([level]) if each.op in _FED]
    knobs = [each.output for each in fed if each.output not in training]

    def rate(given: dict[Tensor, Any]) -> float:
        value = float(evaluate(level, given).item())
        return round(value if "rate" in found else 1 - value, 6)

    try:
        if "factor" in found:  # which of the two is the constant
            evaluate(found["factor"], training | dict.fromkeys(knobs, 0.5))
        off = next((v for v in (1.0, 0.0) if knobs and rate(training | dict.fromkeys(knobs, v)) == 0), None)
        if knobs and off is None:
            return False
        inference.feeds |= dict.fromkeys(knobs, off)
        if rate(inference.feeds) != 0:
            scaled = found["scaled"].node
            inference.bypasses[node.name] = scaled.name, scaled.inputs.index(found["x"])
            if not any(inference.takes(c, 1 - side) for c, side in node.attrs["context"] if c):
                network.note("The graph drops out even when it predicts. The model does so only in training.")
    except (Unknown, ValueError):
        return False
    try:
        trained: Any = rate(training) or None
    except Unknown:
        trained = None
    if trained is None and knobs:
        trained, network.parameters[_RATE] = Code(_RATE), _USUAL_RATE
        network.note(f"The file has no dropout rate for training: pass yours as build_model({_RATE}={_USUAL_RATE}).")
    noise = found["noise"].shape
    redefine(node.output, "Dropout", [found["x"]], rate=trained or 0.0, noise=noise, context=node.attrs["context"])
    return True


def _use_defaults(network: Network, inference: Inference, chosen: set[str]) -> None:
    has_inputs = any(node.output not in inference.feeds for node in network.each("Placeholder"))
    for node in network.each("PlaceholderWithDefault"):
        default = node.inputs[0]
        if node.output in inference.feeds:
            continue
        if default.op == "Const" and node.output.rank != 0 and not (has_inputs or chosen):
            redefine(node.output, "Placeholder", [])
            continue
        if default.op == "Const":
            network.note(f"{node.name} keeps its default. Name it in --inputs to feed it.")
        network.replace(node.output, default)


def _choose_branch(network: Network, node: Node, inference: Inference) -> None:
    condition, *branches = node.inputs
    if node.op != "If" and not any(each.output in inference.feeds for each in ancestors([condition])):
        return
    side = next((side for side in (0, 1) if inference.takes(condition, side)), None)
    if side is None:
        return
    taken, other = branches if side else branches[::-1]
    if other.op == "Dropout" and any(f["x"] is taken for f in matches(other.node.inputs[0], ["x", ("Mul", "x", 1)])):
        redefine(node.output, "Dropout", [taken], **other.node.attrs | {"context": node.attrs["context"]})
        node.output.node.name = other.node.name
    elif (found := match(other, _NOISE)) and found["x"] is taken and found["deviation"].scalar:
        redefine(node.output, "GaussianNoise", [taken], deviation=found["deviation"].scalar)
    else:
        known = set(ancestors([taken]))
        lost = {each.op for each in ancestors([other], known.__contains__)} - {"Const"}
        is_switched = not Inference().takes(condition, side)
        if is_switched and lost and not lost & {"FusedBatchNorm", "Mean"} and taken.op != "Const":
            network.note(f"What {node.scope or node.name} does only in training is left out.")
        network.replace(node.output, taken)
