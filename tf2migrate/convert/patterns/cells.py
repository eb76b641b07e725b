"""Recognises one step of an LSTM, GRU or plain RNN by its equations.

Each gate is an activation of something linear in the input and the state. However the graph concatenates, splits and
orders its matrices, and wherever it adds a forget bias, that gives the gate's weights in Keras's layout.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tf2migrate.convert.evaluation import Unknown, run
from tf2migrate.convert.matching import beneath, is_filled_with, match, matches
from tf2migrate.convert.network import Layer, Node, Parameter, Tensor
from tf2migrate.convert.patterns.activations import applied
from tf2migrate.convert.patterns.weights import parameter

_LSTM_STATE = ("Add", ("Mul", "f", "c"), ("Mul", "i", "g"))
_GRU = [
    ("Add", ("Mul", "z", "h"), ("Mul", ("Sub", 1, "z"), "g")),
    ("Add", ("Mul", ("Sub", 1, "not_z"), "h"), ("Mul", "not_z", "g")),
]
_SLICED = {"Split": 1, "SplitV": 0, "StridedSlice": 0, "Slice": 0}  # which input each op cuts
_GATES = ("sigmoid", "hard_sigmoid")


@dataclass
class Linear:
    """The sum of `tensor @ matrix` for each term, plus the bias."""

    terms: dict[Tensor, Any] = field(default_factory=dict)
    bias: Any = 0.0
    roots: tuple[Node, ...] = ()
    has_bias: bool = False
    rates: dict[Tensor, Any] = field(default_factory=dict)  # of Keras 2's dropout masks

    def __add__(self, other: "Linear") -> "Linear":
        terms = self.terms | {t: m + self.terms[t] if t in self.terms else m for t, m in other.terms.items()}
        has_bias = self.has_bias or other.has_bias
        return Linear(terms, self.bias + other.bias, self.roots + other.roots, has_bias, self.rates | other.rates)

    def mapped(self, change: Any) -> "Linear":
        bias = change((np.zeros(self.width, "float32") + self.bias)[None])[0]
        return Linear({t: change(m) for t, m in self.terms.items()}, bias, self.roots, self.has_bias, self.rates)

    @property
    def width(self) -> int:
        return int(next(iter(self.terms.values())).shape[1])


@dataclass
class Step:
    layer: Layer  # of the kind LSTM, GRU or SimpleRNN
    inputs: list[Tensor]  # concatenated
    states: list[Tensor]
    results: list[Tensor]  # the new states; the first is the output


def step_of(result: Tensor, states: set[Tensor] | None = None) -> Step | None:
    """The step that gives this output. In a loop, `states` are its variables."""
    for step in (*_block(result), *_lstm(result, states), *_gru(result), *_plain(result, states)):
        if step and (states is None or set(step.states) <= states):
            return step
    return None


def _lstm(result: Tensor, states: set[Tensor] | None) -> Iterator[Step | None]:
    for outer in matches(result, ("Mul", "o", "squashed")):
        squashing = applied(outer["squashed"])
        for found in matches(squashing[1], _LSTM_STATE) if squashing else ():
            gates = _gates([found["i"], found["f"], found["g"], outer["o"]], candidate=2)
            if squashing and gates and gates[1]["activation"] == squashing[0]:
                forms, options = gates
                h = _hidden(forms[0], found["c"], states)
                if h and not applied(found["c"]):
                    yield _step("LSTM", forms, options, [h, found["c"]], [result, squashing[1]])


def _block(result: Tensor) -> Iterator[Step | None]:
    if result.op == "LSTMBlockCell" and result.index == 6:
        yield block_step(result.node)


def block_step(node: Node) -> Step | None:
    """The step of contrib's LSTM ops, whose last eight inputs are alike."""
    x, c, h, kernel, *_, bias = node.inputs[-8:]
    matrix, vector = parameter(kernel), parameter(bias)
    if not (matrix and vector) or node.attrs["use_peephole"] or node.attrs["cell_clip"] > 0:
        return None
    units = vector.value.size // 4
    whole = Linear(
        {x: matrix.value[:-units], h: matrix.value[-units:]}, vector.value, matrix.roots + vector.roots, True
    )
    i, g, f, o = (whole.mapped(lambda m, k=k: np.split(m, 4, 1)[k]) for k in range(4))
    f.bias = f.bias + node.attrs["forget_bias"]
    return _step("LSTM", [i, f, g, o], {}, [h, c], [node.outputs[6], node.outputs[1]])


