"""Keras 1's layers, as Keras 2 names and configures them."""

import re
from typing import Any

from tf2migrate.convert.job import Refusal
from tf2migrate.convert.keras_files.screening import objects

_CLASSES = {
    "Convolution1D": "Conv1D",
    "Convolution2D": "Conv2D",
    "Convolution3D": "Conv3D",
    "AtrousConvolution1D": "Conv1D",
    "AtrousConvolution2D": "Conv2D",
    "SeparableConvolution2D": "SeparableConv2D",
    "Deconvolution2D": "Conv2DTranspose",
}
_MERGES = {"sum": "Add", "mul": "Multiply", "ave": "Average", "max": "Maximum", "concat": "Concatenate"}
_RENAMED = {
    "nb_filter": "filters",
    "filter_length": "kernel_size",
    "subsample": "strides",
    "subsample_length": "strides",
    "atrous_rate": "dilation_rate",
    "border_mode": "padding",
    "bias": "use_bias",
    "pool_length": "pool_size",
    "stride": "strides",
    "length": "size",
    "inner_activation": "recurrent_activation",
    "dropout_W": "dropout",
    "dropout_U": "recurrent_dropout",
    "p": "rate",
    "sigma": "stddev",
    "input_dtype": "dtype",
    "W_regularizer": "kernel_regularizer",
    "U_regularizer": "recurrent_regularizer",
    "b_regularizer": "bias_regularizer",
    "W_constraint": "kernel_constraint",
    "b_constraint": "bias_constraint",
}
_ONLY_KERAS1 = ("init", "inner_init", "forget_bias_init", "consume_less", "dim_ordering", "border_mode", "p")
_GONE = ("init", "inner_init", "forget_bias_init", "consume_less", "input_length", "mode", "output_shape")
_CONSTRAINTS = {"MaxNorm": {"m": "max_value"}, "NonNeg": {}, "UnitNorm": {}}


def is_keras1(layout: dict[str, Any]) -> bool:
    configs = [item["config"] for item in objects(layout) if isinstance(item.get("config"), dict)]
    return any(key in config for config in configs for key in _ONLY_KERAS1)


def upgrade(layout: dict[str, Any]) -> None:
    items = list(objects(layout))
    orders = {item["config"].get("dim_ordering") for item in items} - {None}
    for item in items:
        if len(orders) == 1 and re.fullmatch(r"(ZeroPadding|Cropping|UpSampling)[23]D", item["class_name"]):
            item["config"].setdefault("dim_ordering", min(orders))  # Keras 1 didn't store it for these
        if "layers" not in item["config"]:
            item["class_name"] = _CLASSES.get(item["class_name"], item["class_name"])
            item["config"] = _config(item["class_name"], item["config"])


def upgrade_merge(item: dict[str, Any]) -> None:
    config = item["config"]
    mode, name = config["mode"], config["name"]
    if mode in ("dot", "cos"):
        item |= {"class_name": "Dot", "config": {"name": name, "axes": config["dot_axes"], "normalize": mode == "cos"}}
    elif isinstance(mode, str) and mode in _MERGES and "layers" not in config:
        axis = {"axis": config["concat_axis"]} if mode == "concat" else {}
        item |= {"class_name": _MERGES[mode], "config": {"name": name, **axis}}
    else:
        raise Refusal(f"the Merge layer {name} joins Sequential models or holds Python code, and can't be converted")


def _config(kind: str, old: dict[str, Any]) -> dict[str, Any]:
    if kind == "BatchNormalization" and old.get("mode"):
        raise Refusal(f"the layer {old['name']} normalizes in mode {old['mode']}, which only Keras 1 has")
    config = {_RENAMED.get(key, key): value for key, value in old.items() if key not in _GONE and value is not None}
    size = [
        config.pop(key) for key in ("nb_row", "nb_col", "kernel_dim1", "kernel_dim2", "kernel_dim3") if key in config
    ]
    config |= {"kernel_size": size} if size else {}
    if "dim_ordering" in config:
        config["data_format"] = "channels_first" if config.pop("dim_ordering") == "th" else "channels_last"
    if kind == "Embedding":
        config = {key.replace("kernel_", "embeddings_"): value for key, value in config.items() if key != "dropout"}
        config.pop("dtype", None)
    else:
        config.pop("input_dim", None)
        config |= {"units": config.pop("output_dim")} if "output_dim" in config else {}
    if kind == "ZeroPadding2D" and len(config["padding"]) == 4:
        config["padding"] = [config["padding"][:2], config["padding"][2:]]
    for key, value in config.items():
        if key.endswith("_regularizer"):
            config[key] = {"class_name": "L1L2", "config": {"l1": value.get("l1", 0), "l2": value.get("l2", 0)}}
        elif key.endswith("_constraint"):
            names = _CONSTRAINTS.get(value["name"], {})
            config[key] = {
                "class_name": value["name"],
                "config": {names.get(k, k): v for k, v in value.items() if k != "name"},
            }
    return config
