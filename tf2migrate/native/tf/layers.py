"""The functions of `tf.layers`, as Keras layers that are made once."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any

from tf2migrate.native.record.graph import UNKNOWN_NAME, joined
from tf2migrate.native.record.machine import Argument
from tf2migrate.native.record.trace import Late, Pieces
from tf2migrate.native.record.values import (
    NONE,
    Const,
    Handle,
    Symbol,
    Tensor,
    Value,
    Variable,
    known,
    same,
    tensors_in,
)
from tf2migrate.native.tf import initializers, symbols
from tf2migrate.native.tf.calls import Arguments, Call, handles, listed, text_of
from tf2migrate.native.tf.initializers import Initializer
from tf2migrate.native.tf.ops import literal_dtype
from tf2migrate.native.tf.scopes import reuse_flag
from tf2migrate.native.tf.variables import find_shared, inherited, new_variable, portable

_WEIGHTS = "activation use_bias kernel_initializer bias_initializer kernel_regularizer bias_regularizer"
_REST = "!activity_regularizer !kernel_constraint !bias_constraint trainable name reuse"
_WINDOW = "filters kernel_size strides padding data_format"
# The function: the Keras class, and the parameters that come before the weights'.
_LAYERS = {
    "dense": ("Dense", "units"),
    "conv1d": ("Conv1D", f"{_WINDOW} dilation_rate"),
    "conv2d": ("Conv2D", f"{_WINDOW} dilation_rate"),
    "conv3d": ("Conv3D", f"{_WINDOW} dilation_rate"),
    "conv2d_transpose": ("Conv2DTranspose", _WINDOW),
}
_SETTINGS = ("strides", "padding", "data_format", "dilation_rate", "activation", "use_bias", "trainable")


@dataclass(eq=False)
class Layer(Handle):
    kind: str = "layer"
    name: str = ""
    weights: list[Variable] = field(default_factory=list)
    settings: dict[str, Value] = field(default_factory=dict)
    is_called: bool = False


def _dtype_option(call: Call, given: Arguments) -> list[Pieces]:
    """Keras would cast any other input to float32."""
    dtype = literal_dtype(given.value("inputs"))
    if dtype not in ("float32", "float64"):
        raise call.blocked("has an input that can't be shown to be float32 or float64")
    return [["dtype=", symbols.quoted(dtype)]] if dtype != "float32" else []


def _find_layer(call: Call, given: Arguments, default_name: str, settings: tuple[str, ...]) -> tuple[Layer, bool]:
    graph = call.m.graph.default
    reuse = reuse_flag(call, given.value("reuse"))
    if "name" in given:
        written = text_of(given.value("name"), UNKNOWN_NAME)
    else:
        written = default_name if reuse else graph.unique_scope(default_name)
    name = joined(graph.scope.name, written)
    graph.scopes_opened[name] += 1
    found = find_shared(call, name + "/", reuse or graph.scope.reuse)
    chosen = {key: given.value(key) for key in settings}
    if found is not None and not all(same(value, found.settings.get(key, NONE)) for key, value in chosen.items()):
        raise call.blocked(f"shares the weights of {name} but not its settings")
    layer = graph.shared[name + "/"] = found or Layer(name=name, settings=chosen)
    return layer, found is None


def _name_option(given: Arguments) -> list[Pieces]:
    name = known(given.value("name"))
    return given.keywords("name") if isinstance(name, str) and "/" not in name else []


def _hint(layer: Layer, default: str) -> str:
    return layer.name.rpartition("/")[2] if UNKNOWN_NAME not in layer.name else default


def _add_weight(call: Call, layer: Layer, attribute: str, name: str, trainable: bool) -> Variable:
    weight = new_variable(call.m, call.node, joined(layer.name, name), None, trainable=trainable, layer=layer)
    weight.attribute = attribute
    layer.weights.append(weight)
    return weight


def _weight_options(call: Call, given: Arguments, weight: Variable) -> list[Pieces]:
    m = call.m
    options: list[Pieces] = []
    for role in ("initializer", "regularizer"):
        name = f"{weight.attribute}_{role}"
        found = inherited(call, given, name, role)
        if found is None or (name not in given and name == "bias_initializer"):
            continue
        value, node = found[0].value, given.node(name) if name in given else portable(call, *found)
        if role == "initializer" and not isinstance(value, Initializer):
            raise call.blocked("has an initializer that isn't one of TensorFlow's own")
        if value != Symbol("tensorflow.no_regularizer"):
            initializers.use(m, value, call.node)
            options.append([f"{name}=", node])
            if role == "regularizer" and not weight.trainable:
                raise call.blocked("is frozen and regularized, and Keras would leave its penalty out")
            if role == "regularizer":
                m.graph.default.collections["regularization_losses"].append((weight, *found))
    return options


def _apply(call: Call, given: Arguments, layer: Layer) -> Tensor:
    inputs = given.value("inputs")
    rank, dtype = getattr(inputs, "rank", None), literal_dtype(inputs)
    output = call.m.tensor("layer", [inputs, *layer.weights], call.node, rank=rank, dtype=dtype)
    for weight in layer.weights if not layer.is_called else ():
        weight.pending = output
    layer.is_called = True
    return output


def _with_weights(call: Call, given: Arguments, kind: str, default_name: str, weight_names: tuple[str, str]) -> Value:
    m = call.m
    keras_class, shape = _LAYERS[kind]
    required = shape.split()[:2]
    layer, created = _find_layer(call, given, default_name, _SETTINGS[:-1])
    activation = given.value("activation")
    if tensors_in(
        *(arg.value for name, arg in given.items() if name != "inputs" and getattr(arg.value, "varies", False))
    ):
        raise call.blocked("has a setting that depends on a computed tensor")
    if not isinstance(activation, Const | Symbol):
        sites = len(m.trace.tensors), len(m.graph.default.variables)
        probe = m.tensor("item", [], call.node, dtype="float32")
        m.call(activation, [Argument(probe)], {}, call.node)
        if any(tensor.varies for tensor in m.trace.tensors[sites[0] :]) or len(m.graph.default.variables) > sites[1]:
            raise call.blocked("has an activation with state of its own")
        m.step.frames.pop()
    arguments: list[Any] = [*map(given.node, required), *given.keywords(*_SETTINGS)]
    if created:
        trainable = bool(given.constant("trainable", True))
        for attribute, name in list(zip(("kernel", "bias"), weight_names, strict=True))[
            : 1 + given.constant("use_bias", True)
        ]:
            arguments += _weight_options(call, given, _add_weight(call, layer, attribute, name, trainable))
        # The input's width isn't followed, so it is taken to be the layer's own.
        width = known(given.value(required[0]))
        layer.weights[0].size = width**2 if isinstance(width, int) else 0
    arguments += [*_dtype_option(call, given), *_name_option(given)]
    construct: Pieces = [f"{{tf}}.keras.layers.{keras_class}(", *listed(arguments), ")"]
    if created and not inherited(call, given, "kernel_initializer", "initializer"):

        def choose_initializer() -> None:
            if "compat" in (default := initializers.default_initializer(m)):
                construct.insert(-1, f", kernel_initializer={default}")

        m.graph.decisions.append(choose_initializer)
    inputs = given.node("inputs")
    call.site(layer, created, construct, _hint(layer, kind), lambda name: [name, "(", inputs, ")"])
    return _apply(call, given, layer)


@handles(*(f"layers.{name}" for name in _LAYERS))
def weighted(call: Call) -> Value:
    kind = call.name.removeprefix("layers.")
    if not call.is_direct:
        raise call.blocked("is called through another name")
    given = call.bind(f"inputs {_LAYERS[kind][1]} {_WEIGHTS} {_REST}")
    for name in [name for name in given if given.value(name) == NONE and name != "activation"]:
        del given[name]
    return _with_weights(call, given, kind, kind, ("kernel", "bias"))


@handles(*(f"{home}.fully_connected" for home in symbols.CONTRIB_LAYERS))
def fully_connected(call: Call) -> Value:
    old = "inputs num_outputs activation_fn !normalizer_fn !normalizer_params weights_initializer weights_regularizer "
    bound = call.bind(old + "biases_initializer biases_regularizer reuse !variables_collections trainable scope")
    renames = {"num_outputs": "units", "activation_fn": "activation", "scope": "name"}
    given = Arguments(
        {renames.get(k, k).replace("weights", "kernel").replace("biases", "bias"): v for k, v in bound.items()}
    )
    given.call = call
    if "biases_initializer" in call.keywords and "bias_initializer" not in given:
        raise call.blocked("isn't converted with `biases_initializer=None`")
    if call.m.graph.default.scope.defaults:
        raise call.blocked("is used in a scope with its own initializer or regularizer")
    has_default_activation = "activation_fn" not in call.keywords and len(call.args) < 3
    output = _with_weights(call, given, "dense", "fully_connected", ("weights", "biases"))
    if has_default_activation:
        call.m.step.sites[-1].construct.insert(2, ", activation={tf}.nn.relu")
    return output


@handles("layers.batch_normalization")
def batch_normalization(call: Call) -> Value:
    m = call.m
    given = call.given(
        "inputs axis momentum epsilon center scale training trainable name reuse" if len(call.args) < 7 else ""
    )
    if getattr(given.value("inputs"), "rank", None) not in (2, 3):
        raise call.blocked("may have a 4-D input, where Keras 3 keeps a different moving variance")
    if m.graph.default.scope.defaults.get("regularizer") or not given.constant("trainable", True):
        raise call.blocked("is frozen or regularized by its scope")
    settings = ("axis", "momentum", "epsilon", "center", "scale")
    layer, created = _find_layer(call, given, "batch_normalization", settings)
    if created:
        for name, switch in (("gamma", "scale"), ("beta", "center"), ("moving_mean", ""), ("moving_variance", "")):
            if given.constant(switch, True):
                _add_weight(call, layer, name, name, bool(switch))
    options = [*given.keywords(*settings), *_dtype_option(call, given), *_name_option(given)]
    inputs, mode = given.node("inputs"), given.value("training")
    training = given.node("training") if "training" in given else "False"

    def use(name: Late) -> Pieces:
        if not isinstance(mode, Tensor):
            return [name, "(", inputs, ", training=", training, ")"]
        branches = [["lambda: ", name, "(", inputs, f", training={flag})"] for flag in (True, False)]
        return ["{tf}.cond(", *listed([training, *branches]), ")"]

    if isinstance(mode, Tensor) and not isinstance(inputs, ast.Name | ast.Attribute):
        raise call.blocked("needs its input in a variable of its own when `training` is a tensor")
    call.site(
        layer,
        created,
        ["{tf}.keras.layers.BatchNormalization(", *listed(list(options)), ")"],
        _hint(layer, "norm"),
        use,
    )
    output = _apply(call, given, layer)
    output.inputs += tensors_in(mode)
    if mode not in (NONE, Const(False)):
        update = m.tensor("moving_average", [output, mode], call.node, form="op", writes=list(layer.weights[-2:]))
        m.graph.default.collections["update_ops"].append(update)
    return output


@handles(*(f"layers.{how}_pooling{rank}d" for how in ("max", "average") for rank in (1, 2, 3)))
def pooling(call: Call) -> Value:
    given = call.given("inputs pool_size strides padding data_format name")
    if given.constant("data_format", "channels_last") != "channels_last":
        raise call.blocked("is converted only for channels_last")
    function = f"{'max' if 'max' in call.name else 'avg'}_pool{call.name[-2:]}"
    padding: Pieces = [symbols.quoted("VALID")]
    if "padding" in given:
        literal = given.node("padding")
        is_literal = isinstance(literal, ast.Constant)
        padding = (
            [symbols.quoted(given.constant("padding").upper())]
            if is_literal
            else [*given.operand("padding"), ".upper()"]
        )
    options = [*given.keywords("pool_size:ksize", "strides"), ["padding=", *padding]]
    call.rewrite(f"{{tf}}.nn.{function}(", *listed([given.node("inputs"), *options]), ")")
    return call.m.tensor("pool", call.values, call.node, rank=int(call.name[-2]) + 2)


@handles("layers.flatten", *(f"{home}.flatten" for home in symbols.CONTRIB_LAYERS))
def flatten(call: Call) -> Value:
    given = call.given("inputs name scope" if len(call.args) < 3 else "")
    call.rewrite(
        "{tf}.keras.layers.Flatten(", *listed(list(_dtype_option(call, given))), ")(", given.node("inputs"), ")"
    )
    return call.m.tensor("flatten", call.values, call.node, rank=2)


@handles("layers.dropout")
def dropout(call: Call) -> Value:
    given = call.given("inputs rate noise_shape seed training name")
    mode, inputs = given.value("training"), given.value("inputs")
    rate: Pieces = given.operand("rate") if "rate" in given else ["0.5"]
    if "training" not in given or (isinstance(given.node("training"), ast.Constant) and not known(mode)):
        call.rewrite("{tf}.identity(", given.node("inputs"), ")")
        return call.m.tensor("identity", [inputs], call.node, rank=getattr(inputs, "rank", None))
    chooses = isinstance(mode, Tensor) and isinstance(given.node("inputs"), ast.Name | ast.Attribute)
    if isinstance(mode, Tensor) and not chooses:
        if (dtype := literal_dtype(inputs)) is None:
            raise call.blocked("has an input of unknown dtype")
        rate += [" * {tf}.cast(", given.node("training"), f", {{tf}}.{dtype})"]
    elif not chooses and not isinstance(given.node("training"), ast.Constant):
        rate += [" if ", *given.operand("training"), " else 0.0"]
    options = [["rate=", *rate], *given.keywords("noise_shape", "seed")]
    text: Pieces = ["{tf}.nn.dropout(", *listed([given.node("inputs"), *options]), ")"]
    if chooses:
        text = ["{tf}.cond(", given.node("training"), ", lambda: ", *text, ", lambda: ", given.node("inputs"), ")"]
    call.rewrite(*text)
    details: dict[str, Any] = {"varies": True, "seed": given.value("seed"), "rank": getattr(inputs, "rank", None)}
    details["in_branch"] = chooses
    return call.m.tensor("dropout", [inputs, *call.values], call.node, **details)