def _gru(result: Tensor) -> Iterator[Step | None]:
    for found in matches(result, _GRU):
        h, candidate = found["h"], applied(found["g"])
        for reset, form, recurrent in _reset_gates(candidate[1], h) if candidate else ():
            gates = _gates([found.get("z") or found["not_z"], reset])
            if gates is None or candidate is None:
                continue
            (update, resetting), options = gates
            update = update.mapped(np.negative) if "not_z" in found else update
            options |= {"activation": candidate[0]} | ({} if recurrent else {"reset_after": False})
            step = _step("GRU", [update, resetting, form], options, [h], [result])
            if step and recurrent and "bias" in step.layer.weights:
                bias = step.layer.weights["bias"]
                second = np.zeros_like(bias.value)
                second[-form.width :] = recurrent.bias
                bias.value = np.stack([bias.value - second, second])
            yield step


def _reset_gates(total: Tensor, h: Tensor) -> Iterator[tuple[Tensor, Linear, Linear | None]]:
    """The gate, the candidate's form as if it were open, and the part that it multiplies if that is not the state."""
    form = linear(total)
    for term in form.terms if form else ():
        for found in matches(term, ("Mul", "r", "h")):
            if form and _undropped(found["h"])[0] is h and h not in form.terms:
                terms = {h if tensor is term else tensor: matrix for tensor, matrix in form.terms.items()}
                yield found["r"], Linear(terms, form.bias, form.roots, form.has_bias, form.rates), None
    for found in matches(total, ("Add", "from_x", ("Mul", "r", "from_h"))):
        from_x, from_h = linear(found["from_x"]), linear(found["from_h"])
        if from_x and from_h and list(from_h.terms) == [h] and h not in from_x.terms:
            yield found["r"], from_x + from_h, from_h


def _plain(result: Tensor, states: set[Tensor] | None) -> Iterator[Step | None]:
    activation = applied(result)
    form = linear(activation[1]) if activation else None
    h = _hidden(form, None, states) if form else None
    if activation and form and h:
        yield _step("SimpleRNN", [form], {"activation": activation[0]}, [h], [result])


def _gates(gates: list[Tensor], candidate: int | None = None) -> tuple[list[Linear], dict[str, Any]] | None:
    found = [each for each in map(_gate, gates) if each]
    names = {name for place, (name, _) in enumerate(found) if place != candidate}
    if len(found) < len(gates) or len(names) != 1 or not names <= set(_GATES):
        return None
    activation = "tanh" if candidate is None else found[candidate][0]
    return [form for _, form in found], {"activation": activation, "recurrent_activation": names.pop()}


def _gate(gate: Tensor) -> tuple[str, Linear] | None:
    """Gates are split apart before their activation, or after it."""
    place = _SLICED.get(gate.op)
    activation = applied(gate if place is None else gate.node.inputs[place])
    form = linear(activation[1]) if activation else None
    form = form if place is None else _columns(gate, form)
    return (activation[0], form) if activation and form and form.terms else None


def _hidden(form: Linear, c: Tensor | None, states: set[Tensor] | None) -> Tensor | None:
    """Which term is the state. TensorFlow's cells put it last."""
    square = [t for t, matrix in form.terms.items() if len(matrix) == form.width and (states is None or t in states)]
    made_with_c = [t for t in square if c and t.node is c.node and t.op == "Step"]
    return (made_with_c or [t for t in square if is_filled_with(t, 0)] or square or [None])[-1]  # type: ignore[list-item]


