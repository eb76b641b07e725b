"""`keras.utils.multi_gpu_model`, which current Keras lacks."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

__all__ = ["multi_gpu_model"]


def multi_gpu_model(
    model: Any, gpus: int | Sequence[int] | None = None, cpu_merge: bool = True, cpu_relocation: bool = False
) -> Any:
    """A model that gives each GPU a part of the batch. As before, it raises ValueError without enough of them."""
    present = [device.name for device in tf.config.list_logical_devices("GPU")]
    wanted = list(gpus) if isinstance(gpus, Sequence) else list(range(gpus or len(present)))
    if len(wanted) < 2 or max(wanted) >= len(present):
        raise ValueError(f"multi_gpu_model needs at least two GPUs; it was asked for {wanted} and found {present}")
    return _split_over(model, [present[index] for index in wanted], "/cpu:0" if cpu_merge else present[wanted[0]])


def _split_over(model: Any, devices: list[str], merging: str) -> Any:
    parts = []
    for index, device in enumerate(devices):
        with tf.device(device):
            cut = tf.keras.layers.Lambda(_part, arguments={"index": index, "parts": len(devices)})
            inputs = [cut(each) for each in model.inputs]
            parts.append(tf.nest.flatten(model(inputs if len(inputs) > 1 else inputs[0])))
    with tf.device(merging):
        named = zip(getattr(model, "output_names", [None]), zip(*parts, strict=True), strict=True)
        outputs = [tf.keras.layers.Concatenate(axis=0, name=name)(list(each)) for name, each in named]
    return tf.keras.Model(model.inputs, outputs if len(outputs) > 1 else outputs[0])


def _part(batch: tf.Tensor, index: int, parts: int) -> tf.Tensor:
    size = tf.shape(batch)[0] // parts
    return batch[index * size :] if index == parts - 1 else batch[index * size : (index + 1) * size]
