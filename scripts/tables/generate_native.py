"""Writes api/native.tsv from the installed TensorFlow 2: `python -m scripts.tables.generate_native`.

For each compat.v1 name it records what the name does in a graph, the TF2 name of the very same object, and the
parameters of both versions.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tf2migrate.api import table
from tf2migrate.native.tf.symbols import ADAPTED

PACKAGES = (
    "", "math", "nn", "linalg", "image", "strings", "random", "sparse", "io", "io.gfile", "gfile", "dtypes", "signal",
    "spectral", "bitwise", "manip", "errors", "nest", "compat", "train", "data", "data.experimental", "sets", "test",
)  # fmt: skip
# Functions defined in these modules compute a tensor from their arguments and keep no state.
STATELESS = {
    "array_ops", "array_ops_stack", "bincount_ops", "bitwise_ops", "clip_ops", "confusion_matrix", "constant_op",
    "ctc_ops", "dct_ops", "embedding_ops", "fft_ops", "histogram_ops", "image_ops", "image_ops_impl", "linalg_impl",
    "linalg_ops", "manip_ops", "math_ops", "nn_impl", "nn_ops", "parsing_ops", "random_ops", "random_crop_ops",
    "ragged_string_ops", "sets_impl", "sort_ops", "sparse_ops", "special_math_ops", "spectral_ops", "string_ops",
    "candidate_sampling_ops", "nn_fused_batch_norm_grad", "tensor_conversion", "window_ops", "mel_ops",
}  # fmt: skip
NOT_STATELESS = ("placeholder", "sparse_placeholder", "sparse.placeholder", "placeholder_with_default")
ALSO_STATELESS = ("convert_to_tensor", "dynamic_partition", "dynamic_stitch", "SparseTensor", "read_file")


def members(root: Any) -> Iterator[tuple[str, Any]]:
    for package in PACKAGES:
        module = root
        for part in filter(None, package.split(".")):
            module = getattr(module, part, None)
        for name in dir(module) if module else ():
            value = None if name.startswith("_") else getattr(module, name, None)
            if value is not None and not inspect.ismodule(value):
                yield f"{package}.{name}".lstrip("."), value


def identity(value: Any) -> int:
    """The same function gets a different dispatch wrapper in each namespace."""
    return id(inspect.unwrap(value) if inspect.isfunction(value) else value)


def parameters(value: Any) -> list[str]:
    try:
        return list(inspect.signature(value).parameters)
    except (TypeError, ValueError):
        return []


def role(name: str, value: Any) -> str:
    if type(value).__name__ == "DType":
        return "dtype"
    home = getattr(value, "__module__", "").rpartition(".")[2].removeprefix("gen_")
    if name in ALSO_STATELESS or (home in STATELESS and inspect.isfunction(value) and name not in NOT_STATELESS):
        return "random" if "seed" in parameters(value) and "stateless" not in name else "op"
    return "-"


def rows() -> Iterator[str]:
    import tensorflow as tf

    current = dict(members(tf))
    names_of: dict[int, list[str]] = {}
    for name, value in current.items():
        names_of.setdefault(identity(value), []).append(name)
    for name, value in members(tf.compat.v1):
        known = table.lookup(f"tensorflow.{name}")
        if known is None or known.name != f"tensorflow.{name}" or known.status is table.Status.V2_ONLY:
            continue
        same = names_of.get(identity(value), []) if callable(value) or role(name, value) == "dtype" else []
        last = name.rpartition(".")[2]
        best = min(same, key=lambda other: (other != name, not other.endswith(last), len(other)), default="-")
        described = role(name, value) != "-"
        yield "\t".join([name, role(name, value), best, " ".join(parameters(value) if described else []) or "-"])
    for name in sorted(set(ADAPTED.values())):
        yield "\t".join([f"v2.{name}", "-", name, " ".join(parameters(current[name]))])


def main() -> None:
    header = "# Written by native/generate_table.py. Columns: name, role, TF2 name of the same object, parameters."
    Path(table.__file__).with_name("native.tsv").write_text("\n".join([header, *sorted(rows()), ""]))


if __name__ == "__main__":
    main()