def _step(
    kind: str, forms: list[Linear], options: dict[str, Any], states: list[Tensor], results: list[Tensor]
) -> Step | None:
    h, units = states[0], forms[0].width
    inputs = [tensor for tensor in forms[0].terms if tensor is not h]
    if not inputs or any(set(form.terms) != {*inputs, h} or form.width != units for form in forms):
        return None
    roots = tuple(dict.fromkeys(root for form in forms for root in form.roots))
    values = {
        "kernel": np.hstack([np.vstack([form.terms[x] for x in inputs]) for form in forms]),
        "recurrent_kernel": np.hstack([form.terms[h] for form in forms]),
        "bias": np.hstack([np.zeros(units) + form.bias for form in forms]),
    }
    options = {name: value for name, value in options.items() if (name, value) not in _DEFAULTS}
    if not any(form.has_bias for form in forms):
        del values["bias"]
        options["use_bias"] = False
    rates = {"dropout": forms[0].rates.get(inputs[0]), "recurrent_dropout": forms[0].rates.get(h)}
    options |= {name: rate for name, rate in rates.items() if rate}
    weights = {name: Parameter(value.astype(results[0].dtype), roots) for name, value in values.items()}
    return Step(Layer(kind, (units,), options, weights), inputs, states, results)


_DEFAULTS = (("activation", "tanh"), ("recurrent_activation", "sigmoid"))


def linear(tensor: Tensor) -> Linear | None:
    node = tensor.node
    if bias := parameter(tensor):
        is_row = bias.value.size == (bias.value.shape or (1,))[-1]
        return Linear({}, bias.value.reshape(-1), bias.roots, True) if is_row else None
    if node.op in ("Add", "BiasAdd", "AddN"):
        parts = [part for part in map(linear, node.inputs) if part]
        return sum(parts[1:], parts[0]) if len(parts) == len(node.inputs) else None
    if node.op == "MatMul" and not node.attrs["transpose_a"] and (kernel := parameter(node.inputs[1])):
        return _product(node.inputs[0], kernel.value.T if node.attrs["transpose_b"] else kernel.value, kernel.roots)
    return _columns(tensor, linear(node.inputs[_SLICED[node.op]])) if node.op in _SLICED else None


def _columns(tensor: Tensor, whole: Linear | None) -> Linear | None:
    node, place = tensor.node, _SLICED[tensor.op]
    if whole is None or not whole.terms or any(t.value is None for i, t in enumerate(node.inputs) if i != place):
        return None
    try:  # which columns the op takes, if it leaves the rows alone
        columns = np.tile(np.arange(whole.width, dtype=tensor.dtype), (12, 1))
        taken = run(node, [columns if i == place else t.value for i, t in enumerate(node.inputs)])[tensor.index]
    except Unknown:
        return None
    return whole.mapped(lambda m: m[:, taken[0].astype(int)]) if taken.ndim == 2 and len(taken) == 12 else None


def _product(x: Tensor, matrix: Any, roots: tuple[Node, ...]) -> Linear | None:
    parts = x.node.inputs[:-1] if x.op == "ConcatV2" and x.node.inputs[-1].scalar in (1, -1) else [x]
    widths = [_width(part) for part in parts]
    if widths.count(None) > 1:
        return None
    rest = len(matrix) - sum(filter(None, widths))
    rows = np.split(matrix, np.cumsum([width or rest for width in widths])[:-1])
    plain = [_undropped(part) for part in parts]
    if len({part for part, _ in plain}) < len(parts):
        return None
    return Linear({part: block for (part, _), block in zip(plain, rows, strict=True)}, 0.0, roots, False, dict(plain))


def _width(tensor: Tensor) -> int | None:
    if tensor.shape and tensor.shape[-1]:
        return tensor.shape[-1]
    return next(filter(None, map(_width, tensor.node.inputs)), None) if tensor.op in ("Mul", "Dropout") else None


def _undropped(tensor: Tensor) -> tuple[Tensor, Any]:
    """Keras 2 multiplies by a mask that it makes once, by dropping out ones."""
    found = match(tensor, ("Mul", "x", ("mask=Dropout", "_")))
    if found and is_filled_with(beneath(found["mask"], "Dropout"), 1):
        return found["x"], found["mask"].node.attrs["rate"]
    return tensor, None
