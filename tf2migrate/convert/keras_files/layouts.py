"""Brings an old layout to the form that Keras 2's last release reads, and cuts it at the user's outputs."""

import re
from typing import Any

from tf2migrate.convert.job import Refusal
from tf2migrate.convert.keras_files import keras1
from tf2migrate.convert.keras_files.screening import MODELS, layers_of, objects

_CUDNN = {"CuDNNLSTM": "LSTM", "CuDNNGRU": "GRU"}


def modernise(layout: dict[str, Any]) -> None:
    is_keras1 = keras1.is_keras1(layout)
    for number, item in enumerate(list(objects(layout))):
        config = item.get("config")
        if item["class_name"] == "Sequential" and isinstance(config, list):
            item["config"] = {"name": f"sequential_{number}" if number else "sequential", "layers": config}
        if not isinstance(config, dict):
            continue
        if item["class_name"] == "Merge":  # Keras 2 kept it until 2.2
            keras1.upgrade_merge(item)
        elif item["class_name"] in _CUDNN:
            item["class_name"] = _CUDNN[item["class_name"]]
            config |= {"recurrent_activation": "sigmoid"} | (
                {"reset_after": True} if item["class_name"] == "GRU" else {}
            )
        elif item["class_name"] == "GRU":
            config.setdefault("reset_after", False)
        elif item["class_name"] == "BatchNormalization" and not config.get("renorm"):
            config.pop("fused", None)
        for key, value in config.items():
            if isinstance(value, dict) and value.get("type") == "ndarray":
                config[key] = value["value"]
            if key.endswith("_initializer") and isinstance(value, dict):
                value.get("config", {}).pop("dtype", None)  # an argument that only tf.keras 1.x had
    if is_keras1:
        keras1.upgrade(layout)


def is_standalone(layout: dict[str, Any]) -> bool:
    """Keras 2.4 became tf.keras, whose versions had ended in "-tf"."""
    return bool(re.fullmatch(r"1\..*|2\.[0-3]\.\d+", str(layout.get("keras_version", "1.0"))))


def cut(layout: dict[str, Any], outputs: list[str]) -> None:
    """Drops the layers that the outputs don't need, so that those needn't be loadable."""
    layers = layers_of(layout)
    names = [layer["config"].get("name") for layer in layers]
    for name in outputs:
        if name not in names:
            raise Refusal(f"the model has no layer {name}; its layers are {', '.join(map(str, names))}")
    if layout["class_name"] == "Sequential":
        del layers[max(map(names.index, outputs)) + 1 :]
        return
    by_name, needed, stack = dict(zip(names, layers, strict=True)), set(), list(outputs)
    while stack:
        name = stack.pop()
        if name in by_name and name not in needed:
            needed.add(name)
            stack += _strings(by_name[name]["inbound_nodes"])
    layers[:] = [layer for name, layer in by_name.items() if name in needed]
    config = layout["config"]
    config["input_layers"] = [[name, 0, 0] for name in _strings(config["input_layers"]) if name in needed]
    config["output_layers"] = [[name, int(by_name[name]["class_name"] in MODELS), 0] for name in outputs]


def _strings(value: Any) -> list[str]:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value] if isinstance(value, str) else [text for item in items for text in _strings(item)]
