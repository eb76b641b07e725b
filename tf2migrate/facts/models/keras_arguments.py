"""Keywords of Keras calls that current Keras spells otherwise, or lacks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf2migrate.api import keras_table
from tf2migrate.api.keras_table import Api
from tf2migrate.facts.models.keras_models import MODELS, base_homes, classes_of, compile_calls, makes_layer
from tf2migrate.facts.models.keras_uses import Cause, all_keras_calls, keras_uses
from tf2migrate.facts.models.phrases import program_says
from tf2migrate.semantic.module import Module
from tf2migrate.semantic.programs import program_has
from tf2migrate.semantic.values import argument, dotted, value_of

RECURRENT = re.compile(r"layers\.(?:LSTM|GRU|SimpleRNN|ConvLSTM\dD)(?:Cell)?$")
_WEIGHTED = {
    "init": "kernel_initializer",
    "W_regularizer": "kernel_regularizer",
    "b_regularizer": "bias_regularizer",
    "W_constraint": "kernel_constraint",
    "b_constraint": "bias_constraint",
    "bias": "use_bias",
}
# Keras 2.2 still took Keras 1's keywords, with a warning.
_KERAS1_KEYWORDS = (
    (re.compile(r"layers\.Dense$"), {"output_dim": "units", **_WEIGHTED}),
    (
        re.compile(r"layers\.(?:Separable)?Conv(?:olution)?\dD"),
        {
            "nb_filter": "filters",
            "atrous_rate": "dilation_rate",
            "filter_length": "kernel_size",
            "subsample": "strides",
            "subsample_length": "strides",
            "dim_ordering": "data_format",
            "border_mode": "padding",
            **_WEIGHTED,
        },
    ),
    (
        re.compile(r"layers\.\w+Pool"),
        {"pool_length": "pool_size", "stride": "strides", "border_mode": "padding", "dim_ordering": "data_format"},
    ),
    (re.compile(r"layers\.(?:UpSampling|ZeroPadding|Cropping)"), {"length": "size", "dim_ordering": "data_format"}),
    (re.compile(r"layers\.PReLU$"), {"init": "alpha_initializer"}),
    (re.compile(r"layers\.BatchNormalization$"), {"beta_init": "beta_initializer", "gamma_init": "gamma_initializer"}),
    (re.compile(r"layers\.\w*Dropout"), {"p": "rate", "dim_ordering": "data_format"}),
    (
        re.compile(r"layers\.Embedding$"),
        {
            "init": "embeddings_initializer",
            "W_regularizer": "embeddings_regularizer",
            "W_constraint": "embeddings_constraint",
        },
    ),
    (re.compile(r"layers\.GaussianNoise$"), {"sigma": "stddev"}),
    (
        RECURRENT,
        {
            "output_dim": "units",
            "inner_init": "recurrent_initializer",
            "inner_activation": "recurrent_activation",
            "U_regularizer": "recurrent_regularizer",
            "dropout_W": "dropout",
            "dropout_U": "recurrent_dropout",
            **_WEIGHTED,
        },
    ),
    (re.compile(r"backend\.random_normal$"), {"std": "stddev"}),
    (re.compile(r"backend\.random_uniform$"), {"low": "minval", "high": "maxval"}),
    (re.compile(r"backend\.expand_dims$"), {"dim": "axis"}),
    (re.compile(r"utils\.to_categorical$"), {"nb_classes": "num_classes"}),
    (re.compile(r"(?:models\.)?Model$"), {"input": "inputs", "output": "outputs"}),
)
_KERAS2_KEYWORDS = {
    "activations.relu": {"alpha": "negative_slope"},
    "callbacks.ReduceLROnPlateau": {"epsilon": "min_delta"},
    "regularizers.l1": {"l": "l1"},
    "regularizers.l2": {"l": "l2"},
    "utils.to_categorical": {"y": "x"},
}
# These changed no result, and Keras 3 refuses them.
_NEEDLESS = {"callbacks.TensorBoard": ("batch_size", "write_grads"), "layers.BatchNormalization": ("fused",)}
# Keras 2.2 took these from Keras 1 code, and they changed no result.
_IGNORED = {
    "layers.BatchNormalization": ("mode",),
    "layers.Conv2DTranspose": ("output_shape",),
    "layers.Embedding": ("dropout",),
    "layers.GRU": ("consume_less",),
    "layers.LSTM": ("consume_less", "forget_bias_init"),
    "layers.SimpleRNN": ("consume_less",),
}
DATA_FORMATS = {"tf": "channels_last", "th": "channels_first"}
# Keras 3 takes these through **kwargs, or another rule sees to them.
_STILL_TAKEN = frozenset(
    """activity_regularizer alpha decay dtype implementation include_optimizer input_length input_shape lr name
    normalize on_batch_begin on_batch_end period save_format trainable batch_input_shape""".split()  # noqa: SIM905
)
_NAME_HOLDERS = (ast.keyword, ast.BinOp, ast.Attribute)


def keras1_keywords(home: str) -> dict[str, str]:
    return next((renames for pattern, renames in _KERAS1_KEYWORDS if pattern.match(home)), {})


def keras2_keywords(home: str) -> dict[str, str]:
    return _KERAS2_KEYWORDS.get(home, {})


def needless_keywords(home: str) -> tuple[str, ...]:
    return _NEEDLESS.get(home, ())


def ignored_keywords(home: str) -> tuple[str, ...]:
    return _IGNORED.get(home.replace("Convolution", "Conv"), ())


def slashed_names(module: Module) -> Iterator[tuple[ast.Call, list[ast.Constant]]]:
    """The layers, models and weights whose name has a `/`, each with the literals that put it there."""
    for keyword in module.nodes(ast.keyword) if keras_uses(module) else ():
        call = module.parent(keyword)
        literals = _slashed_literals(module, keyword.value) if keyword.arg == "name" else []
        if literals and isinstance(call, ast.Call):
            homes = classes_of(module, call)
            is_in_layer = base_homes(module, module.enclosing(call, ast.ClassDef))
            is_weight = is_in_layer and dotted(call.func) in ("self.add_weight", "self.add_variable")
            if is_weight or any(makes_layer(home) or home in (*MODELS, "Input", "layers.Input") for home in homes):
                yield call, literals


def _slashed_literals(module: Module, name: ast.expr) -> list[ast.Constant]:
    pending, found = [value_of(module, name)], []
    while pending:
        match node := pending.pop():
            case ast.Constant(value=str() as text) if "/" in text:
                found.append(node)
            case ast.BinOp(left=left, right=right, op=ast.Add() | ast.Mod()):
                pending += [left, right]
            case ast.JoinedStr(values=parts):
                pending += parts
            case ast.Call(func=ast.Attribute(value=template, attr="format")):
                pending.append(template)
    return found


def argument_causes(module: Module) -> Iterator[Cause]:
    for use, call in all_keras_calls(module):
        leaf = use.home.rpartition(".")[2]
        for keyword in call.keywords:
            is_joined = keyword.arg == "input_length" and argument(call, "input_dim")  # TFM404 makes one shape of them
            if keyword.arg and _is_refused(use.home, keyword.arg) and not is_joined:
                yield Cause(keyword, f"{leaf}({keyword.arg}=)", "is not in Keras 3")
        if use.home == "utils.to_categorical" and argument(call, "dtype", 2):
            yield Cause(call, "to_categorical(dtype=)", "is not in Keras 3")
    for call, literals in slashed_names(module):
        is_in_place = all(isinstance(module.parent(each), _NAME_HOLDERS) for each in literals)
        if not is_in_place or _finds_layers_by_name(module):
            yield Cause(call, "a / in a layer's name", "raises on Keras 3, and the program may rely on the name")


def _finds_layers_by_name(module: Module) -> bool:
    by_name = program_says(module, ".get_layer(", "by_name=", ".name", "loss_weights=")
    return by_name or program_has(module, _has_losses_by_name, "loss")


def _has_losses_by_name(module: Module) -> bool:
    losses = (argument(call, "loss", 1) for call in compile_calls(module))
    return any(loss and isinstance(value_of(module, loss), ast.Dict) for loss in losses)


def is_gone(home: str, keyword: str) -> bool:
    """Whether only TF1-era Keras took this keyword, and no rule has a successor for it."""
    if home.startswith(("layers.", "models.", "optimizers.")) or keyword in _STILL_TAKEN:
        return False
    old, *current = (keras_table.signature(home, api) for api in (Api.OLD_TF, Api.KERAS2, Api.KERAS3_TF))
    is_known = keyword in needless_keywords(home) or keyword in keras2_keywords(home)
    is_taken = any(each is None or keyword in each.defaults for each in current)
    return old is not None and keyword in old.defaults and not is_known and not is_taken


def _is_refused(home: str, keyword: str) -> bool:
    if makes_layer(home) and home != "layers.InputLayer" and keyword in ("batch_input_shape", "batch_size", "dynamic"):
        return True
    if RECURRENT.match(home) and keyword == "input_length":
        return True
    if makes_layer(home) and keyword == "weights":
        return home != "layers.Embedding"
    if home.startswith("initializers.") and keyword == "dtype":
        return True
    if keyword in _STILL_TAKEN or keyword in keras2_keywords(home) or keyword in needless_keywords(home):
        return False
    current = keras_table.signature(home, Api.KERAS3_TF)
    if current is None or keyword in current.defaults:
        return False
    old = keras_table.signature(home, Api.KERAS2)
    is_open = current.more_keywords and not home.startswith(("layers.", "optimizers."))
    return old is not None and keyword in old.defaults and not is_open
