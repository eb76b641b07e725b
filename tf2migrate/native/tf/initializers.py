"""Initializers, with TF1's defaults spelled out."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any

from tf2migrate.native.record.machine import Machine
from tf2migrate.native.record.trace import Pieces
from tf2migrate.native.record.values import NONE, Handle, Value
from tf2migrate.native.tf import symbols
from tf2migrate.native.tf.calls import Call, handles, listed

# The old name: its parameters with their defaults, and the TF2 class.
_KINDS = {
    "zeros": ("", "zeros_initializer"),
    "ones": ("", "ones_initializer"),
    "constant": ("value=0", "constant_initializer"),
    "random_normal": ("mean=0.0 stddev=1.0 seed", "random_normal_initializer"),
    "random_uniform": ("minval=0.0 maxval=1.0 seed", "random_uniform_initializer"),
    "truncated_normal": ("mean=0.0 stddev=1.0 seed", "keras.initializers.TruncatedNormal"),
    "glorot_uniform": ("seed", "keras.initializers.GlorotUniform"),
    "glorot_normal": ("seed", "keras.initializers.GlorotNormal"),
    "orthogonal": ("gain seed", "keras.initializers.Orthogonal"),
    "variance_scaling": ("scale mode distribution seed", "keras.initializers.VarianceScaling"),
}
XAVIER = [f"{home}.xavier_initializer{end}" for home in symbols.CONTRIB_LAYERS for end in ("", "_conv2d")]
KERAS_DRAWS = "Keras takes its seeds from Python's generator."


@dataclass(eq=False)
class Initializer(Handle):
    kind: str = "initializer"
    family: str = ""
    node: ast.Call | None = None
    value: ast.expr | None = None
    seed: Value = NONE
    uses: int = 0


def keras_may_draw(m: Machine) -> bool:
    """A Keras initializer takes a number from Python's `random`, which would shift the program's own draws."""
    return not any(frame.module.references("random") for frame in m.trace.frames if frame.closure is None)


def note_keras_draw(m: Machine) -> None:
    """A program that seeds TensorFlow has to stay repeatable."""
    for step, seed in m.graph.seeded_at:
        m.trace.seeds[step.node] = seed


def default_initializer(m: Machine) -> str:
    if not keras_may_draw(m):
        return "{tf}.compat.v1.glorot_uniform_initializer()"
    note_keras_draw(m)
    return "{tf}.keras.initializers.GlorotUniform()"


@handles(*(f"{family}_initializer" for family in _KINDS), *(f"initializers.{family}" for family in _KINDS), *XAVIER)
def initializer(call: Call) -> Value:
    family = call.name.rpartition(".")[2].removesuffix("_initializer")
    if call.name in XAVIER:
        given = call.given("uniform seed dtype")
        if not given.constant("uniform", True):
            raise call.blocked("is converted only with uniform=True")
        family = "glorot_uniform"
    parameters = [parameter.partition("=") for parameter in _KINDS[family][0].split()]
    if call.name not in XAVIER:
        given = call.given(" ".join([*(name for name, _, _ in parameters), "dtype"]))
    arguments: list[Pieces] = []
    for name, _, default in parameters:
        if name in given or default:
            arguments.append([f"{name}=" * (name != "value"), given.node(name) if name in given else default])
    made = Initializer(family=family, node=call.node, seed=given.value("seed"))
    made.value = given.node("value") if "value" in given else None

    def choose() -> None:
        target = _KINDS[family][1]
        if target.startswith("keras"):
            # A Keras initializer repeats its numbers each time that it is called, and has other seeded streams.
            if made.uses > 1 or made.seed != NONE or not keras_may_draw(call.m):
                target = f"compat.v1.{family}_initializer"
            else:
                note_keras_draw(call.m)
        call.rewrite(f"{{tf}}.{target}(", *listed(list(arguments)), ")")

    call.m.graph.decisions.append(choose)
    return made


def use(m: Machine, value: Any, node: ast.AST) -> None:
    """Notes that one more variable starts from this initializer."""
    if isinstance(value, Initializer):
        value.uses += 1
        if value.seed != NONE:
            m.tensor("seeded", [], node, seed=value.seed, initial_value=True)
